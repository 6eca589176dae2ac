/* GNU's messages on stderr. A `status` other than 0 ends the program, and a `number` other than 0 is an errno. */
#ifndef _ERROR_H
#define _ERROR_H
#include <sys/cdefs.h>

__BEGIN_DECLS
void error(int __status, int __number, const char *__format, ...) __attribute__((__format__(__printf__, 3, 4)));
void error_at_line(int __status, int __number, const char *__file, unsigned __line, const char *__format, ...)
    __attribute__((__format__(__printf__, 5, 6)));

extern unsigned error_message_count;
extern int error_one_per_line;
extern void (*error_print_progname)(void);
__END_DECLS
#endif
