/* The rest runs each test in a process of its own, so that it starts afresh and cannot end the others. */

static void start_test(const struct test *test, const char *number, const char *folder, int output) {
  FILE *input = tmpfile();
  if (!input || chdir(folder))
    _exit(126);
  for (const struct bytes *file = test->files; file && file->data; file += 2) {
    FILE *stream = fopen(file[0].data, "wb");
    if (!stream || fwrite(file[1].data, 1, file[1].size, stream) != file[1].size || fclose(stream))
      _exit(126);
  }
  if (test->input.size)
    fwrite(test->input.data, 1, test->input.size, input);
  rewind(input);
  dup2(fileno(input), 0);
  dup2(output, 1);
  const char *variables[] = {ENVIRONMENT number, NULL};
  alarm(20);
  execve("/proc/self/exe", (char **)test->arguments, (char **)variables);
  _exit(126);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static int passes(size_t index) {
  const struct test *test = &tests[index];
  char number[64], folder[] = "/tmp/test-XXXXXX";
  FILE *output = tmpfile();
  int status = 0, is_same = 1;
  snprintf(number, sizeof number, "EXPORTED_TEST=%zu", index);
  if (!output || !mkdtemp(folder))
    return perror("cannot make a temporary file"), 0;
  fflush(NULL);
  pid_t child = fork();
  if (child == 0)
    start_test(test, number, folder, fileno(output));
  waitpid(child, &status, 0);
  nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  rewind(output);
  for (size_t at = 0; test->output.data && at <= test->output.size; at++)
    is_same &= fgetc(output) == (at < test->output.size ? (unsigned char)test->output.data[at] : EOF);
  fclose(output);
  status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
  int ends_well = test->bug ? status >= 0 && (status == 0 || !test->call) : status == test->status;
  if (!ends_well)
    printf("test %d fails: it %s %d\n", test->id, status < 0 ? "dies of signal" : "exits with", abs(status));
  else if (!is_same)
    printf("test %d fails: it prints something else\n", test->id);
  return child > 0 && ends_well && is_same;
}

/* It returns only in the process of a test that runs the program's own `main`. */
static void run_tests(int count, char **arguments) {
  const char *chosen = getenv("EXPORTED_TEST");
  int passed = 0, failed = 0, skipped = 0, runs_bugs = count > 1 && !strcmp(arguments[1], "bugs");
  if (chosen) {
    const struct test *test = &tests[atoi(chosen)];
    unsetenv("EXPORTED_TEST");
    next_input = test->inputs;
    if (test->call)
      test->call(), exit(0);
    return;
  }
  for (size_t index = 0; index < sizeof tests / sizeof *tests; index++) {
    if (tests[index].bug && !runs_bugs)
      skipped++, printf("test %d is skipped: it shows %s\n", tests[index].id, tests[index].bug);
    else if (passes(index))
      passed++;
    else
      failed++;
  }
  printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
  exit(failed > 0);
}
