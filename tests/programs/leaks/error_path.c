// One block is lost on an early return, and another, with the block that it holds, by overwriting its pointer.
// flags: --check leak
#include <klee/klee.h>
#include <stdlib.h>

struct node { struct node *next; };
static struct node *list;

static int work(char command) {
  char *scratch = malloc(32); // BUG: leak
  if (command == 'e')
    return 1;
  free(scratch);
  list = malloc(sizeof *list); // BUG: leak
  list->next = calloc(1, sizeof *list);
  if (command == 'o')
    list = NULL;
  return 0;
}

int main(void) {
  char command;
  klee_make_symbolic(&command, 1, "command");
  return work(command);
}
