//! Each form of each instruction runs on random operands, natively and in the engine. All registers, flags and memory must agree.

use crate::forms::{self, Form};
use crate::{exits, shell};
use anabranch_ir::{GlobalId, Inst};
use anabranch_x86::iced::{Mnemonic, OpKind, Register, RflagsBits};
use anabranch_x86::{Context, FLAGS, disassemble, single};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;

/// The sizes of `struct state` and of the input in instructions.c.
const STATE: usize = 672;
const INPUT: usize = 4096;

fn is_lifted(form: &Form) -> bool {
    let context = Context { register_file: GlobalId::from_u32(0), references: &BTreeMap::new(), is_users: true };
    !single::lift(&form.instruction, context).0.code.values().any(|it| matches!(it, Inst::Unsupported { .. }))
}

#[test]
fn only_these_instructions_are_lacking() {
    let lacking: BTreeSet<_> =
        forms::all(1).iter().filter(|it| !is_lifted(it)).map(|it| format!("{:?}", it.instruction.mnemonic())).collect();
    // Of `bswap`, `fldenv` and `fnstenv`, only the forms of 16 bits.
    let expected = "Bswap F2xm1 Fbld Fbstp Fcos Fldenv Fndisi Fneni Fnsave Fnsetpm Fnstenv Fpatan Fprem Fprem1 Fptan Frstor Fscale Fsin \
        Fsincos Fxtract Fyl2x Fyl2xp1 Lar Lfs Lgs Lsl Lss Rcpps Rcpss Rsqrtps Rsqrtss Sgdt Sidt Sldt Smsw Str Verr Verw";
    assert_eq!(lacking.into_iter().collect::<Vec<_>>().join(" "), expected);
}

/// Whether a random state is one that it can start from, and its result is the same on each run and each processor.
fn is_repeatable(form: &Form) -> bool {
    use Mnemonic::*;
    match form.instruction.mnemonic() {
        Cpuid | Rdtsc | Ldmxcsr | Stmxcsr | Fldcw | Fldenv | Fnstenv | Fxsave | Fxsave64 | Fxrstor | Fxrstor64
        | Fnstsw | Xlatb => false,
        // Processors differ in which of these they refuse.
        Reservednop => false,
        Div | Idiv => form.has_memory(),
        Shld | Shrd => form.registers().all(|it| !it.is_gpr16()),
        Bt | Bts | Btr | Btc if form.has_memory() => {
            form.registers().all(|it| ![Register::RSI, Register::R14].contains(&it.full_register()))
        }
        _ => true,
    }
}

/// What keeps the instruction from faulting, or from running long.
fn prelude(form: &Form) -> String {
    use Mnemonic::*;
    let it = &form.instruction;
    match it.mnemonic() {
        Div | Idiv if it.memory_size().size() == 1 => "and $0x7ff, %eax; movb $0x40, 16(%rsi)".into(),
        Div | Idiv => format!("and $7, %edx; movb $0x40, {}(%rsi)", 15 + it.memory_size().size()),
        Bt | Bts | Btr | Btc if form.has_memory() && it.op1_kind() == OpKind::Register => {
            format!("sar $58, %{:?}", it.op1_register().full_register())
        }
        _ if it.is_string_instruction() => "and $3, %ecx".into(),
        _ => String::new(),
    }
}

/// The bits of RFLAGS, of the status word and of MXCSR that are compared.
fn masks(form: &Form) -> [u32; 3] {
    let (it, name) = (&form.instruction, format!("{:?}", form.instruction.mnemonic()));
    let has = |set: u32, flags: &[u32], bits: &[u32]| {
        flags.iter().zip(bits).filter(|it| set & it.0 != 0).map(|it| it.1).sum::<u32>()
    };
    let flags = 0x400 | has(!it.rflags_undefined(), &FLAGS, &[1, 4, 0x10, 0x40, 0x80, 0x800]);
    let codes = has(it.rflags_written(), &[RflagsBits::C0, RflagsBits::C2, RflagsBits::C3], &[0x100, 0x400, 0x4000]);
    let raises =
        ["Add", "Sub", "Mul", "Div", "Sqrt", "Cvt", "Hadd", "Fadd", "Fsub", "Fmul", "Fdiv", "Fsqrt", "Fist", "Fst"];
    let raised = if raises.iter().any(|it| name.starts_with(it)) { 0x3d } else { 0 };
    [flags, 0x3800 | codes | raised, raised]
}

fn assembly(forms: &[Form], section: &str) -> String {
    let (mut code, mut table) = (format!(".section {section}\n"), ".data\n.globl forms\nforms:\n".to_owned());
    for (number, form) in forms.iter().enumerate() {
        let is_x87 = format!("{:?}", form.instruction.mnemonic()).starts_with('F');
        let unit = if is_x87 {
            "x87"
        } else if form.registers().any(Register::is_mm) {
            "mmx"
        } else {
            "general"
        };
        let (bytes, [flags, status, mxcsr]) =
            (form.bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(","), masks(form));
        let before = format!("call load_{unit}; {}; push state + 128; popfq", prelude(form));
        writeln!(code, "form{number}: {before}; .byte {bytes}; pushfq; cld; pop state + 128; jmp save_{unit}").unwrap();
        writeln!(table, ".quad form{number}, {flags}, {status}, {mxcsr}").unwrap();
    }
    code + &table + ".quad 0\n.section .note.GNU-stack, \"\", @progbits\n"
}

/// Blocks of 16 bytes, each with lanes of one type at its edges.
fn input(rng: &mut Rng) -> Vec<u8> {
    let mut block = || -> Vec<u8> {
        let lane = |rng: &mut Rng, kind: u8| -> Vec<u8> {
            let number =
                [0.0, -0.0, 1.0, 0.5, -2.5, 1e-40, 3e38, 1e308, 3e-308, 1e-310, 2147483648.0, f64::INFINITY, f64::NAN];
            let number = if rng.bool() {
                number[rng.usize(..number.len())]
            } else {
                (rng.f64() - 0.5) * 2f64.powi(rng.i32(-4..40))
            };
            let edge = [0, 1, u64::MAX, 1 << 63, u64::MAX >> 1, rng.u64(..), rng.u64(..)][rng.usize(..7)];
            match kind {
                0 => number.to_le_bytes().into(),
                1 => (number as f32).to_le_bytes().into(),
                2 => [
                    &(rng.u64(..) << rng.u32(..64) | 1 << 63).to_le_bytes()[..],
                    &(rng.u16(0x3ff0..0x4048) | rng.u16(..2) << 15).to_le_bytes(),
                    &[0; 6],
                ]
                .concat(),
                3 => vec![b"abcabcz\0"[rng.usize(..8)]],
                4 => rng.i64(-20..70).to_le_bytes().into(),
                _ => edge.to_le_bytes()[8 - (1 << (kind % 4))..].into(),
            }
        };
        let kind = rng.u8(..9);
        std::iter::repeat_with(|| lane(rng, kind)).flatten().take(16).collect()
    };
    (0..INPUT / 16).flat_map(|_| block()).collect()
}

fn part_at(offset: usize) -> String {
    match offset {
        0..128 => format!("general register {}", offset / 8),
        128..136 => "the flags".into(),
        136..144 => "the status word or MXCSR".into(),
        144..400 => format!("XMM{}", (offset - 144) / 16),
        400..528 => format!("register {} of the x87 or MMX", (offset - 400) / 16),
        _ => "memory".into(),
    }
}

/// `engine` runs ./program on ./input, and leaves what it has printed in ./ours.
fn compare(keeps: fn(&Form) -> bool, (section, flags): (&str, &str), rounds: usize, engine: &str) {
    let samples = std::env::var("ANABRANCH_TEST_EFFORT").map_or(1, |it| it.parse().unwrap());
    let forms: Vec<_> =
        forms::all(samples).into_iter().filter(|it| is_repeatable(it) && is_lifted(it) && keeps(it)).collect();
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert!(forms.len() > 300, "{}", forms.len());
    fs::write(folder.join("forms.s"), assembly(&forms, section)).unwrap();
    fs::write(folder.join("input"), input(&mut Rng::with_seed(2))).unwrap();
    let build = format!(
        "gcc -O1 -w -static -nostdlib -fno-stack-protector -DROUNDS={rounds} {flags} $SOURCES/instructions.c forms.s -o program"
    );
    exits(folder, &build, 0);
    let native = shell(folder, "./program < input").stdout;
    if let Some(form) = forms.get(native.len() / STATE / rounds) {
        panic!("the processor refuses `{}`, {:x?}", disassemble(&form.instruction), form.bytes);
    }
    exits(folder, engine, 0);
    let ours = fs::read(folder.join("ours")).unwrap();
    assert_eq!([native.len(), ours.len()], [STATE * forms.len() * rounds; 2]);
    let mut wrong = BTreeMap::new();
    for (run, (native, ours)) in native.chunks(STATE).zip(ours.chunks(STATE)).enumerate().filter(|(_, it)| it.0 != it.1)
    {
        let at = native.iter().zip(ours).position(|it| it.0 != it.1).unwrap() / 8 * 8;
        let [native, ours] = [native, ours].map(|it| u64::from_le_bytes(*it[at..].first_chunk().unwrap()));
        let instruction = &forms[run / rounds].instruction;
        wrong.insert(
            instruction.code(),
            format!("`{}` leaves {native:#x} in {}, not {ours:#x}", disassemble(instruction), part_at(at)),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.into_values().collect::<Vec<_>>().join("\n"));
}

const EXEC: &str = "anabranch exec ./program < input > ours";

#[test]
fn on_concrete_operands() {
    compare(|_| true, (".text", ""), 24, EXEC);
}

/// Code in a section that can be written is not lifted beforehand.
#[test]
fn in_the_interpreter() {
    compare(|_| true, (r#".changing, "awx""#, ""), 2, EXEC);
}

#[test]
fn in_each_rounding_mode() {
    let rounds = |form: &Form| {
        masks(form)[2] != 0
            || format!("{:?}", form.instruction.mnemonic()).starts_with(['R', 'F']) && !form.kinds().eq([])
    };
    compare(rounds, (".text", "-DROUNDING"), 32, EXEC);
}

/// The program has one path. Its test has the seed for its input, and what the expressions come to on that for its output.
#[test]
fn on_symbolic_operands() {
    let has_no_branch = |form: &Form| {
        let it = &form.instruction;
        !it.is_string_instruction()
            && !matches!(it.mnemonic(), Mnemonic::Maskmovq | Mnemonic::Maskmovdqu | Mnemonic::Div | Mnemonic::Idiv)
    };
    let run = format!(
        "anabranch run ./program --sym-stdin {INPUT} --corpus input --mode exe --merge none --confirm off -o out"
    );
    let output = r#"python3 -c 'import json; open("ours", "wb").write(bytes.fromhex(json.load(open("out/tests.jsonl"))["stdout"]))'"#;
    compare(has_no_branch, (".text", ""), 2, &format!("{run} && {output}"));
}
