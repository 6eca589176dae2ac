// Starts a program as `execve` does: maps it and its loader, and lays out its stack.

struct loaded {
  Elf64_Ehdr header;
  long bias, headers;
  int has_executable_stack;
  char loader[256];
};

static int protection(const Elf64_Phdr *it) {
  return (it->p_flags & PF_R ? PROT_READ : 0) | (it->p_flags & PF_W ? PROT_WRITE : 0) | (it->p_flags & PF_X ? PROT_EXEC : 0);
}

static void load_segment(const Elf64_Phdr *it, long file, long bias) {
  long start = bias + it->p_vaddr & -PAGE, stored = bias + it->p_vaddr + it->p_filesz, end = bias + it->p_vaddr + it->p_memsz;
  long zeros = it->p_filesz ? stored + PAGE - 1 & -PAGE : start;
  if (it->p_filesz)
    SYSTEM(mmap, start, stored - start, protection(it), MAP_PRIVATE | MAP_FIXED, file, it->p_offset & -PAGE);
  if (end > stored && zeros > stored && it->p_flags & PF_W)
    memset((void *)stored, 0, zeros - stored);
  if (end > zeros)
    SYSTEM(mmap, zeros, end - zeros, protection(it), MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0);
}

// The first mapping is of all segments at once, which the engine puts where their code was lifted for.
static void load(const char *path, struct loaded *it) {
  long file = SYSTEM(open, (long)path, O_RDONLY), first = -1ul >> 1, end = 0;
  if (file < 0)
    __anabranch_unsupported("a program whose loader is missing");
  SYSTEM(pread64, file, (long)&it->header, sizeof it->header, 0);
  Elf64_Phdr segments[it->header.e_phnum], *last = segments + it->header.e_phnum;
  SYSTEM(pread64, file, (long)segments, sizeof segments, it->header.e_phoff);
  for (Elf64_Phdr *at = segments; at < last; at++) {
    if (at->p_type == PT_LOAD && (long)at->p_vaddr < first)
      first = at->p_vaddr & -PAGE, it->headers = at->p_vaddr - at->p_offset + it->header.e_phoff;
    if (at->p_type == PT_LOAD && (long)(at->p_vaddr + at->p_memsz) > end)
      end = at->p_vaddr + at->p_memsz;
    if (at->p_type == PT_INTERP)
      SYSTEM(pread64, file, (long)it->loader, sizeof it->loader - 1, at->p_offset);
    it->has_executable_stack |= at->p_type == PT_GNU_STACK && at->p_flags & PF_X;
  }
  it->bias = SYSTEM(mmap, 0, end - first, PROT_NONE, MAP_PRIVATE, file, 0) - first;
  for (Elf64_Phdr *at = segments; at < last; at++)
    if (at->p_type == PT_LOAD)
      load_segment(at, file, it->bias);
  SYSTEM(close, file);
}

// The loader binds all symbols at the start, or each path would do that again. The program's environment has two more
// variables for that, until the program itself starts. They then become an entry of the auxiliary vector that means nothing.
static long *hidden_variables;

void __anabranch_machine_started(void) {
  if (hidden_variables)
    hidden_variables[0] = 0, hidden_variables[1] = AT_IGNORE;
  hidden_variables = 0;
}

// The engine has only the functions that something refers to.
void *volatile __anabranch_machine_functions[] = {REPLACEMENTS __anabranch_machine_system_call, __anabranch_machine_started};

void _start_c(long *vectors) {
  static struct loaded program, loader;
  
  (void)__anabranch_machine_functions[0];
  load("/proc/self/exe", &program);
  if (*program.loader)
    load(program.loader, &loader);
  long stack = map_zeros(GUARD + STACK, PROT_READ | PROT_WRITE | (program.has_executable_stack ? PROT_EXEC : 0), MAP_STACK);
  SYSTEM(mprotect, stack, GUARD, PROT_NONE);
  stack_top = stack + GUARD + STACK;

  // They lie where Linux has them, since the loader reads whole vectors around a string.
  char *random = memcpy((char *)stack_top - PAGE, "not random at all", 16), *platform = strcpy(random + 16, "x86_64");
  char *bind_now = strcpy(platform + 16, "LD_BIND_NOW=1");
  long words = vectors[0] + 2, entry = program.bias + program.header.e_entry;
  while (vectors[words])
    words++;
  long auxiliary[] = {0, AT_PHDR, program.bias + program.headers, AT_PHENT, sizeof(Elf64_Phdr), AT_PHNUM, program.header.e_phnum,
                      AT_PAGESZ, PAGE, AT_BASE, loader.bias, AT_ENTRY, entry, AT_UID, 1000, AT_EUID, 1000, AT_GID, 1000,
                      AT_EGID, 1000, AT_SECURE, 0, AT_CLKTCK, 100, AT_RANDOM, (long)random, AT_PLATFORM, (long)platform,
                      AT_EXECFN, vectors[1], AT_NULL, 0};
  long *top = (long *)(stack_top - PAGE - sizeof auxiliary - 8 * (words + 2) & -16), *next = mempcpy(top, vectors, 8 * words);
  if (*program.loader)
    hidden_variables = next, *next++ = (long)bind_now, *next++ = (long)bind_now;
  memcpy(next, auxiliary, sizeof auxiliary);
  __anabranch_machine_jump((long[17]){[RSP] = (long)top, [RIP] = *program.loader ? loader.bias + loader.header.e_entry : entry});
}
