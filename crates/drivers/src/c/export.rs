//! A run's tests as one file of C or C++ that needs only a compiler and the code under test.

use super::Plan;
use super::declare::Declarer;
use super::flat_values::flat_values;
use super::notation::{self, Placement, Speller, member};
use super::plan::Body;
use super::program::{Unit, literal};
use super::show::PRIVATE;
use super::spelling::declaration;
use crate::declarations::{Declarations, Function, Ty, TypeId};
use crate::observed::RESULT;
use crate::{FUZZ_SET_UP, FUZZ_TARGET, Harness, Notation};
use anabranch_results::quote::{c_string, shell_word};
use anabranch_results::{Form, Outcome, Test, Value};

const START: &str = include_str!("start.c");
const RUNNER: &str = include_str!("runner.c");

pub struct Export<'a> {
    pub harness: &'a Harness,
    /// Only a run of functions has one.
    pub plan: Option<&'a Plan>,
    /// The program's `argv[0]`, and its environment.
    pub program: &'a str,
    pub environment: &'a [Vec<u8>],
    /// The name of the file that is written. All other paths are relative to its folder.
    pub file: &'a str,
    pub inputs: &'a [String],
    pub compiler_flags: &'a [String],
    /// From a path in debug information to such a path.
    pub locate: &'a dyn Fn(&str) -> String,
    /// The definitions of the calls with which a harness asks for its inputs, if the program has any.
    pub interface: Option<String>,
    pub is_cxx: bool,
}

struct OnHeap;

impl Placement for OnHeap {
    fn pointer(&self, notation: Notation, of: &str, value: &str, count: Option<usize>) -> String {
        let element = if count.is_some() { of.rsplit_once('[').map_or(of, |it| it.0) } else { of };
        let values = if count.is_some() { &value[1..value.len() - 1] } else { value };
        match (notation, values) {
            (Notation::Cxx, "") => format!("many<{element}>({})", count.unwrap_or(1)),
            (Notation::Cxx, _) if count.is_none() && values.starts_with('{') => {
                format!("many<{element}>(1, {element}{values})")
            }
            (Notation::Cxx, _) => format!("many<{element}>({}, {values})", count.unwrap_or(1)),
            (_, "") => "malloc(0)".to_owned(),
            _ => format!("MANY({element}, {}, {{{values}}})", count.unwrap_or(1)),
        }
    }

    fn bytes(&self, literal: &str, size: usize) -> String {
        format!("COPY({}, {size})", without_trigraphs(literal))
    }

    fn opaque(&self) -> &'static str {
        "COPY(\"\", 1)"
    }
}

fn without_trigraphs(literal: &str) -> String {
    literal.replace("??", "?\\?").replace("??", "?\\?")
}

fn string(bytes: &[u8]) -> String {
    without_trigraphs(&c_string(bytes))
}

/// The conditions under which the expression `place` has a value.
fn checks(notation: Notation, place: &str, value: &Value, all: &mut Vec<String>) {
    let is_equal = |to: &str| format!("{place} == {to}");
    let Value::Composite(it) = value else {
        return all.extend(match value {
            Value::Unknown => None,
            Value::Bytes(bytes) if bytes.is_empty() => None,
            Value::Bytes(bytes) => {
                let shown =
                    bytes.iter().rposition(|&byte| byte != 0).map_or(1, |last| last + 2).max(16).min(bytes.len());
                Some(format!("memcmp({place}, {}, {shown}) == 0", string(&bytes[..shown])))
            }
            Value::Str(text) => Some(format!("{place} && strcmp({place}, {}) == 0", string(text))),
            _ => Some(notation::value(notation, value))
                .map(|it| if it == "NAN" { format!("isnan({place})") } else { is_equal(&it) }),
        });
    };
    match (it.form, &it.parts[..]) {
        (Form::Constant, _) if it.of == "void" => {}
        (Form::Constant, _) => {
            all.push(if it.of == "non-null" { format!("{place} != NULL") } else { is_equal(&it.of) })
        }
        (Form::Call, [text]) => {
            all.push(is_equal(&format!("{}({}, {})", it.of, string(text.bytes()), text.bytes().len())))
        }
        (Form::Record, parts) => {
            let public = parts.iter().filter(|part| !part.name.starts_with(PRIVATE));
            public.for_each(|part| checks(notation, &member(place, &part.name), &part.value, all));
        }
        (_, parts) if it.of.starts_with("std::optional<") && it.form == Form::List => {
            all.push(format!("{}{place}.has_value()", if parts.is_empty() { "!" } else { "" }));
            parts.iter().for_each(|part| checks(notation, &format!("(*{place})"), &part.value, all));
        }
        (form, parts) => {
            all.extend((form == Form::Pointer).then(|| format!("{place} != NULL")));
            all.extend(
                (form == Form::List && !it.of.is_empty()).then(|| format!("{place}.size() == {}u", parts.len())),
            );
            for (at, part) in parts.iter().enumerate() {
                let inner =
                    if matches!(part.value, Value::Bytes(_)) { place.to_owned() } else { format!("{place}[{at}]") };
                checks(notation, &inner, &part.value, all);
            }
        }
    }
}

impl Export<'_> {
    /// An error says why a test cannot be written.
    pub fn text(&self, tests: &[Test]) -> Result<String, String> {
        let notation = if self.is_cxx { Notation::Cxx } else { Notation::C };
        let mut declarer = self.plan.map(|plan| Declarer::new(&plan.all, notation, self.locate));
        let (mut cases, mut rows) = (String::new(), String::new());
        for test in tests {
            let body = match self.plan.zip(declarer.as_mut()) {
                Some((plan, declarer)) => self.call(plan, declarer, test, &mut cases),
                None if self.harness.is_of_fuzz_target() => test.inputs.first().map(|data| {
                    format!(
                        "  {FUZZ_TARGET}((uint8_t *)block({}, {1}), {1});\n",
                        string(data.bytes()),
                        data.bytes().len()
                    )
                }),
                None => Some(String::new()),
            };
            let body =
                body.ok_or_else(|| format!("test {} does not fit the function's parameters; run that again", test.id))?;
            rows += &self.row(test, &body, &mut cases);
        }
        let (included, mut declarations) = declarer.map(Declarer::finish).unwrap_or_default();
        let (linkage, mut set_up) = (if self.is_cxx { "extern \"C\" " } else { "" }, String::new());
        if self.harness.is_of_fuzz_target() {
            declarations += &format!("{linkage}int {FUZZ_TARGET}(const uint8_t *data, size_t size);\n");
            if self.harness.call.as_ref().is_some_and(|call| call.sets_up) {
                declarations += &format!("{linkage}int {FUZZ_SET_UP}(int *count, char ***arguments);\n");
                set_up = format!("  {FUZZ_SET_UP}(&count, &arguments);\n");
            }
        }
        let has_main =
            self.plan.map_or(!self.harness.has_call(), |plan| plan.all.functions.iter().any(|it| it.name == "main"));
        let entry = if has_main { "__attribute__((constructor)) static void before_main" } else { "int main" };
        let environment: String = self.environment.iter().map(|it| string(it) + ", ").collect();
        Ok(format!(
            "{}{START}\n{declarations}{}{cases}\n#define ENVIRONMENT {environment}\nstatic const struct test tests[] = {{\n{rows}}};\n\n\
             {RUNNER}\n{entry}(int count, char **arguments) {{\n{set_up}  run_tests(count, arguments);\n}}\n",
            self.header(&included),
            self.interface.as_deref().unwrap_or_default(),
        ))
    }

    fn header(&self, included: &[String]) -> String {
        let compiler = if self.is_cxx { "c++" } else { "cc" };
        let inputs = self.inputs.iter().filter(|it| !included.contains(it)).map(String::as_str);
        let flags = self.compiler_flags.iter().map(String::as_str).chain(self.interface.as_ref().map(|_| "-I."));
        let words = flags.chain(inputs).chain([self.file, "-lm"]).map(|word| shell_word(word.as_bytes()));
        format!(
            "/* Tests that Anabranch has written. In the folder of this file:\n *\n *     {compiler} {} && ./a.out\n *\n \
             * `./a.out bugs` also runs the tests of bugs. Most of those fail only under -fsanitize=address,undefined.\n */\n",
            words.collect::<Vec<_>>().join(" ").replace("*/", "*''/")
        )
    }

    /// Adds what a test needs to `cases`, and returns its line of the table.
    fn row(&self, test: &Test, body: &str, cases: &mut String) -> String {
        let (id, bytes) = (test.id, |bytes: &[u8]| format!("BYTES({})", string(bytes)));
        let mut list = |ty: &str, name: &str, items: Vec<String>, end: &str| {
            if items.is_empty() {
                return "NULL".to_owned();
            }
            *cases += &format!(
                "static const {} = {{{}, {end}}};\n",
                declaration(ty, &format!("{name}_{id}[]")),
                items.join(", ")
            );
            format!("{name}_{id}")
        };
        let words = [self.program.as_bytes()].into_iter().chain(test.args.iter().map(Vec::as_slice));
        let arguments = match test.args.is_empty() && id > 1 {
            true => "no_arguments".to_owned(),
            false => list("char *const", "arguments", words.map(string).collect(), "NULL"),
        };
        let own = test.inputs.iter().filter(|_| !self.harness.has_call()).map(|it| bytes(it.bytes()));
        let inputs = list("struct bytes", "inputs", own.collect(), "NO_BYTES");
        let files = test.files.iter().flat_map(|(name, content)| [bytes(name.as_bytes()), bytes(content)]);
        let files = list("struct bytes", "files", files.collect(), "NO_BYTES");
        if !cases.contains("no_arguments[]") {
            cases.insert_str(
                0,
                &format!(
                    "__attribute__((unused)) static const char *const no_arguments[] = {{{}, NULL}};\n",
                    literal(self.program)
                ),
            );
        }
        let call = if body.is_empty() { "NULL".to_owned() } else { format!("test_{id}") };
        *cases += &if body.is_empty() { String::new() } else { format!("\nstatic void {call}(void) {{\n{body}}}\n") };
        let bug = test
            .outcome
            .bug()
            .map_or("NULL".to_owned(), |bug| string(format!("{} at {}:{}", bug.kind, bug.file, bug.line).as_bytes()));
        let status = match test.outcome {
            Outcome::Exit(code) => i32::from(code),
            Outcome::Signal(signal) => -i32::from(signal),
            _ => 0,
        };
        // What depends on the machine, and an address, differ from run to run.
        let has_output =
            test.outcome.bug().is_none() && test.depends_on.is_empty() && !test.stdout.windows(2).any(|it| it == b"0x");
        let output = if has_output { bytes(&test.stdout) } else { "NO_BYTES".to_owned() };
        format!(
            "    {{{id}, {call}, {bug}, {status}, {}, {output}, {arguments}, {inputs}, {files}}},\n",
            bytes(&test.stdin)
        )
    }

    /// The body of a test's function. Its callbacks are added to `cases`.
    fn call<'p>(&self, plan: &'p Plan, declarer: &mut Declarer<'p>, test: &Test, cases: &mut String) -> Option<String> {
        let index =
            plan.entries.iter().position(|it| test.function.as_ref().is_none_or(|name| *name == it.entry.name))?;
        let (all, planned, notation) = (&plan.all, &plan.entries[index], declarer.notation);
        let inputs = flat_values(all, notation, planned, test)
            .or_else(|| planned.entry.flat.is_none().then(|| test.inputs.clone()))?;
        let mut unit = Unit::new(all, planned.entry.notation, (index, planned));
        unit.write((index, planned), "");
        let steps = planned.lifecycles.iter().flat_map(|it| {
            it.constructors
                .iter()
                .filter_map(|it| it.1.as_ref())
                .chain(it.methods.iter().map(|it| &it.0))
                .chain(&it.destructors)
        });
        let own = if let Body::Call(step) = &planned.body { Some(step) } else { None };
        let functions: Vec<_> = own.into_iter().chain(steps).map(|step| &all.functions[step.function]).collect();
        functions.iter().for_each(|function| declarer.function(function));

        let (arguments, results) = notation::split(&planned.entry, &inputs);
        let mut arguments = arguments.to_vec();
        for (title, ty) in &unit.callbacks {
            let name = format!("{title}_{}", test.id);
            if arguments.iter_mut().fold(false, |is_used, it| rename(&mut it.value, title, &name) | is_used) {
                let results = results.iter().filter(|it| it.name == format!("{title}()"));
                *cases += &callback(all, notation, &name, *ty, results.map(|it| &it.value));
            }
        }
        let mut speller = Speller::new(notation, &OnHeap);
        let places = speller.run(&planned.entry, &arguments, true);
        let (mut body, mut results) = (String::new(), test.observed.iter().filter(|it| it.name == RESULT));
        let check = |place: &str, value: &Value| {
            let mut all = Vec::new();
            checks(notation, place, value, &mut all);
            all.iter().map(|it| format!("  CHECK({it});\n")).collect::<String>()
        };
        for (at, (statement, is_tested)) in speller.statements.iter().enumerate() {
            let callee =
                speller.statements[at..].iter().find_map(|(text, _)| functions.iter().find(|it| is_call_of(text, it)));
            let statement = notation::typed(statement, |name| variable_type(all, notation, callee.copied(), name));
            let (name, result) = (
                if own.is_some() { "result".to_owned() } else { format!("result_{at}") },
                is_tested.then(|| results.next()).flatten(),
            );
            body += &match result.map(|it| check(&name, &it.value)).filter(|it| !it.is_empty()) {
                Some(checks) if self.is_cxx => format!("  auto &&{name} = ({statement});\n{checks}"),
                Some(checks) => {
                    let ty = callee.map_or("__auto_type".to_owned(), |it| all.spell_value(notation, it.result));
                    format!("  {} = {statement};\n{checks}", declaration(&ty, &name))
                }
                None if self.is_cxx && *is_tested => format!("  (void)({statement});\n"),
                None => format!("  {statement};\n"),
            };
        }
        for part in test.observed.iter().filter(|it| it.name != RESULT) {
            let place = &places[arguments.iter().position(|it| it.name.trim_start_matches('&') == part.name)?];
            body += &check(&if place.starts_with('&') { format!("({place})") } else { place.clone() }, &part.value);
        }
        Some(body)
    }
}

fn is_call_of(statement: &str, function: &Function) -> bool {
    let call = format!("{}(", function.name.rsplit("::").next().unwrap_or_default());
    !statement.starts_with(notation::AUTO)
        && statement
            .split('"')
            .next()
            .unwrap_or_default()
            .match_indices(&call)
            .any(|(at, _)| !statement[..at].ends_with(|it: char| it == '_' || it.is_alphanumeric()))
}

/// The type of the variable for a parameter. One whose name starts with `&` is passed by its address.
fn variable_type(all: &Declarations, notation: Notation, function: Option<&Function>, name: &str) -> String {
    let parameter = function.and_then(|function| {
        let at = (0..function.parameters.len())
            .find(|&at| super::shaper::name(function, at) == name.trim_start_matches('&'))?;
        Some(all.referent(function.parameters[at].ty))
    });
    match parameter.map(|ty| (ty, all.pointee(ty))) {
        Some((_, Some(to))) if name.starts_with('&') => all.spell_value(notation, to),
        // Its pointers may still have to be tied.
        Some((_, Some(to))) => declaration(&all.spell_value(notation, to), "*"),
        Some((ty, None)) => all.spell_value(notation, ty),
        None => if notation == Notation::Cxx { "auto" } else { "__auto_type" }.to_owned(),
    }
}

/// Returns whether the value has the constant.
fn rename(value: &mut Value, old: &str, new: &str) -> bool {
    let Value::Composite(it) = value else { return false };
    let is_it = it.form == Form::Constant && it.of == old;
    if is_it {
        new.clone_into(&mut it.of);
    }
    it.parts.iter_mut().fold(is_it, |has_it, part| rename(&mut part.value, old, new) | has_it)
}

fn callback<'v>(
    all: &Declarations,
    notation: Notation,
    name: &str,
    ty: TypeId,
    results: impl Iterator<Item = &'v Value>,
) -> String {
    let Ty::Function { result, parameters } = all.plain(ty) else { return String::new() };
    let unused =
        |(at, &ty)| format!("__attribute__((unused)) {}", declaration(&all.spell(notation, ty), &format!("a{at}")));
    let list = if parameters.is_empty() {
        "void".into()
    } else {
        parameters.iter().enumerate().map(unused).collect::<Vec<_>>().join(", ")
    };
    let cases = results.enumerate().map(|(at, value)| {
        let mut speller = Speller::new(notation, &OnHeap);
        let value = speller.expression(value, "");
        let before: String = speller.statements.iter().map(|(it, _)| format!("{it}; ")).collect();
        format!("  case {at}: {{ {before}return {value}; }}\n")
    });
    let body = match all.plain(*result) {
        Ty::Void => String::new(),
        _ => format!(
            "  static int calls;\n  switch (calls++) {{\n{}  }}\n  fputs(\"{name} is called too often\\n\", stderr);\n  exit(1);\n",
            cases.collect::<String>()
        ),
    };
    format!("\nstatic {}({list}) {{\n{body}}}\n", declaration(&all.spell(notation, *result), name))
}
