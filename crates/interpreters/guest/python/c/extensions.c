// Loads the extensions that `anabranch cc` has built. They are linked into the interpreter, with the toolchain's loader.
#include "Python.h"

__attribute__((weak)) const void *__anabranch_open_library(const char *path);
__attribute__((weak)) void *__anabranch_find_symbol(const void *library, const char *name);

#define SUFFIX ".cpython-3" Py_STRINGIFY(PY_MINOR_VERSION) "-" MULTIARCH ".so"

// Without any such extension the list is empty, so that a module's source is taken where it has a compiled twin.
const char *_PyImport_DynLoadFiletab[] = {NULL, ".abi3.so", ".so", NULL};

__attribute__((constructor)) static void offer_extensions(void) {
  if (__anabranch_open_library)
    _PyImport_DynLoadFiletab[0] = SUFFIX;
}

void *_PyImport_FindSharedFuncptr(const char *prefix, const char *name, const char *path, FILE *file) {
  const void *library = __anabranch_open_library ? __anabranch_open_library(path) : NULL;
  char symbol[300];
  if (!library)
    return PyErr_Format(PyExc_ImportError, "%s was not built by `anabranch cc`", path);
  snprintf(symbol, sizeof symbol, "%s_%s", prefix, name);
  return __anabranch_find_symbol(library, symbol);
}
