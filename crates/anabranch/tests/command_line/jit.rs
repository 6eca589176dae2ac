//! Compiled code has every check, and the interpreter is its oracle.

use crate::Project;

/// Each line of `step` is a bug for one value of `which`, and only in the last of many iterations.
const LATE: &str = r#"#include <anabranch.h>
#include <stdlib.h>
#include <string.h>
static int *leaked(int *local) { return local; }
static int *dangling(void) { int gone = 1; return leaked(&gone); }
static int (*volatile indirect)(int) = abs;
static int step(int which, int last, int i) {
  int table[4] = {0}, fresh[2], maybe, *heap = malloc(8), *inner = table;
  static const int fixed = 1;
  fresh[0] = heap[0] = heap[1] = i;
  if (!last) maybe = 1;
  { int scoped = 2; if (which == 0 && last) inner = &scoped; }
  if (which == 1 && last) free(heap);
  switch (which) {
  case 0: i = *inner; break;
  case 1: i = heap[0]; break;
  case 2: i = heap[1 + last]; break;
  case 3: i = table[3 + last]; break;
  case 4: if (fresh[last]) i = 0; break;
  case 5: if (maybe) i = 0; break;
  case 6: i = 7 / (1 - last); break;
  case 7: i = 0x7fffffff + last; break;
  case 8: i = 1 << 32 * last; break;
  case 9: i = *(last ? dangling() : table); break;
  case 10: *(last ? (int *)&fixed : table) = 3; break;
  case 11: memcpy(table, table + 2 - last, 8); break;
  case 12: i = (last ? (int (*)(int))table : indirect)(i); break;
  case 13: i = heap[last * (1L << 14)]; break;
  }
  free(heap);
  return i & 1;
}
int main(void) {
  int chosen = anabranch_range(0, 14, "which"), which = 0, sum = 0;
  while (which != chosen) which++;
  for (int i = 0; i <= ITERATIONS; i++) sum += step(which, i == ITERATIONS, i);
  return sum & 7;
}
"#;

fn results(project: &Project, jit: &str, iterations: u32) -> impl PartialEq + std::fmt::Debug {
    let line = format!("run main.c -DITERATIONS={iterations} -o {jit} --jit {jit} --merge none --jobs 1 --confirm off");
    project.anabranch(&line).exits(1);
    let summary = project.summary(jit);
    assert_eq!((summary.complete, summary.bugs.len()), (true, 14), "{:?}", summary.bugs);
    assert_eq!(2 * summary.compiled_instructions > summary.instructions, jit != "off");
    let mut bugs: Vec<_> = summary.bugs.into_iter().map(|bug| (bug.line, bug.kind, bug.message)).collect();
    bugs.sort();
    (bugs, summary.paths, summary.coverage)
}

#[test]
fn a_hot_function_has_the_bugs_of_a_cold_one() {
    let project = Project::new(LATE);
    assert_eq!(results(&project, "on", 8000), results(&project, "off", 8000));
}

#[test]
fn so_has_one_that_is_compiled_before_it_runs() {
    let project = Project::new(LATE);
    assert_eq!(results(&project, "always", 100), results(&project, "off", 100));
}

#[test]
fn a_deep_recursion_in_compiled_code_overflows_the_stack() {
    let project = Project::new(
        "static int down(int n) { volatile int own = n; return down(own + 1) + 1; }\nint main(void) { return down(0); }",
    );
    project.anabranch("run main.c --jit always --confirm off").exits(1).says("bug[stack-overflow]");
}

#[test]
fn a_dead_register_keeps_its_block_from_being_a_leak() {
    let source = "#include <stdlib.h>\nstatic void leave(void) { exit(0); }\n\
        static void work(void) { char *block = malloc(1); *block = 1; leave(); }\nint main(void) { work(); }";
    Project::new(source).anabranch("run main.c --jit always --check leak --confirm off").exits(0);
}
