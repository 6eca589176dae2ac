//! Python's versions, and its compiled extensions.

use crate::Project;

const EXTENSION: &str = r#"#include <Python.h>
static PyObject *weigh(PyObject *self, PyObject *data) {
  char *copy = malloc(2), *bytes = PyBytes_AsString(data);
  if (PyBytes_Size(data) < 3 || *bytes != 'x')
    return free(copy), PyLong_FromLong(0);
  copy[bytes[1] == '!' ? 2 : 1] = 1;
  free(copy);
  return PyLong_FromLong(100 / (bytes[2] - 'k') == 10);
}
static PyMethodDef methods[] = {{"weigh", weigh, METH_O}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "quick", 0, -1, methods};
PyMODINIT_FUNC PyInit_quick(void) { return PyModule_Create(&module); }
"#;

#[test]
fn an_extension_built_by_cc_is_explored() {
    let project = Project::new(EXTENSION);
    project.write("app.py", "import quick\ndef check(data):\n    assert not quick.weigh(data)\n");
    let headers = "$(python3 -c 'import sysconfig; print(sysconfig.get_path(\"include\"))')";
    project.shell(&format!("$ANABRANCH cc -shared -fPIC -I{headers} main.c -o quick.so")).exits(0);
    project.shell("python3 -c 'import quick; print(quick.weigh(b\"abc\"))'").exits(0).says("0");
    project.anabranch("run app.py --function check --param bytes:3 -o out").exits(1).says("Complete");
    let summary = project.summary("out");
    let mut bugs: Vec<_> = summary.bugs.iter().map(|it| (&*it.file, it.line, it.confirmed)).collect();
    bugs.sort_unstable();
    assert_eq!(bugs, [("app.py", 3, true), ("main.c", 6, true), ("main.c", 8, true)]);
    project.anabranch("replay out").exits(0);
}

#[test]
fn only_a_path_that_uses_a_foreign_extension_ends() {
    let project = Project::new("");
    let site = ".venv/lib/python3.11/site-packages";
    for (name, text) in [
        (
            "arrays/__init__.py",
            "try:\n    from . import _core\nexcept ImportError:\n    raise ImportError('reinstall')\n",
        ),
        ("arrays/_core.abi3.so", "machine code"),
        ("texts/__init__.py", "try:\n    from ._fast import size\nexcept ImportError:\n    size = len\n"),
        ("texts/_fast.abi3.so", "machine code"),
    ] {
        project.write(&format!("{site}/{name}"), text);
    }
    let script = "import arrays, ssl\nfrom arrays.kinds import Table\nZERO = arrays.zeros([3])\n\
        def plain(n: bool, table: Table | None = None):\n    return 1 // n\n\
        def mixed(n: bool):\n    return len(ZERO) if n else 1 // n\n";
    project.write("app.py", script);
    project.write("fallback.py", "import texts\ndef f(n: bool):\n    return texts.size('ab') // n\n");
    let run = |line| project.shell(&format!("VIRTUAL_ENV=$PWD/.venv $ANABRANCH run --confirm off {line}")).exits(1);
    run("app.py --function plain --param bool").says("ZeroDivisionError").says("Complete");
    run("app.py --function mixed").says("ZeroDivisionError").says("Incomplete").says("`arrays` was used");
    run("fallback.py --function f")
        .says("ZeroDivisionError")
        .says("Incomplete")
        .says("`texts._fast` is a compiled extension");
}

#[test]
fn hashes_agree_with_the_system_interpreter() {
    let project = Project::new("");
    let script = "import hashlib, hmac\ndef f(n: bool):\n    key = b'ab'[n:]\n    \
        return hashlib.pbkdf2_hmac('SHA1', key, b's', 3, 30), hmac.digest(key, b'm', 'sha256'), hashlib.new('md5', key).hexdigest()\n";
    project.write("app.py", script);
    project.anabranch("run app.py --function f -o out").exits(0).says("Complete");
    project.anabranch("replay out").exits(0).says("1 of 1 test");
}

#[test]
#[ignore = "it builds SQLite, so `./x bench tests` runs it"]
fn sqlite_runs_on_symbolic_values() {
    let project = Project::new("");
    let script = "import sqlite3\ndef f(n):\n    db = sqlite3.connect('file.db')\n    db.execute('create table t (x check (x != 77))')\n    \
        db.execute('insert into t values (?)', [n & 127])\n    db.commit()\n";
    project.write("app.py", script);
    project
        .anabranch("run app.py --function f --param int --stop-on-bug")
        .exits(1)
        .says("IntegrityError")
        .says("confirmed");
}

/// `./x bench tests` names the programs, one of each version.
#[test]
#[ignore = "it builds a second interpreter, so `./x bench tests` runs it"]
fn the_environment_chooses_the_version() {
    let project = Project::new("");
    project.write(
        "new.py",
        "type Count = int\ndef first[T](n: int, text: str):\n    return {text: 1}.get('a', 0) and 9 // (n - 7)\n",
    );
    let pythons = std::env::var("ANABRANCH_TEST_PYTHONS").expect("run `./x bench tests`");
    let run = |minor, line: &str| project.shell(&format!("CONDA_PREFIX={pythons}/3.{minor} $ANABRANCH {line}"));
    let explore = "run new.py --function first --param int --param str:1";
    run(11, explore).exits(2).complains("SyntaxError");
    run(13, &format!("{explore} -o own")).exits(1).says("first(7, \"a\")").says("Complete").says("confirmed");
    run(13, "replay own").exits(0);
    // This version jumps without a branch.
    project.write("odd.py", "def odd(n: int):\n    assert not n & 1\n");
    for opts in ["on", "off"] {
        let line = format!("run odd.py --function odd --max-time 60s --interpreter-opts {opts}");
        run(13, &line).exits(1).says("AssertionError").says("Complete");
    }
    project.write("old.py", "def half(n: int):\n    return 2 // n\n");
    let beside =
        format!("PATH=$PATH:{pythons}/3.11/bin CONDA_PREFIX={pythons}/3.9 $ANABRANCH run old.py --function half");
    project.shell(&beside).exits(1).says("confirmed by").complains("yours is too old");
    run(12, explore)
        .exits(1)
        .says("confirmed")
        .complains("your Python is 3.12, so the script is explored on Python 3.13");
}
