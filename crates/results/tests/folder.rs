//! The stored format, and the promises about folders that are in use, cut short or too new.

use anabranch_results::{BugKind, Error, Outcome, Reader, Run, Test, Value, Writer};
use std::{fs, path::Path, path::PathBuf, sync::Barrier, thread};
use tempfile::{TempDir, tempdir};

fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1")
}

fn copy_of_sample() -> TempDir {
    let copy = tempdir().unwrap();
    for entry in fs::read_dir(sample()).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    copy
}

fn tests(folder: &Path) -> Result<Vec<Test>, Error> {
    Reader::open(folder)?.tests()?.collect()
}

fn race<T: Send>(work: impl Fn() -> T + Sync) -> Vec<T> {
    let start = Barrier::new(8);
    let run = || {
        start.wait();
        work()
    };
    thread::scope(|scope| [(); 8].map(|()| scope.spawn(run)).map(|thread| thread.join().unwrap()).into())
}

#[test]
fn format_1_is_read() {
    let tests = tests(&sample()).unwrap();
    assert_eq!(tests[0].inputs[0].bytes(), [42, 0, 0, 0]);
    assert_eq!(tests[0].args, [b"-w".to_vec(), Vec::new()]);
    assert_eq!(tests[0].files["A"], b"hi");
    assert_eq!([&tests[0].outcome, &tests[1].outcome], [&Outcome::Exit(0), &Outcome::Signal(15)]);
    assert_eq!(tests[2].outcome.bug().unwrap().kind, BugKind::DoubleFree);
    assert_eq!(tests[3].inputs[0].value, Value::Int { negative: true, magnitude: 7 });
    assert_eq!(tests[3].outcome, Outcome::Return("-1".into()));
    let reader = Reader::open(&sample()).unwrap();
    assert_eq!(reader.test(2).unwrap().as_ref(), Some(&tests[1]));
    assert_eq!(reader.test(5).unwrap(), None);
    assert_eq!(reader.run().environment, [b"A=1"]);
    assert_eq!(reader.summary().unwrap().unwrap().incomplete_because[0].states, 41);
}

#[test]
fn format_1_is_written() {
    let (reader, folder) = (Reader::open(&sample()).unwrap(), tempdir().unwrap());
    let mut writer = Writer::create(folder.path(), reader.run()).unwrap();
    reader.tests().unwrap().for_each(|test| writer.test(&test.unwrap()).unwrap());
    writer.finish(&reader.summary().unwrap().unwrap()).unwrap();
    let values = |path: PathBuf| -> Vec<serde_json::Value> {
        serde_json::Deserializer::from_slice(&fs::read(path).unwrap()).into_iter().map(Result::unwrap).collect()
    };
    for name in ["run.json", "tests.jsonl", "summary.json"] {
        let mut expected = values(sample().join(name));
        // The sample is from before bugs were confirmed, and before the JIT.
        if let Some(bug) = expected[0].pointer_mut("/bugs/0") {
            bug["confirmed"] = false.into();
            (expected[0]["compilations"], expected[0]["compiled_instructions"]) = (0.into(), 0.into());
        }
        assert_eq!(values(folder.path().join(name)), expected, "{name}");
    }
}

#[test]
fn a_killed_run_keeps_its_whole_tests() {
    let folder = copy_of_sample();
    fs::remove_file(folder.path().join("summary.json")).unwrap();
    let text = fs::read(sample().join("tests.jsonl")).unwrap();
    fs::write(folder.path().join("tests.jsonl"), &text[..text.len() - 20]).unwrap();
    assert_eq!(tests(folder.path()).unwrap().len(), 3);
    assert_eq!(Reader::open(folder.path()).unwrap().summary().unwrap(), None);
}

#[test]
fn damage_and_newer_formats_are_errors() {
    let folder = copy_of_sample();
    fs::write(folder.path().join("tests.jsonl"), "{\"id\":\n").unwrap();
    assert!(matches!(tests(folder.path()), Err(Error::Damaged { .. })));
    fs::write(folder.path().join("run.json"), r#"{"format": 2, "command": 5}"#).unwrap();
    assert!(matches!(Reader::open(folder.path()), Err(Error::TooNew { format: 2, .. })));
    assert!(matches!(Reader::open(&folder.path().join("none")), Err(Error::NotResults(_))));
}

#[test]
fn a_folder_that_holds_anything_is_refused() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(".notes"), "mine").unwrap();
    assert!(matches!(Writer::create(folder.path(), &Run::default()), Err(Error::InUse(_))));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn racing_runs_never_share_a_folder() {
    let parent = tempdir().unwrap();
    let claims = race(|| Writer::create(&parent.path().join("7"), &Run::default()).is_ok());
    assert_eq!(claims.iter().filter(|&&won| won).count(), 1);
    let mut folders = race(|| Writer::create_numbered(parent.path(), &Run::default()).unwrap().folder().to_owned());
    folders.sort_by_key(|folder| (folder.as_os_str().len(), folder.clone()));
    assert_eq!(folders, (8..16).map(|number| parent.path().join(number.to_string())).collect::<Vec<_>>());
}

#[test]
fn kinds_are_parsed_by_their_names() {
    for &kind in BugKind::ALL {
        assert_eq!(kind.to_string().parse::<BugKind>().unwrap(), kind);
    }
    assert!("overflow".parse::<BugKind>().unwrap_err().to_string().contains("signed-overflow"));
}
