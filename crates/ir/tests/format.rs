//! The stored form of a program changes only together with its version.

use anabranch_ir::{FORMAT, Program};

#[test]
fn the_sample_of_this_version_reads_and_writes_unchanged() {
    let path = format!("{}/tests/samples/format-{FORMAT}.bin", env!("CARGO_MANIFEST_DIR"));
    let bytes = std::fs::read(&path).expect("each version has a sample, which anabranch-llvm can write");
    let program = Program::decode(&bytes).expect("a change of the encoding needs a new FORMAT");
    assert_eq!(program.encode().unwrap(), bytes);
    assert!(program.bindings.iter().any(|binding| program.texts[binding.name] == "count"));
    let display = program.to_string();
    assert!(display.contains("lands at @7"), "{display}");
    assert!(display.contains("allocate `word` escaping 4"), "{display}");
}
