//! How a script's tests are run on the system's interpreter, under the driver that the engine ran.

use crate::Script;
use crate::build::Interpreter;
use anabranch_results::Test;
use anabranch_toolchain::error::Result;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub struct SystemRun {
    pub program: PathBuf,
    /// The driver's settings and a test's own arguments come after these.
    pub arguments: Vec<OsString>,
    /// The host's folders that it reads.
    pub views: Vec<PathBuf>,
    /// The extensions that `anabranch cc` has built.
    pub extensions: Vec<PathBuf>,
}

/// The installation that a program belongs to, such as `/usr`.
pub(crate) fn prefix_of(program: &Path) -> &Path {
    program.ancestors().nth(2).unwrap_or(program)
}

impl Script {
    /// `inputs` is where the run finds the file of [`Self::recorded_inputs`].
    pub fn system_run(&self, inputs: &str) -> Result<SystemRun> {
        let (program, interpreter) = (self.language.system_program()?, Interpreter::get(self.language)?);
        let (driver, stand_in) = (interpreter.driver(), interpreter.stand_in());
        let arguments = self.language.system_arguments(self, [&driver, &stand_in], inputs);
        let (own, prefix) =
            ([vec![self.root.clone()], self.library_folders()].concat(), prefix_of(&program).to_owned());
        let targets = crate::walk::link_targets(&own).into_iter().filter(|it| !it.starts_with(&prefix)).collect();
        let views = [vec![prefix, driver, stand_in], own, targets].concat();
        Ok(SystemRun { views, program, arguments, extensions: self.language.built_extensions(self) })
    }

    /// The test's inputs, as a list in the script's language.
    pub fn recorded_inputs(&self, test: &Test) -> String {
        let has_choices = crate::inputs::has_choices(test) && self.language.repeats_choices();
        let values: Vec<_> =
            if has_choices { test.choices.iter().collect() } else { test.inputs.iter().map(|it| &it.value).collect() };
        let values = values.into_iter();
        self.language.inputs_file(&values.map(|value| self.language.literal(value)).collect::<Vec<_>>())
    }
}
