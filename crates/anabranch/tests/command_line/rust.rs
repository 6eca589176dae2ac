//! Cargo packages, and the refusals for Rust.

use crate::Project;

const LIBRARY: &str = "pub fn initial(name: &str) -> u8 {
    if name == \"?\" {
        panic!(\"who?\");
    }
    name.as_bytes()[0]
}
";

fn package() -> Project {
    let project = Project::new("");
    let harness = concat!(env!("CARGO_MANIFEST_DIR"), "/../harness");
    let head = "[package]\nname = \"names\"\nversion = \"0.1.0\"\nedition = \"2018\"\n";
    project.write("names/Cargo.toml", format!("{head}[dev-dependencies]\nanabranch-harness.path = {harness:?}\n"));
    project.write("names/src/lib.rs", LIBRARY);
    project
}

#[test]
fn a_library_is_explored_through_an_example() {
    let project = package();
    project.anabranch("run names").exits(2).complains("give --function NAME or --all-functions");
    let main = "fn main() {\n    names::initial(&anabranch_harness::ascii(\"name\", 2));\n}\n";
    project.write("names/examples/any_name.rs", main);
    project.anabranch("run names/Cargo.toml").exits(2).complains("--example any_name");
    project
        .anabranch("run names --example any_name -o out")
        .exits(1)
        .says("bug[panic]: who?\n --> names/src/lib.rs:3:9")
        .says("bug[panic]: index out of bounds: the len is 0 but the index is 0\n --> names/src/lib.rs:5:5");
    let summary = project.summary("out");
    assert!(summary.complete && summary.coverage.lines_total < 12, "{summary:?}");
    assert!(!project.path("names/target").exists());
    project.anabranch("replay out").exits(0);

    project
        .shell(
            "cd names && cargo build -q --example any_name --target-dir ../own --config 'profile.dev.panic=\"abort\"'",
        )
        .exits(0);
    project.anabranch("replay out --binary own/debug/examples/any_name").exits(0);
    project.shell("own/debug/examples/any_name").exits(125).complains("has symbolic inputs");
}

#[test]
fn rust_that_cannot_be_run_is_refused() {
    let project = Project::new("int main(void) {}");
    project.write("bad.rs", "fn main() { missing() }");
    project.anabranch("run bad.rs").exits(2).complains("cannot find function `missing`");
    project.anabranch("run bad.rs bad.rs").exits(2).complains("a second Rust input");
    project.anabranch("run bad.rs --function absent").exits(2).complains("has no function `absent`");
    project.anabranch("run bad.rs --bin x").exits(2).complains("is for a Cargo package");
    project.anabranch("run main.c --edition 2021").exits(2).complains("need a Rust input");
    project.shell("PATH=/usr/lib/llvm-22/bin $ANABRANCH run bad.rs").exits(2).complains("rustc is not installed");
}

#[test]
fn a_function_of_a_library_is_called_and_its_tests_are_exported() {
    let project = package();
    let more = "pub fn double(all: &mut [u8]) -> usize {\n    all.iter_mut().for_each(|it| *it = it.wrapping_mul(2) | 1);\n    all.len()\n}\n";
    project.write(
        "names/src/lib.rs",
        format!("#![forbid(unsafe_code)]\npub mod runs;\n{LIBRARY}pub fn each(_: impl Fn()) {{}}\n"),
    );
    project.write("names/src/runs.rs", more);
    let cargo_anabranch = env!("CARGO_BIN_EXE_cargo-anabranch");
    project
        .shell(&format!("cd names/src && {cargo_anabranch} anabranch --all-functions --confirm off -o ../../out"))
        .exits(1)
        .says("= input: initial(\"?\")")
        .says("not called: it is generic over `Fn()`")
        .says("Called 2 of 3 functions.");
    assert!(!project.path("names/target").exists() && !project.path("names/Cargo.lock").exists());
    project.anabranch("export out --format rust -o names/tests/exported.rs").exits(0);
    let test = "cd names && cargo test -q --test exported --target-dir ../own";
    project.shell(test).exits(0).says("2 ignored");
    project.write("names/src/runs.rs", more.replace("| 1", "| 3"));
    project.shell(test).exits(101);
}

#[test]
fn a_proof_that_should_panic_and_cannot_is_a_bug() {
    let project = Project::new("");
    let proofs = "#[kani::proof]\n#[kani::should_panic]\nfn calm() { let _ = kani::any::<u8>() / 2; }\n\
                  #[kani::stub(a, b)]\n#[kani::proof]\nfn stubbed() {}\n";
    project.write("proofs.rs", proofs);
    let ended = project.anabranch("run proofs.rs --confirm off").exits(1);
    ended
        .says("the proof should panic, and no input makes it do so")
        .says("it has `#[kani::stub]`, which Anabranch lacks");
}
