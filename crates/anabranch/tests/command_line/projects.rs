//! A project as it stands: its flags, its libraries, its fuzz targets and its `anabranch.toml`.

use crate::{DIVIDE, Project};

const TARGET: &str = "#include <stddef.h>
int share(int);
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) { return size && share(*data) > 100; }
";
const SHARE: &str = "int share(int people) { return 100 / (people - LIMIT); }\n";

#[test]
fn a_compilers_flags_and_installed_libraries_are_taken() {
    let project = Project::new(
        "#include <ffi.h>\n#include <nested.h>\n#include <anabranch.h>
        #ifdef UNWANTED
        #error
        #endif
        int main(void) { int x = anabranch_int(\"x\"); return (char)200 < 0 || x + 1 == FIRST + NESTED + FFI_OK ? 1 / 0 : 0; }",
    );
    project.write("first.h", "#define FIRST 40\n");
    project.write("system/nested.h", "#define NESTED 2\n");
    let flags =
        "-include first.h -isystem system -DUNWANTED -U UNWANTED -funsigned-char -fwrapv -msse4.2 -w -g -pthread -lm";
    let ended = project.anabranch(&format!("run main.c {flags} --max-time=0 --max-instructions=0")).exits(1);
    ended.says("x = 41").says("1 bug found. Complete").says("confirmed by a native run");
    project.anabranch("run main.c -labsent").exits(2).complains("name its folder with -L");
}

#[test]
fn a_compilation_database_gives_each_source_its_flags() {
    let project = Project::new("int share(int);\nint main(int count, char **words) { return share(*words[1]); }\n");
    project.write("other.c", "int main(void) { return 0; }\n");
    project.write("src/share.c", format!("#include \"limit.h\"\n{SHARE}"));
    project.write("include/limit.h", "#define LIMIT LETTER\n");
    let commands = r#"[{"directory": ".", "file": "../src/share.c", "command": "cc -I../include \"-DLETTER='k'\" -O2 -o a.o -c ../src/share.c"},
        {"directory": "..", "file": "main.c", "arguments": ["cc", "-c", "main.c"]},
        {"directory": "..", "file": "other.c", "arguments": ["cc", "-c", "other.c"]}]"#;
    project.write("build/compile_commands.json", commands);
    project.anabranch("run build/compile_commands.json").exits(2).complains("main.c, other.c");
    for more in ["main.c --sym-arg 1", "--function share"] {
        let ended = project.anabranch(&format!("run build/compile_commands.json {more}")).exits(1);
        ended.says("src/share.c:2").says("confirmed by a native run");
    }
    project.write("build/compile_commands.json", "[{");
    project.anabranch("run build/compile_commands.json").exits(2).complains("write it again");
}

#[test]
fn a_compilation_database_decides_the_language() {
    let project = Project::new("int main(int count, char **words) { return 1 / (*words[1] - (int)sizeof 'a'); }\n");
    for (command, size) in [("cc -x c++", 1), ("ccache /usr/bin/g++-12", 1), ("c++ -xc", 4)] {
        let commands = format!(r#"[{{"directory": ".", "file": "main.c", "command": "{command} -c main.c"}}]"#);
        project.write("compile_commands.json", commands);
        let ended = project.anabranch("run compile_commands.json --sym-arg 1").exits(1);
        ended.says(&format!("\\x0{size}")).says("confirmed by a native run");
    }
}

#[test]
fn a_fuzz_target_links_with_a_shared_library() {
    let project = Project::new(TARGET);
    project.write("share.c", SHARE);
    project.write("k", "k");
    project.anabranch("cc -shared -fPIC -DLIMIT=107 share.c -Wl,-soname,libshare.so.1 -o libshare.so").exits(0);
    project.anabranch("cc -fsanitize=fuzzer,address main.c -L. -lshare libshare.so -Wl,-rpath,. -o target").exits(0);
    project.shell("./target main.c && ! ./target k").exits(0);
    for inputs in ["target", "main.c libshare.so"] {
        let ended = project.anabranch(&format!("run {inputs} --param bytes:2 --param length")).exits(1);
        ended.says("share.c:1").says("confirmed by a native run");
    }
}

#[test]
fn libraries_start_first_and_a_program_can_interpose_their_symbols() {
    let start = |body: &str| format!("__attribute__((constructor)) static void start(void) {{ {body}; }}\n");
    let main = "extern int log;\nint asks(void);\nint main(void) { return log - asks(); }\n";
    let project = Project::new(&(main.replace("log", "trail") + &start("trail = trail * 10 + 3")));
    project.write("low.c", format!("int trail;\n{}", start("trail = trail * 10 + 1")));
    let high = "extern int trail;\nint answer(void) { return 20; }\nint asks(void) { return answer(); }\n";
    project.write("high.c", high.to_owned() + &start("trail = trail * 10 + 2"));
    project.write("mock.c", "int answer(void) { return 100; }\n");
    for compiler in ["gcc", "$ANABRANCH cc"] {
        let build = |words: &str| project.shell(&format!("{compiler} {words} -L. -Wl,-rpath,.")).exits(0);
        build("-shared -fPIC low.c -o liblow.so");
        build("-shared -fPIC high.c -L. -llow -o libhigh.so");
        for (mock, status) in [("", 103), ("mock.c", 23)] {
            build(&format!("{mock} main.c -lhigh -llow -o main"));
            project.shell("./main").exits(status);
            if compiler != "gcc" {
                project.anabranch("exec main").exits(status);
                project.anabranch(&format!("exec {mock} main.c libhigh.so")).exits(status);
            }
        }
    }
    project.anabranch("cc -fvisibility=hidden mock.c main.c -L. -lhigh").exits(1).complains("duplicate symbol: answer");
}

#[test]
fn a_library_that_is_opened_later_is_not_passed_over() {
    let project =
        Project::new("#include <dlfcn.h>\nint main(void) { return dlopen(\"libm.so.6\", RTLD_NOW) ? 1 : 0; }\n");
    project.anabranch("run main.c --confirm off").exits(0).says("Incomplete").says("dlopen");
}

#[test]
fn a_bare_run_takes_the_projects_targets() {
    let project = Project::new(DIVIDE);
    project.write("echo.c", "int main(int count, char **words) { return 1 / (count < LIMIT || *words[1] != 'a'); }\n");
    project.anabranch("run").exits(2).complains("<INPUT>");
    let targets = r#"require-complete = true
        [targets.divide]
        inputs = ["main.c"]
        suppress = ["division-by-zero:main"]
        [targets.echo]
        inputs = "echo.c"
        flags = ["-DLIMIT=3"]
        args = ["a"]
        sym-args = [0, 1, 1]
        confirm = false"#;
    project.write("anabranch.toml", format!("\u{feff}{}", targets.replace('\n', "\r\n")));
    project.anabranch("run -o out").exits(1).says("Target divide").says("Suppressed").says("echo.c:1");
    assert!(project.summary("out/divide").bugs.is_empty() && !project.summary("out/echo").bugs[0].confirmed);
    project.anabranch("run --target echo --no-check division-by-zero --confirm off --target echo -q").exits(0);
    project.anabranch("run --target absent").exits(2).complains("choose from: divide, echo");
    for (text, complaint) in
        [("inputs = 'main.c'\nmax-tim = 1", "`max-tim` is no option"), ("inputs = []", "no `inputs`"), ("[", "line 1")]
    {
        project.write("anabranch.toml", text);
        project.anabranch("run").exits(2).complains(complaint);
    }
}

const HOST: &str = r#"#include <dlfcn.h>
#include <stdio.h>
int offered(void) { return 3; }
int main(int count, char **words) {
  char path[32];
  snprintf(path, sizeof path, "./plugins/%s.so", *words[1] & 1 ? "odd" : "even");
  puts("before");
  void *library = dlopen(*words[1] == 'n' ? "./named.so" : path, RTLD_NOW);
  if (dlsym(library, "absent") || !dlerror() || dlerror()) return 9;
  return ((int (*)(int))dlsym(library, "work"))(*words[1]) + dlclose(library);
}
"#;
const PLUGIN: &str = r#"#include <stdio.h>
int offered(void), limit;
__attribute__((constructor)) static void start(void) { limit = LIMIT, printf("loaded %d\n", limit); }
int work(int letter) { return offered() / (letter - limit) > 5; }
"#;

#[test]
fn libraries_that_a_program_opens_are_explored_with_it() {
    let project = Project::new(HOST);
    project.write("plugins/plugin.c", PLUGIN);
    for (name, limit) in [("plugins/odd", 107), ("plugins/even", 999), ("named", 500)] {
        project.anabranch(&format!("cc -shared -fPIC -DLIMIT={limit} plugins/plugin.c -o {name}.so")).exits(0);
    }
    project.anabranch("cc main.c -rdynamic -ldl -o host").exits(0);
    project.anabranch("run host --sym-arg 1").exits(0).says("Incomplete").says("name it as an input");
    for (program, out) in [("host", "built"), ("main.c", "source")] {
        let ended = project
            .anabranch(&format!("run {program} plugins/odd.so plugins/even.so --sym-arg 1 --tests all -o {out}"));
        ended.exits(1).says("plugin.c:4").says("1 bug found. Complete").says("confirmed by a native run");
        for limit in [107, 999, 500] {
            assert!(project.tests(out).iter().any(|it| it.stdout == format!("before\nloaded {limit}\n").as_bytes()));
        }
        project.anabranch(&format!("replay {out}")).exits(0);
    }
}

#[test]
fn a_stored_shared_library_still_links() {
    let (project, library) =
        (Project::new(TARGET), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/shared-1/libshare.so"));
    project
        .anabranch(&format!("run main.c {library} --param bytes:1 --param length"))
        .exits(1)
        .says("share.c:1")
        .says("\"k\"");
}
