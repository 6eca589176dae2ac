// The thread pointer as a plain call.
__attribute__((const)) void *__anabranch_get_tp(void);

static inline uintptr_t __get_tp(void) { return (uintptr_t)__anabranch_get_tp(); }

#define MC_PC gregs[REG_RIP]
