//! What a verdict is about, as far as the options say it.

use crate::render::count;
use anabranch_explore::Target;
use anabranch_results::BugKind;

pub const NO_INPUT: &str = "no symbolic input";

/// `call` is the function under test with its parameters, if there is one.
pub fn of_input(target: Target, arguments: &[[usize; 3]], call: Option<String>, has_harness: bool) -> Vec<String> {
    let options = target.options;
    let bytes = |size: usize| count(size as u64, "byte");
    let mut bounds = Vec::from_iter(call.map(|call| {
        if call.starts_with("up to ") || call.starts_with("the ") { call } else { format!("one call of {call}") }
    }));
    bounds.extend(has_harness.then(|| "the inputs that the program makes symbolic, under its assumptions".to_owned()));
    bounds.extend(arguments.iter().map(|&[least, most, length]| {
        let from = if least == most { String::new() } else { format!("{least} to ") };
        format!("{from}{} of up to {}", count(most as u64, "argument"), bytes(length))
    }));

    bounds.extend((options.stdin > 0).then(|| format!("exactly {} on stdin", bytes(options.stdin))));
    let (files, size) = options.files;
    bounds.extend((files > 0).then(|| format!("{} of exactly {}", count(files as u64, "file"), bytes(size))));
    bounds
        .extend(options.variables.iter().map(|(name, length)| format!("{name} unset, or of up to {}", bytes(*length))));
    let world = options.world;
    bounds.extend(world.peer_bytes.map(|most| format!("up to {} from each peer", bytes(most as usize))));
    bounds.extend(world.has_symbolic_clock.then(|| "any start of the clock from 1970 to 2105".to_owned()));
    bounds.extend(world.has_symbolic_randomness.then(|| "any random bytes".to_owned()));
    bounds.extend((world.failures > 0).then(|| {
        format!(
            "up to {}, each with one error, or moving one byte or all but one",
            count(world.failures.into(), "failing call")
        )
    }));
    let is_narrowed = !options.kept.is_empty() && !target.resources.seeds.is_empty();
    bounds.extend(is_narrowed.then(|| "the inputs of the corpus, with the bytes that stay concrete".to_owned()));
    if bounds.is_empty() {
        bounds.push(NO_INPUT.to_owned());
    }
    bounds.extend(options.merging.unwind.map(|bound| format!("loops and recursions of up to {bound} iterations")));
    let program = target.program;
    if program.executable().is_some() || program.functions.values().any(|it| it.user && program.is_lifted(it.signature))
    {
        let checks_heap = program.executable().is_none_or(|it| it.checks_heap);
        let heap =
            if checks_heap { "" } else { "the heap, since no symbol tells which code is glibc's malloc, or of " };
        let lacking = "the bounds of variables, uninitialised reads, leaks, overflows and shifts";
        bounds.push(format!("machine code has no check of {heap}what needs source: {lacking}"));
    }
    let unchecked: Vec<_> =
        options.disabled.iter().filter(|kind| kind.on_by_default()).map(|&it| BugKind::name(it)).collect();
    let suppresses_uninitialized = options.suppressions.iter().any(|it| it.kind == BugKind::Uninitialized);
    if options.script.is_none() && (suppresses_uninitialized || options.disabled.contains(&BugKind::Uninitialized)) {
        bounds.push("uninitialised bytes are zeros where they are not checked".to_owned());
    }
    bounds.extend((!unchecked.is_empty()).then(|| format!("no check of {}", unchecked.join(", "))));
    bounds
}
