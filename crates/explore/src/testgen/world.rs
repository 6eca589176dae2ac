//! The hidden inputs of a path, as a test has them.

use crate::execution::diagnostics::place_at;
use anabranch_ir::Program;
use anabranch_linux::{Layout, call_name};
use anabranch_machine::{self as machine, Action, Path, name_of};
use anabranch_results::{Failure, Peer, Step, World};

fn words(program: &Program, step: &machine::Step) -> String {
    use Action::*;
    let object = step.object.map_or("an object".to_owned(), |(origin, offset)| match offset {
        0 => name_of(program, origin),
        _ => format!("offset {offset} of {}", name_of(program, origin)),
    });
    let verb = match step.action {
        _ if let Some(child) = step.creates => return format!("creates thread {child}"),
        Start => return "starts".into(),
        Compute => return "computes on".into(),
        Join => return "joins a thread".into(),
        Call(number) if step.is_spurious => return format!("returns from {} for no reason", call_name(number)),
        Call(number) if call_name(number) == "exit_group" => return "exits".into(),
        Call(number) => return format!("calls {}", call_name(number)),
        _ if step.is_spurious => "wakes for no reason from",
        _ if step.result.is_some() => "gives up waiting for",
        Lock | LibraryLock | StreamLock | OutputLock => "locks",
        ReadLock => "read-locks",
        Unlock | ReadUnlock | LibraryUnlock | StreamUnlock => "unlocks",
        Wait => "waits for",
        Wake => "wakes from",
        Signal => "signals",
        Broadcast => "broadcasts",
        Take => "takes from",
        Post => "posts to",
        Arrive => "arrives at",
        Leave => "leaves",
        Once | FinishOnce => "tries",
        Inspect => "looks at",
        Destroy => "destroys",
        Load => "loads",
        Store => "stores to",
        Update => "updates",
    };
    format!("{verb} {object}")
}

pub fn of(program: &Program, layout: &Layout, path: &Path) -> World {
    let until_nul = |bytes: Vec<u8>| bytes.into_iter().take_while(|&byte| byte != 0).collect();
    let env = layout
        .variables
        .iter()
        .map(|(name, numbers)| (name.clone(), until_nul(path.values(numbers.clone()))))
        .collect();
    let Some(history) = &path.history else { return World { env, ..World::default() } };
    let step = |it: &machine::Step| {
        let &machine::Step { thread, points, result, elapsed, creates, then, .. } = it;
        let (file, line) = place_at(program, it.site).filter(|_| it.action != Action::Start).unwrap_or_default();
        Step { thread, action: words(program, it), file, line, points, result, elapsed, creates, then }
    };
    let failure = |(failure, site): &(Failure, _)| {
        let (file, line) = place_at(program, *site).unwrap_or_default();
        Failure { file, line, ..failure.clone() }
    };
    // One that has not closed yet has more to send, which the program never reads.
    let peer = |it: &machine::Peer| {
        let end = if it.has_closed { it.bytes.start + it.pieces.iter().sum::<u32>() } else { it.bytes.end };
        Peer { hex: path.values(it.bytes.start..end), pieces: it.pieces.clone() }
    };
    World {
        schedule: history.steps.oldest_first().map(step).collect(),
        failures: history.failures.iter().map(failure).collect(),
        sockets: history.peers.iter().map(peer).collect(),
        clock: history.clock.and_then(|first| path.values(first..first + 4).try_into().ok()).map(u32::from_le_bytes),
        random: history.random.iter().flat_map(|numbers| path.values(numbers.clone())).collect(),
        env,
    }
}
