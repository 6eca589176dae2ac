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
        let views = [prefix_of(&program).to_owned(), driver, stand_in, self.root.clone()]
            .into_iter()
            .chain(self.library_folders());
        Ok(SystemRun { views: views.collect(), program, arguments })
    }

    /// The test's inputs, as a list in the script's language.
    pub fn recorded_inputs(&self, test: &Test) -> String {
        let values = test
            .inputs
            .iter()
            .filter(|_| !crate::inputs::has_choices(test))
            .map(|input| &input.value)
            .chain(&test.choices);
        self.language.inputs_file(&values.map(|value| self.language.literal(value)).collect::<Vec<_>>())
    }
}
