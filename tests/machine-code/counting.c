#include <pthread.h>
#include <stdio.h>

int count(char *letter);

static void *show(void *end) {
  char letter;
  int number = count(&letter);
  printf("%c%d%s", letter, number, (char *)end);
  return 0;
}

int main(void) {
  pthread_t thread;
  show(" "), show(" ");
  pthread_create(&thread, 0, show, " ");
  pthread_join(thread, 0);
  show("\n");
}
