// The functions of <stdio.h> that take the lock of a stream by themselves.
#include "hooks.h"
#include "libc.h"
#include "stdio_impl.h"

REPLACEABLE void flockfile(FILE *stream) {
  if (stream->lock < 0)
    stream->lock = 0;
  __lockfile(stream);
  stream->lockcount++;
}

REPLACEABLE int ftrylockfile(FILE *stream) {
  if (libc.threads_minus_1)
    __anabranch_unsupported("ftrylockfile while there are several threads");
  return flockfile(stream), 0;
}

REPLACEABLE void funlockfile(FILE *stream) {
  if (!--stream->lockcount)
    __unlockfile(stream);
}

static __attribute__((noinline)) int get_under_lock(FILE *stream) {
  FLOCK(stream);
  int character = getc_unlocked(stream);
  FUNLOCK(stream);
  return character;
}

static __attribute__((noinline)) int put_under_lock(int character, FILE *stream) {
  FLOCK(stream);
  character = putc_unlocked(character, stream);
  FUNLOCK(stream);
  return character;
}

#define GET(stream) (stream->lock < 0 ? getc_unlocked(stream) : get_under_lock(stream))
#define PUT(character, stream) (stream->lock < 0 ? putc_unlocked(character, stream) : put_under_lock(character, stream))

REPLACEABLE int getc(FILE *stream) { return GET(stream); }
REPLACEABLE int fgetc(FILE *stream) { return GET(stream); }
REPLACEABLE int getchar(void) { return GET(stdin); }
REPLACEABLE int putc(int character, FILE *stream) { return PUT(character, stream); }
REPLACEABLE int fputc(int character, FILE *stream) { return PUT(character, stream); }
REPLACEABLE int putchar(int character) { return PUT(character, stdout); }
weak_alias(getc, _IO_getc);
weak_alias(putc, _IO_putc);
