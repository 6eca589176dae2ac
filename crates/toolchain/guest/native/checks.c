// What clang's checks call. They stop a replay. An ordinary run goes on, as it would if it were built without them.
#include "harness/inputs.h"
#include "report.h"

static void check(uint64_t which, const char *finding) {
  if (__anabranch_checks(which))
    __anabranch_report(finding);
}

static void overflow(void) { check(NO_OVERFLOW, "signed integer overflow"); }

void __ubsan_handle_add_overflow(void) { overflow(); }
void __ubsan_handle_sub_overflow(void) { overflow(); }
void __ubsan_handle_mul_overflow(void) { overflow(); }
void __ubsan_handle_negate_overflow(void) { overflow(); }
void __ubsan_handle_shift_out_of_bounds(void) { check(NO_SHIFT, "shift is invalid"); }
void __ubsan_handle_out_of_bounds(void) { check(NO_BOUNDS, "index out of bounds"); }
void __ubsan_handle_load_invalid_value(void) { check(NO_VALUES, "load of what is not a valid value"); }
void __ubsan_handle_builtin_unreachable(void) { __anabranch_report("execution reached an unreachable program point"); }

struct arithmetic {
  const char *file;
  uint32_t line, column;
  // The upper bits of `info` are the logarithm of the width.
  const struct { uint16_t kind, info; } *type;
};

// The divisor is 0 or -1, so its lowest bit tells. One of more than 64 bits comes by its address.
void __ubsan_handle_divrem_overflow(const struct arithmetic *site, uintptr_t dividend, uintptr_t divisor) {
  if ((site->type->info >> 1 > 6 ? *(const uintptr_t *)divisor : divisor) & 1)
    overflow();
  else
    check(NO_DIVISION, "division by zero");
}
