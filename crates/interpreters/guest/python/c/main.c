// The program: the stock command line, after the engine's own words. Its first folder is the standard library.
#include "Python.h"

// It is there for the scripts that name it.
__attribute__((weak)) PyObject *PyInit__sqlite3(void);

int main(int count, char **words) {
  anabranch_start(&count, &words);
  PyPreConfig early;
  PyPreConfig_InitPythonConfig(&early);
  early.utf8_mode = 1;
  PyStatus status = Py_PreInitializeFromBytesArgs(&early, count, words);
  if (PyInit__sqlite3)
    PyImport_AppendInittab("_sqlite3", PyInit__sqlite3);

  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  config.use_hash_seed = 1;
  config.write_bytecode = config.user_site_directory = config.pathconfig_warnings = 0;
  for (const char **folder = anabranch_folders; *folder; folder++) {
    config.module_search_paths_set = 1;
    PyWideStringList_Append(&config.module_search_paths, Py_DecodeLocale(*folder, NULL));
  }
  // A child process has none of the engine's words, and finds the library from this file.
  FILE *note = fopen("/dev/shm/python-home", anabranch_folders[0] ? "w" : "r");
  char home[PATH_MAX] = "";
  if (note && anabranch_folders[0])
    fputs(strncpy(home, anabranch_folders[0], sizeof home - 1), note);
  else if (note)
    fgets(home, sizeof home, note);
  if (note)
    fclose(note);
  for (int level = 0; level < 2 && strrchr(home, '/'); level++)
    *strrchr(home, '/') = 0;
  PyConfig_SetBytesString(&config, &config.home, *home ? home : "/");
  PyConfig_SetBytesString(&config, &config.executable, "/proc/self/exe");

  if (!PyStatus_Exception(status))
    status = PyConfig_SetBytesArgv(&config, count, words);
  if (!PyStatus_Exception(status))
    status = Py_InitializeFromConfig(&config);
  if (PyStatus_Exception(status))
    Py_ExitStatusException(status);
  return Py_RunMain();
}
