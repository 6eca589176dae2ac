//! A test's world, as `guest/forcing/forcing.h` reads it.

use crate::forcing;
use anabranch_results::{BugKind, Outcome, Sequel, Step, Test};

const FREES_AT_END: u64 = 1;
const HAS_CLOCK: u64 = 2;
const IS_IDLE: u64 = 4;

/// The steps that a native run can be held to. One that it has no point for leaves its sequel to the step before.
fn forced_steps(schedule: &[Step]) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for step in schedule {
        match steps.last_mut() {
            _ if step.points > 0 => steps.push(step.clone()),
            Some(last) => last.then = step.then.or(last.then),
            None => {}
        }
        if step.then == Some(Sequel::Unforced) {
            break;
        }
    }
    steps
}

/// `layers` has three words for each.
pub(crate) fn encode(test: &Test, layers: &[u8]) -> Vec<u8> {
    let (world, steps) = (&test.world, forced_steps(&test.world.schedule));
    let flag = |is_set: bool, flag: u64| if is_set { flag } else { 0 };
    let is_idle = test.outcome == Outcome::Idle;
    let frees = is_idle || test.outcome.bug().is_some_and(|bug| matches!(bug.kind, BugKind::Hang | BugKind::DataRace));
    let failures: Vec<_> = world.failures.iter().filter(|it| it.number > 0 || it.transfer.is_some()).collect();
    let (mut peers, mut pieces, mut bytes) = (Vec::new(), Vec::new(), Vec::new());
    for peer in &world.sockets {
        peers.extend([bytes.len(), peer.hex.len(), pieces.len(), peer.pieces.len()].map(|it| it as u64));
        pieces.extend(peer.pieces.iter().map(|&it| u64::from(it)));
        bytes.extend(&peer.hex);
    }
    let flags = flag(frees, FREES_AT_END) | flag(world.clock.is_some(), HAS_CLOCK) | flag(is_idle, IS_IDLE);
    let mut words = vec![flags, world.clock.unwrap_or(0).into()];
    let counts = [
        steps.len(),
        failures.len(),
        world.sockets.len(),
        pieces.len(),
        layers.len() / 24,
        bytes.len(),
        world.random.len(),
    ];
    words.extend(counts.map(|count| count as u64));
    for Step { thread, points, result, elapsed, creates, then, .. } in steps {
        let sequel = flag(then == Some(Sequel::Alone), 4) | flag(then == Some(Sequel::Unforced), 8);
        let flags = flag(result.is_some(), 1) | flag(elapsed.is_some(), 2) | sequel;
        words.extend([
            thread.into(),
            points.into(),
            flags,
            result.unwrap_or(0) as u64,
            elapsed.unwrap_or(0),
            creates.unwrap_or(0).into(),
        ]);
    }
    for failure in failures {
        let (call, it) = (forcing::names().position(|name| name == failure.call), failure.transfer.unwrap_or_default());
        words.extend([call.map_or(u64::MAX, |call| call as u64), failure.number.into(), failure.errno as u64]);
        words.extend([it.descriptor.into(), it.is_write.into(), it.offset, it.length]);
    }
    let words = words.into_iter().chain(peers).chain(pieces).flat_map(u64::to_le_bytes);
    words.chain(layers.iter().copied()).chain(bytes).chain(world.random.iter().copied()).collect()
}
