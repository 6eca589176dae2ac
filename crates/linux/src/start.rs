//! The state in which a program starts, with its symbolic arguments, standard input and files.

use crate::attributes::Attributes;
use crate::descriptors::{Descriptors, O_WRONLY};
use crate::files::{Kind, Pipe, Time, Volume, name};
use crate::state::System;
use crate::{Output, State, Stream, Tree};
use anabranch_machine::{Bytes, Image, Path, Process};
use anabranch_pack::Pack;
use std::collections::BTreeMap;
use std::ops::Range;
use triomphe::Arc;

const AT_PAGESZ: u64 = linux_raw_sys::auxvec::AT_PAGESZ as u64;
pub const AUXILIARY: &[(u64, u64)] = &[(AT_PAGESZ, 4096)];

#[derive(Clone, Debug, PartialEq)]
pub enum Text {
    Concrete(Vec<u8>),
    /// Up to this many symbolic bytes.
    Symbolic(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// With `argv[0]`.
    pub arguments: Vec<Text>,
    pub environment: Vec<Vec<u8>>,
    /// The further variables whose values are symbolic, each with its greatest length.
    pub variables: Vec<(String, usize)>,
    /// The number of symbolic bytes on standard input.
    pub stdin: usize,
    /// The name and the size of each symbolic file in the working folder.
    pub files: Vec<(String, usize)>,
    pub tree: Tree,
    /// Whether the standard streams are the host's own.
    pub interactive: bool,
}

/// Where a model has the bytes of an initial state.
#[derive(Clone, Debug, Default, Pack)]
pub struct Layout {
    pub arguments: Vec<Bytes>,
    pub symbolic_arguments: Vec<Range<u32>>,
    pub variables: Vec<(String, Range<u32>)>,
    pub stdin: Range<u32>,
    pub files: Vec<(String, Range<u32>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartError {
    NoEntry,
    TooMuchInput,
}

impl Layout {
    /// The settings that are given, and then the symbolic ones.
    fn environment(&self, given: &[Vec<u8>], value: impl Fn(Range<u32>) -> Bytes) -> Vec<Bytes> {
        let setting = |(name, numbers): &(String, Range<u32>)| {
            let mut setting = Bytes::from(format!("{name}=").into_bytes());
            setting.append(&value(numbers.clone()));
            setting
        };
        given.iter().map(|variable| variable.clone().into()).chain(self.variables.iter().map(setting)).collect()
    }
}

impl State {
    pub fn start(image: &Image, invocation: &Invocation) -> Result<(Self, Layout), StartError> {
        let (mut path, mut layout) = (Path::default(), Layout::default());
        let mut fresh = |count: usize| path.fresh_bytes(count as u64).ok_or(StartError::TooMuchInput);
        for argument in &invocation.arguments {
            layout.arguments.push(match argument {
                Text::Concrete(text) => text.clone().into(),
                Text::Symbolic(length) => {
                    let (bytes, numbers) = fresh(*length)?;
                    layout.symbolic_arguments.push(numbers);
                    bytes
                }
            });
        }

        for (name, length) in &invocation.variables {
            layout.variables.push((name.clone(), fresh(*length)?.1));
        }
        let (data, numbers) = fresh(invocation.stdin)?;
        layout.stdin = numbers;
        let mut inputs = BTreeMap::new();
        for (text, size) in &invocation.files {
            let (data, numbers) = fresh(*size)?;
            inputs.insert(text, data);
            layout.files.push((text.clone(), numbers));
        }
        let mut tree = invocation.tree.clone();
        inputs.into_iter().for_each(|(text, data)| tree.add_input(text, data));
        // Text makes better tests than NULs do, which also hide from sanitizers what `scanf` and `fgets` wrote.
        for numbers in layout.files.iter().map(|(_, numbers)| numbers).chain([&layout.stdin]) {
            path.model.set_bytes(numbers.start, &vec![b'a'; numbers.len()]);
        }
        let Tree { mut files, working_folder } = tree;
        let input = Kind::Pipe(Pipe { data: Arc::new(data), fed_by_host: invocation.interactive, ..Pipe::default() });
        let streams = [input, Kind::Output(Stream::Stdout), Kind::Output(Stream::Stderr)];
        let [stdin, stdout, stderr] = streams.map(|kind| files.add(Volume::Nameless, kind, 0o600.into()));

        let environment = layout.environment(&invocation.environment, Bytes::inputs);
        let process = Process::new(image, &layout.arguments, &environment, AUXILIARY).ok_or(StartError::NoEntry)?;
        let (tasks, interactive) = (Default::default(), invocation.interactive);
        let mut system = System {
            files,
            descriptors: Descriptors::default(),
            attributes: Attributes::new(working_folder),
            tasks,
            elapsed: 0,
            symbolic_sleep: Time::new(0, 0),
            stdin,
            watchers: Vec::new(),
            interactive,
        };
        system.open(0, stdin, 0);
        system.open(1, stdout, O_WRONLY);
        system.open(2, stderr, O_WRONLY);
        Ok((Self { process, path, system: Arc::new(system), output: Output::default() }, layout))
    }

    /// Gives the arguments and the files their values on the model, in a state that has not executed anything.
    pub fn concretize_start(&mut self, image: &Image, layout: &Layout, environment: &[Vec<u8>]) {
        let model = &self.path.model;
        if !layout.symbolic_arguments.is_empty() || !layout.variables.is_empty() {
            let arguments: Vec<Bytes> = layout.arguments.iter().map(|it| it.eval(model).into()).collect();
            let environment = layout.environment(environment, |numbers| model.bytes(numbers).into());
            if let Some(process) = Process::new(image, &arguments, &environment, AUXILIARY) {
                self.process = process;
            }
        }
        for (text, numbers) in &layout.files {
            let (system, wanted) = (Arc::make_mut(&mut self.system), name(text.as_bytes()));
            let mut entries =
                system.files.directory(system.attributes.working_folder).into_iter().flat_map(|it| &it.entries);
            if let Some(inode) = entries.find(|entry| entry.name == wanted).map(|entry| entry.inode) {
                system.files.get_mut(inode).kind = Kind::File(Bytes::from(model.bytes(numbers.clone())).into());
            }
        }
    }
}
