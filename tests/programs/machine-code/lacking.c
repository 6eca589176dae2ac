// An instruction that the processor lacks is named.
// incomplete: unsupported
int main(void) { __asm__ volatile("vzeroupper"); }
