//! Which registers may still be read at an instruction, and how many bits each holds there.

use super::Graph;
use crate::*;
use cranelift_entity::EntityRef;

type Registers = Vec<u64>;

pub struct Liveness {
    /// For each block, what is live after it.
    live_out: Vec<Registers>,
    /// For each block, the size of each register before it.
    sizes: Vec<Vec<Bits>>,
    all_live: bool,
}

fn has(set: &[u64], reg: Reg) -> bool {
    set[reg.index() / 64] >> (reg.index() % 64) & 1 == 1
}

fn step_back(program: &Program, pc: Pc, live: &mut Registers) {
    program.definitions(pc, |reg| live[reg.index() / 64] &= !(1 << (reg.index() % 64)));
    program.uses(pc, |reg| live[reg.index() / 64] |= 1 << (reg.index() % 64));
}

impl Liveness {
    /// With `all_live`, as for a function that `longjmp` can enter again, no register is ever dead. Each must then
    /// have one size throughout.
    pub fn new(program: &Program, function: FuncId, graph: &Graph, all_live: bool) -> Self {
        let (blocks, registers) = (&graph.blocks, graph.body.registers as usize);
        let mut live_out = vec![vec![0; registers.div_ceil(64)]; blocks.len()];
        let (mut live_in, mut changed) = (live_out.clone(), true);
        while std::mem::take(&mut changed) {
            for (index, block) in blocks.iter().enumerate().rev() {
                for &next in &block.successors {
                    live_out[index].iter_mut().zip(&live_in[next]).for_each(|(word, more)| *word |= more);
                }
                let mut live = live_out[index].clone();
                block.pcs().rev().for_each(|pc| step_back(program, pc, &mut live));
                changed |= live != live_in[index];
                live_in[index] = live;
            }
        }

        // Where a register is live, all ways to that place give it the same size, so one way tells.
        let mut entry = program.signatures[program.functions[function].signature].parameters.clone();
        entry.resize(registers, Bits::ADDRESS);
        if all_live {
            blocks.iter().flat_map(|block| block.pcs()).for_each(|pc| program.resize_results(pc, &mut entry));
        }
        let (mut sizes, mut pending) = (vec![Vec::new(); blocks.len()], vec![(0, entry)]);
        while let Some((index, mut current)) = pending.pop() {
            if sizes[index].len() < registers {
                sizes[index].clone_from(&current);
                blocks[index].pcs().for_each(|pc| program.resize_results(pc, &mut current));
                pending.extend(blocks[index].successors.iter().map(|&next| (next, current.clone())));
            }
        }
        Self { live_out, sizes, all_live }
    }

    /// For each register its size just before `pc`, or `None` if it is dead. With `calling`, that is while the call at
    /// `pc` is under way.
    pub fn at(&self, program: &Program, graph: &Graph, pc: Pc, calling: bool) -> Vec<Option<Bits>> {
        let index = graph.block_at(pc);
        let (mut live, mut sizes) = (self.live_out[index].clone(), self.sizes[index].clone());
        sizes.resize(graph.body.registers as usize, Bits::ADDRESS);
        let pcs = || graph.blocks[index].pcs();
        pcs().take_while(|&it| it < pc).for_each(|it| program.resize_results(it, &mut sizes));
        pcs().rev().take_while(|&it| it > pc).for_each(|it| step_back(program, it, &mut live));
        match calling {
            true => program.definitions(pc, |reg| live[reg.index() / 64] &= !(1 << (reg.index() % 64))),
            false => step_back(program, pc, &mut live),
        }
        let is_live = |index: usize| self.all_live || has(&live, Reg::new(index));
        sizes.into_iter().enumerate().map(|(index, bits)| is_live(index).then_some(bits)).collect()
    }
}

impl FloatType {
    fn bits(self) -> Bits {
        Bits(match self {
            Self::Half => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::Extended => 80,
            Self::Quad => 128,
        })
    }
}

impl Program {
    /// Sets the sizes of the registers that the instruction at `pc` writes.
    fn resize_results(&self, pc: Pc, sizes: &mut [Bits]) {
        use Inst::*;
        let bits = match self.code[pc] {
            Move { src, .. } => match src.kind() {
                OperandKind::Reg(reg) => sizes[reg.index()],
                OperandKind::Const(id) if let Constant::Int { bits, .. } = self.constants[id] => bits,
                OperandKind::Const(_) => Bits::ADDRESS,
            },
            Uninit { bits, .. } | Binary { bits, .. } | Unary { bits, .. } | Select { bits, .. } => bits,
            Freeze { bits, .. } | Load { bits, .. } | Resize { to: bits, .. } | FloatToInt { to: bits, .. } => bits,
            Compare { .. } | FloatCompare { .. } => Bits::FLAG,
            FloatBinary { ty, .. } | FloatUnary { ty, .. } => ty.bits(),
            FloatResize { to, .. } | IntToFloat { to, .. } => to.bits(),
            Call { site, .. } | CallIndirect { site, .. } => {
                let site = &self.calls[site];
                if let Some(landing) = &site.landing {
                    (sizes[landing.exception.index()], sizes[landing.selector.index()]) = (Bits::ADDRESS, Bits(32));
                }
                let results = site.results.iter().zip(&self.signatures[site.signature].results);
                return results.for_each(|(reg, &bits)| sizes[reg.index()] = bits);
            }
            _ => Bits::ADDRESS,
        };
        if let Some(dst) = self.code[pc].dst() {
            sizes[dst.index()] = bits;
        }
    }
}
