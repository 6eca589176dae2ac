//! A run's tests as one file for pytest or busted, which needs only the stock interpreter.

use super::literals::{lua_string, python_bytes, python_string};
use super::{Language, Script, build};
use anabranch_results::{BugKind, Outcome, Test};
use std::path::{Component, Path, PathBuf};

/// The way from one absolute folder to another.
fn way(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    [Component::CurDir].into_iter().chain(up).chain(to.components().skip(shared)).collect()
}

impl Script {
    /// The name of the format that suits its language.
    pub fn export_format(&self) -> &'static str {
        match self.language {
            Language::Python => "pytest",
            Language::Lua => "busted",
        }
    }

    fn text(&self, text: &str) -> String {
        if self.language == Language::Python { python_string(text) } else { lua_string(text.as_bytes()) }
    }

    fn bytes(&self, bytes: &[u8]) -> String {
        if self.language == Language::Python { python_bytes(bytes) } else { lua_string(bytes) }
    }

    /// The file, for a place in `folder`. It finds the script by a relative path, so the two can move together.
    pub fn export(&self, tests: &[Test], folder: &Path) -> String {
        let template = build::file(&format!("{}/stock/export.template", self.language.name()));
        let part = |name: &str| build::file(&format!("{}/{name}.{}", self.language.name(), self.language.extension()));
        let file = self.file.strip_prefix(&self.root).unwrap_or(&self.file);
        let fields = [
            ("@ROOT@", self.text(&way(folder, &self.root).to_string_lossy())),
            ("@FILE@", self.text(&file.to_string_lossy())),
            ("@MODULE@", self.text(&self.module)),
            ("@FUNCTION@", self.text(self.function.as_deref().unwrap_or_default())),
            ("@SPELL@", part("driver/anabranch_spell").trim_end().to_owned()),
        ];
        let head = fields.iter().fold(template.to_owned(), |text, (mark, value)| text.replacen(mark, value, 1));
        let case = if self.language == Language::Python { Self::pytest_case } else { Self::busted_case };
        tests.iter().fold(head, |text, test| text + &case(self, test))
    }

    /// What the test gives beside the arguments of its call, each as a name and a literal.
    fn setting(&self, test: &Test) -> Vec<(&'static str, String)> {
        let is_python = self.language == Language::Python;
        let list = |items: Vec<String>| {
            format!("{}{}{}", ["{", "["][is_python as usize], items.join(", "), ["}", "]"][is_python as usize])
        };
        let file = |(name, bytes): (&String, &Vec<u8>)| match is_python {
            true => format!("{}: {}", self.text(name), self.bytes(bytes)),
            false => format!("[{}] = {}", self.text(name), self.bytes(bytes)),
        };
        let inputs: Vec<_> =
            test.inputs.iter().filter(|it| it.passed.is_none()).map(|it| self.literal(&it.value)).collect();
        let all = [
            ("inputs", !inputs.is_empty(), list(inputs)),
            ("args", !test.args.is_empty(), list(test.args.iter().map(|it| self.bytes(it)).collect())),
            ("stdin", !test.stdin.is_empty(), self.bytes(&test.stdin)),
            (
                "files",
                !test.files.is_empty(),
                format!("{{{}}}", test.files.iter().map(file).collect::<Vec<_>>().join(", ")),
            ),
        ];
        all.into_iter().filter(|&(_, is_given, _)| is_given).map(|(name, _, literal)| (name, literal)).collect()
    }

    /// A bug's test fails until the bug is mended. One that would never end, or would end its runner, is skipped.
    fn pytest_case(&self, test: &Test) -> String {
        let setting: Vec<_> = self.setting(test).iter().map(|(name, literal)| format!("{name}={literal}")).collect();
        let given =
            if setting.is_empty() { String::new() } else { format!("    script.given({})\n", setting.join(", ")) };
        let call = format!("script.run({})", self.arguments(test));
        let printed = match test.stdout.is_empty() {
            true => String::new(),
            false => format!("    assert script.printed() == {}\n", python_bytes(&test.stdout)),
        };
        let (mark, body) = match &test.outcome {
            Outcome::Return(repr) => {
                (None, format!("    assert spelled({call}) == {}\n{printed}", python_string(repr)))
            }
            Outcome::Exit(code) => {
                (None, format!("    assert script.status({}) == {code}\n{printed}", self.arguments(test)))
            }
            Outcome::Raise { exception, .. } => {
                let name = python_string(exception.as_deref().unwrap_or_default());
                (None, format!("    with raises({name}):\n        {call}\n{printed}"))
            }
            Outcome::Signal(_) => (Some("it kills its process".to_owned()), format!("    {call}\n")),
            Outcome::Bug(bug) => {
                let place = format!("{}:{}", bug.file, bug.line);
                let comment = python_string(&format!("Bug at {place}: {}", bug.message));
                let mark = (bug.kind == BugKind::Hang).then(|| format!("it hangs at {place}"));
                (mark, format!("    {comment}\n    with allowing({}):\n        {call}\n", self.allowed()))
            }
        };
        let mark = mark.map_or(String::new(), |why| format!("@pytest.mark.skip({})\n", python_string(&why)));
        let name = if test.outcome.bug().is_some() { "bug_" } else { "" };
        format!("\n\n{mark}def test_{name}{}(script):\n{given}{body}", test.id)
    }

    fn allowed(&self) -> String {
        self.allow.iter().map(|name| self.text(name)).collect::<Vec<_>>().join(", ")
    }

    fn busted_case(&self, test: &Test) -> String {
        let setting: Vec<_> = self.setting(test).iter().map(|(name, literal)| format!("{name} = {literal}")).collect();
        let arguments = [format!("{{{}}}", setting.join(", ")), self.arguments(test)];
        let run = format!("run({})", arguments.join(", ").trim_end_matches([',', ' ']));
        let (mut title, mut kind) = (format!("test {}", test.id), "it");
        let claim = match &test.outcome {
            Outcome::Return(repr) => format!("assert.are.equal({}, outcome.returned)", self.text(repr)),
            Outcome::Exit(code) => format!("assert.are.equal({code}, outcome.status)"),
            Outcome::Raise { .. } => format!("assert.is_true(is_allowed(outcome.problem, {}))", self.allowed_or_any()),
            Outcome::Signal(_) => {
                (title, kind) = (format!("{title}, which kills its process"), "pending");
                "assert.is_nil(outcome.problem)".to_owned()
            }
            Outcome::Bug(bug) => {
                title = format!("{title}, a bug at {}:{}: {}", bug.file, bug.line, bug.message);
                kind = if bug.kind == BugKind::Hang { "pending" } else { kind };
                let allowed = if self.allow.is_empty() { String::new() } else { format!(", {}", self.allowed()) };
                format!("assert(not outcome.problem or is_allowed(outcome.problem{allowed}), outcome.problem)")
            }
        };
        let printed = match test.stdout.is_empty() {
            true => String::new(),
            false => format!("  assert.are.equal({}, outcome.printed)\n", lua_string(&test.stdout)),
        };
        format!("\n{kind}({}, function()\n  local outcome = {run}\n  {claim}\n{printed}end)\n", self.text(&title))
    }

    /// Without `--allow`, an error is no bug only if that check is off.
    fn allowed_or_any(&self) -> String {
        if self.allow.is_empty() { self.text("") } else { self.allowed() }
    }
}
