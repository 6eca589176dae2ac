/* Symbolic inputs for C programs. Each call that takes a name makes one input of a test, in the order of the calls. */
#ifndef ANABRANCH_H
#define ANABRANCH_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives `size` bytes every possible value. */
void anabranch_bytes(void *address, size_t size, const char *name);

/* The same for a variable, an array or a structure, which also lends its name: `anabranch_symbolic(header)`. */
#define anabranch_symbolic(object) anabranch_bytes(&(object), sizeof(object), #object)

/* Fills `size` bytes with any string that fits. The last byte is NUL, and the input is the bytes before it. */
void anabranch_string(char *buffer, size_t size, const char *name);

/* Any value of the type. */
int anabranch_bool(const char *name);
char anabranch_char(const char *name);
int anabranch_int(const char *name);
unsigned anabranch_unsigned(const char *name);
long anabranch_long(const char *name);
size_t anabranch_size(const char *name);
float anabranch_float(const char *name);
double anabranch_double(const char *name);

/* Any int from `least` to `greatest`, both included. */
int anabranch_range(int least, int greatest, const char *name);

/* Leaves out the inputs for which `condition` is false. */
void anabranch_assume(int condition);
#define anabranch_assume(condition) anabranch_assume(!!(condition))

/* Reports a bug of the kind `assertion`. */
__attribute__((__noreturn__)) void anabranch_fail(const char *message);

/* Like `assert`, but NDEBUG does not turn it off. */
#define anabranch_assert(condition) ((condition) ? (void)0 : anabranch_fail(#condition))

#ifdef __cplusplus
}
#endif
#endif
