// Members that belong together agree, so only the last function has a bug.
// flags: --all-functions
// lines: all
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct vector {
  int *items;
  size_t count, capacity;
};
struct link {
  struct link *prev, *next;
  signed char key;
};
typedef struct tree {
  struct tree *left, *right;
  const char *name;
  unsigned colour : 1;
} tree;
struct reader {
  const uint8_t *data;
  unsigned size, pos;
  void *user;
};
struct range {
  const char *begin, *end;
};

bool push(struct vector *v, int item) {
  if (v->count == v->capacity)
    return false;
  v->items[v->count++] = item;
  return true;
}

void unlink_second(struct link *head) {
  struct link *second = head->next;
  if (second)
    second->prev->next = second->next;
}

int height(const tree *t) {
  int left = t->left ? height(t->left) : 0;
  return 1 + left + (t->colour && t->name[0] == 'x');
}

int next_byte(struct reader *r) { return r->pos < r->size ? r->data[r->pos++] : -1; }

int last_letter(struct range r) { return r.begin == r.end ? 0 : r.end[-1]; }

size_t longest(int argc, char **argv) { return argc > 1 ? strlen(argv[argc - 1]) : 0; }

void skip_blank(const char **cursor) {
  if (**cursor == ' ')
    ++*cursor;
}

void hex(char *out, const uint8_t *bytes, size_t n) {
  for (size_t i = 0; i < n; i++)
    out[2 * i] = out[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
}

void fill(uint8_t *buffer, size_t *length) {
  if (*length > 2)
    buffer[--*length] = 7;
}

int count_commas(const char *begin, const char *end) {
  int count = 0;
  while (begin != end)
    count += *begin++ == ',';
  return count;
}

void scale(int x, long *out) { *out = 2L * x; }

struct grid {
  int rows, cols;
  short *cells;
};

int corner(const struct grid *g) { return g->rows && g->cols ? g->cells[g->rows * g->cols - 1] : 0; }

int peek(const struct reader *r) {
  return r->data[r->pos]; // BUG: out-of-bounds
}
