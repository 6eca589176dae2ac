// Vectors: lanes, shuffles, reductions, masks, and casts between shapes.
#include "show.h"

typedef uint8_t u8x16 __attribute__((vector_size(16)));
typedef int16_t i16x8 __attribute__((vector_size(16)));
typedef int16_t i16x4 __attribute__((vector_size(8)));
typedef int32_t i32x4 __attribute__((vector_size(16)));
typedef uint32_t u32x4 __attribute__((ext_vector_type(4)));
typedef uint64_t u64x2 __attribute__((vector_size(16)));
typedef uint64_t u64x4 __attribute__((vector_size(32)));
typedef float f32x4 __attribute__((vector_size(16)));
typedef float f32x2 __attribute__((vector_size(8)));
typedef double f64x2 __attribute__((vector_size(16)));
typedef _Bool flags16 __attribute__((ext_vector_type(16)));
typedef _Bool flags4 __attribute__((ext_vector_type(4)));

u32x4 table[] = {{1, 2, 3, 4}, {7, 7, 7, 7}};

__attribute__((noinline)) static f32x4 scaled(f32x4 v, float by, f32x2 extra) { return v * by + extra[1]; }

static void lanes(u32x4 a, u32x4 b, int i) {
  SHOW(a + b * table[i & 1] - (a >> (b & 31)));
  SHOW(a / (b | 1) ^ a % 10);
  SHOW((i32x4)a >> 7);
  SHOW((i32x4)a < (i32x4)b);
  SHOW(a[i & 3]);
  b[i & 3] = 99;
  SHOW(b);
  SHOW(__builtin_shufflevector(a, b, 7, 0, 4, 2));
  SHOW(__builtin_shufflevector(a, b, 1, 6));
  SHOW(__builtin_elementwise_max((i16x8)a, (i16x8)b));
  SHOW(__builtin_elementwise_add_sat((u8x16)a, (u8x16)b));
  SHOW(__builtin_elementwise_abs((i16x8)a));
  SHOW(__builtin_elementwise_popcount(a));
  SHOW(__builtin_reduce_add(a) ^ __builtin_reduce_mul(b));
  SHOW(__builtin_reduce_xor((u8x16)a) + __builtin_reduce_or((u8x16)b) + __builtin_reduce_and((u8x16)b));
  SHOW(__builtin_reduce_min((i16x8)a) + __builtin_reduce_max((u8x16)a));
}

static void casts(u32x4 a, u32x4 b) {
  SHOW((u64x2)a + (u64x2)((u8x16)b + 1));
  SHOW((unsigned __int128)(u64x2)a + 1);
  SHOW((i16x4)((u64x2)a)[1] >> 1);
  SHOW(__builtin_convertvector(a, i16x4));
  u64x4 wide = __builtin_convertvector((i32x4)a, u64x4) * 3;
  SHOW(wide);

  flags16 less = __builtin_convertvector((u8x16)a < (u8x16)b, flags16);
  SHOW(less);
  SHOW(__builtin_convertvector(OPAQUE(less), u8x16));
}

static void floats(u32x4 a) {
  f32x4 f = __builtin_convertvector((i32x4)a >> 12, f32x4) / 7;
  SHOW(scaled(-f, 1.5f, (f32x2){1, 2}));
  SHOW(__builtin_elementwise_floor(f));
  SHOW(__builtin_elementwise_abs(f));
  SHOW(__builtin_elementwise_fmod(f, (f32x4){2, 3, 5, 7}));
  SHOW(__builtin_convertvector(f, i32x4) & (f > 0));
  SHOW(__builtin_convertvector(__builtin_shufflevector(f, f, 3, 1), f64x2));
  SHOW(__builtin_reduce_max(f));
}

// The array is shorter than the vector, and the mask keeps the access inside it.
static void masks(u32x4 a) {
  uint32_t three[3] = {10, 20, 30};
  flags4 mask = __builtin_convertvector(a & (u32x4){1, 1, 1, 0}, flags4);
  SHOW(__builtin_masked_load(mask, three, a));
  SHOW(__builtin_masked_expand_load(mask, three, a));
  SHOW(__builtin_masked_gather(mask, (u32x4){2, 0, 1, 900}, three, a));
  __builtin_masked_store(mask, a, three);
  show_bytes("stored", three, sizeof three);
  __builtin_masked_compress_store(mask, ~a, three);
  show_bytes("compressed", three, sizeof three);
  __builtin_masked_scatter(mask, (u32x4){2, 0, 1, 900}, a, three);
  show_bytes("scattered", three, sizeof three);
}

int main(void) {
  for (int i = 0; i < 8; i++) {
    u32x4 both[2];
    fill_random(both, sizeof both);
    lanes(both[0], both[1], i);
    casts(both[0], both[1]);
    floats(both[0]);
    masks(both[1]);
  }
}
