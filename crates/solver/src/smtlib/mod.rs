//! Writes a query as SMT-LIB 2. Every term is a bit-vector, and input byte `n` is called `in<n>`.

mod float;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use anabranch_expr::{BinaryOp, ByteSet, Expr, Op, Predicate, UnaryOp, post_order};
use rustc_hash::FxHashMap;

use crate::query::{Query, Verdict};
use crate::statistics::Stage;

/// A query in the next numbered file of a folder.
pub(crate) struct Dump {
    file: PathBuf,
    began: Instant,
}

impl Dump {
    pub fn new(folder: &Path, query: &Query) -> Result<Self, String> {
        // The solvers of all threads share the folder.
        static WRITTEN: AtomicU64 = AtomicU64::new(0);
        let file = folder.join(format!("{:06}.smt2", WRITTEN.fetch_add(1, Ordering::Relaxed) + 1));
        let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, script(query, false)));
        written.map_err(|error| cannot_write(&file, &error))?;
        Ok(Self { file, began: Instant::now() })
    }

    /// Adds a comment with the answer, its stage, and the seconds and the work that it took.
    pub fn finish(self, found: Option<&(Stage, Verdict)>, work: u64) -> Result<(), String> {
        let (answer, stage) = match found {
            Some((stage, Verdict::Sat(_))) => ("sat", *stage),
            Some((stage, Verdict::Unsat(_))) => ("unsat", *stage),
            None => ("unknown", Stage::Unanswered),
        };
        let comment = format!("; {answer} {} {:.6} {work}\n", stage.name(), self.began.elapsed().as_secs_f64());
        let file = std::fs::File::options().append(true).open(&self.file);
        file.and_then(|mut file| std::io::Write::write_all(&mut file, comment.as_bytes()))
            .map_err(|error| cannot_write(&self.file, &error))
    }
}

fn cannot_write(file: &Path, error: &std::io::Error) -> String {
    format!("cannot write the query to {}: {error}", file.display())
}

/// With `values`, the script goes on to ask for the value of every input.
pub(crate) fn script(query: &Query, values: bool) -> String {
    let mut script = Script::default();
    for &(input, set) in &query.inputs {
        script.line(format_args!("(declare-const in{input} (_ BitVec 8))"));
        if set != ByteSet::FULL {
            script.line(format_args!("(assert {})", membership(input, set)));
        }
    }
    let mut names: FxHashMap<&Expr, String> = FxHashMap::default();
    for expr in post_order(query.constraints.iter().copied(), |_| true) {
        let operands: Vec<&str> = expr.operands().iter().map(|operand| names[operand].as_str()).collect();
        let term = script.term(expr, &operands);
        let name = if operands.is_empty() { term } else { script.define(expr.width().bits(), &term) };
        names.insert(expr, name);
    }
    for constraint in query.constraints.iter().rev() {
        script.line(format_args!("(assert (= #b1 {}))", names[constraint]));
    }
    script.line(format_args!("(check-sat)"));
    if values {
        let inputs: Vec<_> = query.inputs.iter().map(|(input, _)| format!("in{input}")).collect();
        script.line(format_args!("(get-value ({}))", inputs.join(" ")));
    }
    let logic = if script.has_floats { "QF_BVFP" } else { "QF_BV" };
    format!("(set-info :smt-lib-version 2.6)\n(set-option :produce-models true)\n(set-logic {logic})\n{}", script.text)
}

#[derive(Default)]
struct Script {
    text: String,
    names: usize,
    has_floats: bool,
}

impl Script {
    fn line(&mut self, line: std::fmt::Arguments) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.text, "{line}");
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names)
    }

    /// An equation and not `define-fun`, whose chains z3 reads in quadratic time.
    fn define_as(&mut self, sort: &str, term: &str) -> String {
        let name = self.fresh_name();
        self.line(format_args!("(declare-const {name} {sort}) (assert (= {name} {term}))"));
        name
    }

    fn define(&mut self, bits: u32, term: &str) -> String {
        self.define_as(&format!("(_ BitVec {bits})"), term)
    }

    fn term(&mut self, expr: &Expr, operands: &[&str]) -> String {
        let bits = expr.width().bits();
        let operand_bits = expr.operands().first().map_or(bits, |operand| operand.width().bits());
        let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or_default());
        match expr.op() {
            Op::Constant => literal(expr.known_ones(), bits),
            Op::Input(input) => format!("in{input}"),
            Op::Not => format!("(bvnot {a})"),
            Op::Binary(op) => format!("({} {a} {b})", binary(op)),
            Op::Compare(predicate) => format!("(ite {} #b1 #b0)", compare(predicate, operand_bits, a, b)),
            Op::Unary(op) => unary(op, bits, a),
            Op::Float(op) => self.float(op, a, b),
            Op::Ite => format!("(ite (= {a} #b1) {b} {c})"),
            Op::Concat => format!("(concat {a} {b})"),
            Op::Extract { low } => slice(a, low, bits),
            Op::ZeroExtend => format!("((_ zero_extend {}) {a})", bits - operand_bits),
            Op::SignExtend => format!("((_ sign_extend {}) {a})", bits - operand_bits),
        }
    }
}

fn literal(value: u128, bits: u32) -> String {
    format!("(_ bv{value} {bits})")
}

fn slice(term: &str, low: u32, bits: u32) -> String {
    format!("((_ extract {} {low}) {term})", low + bits - 1)
}

fn membership(input: u32, set: ByteSet) -> String {
    let starts = set.iter().filter(|&byte| byte == 0 || !set.contains(byte - 1));
    let ends = set.iter().filter(|&byte| byte == u8::MAX || !set.contains(byte + 1));
    let runs = starts.zip(ends).map(|(a, b)| format!("(and (bvule #x{a:02x} in{input}) (bvule in{input} #x{b:02x}))"));
    runs.reduce(|a, b| format!("(or {a} {b})")).unwrap_or_else(|| "false".to_owned())
}

fn binary(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "bvadd",
        BinaryOp::Sub => "bvsub",
        BinaryOp::Mul => "bvmul",
        BinaryOp::UDiv => "bvudiv",
        BinaryOp::SDiv => "bvsdiv",
        BinaryOp::URem => "bvurem",
        BinaryOp::SRem => "bvsrem",
        BinaryOp::And => "bvand",
        BinaryOp::Or => "bvor",
        BinaryOp::Xor => "bvxor",
        BinaryOp::Shl => "bvshl",
        BinaryOp::LShr => "bvlshr",
        BinaryOp::AShr => "bvashr",
    }
}

fn compare(predicate: Predicate, bits: u32, a: &str, b: &str) -> String {
    // An operation overflows if it gives something else at twice the width.
    let overflows = |extension: &str, op: &str| {
        let wide = |term: &str| format!("((_ {extension}_extend {bits}) {term})");
        format!("(distinct ({op} {} {}) {})", wide(a), wide(b), wide(&format!("({op} {a} {b})")))
    };
    match predicate {
        Predicate::Eq => format!("(= {a} {b})"),
        Predicate::Ne => format!("(distinct {a} {b})"),
        Predicate::Ult => format!("(bvult {a} {b})"),
        Predicate::Ule => format!("(bvule {a} {b})"),
        Predicate::Slt => format!("(bvslt {a} {b})"),
        Predicate::Sle => format!("(bvsle {a} {b})"),
        Predicate::UAddOverflows => overflows("zero", "bvadd"),
        Predicate::SAddOverflows => overflows("sign", "bvadd"),
        Predicate::SSubOverflows => overflows("sign", "bvsub"),
        Predicate::UMulOverflows => overflows("zero", "bvmul"),
        Predicate::SMulOverflows => overflows("sign", "bvmul"),
    }
}

fn unary(op: UnaryOp, bits: u32, a: &str) -> String {
    let number = |value: u32| literal(value.into(), bits);
    let if_set =
        |at: u32, value: u32, rest: &str| format!("(ite (= {} #b1) {} {rest})", slice(a, at, 1), number(value));
    let reverse = |unit: u32| {
        (1..bits / unit).fold(slice(a, 0, unit), |high, at| format!("(concat {high} {})", slice(a, at * unit, unit)))
    };
    match op {
        UnaryOp::CountOnes => {
            (0..bits).fold(number(0), |sum, at| format!("(bvadd {sum} {})", if_set(at, 1, &number(0))))
        }
        UnaryOp::LeadingZeros => (0..bits).fold(number(bits), |rest, at| if_set(at, bits - 1 - at, &rest)),
        UnaryOp::TrailingZeros => (0..bits).rev().fold(number(bits), |rest, at| if_set(at, at, &rest)),
        UnaryOp::SwapBytes => reverse(8),
        UnaryOp::ReverseBits => reverse(1),
    }
}
