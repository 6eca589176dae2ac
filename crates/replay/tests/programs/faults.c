// The input `line` chooses the line to run. Each line with a mark has a bug of that kind, and the others have none.
#include <anabranch.h>
#include <assert.h>
#include <klee/klee.h>
#include <limits.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int table[4];
static jmp_buf back;
static void leak_local(int **out) { int local[3] = {0}; *out = local; }
static void jump(void) { char room[40000 + 40000] = {1}; longjmp(back, room[0]); }
static int use_stack(void) { char room[90000]; return *(char *)memset(room, 0, sizeof room); }
static int descend(int depth);

int main(int argc, char **argv) {
  int line = anabranch_int("line"), zero = 0, four = 4, big = INT_MAX, *pointer = table;
  char word[4] = "abc", text[16] = "hello", *heap = malloc(4), *nothing = 0, *literal = "fixed";
  void (*function)(void) = 0;
  switch (line) {
  case __LINE__: assert(zero); // assertion
  case __LINE__: anabranch_assert(zero); // assertion
  case __LINE__: klee_assert(zero); // assertion
  case __LINE__: abort(); // abort
  case __LINE__: return four / zero; // division-by-zero
  case __LINE__: return big + four; // signed-overflow
  case __LINE__: return (-big - 1) / (zero - 1); // signed-overflow
  case __LINE__: return -(-big - 1); // signed-overflow
  case __LINE__: return four << 31; // invalid-shift
  case __LINE__: return table[four]; // out-of-bounds
  case __LINE__: return pointer[four]; // out-of-bounds
  case __LINE__: return heap[four]; // out-of-bounds
  case __LINE__: return heap[-1]; // out-of-bounds
  case __LINE__: return *strcpy(word, text); // out-of-bounds
  case __LINE__: return memcmp(word, text, four + 1); // out-of-bounds
  case __LINE__: return argv[0][strlen(argv[0]) + 1]; // out-of-bounds
  case __LINE__: return write(2, heap, four + 1); // out-of-bounds
  case __LINE__: { char sized[four], *at = sized; return at[four]; } // out-of-bounds
  case __LINE__: klee_check_memory_access(heap, 5); // out-of-bounds
  case __LINE__: return *nothing; // null-dereference
  case __LINE__: return strlen(nothing); // null-dereference
  case __LINE__: free(heap); return *heap; // use-after-free
  case __LINE__: nothing = realloc(heap, 8); return *heap; // use-after-free
  case __LINE__: leak_local(&pointer); return *pointer; // use-after-free
  case __LINE__: { int inner = 1; pointer = &inner; } return *pointer; // use-after-free
  case __LINE__: free(heap); free(heap); // double-free
  case __LINE__: free(heap + 1); // invalid-free
  case __LINE__: free(pointer); // invalid-free
  case __LINE__: memcpy(text + 1, text, four); // overlapping-copy
  case __LINE__: strcpy(text + 1, text); // overlapping-copy
  case __LINE__: strcat(text, text + 3); // overlapping-copy
  case __LINE__: *literal = 0; // read-only-write
  case __LINE__: function(); // invalid-call
  case __LINE__: __builtin_unreachable(); // unreachable
  case __LINE__: return memmove(text + 1, text, four) != text + 1; // none
  case __LINE__: if (!setjmp(back)) jump(); return use_stack(); // none
  case __LINE__: return *(char *)realloc(strcpy(heap, word), 1 << 20) != 'a'; // none
  case __LINE__: return klee_get_obj_size(heap) != 4; // none
  }
  return descend(0);
}

static int descend(int depth) { return descend(depth + 1) + 1; } // stack-overflow
