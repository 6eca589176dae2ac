//! A run's trace as a file, from which new inputs are derived without the program.

use super::runs::Recording;
use crate::envelope::{Envelope, Refusal};
use crate::{Error, Options};
use anabranch_expr::{Encoded, Expr, Model, Width};
use anabranch_kernel::Layout;
use anabranch_machine::Path;
use anabranch_results::{Input, Stimulus};
use anabranch_solver::{Answer, Config, PathCondition, Solver};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Around [`Stored`] in postcard.
pub const TRACE: Envelope = Envelope { magic: b"anabranch trace\n", version: 1 };

#[derive(Serialize, Deserialize)]
struct Stored {
    program: String,
    /// The value of each symbolic byte.
    input: Vec<u8>,
    /// Where the symbolic arguments, stdin, the files and the harness's objects lie among them.
    args: Vec<Range<u32>>,
    stdin: Range<u32>,
    files: Vec<(String, Range<u32>)>,
    inputs: Vec<(String, Range<u32>)>,
    /// The path's constraints, and then what each decision took.
    conditions: Encoded,
    /// For each decision, how many constraints come before it.
    decisions: Vec<u32>,
}

/// What a trace has given.
pub struct Derived {
    pub program: String,
    pub decisions: usize,
    /// One for each decision that can go another way.
    pub stimuli: Vec<Stimulus>,
    /// The decisions that were too hard.
    pub undecided: usize,
}

pub fn write(
    file: &std::path::Path,
    recording: &Recording,
    path: &Path,
    layout: &Layout,
    options: &Options,
) -> Result<(), Error> {
    let conditions: Vec<&Expr> =
        recording.condition.iter().chain(recording.decisions.iter().map(|it| &it.taken)).collect();
    let stored = Stored {
        program: options.name.clone(),
        input: path.values(0..path.input_bytes()),
        args: layout.symbolic_arguments.clone(),
        stdin: layout.stdin.clone(),
        files: layout.files.clone(),
        inputs: path.inputs.oldest_first().map(|it| (it.name.clone(), it.bytes.clone())).collect(),
        conditions: Encoded::new(conditions.iter().copied()),
        decisions: recording.decisions.iter().map(|it| it.constraints as u32).collect(),
    };
    let body = postcard::to_stdvec(&stored).map_err(|error| Error::Fault(error.to_string()))?;
    let bytes = TRACE.seal(&body);
    let written = std::fs::File::create_new(file).and_then(|mut it| std::io::Write::write_all(&mut it, &bytes));
    written.map_err(|error| Error::Input(format!("cannot write the trace {}: {error}", file.display())))
}

fn read(bytes: &[u8]) -> Result<(Stored, Vec<Expr>), &'static str> {
    const DAMAGED: &str = "is damaged; record it again";
    let body = TRACE.open(bytes).map_err(|refusal| match refusal {
        Refusal::OtherKind => "is no trace; `anabranch run --mode dart --record-trace FILE` writes one",
        Refusal::OtherVersion => "was written by a newer Anabranch; use that one",
        Refusal::Damaged => DAMAGED,
    })?;
    let stored: Stored = postcard::from_bytes(body).map_err(|_| DAMAGED)?;
    let conditions = stored.conditions.decode().ok_or(DAMAGED)?;
    let named = stored.files.iter().chain(&stored.inputs).map(|(_, range)| range);
    let is_inside = |input: u32| input as usize <= stored.input.len();
    let constraints = conditions.len().checked_sub(stored.decisions.len()).ok_or(DAMAGED)?;
    let is_sound = stored.args.iter().chain([&stored.stdin]).chain(named).all(|range| is_inside(range.end))
        && conditions.iter().all(|it| it.width() == Width::BOOL)
        && stored.decisions.is_sorted()
        && stored.decisions.iter().all(|&count| count as usize <= constraints);
    if is_sound { Ok((stored, conditions)) } else { Err(DAMAGED) }
}

impl Stored {
    fn stimulus(&self, model: &Model) -> Stimulus {
        let values = |range: &Range<u32>| range.clone().map(|input| model.byte(input)).collect::<Vec<u8>>();
        Stimulus {
            args: self.args.iter().map(|it| values(it).into_iter().take_while(|&byte| byte != 0).collect()).collect(),
            stdin: values(&self.stdin),
            files: self.files.iter().map(|(name, range)| (name.clone(), values(range))).collect(),
            inputs: self.inputs.iter().map(|(name, range)| Input::new(name, values(range))).collect(),
        }
    }
}

/// Turns each decision of a stored trace the other way, with at most `conflicts` for each.
pub fn derive(file: &std::path::Path, conflicts: u64) -> Result<Derived, Error> {
    let bytes =
        std::fs::read(file).map_err(|error| Error::Input(format!("cannot read {}: {error}", file.display())))?;
    derive_from(&bytes, conflicts).map_err(|what| Error::Input(format!("{} {what}", file.display())))
}

pub fn derive_from(bytes: &[u8], conflicts: u64) -> Result<Derived, &'static str> {
    let (stored, conditions) = read(bytes)?;
    let (constraints, taken) = conditions.split_at(conditions.len() - stored.decisions.len());
    let mut solver = Solver::new(Config { conflict_limit: Some(conflicts), ..Config::default() });
    let (mut path, mut model, mut pushed) = (PathCondition::default(), Model::default(), 0);
    (0..).zip(&stored.input).for_each(|(input, &value)| model.set(input, value));

    let mut derived =
        Derived { program: stored.program.clone(), decisions: taken.len(), stimuli: Vec::new(), undecided: 0 };
    for (&before, taken) in stored.decisions.iter().zip(taken) {
        constraints[std::mem::replace(&mut pushed, before as usize)..before as usize]
            .iter()
            .for_each(|it| path.push(it.clone()));
        let answer = match solver.solve(&path, &model, &taken.not()) {
            Answer::Unknown => {
                solver.solve_around(&path, &model, &taken.not()).map_or(Answer::Unknown, |it| Answer::Sat(it.0))
            }
            answer => answer,
        };
        match answer {
            Answer::Sat(found) => derived.stimuli.push(stored.stimulus(&found)),
            Answer::Unsat => {}
            _ => derived.undecided += 1,
        }
    }
    Ok(derived)
}
