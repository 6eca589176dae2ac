// The test that a native build repeats. replay/sandbox.rs writes the file that this variable names.
#pragma once
#include <stdint.h>

#define TEST_VARIABLE "ANABRANCH_TEST"

// The exit statuses of a run that a check stopped, and of one that does not fit its test.
enum { FOUND_BUG = 124, MISFIT = 125 };

// The checks that the run had turned off.
enum { NO_DIVISION = 1, NO_OVERFLOW = 2, NO_SHIFT = 4, NO_BOUNDS = 8, NO_VALUES = 16 };
// Arguments are moved to the heap only to confirm an access out of bounds. stdout keeps its buffer only if the program
// can tell.
enum { NO_ARGUMENTS = 1 << 30, NO_UNBUFFERING = 1 << 29 };

void __anabranch_load_test(const char *path);
// Whether a test is being repeated, and `check` was on when it was made.
int __anabranch_checks(uint64_t check);
