//! Sources as people save them, and inputs at the engine's limits.

use crate::{DIVIDE, Project};

#[test]
fn sources_as_people_save_them_give_the_same_result() {
    let project = Project::new(DIVIDE);
    let latin = [DIVIDE.replace("200;\n}\n", "200; // ").as_bytes(), b"d\xe9j\xe0\n}"].concat();
    let variants: [(&str, Vec<u8>); 5] = [
        ("crlf.c", DIVIDE.replace('\n', "\r\n").into()),
        ("cr.c", DIVIDE.replace('\n', "\r").into()),
        ("mark.c", format!("\u{feff}{DIVIDE}").into()),
        ("latin.c", latin),
        ("Mes données/à 100% (1).c", DIVIDE.into()),
    ];
    for (number, (name, bytes)) in variants.into_iter().enumerate() {
        project.write(name, bytes);
        let ended = project.anabranch(&format!("run '{name}' -o 'résultats {number}'")).exits(1).says("Complete");
        ended
            .says(&format!("{name}:6:14 in main"))
            .says("6 |   return 100 / (x - 42) > 200;")
            .says("x = 42")
            .says("replay 'résultats ");
        project.anabranch(&format!("replay 'résultats {number}'")).exits(0);
    }
    project.write("wide.c", format!("\u{feff}{DIVIDE}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.anabranch("run wide.c").exits(2).complains("UTF-16 (LE) byte order mark detected");
}

#[test]
fn a_deep_expression_does_not_overflow_our_stack() {
    let project = Project::new(
        r#"#include <anabranch.h>
        int main(void) {
          unsigned x = anabranch_int("x"), y = anabranch_int("y");
          for (unsigned i = 0; i < ROUNDS; i++) x = x * x + (y ^ i);
          if (x == 12345) return 1;
          for (volatile int i = 0; i < 100000000; i++) {}
        }"#,
    );
    let run = "ulimit -s 1024; $ANABRANCH run main.c --max-conflicts 10";
    project.shell(&format!("{run} -DROUNDS=300000 -o deep --max-time 20s")).exits(0).says("--max-expression-depth");
    project.shell(&format!("{run} -DROUNDS=45000 -o saved --max-time 1s")).exits(0).says("To go on");
    project.shell("ulimit -s 1024; $ANABRANCH resume saved --max-time 200ms").exits(0).says("Incomplete");
}

#[test]
fn what_is_too_large_is_named_with_its_limit() {
    let cases = [
        ("char *p = malloc(1 << 25); anabranch_bytes(p, 1 << 25, \"p\");", "16777216"),
        ("return malloc(1ul << 40) == 0;", "object-size"),
    ];
    for (body, limit) in cases {
        let project =
            Project::new(&format!("#include <anabranch.h>\n#include <stdlib.h>\nint main(void) {{ {body} }}"));
        let ended = project.anabranch("run main.c --require-complete");
        assert!(
            matches!(ended.status, Some(2 | 4)) && (ended.stdout.clone() + &ended.stderr).contains(limit),
            "{}{}",
            ended.stdout,
            ended.stderr
        );
    }
}

#[test]
fn damaged_bitcode_is_wrong_input() {
    let project = Project::new("int main(int argc, char **argv) { return argc > 1 ? argv[1][0] / argc : 0; }");
    project.shell("clang-22 -g -c -emit-llvm main.c -o whole.bc").exits(0);
    let (whole, mut rng) = (std::fs::read(project.path("whole.bc")).unwrap(), fastrand::Rng::with_seed(1));
    let mut refusals = 0;
    for _ in 0..40 {
        let mut bytes = whole.clone();
        (0..3).for_each(|_| bytes[rng.usize(whole.len() / 8..whole.len())] ^= 1 << rng.u8(..8));
        project.write("damaged.bc", bytes);
        let ended = project.anabranch("run damaged.bc --max-time 1s");
        assert!(matches!(ended.status, Some(0..=2)), "{:?} {}", ended.status, ended.stderr);
        refusals += u32::from(ended.status == Some(2) && ended.stderr.contains("damaged.bc"));
    }
    assert!(refusals > 10);
}

#[test]
fn the_programs_file_names_lead_nowhere() {
    let project = Project::new(
        r#"#include <stdio.h>
        int main(int argc, char **argv) { FILE *file = fopen(argv[1], "w"); return file && fputs("x", file) >= 0; }"#,
    );
    let target = project.path("outside");
    project.anabranch(&format!("run main.c -o out --sym-files 1 1 -- {}", target.display())).exits(0);
    project.anabranch("replay out").exits(0);
    project.shell(&format!("sed -i 's|\"A\"|\"../../../../..{}\"|' out/tests.jsonl", target.display())).exits(0);
    project.anabranch("replay out").exits(1).says("no name in the working folder");
    project.anabranch("export out --format ktest -o ktest").exits(0);
    project.anabranch("export out --format corpus -o corpus").exits(0);
    assert!(!target.exists());
}
