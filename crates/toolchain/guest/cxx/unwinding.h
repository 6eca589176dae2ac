// What the engine supplies for exceptions, beside `_Unwind_Resume`. That leaves frames up to the next one with a
// cleanup, or up to the one at the depth in the exception's `private_1`, which it enters with the selector in
// `private_2`.
#pragma once
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NO_FRAME = 0, NATIVE_STACK = -1 };

// The depth of the innermost frame below the depth `below` that stands at a call with clauses, which it also gives.
// They end with 0. A catch is a positive selector and a type, or null for any. A filter is a negative selector, a
// count, and that many types.
long __anabranch_next_handler(size_t below, const long **clauses);

// These report a bug of the kind `exception`, and of the kind `abort`.
__attribute__((__noreturn__)) void __anabranch_uncaught(const char *message);
__attribute__((__noreturn__)) void __anabranch_abort(const char *message);

#ifdef __cplusplus
}
#endif
