// Sees what was mounted, and then changes and removes it.
#include "show.h"

int main(int argc, char **argv) {
  puts(argv[2]);
  show_tree(".");
  for (int i = 1; i < argc; i++)
    show_tree(argv[i]);
  SHOW(write(open("data/inner/note", O_WRONLY | O_TRUNC), "changed", 7));
  SHOW(rename("data/link", "data/moved"));
  SHOW(mkdir("data/new", 0777));
  for (int i = 1; i < argc; i++)
    SHOW(unlink(argv[i]));
  show_tree(".");
}
