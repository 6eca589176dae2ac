//! Which of a function's registers are live, and which may be uninitialised.
//!
//! An uninitialised register is no reason to exit while it is only moved. It has a *tag*, a second word that says
//! where its value comes from, and that is 0 once it holds a number.

use anabranch_ir::graph::{Graph, Liveness};
use anabranch_ir::{Body, FuncId, Inst, Pc, Program, Reg};
use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, PartialEq)]
pub struct Registers(SmallVec<[u64; 2]>);

impl Registers {
    fn none(body: Body) -> Self {
        Self(smallvec![0; (body.registers as usize).div_ceil(64)])
    }

    pub fn has(&self, reg: Reg) -> bool {
        self.0[reg.index() / 64] >> (reg.index() % 64) & 1 == 1
    }

    pub fn set(&mut self, reg: Reg, is_member: bool) {
        let (word, bit) = (&mut self.0[reg.index() / 64], reg.index() % 64);
        *word = *word & !(1 << bit) | u64::from(is_member) << bit;
    }

    fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, more)| *word |= more);
    }

    pub fn iter(&self) -> impl Iterator<Item = Reg> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| Reg::new(64 * index + rest.trailing_zeros() as usize))
        })
    }
}

pub struct Analysis {
    pub body: Body,
    /// Before each instruction.
    live: Vec<Registers>,
    /// Whether no register ever counts as dead.
    keeps_all: bool,
    /// Before each block.
    pub uninit: Vec<Registers>,
    /// Those that are uninitialised anywhere. Whenever one of them is stored, so is its tag.
    pub tagged: Registers,
}

impl Analysis {
    pub fn new(program: &Program, function: FuncId, graph: &Graph, keeps_all: bool) -> Self {
        let (body, liveness) = (graph.body, Liveness::new(program, function, graph, keeps_all));
        let mut live = vec![Registers::none(body); body.pcs().count()];
        for block in &graph.blocks {
            let mut set = Registers::none(body);
            for (index, size) in liveness.at(program, graph, block.last(), false).into_iter().enumerate() {
                set.set(Reg::new(index), size.is_some());
            }
            for pc in block.pcs().rev() {
                if pc != block.last() && !keeps_all {
                    program.definitions(pc, |reg| set.set(reg, false));
                    program.uses(pc, |reg| set.set(reg, true));
                }
                live[pc.index() - body.start.index()] = set.clone();
            }
        }
        let uninit = vec![Registers::none(body); graph.blocks.len()];
        let mut analysis = Self { body, live, keeps_all, uninit, tagged: Registers::none(body) };
        while analysis.spread_uninit(program, graph) {}
        analysis
    }

    /// Returns whether another pass is needed.
    fn spread_uninit(&mut self, program: &Program, graph: &Graph) -> bool {
        let mut has_changed = false;
        for (index, block) in graph.blocks.iter().enumerate() {
            let mut set = self.uninit[index].clone();
            for pc in block.pcs() {
                let is_uninit = match program.code[pc] {
                    Inst::Move { src, .. } => src.reg().is_some_and(|src| set.has(src)),
                    inst => matches!(inst, Inst::Uninit { .. }),
                };
                program.definitions(pc, |reg| {
                    set.set(reg, is_uninit);
                    self.tagged.set(reg, is_uninit || self.tagged.has(reg));
                });
            }
            for &next in &block.successors {
                let before = self.uninit[next].clone();
                self.uninit[next].add(&set);
                has_changed |= next <= index && before != self.uninit[next];
            }
        }
        has_changed
    }

    pub fn live_before(&self, pc: Pc) -> &Registers {
        &self.live[pc.index() - self.body.start.index()]
    }

    /// While the call at `pc` is under way.
    pub fn live_during(&self, program: &Program, pc: Pc) -> Registers {
        let mut live = Registers::none(self.body);
        program.successors(pc, |next| live.add(self.live_before(next)));
        program.definitions(pc, |reg| live.set(reg, self.keeps_all));
        live
    }

    /// The words of a frame: its registers, and then their tags.
    pub fn words(&self) -> usize {
        2 * self.body.registers as usize
    }
}
