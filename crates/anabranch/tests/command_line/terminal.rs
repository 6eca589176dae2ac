//! What a user sees, on a terminal and in a pipe.

use crate::{DIVIDE, ENDLESS, Ended, Project, UNRULY};

fn on_a_terminal(project: &Project, line: &str) -> Ended {
    project.shell(&format!("env -u NO_COLOR TERM=xterm script -qec 'stty cols 160; {line}' /dev/null </dev/null"))
}

#[test]
fn a_terminal_gets_progress_and_colour_and_a_pipe_neither() {
    let project = Project::new(ENDLESS);
    let run = "$ANABRANCH run main.c --max-time 1s";
    on_a_terminal(&project, run).exits(0).says(" waiting, 0 bugs, ").says("\x1b[33mIncomplete:");
    let plain = on_a_terminal(&project, &format!("NO_COLOR=1 {run} --quiet")).exits(0);
    assert_eq!(plain.stdout.trim(), "No bug found. Incomplete: some inputs were left out.");
    let piped = project.shell(run).exits(0);
    assert!(piped.stderr.is_empty() && !piped.stdout.contains(['\x1b', '\r']));
}

#[test]
fn an_incomplete_run_names_its_costliest_lines_and_what_to_do_next() {
    let project = Project::new(
        r#"#include <anabranch.h>
        int main(void) {
          for (volatile int i = 0; i < 3; i++)
            if (anabranch_char("c") == 'x') i = i;
          unsigned long a = anabranch_size("a"), b = anabranch_size("b");
          if ((unsigned __int128)a * b == (unsigned __int128)0xd1b54a32d192ed03 * 0xaef17502108ef2d9) return 1;
        }"#,
    );
    let ended = project.anabranch("run main.c -o out --merge none --max-conflicts 300").exits(0);
    ended.says("Forked most: main.c:4 (7)").says("Cost the solver most: main.c:6 (").says("anabranch report out");
}

#[test]
fn quiet_leaves_the_bugs_and_the_verdict() {
    let project = Project::new(DIVIDE);
    let ended = project.anabranch("run main.c -q").exits(1).says("bug[division-by-zero]");
    assert!(ended.stdout.ends_with("accounted for.\n"), "{}", ended.stdout);
}

#[test]
fn the_programs_bytes_stay_text() {
    let project = Project::new("");
    project.write("\x1b[2J.c", UNRULY);
    project.write(
        "raise.py",
        "def f(x: int):\n    if x == 5:\n        raise KeyError('\\x1b[2J\\x9b\\r\\0')\n    return '\\x1b'\n",
    );
    project
        .write("raise.lua", "function f(x)\n  if x == 5 then error('\\27[2J\\xff\\r\\0') end\n  return '\\27'\nend\n");
    for program in
        ["*J.c --sym-stdin 12 --max-instructions 900000", "raise.py --function f", "raise.lua --function f --param int"]
    {
        let lines = ["run", "show out", "show out 1", "show out 2", "replay out", "replay out 1", "replay out 2"];
        let lines = lines.map(|line| format!("$ANABRANCH {line}")).join("; ").replacen(
            "run",
            &format!("run {program} -o out"),
            1,
        );
        let ended = project.shell(&format!("rm -rf out; {lines}")).says("bug[").says("repeated natively");
        let text = ended.stdout + &ended.stderr;
        assert!(!text.contains(|it: char| it.is_control() && it != '\n' && it != '\t'), "{text:?}");
    }
}

#[test]
fn help_completions_and_manual_pages() {
    let project = Project::new("");
    for command in ["", "run", "export"] {
        project.anabranch(&format!("{command} --help")).exits(0).says("Examples:");
    }
    let complete = r#"source <($ANABRANCH completions bash); COMP_WORDS=(anabranch run --sym-st); COMP_CWORD=2
        _anabranch anabranch --sym-st run; echo "${COMPREPLY[@]}""#;
    project.write("complete.sh", complete);
    assert_eq!(project.shell("bash complete.sh").exits(0).stdout, "--sym-stdin\n");
    project.anabranch("completions zsh").exits(0).says("#compdef anabranch");
    project.anabranch("man pages").exits(0);
    project.shell("groff -man -Tascii -P-cbou pages/anabranch-run.1").exits(0).says("--sym-stdin");
}

#[test]
fn the_doctor_names_what_is_missing_and_how_to_fix_it() {
    let project = Project::new("");
    project.anabranch("doctor").exits(0).says("Everything is in place");
    let ended =
        project.shell("PATH=/absent ANABRANCH_LLVM=/absent ANABRANCH_CACHE=main.c/cache $ANABRANCH doctor").exits(1);
    let ended = ended.says("apt-get install clang-22").says("apt-get install bubblewrap");
    ended.says("set ANABRANCH_CACHE").says("rustup").says("cannot run until");
}

#[test]
fn klees_spelling_is_accepted() {
    let project = Project::new(
        "#include <stdio.h>
        int main(int argc, char **argv) { return argc == 3 && argv[2][0] && argv[2][1] == 'b' ? 1 / (getchar() - 'c') : 0; }",
    );
    let options = "-libc=uclibc --posix-runtime --optimize -max-time=5min --max-memory=1000 --search=nurs:covnew \
        -search random-path --only-output-states-covering-new --solver-backend stp -output-dir=out";
    let ended = project.anabranch(&format!("run {options} main.c -sym-args 0 2 2 -sym-stdin 1")).exits(1);
    ended.complains("no effect here: --libc --posix-runtime --optimize --solver-backend\n");
    assert!(project.summary("out").complete);
    project.anabranch("run --check-div-zero=false main.c --sym-args 2 2 2 --sym-stdin 1").exits(0);
    project.anabranch("run --max-depth=9 main.c").exits(2).complains("no counterpart; bound the run with --max-time");
    project.anabranch("run main.c -o own -- -libc=x --max-depth").exits(0);
    assert_eq!(project.tests("own")[0].args, [&b"-libc=x"[..], b"--max-depth"]);
    project.anabranch("run -exit-on-error -output-dir stopped main.c -sym-args 0 2 2 -sym-stdin 1").exits(1);
    project.anabranch("resume stopped").exits(1).says("Complete");
}
