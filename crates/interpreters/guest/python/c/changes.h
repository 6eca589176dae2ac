// What the patches of CPython call. Python.h includes it.
#pragma once
#include "interpreter.h"
#include "version.h"

// Reports the instruction at `offset`.
void anabranch_report(PyThreadState *thread, PyCodeObject *code, int offset, int opcode);
// Whether two keys must be compared, where either hash may be symbolic. It does not ask about the hashes.
int anabranch_may_be_equal(PyObject *a, Py_hash_t a_hash, PyObject *b, Py_hash_t b_hash);
// Returns a text that is an input, and remembers that it is one.
PyObject *anabranch_note_input(PyObject *text);
// Whether two different objects would be one, had the caches of small integers and single characters been used.
int anabranch_is_cached_as_one(PyObject *a, PyObject *b);
// The `repr` of ASCII text or of bytes, with a fork only over the length of each escape. It is a null pointer, and
// no error, if none of them is symbolic.
PyObject *anabranch_repr(const char *prefix, const Py_UCS1 *text, Py_ssize_t length);

// For a set whose elements are about to be taken in the order of its table.
void anabranch_note_order(PyObject *set);
// The set that a function is going through whose result is the same in any order, such as `sorted`.
extern PyObject *anabranch_unordered_use;

// Keeps a hash from being -1, in such a way that a symbolic one plainly is not.
static inline Py_hash_t anabranch_valid_hash(Py_hash_t hash, Py_hash_t substitute) {
  return anabranch_choose(hash == -1, substitute, hash);
}
