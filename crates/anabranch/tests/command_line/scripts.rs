//! Python and Lua scripts: their modules, their wrong input, and the tests that are exported for them.

use super::Project;
use anabranch_results::Outcome;
use std::fs;

const DIVIDE_PY: &str = "\
def share(text: str, count: int):
    if not text:
        raise KeyError(text)
    if text == '\\n\"':
        print('quote')
        return {'text': [text]}
    return 60 // (count - 7) > 0
";

const DIVIDE_LUA: &str = "\
function share(text, count)
  if text == '' then error('empty text') end
  if text == '\\n\"' then
    print('quote')
    return {text = {text}}, 1.5
  end
  return 60 // (count - 7) > 0
end
";

const SHARE: &str = "--function share --param str:2 --param int";

fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::new("");
    files.iter().for_each(|(name, text)| project.write(name, text));
    project
}

#[test]
fn a_search_and_a_class_of_characters_do_not_fork() {
    let find = "\
import anabranch, re
NAME = re.compile('[a-z_0-9.-]')
text = anabranch.symbolic_str('text', 12)
anabranch.assume(len(text) == 12)
at, is_name = text.find('@'), NAME.match(text) is not None
";
    let project = project(&[("find.py", find)]);
    project.anabranch("run find.py -o merged").exits(0).says("Complete");
    project.anabranch("run find.py -o apart --merge none").exits(0).says("Complete");
    let (merged, apart) = (project.summary("merged"), project.summary("apart"));
    assert_eq!([merged.high_level_paths, apart.high_level_paths], [Some(1); 2]);
    // A match and `None` are different objects.
    assert_eq!(merged.paths, 2);
    assert!(apart.paths > 13);
}

#[test]
fn the_imports_run_once_for_all_arguments() {
    let project = project(&[("main.py", "import argparse, sys\nprint(len(sys.argv))\n")]);
    project.anabranch("run main.py -o one --sym-args 0 0 1").exits(0);
    project.anabranch("run main.py -o many --sym-args 0 3 1").exits(0);
    let (one, many) = (project.summary("one"), project.summary("many"));
    assert!(many.paths >= 15 && many.instructions < one.instructions * 11 / 10);
}

#[test]
fn a_bug_lies_in_the_innermost_frame_under_test() {
    let project = project(&[
        ("app/pkg/__init__.py", ""),
        ("app/pkg/main.py", "from . import near\ndef run(n: int):\n    return near.half(n)\n"),
        ("app/pkg/near.py", "import far\ndef half(n):\n    return far.invert(n - 3)\n"),
        ("app/.venv/lib/python3.11/site-packages/far.py", "def invert(n):\n    return 1 // n\n"),
    ]);
    let run = |options| {
        let line = format!("VIRTUAL_ENV=$PWD/app/.venv $ANABRANCH run app/pkg/main.py --function run {options}");
        project.shell(&line).exits(1)
    };
    run("-o near").says("--> app/pkg/near.py:3 in half").says("inside invert (site-packages/far.py:2)").says("run(3)");
    run("-o far --cover far").says("site-packages/far.py:2 in invert").says("called from half at app/pkg/near.py:3");
    assert_eq!(project.summary("far").coverage.lines_total, project.summary("near").coverage.lines_total + 2);
    project.anabranch("replay near").exits(0);
}

#[test]
fn a_script_that_cannot_be_loaded_is_wrong_input() {
    let project = project(&[
        ("syntax.py", "def f(:\n"),
        ("absent.py", "import no_such_module\n"),
        ("plain.py", "def first(x): pass\ndef second(): pass\n"),
        ("syntax.lua", "x = = 1\n"),
        ("absent.lua", "require('no_such_module')\n"),
        ("binary.lua", "require('quick')\n"),
        ("quick.so", "machine code"),
        ("plain.lua", "function first(x) end\nfunction second() end\n"),
    ]);
    for (line, complaint) in [
        ("syntax.py", "SyntaxError: invalid syntax"),
        ("absent.py --function f", "ModuleNotFoundError: No module named 'no_such_module'"),
        ("absent.py", "No module named 'no_such_module'"),
        ("plain.py --function third", "no function `third`; it has first, second"),
        ("plain.py --function first", "cannot tell what `x` of `first` takes"),
        ("plain.py --function second --param int", "fewer parameters"),
        ("plain.py --function first --param object", "is not for a script"),
        ("plain.py --cover nowhere", "--cover names `nowhere`"),
        ("plain.py --mode bmc", "is for compiled programs"),
        ("plain.py main.c", "must be the only input"),
        ("main.c --allow KeyError", "need a script"),
        ("syntax.lua", "syntax.lua:1: unexpected symbol near '='"),
        ("absent.lua", "module 'no_such_module' not found"),
        ("binary.lua", "`quick` is a compiled extension"),
        ("plain.lua --function third", "no function `third`; it has first, second"),
        ("plain.lua --function first", "give one --param for each"),
        ("plain.lua --allow '[a'", "is no pattern"),
    ] {
        project.anabranch(&format!("run {line}")).exits(2).complains(complaint);
        assert!(!project.path("anabranch-out").exists(), "{line}");
    }
}

#[test]
fn an_extension_that_is_missed_later_is_no_bug() {
    let script = "def f(n: int):\n    if n == 1:\n        import fast\n        fast.go()\n";
    let project = project(&[("main.py", script), ("fast.abi3.so", "machine code")]);
    project.anabranch("run main.py --function f").exits(0).says("Incomplete").says("`fast` is a compiled extension");
}

#[test]
fn all_functions_are_found_beside_the_values_of_an_extension() {
    let script = "import fast\nfrom fast import Base, jit\nSIZE = fast.size\ndef plain(n: int):\n    return 1 // n\n\
        @jit\ndef quick(n: int):\n    return n\nclass Net(Base):\n    pass\n";
    let project =
        project(&[("main.py", script), ("top.py", "import fast\nlen(fast.table)\n"), ("fast.abi3.so", "machine code")]);
    project.write("fast/stub.pyi", "");
    project.anabranch("run main.py --all-functions --confirm off -o out").exits(1).says("plain(0)");
    let functions = project.summary("out").functions.into_iter().map(|it| (it.name, it.refused.is_some()));
    assert!(functions.eq([("plain", false), ("quick", true), ("Net", true)].map(|(name, is)| (name.to_owned(), is))));
    project.anabranch("run top.py --all-functions").exits(2).complains("`fast` is a compiled extension");
}

#[test]
fn exported_tests_pass_but_for_the_bug() {
    let project = project(&[("src/main.py", DIVIDE_PY), ("src/main.lua", DIVIDE_LUA)]);
    project.anabranch(&format!("run src/main.py {SHARE} --allow LookupError -o py")).exits(1);
    project.anabranch("export py --format pytest -o tests/test_main.py").exits(0).says("4 tests");
    let pytest = "/usr/bin/python3 -B -m pytest -q -p no:cacheprovider tests";
    project.shell(pytest).exits(1).says("1 failed, 3 passed").says("ZeroDivisionError");
    project.write("src/main.py", DIVIDE_PY.replace("(count - 7)", "(count - 7 or 1)"));
    project.shell(pytest).exits(0).says("4 passed");
    project.write("src/main.py", DIVIDE_PY.replace("'quote'", "'other'"));
    project.shell(pytest).exits(1).says("2 failed");

    project.anabranch(&format!("run src/main.lua {SHARE} --allow empty -o lua")).exits(1).says("main.lua:7 in");
    project.anabranch("replay lua").exits(0);
    project.anabranch("export lua --format busted -o spec/main_spec.lua").exits(0);
    let busted = "lua5.4 \"$(command -v busted)\" spec";
    project.shell(busted).exits(1).says("4 successes / 1 failure");
    project.write("src/main.lua", DIVIDE_LUA.replace("(count - 7)", "(count == 7 and 1 or count - 7)"));
    project.shell(busted).exits(0).says("5 successes");

    project.anabranch("export lua --format pytest -o other.py").exits(2).complains("needs --format busted");
    project.anabranch("export lua --format busted -o src/main.lua").exits(2).complains("exists");
}

#[test]
fn exported_tests_get_their_arguments_streams_and_files() {
    let python = "import sys\nprint(sys.argv[1] == 'x', sys.stdin.read() == 'y')\nsys.exit(3 if open('A').read() == 'z' else 0)\n";
    let lua = "print(arg[1] == 'x', io.read('a') == 'y')\nif io.open('A'):read('a') == 'z' then os.exit(3) end\n";
    let project = project(&[("main.py", python), ("main.lua", lua)]);
    let inputs = "--sym-arg 1 --sym-stdin 1 --sym-files 1 1";
    project.anabranch(&format!("run main.py {inputs} --allow UnicodeError -o py")).exits(0);
    project.anabranch("export py --format pytest -o test_main.py").exits(0);
    project.shell("/usr/bin/python3 -B -m pytest -q -p no:cacheprovider test_main.py").exits(0);
    project.anabranch(&format!("run main.lua {inputs} -o lua")).exits(0);
    project.anabranch("export lua --format busted -o main_spec.lua").exits(0);
    project.shell("lua5.4 \"$(command -v busted)\" main_spec.lua").exits(0).says("8 successes");
}

#[test]
fn replay_notices_a_false_claim() {
    let project = project(&[("main.py", DIVIDE_PY)]);
    project.anabranch(&format!("run main.py {SHARE} -o out")).exits(1);
    project.anabranch("replay out").exits(0).says("4 of 4");
    let tests = fs::read_to_string(project.path("out/tests.jsonl")).unwrap();
    for (truth, lie) in [("ZeroDivisionError", "ValueError"), ("\"line\":7", "\"line\":6"), ("{'text'", "{'other'")] {
        project.write("out/tests.jsonl", tests.replace(truth, lie));
        project.anabranch("replay out").exits(1).says("3 of 4");
    }
}

#[test]
fn every_way_to_explore_finds_the_same_paths() {
    let project = project(&[("main.lua", DIVIDE_LUA)]);
    let ways = ["--search cupa", "--search cupa-coverage", "--search dfs", "--mode dart", "--interpreter-opts off"];
    for (number, way) in ways.iter().enumerate() {
        let line = format!("run main.lua --function share --param str:1 --param int -o {number} {way}");
        project.anabranch(&line).exits(1).says("2 bugs found. Complete");
        assert_eq!(project.summary(&number.to_string()).high_level_paths, Some(4), "{way}");
    }
}

#[test]
fn a_corpus_feeds_the_function() {
    let script = "import zlib\ndef f(data):\n    return len(zlib.decompress(data))\n";
    let project = project(&[("main.py", script)]);
    project.write("seed", [0x78, 0x9c, 0x4b, 0x04, 0x00, 0x00, 0x62, 0x00, 0x62]);
    project
        .anabranch(
            "run main.py --function f --param bytes:9 --corpus seed --keep-concrete 0- -o out --allow zlib.error",
        )
        .exits(0);
    assert_eq!(project.tests("out")[0].outcome, Outcome::Return("1".into()));
}

#[test]
fn the_guest_module_tells_what_is_symbolic() {
    let script = "\
import anabranch
number = anabranch.symbolic_int('number') & 15
assert anabranch.is_symbolic(number) and not anabranch.is_symbolic(3)
assert anabranch.upper_bound(number + 5) <= 20
assert not anabranch.is_symbolic(anabranch.concretize(number))
";
    let project = project(&[("main.py", script)]);
    project.anabranch("run main.py --tests new").says("the program asked for a concrete value");
}

#[test]
fn sources_as_people_save_them_give_the_same_bug() {
    let project = project(&[]);
    let marked = format!("\u{feff}{}", DIVIDE_PY.replace('\n', "\r\n"));
    let latin = [b"# coding: latin-1 \xe9\n", DIVIDE_PY.as_bytes()].concat();
    for (name, text, line) in [("caf\u{e9} x/json.py", marked.as_bytes(), 7), ("a-b.py", &latin, 8)] {
        project.write(name, text);
        let run = project.anabranch(&format!("run '{name}' {SHARE} --allow KeyError -o {line}"));
        run.exits(1).says(&format!("--> {name}:{line} in share"));
        project.anabranch(&format!("replay {line}")).exits(0);
    }
}

#[test]
fn a_module_that_is_a_link_replays() {
    let project = project(&[
        ("app/main.lua", "local far = require('far')\nfunction f(x) assert(far.id(x)) end\n"),
        ("share/5.1/far.lua", "return {id = function(x) return x end}\n"),
    ]);
    project.shell("mkdir share/5.4 && ln -s ../5.1/far.lua share/5.4").exits(0);
    let line = "export LUA_PATH=$PWD/share/5.4/?.lua; $ANABRANCH run app/main.lua --function f --param bool -o out; $ANABRANCH replay out";
    project.shell(line).exits(0).says("confirmed");
}
