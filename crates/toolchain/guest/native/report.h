// How a native program built by `anabranch cc` says that a check has failed.
#pragma once
#include <stdint.h>

// Prints `finding` and the stack in the form that AddressSanitizer uses, and ends the process.
_Noreturn void __anabranch_report(const char *finding);
// The same for the code that a signal interrupted.
_Noreturn void __anabranch_report_at(const char *finding, uintptr_t pc, uintptr_t frame);

// A build with sanitizer/ defines these.
__attribute__((__weak__)) void __anabranch_start_sanitizer(long *stack);
__attribute__((__weak__)) void __anabranch_check_transfer(long number, long buffer, long size);
