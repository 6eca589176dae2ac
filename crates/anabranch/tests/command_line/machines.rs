//! Machines that are not like Debian 12, as far as scripts in place of their programs can show them.

use crate::{DIVIDE, Project};

/// Runs a line with a script of this name first on `PATH`. `$REAL` is the program that it hides.
fn with_script(project: &Project, name: &str, script: &str, line: &str) -> crate::Ended {
    let real = project.shell(&format!("command -v {name}")).stdout;
    project.write(&format!("bin/{name}"), format!("#!/bin/sh\nREAL={real}\n{script}\n"));
    project.shell(&format!("chmod +x bin/*; PATH=$PWD/bin:$PATH; {line}"))
}

#[test]
fn a_bubblewrap_without_sizes_replays() {
    let (project, old) = (
        Project::new(DIVIDE),
        r#"case " $* " in
          " --help ") $REAL --help | while read -r line; do case $line in --size*) ;; *) echo "$line" ;; esac; done ;;
          *" --size "*) echo "bwrap: Unknown option --size" >&2; exit 1 ;;
          *) exec $REAL "$@" ;;
        esac"#,
    );
    with_script(&project, "bwrap", old, "$ANABRANCH run main.c -o out; $ANABRANCH replay out")
        .exits(0)
        .says("confirmed by a native run");
}

#[test]
fn a_bubblewrap_that_apparmor_blocks_is_explained() {
    let (project, blocked) = (Project::new(DIVIDE), "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
    let ended =
        with_script(&project, "bwrap", blocked, "$ANABRANCH run main.c -o out --confirm off; $ANABRANCH replay out");
    ended.exits(2).complains("kernel.apparmor_restrict_unprivileged_userns");
}

#[test]
fn a_missing_llvm_is_named_with_the_command_that_gets_it() {
    let (project, x) = (Project::new(DIVIDE), concat!(env!("CARGO_MANIFEST_DIR"), "/../../x"));
    let ended = project.shell("ANABRANCH_LLVM=$PWD/none $ANABRANCH run main.c").exits(2).complains("conda create");
    let packages = ended.stderr.split("conda-forge ").nth(1).unwrap().split('`').next().unwrap();
    project.shell(&format!("ANABRANCH_LLVM=$PWD/none {x} build")).exits(2).complains(packages);
}

#[test]
fn a_missing_interpreter_matters_only_to_its_language() {
    let project = Project::new(DIVIDE);
    project.write("main.py", "print(1)\n");
    project.shell("ANABRANCH_PYTHON=absent $ANABRANCH run main.c").exits(1);
    project.shell("ANABRANCH_PYTHON=absent $ANABRANCH run main.py").exits(2).complains("Python is not installed");
}
