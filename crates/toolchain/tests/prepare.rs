//! From files to a `Program`: what gets linked, what the cache notices, and what bad input is told.

use anabranch_ir::{Function, Program};
use anabranch_results::BugKind;
use anabranch_toolchain::{Error, Prepared, Request, cc, prepare};
use std::{
    ffi::OsString,
    fs,
    path::PathBuf,
    process::{Command, Output},
};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("a folder ").tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// A word that starts with `/` is a path in this folder.
    fn cc(&self, line: &str) -> u8 {
        let word = |word: &str| word.strip_prefix('/').map_or(word.into(), |name| self.path(name).into());
        cc(&line.split(' ').map(word).collect::<Vec<OsString>>())
    }

    fn run(&self, program: impl Into<OsString>, arguments: &str) -> Output {
        Command::new(program.into()).args(arguments.split(' ')).current_dir(self.0.path()).output().unwrap()
    }

    /// Bitcode as a user's own clang makes it.
    fn bitcode(&self, source: &str, flags: &str) -> Vec<u8> {
        self.write("own.c", source);
        let clang = std::env::var("ANABRANCH_LLVM").map_or("clang-22".into(), |prefix| format!("{prefix}/bin/clang"));
        self.run(clang, &format!("-emit-llvm own.c -o - {flags}")).stdout
    }
}

fn load<const N: usize>(inputs: [PathBuf; N]) -> Result<Prepared, Error> {
    prepare(&Request { inputs: inputs.into(), ..Request::default() })
}

fn function<'a>(program: &'a Program, name: &str) -> Option<&'a Function> {
    program.functions.values().find(|function| program.texts[function.name] == name)
}

fn defines(program: &Program, name: &str) -> bool {
    function(program, name).is_some_and(|function| function.body.is_some())
}

fn only_declares(program: &Program, name: &str) -> bool {
    function(program, name).is_some_and(|function| function.body.is_none())
}

#[test]
fn sources_are_linked_with_as_much_of_the_library_as_they_need() {
    let folder = Folder::new();
    let main = "#include <stdio.h>\n#include <stdlib.h>\nint part(void), missing(void);\nint unused(void) { return 1; }\n\
                int main(void) { puts(malloc(part())); return missing(); }";
    let part = "int part(void) { volatile double x = 2; return __builtin_elementwise_log(x); }";
    let Prepared { program, name, warnings, .. } =
        load([folder.write("tool.c", main), folder.write("part.c", part)]).unwrap();
    assert_eq!((name.as_str(), warnings.as_str()), ("tool", ""));
    assert!(program.entry.is_some());
    assert!(["main", "part", "unused"].iter().all(|name| function(&program, name).unwrap().user));
    assert!(["puts", "log"].iter().all(|name| defines(&program, name) && !function(&program, name).unwrap().user));
    assert!(["malloc", "missing", "__anabranch_syscall"].iter().all(|name| only_declares(&program, name)));
    assert!(["cos", "printf"].iter().all(|name| function(&program, name).is_none()));
}

#[test]
fn a_program_may_define_what_the_library_has() {
    let source = "#include <string.h>\nsize_t strlen(const char *s) { return 1; }\nvoid *malloc(size_t n) { return 0; }\n\
                  int main(int n, char **v) { return strcmp(strdup(*v), *v); }";
    let folder = Folder::new();
    let program = load([folder.write("own.c", source)]).unwrap().program;
    assert!(["strlen", "malloc"].iter().all(|name| function(&program, name).unwrap().user));
    assert_eq!(folder.cc("/own.c -o /own"), 0);
}

#[test]
fn a_disabled_check_is_left_out() {
    let folder = Folder::new();
    let inputs = vec![folder.write("sum.c", "int main(int n, char **v) { return (n + n) << n; }")];
    let request = Request { inputs, disabled_checks: vec![BugKind::SignedOverflow], ..Request::default() };
    let program = prepare(&request).unwrap().program;
    assert!(only_declares(&program, "__ubsan_handle_shift_out_of_bounds"));
    assert!(function(&program, "__ubsan_handle_add_overflow").is_none());
}

#[test]
fn the_cache_notices_headers() {
    let folder = Folder::new();
    let inputs = vec![folder.write("a.c", "#include <name.h>\nvoid NAME(void) {}\nint main(void) { return 0; }")];
    let compiler_flags = ["first", "second"].map(|name| format!("-I{}", folder.path(name).display())).into();
    let request = Request { inputs, compiler_flags, ..Request::default() };

    let header = folder.write("second/name.h", "#define NAME one");
    let before = prepare(&request).unwrap();
    assert!(defines(&before.program, "one") && before.sources.changed_files().is_empty());
    folder.write("second/name.h", "#define NAME two");
    assert!(defines(&prepare(&request).unwrap().program, "two"));
    assert_eq!(before.sources.changed_files(), [header]);
    folder.write("first/name.h", "#define NAME three");
    assert!(defines(&prepare(&request).unwrap().program, "three"));
}

#[test]
fn old_c_warns_also_from_the_cache() {
    let folder = Folder::new();
    let source = folder.write("old.c", "main() { return later(); }\nint later() { return 0; }");
    for _ in 0..2 {
        assert!(load([source.clone()]).unwrap().warnings.contains("undeclared function 'later'"));
    }
}

#[test]
fn bitcode_that_only_declares_the_harness_links() {
    let folder = Folder::new();
    let source = "int klee_range(int, int, const char *);\nint main(void) { return klee_range(0, 3, \"x\"); }";
    let bare = "declare i32 @klee_range(i32, i32, ptr)\n\
                define i32 @main() {\n %x = call i32 @klee_range(i32 0, i32 3, ptr null)\n ret i32 %x\n}";
    for (name, bytes) in
        [("a.bc", folder.bitcode(source, "-c")), ("a.ll", folder.bitcode(source, "-S")), ("bare.ll", bare.into())]
    {
        assert!(defines(&load([folder.write(name, bytes)]).unwrap().program, "klee_range"), "{name}");
    }
}

#[test]
fn a_build_with_an_archive_runs_natively_and_can_be_prepared() {
    let folder = Folder::new();
    folder.write("twice.c", "int twice(int x) { return 2 * x; }\nint spare(void) { return 0; }");
    folder.write(
        "main.c",
        "#include <stdio.h>\nint twice(int);\nint main(int n, char **v) { printf(\"%d\", twice(n)); }",
    );
    assert_eq!(folder.cc("-O2 -c /twice.c -MD -o /twice.o"), 0);
    assert!(folder.path("twice.d").exists());
    assert!(folder.run("ar", "rcs libtwice.a twice.o").status.success());
    assert_eq!(folder.cc("/main.c -o /tool"), 1, "a probe for a missing function must fail");
    assert_eq!(folder.cc("/main.c -L / -ltwice -lm -Wl,--as-needed -o /tool"), 0);
    assert!(folder.run("strip", "tool").status.success());
    assert_eq!(folder.run(folder.path("tool"), "a b").stdout, b"6");

    let program = load([folder.path("tool")]).unwrap().program;
    assert!(function(&program, "twice").unwrap().user);
    assert!(["spare", "cos"].iter().all(|name| function(&program, name).is_none()));
}

#[test]
fn bad_input_is_told_its_cause() {
    let folder = Folder::new();
    let main = "int main(void) { return 0; }";
    let bitcode = folder.bitcode(main, "-c");
    folder.write("built.c", main);
    assert_eq!(folder.cc("/built.c -o /built"), 0);
    let built = fs::read(folder.path("built")).unwrap();
    // The section starts with its version, and then the bitcode.
    let section = built.windows(8).position(|bytes| bytes == b"\x02\0\0\0BC\xC0\xDE").unwrap();
    let edited = |at: usize, bytes: &[u8]| [&built[..at], bytes, &built[at + bytes.len()..]].concat();

    let cases = [
        (folder.path("absent.c"), "absent.c does not exist"),
        (folder.path(""), "is not a .c, .cpp, .rs, .s, .bc or .ll file"),
        (folder.write("notes.txt", main), "is not a .c, .cpp, .rs, .s, .bc or .ll file"),
        (folder.write("empty.c", ""), "empty.c is empty"),
        (folder.write("empty.bc", ""), "empty.bc is empty"),
        (folder.write("wrong.c", "int main(void) { return x; }"), "use of undeclared identifier 'x'"),
        (folder.write("needy.c", "#include <nowhere.h>"), "'nowhere.h' file not found"),
        (folder.write("library.c", "int f(void) { return 0; }"), "no `main`"),
        (folder.write("wrong.ll", "define i32 @main( {"), "error: expected type"),
        (folder.write("text.bc", main), "truncated or damaged"),
        (folder.write("cut.bc", &bitcode[..bitcode.len() / 8 * 4]), "truncated or damaged"),
        (folder.write("newer.bc", as_from_llvm_92(&bitcode[..bitcode.len() / 8 * 4])), "newer LLVM"),
        (folder.write("arm.bc", folder.bitcode(main, "-c --target=aarch64-linux-gnu")), "compiled for aarch64"),
        (folder.write("cut", &built[..built.len() / 2]), "truncated or damaged"),
        (folder.write("later", edited(section, &[99])), "another version"),
        (folder.write("garbled", edited(section + 8, &[0xff; 64])), "truncated or damaged"),
        (folder.write("script", "#!/bin/sh\n"), "is a script for `/bin/sh`"),
    ];
    for (input, words) in cases {
        let error = load([input]).unwrap_err();
        assert!(error.to_string().contains(words) && !error.is_fault(), "{error}");
    }
    assert!(matches!(load([]), Err(Error::NoInput)));
    assert!(matches!(load([folder.path("built"), folder.path("built.c")]), Err(Error::NotAlone(_))));
    let twice = load([folder.path("built.c"), folder.write("again.c", main)]).unwrap_err();
    assert!(twice.to_string().contains("duplicate symbol: main"), "{twice}");
}

/// Changes the producer from `LLVM22` to `LLVM92`. Its characters have 6 bits, and `2` is 54 and `9` is 61.
fn as_from_llvm_92(bitcode: &[u8]) -> Vec<u8> {
    let head = u128::from_le_bytes(bitcode[12..28].try_into().unwrap());
    let at = (0..116).find(|at| head >> at & 0xfff == 54 << 6 | 54).unwrap();
    [&bitcode[..12], &(head ^ (54 ^ 61) << at).to_le_bytes(), &bitcode[28..]].concat()
}
