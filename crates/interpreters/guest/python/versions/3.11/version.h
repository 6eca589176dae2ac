// What differs between the versions, for the code that they share.
#pragma once

// The number of digits, with the integer's sign.
#define LONG_SIZE(v) Py_SIZE(v)
#define LONG_SET_SIZE(v, size) Py_SET_SIZE(v, size)
#define LONG_DIGITS(v) (v)->ob_digit
// The word before the digits, which holds their number.
#define LONG_HEAD(v) ((PyVarObject *)(v))->ob_size

#define CALL_DEPTH(thread) ((thread)->recursion_limit - (thread)->recursion_remaining)
#define CURRENT_FRAME(thread) (thread)->cframe->current_frame
#define FRAME_CODE(frame) (frame)->f_code
