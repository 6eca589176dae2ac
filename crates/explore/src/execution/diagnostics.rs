//! A bug as a user reads it: places in the source instead of positions in the code.

use anabranch_ir::{FuncId, Location, LocationId, Pc, Program};
use anabranch_machine::{self as machine, Process, Site};
use anabranch_results::{Bug, Frame, Note};

/// The most frames of a stack that are kept.
const MAX_FRAMES: usize = 64;

fn instruction_at(program: &Program, location: &Location) -> Option<String> {
    let listing = program.machine_code.as_ref()?.listings.get(&location.file)?;
    let bytes = listing.bytes.get(location.line.checked_sub(listing.start)? as usize..)?;
    Some(anabranch_x86::disassemble(&anabranch_x86::decode(bytes, location.line.into())?))
}

/// The frames of a location: the inlined ones, and then the function's own.
fn frames_at(program: &Program, location: LocationId) -> impl Iterator<Item = Frame> {
    let chain =
        std::iter::successors(Some(program.locations[location]), |inner| Some(program.locations[inner.inlined_at?]));
    chain.take(MAX_FRAMES).map(|location| {
        let (file, function) = (&program.files[location.file], program.texts[location.function].clone());
        match file.user {
            true => Frame {
                function,
                file: Some(file.name.clone()),
                line: location.line,
                column: location.column,
                instruction: instruction_at(program, &location),
            },
            false => Frame { function, ..Frame::default() },
        }
    })
}

fn frames(program: &Program, function: FuncId, pc: Pc) -> Vec<Frame> {
    let function = &program.functions[function];
    // Code that the compiler made up has no line of its own, and is charged to the line before it.
    let start = function.body.map_or(pc, |body| body.start).as_u32();
    let mut locations = (start..=pc.as_u32()).rev().filter_map(|pc| program.code_locations[Pc::from_u32(pc)]);
    match locations
        .find(|&it| program.locations[it].line != 0 || instruction_at(program, &program.locations[it]).is_some())
        .filter(|_| function.user)
    {
        Some(location) => frames_at(program, location).collect(),
        None => vec![Frame { function: program.texts[function.name].clone(), ..Frame::default() }],
    }
}

/// The call stack from the top down, as far as it is kept. It ends with the outermost frame of the user's.
fn stack(program: &Program, process: &Process) -> Vec<Frame> {
    let mut calls: Vec<_> = process.backtrace().take(MAX_FRAMES).collect();
    if let Some(outermost) = calls.iter().rposition(|&(function, _)| program.functions[function].user) {
        calls.truncate(outermost + 1);
    }
    calls.into_iter().flat_map(|(function, pc)| frames(program, function, pc)).collect()
}

/// Where in the user's code a process stands, as `file:line`.
pub fn whereabouts(program: &Program, process: &Process) -> Option<String> {
    let (function, pc) = process.backtrace().find(|&(function, _)| program.functions[function].user)?;
    frames(program, function, pc).iter().find_map(Frame::place)
}

pub fn line_at(program: &Program, pc: Pc) -> Option<String> {
    frames(program, program.function_at(pc)?, pc).iter().find_map(Frame::place)
}

pub fn place_at(program: &Program, pc: Pc) -> Option<(String, u32)> {
    frames(program, program.function_at(pc)?, pc).into_iter().find_map(|frame| Some((frame.file?, frame.line)))
}

pub fn describe(program: &Program, process: &Process, bug: machine::Bug) -> Bug {
    let mut stack = match bug.site.and_then(|pc| Some((program.function_at(pc)?, pc))) {
        Some((function, pc)) => frames(program, function, pc),
        None => stack(program, process),
    };
    if let Some((frame, position)) = stack.first_mut().filter(|frame| frame.file.is_some()).zip(bug.position) {
        (frame.line, frame.column) = position;
    }
    let place = stack.iter().find(|frame| frame.file.is_some()).cloned().unwrap_or_default();
    let notes = bug.notes.into_iter().filter_map(|note| {
        let frames = match note.site {
            Site::Code(pc) => frames(program, program.function_at(pc)?, pc),
            Site::Declaration(location) => frames_at(program, location).collect(),
        };
        let frame = frames.into_iter().find(|frame| frame.file.is_some())?;
        Some(Note { message: format!("{} here", note.message), frame: Some(frame) })
    });
    let (file, line, column) = (place.file.unwrap_or_default(), place.line, place.column);
    Bug {
        column,
        stack,
        notes: notes.collect(),
        hidden_because: bug.hidden_because,
        ..Bug::new(bug.kind, file, line, bug.message)
    }
}
