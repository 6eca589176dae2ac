//! The ways in which a program may be started: one for each choice of the numbers of symbolic arguments.

use crate::options::{Argument, Target};
use anabranch_linux::{Invocation, Layout, StartError, State, Text, Tree};
use anabranch_machine::{Image, Path};
use anabranch_runtime::Error;

const MAX_INVOCATIONS: usize = 4096;
const MAX_ARGUMENTS: usize = 4096;
/// Of the symbolic arguments of all command lines together, where each counts as so much longer than it is.
const MOST_BYTES: u64 = 64 << 20;
const PER_ARGUMENT: usize = 100;

/// `A` to `Z`, then `AA` and so on.
fn file_name(index: usize) -> String {
    let letter = char::from(b'A' + (index % 26) as u8);
    (index / 26).checked_sub(1).map_or(letter.to_string(), |before| format!("{}{letter}", file_name(before)))
}

/// Each command line is an initial state with all its arguments, so their sizes add up.
fn check_size(arguments: &[Argument]) -> Result<(), Error> {
    let (mut lines, mut mean) = (1.0, 0.0);
    for argument in arguments {
        if let Argument::Symbolic { min, max, length } = *argument {
            (lines, mean) = (
                lines * (max.saturating_sub(min) + 1) as f64,
                mean + (min + max) as f64 / 2.0 * (length + PER_ARGUMENT) as f64,
            );
        }
    }
    match (lines * mean) as u64 {
        ..=MOST_BYTES => Ok(()),
        bytes => Err(Error::Input(format!(
            "the {lines} command lines of --sym-args take {} MiB together, and the most is {}; lower MAX or N, or raise MIN",
            bytes >> 20,
            MOST_BYTES >> 20
        ))),
    }
}

pub fn invocations(target @ Target { options, .. }: Target) -> Result<Vec<Invocation>, Error> {
    let too_many = || Error::Input("--sym-args allows too many different command lines; narrow its MIN and MAX".into());
    check_size(&options.arguments)?;
    let mut lines = vec![vec![Text::Concrete(options.name.clone().into_bytes())]];
    for argument in &options.arguments {
        let (counts, text) = match *argument {
            Argument::Concrete(ref text) => (1..=1, Text::Concrete(text.clone())),
            Argument::Symbolic { max, .. } if max > MAX_ARGUMENTS => return Err(too_many()),
            Argument::Symbolic { min, max, length } => (min..=max, Text::Symbolic(length)),
        };
        if lines.len() * counts.clone().count() > MAX_INVOCATIONS {
            return Err(too_many());
        }
        let longer = |line: &Vec<Text>, count| [line.clone(), vec![text.clone(); count]].concat();
        lines = lines.iter().flat_map(|line| counts.clone().map(|count| longer(line, count))).collect();
    }
    let (count, size) = options.files;
    if count > MAX_ARGUMENTS {
        return Err(Error::Input(format!("--sym-files allows at most {MAX_ARGUMENTS} files")));
    }
    let files: Vec<_> = (0..count).map(|index| (file_name(index), size)).collect();
    let (environment, stdin) = (&options.environment, options.stdin);
    let mut tree = Tree::with_mounts(&options.mounts).map_err(Error::Input)?;
    target.program.executable().into_iter().for_each(|it| tree.add_executable(it));
    options.script.iter().flat_map(|script| &script.views).for_each(|folder| tree.add_view(folder));
    // Each symbolic variable may also be unset.
    if lines.len() << options.variables.len().min(32) > MAX_INVOCATIONS {
        return Err(Error::Input(
            "--sym-env and --sym-args allow too many different starts; make fewer variables symbolic".into(),
        ));
    }
    let invocation = |(arguments, unset): (Vec<Text>, usize)| Invocation {
        arguments,
        variables: options
            .variables
            .iter()
            .enumerate()
            .filter(|(index, _)| unset >> index & 1 == 0)
            .map(|it| it.1.clone())
            .collect(),
        environment: environment.clone(),
        stdin,
        files: files.clone(),
        tree: tree.clone(),
        interactive: false,
    };
    Ok((0..1 << options.variables.len())
        .flat_map(|unset| lines.iter().map(move |line| (line.clone(), unset)))
        .map(invocation)
        .collect())
}

/// The state at the entry of the program under test.
pub fn start(target: Target, image: &Image, invocation: &Invocation) -> Result<(State, Layout), Error> {
    let (mut state, layout) = State::start(image, invocation).map_err(|error| match error {
        StartError::NoEntry => Error::Fault("the program was linked without its entry point".into()),
        StartError::TooMuchInput => {
            Error::Input(format!("the symbolic input has more than {} bytes; ask for fewer", Path::MAX_INPUT))
        }
    })?;
    state.offer_programs(target.resources.programs.iter().map(|(path, _)| path.as_os_str().as_encoded_bytes()));
    Ok((state, layout))
}
