// The module `_anabranch`: the guest API for the driver. system/_anabranch.py has its signatures.
#define PY_SSIZE_T_CLEAN
#include "Python.h"
#include "pycore_unicodeobject.h"

static PyObject *make_text(const char *label, enum anabranch_text kind, size_t most) {
  size_t length;
  void *text = anabranch_make_text(label, kind, most, &length);
  PyObject *value = kind == ANABRANCH_UNICODE ? PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text, length)
                    : kind == ANABRANCH_ASCII ? _PyUnicode_FromASCII(text, length)
                                              : PyBytes_FromStringAndSize(text, length);
  free(text);
  return value;
}

// Its length forks only where the script reads it.
static PyObject *make_open_text(const char *label, enum anabranch_text kind, size_t most) {
  size_t length;
  void *text = anabranch_make_open_text(label, kind, most, &length);
  PyObject *value = kind == ANABRANCH_ASCII ? PyUnicode_New(most, 127) : PyBytes_FromStringAndSize(NULL, most);
  memcpy(kind == ANABRANCH_ASCII ? PyUnicode_DATA(value) : PyBytes_AS_STRING(value), text, most);
  *(kind == ANABRANCH_ASCII ? &((PyASCIIObject *)value)->length : &((PyVarObject *)value)->ob_size) = length;
  free(text);
  return value;
}

// An integer of 128 bits that does not fit in 64.
static PyObject *make_wide(const char *label) {
  uint64_t halves[2];
  __anabranch_make_symbolic(halves, sizeof halves, label);
  __anabranch_assume(halves[1] != (uint64_t)((int64_t)halves[0] >> 63));
  __anabranch_prefer(halves[1] + 2 <= 3);
  __anabranch_prefer(halves[0] <= 1000);
  return _PyLong_FromByteArray((unsigned char *)halves, sizeof halves, 1, 1);
}

// Whether the next value is a wide one. One in eight of a fuzzer's bytes makes it so.
static PyObject *make_widening(const char *label) {
  int may = __anabranch_widens(), is_wide = anabranch_make_below(label, 8) == 7;
  __anabranch_assume(may | !is_wide);
  return PyBool_FromLong(is_wide);
}

// A symbolic number for `shorten`, in a form that does not fork.
static PyObject *make_limit(const char *label, size_t count) {
  size_t limit = anabranch_make_below(label, count);
  return PyBytes_FromStringAndSize((char *)&limit, sizeof limit);
}

// The items that are cut off are never released.
static PyObject *shorten(PyObject *self, PyObject *arguments) {
  PyObject *list, *limit;
  if (!PyArg_ParseTuple(arguments, "O!S", &PyList_Type, &list, &limit))
    return NULL;
  memcpy(&((PyVarObject *)list)->ob_size, PyBytes_AS_STRING(limit), sizeof(Py_ssize_t));
  return Py_NewRef(list);
}

static PyObject *entry(PyObject *self, PyObject *unused) { return PyLong_FromSize_t(__anabranch_entry()); }

static PyObject *make(PyObject *self, PyObject *arguments) {
  const char *kind, *label;
  Py_ssize_t most;
  if (!PyArg_ParseTuple(arguments, "ssn", &kind, &label, &most))
    return NULL;
  if (most < 0 || most > 1 << 17)
    return PyErr_Format(PyExc_ValueError, "the greatest length must be from 0 to 131072, and is %zd", most);
  if (!strcmp(kind, "choice") || !strcmp(kind, "limit"))
    return *kind == 'c' ? PyLong_FromSize_t(anabranch_make_choice(label, most)) : make_limit(label, most);
  if (!strcmp(kind, "widening"))
    return make_widening(label);
  if (!strcmp(kind, "wide"))
    return make_wide(label);
  if (!strncmp(kind, "open ", 5))
    return make_open_text(label, kind[5] == 's' ? ANABRANCH_ASCII : ANABRANCH_BYTES, most);
  if (!strcmp(kind, "int"))
    return PyLong_FromLong(anabranch_make_int(label));
  if (!strcmp(kind, "bool"))
    return PyBool_FromLong(anabranch_make_bool(label));
  if (!strcmp(kind, "float"))
    return PyFloat_FromDouble(anabranch_make_float(label));
  if (!strcmp(kind, "str"))
    return anabranch_note_input(make_text(label, ANABRANCH_ASCII, most));
  if (!strcmp(kind, "unicode"))
    return anabranch_note_input(make_text(label, ANABRANCH_UNICODE, most));
  return make_text(label, strcmp(kind, "argument") ? ANABRANCH_BYTES : ANABRANCH_ARGUMENT, most);
}

static PyObject *assume(PyObject *self, PyObject *condition) {
  int holds = PyObject_IsTrue(condition);
  if (holds < 0)
    return NULL;
  __anabranch_assume(holds);
  Py_RETURN_NONE;
}

// The bytes that hold the value of a string or a number.
static unsigned char *contents(PyObject *value, size_t *size) {
  if (PyUnicode_Check(value))
    return *size = PyUnicode_GET_LENGTH(value) * PyUnicode_KIND(value), PyUnicode_DATA(value);
  if (PyBytes_Check(value))
    return *size = PyBytes_GET_SIZE(value), (void *)PyBytes_AS_STRING(value);
  if (PyFloat_Check(value))
    return *size = sizeof(double), (void *)&((PyFloatObject *)value)->ob_fval;
  *size = 0;
  if (!PyLong_Check(value))
    return NULL;
  *size = sizeof(Py_ssize_t) + sizeof(digit) * (SYMBOLIC(LONG_HEAD(value)) ? 1 : Py_ABS(LONG_SIZE(value)));
  return (void *)&LONG_HEAD(value);
}

static PyObject *is_symbolic(PyObject *self, PyObject *value) {
  size_t size;
  int found = 0;
  for (unsigned char *at = contents(value, &size); size; at++, size--)
    found |= __anabranch_is_symbolic(*at);
  return PyBool_FromLong(found);
}

static PyObject *concretize(PyObject *self, PyObject *value) {
  size_t size;
  for (unsigned char *at = contents(value, &size); size; at++, size--)
    if (__anabranch_is_symbolic(*at))
      *at = __anabranch_concretize(*at);
  return Py_NewRef(value);
}

static PyObject *upper_bound(PyObject *self, PyObject *value) {
  long number = PyLong_AsLong(value);
  return PyErr_Occurred() ? NULL : PyLong_FromLong(__anabranch_upper_bound(number ^ LONG_MIN) ^ LONG_MIN);
}

static PyObject *trace(PyObject *self, PyObject *is_on) {
  anabranch_traces = is_on == Py_True;
  Py_RETURN_NONE;
}

static PyObject *conclude(PyObject *self, PyObject *how) {
  __anabranch_conclude(PyObject_Hash(how));
  Py_RETURN_NONE;
}

#define TAKES_TEXT(name, call)                                                                                         \
  static PyObject *name(PyObject *self, PyObject *bytes) {                                                             \
    const char *text = PyBytes_AsString(bytes);                                                                        \
    return text ? (call, Py_NewRef(Py_None)) : NULL;                                                                   \
  }

TAKES_TEXT(result, __anabranch_result(text, PyBytes_GET_SIZE(bytes)))
TAKES_TEXT(announce, __anabranch_announce(text))
TAKES_TEXT(leave_out, __anabranch_leave_out(text))
TAKES_TEXT(mark, anabranch_mark(text))
TAKES_TEXT(refuse, __anabranch_refuse(text))

static PyObject *is_under_test(PyObject *self, PyObject *file) {
  const char *text = PyBytes_AsString(file);
  return text ? PyBool_FromLong(anabranch_is_under_test(text)) : NULL;
}

static PyMethodDef functions[] = {
    {"is_under_test", is_under_test, METH_O},
    {"make", make, METH_VARARGS},       {"assume", assume, METH_O},
    {"is_symbolic", is_symbolic, METH_O}, {"concretize", concretize, METH_O},
    {"upper_bound", upper_bound, METH_O}, {"trace", trace, METH_O},
    {"conclude", conclude, METH_O},     {"result", result, METH_O},
    {"announce", announce, METH_O},     {"leave_out", leave_out, METH_O},
    {"refuse", refuse, METH_O},         {"mark", mark, METH_O},
    {"shorten", shorten, METH_VARARGS}, {"entry", entry, METH_NOARGS},
    {0},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_anabranch", NULL, 0, functions};

PyMODINIT_FUNC PyInit__anabranch(void) { return PyModuleDef_Init(&module); }
