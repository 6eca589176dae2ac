// What the checked functions of _FORTIFY_SOURCE share. `room` is the size that the compiler knew the target to have.
#pragma once
#define _GNU_SOURCE
#include "hooks.h"

_Noreturn void __chk_fail(void);

#define REQUIRE(condition) ((condition) ? (void)0 : __chk_fail())

// Defines `__NAME_chk`, which aborts unless `condition` holds and then calls NAME. `room` is its last parameter.
#define CHECKED(result, name, parameters, condition, arguments)                                                        \
  REPLACEABLE result __##name##_chk(UNWRAP parameters, size_t room) {                                                  \
    REQUIRE(condition);                                                                                                \
    return name arguments;                                                                                             \
  }
#define UNWRAP(...) __VA_ARGS__
