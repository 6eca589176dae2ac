// The report of each instruction, and the rules that keep symbolic objects equal to what they would be natively.
#include "Python.h"
#include "pycore_code.h"
#include "pycore_frame.h"
#include "pycore_runtime.h"
#if PY_MINOR_VERSION >= 13
#include "pycore_setobject.h"
#include "pycore_unicodeobject.h"
#endif

// It depends on the code alone, since a module that is imported after a fork has another address on each path.
static uint64_t identity(PyCodeObject *code) {
  PyObject *file = code->co_filename, *name = code->co_qualname, *lines = code->co_linetable;
  Py_hash_t hashes[] = {PyObject_Hash(file), PyObject_Hash(name), PyObject_Hash(lines), code->co_firstlineno};
  return anabranch_digest(Py_SIZE(code), hashes, sizeof hashes) | 1;
}

// A file's name is ASCII as a rule. Any other is converted, and the conversion freed, on this one path.
static void with_file(PyCodeObject *code, void (*use)(PyCodeObject *, const char *, int), int offset) {
  if (PyUnicode_IS_COMPACT_ASCII(code->co_filename)) {
    use(code, PyUnicode_DATA(code->co_filename), offset);
    return;
  }
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyObject *bytes = PyUnicode_EncodeFSDefault(code->co_filename);
  use(code, bytes ? PyBytes_AS_STRING(bytes) : "", offset);
  Py_XDECREF(bytes);
  PyErr_Restore(type, value, traceback);
}

static void declare_lines(PyCodeObject *code, const char *file) {
  PyCodeAddressRange range;
  for (_PyCode_InitAddressRange(code, &range); _PyLineTable_NextAddressRange(&range);)
    if (range.ar_line > 0)
      __anabranch_declare_line(file, range.ar_line);
  for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(code->co_consts); index++)
    if (PyCode_Check(PyTuple_GET_ITEM(code->co_consts, index)))
      declare_lines((PyCodeObject *)PyTuple_GET_ITEM(code->co_consts, index), file);
}

static void locate(PyCodeObject *code, const char *file, int offset) {
  if (!anabranch_is_under_test(file))
    return;
  if (!offset && _PyUnicode_EqualToASCIIString(code->co_name, "<module>"))
    declare_lines(code, file);
  // A search from the start of a long function for each of its instructions would take quadratic time.
  static PyCodeAddressRange range;
  static PyCodeObject *last;
  if (last != code)
    last = code, _PyCode_InitAddressRange(code, &range);
  int line = _PyCode_CheckLineNumber(offset * sizeof(_Py_CODEUNIT), &range);
  if (line > 0)
    __anabranch_locate(file, line);
}

void anabranch_report(PyThreadState *thread, PyCodeObject *code, int offset, int opcode) {
  if (!code->co_identity)
    code->co_identity = identity(code);
  if (__anabranch_step(code->co_identity + 2 * offset, opcode, CALL_DEPTH(thread)))
    with_file(code, locate, offset);
}

// Whether the system interpreter gives the key the same hash in every run.
static int has_steady_hash(PyObject *key) {
  for (Py_ssize_t index = 0; PyTuple_Check(key) && index < PyTuple_GET_SIZE(key); index++)
    if (!has_steady_hash(PyTuple_GET_ITEM(key, index)))
      return 0;
  return PyTuple_Check(key) || PyLong_CheckExact(key) || PyBool_Check(key) || PyFloat_CheckExact(key);
}

static void note_order_in(PyCodeObject *code, const char *file, int is_symbolic) {
  if (is_symbolic || anabranch_is_under_test(file))
    __anabranch_one_order("a set was gone through in one order");
}

PyObject *anabranch_unordered_use;

// A library's sets of concrete keys have the order of PYTHONHASHSEED=0, which the verdict names.
void anabranch_note_order(PyObject *set) {
  _PyInterpreterFrame *frame = CURRENT_FRAME(PyThreadState_Get());
  int is_symbolic = 0, is_steady = 1, is_unordered = set == anabranch_unordered_use;
  anabranch_unordered_use = NULL;
  if (!anabranch_traces || !frame || !PyCode_Check(FRAME_CODE(frame)) || is_unordered || PySet_GET_SIZE(set) < 2)
    return;
  PyObject *key;
  Py_hash_t hash;
  for (Py_ssize_t at = 0; _PySet_NextEntry(set, &at, &key, &hash);) {
    is_symbolic |= SYMBOLIC(hash);
    is_steady &= has_steady_hash(key);
  }
  if (is_symbolic || !is_steady)
    with_file(FRAME_CODE(frame), note_order_in, is_symbolic);
}

static int has_own_equality(PyObject *object) {
  PyTypeObject *type = Py_TYPE(object);
  PyObject *method = type->tp_flags & Py_TPFLAGS_HEAPTYPE ? _PyType_Lookup(type, &_Py_ID(__eq__)) : NULL;
  return method && PyFunction_Check(method);
}

int anabranch_may_be_equal(PyObject *a, Py_hash_t a_hash, PyObject *b, Py_hash_t b_hash) {
  if (!SYMBOLIC(a_hash ^ b_hash))
    return a_hash == b_hash;
  if (!has_own_equality(a) && !has_own_equality(b))
    return 1;
  // A method that is written in Python may fail on a stranger, which it meets natively only if the hashes agree.
  if (Py_TYPE(a) != Py_TYPE(b))
    return a_hash == b_hash;
  __anabranch_inexact();
  return 1;
}

static PyObject *letter_inputs;

PyObject *anabranch_note_input(PyObject *text) {
  if (text && PyUnicode_GET_LENGTH(text) == 1 && (letter_inputs || (letter_inputs = PyList_New(0))))
    PyList_Append(letter_inputs, text);
  return text;
}

static int is_input(PyObject *letter) {
  for (Py_ssize_t at = 0; letter_inputs && at < PyList_GET_SIZE(letter_inputs); at++)
    if (PyList_GET_ITEM(letter_inputs, at) == letter)
      return 1;
  return 0;
}

// A letter that is also a name in a frozen module has an interned twin, which literals get in place of the cached one.
static int is_twin(PyObject *letter) {
  return PyUnicode_CHECK_INTERNED(letter) && PyUnicode_IS_ASCII(letter) &&
         letter != (PyObject *)&_Py_SINGLETON(strings).ascii[PyUnicode_READ_CHAR(letter, 0)];
}

int anabranch_is_cached_as_one(PyObject *a, PyObject *b) {
  if (Py_TYPE(a) != Py_TYPE(b) || !anabranch_traces || !anabranch_has_changes)
    return 0;
  if (PyLong_CheckExact(a)) {
    int overflow;
    long value = PyLong_AsLongAndOverflow(a, &overflow);
    return !overflow && value >= -5 && value <= 256 && PyObject_RichCompareBool(a, b, Py_EQ);
  }
  int is_character = PyUnicode_CheckExact(a) && PyUnicode_GET_LENGTH(a) == 1 && PyUnicode_READ_CHAR(a, 0) < 256;
  // A test gives its input as a literal, and any other letter comes from the cache.
  if (is_character && PyUnicode_GET_LENGTH(b) == 1 && (is_twin(a) ? !is_input(b) : is_twin(b) && !is_input(a)))
    return 0;
  int is_byte = PyBytes_CheckExact(a) && PyBytes_GET_SIZE(a) == 1;
  return (is_character || is_byte) && PyObject_RichCompareBool(a, b, Py_EQ);
}

static Py_UCS1 hex_digit(unsigned value) { return anabranch_choose(value < 10, '0', 'a' - 10) + value; }

PyObject *anabranch_repr(const char *prefix, const Py_UCS1 *text, Py_ssize_t length) {
  _Bool is_symbolic = 0, has_single = 0, has_double = 0;
  for (Py_ssize_t at = 0; at < length && anabranch_traces; at++) {
    is_symbolic |= SYMBOLIC(text[at]);
    has_single |= text[at] == '\'';
    has_double |= text[at] == '"';
  }
  if (!is_symbolic)
    return NULL;
  Py_UCS1 quote = anabranch_choose(has_single & !has_double, '"', '\'');
  char *start = malloc(4 * length + 4), *end = stpcpy(start, prefix);
  *end++ = quote;
  for (Py_ssize_t at = 0; at < length; at++) {
    Py_UCS1 c = text[at];
    // A double quote is never escaped, since it is chosen only for a text without one.
    _Bool is_special = (c == '\\') | (c == '\'') & has_double, is_control = (c == '\t') | (c == '\n') | (c == '\r');
    if (anabranch_choose(((Py_UCS1)(c - ' ') < 95) & !is_special, 1, 0)) {
      *end++ = c & 127;
    } else if (anabranch_choose(is_special | is_control, 1, 0)) {
      *end++ = '\\';
      *end++ = anabranch_choose(is_special, c & 127,
                                anabranch_choose(c == '\t', 't', anabranch_choose(c == '\n', 'n', 'r')));
    } else {
      end = stpcpy(end, "\\x");
      *end++ = hex_digit(c >> 4);
      *end++ = hex_digit(c & 15);
    }
  }
  *end++ = quote;
  PyObject *result = _PyUnicode_FromASCII(start, end - start);
  free(start);
  return result;
}
