//! Large inputs and many seeds cost what the program touches of them.

use crate::Project;

#[test]
fn the_states_of_a_large_seed_share_it_on_the_disk() {
    let project = Project::new(
        "int LLVMFuzzerTestOneInput(const char *d, unsigned long n) { return n >= 4 && d[0] == 'F' && d[3] == 'Z'; }",
    );
    project.write("seed", (0..65536u32).map(|it| (it % 251) as u8 + 1).collect::<Vec<_>>());
    project.anabranch("run main.c -o out --corpus seed --max-time 1s --search bfs --jobs 1 --confirm off").exits(0);

    let jobs = std::fs::read_dir(project.path("out/saved"))
        .unwrap()
        .flatten()
        .filter(|it| it.path().extension() == Some("job".as_ref()));
    let bytes: u64 = jobs.map(|it| it.metadata().unwrap().len()).sum();
    assert!((1..20 << 20).contains(&bytes), "{bytes} bytes");
}

#[test]
fn a_long_input_is_read_and_copied_as_a_short_one_is() {
    let source = r#"#include <assert.h>
#include <string.h>
#include <unistd.h>
static char in[1 << 20], out[9000];
int main(void) {
  for (long got = 0, more; (more = read(0, in + got, sizeof in - got)) > 0;) got += more;
  if (in[7] > 0) in[500001] = 'k';
  memcpy(out, in + 495000, sizeof out);
  long word;
  memcpy(&word, out + 4999, 8);
  assert(word != 0x31323334356b3738 || in[7] > 0);
}"#;
    let project = Project::new(source);
    project.anabranch("run main.c -o out --sym-stdin 1048576 --require-complete").exits(1).says("Complete");
    let summary = project.summary("out");
    assert!(summary.bugs[0].confirmed);
    assert_eq!(&project.tests("out")[summary.bugs[0].test as usize - 1].stdin[499_999..500_007], b"87k54321");
}

#[test]
fn a_loop_over_stdin_may_be_deeper_than_the_default() {
    let project = Project::new(
        "#include <stdio.h>\nint main(void) { int n = 0; for (int c; (c = getchar()) != EOF;) if (c == '\\n') n++; return n & 1; }",
    );
    project
        .anabranch("run main.c --sym-stdin 110000 --mode exe --scouts off --require-complete --confirm off")
        .exits(0);
}

#[test]
fn command_lines_that_cannot_fit_are_refused() {
    let project = Project::new("int main(void) { return 0; }");
    project.anabranch("run main.c --sym-args 0 1024 131071").exits(2).complains("lower MAX or N");
}

#[test]
fn seeds_share_one_tree_of_paths() {
    let source = "#include <stdio.h>\nint main(void) { int n = 0; for (int c; (c = getchar()) != EOF;) if (c == 'x') n++; return n; }";
    let project = Project::new(source);
    for seed in 0..40 {
        project.write(
            &format!("seeds/{seed}"),
            (0..6).map(|bit| if seed >> bit & 1 == 1 { 'x' } else { 'y' }).collect::<String>(),
        );
    }
    project
        .anabranch("run main.c -o out --sym-stdin 6 --corpus seeds --merge none --tests all --jobs 1")
        .exits(0)
        .says("64 paths");
    let mut inputs: Vec<_> = project.tests("out").into_iter().map(|test| test.stdin).collect();
    inputs.sort();
    assert!(inputs.len() == 64 && inputs.windows(2).all(|pair| pair[0] != pair[1]), "{} tests", inputs.len());
}

#[test]
fn of_the_folder_of_afl_only_the_queue_and_the_crashes_are_seeds() {
    let project = Project::new("#include <stdio.h>\nint main(void) { return getchar() == 'q'; }");
    let files = [
        "fuzzer_stats",
        "plot_data",
        "cmdline",
        "queue/id:000000",
        "queue/.state/x",
        "crashes/README.txt",
        "crashes/id:000000",
        "hangs/id:000000",
    ];
    files.iter().for_each(|name| project.write(&format!("afl/default/{name}"), name));
    project.anabranch("run main.c -o out --corpus afl --keep-concrete 0- --tests all").exits(0);
    let mut inputs: Vec<_> = project.tests("out").into_iter().map(|test| test.stdin).collect();
    inputs.sort();
    assert_eq!(inputs, [b"crashes/id:000000".to_vec(), b"queue/id:000000".to_vec()]);
}
