// A loop steps through a node that it has just freed.
#include <klee/klee.h>
#include <stdlib.h>

struct node { int key; struct node *next; };

static struct node *push(struct node *next, int key) {
  struct node *node = malloc(sizeof *node);
  *node = (struct node){key, next};
  return node;
}

int main(void) {
  int key;
  klee_make_symbolic(&key, sizeof key, "key");
  struct node *node = push(push(push(NULL, 30), 20), 10);
  while (node) {
    if (node->key == key && key > 25)
      free(node);
    node = node->next; // BUG: use-after-free
  }
  return 0;
}
