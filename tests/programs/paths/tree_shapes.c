// A tree of five nodes is built on the heap, with one path for each shape: the Catalan number 42.
// paths: 42
#include <klee/klee.h>
#include <stdlib.h>

struct tree { struct tree *left, *right; };

static struct tree *build(const unsigned char **sizes, int nodes) {
  if (nodes == 0)
    return NULL;
  int left = 0, wanted = *(*sizes)++;
  while (left < nodes - 1 && left != wanted)
    left++;
  struct tree *tree = malloc(sizeof *tree);
  tree->left = build(sizes, left);
  tree->right = build(sizes, nodes - 1 - left);
  return tree;
}

static int leaves(struct tree *tree) {
  if (!tree)
    return 0;
  int count = !tree->left && !tree->right ? 1 : leaves(tree->left) + leaves(tree->right);
  free(tree);
  return count;
}

int main(void) {
  unsigned char sizes[5];
  klee_make_symbolic(sizes, sizeof sizes, "sizes");
  const unsigned char *next = sizes;
  return leaves(build(&next, 5));
}
