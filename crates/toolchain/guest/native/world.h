// What a replayed program built by `anabranch cc` learns of the machine. The answers are those of the engine's kernel.
#pragma once
#include <stdint.h>
#include <time.h>

// Every program starts at the start of 2024.
enum { EPOCH = 1704067200, SECOND = 1000000000 };

void __anabranch_start_world(void);
// Makes a system call. Outside a replay it is the real one.
long __anabranch_world_call(long number, const long arguments[6]);

void __anabranch_start_clock(void);
// Whether the call is about time and was answered.
int __anabranch_clock_call(long number, const long arguments[6], long *result);
uint64_t __anabranch_elapsed(void);
void __anabranch_set_epoch(long second);
void __anabranch_set_elapsed(uint64_t nanoseconds);
// New threads and processes do not make the clock run at the real speed. The second call does.
void __anabranch_hold_clock(void);
void __anabranch_free_clock(void);
// Turns a time that Linux put on a file into the one that the engine would. One that the program chose stays.
void __anabranch_restamp(struct timespec *stamp);

// Zeros that the process shares with its children.
void *__anabranch_shared(unsigned long size);
