// Reports with a stack of addresses, which the replayer turns into lines.
#include "report.h"
#include "harness/inputs.h"
#include "harness/linux.h"
#include <sys/mman.h>

enum { MOST_FRAMES = 200 };

static void say_frame(uintptr_t pc) {
  char digits[17];
  for (int i = 0; i < 16; i++)
    digits[i] = "0123456789abcdef"[pc >> (60 - 4 * i) & 15];
  digits[16] = 0;
  say("    # (program+0x");
  say(digits);
  say(")\n");
}

// The stack may be what the bug has damaged.
static int is_mapped(uintptr_t frame) {
  return frame % 8 == 0 && LINUX(msync, frame & -4096, frame % 4096 + 16, MS_ASYNC) == 0;
}

void __anabranch_report_at(const char *finding, uintptr_t pc, uintptr_t frame) {
  say("\n==ERROR: AnabranchSanitizer: ");
  say(finding);
  say("\n");
  say_frame(pc);
  for (int depth = 0; depth < MOST_FRAMES && is_mapped(frame); depth++) {
    const uintptr_t *saved = (const uintptr_t *)frame;
    say_frame(saved[1] - 1);
    frame = saved[0];
  }
  leave(FOUND_BUG);
}

void __anabranch_report(const char *finding) {
  __anabranch_report_at(finding, (uintptr_t)__anabranch_report, (uintptr_t)__builtin_frame_address(0));
}
