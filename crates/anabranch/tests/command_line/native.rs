//! Calls into a shared library.

use crate::Project;

const LIBRARY: &str = r#"#include <stdio.h>
#include <string.h>
struct list { const char *word; struct list *next; };
double scale(float factor, int count, double base) { return factor * count + base; }
char *longest(struct list *list, char *out) {
  for (*out = 0; list; list = list->next)
    if (strlen(list->word) > strlen(out)) strcpy(out, list->word);
  return out + 1;
}
const char *version(void) { return "1.0"; }
int can_open(const char *path, const char *mode) { return fopen(path, mode) != 0; }
int misbehave(int how) {
  puts("noise");
  fflush(stdout);
  while (how == 2) {}
  return how == 1 ? *(volatile int *)0 : 7;
}
"#;

fn project(main: &str) -> Project {
    let declarations = "#include <anabranch.h>\n#include <assert.h>\n#include <string.h>
        struct list { const char *word; struct list *next; };
        double scale(float, int, double); char *longest(struct list *, char *);
        const char *version(void); int misbehave(int), absent(void);";
    let project = Project::new(&format!("{declarations}\nint main(void) {{\n{main}\n}}\n"));
    project.write("library.c", LIBRARY);
    project.shell("cc -shared -fPIC library.c -o libdemo.so").exits(0);
    project
}

#[test]
fn numbers_and_memory_go_both_ways() {
    let project = project(
        "char out[8], word[4] = \"?bc\";
         word[0] = anabranch_range('a', 'z', \"first\");
         struct list last = {word, 0}, first = {\"x\", &last};
         char *rest = longest(&first, out);
         assert(rest == out + 1 && !strcmp(out, word) && scale(0.5f, -4, 10.25) == 8.25);
         return 1 / (anabranch_char(\"late\") - rest[0]);",
    );
    for mode in ["exe", "dart"] {
        let ended = project.anabranch(&format!("run main.c -o {mode} --mode {mode} --native libdemo.so")).exits(1);
        ended.says("bug[division-by-zero]").says("`longest` needs concrete arguments, at main.c:11");
        assert_eq!(project.summary(mode).bugs.len(), 1);
        project.anabranch(&format!("replay {mode}")).exits(0);
    }
}

#[test]
fn a_crash_or_a_hang_ends_one_path() {
    let project = project(
        "switch (anabranch_range(0, 4, \"how\")) {
           case 1: return misbehave(1);
           case 2: return misbehave(2);
           case 3: return version()[0];
           case 4: return absent();
         }
         return misbehave(0);",
    );
    let ended = project.anabranch("run main.c -o out --native ./libdemo.so").exits(0);
    let ended = ended.says("`misbehave` crashed with signal 11").says("`misbehave` did not return");
    ended.says("memory that a native library owns").says("`absent`, which nothing defines, not even");
    assert_eq!(
        project.tests("out").iter().map(|test| &test.outcome).collect::<Vec<_>>(),
        [&anabranch_results::Outcome::Exit(7)]
    );
}

#[test]
fn without_a_library_the_message_names_the_function_and_the_option() {
    let project = project("return misbehave(0);");
    project.anabranch("run main.c").exits(0).says("`misbehave`, which nothing defines (--native LIB");
    project.anabranch("exec main.c --native libdemo.so").exits(7);
    project.anabranch("run main.c -o out --native ./absent.so").exits(2).complains("absent.so does not exist");
    project.anabranch("run main.c -o out --native library.c").exits(2).complains("library.c");
    assert!(!project.path("out").exists());
}

#[test]
fn the_library_neither_reads_nor_writes_the_users_files() {
    let project = project("");
    let [source, new] = ["library.c", "new"].map(|name| project.path(name));
    let calls = format!("can_open({source:?}, \"r\") + 2 * can_open(\"/tmp/own\", \"w\")");
    let main = format!(
        "int can_open(const char *, const char *);\nint main(void) {{ can_open({new:?}, \"w\"); return {calls}; }}"
    );
    project.write("main.c", &main);
    project.anabranch("exec main.c --native libdemo.so").exits(2);
    assert!(!new.exists());
}
