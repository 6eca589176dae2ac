#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// For the engine these are plain C. The native oracle defines them to check and to record.
#ifndef ORACLE
#include <anabranch.h>
#define AT(pointer, index) (pointer)[index]
#define SET(pointer, index) (pointer)[index]
#define TRACK(array)
#define END(array)
#define MARK(number)
#define TURN(number) (void)0

static int run(uint8_t a, uint8_t b);

int main(void) {
  uint8_t input[2];
  anabranch_symbolic(input);
  return run(input[0], input[1]);
}
#endif

typedef uint8_t u8;
typedef int8_t i8;
typedef uint16_t u16;
typedef int16_t i16;
typedef uint32_t u32;
typedef int32_t i32;
typedef uint64_t u64;
typedef int64_t i64;
typedef unsigned __int128 u128;
typedef __int128 i128;
typedef unsigned _BitInt(5) u5;
typedef _BitInt(13) i13;
typedef _BitInt(24) i24;
typedef unsigned _BitInt(48) u48;

union word {
  u64 whole;
  i32 halves[2];
  u16 quarters[4];
  i8 bytes[8];
  float single;
  double real;
};

struct record {
  u8 tag;
  i32 small : 5;
  u32 middle : 11;
  i16 pair[2];
  u64 large;
};

// A conversion that is defined for every argument.
static i32 truncated(double real) { return (real > -2e9) & (real < 2e9) ? (TURN(1), (i32)real) : (TURN(2), real < 0); }
