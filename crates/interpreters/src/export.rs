//! A run's tests as one file, which needs only the system's interpreter and its usual test runner.

use crate::{Script, build};
use anabranch_results::Test;
use anabranch_toolchain::files::way;
use std::path::Path;

impl Script {
    /// The file, for a place in `folder`. It finds the script by a relative path, so the two can move together.
    pub fn export(&self, tests: &[Test], folder: &Path) -> String {
        let (language, file) = (self.language, self.file.strip_prefix(&self.root).unwrap_or(&self.file));
        let is_spelling = |path: &Path| path.file_stem().is_some_and(|it| it == "anabranch_spell");
        let spelling = build::find(language, is_spelling);
        let fields = [
            ("@ROOT@", language.text(&way(folder, &self.root).to_string_lossy())),
            ("@FILE@", language.text(&file.to_string_lossy())),
            ("@MODULE@", language.text(&self.module)),
            ("@FUNCTION@", language.text(self.function.as_deref().unwrap_or_default())),
            ("@SPELL@", spelling.trim_end().to_owned()),
        ];
        let template = build::file(&format!("{}/system/export.template", language.folder()));
        let head = fields.iter().fold(template.to_owned(), |text, (mark, value)| text.replacen(mark, value, 1));
        tests.iter().fold(head, |text, test| text + &language.test_case(self, test))
    }

    /// What a test gives beside the arguments of its call, each as a name and a literal. `brackets` go around a list,
    /// and `entry` spells a key and its value.
    pub(crate) fn setting(
        &self,
        test: &Test,
        brackets: [&str; 2],
        entry: fn(String, String) -> String,
    ) -> Vec<(&'static str, String)> {
        let (language, list) = (self.language, |items: Vec<String>| brackets.join(&items.join(", ")));
        let inputs: Vec<_> =
            test.inputs.iter().filter(|it| it.passed.is_none()).map(|it| language.literal(&it.value)).collect();
        let files: Vec<_> =
            test.files.iter().map(|(name, bytes)| entry(language.text(name), language.bytes(bytes))).collect();
        let all = [
            ("inputs", !inputs.is_empty(), list(inputs)),
            ("args", !test.args.is_empty(), list(test.args.iter().map(|it| language.bytes(it)).collect())),
            ("stdin", !test.stdin.is_empty(), language.bytes(&test.stdin)),
            ("files", !files.is_empty(), format!("{{{}}}", files.join(", "))),
        ];
        all.into_iter().filter(|&(_, is_given, _)| is_given).map(|(name, _, literal)| (name, literal)).collect()
    }

    /// The exceptions or patterns of `--allow`, as literals with commas between them.
    pub(crate) fn allowed(&self) -> String {
        self.allow.iter().map(|name| self.language.text(name)).collect::<Vec<_>>().join(", ")
    }
}
