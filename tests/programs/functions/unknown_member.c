// What a `void *` leads to cannot be told from its type, so a read through it is no bug.
// flags: --function first
// incomplete: unsupported
struct box {
  void *content;
  int is_full;
};

int first(const struct box *b) { return b->is_full ? *(const int *)b->content : 0; }
