//! The initial states: one for each seed, and one for each way in which the options let the program be invoked.

pub mod invocations;
mod seeds;

use crate::execution::{ExecutionState, OtherSeeds};
use crate::options::Target;
use anabranch_expr::Model;
use anabranch_linux::{Invocation, Layout};
use anabranch_machine::Image;
use anabranch_pack::Pack;
use anabranch_runtime::Error;
use anabranch_runtime::header::stable_hash;
use std::borrow::Cow;

#[derive(Default, Pack)]
pub struct InitialStates {
    /// Before the first instruction, or after an interpreter's start-up. Those of the seeds come first.
    pub states: Vec<ExecutionState>,
    /// Where the parts of each one's input lie among the symbolic bytes.
    pub layouts: Vec<Layout>,
    /// For each, the first one that has just the same inputs.
    pub representatives: Vec<u32>,
}

impl InitialStates {
    pub fn new(target: Target, image: &Image) -> Result<Self, Error> {
        let (declared, seeds) = (invocations::invocations(target)?, &target.resources.seeds);
        let (mut all, mut shapes) = (Self::default(), Vec::<(Invocation, u32)>::new());
        let seeded = seeds.iter().map(|seed| (seeds::invocation_for(seed, &declared), Some(seed)));
        // With bytes kept, the seeds alone are the bounds.
        let is_narrowed = !target.options.kept.is_empty() && !seeds.is_empty();
        for (invocation, seed) in seeded.chain(declared.iter().filter(|_| !is_narrowed).map(|it| (it.clone(), None))) {
            let mut known = shapes.iter().filter(|_| !is_narrowed && !seeds.is_empty());
            let first = known.find(|it| seeds::has_shape_of(&it.0, &invocation)).map(|it| it.1);
            let (is_spare, number) = (first.is_some(), all.states.len() as u32);
            if is_spare && seed.is_none() {
                continue;
            }
            let (mut state, layout) = invocations::start(target, image, &invocation)?;
            seed.into_iter().for_each(|seed| seeds::set_model(seed, target, &invocation, &mut state, &layout));
            let state = ExecutionState::new(state, number);
            all.states.push(ExecutionState { is_seeded: seed.is_some(), is_spare, ..state });
            all.layouts.push(layout);
            all.representatives.push(first.unwrap_or(number));
            shapes.extend(Some((invocation, number)).filter(|_| !is_spare));
        }
        Ok(all)
    }

    pub fn copy(&mut self, initial: u32) -> ExecutionState {
        self.states[initial as usize].copy()
    }

    /// Copies of those that are their own representatives, each with the seeds of the ones that it represents.
    pub fn roots(&mut self) -> Vec<ExecutionState> {
        let mut seeds = vec![Vec::new(); self.states.len()];
        for (state, &first) in self.states.iter().zip(&self.representatives).filter(|(state, _)| state.is_spare) {
            seeds[first as usize].push(state.state.path.model.clone());
        }
        let roots = self.states.iter_mut().zip(seeds).filter(|(state, _)| !state.is_spare);
        roots.map(|(state, seeds)| ExecutionState { other_seeds: OtherSeeds::new(seeds, 0), ..state.copy() }).collect()
    }

    /// That of an initial state, with another length of stdin if there is one. Nothing but a harness's bytes may follow it.
    pub fn layout(&self, initial: u32, stdin: Option<u32>) -> Cow<'_, Layout> {
        let layout = &self.layouts[initial as usize];
        stdin.map_or(Cow::Borrowed(layout), |length| {
            Cow::Owned(Layout { stdin: layout.stdin.start..layout.stdin.start + length, ..layout.clone() })
        })
    }

    /// A copy that has no input but this one.
    pub fn with_input(&mut self, initial: u32, model: Model) -> ExecutionState {
        let mut copy = self.copy(initial);
        copy.state.path.model = model;
        copy.state.path.follow_model();
        copy
    }

    /// Random values for so many bytes, but for those that the initial state has fixed.
    pub fn random_model(&self, initial: u32, bytes: u32, rng: &mut fastrand::Rng) -> Model {
        let path = &self.states[initial as usize].state.path;
        let mut model = path.model.clone();
        (0..bytes).for_each(|input| model.set(input, path.condition.allowed(input).only().unwrap_or(rng.u8(..))));
        model
    }

    /// A hash of a layout. An input means the same to all initial states that have the same one.
    pub fn shape(&self, initial: u32, stdin: Option<u32>) -> u64 {
        let layout = self.layout(initial, stdin);
        let ranges = layout
            .symbolic_arguments
            .iter()
            .chain(layout.variables.iter().map(|it| &it.1))
            .chain([&layout.stdin])
            .chain(layout.files.iter().map(|it| &it.1));
        let numbers = ranges
            .map(|range| range.end)
            .chain([layout.arguments.len() as u32])
            .chain(layout.variables.iter().flat_map(|it| it.0.bytes().map(u32::from)));
        stable_hash(numbers.flat_map(u32::to_le_bytes))
    }
}
