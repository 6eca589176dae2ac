// Runs each of `forms` on states that are cut from its input, and prints the states that they leave.
#include <stdint.h>

enum { INPUT = 4096, RSP = 4, RSI = 6, RDI = 7, R14 = 14, ALL_FLAGS = 0xcd5 };

struct state {
  uint64_t general[16], flags;
  uint32_t status, mxcsr;
  uint64_t vectors[32], others[16], memory[18];
} state __attribute__((aligned(16)));

extern struct form {
  void (*run)(void);
  uint64_t flags, status, mxcsr;
} forms[];

static uint64_t input[INPUT / 8], random = 1, area[64] __attribute__((aligned(16), used));
static uint16_t control __attribute__((used)) = 0x37f;

#ifdef ROUNDING
#define LOAD_MODE "fldcw control; ldmxcsr state + 140\n"
#define SAVE_MODE "stmxcsr state + 140\n"
#define COMPARED_STATUS 0xffff
#else
#define LOAD_MODE
#define SAVE_MODE
// The engine raises no flag in a program that never reads MXCSR.
#define COMPARED_STATUS 0xff00
#endif
#define EACH(numbers, line) ".irp n," numbers "\n" line "\n.endr\n"
#define EIGHT "0,1,2,3,4,5,6,7"
#define GENERAL(line) ".set at, 0\n" EACH("ax,cx,dx,bx,sp,bp,si,di,8,9,10,11,12,13,14,15", ".if at != 32\n" line "\n.endif\n.set at, at + 8")

__asm__(".globl load_x87, load_mmx, load_general, save_x87, save_mmx, save_general\n"
        "load_x87: fninit\n" EACH("7,6,5,4,3,2,1,0", "fldt state + 400 + 16 * \\n") "ffree %st(7); jmp load_general\n"
        "load_mmx:\n" EACH(EIGHT, "movq state + 400 + 16 * \\n, %mm\\n")
        "load_general:\n" LOAD_MODE EACH(EIGHT ",8,9,10,11,12,13,14,15", "movups state + 144 + 16 * \\n, %xmm\\n")
        GENERAL("mov state + at, %r\\n") "ret\n"
        "save_x87: fnstsw state + 136; fxsave area\n" EACH(EIGHT, "movq area + 32 + 16 * \\n, %mm0; movq %mm0, state + 400 + 16 * \\n; pushw area + 40 + 16 * \\n; popw state + 408 + 16 * \\n")
        "emms; jmp save_general\n"
        "save_mmx:\n" EACH(EIGHT, "movq %mm\\n, state + 400 + 16 * \\n") "emms\n"
        "save_general:\n" SAVE_MODE EACH(EIGHT ",8,9,10,11,12,13,14,15", "movups %xmm\\n, state + 144 + 16 * \\n")
        GENERAL("mov %r\\n, state + at") "ret\n"
        "run: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; call *%rdi\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n");
void run(void (*form)(void));

static long system_call(long number, long a, void *b, long c) {
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
  return number;
}

static uint64_t next(void) { return (random = random * 6364136223846793005 + 1442695040888963407) >> 33; }

void _start(void) {
  for (long size = 0; size < INPUT;)
    size += system_call(0, 0, (char *)input + size, INPUT - size);
  for (struct form *form = forms; form->run; form++)
    for (int round = 0; round < ROUNDS; round++) {
      for (volatile uint64_t *to = (void *)&state; to < (uint64_t *)(&state + 1); to += 2) {
        uint64_t *from = input + next() % (INPUT / 16) * 2;
        to[0] = from[0], to[1] = from[1];
      }
      if (next() % 4 == 0)
        state.general[0] = state.memory[9], state.general[2] = state.memory[8] = state.general[0];
      state.general[RSI] = state.general[R14] = (uint64_t)(state.memory + 6);
      state.general[RDI] = (uint64_t)(state.memory + 7 + next() % 4);
      state.flags = next() & ALL_FLAGS, state.status = 0;
      state.mxcsr = 0x1f80 | round % 4 << 13, control = 0x37f | round % 4 << 10;
      run(form->run);
      state.flags &= form->flags, state.status &= form->status & COMPARED_STATUS, state.mxcsr &= form->mxcsr;
      system_call(1, 1, &state, sizeof state);
    }
  system_call(231, 0, 0, 0);
}
