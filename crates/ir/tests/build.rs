//! Random functions in SSA form must mean the same after the builder has folded them and allocated their registers.

use anabranch_ir::build::{Builder, Exit, Registers, Target};
use anabranch_ir::graph::Graph;
use anabranch_ir::*;
use fastrand::Rng;

const WORD: Bits = Bits::ADDRESS;
const PARAMETERS: usize = 3;
const FUEL: usize = 60;

/// A block's values are the entry's, then its own parameters, then one for each difference. An index picks among them.
struct Block {
    parameters: usize,
    differences: Vec<(usize, usize)>,
    tested: (usize, usize),
    report: bool,
    /// None returns, one jumps, two branch, and more switch.
    targets: Vec<(usize, Vec<Option<usize>>)>,
}

fn random_function(rng: &mut Rng) -> Vec<Block> {
    let count = rng.usize(2..9);
    let parameters: Vec<usize> = (0..count).map(|i| if i == 0 { PARAMETERS } else { rng.usize(0..6) }).collect();
    let mut shared = 0;
    let block = |index: usize| {
        let (own, count_of_differences) = (parameters[index], rng.usize(0..4));
        let first = shared + own;
        let differences = (first..first + count_of_differences).map(|n| (rng.usize(..n), rng.usize(..n))).collect();
        let values = first + count_of_differences;
        let ways = rng.usize(0..5);
        let target = |_| {
            let to = rng.usize(1..count);
            // Most arguments are the block's own values, so that edges have to permute registers.
            let argument = |_| match rng.u8(..8) {
                0 => None,
                1.. if values > shared && rng.bool() => Some(rng.usize(shared..values)),
                _ => Some(rng.usize(..values)),
            };
            (to, (0..parameters[to]).map(argument).collect())
        };
        let targets = (0..ways).map(target).collect();
        shared = if index == 0 { values } else { shared };
        Block {
            parameters: own,
            differences,
            tested: (rng.usize(..values), rng.usize(..values)),
            report: rng.u8(..3) == 0,
            targets,
        }
    };
    (0..count).map(block).collect()
}

/// Each block stores its first tested value, and those stores are what a function means.
fn meaning(blocks: &[Block], input: [u64; PARAMETERS]) -> Vec<u64> {
    let (mut at, mut values, mut stored) = (0, input.to_vec(), Vec::new());
    let shared = PARAMETERS + blocks[0].differences.len();
    while stored.len() < FUEL {
        let block = &blocks[at];
        block.differences.iter().for_each(|&(a, b)| values.push(values[a].wrapping_sub(values[b])));
        let (a, b) = (values[block.tested.0], values[block.tested.1]);
        stored.push(a);
        let (to, arguments) = match block.targets.len() {
            0 => break,
            1 => &block.targets[0],
            2 => &block.targets[usize::from(a < b)],
            ways => &block.targets[if b < ways as u64 { b as usize } else { 0 }],
        };
        let passed: Vec<u64> = arguments.iter().map(|argument| argument.map_or(2, |index| values[index])).collect();
        values.splice(shared.., passed);
        at = *to;
    }
    stored
}

fn build(blocks: &[Block], registers: Registers) -> (Program, Body) {
    let mut b = Builder::default();
    let ids: Vec<_> = blocks.iter().map(|_| b.block()).collect();
    let (two, mut shared) = (b.int(WORD, 2), Vec::new());
    for (block, &id) in blocks.iter().zip(&ids) {
        let mut values = shared.clone();
        values.extend((0..block.parameters).map(|_| b.parameter(id)));
        block.differences.iter().for_each(|&(x, y)| values.push(b.binary(BinaryOp::Sub, WORD, values[x], values[y])));
        let (x, y) = (values[block.tested.0], values[block.tested.1]);
        b.store(WORD, x, two, 0);
        if block.report {
            b.mark_report(id);
        }
        let exit = match block.targets.len() {
            0 => Exit::Return(Vec::new()),
            1 => Exit::Jump,
            2 => {
                let less = b.compare(Predicate::Ult, WORD, x, y);
                Exit::Branch(b.not(Bits::FLAG, less))
            }
            ways => Exit::Switch { bits: WORD, value: y, cases: (1..ways).rev().map(|i| (i as u128, i)).collect() },
        };
        let target = |(to, arguments): &(usize, Vec<Option<usize>>)| Target {
            block: ids[*to],
            arguments: arguments.iter().map(|argument| argument.map_or(two, |index| values[index])).collect(),
        };
        b.exit(id, exit, block.targets.iter().map(target).collect());
        if id == ids[0] {
            shared = values;
        }
    }
    let body = b.finish(registers, 0);
    let signature = b.signature(Signature { parameters: vec![WORD; PARAMETERS], ..Signature::of_words(PARAMETERS, 0) });
    let name = b.text("f");
    b.program.functions.push(Function {
        name,
        signature,
        body: Some(body),
        user: true,
        library: None,
        returns_float: false,
        exempt: Vec::new(),
    });
    (b.program, body)
}

fn execute(program: &Program, body: Body, input: [u64; PARAMETERS]) -> Vec<u64> {
    let mut frame: Vec<Option<u64>> = (0..body.registers as usize).map(|index| input.get(index).copied()).collect();
    let (mut pc, mut stored) = (body.start, Vec::new());
    while stored.len() < FUEL {
        let mut read = Vec::new();
        program.operands(pc, |operand| {
            read.push(match operand.kind() {
                OperandKind::Reg(reg) => frame[reg.as_u32() as usize].expect("a register is written before it is read"),
                OperandKind::Const(id) => match program.constants[id] {
                    Constant::Int { value, .. } => value as u64,
                    Constant::Address { .. } => unreachable!(),
                },
            })
        });
        let inst = program.code[pc];
        pc = pc.next();
        match inst {
            Inst::Move { dst, .. } => frame[dst.as_u32() as usize] = Some(read[0]),
            Inst::Binary { dst, .. } => frame[dst.as_u32() as usize] = Some(read[0].wrapping_sub(read[1])),
            Inst::Store { .. } => stored.push(read[0]),
            Inst::Goto { to } | Inst::Jump { to, .. } => pc = to,
            Inst::BranchIf { yes, no, .. } => pc = if read[0] < read[1] { yes } else { no },
            Inst::Switch { table, .. } => {
                let SwitchTable { cases, default } = &program.switches[table];
                pc = cases.iter().find(|case| case.0 == read[0].into()).map_or(default.to, |case| case.1.to);
            }
            Inst::Return { .. } => break,
            other => panic!("{other:?} should have been fused away"),
        }
    }
    stored
}

#[test]
fn allocation_keeps_the_meaning_of_random_functions() {
    for seed in 0..4000 {
        let mut rng = Rng::with_seed(seed);
        let blocks = random_function(&mut rng);
        for registers in [Registers::Shared, Registers::Distinct] {
            let (program, body) = build(&blocks, registers);
            program.validate().unwrap();
            for range in [4, 9, u64::MAX] {
                let input = [(); PARAMETERS].map(|()| rng.u64(..range));
                assert_eq!(execute(&program, body, input), meaning(&blocks, input), "seed {seed}\n{program}");
            }
        }
    }
}

#[test]
fn a_long_chain_of_values_needs_no_more_registers_than_are_live_at_once() {
    let link = |index: usize| Block {
        parameters: if index == 0 { PARAMETERS } else { 2 },
        differences: if index == 0 { vec![] } else { vec![(3, 4)] },
        tested: if index == 0 { (0, 0) } else { (5, 4) },
        report: false,
        targets: match index {
            0 => vec![(1, vec![Some(0), Some(1)])],
            20_000 => vec![],
            _ => vec![(index + 1, vec![Some(5), Some(4)]); 2],
        },
    };
    let (program, body) = build(&(0..=20_000).map(link).collect::<Vec<_>>(), Registers::Shared);
    assert_eq!(body.registers as usize, PARAMETERS);
    assert!(!program.code.values().any(|inst| matches!(inst, Inst::Move { .. })));
}

#[test]
fn a_damaged_encoding_is_refused_or_safe_to_walk() {
    let mut rng = Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..3000 {
        let (program, _) = build(&random_function(&mut rng), Registers::Shared);
        let mut bytes = program.encode().unwrap();
        assert_eq!(Program::decode(&bytes).unwrap().to_string(), program.to_string());
        let place = rng.usize(..bytes.len());
        bytes[place] = rng.u8(..40);
        match Program::decode(&bytes) {
            // The listing follows every index, and so would panic on a bad one.
            Ok(damaged) => assert!(damaged.to_string().contains("function")),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 1000);
}

#[test]
fn every_edge_leads_forwards_or_to_the_head_of_a_loop_around_it() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..3000 {
        let (program, body) = build(&random_function(&mut rng), Registers::Shared);
        let graph = Graph::new(&program, body);
        let mut ranks: Vec<_> =
            body.pcs().map(|pc| graph.rank(pc)).chain(graph.loops.iter().map(|it| it.end)).collect();
        ranks.sort_unstable();
        assert!(ranks.is_sorted_by(|a, b| a < b) && graph.blocks[0].start == body.start, "{program}");
        for (index, block) in graph.blocks.iter().enumerate() {
            assert!(graph.loops_around(index).all(|it| it.blocks.contains(&index)), "{program}");
            let is_head = |next: usize| graph.loops_around(index).any(|it| it.blocks.start == next);
            assert!(block.successors.iter().all(|&next| next > index || is_head(next)), "{program}");
            program.branch_targets(block.last(), |successor| {
                assert!(graph.arrival(successor.edge).rank > graph.rank(block.last()))
            });
        }
    }
}
