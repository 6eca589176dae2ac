//! A run's trace as a file, from which new inputs are derived without the program.

use super::runs::Recording;
use super::trace_v1;
use anabranch_expr::{Expr, Model, Width};
use anabranch_linux::Layout;
use anabranch_machine::{Decision, Path, Question};
use anabranch_pack::Pack;
use anabranch_results::{Input, Stimulus};
use anabranch_runtime::Error;
use anabranch_runtime::header::{FileHeader, Refusal};
use anabranch_solver::{Answer, Config, PathCondition, Solver};
use serde::Deserialize;
use std::ops::Range;

/// The body is a [`Stored`], as `pack` writes it.
pub const TRACE: FileHeader = FileHeader { magic: b"anabranch trace\n", version: 2 };
/// The body is the same in postcard, with the conditions in a form of their own.
pub const TRACE_1: FileHeader = FileHeader { version: 1, ..TRACE };

#[derive(Pack, Deserialize)]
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
    #[serde(deserialize_with = "trace_v1::conditions")]
    conditions: Vec<Expr>,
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

/// The constraints of a path, and what each decision took with the number of constraints before it.
pub struct Conditions(Vec<Expr>, Vec<(u32, Expr)>);

impl Conditions {
    pub fn exact(recording: &Recording) -> Self {
        let decisions = recording.decisions.iter().map(|it| (it.constraints as u32, it.taken.clone()));
        Self(recording.condition.iter().cloned().collect(), decisions.collect())
    }

    /// Such a run has no path condition, so its decisions are its constraints.
    pub fn pinned(decisions: &[Decision]) -> Self {
        let open = (0..).zip(decisions).filter(|(_, it)| !matches!(it.question, Question::Constraint));
        Self(
            decisions.iter().map(|it| it.taken.clone()).collect(),
            open.map(|(before, it)| (before, it.taken.clone())).collect(),
        )
    }
}

pub fn write(
    file: &std::path::Path,
    program: &str,
    Conditions(constraints, decisions): Conditions,
    path: &Path,
    layout: &Layout,
) -> Result<(), Error> {
    let stored = Stored {
        program: program.to_owned(),
        input: path.values(0..path.input_bytes()),
        args: layout.symbolic_arguments.clone(),
        stdin: layout.stdin.clone(),
        files: layout.files.clone(),
        inputs: path.inputs.oldest_first().map(|it| (it.name.clone(), it.bytes.clone())).collect(),
        conditions: constraints.into_iter().chain(decisions.iter().map(|(_, taken)| taken.clone())).collect(),
        decisions: decisions.iter().map(|&(before, _)| before).collect(),
    };
    let bytes = TRACE.seal(&anabranch_pack::to_bytes(&stored));
    let written = std::fs::File::create_new(file).and_then(|mut it| std::io::Write::write_all(&mut it, &bytes));
    written.map_err(|error| Error::Input(format!("cannot write the trace {}: {error}", file.display())))
}

fn read(bytes: &[u8]) -> Result<Stored, &'static str> {
    const DAMAGED: &str = "is damaged; record it again";
    let stored: Stored = match (TRACE.open(bytes), TRACE_1.open(bytes)) {
        (Ok(body), _) => anabranch_pack::from_bytes(body).map_err(|_| DAMAGED)?,
        (_, Ok(body)) => postcard::from_bytes(body).map_err(|_| DAMAGED)?,
        (Err(Refusal::OtherKind), _) => {
            return Err("is no trace; `anabranch run --mode dart --record-trace FILE` writes one");
        }
        (Err(Refusal::OtherVersion), Err(Refusal::OtherVersion)) => {
            return Err("was written by a newer Anabranch; use that one");
        }
        _ => return Err(DAMAGED),
    };
    let named = stored.files.iter().chain(&stored.inputs).map(|(_, range)| range);
    let constraints = stored.conditions.len().checked_sub(stored.decisions.len()).ok_or(DAMAGED)?;
    let is_sound =
        stored.args.iter().chain([&stored.stdin]).chain(named).all(|it| it.end as usize <= stored.input.len())
            && stored.conditions.iter().all(|it| it.width() == Width::BOOL)
            && stored.decisions.is_sorted()
            && stored.decisions.iter().all(|&count| count as usize <= constraints);
    if is_sound { Ok(stored) } else { Err(DAMAGED) }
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

/// Negates each decision of a stored trace, with at most `conflicts` for each.
pub fn derive(file: &std::path::Path, conflicts: u64) -> Result<Derived, Error> {
    let bytes =
        std::fs::read(file).map_err(|error| Error::Input(format!("cannot read {}: {error}", file.display())))?;
    derive_from(&bytes, conflicts).map_err(|what| Error::Input(format!("{} {what}", file.display())))
}

pub fn derive_from(bytes: &[u8], conflicts: u64) -> Result<Derived, &'static str> {
    let stored = read(bytes)?;
    let (constraints, taken) = stored.conditions.split_at(stored.conditions.len() - stored.decisions.len());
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
