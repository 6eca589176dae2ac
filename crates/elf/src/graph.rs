//! Recovers the control flow of one function, by following its jumps.

use crate::module::Module;
use crate::tables::Sweep;
use anabranch_ir::References;
use anabranch_x86::iced::{FlowControl, Instruction, Mnemonic, OpKind};
use std::collections::{BTreeMap, BTreeSet};

/// A function that has more is cut short, and the rest of it is interpreted.
const MOST_INSTRUCTIONS: usize = 1 << 17;
/// A call of one of these returns a second time, by a jump from elsewhere.
const RETURNING_TWICE: [&str; 5] = ["setjmp", "sigsetjmp", "getcontext", "swapcontext", "vfork"];

/// Instructions by their addresses, each with its successors.
type Reached = BTreeMap<u64, (Instruction, Vec<u64>)>;

#[derive(Default)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    /// The blocks of this function that can come next. Any other target leaves the function.
    pub successors: Vec<u64>,
    /// How many edges lead here, with one for each entry.
    pub predecessors: usize,
    /// The flags that may be read before they are written.
    pub live_flags: u32,
}

pub struct Graph {
    pub blocks: BTreeMap<u64, Block>,
    /// Where the function is entered other than at its start.
    pub inner_entries: BTreeSet<u64>,
}

/// The word that a stub of the procedure linkage table jumps through, if that is what lies at an address.
pub fn linkage_slot(module: &Module, address: u64) -> Option<u64> {
    let first = module.instruction_at(address)?;
    let jump = if first.mnemonic() == Mnemonic::Endbr64 { module.instruction_at(first.next_ip())? } else { first };
    let slot = (jump.is_jmp_near_indirect() && jump.is_ip_rel_memory_operand()).then(|| jump.memory_displacement64());
    slot.filter(|slot| module.imported.contains_key(slot) || module.relocated.contains_key(slot))
}

pub struct Search<'m> {
    pub module: &'m Module<'m>,
    pub entry: u64,
    pub references: &'m References,
    /// The functions whose code is never run.
    pub is_replaced: &'m dyn Fn(u64) -> bool,
}

impl Search<'_> {
    fn returns_twice(&self, call: &Instruction) -> bool {
        let slot = if call.is_call_near() {
            linkage_slot(self.module, call.near_branch_target())
        } else {
            Some(call.memory_displacement64())
        };
        let name =
            slot.and_then(|it| self.module.imported.get(&it)).or(self.module.names.get(&call.near_branch_target()));
        name.is_some_and(|it| RETURNING_TWICE.contains(&it.trim_start_matches('_')))
    }

    /// The instructions of this function that can follow one.
    fn successors(&self, instruction: &Instruction, sweep: Option<&Sweep>) -> Vec<u64> {
        let (next, target) = (instruction.next_ip(), instruction.near_branch_target());
        let is_external = self.references.range(instruction.ip()..next).next().is_some();
        let mut all = match instruction.flow_control() {
            FlowControl::ConditionalBranch if is_external => vec![next],
            FlowControl::ConditionalBranch => vec![target, next],
            FlowControl::UnconditionalBranch if is_external || target != self.entry && self.module.is_start(target) => {
                Vec::new()
            }
            FlowControl::UnconditionalBranch => vec![target],
            FlowControl::IndirectBranch => sweep.iter().flat_map(|it| it.targets(instruction.ip())).collect(),
            // After the last call of a function comes another function.
            FlowControl::Call | FlowControl::IndirectCall
                if instruction.mnemonic() == Mnemonic::Call
                    && self.module.extent_at(instruction.ip()).is_some_and(|it| it.1.end <= next) =>
            {
                Vec::new()
            }
            FlowControl::Return | FlowControl::Exception => Vec::new(),
            _ if matches!(instruction.mnemonic(), Mnemonic::Hlt | Mnemonic::Int3) => Vec::new(),
            _ if repeats(instruction) => vec![instruction.ip(), next],
            _ => vec![next],
        };
        all.retain(|&it| !(self.is_replaced)(it));
        all
    }

    /// Each instruction that can be reached, with its successors, and the inner entries.
    fn reach(&self) -> (Reached, BTreeSet<u64>) {
        let (mut found, mut inner, mut extents) = (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
        let (mut pending, mut sweep) = (vec![self.entry], None::<Sweep>);
        while let Some(address) = pending.pop().filter(|_| found.len() < MOST_INSTRUCTIONS) {
            let Some(instruction) =
                (!found.contains_key(&address)).then(|| self.module.instruction_at(address)).flatten()
            else {
                continue;
            };
            if let Some((_, extent)) =
                self.module.extent_at(address).filter(|it| !it.1.landing_pads.is_empty() && extents.insert(it.0))
            {
                inner.extend(&extent.landing_pads);
                pending.extend(&extent.landing_pads);
            }
            if instruction.mnemonic() == Mnemonic::Call && self.returns_twice(&instruction) {
                inner.insert(instruction.next_ip());
            }
            let is_computed = instruction.is_jmp_near_indirect() && !instruction.is_ip_rel_memory_operand();
            if is_computed && sweep.as_ref().is_none_or(|it| !it.addresses.contains(&address)) {
                sweep = Some(Sweep::around(self.module, self.entry, address));
            }
            let successors = self.successors(&instruction, sweep.as_ref().filter(|_| is_computed));
            pending.extend(&successors);
            found.insert(address, (instruction, successors));
        }
        inner.retain(|it| found.contains_key(it) && *it != self.entry);
        (found, inner)
    }

    pub fn graph(&self) -> Graph {
        let ((found, inner_entries), mut blocks) = (self.reach(), BTreeMap::<u64, Block>::new());
        let mut predecessors = BTreeMap::<u64, usize>::new();
        let entries = || inner_entries.iter().chain([&self.entry]);
        found.values().flat_map(|it| &it.1).chain(entries()).for_each(|&it| *predecessors.entry(it).or_default() += 1);
        let is_straight = |(instruction, successors): &(Instruction, Vec<u64>)| {
            instruction.flow_control() == FlowControl::Next && *successors == [instruction.next_ip()]
        };
        let branched_to = found.values().filter(|it| !is_straight(it)).flat_map(|it| &it.1).chain(entries());
        let joins = predecessors.iter().filter(|it| *it.1 > 1).map(|it| it.0);
        let starts: BTreeSet<u64> = branched_to.chain(joins).copied().filter(|it| found.contains_key(it)).collect();
        for &start in &starts {
            let (mut block, mut last) =
                (Block { predecessors: predecessors[&start], ..Block::default() }, &found[&start]);
            block.instructions.push(last.0);
            while let Some(next) =
                found.get(&last.0.next_ip()).filter(|it| is_straight(last) && !starts.contains(&it.0.ip()))
            {
                block.instructions.push(next.0);
                last = next;
            }
            block.successors = last.1.iter().copied().filter(|it| starts.contains(it)).collect();
            blocks.insert(start, block);
        }
        while spread_flags(&mut blocks, &starts) {}
        Graph { blocks, inner_entries }
    }
}

fn repeats(instruction: &Instruction) -> bool {
    instruction.is_string_instruction() && (instruction.has_rep_prefix() || instruction.has_repne_prefix())
}

/// With a count of zero these change no flag.
fn may_keep_flags(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let is_shift = matches!(instruction.mnemonic(), Shl | Sal | Shr | Sar | Rol | Ror | Rcl | Rcr | Shld | Shrd);
    repeats(instruction) || is_shift && instruction.op_kind(instruction.op_count() - 1) == OpKind::Register
}

/// Returns whether another pass is needed.
fn spread_flags(blocks: &mut BTreeMap<u64, Block>, starts: &BTreeSet<u64>) -> bool {
    let mut has_changed = false;
    for start in starts.iter().rev() {
        let after = blocks[start].successors.iter().fold(0, |live, next| live | blocks[next].live_flags);
        let before = blocks[start].instructions.iter().rev().fold(after, |live, it| match it.mnemonic() {
            Mnemonic::Call => 0,
            Mnemonic::Syscall => live,
            _ if may_keep_flags(it) => live | it.rflags_read(),
            _ => live & !it.rflags_modified() | it.rflags_read(),
        });
        blocks.entry(*start).and_modify(|it| has_changed |= std::mem::replace(&mut it.live_flags, before) != before);
    }
    has_changed
}
