//! `anabranch derive`: new inputs from a recorded trace, as files that `--corpus` reads.

use super::SUCCESS;
use super::terminal::say;
use crate::Error;
use crate::render::count;
use anabranch_results::{Writer, ktest};
use std::{fs, path::Path};

pub fn derive(trace: &Path, folder: &Path, conflicts: u64) -> Result<u8, Error> {
    Writer::check_free(folder).map_err(Error::input)?;
    let derived = anabranch_explore::derive(trace, conflicts).map_err(Error::explore)?;
    let cannot = |error| Error::input(format!("cannot write to {}: {error}", folder.display()));
    fs::create_dir_all(folder).map_err(cannot)?;
    for (number, stimulus) in (1..).zip(&derived.stimuli) {
        let written = match stimulus.raw().filter(|bytes| stimulus.args.is_empty() && !ktest::is_ktest(bytes)) {
            Some(bytes) => fs::write(folder.join(format!("{number:06}")), bytes),
            None => fs::write(folder.join(format!("{number:06}.ktest")), ktest::write(&derived.program, &[], stimulus)),
        };
        written.map_err(cannot)?;
    }
    let (inputs, decisions) =
        (count(derived.stimuli.len() as u64, "new input"), count(derived.decisions as u64, "decision"));
    say(&format!("{inputs} from {decisions}, in {}. Run them with --corpus.", folder.display()));
    if derived.undecided > 0 {
        say(&format!("The solver gave up on {}; see --max-conflicts.", count(derived.undecided as u64, "decision")));
    }
    Ok(SUCCESS)
}
