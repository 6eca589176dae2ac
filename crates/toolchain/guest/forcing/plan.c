// Reads the plan before the program starts.
#include "forcing.h"
#include <fcntl.h>
#include <sys/mman.h>

struct forcing __anabranch_forcing;

#ifndef BUILT
void *__anabranch_shared(unsigned long size) {
  return (void *)LINUX(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}
#endif

#ifdef PRELOADED
// The replayer puts two variables last, which neither the program nor its children are to see.
static void hide_variables(char **variables) {
  while (variables[0] && variables[1] && variables[2])
    variables++;
  *variables = 0;
}
#endif

// It follows the constructor of harness/system.c, whose allocations are not the program's.
__attribute__((constructor(102))) static void start(int argc, char **argv, char **variables) {
  long file = LINUX(open, "/run/anabranch/test/plan", O_RDONLY), size = LINUX(lseek, file, 0, SEEK_END);
  const struct plan *plan = (void *)LINUX(mmap, 0, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (file < 0)
    return;
  LINUX(close, file);
#ifdef PRELOADED
  hide_variables(variables);
#endif
  struct forcing it = {plan, (void *)(plan + 1)};
  it.failures = (void *)(it.steps + plan->steps);
  it.peers = (void *)(it.failures + plan->failures);
  it.pieces = (void *)(it.peers + plan->peers);
  it.layers = (void *)(it.pieces + plan->pieces);
  it.bytes = (void *)(it.layers + plan->layers);
  it.random = it.bytes + plan->bytes;
#ifndef BUILT
  __anabranch_start_clock();
#endif
  if (plan->flags & HAS_CLOCK)
    __anabranch_set_epoch(plan->clock);
  // A server is seen to be idle only if it really waits.
  if (plan->flags & IS_IDLE && !plan->steps)
    __anabranch_free_clock();
  // A pool of threads must be as large as on the engine's machine, which has one processor.
  unsigned long processors[16] = {0};
  unsigned own;
  if (plan->steps && !LINUX(getcpu, &own, 0, 0) && own < 8 * sizeof processors) {
    processors[own / 64] = 1ul << own % 64;
    LINUX(sched_setaffinity, 0, sizeof processors, processors);
  }
  __anabranch_start_schedule();
  __anabranch_start_transfers();
  __anabranch_start_calls();
  FORCING = it;
}
