// Included before each file of libunwind. A sanitized program keeps the state of its C library to itself, so the
// unwinder must need none of it.
#pragma once
#ifndef __ASSEMBLER__
#define dl_iterate_phdr __anabranch_own_headers
#include <stdio.h>
#define fprintf(...) ((void)0)
#define fflush(stream) ((void)0)
#endif
