// Under `run` and `replay` stdout has no buffer, so that what a path prints stays out of its memory. A program can tell
// only once descriptor 1 leads somewhere else, and from then on stdout has the buffer that it would have had.
#pragma once
#include "stdio_impl.h"

enum stdout_buffer { REAL_BUFFER, NO_BUFFER, NO_BUFFER_BUT_WOULD_HOLD_OUTPUT };
extern hidden unsigned char __stdout_buffer;

hidden void __remove_stdout_buffer(void);
// `fd` is about to be closed or replaced.
hidden void __note_replacement(int fd);
hidden void __note_choice_of_buffer(FILE *file, const char *buffer, int mode);

static inline void __note_output(FILE *file) {
  if (file == stdout && __stdout_buffer != REAL_BUFFER)
    __stdout_buffer = NO_BUFFER_BUT_WOULD_HOLD_OUTPUT;
}

static inline void __note_flush(FILE *file) {
  if (file == stdout && __stdout_buffer != REAL_BUFFER)
    __stdout_buffer = NO_BUFFER;
}
