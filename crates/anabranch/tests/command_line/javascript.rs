//! JavaScript as a user of Node has it: types, packages, what we lack, and exported tests.

use crate::Project;

fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::new("");
    files.iter().for_each(|(name, text)| project.write(name, text));
    project
}

const CART: &str = "\
export class Cart {
  constructor(limit) { this.limit = limit; }
  add(item) {
    if (item.kind === 'gift' && item.count > this.limit) throw new RangeError('too many');
    return new Map([[item.kind, item.count]]);
  }
}
/** @param {boolean} flag @param {(key: string) => number | null} find */
export async function fetched(flag, find) {
  await new Promise((resolve) => setTimeout(resolve, 5));
  console.log(flag);
  return flag ? find('a').valueOf() > 0 : 0;
}
export function untyped(what) {}
";
const DECLARATIONS: &str = "\
type Kind = 'book' | 'gift';
export interface Item { readonly kind: Kind; count?: 1 | 5 }
export declare class Cart { constructor(limit: 2); add(item: Item): Map<Kind, number>; }
";

#[test]
fn types_come_from_declarations_and_comments_and_tests_run_on_node() {
    let project = project(&[("cart.mjs", CART), ("cart.d.mts", DECLARATIONS)]);
    let ended = project.anabranch("run cart.mjs --all-functions -o out").exits(1);
    let ended = ended.says(r#"new Cart(2).add({"kind": "gift", "count": 5})"#).says("cart.mjs:4").says("cart.mjs:12");
    ended.says("cannot tell what `what` of `untyped` takes");
    assert!(project.summary("out").bugs.iter().map(|it| it.confirmed).eq([true; 2]));
    project.anabranch("replay out").exits(0);
    for name in ["tests/cart.test.cjs", "tests/cart.test.mjs"] {
        project.anabranch(&format!("export out --format node -o {name}")).exits(0);
        let passing = project.tests("out").len() - 2;
        project
            .shell(&format!("node --test --test-reporter tap {name}"))
            .exits(1)
            .says("# fail 2")
            .says(&format!("# pass {passing}"));
    }
    project.anabranch("run cart.mjs --function Cart.add --allow Error").exits(0).says("Complete");
}

#[test]
fn a_whole_script_gets_its_arguments_stdin_and_inputs() {
    let script = "import { symbolicBool } from 'anabranch';\nimport readline from 'node:readline';\n\
        for await (const line of readline.createInterface({ input: process.stdin })) {\n\
        if (line === process.argv[2] && symbolicBool('fails')) throw 'same';\n}\nprocess.exitCode = 4;\n";
    let project = project(&[("main.mjs", script)]);
    project
        .anabranch("run main.mjs --sym-arg 1 --sym-stdin 1 --stop-on-bug -o out")
        .exits(1)
        .says("main.mjs:4")
        .says("confirmed");
    project.anabranch("replay out").exits(0);
    project.anabranch("export out --format node -o main.test.js").exits(0);
    let failing = project.tests("out").iter().filter(|it| it.outcome.bug().is_some()).count();
    project.shell("node --test --test-reporter tap main.test.js").exits(1).says(&format!("# fail {failing}\n"));
}

#[test]
fn what_we_lack_is_named_and_is_no_bug() {
    let script = "const { createHash } = require('crypto');\nclass Pipe extends require('stream').Transform {}\n\
        exports.plain = (flag) => flag;\nexports.hash = (flag) => flag && createHash('md5').update('a');\n\
        exports.order = (flag) => 'a'.localeCompare('B');\nexports.chance = (flag) => Math.random();\n";
    let project =
        project(&[("main.js", script), ("absent.js", "require('nowhere');\n"), ("syntax.js", "let = = 1;\n")]);
    let run = |name| project.anabranch(&format!("run main.js --function {name} --param bool"));
    run("plain").exits(0).says("Complete");
    for (name, lack) in [("hash", "`crypto.createHash`"), ("order", "localeCompare"), ("chance", "Math.random")] {
        run(name).exits(0).says("Incomplete").says(lack);
    }
    run("other").exits(2).complains("it has chance, hash, order, plain");
    project.anabranch("run absent.js").exits(2).complains("Cannot find module 'nowhere'");
    project.anabranch("run syntax.js").exits(2).complains("syntax.js:1");
    project.write("once.js", "require('crypto').createHash('md5').update([]);\n");
    project.anabranch("exec once.js").complains("`crypto.createHash`");
}

#[test]
fn a_path_goes_on_past_a_locale_and_an_informal_date() {
    let script = "const start = new Date('Jan 2 2000 UTC'), names = ['b', 'a'].sort((a, b) => a.localeCompare(b));\n\
        exports.check = (day) => { if (day === start.getUTCDate()) throw new Error(names[0]); };\n";
    let project = project(&[("main.js", script)]);
    project.anabranch("run main.js --function check --param int").exits(1).says("check(2)").says("Incomplete");
}

#[test]
fn a_linked_package_finds_its_own_dependencies_and_can_be_covered() {
    let store = "app/node_modules/.pnpm/far@1/node_modules";
    let project = project(&[
        ("app/package.json", "{}"),
        ("app/src/main.js", "\u{feff}'use strict';\r\nfunction hidden(n) {\r\n  return require('far')(n);\r\n}\r\n"),
        (&format!("{store}/far/index.js"), "module.exports = (n) => (n === require('limit') ? null : {}).x;\n"),
        (&format!("{store}/limit.js"), "module.exports = 2 ** 40;\n"),
    ]);
    project.shell("ln -s .pnpm/far@1/node_modules/far app/node_modules").exits(0);
    let run =
        |options| project.anabranch(&format!("run app/src/main.js --function hidden --param int {options}")).exits(1);
    run("").says("--> app/src/main.js:3").says("hidden(1099511627776)").says("confirmed");
    run("--cover far").says("far/index.js:1").says("Complete");
}
