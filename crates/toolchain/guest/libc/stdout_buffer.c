#include "libc/stdout_buffer.h"
#include "hooks.h"

unsigned char __stdout_buffer;
static size_t real_size;
static int real_line_end = EOF;

static size_t write_at_once(FILE *file, const unsigned char *bytes, size_t size) {
  __stdout_buffer = NO_BUFFER_BUT_WOULD_HOLD_OUTPUT;
  return __stdio_write(file, bytes, size);
}

void __remove_stdout_buffer(void) {
  __stdout_buffer = NO_BUFFER;
  real_size = stdout->buf_size;
  stdout->buf_size = 0;
  stdout->lbf = EOF;
  stdout->write = write_at_once;
}

static void restore(void) {
  __stdout_buffer = REAL_BUFFER;
  stdout->buf_size = real_size;
  stdout->lbf = real_line_end;
  stdout->write = __stdio_write;
  stdout->wpos = stdout->wbase = stdout->wend = 0;
}

void __note_replacement(int fd) {
  if (__stdout_buffer == REAL_BUFFER || fd != 1)
    return;
  if (__stdout_buffer == NO_BUFFER_BUT_WOULD_HOLD_OUTPUT)
    __anabranch_unsupported("descriptor 1 is closed or replaced while stdout may hold output that is not flushed");
  __anabranch_real_buffer();
  restore();
}

void __note_choice_of_buffer(FILE *file, const char *buffer, int mode) {
  if (file != stdout || __stdout_buffer == REAL_BUFFER)
    return;
  real_line_end = mode == _IOLBF ? '\n' : EOF;
  if (buffer || mode == _IONBF)
    restore();
}
