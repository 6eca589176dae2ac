// `argv` ends at its null pointer.
// flags: --sym-args 0 1 1
int main(int count, char **arguments) {
  return arguments[2] != 0; // BUG: out-of-bounds
}
