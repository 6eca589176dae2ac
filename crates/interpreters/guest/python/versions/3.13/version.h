// What differs between the versions, for the code that they share.
#pragma once

// The number of digits, with the integer's sign. No product hides a symbolic sign.
#define LONG_SIZE(v) anabranch_signed_size(LONG_HEAD(v))
#define LONG_SET_SIZE(v, size) _PyLong_SetSignAndDigitCount(v, (size) < 0 ? -1 : 1, Py_ABS(size))
#define LONG_DIGITS(v) (v)->long_value.ob_digit
// The word before the digits, which holds their number.
#define LONG_HEAD(v) ((PyLongObject *)(v))->long_value.lv_tag

static inline Py_ssize_t anabranch_signed_size(uintptr_t tag) { return tag & 2 ? -(tag >> 3) : tag >> 3; }

#define CALL_DEPTH(thread) ((thread)->py_recursion_limit - (thread)->py_recursion_remaining)
#define CURRENT_FRAME(thread) (thread)->current_frame
#define FRAME_CODE(frame) (PyCodeObject *)(frame)->f_executable
