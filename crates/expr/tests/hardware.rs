//! The meanings of operations against the machine's: floats as clang compiles them, integers as Rust does.

mod terms;

use std::fmt::Write;
use std::process::Command;

use anabranch_expr::{
    BinaryOp, Conversion, FloatOp, Format, Inexact, Predicate, UnaryOp, Width, sign_extend, sign_extend64,
};
use fastrand::Rng;
use terms::floats::{FORMATS, operands, operations};
use terms::{BINARY, PREDICATES, UNARY, awkward, seeds};

fn float_type(format: Format) -> &'static str {
    ["_Float16", "float", "double", "long double", "__float128"][format as usize]
}

fn integer_type(signed: bool, width: Width) -> String {
    let name = ["char", "short", "int", "long", "__int128"][width.bits().ilog2() as usize - 3];
    format!("{} {name}", if signed { "signed" } else { "unsigned" })
}

/// The operand type, the result type and the expression, in C.
fn in_c(op: FloatOp) -> (String, String, String) {
    let op = op.undirected().0;
    let float = float_type(op.format()).to_owned();
    let call = |name: &str| format!("__builtin_{name}{}(a)", ["f", "f", "", "l", "f128"][op.format() as usize]);
    let expression = match op {
        FloatOp::Add(_) => "a + b".to_owned(),
        FloatOp::Sub(_) => "a - b".to_owned(),
        FloatOp::Mul(_) => "a * b".to_owned(),
        FloatOp::Div(_) => "a / b".to_owned(),
        FloatOp::Sqrt(_) => call("sqrt"),
        FloatOp::Floor(_) => call("floor"),
        FloatOp::Ceil(_) => call("ceil"),
        FloatOp::Trunc(_) => call("trunc"),
        FloatOp::Round(_) => call("round"),
        FloatOp::RoundEven(_) | FloatOp::Directed(..) => call("rint"),
        FloatOp::Compare { orderings, .. } => {
            return (float, "_Bool".to_owned(), format!("{orderings} & (a == b ? 1 : a > b ? 2 : a < b ? 4 : 8)"));
        }
        FloatOp::Resize { to, .. } => return (float, float_type(to).to_owned(), "a".to_owned()),
        FloatOp::ToInt { signed, to, .. } => return (float, integer_type(signed, to), "a".to_owned()),
        FloatOp::FromInt { signed, from, .. } => return (integer_type(signed, from), float, "a".to_owned()),
    };
    (float.clone(), float, expression)
}

/// False where a library routine gets an operand outside its contract, and libraries differ.
fn has_one_answer(op: FloatOp, a: u128) -> bool {
    let format = op.format();
    let malformed = format == Format::Extended && (a >> 64 & 0x7fff != 0) != (a >> 63 & 1 == 1);
    match op {
        // Compiled code makes these of several instructions, or of a library's routine.
        FloatOp::Directed(Inexact::FromInt { signed, from }, ..) => signed && from.bits() <= 64,
        FloatOp::Directed(Inexact::Resize(Format::Half), ..) => false,
        FloatOp::ToInt { signed, to: Width::W128, .. } => {
            let Conversion { below, above, .. } = Conversion::new(signed, format, Width::W128);
            let failed = [below, above].contains(&op.apply(a, a));
            !malformed && (!failed || format == Format::Quad)
        }
        FloatOp::Resize { to: Format::Half | Format::Quad, .. } => !malformed,
        FloatOp::Floor(_) | FloatOp::Ceil(_) | FloatOp::Trunc(_) | FloatOp::Round(_) => !malformed,
        _ => true,
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn floats_match_compiled_c_bit_for_bit() {
    let all: Vec<_> = FORMATS.into_iter().flat_map(operations).collect();
    let mut source = "#include <fenv.h>\n#include <stdio.h>\n#include <string.h>\nint main(void) {\n".to_owned();
    source +=
        "for (unsigned __int128 in[3], out; out = 0, fread(in, sizeof in, 1, stdin); fwrite(&out, 16, 1, stdout))\n";
    source += "switch ((int)in[0]) {\n";
    for (number, &op) in all.iter().enumerate() {
        let (operand, result, expression) = in_c(op);
        let mode = op.undirected().1.map_or("TONEAREST", |it| ["DOWNWARD", "UPWARD", "TOWARDZERO"][it as usize]);
        let load = format!("fesetround(FE_{mode}); memcpy(&a, in + 1, sizeof a); memcpy(&b, in + 2, sizeof b);");
        let store = "memcpy(&out, &r, sizeof r); break;";
        writeln!(source, "case {number}: {{ {operand} a, b; {load} {result} r = {expression}; {store} }}").unwrap();
    }
    source += "}}\n";

    let mut rng = Rng::with_seed(1);
    let cases: Vec<_> =
        seeds(3000).flat_map(|_| 0..all.len()).map(|number| (number, operands(&mut rng, all[number]))).collect();
    let input: Vec<_> =
        cases.iter().flat_map(|&(number, (a, b))| [number as u128, a, b]).flat_map(u128::to_le_bytes).collect();

    let folder = tempfile::tempdir().unwrap();
    let file = |name| folder.path().join(name);
    std::fs::write(file("oracle.c"), source).unwrap();
    std::fs::write(file("input"), input).unwrap();
    let compile = |clang| Command::new(clang).args(["oracle.c", "-o", "oracle", "-lm"]).current_dir(&folder).status();
    assert!(compile("clang-22").or_else(|_| compile("clang")).expect("this test needs clang").success());
    let output =
        Command::new(file("oracle")).stdin(std::fs::File::open(file("input")).unwrap()).output().unwrap().stdout;
    assert_eq!(output.len(), 16 * cases.len());

    let mut wrong = std::collections::BTreeMap::new();
    for (&(number, (a, b)), bytes) in cases.iter().zip(output.as_chunks().0) {
        let op = all[number];
        let (ours, native) = (op.apply(a, b), u128::from_le_bytes(*bytes) & op.result_width().mask());
        if ours != native && has_one_answer(op, a) {
            wrong.insert(number, format!("{op:?} of {a:#x} and {b:#x} is {native:#x}, not {ours:#x}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

macro_rules! check_integers {
    ($rng:expr, $($unsigned:ty, $signed:ty);*) => {$({
        let width = Width::new(<$unsigned>::BITS);
        let (a, b) = (awkward($rng, width) as $unsigned, awkward($rng, width) as $unsigned);
        let (x, y, count) = (a as $signed, b as $signed, u32::try_from(b).unwrap_or(u32::MAX));
        for op in BINARY {
            let expected = match op {
                BinaryOp::Add => a.wrapping_add(b),
                BinaryOp::Sub => a.wrapping_sub(b),
                BinaryOp::Mul => a.wrapping_mul(b),
                BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem if b == 0 => continue,
                BinaryOp::UDiv => a / b,
                BinaryOp::SDiv => x.wrapping_div(y) as $unsigned,
                BinaryOp::URem => a % b,
                BinaryOp::SRem => x.wrapping_rem(y) as $unsigned,
                BinaryOp::And => a & b,
                BinaryOp::Or => a | b,
                BinaryOp::Xor => a ^ b,
                BinaryOp::Shl => a.unbounded_shl(count),
                BinaryOp::LShr => a.unbounded_shr(count),
                BinaryOp::AShr => x.unbounded_shr(count) as $unsigned,
            };
            assert_eq!(op.apply(width, a.into(), b.into()), expected.into(), "{op:?} {a} {b}");
        }
        for predicate in PREDICATES {
            let expected = match predicate {
                Predicate::Eq => a == b,
                Predicate::Ne => a != b,
                Predicate::Ult => a < b,
                Predicate::Ule => a <= b,
                Predicate::Slt => x < y,
                Predicate::Sle => x <= y,
                Predicate::UAddOverflows => a.checked_add(b).is_none(),
                Predicate::SAddOverflows => x.checked_add(y).is_none(),
                Predicate::SSubOverflows => x.checked_sub(y).is_none(),
                Predicate::UMulOverflows => a.checked_mul(b).is_none(),
                Predicate::SMulOverflows => x.checked_mul(y).is_none(),
            };
            assert_eq!(predicate.apply(width, a.into(), b.into()), expected, "{predicate:?} {a} {b}");
        }
        for op in UNARY {
            let expected: u128 = match op {
                UnaryOp::CountOnes => a.count_ones().into(),
                UnaryOp::LeadingZeros => a.leading_zeros().into(),
                UnaryOp::TrailingZeros => a.trailing_zeros().into(),
                UnaryOp::SwapBytes => a.swap_bytes().into(),
                UnaryOp::ReverseBits => a.reverse_bits().into(),
            };
            assert_eq!(op.apply(width, a.into()), expected, "{op:?} {a}");
        }
        assert_eq!(sign_extend(a.into(), width, Width::W128) as i128, x.into());
    })*};
}

#[test]
fn integers_match_the_machine_types() {
    for seed in seeds(20_000) {
        let rng = &mut Rng::with_seed(seed);
        check_integers!(rng, u8, i8; u16, i16; u32, i32; u64, i64; u128, i128);
    }
}

#[test]
fn the_fast_meanings_match_the_wide_ones() {
    for seed in seeds(20_000) {
        let rng = &mut Rng::with_seed(seed);
        let width = Width::new(rng.u32(1..=64));
        let (a, b) = (awkward(rng, width), awkward(rng, width));
        let (x, y) = (a as u64, b as u64);
        assert!(BINARY.iter().all(|op| op.apply(width, a, b) == op.apply64(width, x, y).into()));
        assert!(PREDICATES.iter().all(|op| op.apply(width, a, b) == op.apply64(width, x, y)));
        assert!(UNARY.iter().all(|op| op.apply(width, a) == op.apply64(width, x).into()));
        assert_eq!(sign_extend(a, width, Width::W64), sign_extend64(x, width, Width::W64).into());
    }
}
