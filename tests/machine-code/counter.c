// Built without bitcode, with each model of thread-local variables.
_Thread_local int total = 7;
static _Thread_local int calls;
static _Thread_local const char *letters = "abcd";

int count(char *letter) {
  *letter = *++letters;
  return ++total + calls++;
}
