//! The variables that kept states apart, by the names that the source has for them.

use anabranch_ir::{FuncId, GlobalId, LocalId, Pc, Program, Reg};
use anabranch_machine::{Image, Origin, Process, ValueLocation};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Naming a register is a search, so only this many places get one.
const MOST_NAMED: usize = 64;

pub struct HotVariable {
    pub name: String,
    /// The function that it belongs to, unless it is a global.
    pub function: Option<String>,
    /// How often it kept a state from merging.
    pub states: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Home {
    Register(FuncId, Pc, Reg),
    Global(GlobalId),
    Local(LocalId),
    Heap(Pc),
}

#[derive(Default)]
pub struct HotVariables(FxHashMap<Home, u64>);

impl HotVariables {
    pub fn note(&mut self, process: &Process, location: ValueLocation) {
        let home = match location {
            ValueLocation::Register { depth, register } => {
                let frame = process.backtrace().nth((process.depth() - depth) as usize);
                frame.map(|(function, pc)| Home::Register(function, pc, register))
            }
            ValueLocation::Memory { address, .. } => match process.object_at(address) {
                Some((_, Origin::Global(global))) => Some(Home::Global(global)),
                Some((_, Origin::Local(local))) => Some(Home::Local(local)),
                Some((_, Origin::Heap(site))) => Some(Home::Heap(site)),
                _ => None,
            },
        };
        home.into_iter().for_each(|home| *self.0.entry(home).or_default() += 1);
    }

    pub fn by_name(&self, image: &Image) -> Vec<HotVariable> {
        let mut homes: Vec<_> = self.0.iter().map(|(&home, &states)| (Reverse(states), home)).collect();
        homes.sort_unstable();
        let mut named = BTreeMap::new();
        for (Reverse(states), home) in homes.into_iter().take(MOST_NAMED) {
            name(image.program, home).into_iter().for_each(|name| *named.entry(name).or_default() += states);
        }
        let mut all: Vec<_> =
            named.into_iter().map(|((name, function), states)| HotVariable { name, function, states }).collect();
        all.sort_by_key(|variable| Reverse(variable.states));
        all
    }
}

fn name(program: &Program, home: Home) -> Option<(String, Option<String>)> {
    let function_at =
        |location| Some(program.texts[program.locations[location].function].clone()).filter(|it| !it.is_empty());
    Some(match home {
        Home::Register(function, pc, register) => {
            let function = &program.functions[function];
            let name = program.variable_in(function.body?, pc, register)?;
            (name.to_owned(), Some(program.texts[function.name].clone()))
        }
        Home::Global(global) => (program.texts[program.globals[global].name?].clone(), None),
        Home::Local(local) => {
            let local = &program.locals[local];
            (program.texts[local.name?].clone(), local.declared.and_then(function_at))
        }
        Home::Heap(site) => {
            let location = program.code_locations[site]
                .filter(|_| program.machine_code.iter().all(|it| it.listings.is_empty()))?;
            (format!("the block allocated on line {}", program.locations[location].line), function_at(location))
        }
    })
}
