//! Expressions as plain data, for files. What is read back is checked, since a file may hold anything.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Expr, Op, Width, post_order};

/// Each node once, after its operands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Encoded {
    nodes: Vec<Node>,
    roots: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Node {
    Constant(Width, u128),
    Operation(Op, Width, Vec<u32>),
}

impl Encoded {
    pub fn new<'a>(roots: impl IntoIterator<Item = &'a Expr> + Clone) -> Self {
        let (mut nodes, mut places) = (Vec::new(), FxHashMap::default());
        for expr in post_order(roots.clone(), |_| true) {
            places.insert(expr, nodes.len() as u32);
            nodes.push(match expr.as_constant() {
                Some(value) => Node::Constant(expr.width(), value),
                None => Node::Operation(expr.op(), expr.width(), expr.operands().iter().map(|it| places[it]).collect()),
            });
        }
        Self { nodes, roots: roots.into_iter().map(|root| places[root]).collect() }
    }

    /// The roots, or `None` if some node makes no sense.
    pub fn decode(&self) -> Option<Vec<Expr>> {
        let mut built: Vec<Expr> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            built.push(match *node {
                Node::Constant(width, value) => Expr::constant(width, value),
                Node::Operation(op, width, ref operands) => {
                    let operands: Option<Vec<_>> = operands.iter().map(|&at| built.get(at as usize)).collect();
                    build(op, width, &operands?)?
                }
            });
        }
        self.roots.iter().map(|&at| built.get(at as usize).cloned()).collect()
    }
}

/// The bits of an operation's result, or `None` if its operands do not fit it. `width` is what a cast is asked for.
pub(crate) fn result_width(op: Op, width: Width, operands: &[&Expr]) -> Option<u32> {
    let bits = |expr: &Expr| expr.width().bits();
    Some(match (op, operands) {
        (Op::Input(_), []) => 8,
        (Op::Not | Op::Unary(_), [a]) => bits(a),
        (Op::Binary(_), [a, b]) if bits(a) == bits(b) => bits(a),
        (Op::Compare(_), [a, b]) if bits(a) == bits(b) => 1,
        (Op::Float(op), [a, b]) if [a.width(), b.width()] == [op.operand_width(); 2] => op.result_width().bits(),
        (Op::Ite, [condition, a, b]) if bits(condition) == 1 && bits(a) == bits(b) => bits(a),
        (Op::Concat, [high, low]) => bits(high) + bits(low),
        (Op::Extract { low }, [a]) if low.checked_add(width.bits())? <= bits(a) => width.bits(),
        (Op::ZeroExtend | Op::SignExtend, [a]) if a.width() <= width => width.bits(),
        _ => return None,
    })
}

fn build(op: Op, width: Width, operands: &[&Expr]) -> Option<Expr> {
    result_width(op, width, operands).filter(|&bits| bits == width.bits())?;
    Some(match (op, operands) {
        (Op::Input(index), []) => Expr::input(index),
        (Op::Not, [a]) => a.not(),
        (Op::Unary(op), [a]) => Expr::unary(op, a),
        (Op::Binary(op), [a, b]) => Expr::binary(op, a, b),
        (Op::Compare(predicate), [a, b]) => Expr::compare(predicate, a, b),
        (Op::Float(op), [a, b]) => Expr::float(op, a, b),
        (Op::Ite, [condition, a, b]) => Expr::ite(condition, a, b),
        (Op::Concat, [high, low]) => Expr::concat(high, low),
        (Op::Extract { low }, [a]) => a.extract(low, width),
        (Op::ZeroExtend, [a]) => a.zero_extend(width),
        (Op::SignExtend, [a]) => a.sign_extend(width),
        _ => return None,
    })
}
