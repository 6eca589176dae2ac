// A server's table of sessions, driven by commands on stdin: `o` opens a session, `c` closes it and `s` selects it,
// each followed by the session's digit, and `w` writes to the selected one. One order of commands goes wrong.
//
//     ./x run examples/sessions.c --sym-stdin 7
//
// flags: --sym-stdin 7
#include <stdio.h>
#include <stdlib.h>

enum { SESSIONS = 2 };

struct session {
  int writes;
};

static struct session *table[SESSIONS], *selected;

static struct session **read_slot(void) {
  int digit = getchar();
  if (digit < '0' || digit >= '0' + SESSIONS)
    exit(2);
  return &table[digit - '0'];
}

int main(void) {
  for (int command; (command = getchar()) != EOF;) {
    if (command == 'o') {
      struct session **slot = read_slot();
      if (!*slot)
        *slot = calloc(1, sizeof **slot);
    } else if (command == 'c') {
      struct session **slot = read_slot();
      free(*slot);
      *slot = NULL;
    } else if (command == 's') {
      selected = *read_slot();
    } else if (command == 'w' && selected) {
      selected->writes++; // BUG: use-after-free
    } else {
      return 2;
    }
  }
  return 0;
}
