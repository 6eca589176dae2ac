// What the patches of QuickJS call. quickjs.h includes it.
#pragma once
#include "interpreter.h"

// About as many calls as Node's stack has room for, if they are small.
#define ANABRANCH_DEEPEST 10000

// For a branch on one bit, which no optimiser turns into several.
static inline int HOLDS(int condition) { return SYMBOLIC(condition) ? anabranch_choose(condition, 1, 0) : condition; }

static inline uint64_t anabranch_bits(double number) { return (union { double number; uint64_t bits; }){number}.bits; }

// Whether the engine knows without the solver that a number is an integer of at most 53 bits, and not a negative zero.
int anabranch_is_whole(double number);
double anabranch_fmod(double a, double b);
// Reads a number with symbolic digits, whose form was checked. If it returns false, the digits are concrete.
int anabranch_read_number(char *text, int radix, double *number);
// The value of a digit in any radix, or 36. It does not fork.
int anabranch_digit(int letter);
