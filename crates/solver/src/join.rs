//! The condition of two paths together: their common part, and the disjunction of their rests.

use crate::PathCondition;
use crate::diagram::{Diagram, Diagrams};
use crate::path::keep_tightest;
use anabranch_expr::{ByteSet, Expr};
use rustc_hash::FxHashSet;

pub struct Joined {
    pub condition: PathCondition,
    /// True on the inputs of the first path, and false on those of the second.
    pub selector: Expr,
}

fn all(constraints: &[&Expr]) -> Expr {
    constraints.iter().fold(Expr::bool(true), |all, next| all.and(next))
}

/// No input may satisfy both paths.
pub(crate) fn join(diagrams: &mut Diagrams, a: &PathCondition, b: &PathCondition) -> Joined {
    diagrams.begin();
    let common = a.common_prefix(b);
    let mut condition = a.prefix(common);
    let [mut ours, mut theirs] = [a, b].map(|path| path.since(common).collect::<Vec<_>>());

    diagrams.steps += (ours.len() + theirs.len()) as u64 / 2;

    // Each byte keeps the values that it has on either path, which is often all that there is to say.
    let mut bytes: Vec<u32> = ours.iter().chain(&theirs).filter_map(|it| it.single_input()).collect();
    bytes.sort_unstable();
    bytes.dedup();
    for &input in &bytes {
        let either = a.allowed(input) | b.allowed(input);
        if either != condition.allowed(input) {
            condition.push(diagrams.member(input, either));
        }
    }
    bytes.retain(|&input| a.allowed(input) != b.allowed(input));
    for rest in [&mut ours, &mut theirs] {
        rest.retain(|it| it.single_input().is_none());
        rest.reverse();
        keep_tightest(rest);
        rest.reverse();
    }
    if !ours.is_empty() && !theirs.is_empty() {
        let others: FxHashSet<&Expr> = theirs.iter().copied().collect();
        let shared: Vec<&Expr> = ours.extract_if(.., |it| others.contains(it)).collect();
        shared.iter().for_each(|&it| condition.push(it.clone()));
        let shared: FxHashSet<&Expr> = shared.into_iter().collect();
        theirs.retain(|it| !shared.contains(it));
    }

    let [our_bytes, their_bytes] = [a, b].map(|path| {
        let narrower = bytes.iter().filter(|&&input| path.allowed(input) != condition.allowed(input));
        narrower.map(|&input| diagrams.member(input, path.allowed(input))).collect::<Vec<_>>()
    });
    ours.splice(..0, &our_bytes);
    theirs.splice(..0, &their_bytes);

    let selector = selector([a, b], [&ours, &theirs]);
    match either(diagrams, [&ours, &theirs], &|input| condition.allowed(input)) {
        Some(Diagram::TRUE) => {}
        Some(diagram) if diagrams.is_exact(diagram) => condition.push(diagrams.condition(diagram)),
        _ => condition.push(all(&ours).or(&all(&theirs))),
    }
    Joined { condition, selector }
}

/// One constraint that tells the paths apart if there is one, and otherwise the shorter rest.
fn selector([a, b]: [&PathCondition; 2], [ours, theirs]: [&[&Expr]; 2]) -> Expr {
    if let Some(&only_ours) = ours.iter().find(|it| b.implies(it) == Some(false)) {
        return only_ours.clone();
    }
    if let Some(only_theirs) = theirs.iter().find(|it| a.implies(it) == Some(false)) {
        return only_theirs.not();
    }
    let size = |rest: &[&Expr]| rest.iter().map(|it| u64::from(it.tree_size())).sum::<u64>();
    if size(ours) <= size(theirs) { all(ours) } else { all(theirs).not() }
}

fn either(diagrams: &mut Diagrams, rests: [&[&Expr]; 2], allowed: &impl Fn(u32) -> ByteSet) -> Option<Diagram> {
    let [a, b] = rests.map(|rest| {
        // From the last byte back, each test of a byte adds one node.
        let (bytes, others) = rest.split_at(rest.partition_point(|it| it.single_input().is_some()));
        bytes.iter().rev().chain(others).try_fold(Diagram::TRUE, |all, constraint| {
            let diagram = diagrams.of(constraint);
            diagrams.and(diagram, all)
        })
    });
    let either = diagrams.or(a?, b?)?;
    diagrams.restrict(either, allowed)
}
