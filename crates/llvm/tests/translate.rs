//! Properties of the translation that running a program does not show.

use anabranch_ir::*;
use std::process::Command;

const CHECKS: &str = "-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,array-bounds,unreachable";

fn try_ir(text: &str) -> Result<Program, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    anabranch_llvm::translate(file.path(), Default::default()).inspect(|program| program.validate().unwrap())
}

fn from_ir(text: &str) -> Program {
    try_ir(text).unwrap()
}

fn from_c_at(level: &str, source: &str) -> Program {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), source).unwrap();
    let flags =
        ["-g", level, CHECKS, "-Xclang", "-fsanitize-address-use-after-scope", "-S", "-emit-llvm", "-o-", "a.c"];
    let output = Command::new("clang-22").args(flags).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    from_ir(&String::from_utf8(output.stdout).unwrap())
}

fn from_c(source: &str) -> Program {
    from_c_at("-O0", source)
}

fn function<'a>(program: &'a Program, name: &str) -> Option<&'a Function> {
    program.functions.values().find(|function| program.texts[function.name] == name)
}

fn code(program: &Program, name: &str) -> Vec<String> {
    function(program, name).unwrap().body.unwrap().pcs().map(|pc| program.describe(pc)).collect()
}

fn count(program: &Program, word: &str) -> usize {
    code(program, "f").iter().filter(|line| line.contains(word)).count()
}

#[test]
fn a_checked_loop_has_no_moves_and_no_loose_compares() {
    let program = from_c("int f(int *a, int n, int t) { for (; n > 0; n--) t += a[n] / 3; return t; }");
    let expected = [
        "jump @1",
        "branch.slt.32 0, r1 ? @2 : @10",
        "r3 = index.32 r0, r1 * 4 +0",
        "r3 = load.32 r3",
        "r3 = sdiv.32 r3, 3",
        "branch.saddoverflows.32 r2, r3 ? @11 : @6",
        "r2 = add.32 r2, r3",
        "branch.ssuboverflows.32 r1, 1 ? @15 : @8",
        "r1 = sub.32 r1, 1",
        "jump @1",
        "return r2",
    ];
    assert_eq!(code(&program, "f")[..expected.len()], expected);
}

#[test]
fn a_bounds_check_and_a_post_increment_add_one_instruction_each() {
    let program = from_c("char a[9]; void f(char *p, int i) { while (a[i]) *p++ = 1; }");
    let expected = [
        "jump @1",
        "branch.ult.32 r1, 9 ? @2 : @9",
        "r2 = index.32 &a, r1 * 1 +0",
        "r2 = load.8 r2",
        "branch.ne.8 r2, 0 ? @5 : @8",
        "store.8 1, r0",
        "r0 = offset r0 +1",
        "jump @1",
    ];
    assert_eq!(code(&program, "f")[..expected.len()], expected);
}

#[test]
fn what_could_be_a_bug_or_a_path_stays() {
    let program = from_c("void f(int *p, unsigned d) { int off = 0; int x = p[3]; 7 / d; if (off) *p = 1; }");
    assert_eq!([count(&program, "load.32 r0 +12"), count(&program, "udiv"), count(&program, "store")], [1, 1, 1]);
}

#[test]
fn a_variable_whose_address_is_taken_stays_in_memory() {
    let program = from_c("int f(void) { int *p; { int x = 1; p = &x; } return *p; }");
    let expected = ["r0 = allocate `x` 4 * 1", "scope.open r0", "store.32 1, r0", "scope.close r0", "r0 = load.32 r0"];
    assert_eq!(code(&program, "f")[..expected.len()], expected);
}

#[test]
fn only_a_variable_that_may_be_read_first_is_uninit() {
    let program = from_c("int f(int c) { int sure; short unsure; sure = 1; if (c) unsure = 2; return sure ^ unsure; }");
    assert_eq!([count(&program, "uninit"), count(&program, "uninit.16"), count(&program, "allocate")], [1, 1, 0]);
    assert_eq!(function(&program, "f").unwrap().body.unwrap().native_frame, 4 + 4 + 2 + 16);
}

#[test]
fn edges_have_the_lines_of_promoted_variables_and_checks_are_not_coverage() {
    let program = from_c("int f(int a) {\n int x = 0;\n int y;\n y = a + 1;\n return x ^ y;\n}");
    let edges: Vec<_> = program.edges.values().map(|p| (p.user, p.lines.iter().map(|l| l.1).collect())).collect();
    assert_eq!(edges, [(false, vec![2, 4]), (true, vec![2, 4]), (true, vec![4, 5]), (false, vec![]), (false, vec![])]);
}

#[test]
fn code_from_a_system_header_is_not_coverage() {
    let header = "#line 1 \"/usr/lib/../include/x.h\"\nint f(int a) { return a ? f(0) : 2; }";
    let program = from_c(&format!("int f(int); int g(void) {{ return f(1); }}\n{header}"));
    assert_eq!(["f", "g"].map(|name| function(&program, name).unwrap().user), [false, true]);
    let covering = program.edges.values().filter(|edge| edge.user || !edge.lines.is_empty());
    // Only the call in `g` and its return are left.
    assert!(program.edges.len() > 4 && covering.count() == 2);
}

#[test]
fn instructions_are_counted_after_promotion() {
    let program = from_ir(
        "define i32 @f(i32 %a) {
           %slot = alloca i32
           call void @llvm.lifetime.start.p0(ptr %slot)
           %old = load i32, ptr %slot
           %sum = add i32 %old, %a
           call void @g()
           br label %next
         next:
           %product = mul i32 %sum, %a
           ret i32 %product
         }
         declare void @g()",
    );
    assert_eq!(program.edges.values().map(|edge| edge.instructions).collect::<Vec<_>>(), [2, 3]);
}

#[test]
fn locals_have_names_and_are_watched_only_where_it_matters() {
    let source = "void keep(char *);\nint f(int i) {\n char word[6];\n word[i] = 1;\n { char inner[2]; keep(inner); }\n\
                  keep(0);\n return word[0];\n}";
    let program = from_c(source);
    let describe = |local: &Local| {
        let name = local.name.map(|name| program.texts[name].as_str());
        (name, local.size, local.escapes, local.declared.map(|place| program.locations[place].line))
    };
    let locals: Vec<_> = program.locals.values().map(describe).collect();
    assert_eq!(locals, [(Some("word"), 6, false, Some(3)), (Some("inner"), 2, true, Some(5))]);
    assert_eq!(count(&program, "scope"), 2);
    assert_eq!(count(&from_c_at("-O2", source), "allocate `inner`"), 1);
}

#[test]
fn inlined_code_knows_its_callers() {
    let program = from_c_at("-O2", "static int inner(int *p) {\n return *p;\n}\nint f(int *p) {\n return inner(p);\n}");
    let load = program.locations[program.code_locations.values().next().unwrap().unwrap()];
    let call = program.locations[load.inlined_at.unwrap()];
    let places = [load, call].map(|place| (program.texts[place.function].as_str(), place.line));
    assert_eq!(places, [("inner", 2), ("f", 5)]);
}

#[test]
fn a_function_that_calls_setjmp_keeps_its_slots_and_its_registers() {
    let program = from_c("#include <setjmp.h>\njmp_buf b; int f(int a) { int x = a ^ 1; setjmp(b); return x ^ a; }");
    assert_eq!(count(&program, "allocate"), 2);
    let mut written = Vec::new();
    program.code.keys().for_each(|pc| program.definitions(pc, |reg| written.push(reg)));
    assert!(written.is_sorted_by(|a, b| a < b));
}

#[test]
fn only_reachable_library_code_is_translated() {
    let program = from_ir(
        r#"@table = constant [1 x ptr] [ptr @through_data]
           define void @_start_c(ptr %stack) #0 { store ptr @table, ptr %stack  ret void }
           define void @through_data() #0 { ret void }
           define void @unused() #0 { ret void }
           define double @fmod(double %a, double %b) #0 { ret double %a }
           define double @users(double %a) { %r = frem double %a, %a  ret double %r }
           attributes #0 = { "anabranch-library" }"#,
    );
    let found = ["_start_c", "through_data", "fmod", "users", "unused"].map(|n| function(&program, n).map(|f| f.user));
    assert_eq!(found, [Some(false), Some(false), Some(false), Some(true), None]);
    assert_eq!(program.texts[program.functions[program.entry.unwrap()].name], "_start_c");
}

#[test]
fn a_relative_table_is_read_through_a_table_of_addresses() {
    let program = from_ir(
        r#"@text = private constant [2 x i8] c"a\00"
           @table = constant [1 x i32]
             [i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @text, i64 1) to i64), i64 ptrtoint (ptr @table to i64)) to i32)]
           define ptr @f() { %p = call ptr @llvm.load.relative.i64(ptr @table, i64 0)  ret ptr %p }"#,
    );
    let listing = program.to_string();
    assert!(listing.contains("global table, 4 bytes, read-only, at 0: &global4+1 - &table\n"), "{listing}");
    assert!(listing.contains("global table, 8 bytes, read-only, at 0: &global4+1\n"), "{listing}");
    assert_eq!(code(&program, "f"), ["r0 = load.64 &table", "return r0"]);
}

#[test]
fn what_is_unsupported_costs_only_its_own_path() {
    let program = from_ir(
        r#"declare i32 @llvm.x86.avx.movmsk.ps.256(<8 x float>)
           define i32 @f(i1 %c, ptr addrspace(256) %unused) { ret i32 0 }
           define i32 @g(i1 %c) {
             br i1 %c, label %odd, label %plain
           odd:
             %r = call i32 @llvm.x86.avx.movmsk.ps.256(<8 x float> zeroinitializer)
             %v = load <vscale x 4 x i32>, ptr null
             ret i32 %r
           plain:
             ret i32 1
           }"#,
    );
    assert_eq!(code(&program, "f")[0], "unsupported: a value of type `ptr addrspace(256)`");
    let expected = [
        "branch r0 ? @3 : @6",
        "unsupported: the intrinsic `llvm.x86.avx.movmsk.ps.256`",
        "unsupported: a value of type `<vscale x 4 x i32>`",
        "return 0",
        "return 1",
    ];
    assert_eq!(code(&program, "g"), expected);
}

#[test]
fn bad_input_gets_one_sentence() {
    let cases = [
        ("", "is empty"),
        ("int main() {}", "is not valid LLVM IR (line 1: expected top-level entity)"),
        ("BC\u{0}\u{1}", "is not valid LLVM IR"),
        ("define i32 @f() { %a = add i32 %a, 1  ret i32 %a }", "Only PHI nodes may reference their own value"),
        ("target triple = \"aarch64-linux-gnu\"", "is built for aarch64-linux-gnu"),
    ];
    for (text, expected) in cases {
        let message = try_ir(text).unwrap_err();
        assert!(message.contains(expected) && !message.contains('\n'), "{message}");
    }
}
