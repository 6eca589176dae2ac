//! Each reader of files, as a function that must not panic on any bytes. It returns whether it accepts them.
//! `./x fuzz` runs them under `cargo fuzz`. An input that one fails on becomes a test in `tests/`.

use anabranch_results::{Reader, Test, export, ktest};
use std::fs;

pub use anabranch_explore::fuzzing::{read_job as job, read_trace as trace};

pub fn ktest(bytes: &[u8]) -> bool {
    ktest::read(bytes).map(|stimulus| ktest::write("program", &[None, Some([0, 2, 3])], &stimulus)).is_some()
}

pub fn program(bytes: &[u8]) -> bool {
    anabranch_ir::Program::decode(bytes).is_ok()
}

/// The bytes are the files of a results folder, with a NUL after each. What is read is also exported.
pub fn results(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let names = ["run.json", "summary.json", "details.json", "tests.jsonl"];
    for (name, content) in names.into_iter().zip(bytes.split(|&byte| byte == 0)) {
        fs::write(folder.path().join(name), content).expect("the temporary folder can be written");
    }
    let read = || {
        let reader = Reader::open(folder.path())?;
        let (run, summary, details) = (reader.run(), reader.summary()?, reader.details()?.unwrap_or_default());
        let tests: Vec<Test> = reader.tests()?.collect::<Result<_, _>>()?;
        let describe = |_: &Test| Vec::new();
        export::lcov(&details);
        export::junit(run, summary.as_ref(), &tests, &describe);
        export::sarif(run, summary.as_ref(), &tests, &describe, &details);
        for test in tests {
            export::test_case(&test);
            ktest::write(&run.name, &run.arguments, &test.into());
        }
        anabranch_results::report(&reader, &describe, &[])
    };
    read().is_ok()
}
