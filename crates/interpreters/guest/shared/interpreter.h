// The guest API for interpreters. docs/internals/languages.md tells how to use it.
#pragma once
#include <stddef.h>
#include <stdint.h>

// What the engine supplies.

// The interpreter is about to execute the instruction `pc`, a number that names it on every path. `depth` grows with
// the script's call stack. Returns whether the engine wants `__anabranch_locate` for it.
int __anabranch_step(uint64_t pc, uint32_t opcode, uint64_t depth);
// Where the instruction of the last step is.
void __anabranch_locate(const char *file, uint32_t line);
// This line has code, and its file is under test.
void __anabranch_declare_line(const char *file, uint32_t line);

void __anabranch_make_symbolic(void *address, size_t size, const char *name);
void __anabranch_assume(uintptr_t condition);
// Asks that the test meet the condition if the path allows it.
void __anabranch_prefer(uintptr_t condition);
int __anabranch_is_symbolic(uintptr_t value);
// One of the value's possibilities. The others are left out.
uintptr_t __anabranch_concretize(uintptr_t value);
// Each of the value's possibilities, on a path of its own.
uintptr_t __anabranch_split(uintptr_t value);
// The greatest of them.
uintptr_t __anabranch_upper_bound(uintptr_t value);
// Returns the value. States that come here within one instruction, and differ in nothing else, become one.
uintptr_t __anabranch_meet(uintptr_t value);
// Something that the language leaves open, such as an order, may now differ from a concrete run. A test of this path
// then comes from such a run.
void __anabranch_inexact(void);

// The script has ended, in the way that `how` numbers. If a test has this high-level path already, so has the process.
// Otherwise all values are concrete from here on.
void __anabranch_conclude(uint64_t how);
// The test's `outcome`, in JSON.
void __anabranch_result(const void *text, size_t size);
// Tells the user what is being tested.
void __anabranch_announce(const char *text);
// Which of several functions this run calls.
uint64_t __anabranch_entry(void);
// Whether this run tries the wide values of inferred types, or is still proving the simple ones.
int __anabranch_widens(void);
// Makes the run incomplete, with this reason.
void __anabranch_leave_out(const char *reason);
// The same, for elements that are gone through in one of several orders.
void __anabranch_one_order(const char *reason);
// Ends the path without a test.
_Noreturn void __anabranch_discard(void);
// Ends the run, as the user's input is wrong.
_Noreturn void __anabranch_refuse(const char *message);

// What support.c supplies.

// Whether instructions are reported, and whether the changes that favour symbolic execution are on.
extern int anabranch_traces, anabranch_has_changes;
// The folders that modules are imported from, ending in a null pointer.
extern const char *anabranch_folders[];

// Takes the engine's own words off the start of the command line.
void anabranch_start(int *count, char ***words);
int anabranch_is_under_test(const char *file);
uint64_t anabranch_digest(uint64_t digest, const void *bytes, size_t size);
// `condition ? a : b` without a branch, in a form that no optimiser rewrites.
uint64_t anabranch_choose(int condition, uint64_t a, uint64_t b);

// Symbolic inputs. `label` is the input's kind, a colon and its name.
int64_t anabranch_make_int(const char *label);
int anabranch_make_bool(const char *label);
double anabranch_make_float(const char *label);
enum anabranch_text { ANABRANCH_BYTES, ANABRANCH_ASCII, ANABRANCH_ARGUMENT, ANABRANCH_UNICODE };
// Returns a heap block of `*length` characters, where `*length` is concrete and at most `most`. They have four bytes
// each for Unicode, and else one.
void *anabranch_make_text(const char *label, enum anabranch_text kind, size_t most, size_t *length);

// The same without a fork. `*length` stays symbolic, and the block has `most` characters, with zeros after that length.
void *anabranch_make_open_text(const char *label, enum anabranch_text kind, size_t most, size_t *length);
// The nodes of drivers/src/nodes.rs: one without bytes, a symbolic number below `count`, and such a number with each of
// its values on a path of its own.
void anabranch_mark(const char *label);
size_t anabranch_make_below(const char *label, size_t count);
size_t anabranch_make_choice(const char *label, size_t count);

#define SYMBOLIC(value) (__builtin_expect(__anabranch_is_symbolic((uintptr_t)(value)), 0) && anabranch_has_changes)

// A length or an index, which is concrete afterwards if it is small. Objects of a symbolic size are expensive.
static inline intptr_t anabranch_fix(intptr_t value) {
  return SYMBOLIC(value) && (uintptr_t)value + 1 <= 65 ? (intptr_t)__anabranch_split(value) : value;
}

// The size of an allocation, likewise.
static inline size_t anabranch_fix_size(size_t size) {
  return SYMBOLIC(size) && size <= 192 ? __anabranch_split(size) : size;
}

// A pointer into a string, likewise.
static inline const void *anabranch_fix_pointer(const void *pointer) {
  return SYMBOLIC(pointer) ? (const void *)__anabranch_split((uintptr_t)pointer) : pointer;
}

static inline intptr_t anabranch_meet(intptr_t value) { return anabranch_traces ? __anabranch_meet(value) : value; }
