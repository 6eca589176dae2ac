// The locks that the C library takes for itself, and those of its streams. They are no scheduling points.
#include "await.h"
#include "stdio_impl.h"

void __lock(volatile int *lock) {
  if (!libc.threaded)
    return;
  await(AWAIT_LIBRARY_LOCK, lock, lock, NEVER);
  *lock = 1;
}

void __unlock(volatile int *lock) {
  if (!*lock)
    return;
  *lock = 0;
  announce(AWAIT_LIBRARY_UNLOCK, lock);
}

int __lockfile(FILE *stream) {
  if (stream->lock == own_id())
    return 0;
  await(stream->fd == 1 || stream->fd == 2 ? AWAIT_OUTPUT_LOCK : AWAIT_STREAM_LOCK, stream, &stream->lock, NEVER);
  stream->lock = own_id();
  return 1;
}

void __unlockfile(FILE *stream) {
  stream->lock = 0;
  announce(AWAIT_STREAM_UNLOCK, stream);
}
