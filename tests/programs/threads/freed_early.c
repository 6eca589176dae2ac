// The block is freed while the other thread may still use it.
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

static int *block;

static void *use(void *unused) { return (void *)(long)*block; }

int main(void) {
  pthread_t other, idle;
  block = calloc(1, sizeof *block);
  pthread_create(&other, 0, use, 0);
  pthread_create(&idle, 0, use, 0);
  pthread_join(idle, 0);
  free(block); // BUG: data-race
  pthread_join(other, 0);
}
