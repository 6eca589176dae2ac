//! Blocks, edges and entries.

use super::registers::State;
use super::{Entry, FLAGS, Tracking, Translator};
use crate::abi::Context;
use anabranch_coverage::Mark;
use anabranch_ir::{EdgeId, Inst, Operand, Pc, Successor, SwitchId};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_entity::EntityRef;
use cranelift_frontend::Switch;
use rustc_hash::FxHashMap;
use std::mem::offset_of;

#[derive(Clone, Copy)]
pub struct Join {
    block: Block,
    /// Whether a loop comes back to it.
    is_head: bool,
}

/// How the translation of a block of Cranelift's begins.
pub enum Way {
    Join(usize),
    Edge(Successor),
}

impl Translator<'_, '_> {
    /// The instructions that can follow the last of a block in compiled code, each as often as the code leads there.
    fn ways_out(&self, last: Pc) -> Vec<Pc> {
        let mut successors = Vec::new();
        self.program.branch_targets(last, |successor| successors.push(successor));
        successors.sort_by_key(|successor| successor.edge);
        successors.dedup();
        match self.program.code[last] {
            Inst::Goto { to } => vec![to],
            inst if !inst.is_terminator() => vec![last.next()],
            _ => successors.iter().filter(|it| self.profile.edge(it.edge).is_some()).map(|it| it.to).collect(),
        }
    }

    /// The interpreter runs a landing itself, but a loop that follows one gets its entry.
    fn find_joins(&mut self) {
        let blocks = &self.graph.blocks;
        let (mut ways_in, mut is_head) = (vec![0; blocks.len()], vec![false; blocks.len()]);
        let (mut is_reached, mut pending) = (vec![false; blocks.len()], vec![0]);
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut is_reached[index], true) {
                continue;
            }
            let last = blocks[index].last();
            for next in self.ways_out(last).into_iter().map(|pc| self.graph.block_at(pc)) {
                (ways_in[next], is_head[next]) = (ways_in[next] + 1, is_head[next] || next <= index);
                pending.push(next);
            }
            pending.extend(self.program.landing(last).map(|landing| self.graph.block_at(landing.to)));
        }
        for (index, block) in blocks.iter().enumerate() {
            let is_join = index == 0 || ways_in[index] > 1 || is_head[index];
            self.joins.push(is_join.then(|| Join { block: self.builder.create_block(), is_head: is_head[index] }));
            if index == 0 || is_head[index] {
                self.translated.entries.push(Entry { pc: block.start, block: index });
            }
        }
        self.translated.entries.sort_by_key(|entry| entry.pc);
    }

    pub(super) fn translate_body(&mut self, entry: Value) {
        self.find_joins();
        let (resumed, called) = (self.cold_block(), self.builder.create_block());
        self.builder.ins().brif(entry, resumed, &[], called, &[]);
        self.builder.switch_to_block(called);
        self.make_frame();
        self.continue_at(self.graph.body.start);

        self.builder.switch_to_block(resumed);
        let mut switch = Switch::new();
        for (number, entry) in (1..).zip(&self.translated.entries) {
            self.joins[entry.block].iter().for_each(|join| switch.set_entry(number, join.block));
        }
        switch.emit(self.builder, entry, called);

        for index in (0..self.joins.len()).rev() {
            let state = || State::at(self.graph.blocks[index].start, self.analysis.uninit[index].clone());
            self.pending.extend(self.joins[index].map(|join| (join.block, Way::Join(index), state())));
        }
        while let Some((block, way, state)) = self.pending.pop() {
            self.builder.switch_to_block(block);
            self.state = state;
            let mut next = match way {
                Way::Edge(successor) => self.take(successor),
                Way::Join(index) => {
                    if self.joins[index].is_some_and(|join| join.is_head) {
                        self.check_fuel();
                    }
                    Some(index)
                }
            };
            while let Some(index) = next {
                next = self.translate_block(index).unwrap_or_else(|| {
                    self.exit_now();
                    None
                });
            }
        }
    }

    pub(super) fn check_fuel(&mut self) {
        let fuel = self.builder.ins().get_pinned_reg(I64);
        let is_out = self.builder.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, fuel, 0);
        self.exit_if(is_out);
    }

    /// Returns the block that continues it, if one does. The outer `None` means that the code must exit.
    fn translate_block(&mut self, index: usize) -> Option<Option<usize>> {
        let (block, program) = (&self.graph.blocks[index], self.program);
        block.pcs().filter(|&pc| !program.code[pc].is_terminator()).try_for_each(|pc| self.instruction(pc))?;
        let pc = block.last();
        self.translated.instructions += 1;
        Some(match program.code[pc] {
            Inst::Goto { to } => self.continue_at(to),
            Inst::Jump { to, edge } => self.profile.edge(edge).map(|_| self.take(Successor { to, edge }))?,
            Inst::Branch { condition, yes, no, edge } => self.branch(pc, [yes, no], edge, |it| it.read(condition))?,
            Inst::BranchIf { predicate, bits, a, b, yes, no, edge } => {
                self.branch(pc, [yes, no], edge, |it| it.compare(predicate, bits, a, b))?
            }
            Inst::Switch { bits, value, table } if bits.0 <= 64 => self.switch(pc, value, table).map(|()| None)?,
            Inst::Return { count, edge, .. } => self.return_values(pc, count as usize, edge).map(|()| None)?,
            inst if inst.is_terminator() => return None,
            _ => self.continue_at(pc.next()),
        })
    }

    /// Returns the block at `pc` if it is to be translated next, and otherwise jumps to it.
    fn continue_at(&mut self, pc: Pc) -> Option<usize> {
        let index = self.graph.block_at(pc);
        let Some(join) = self.joins[index] else { return Some(index) };
        self.flush(self.analysis.live_before(pc));
        self.spend_fuel();
        self.builder.ins().jump(join.block, &[]);
        None
    }

    fn take(&mut self, Successor { to, edge }: Successor) -> Option<usize> {
        self.pass(edge);
        if matches!(self.profile.edge(edge), Some(Tracking::Count(_))) {
            self.checkpoint(to);
        }
        self.continue_at(to)
    }

    /// The block that takes an edge later, or else the exit.
    fn side(&mut self, successor: Successor) -> Block {
        if self.profile.edge(successor.edge).is_none() {
            return self.exit();
        }
        let block = self.builder.create_block();
        self.pending.push((block, Way::Edge(successor), self.state.clone()));
        block
    }

    fn branch(
        &mut self,
        pc: Pc,
        [yes, no]: [Pc; 2],
        edge: EdgeId,
        condition: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Option<usize>> {
        // Both sides would store the same registers.
        if [edge, edge.next()].into_iter().all(|edge| self.profile.edge(edge).is_some()) {
            self.checkpoint(pc);
        }
        let condition = condition(self)?;
        let [no, yes] = [(no, edge.next()), (yes, edge)].map(|(to, edge)| self.side(Successor { to, edge }));
        self.builder.ins().brif(condition, yes, &[], no, &[]);
        Some(None)
    }

    fn switch(&mut self, pc: Pc, value: Operand, table: SwitchId) -> Option<()> {
        self.checkpoint(pc);
        let (value, table, mut switch) = (self.read(value)?, &self.program.switches[table], Switch::new());
        let mut sides = FxHashMap::default();
        let mut side =
            |it: &mut Self, successor: Successor| *sides.entry(successor.edge).or_insert_with(|| it.side(successor));
        let (default, mut counted) = (side(self, table.default), Vec::new());
        for (index, &(case, successor)) in (0..).zip(&table.cases) {
            let mut block = side(self, successor);
            if let Some(first) = self.profile.condition(pc).filter(|_| self.profile.edge(successor.edge).is_some()) {
                let own = self.builder.create_block();
                counted.push((own, first + index, std::mem::replace(&mut block, own)));
            }
            switch.set_entry(case, block);
        }
        switch.emit(self.builder, value, default);
        for (own, counter, side) in counted {
            self.builder.switch_to_block(own);
            self.count(counter, None);
            self.builder.ins().jump(side, &[]);
        }
        Some(())
    }

    /// Increments a counter, or the one that lies `index` beyond it.
    pub(super) fn count(&mut self, counter: u32, index: Option<Value>) {
        let first = self.int((self.addresses.counters + counter as usize) as u64);
        let address = index.map_or(first, |index| self.builder.ins().iadd(first, index));
        let count = self.builder.ins().load(I8, FLAGS, address, 0);
        let count = self.builder.ins().iadd_imm_u(count, 1);
        self.builder.ins().store(FLAGS, count, address, 0);
    }

    /// A mark may be recorded twice, so only a counter needs a checkpoint afterwards.
    pub(super) fn pass(&mut self, edge: EdgeId) {
        self.state.instructions += u64::from(self.program.edges[edge].instructions.max(1));
        match self.profile.edge(edge) {
            Some(Tracking::Count(counter)) => self.count(counter, None),
            Some(Tracking::Mark) => {
                let context = self.address_in_context(0);
                let marks = self.builder.ins().load(I64, FLAGS, context, offset_of!(Context, marks) as i32);
                let epoch = self.builder.ins().load(I32, FLAGS, context, offset_of!(Context, epoch) as i32);
                let place = edge.index() * size_of::<Mark>() + offset_of!(Mark, stamp);
                let stamp = self.builder.ins().load(I32, FLAGS, marks, place as i32);
                let is_due = self.builder.ins().icmp(IntCC::UnsignedLessThan, stamp, epoch);
                self.rarely(is_due, |it| {
                    let edge = it.int(edge.as_u32().into());
                    it.call_slow_path(it.addresses.record, [edge, edge]);
                    None
                });
            }
            Some(Tracking::Nothing) | None => {}
        }
    }
}
