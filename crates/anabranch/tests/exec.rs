//! Each program under `tests/exec` must print and return the same in the engine as it does natively.

use std::path::Path;
use std::process::{Command, Output};

fn run(command: &mut Command) -> Output {
    command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"))
}

fn agrees_with_native(name: &str, level: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/exec").join(name);
    let folder = tempfile::tempdir().unwrap();
    let binary = folder.path().join("native");
    // C++ gets the system's libstdc++, which shares nothing with the library in the engine.
    let (compiler, flags): (_, &[&str]) = match source.extension().and_then(|extension| extension.to_str()) {
        Some("cpp") => ("clang++-22", &["-w", level]),
        Some("rs") => ("rustc", &["--edition=2024"]),
        _ => ("clang-22", &["-w", level, "-lm"]),
    };
    let built = run(Command::new(compiler).arg(&source).args(flags).arg("-o").arg(&binary));
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));

    let native = run(&mut Command::new(&binary));
    for jit in ["--jit=off", "--jit=always"] {
        let engine = run(Command::new(env!("CARGO_BIN_EXE_anabranch")).args(["exec", level, jit]).arg(&source));
        compare(native.clone(), engine, &format!("{name} at {level} with {jit}"));
    }
}

fn compare(native: Output, engine: Output, title: &str) {
    let [expected, actual, complaints] =
        [native.stdout, engine.stdout, engine.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(!expected.is_empty());
    for (number, (actual, expected)) in (1..).zip(actual.lines().zip(expected.lines())) {
        assert_eq!(actual, expected, "line {number} of the output of {title}");
    }
    assert_eq!((actual.len(), engine.status.code()), (expected.len(), native.status.code()), "{complaints}");
}

macro_rules! programs {
    ($($name:ident)*) => {$(
        mod $name {
            #[test]
            fn unoptimised() {
                super::agrees_with_native(concat!(stringify!($name), ".c"), "-O0");
            }

            #[test]
            fn optimised() {
                super::agrees_with_native(concat!(stringify!($name), ".c"), "-O2");
            }
        }
    )*};
}

programs!(aligned_varargs atomics bit_ints complex control floats integers processes signals structures threads varargs vectors);

#[test]
fn ir_that_c_does_not_give() {
    agrees_with_native("raw.ll", "-O0");
}

#[test]
fn exceptions() {
    agrees_with_native("exceptions.cpp", "-O0");
}

#[test]
fn exceptions_in_optimised_code() {
    agrees_with_native("exceptions.cpp", "-O2");
}

#[test]
fn the_library_of_cxx() {
    agrees_with_native("library.cpp", "-O0");
}

/// A script, beside its system interpreter.
fn agrees_with_stock(name: &str, interpreter: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/exec").join(name);
    let native = run(Command::new(interpreter).arg(&source).env("LC_ALL", "C.UTF-8").env("PYTHONHASHSEED", "0"));
    compare(native, run(Command::new(env!("CARGO_BIN_EXE_anabranch")).arg("exec").arg(&source)), name);
}

#[test]
fn the_language_and_the_libraries_of_lua() {
    agrees_with_stock("programs/language.lua", "/usr/bin/lua5.4");
}

#[test]
fn the_compiled_modules_of_python() {
    agrees_with_stock("programs/modules.py", "python3");
}

#[test]
fn the_modules_of_node() {
    agrees_with_stock("programs/node.cjs", "node");
}

#[test]
fn the_packages_and_the_event_loop_of_node() {
    agrees_with_stock("programs/package/main.mjs", "node");
}
