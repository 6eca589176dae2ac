//! The state in which a program starts, with its symbolic arguments, standard input and files.

use crate::descriptors::{Descriptors, O_WRONLY};
use crate::files::{Files, Kind, Pipe, name};
use crate::state::System;
use crate::{Output, State, Stream};
use anabranch_machine::{Bytes, Image, Path, Process};
use std::ops::Range;
use triomphe::Arc;

const AT_PAGESZ: u64 = 6;

#[derive(Clone, Debug)]
pub enum Text {
    Concrete(Vec<u8>),
    /// Up to this many symbolic bytes.
    Symbolic(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// With `argv[0]`.
    pub arguments: Vec<Text>,
    pub environment: Vec<Vec<u8>>,
    /// The number of symbolic bytes on standard input.
    pub stdin: usize,
    /// The name and the size of each symbolic file in the working folder.
    pub files: Vec<(String, usize)>,
    /// Whether the standard streams are the host's own.
    pub interactive: bool,
}

/// Where a model has the bytes of a launch.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub arguments: Vec<Bytes>,
    pub stdin: Range<u32>,
    pub files: Vec<(String, Range<u32>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartError {
    NoEntry,
    TooMuchInput,
}

impl State {
    pub fn start(image: &Image, launch: &Launch) -> Result<(Self, Layout), StartError> {
        let (mut path, mut layout) = (Path::default(), Layout::default());
        let mut fresh = |count: usize| path.fresh_bytes(count as u64).ok_or(StartError::TooMuchInput);
        for argument in &launch.arguments {
            layout.arguments.push(match argument {
                Text::Concrete(text) => text.clone().into(),
                Text::Symbolic(length) => fresh(*length)?.0,
            });
        }

        let (mut files, working_folder) = Files::new();
        let (data, numbers) = fresh(launch.stdin)?;
        layout.stdin = numbers;
        let stdin =
            files.add(Kind::Pipe(Pipe { data: Arc::new(data), consumed: 0, fed_by_host: launch.interactive }), 0o600);
        for (text, size) in &launch.files {
            let (data, numbers) = fresh(*size)?;
            files.create(working_folder, name(text.as_bytes()), Kind::File(data), 0o644);
            layout.files.push((text.clone(), numbers));
        }
        // Text makes better tests than NULs do, which also hide from sanitizers what `scanf` and `fgets` wrote.
        for number in layout.files.iter().flat_map(|(_, numbers)| numbers.clone()).chain(layout.stdin.clone()) {
            path.model.set(number, b'a');
        }
        let mut descriptors = Descriptors::default();
        descriptors.open(0, stdin, 0);
        descriptors.open(1, files.add(Kind::Output(Stream::Stdout), 0o600), O_WRONLY);
        descriptors.open(2, files.add(Kind::Output(Stream::Stderr), 0o600), O_WRONLY);

        let environment: Vec<Bytes> = launch.environment.iter().map(|variable| variable.clone().into()).collect();
        let process =
            Process::new(image, &layout.arguments, &environment, &[(AT_PAGESZ, 4096)]).ok_or(StartError::NoEntry)?;
        let (signals, interactive) = (Default::default(), launch.interactive);
        let system =
            System { files, descriptors, working_folder, umask: 0o022, signals, elapsed: 0, stdin, interactive };
        Ok((Self { process, path, system: Arc::new(system), output: Output::default() }, layout))
    }
}
