//! From expressions to diagrams and back. A value's diagram has leaves that are constants or terms on one byte.

use super::{Diagram, Diagrams, Edges, Variable};
use crate::path::conjuncts;
use anabranch_expr::{BinaryOp, ByteSet, Expr, Op, Predicate, Width};
use rustc_hash::FxHashMap;

/// The steps that one operation on values may take. A sum of many choices soon has too many leaves.
const VALUE_FUEL: u32 = 2_000; // Time at 1/4: 1.09 (worst 1.4); at 4x: 1.04 (worst 1.2); 11 runs.
/// What a leaf that is no constant takes of the fuel, since it must be tabulated.
const TERM_FUEL: u32 = 200; // Time at 1/4: 0.98 (worst 1.1); at 4x: 1.05 (worst 1.3); 11 runs.
/// A term on one byte with at most this many values becomes a test of the byte.
const FEW_VALUES: usize = 8; // Time at 1/4: 0.99 (worst 1.2); at 4x: 1.16 (worst 5.9); 10 runs.

/// A comparison of a number that is made of input bytes with a constant, in terms of its high and low parts.
fn by_parts(comparison: &Expr) -> Option<Expr> {
    let (Op::Compare(predicate), [whole, limit]) = comparison.view() else { return None };
    let ((Op::Concat, [high, low]), limit) = (whole.view(), limit.as_constant()?) else { return None };
    high.single_input()?;
    let (top, bottom) = (high.with_value(limit >> low.width().bits()), low.with_value(limit));
    match predicate {
        Predicate::Eq => Some(high.equals(&top).and(&low.equals(&bottom))),
        Predicate::Ult | Predicate::Slt => {
            Some(Expr::ite(&high.equals(&top), &low.ult(&bottom), &Expr::compare(predicate, high, &top)))
        }
        _ => None,
    }
}

impl Diagrams {
    pub fn of(&mut self, condition: &Expr) -> Diagram {
        if let Some(&Some(known)) = self.terms.get(&condition.fingerprint()) {
            return known;
        }
        let mut pending = vec![condition];
        while let Some(&expr) = pending.last() {
            let operands = if expr.single_input().is_some() { &[] } else { expr.operands() };
            let mut missing = None;
            for operand in operands {
                match self.terms.get(&operand.fingerprint()) {
                    Some(Some(_)) => continue,
                    // The other operands no longer matter.
                    Some(None) => {}
                    None => missing = Some(operand),
                }
                break;
            }
            if let Some(operand) = missing {
                pending.push(operand);
                continue;
            }
            self.steps += 1;
            let diagram = self.convert(expr).or_else(|| (expr.width() == Width::BOOL).then(|| self.atom(expr)));
            self.terms.insert(expr.fingerprint(), diagram);
            pending.pop();
        }
        self.known(condition).unwrap_or_else(|| self.atom(condition))
    }

    fn known(&self, expr: &Expr) -> Option<Diagram> {
        *self.terms.get(&expr.fingerprint())?
    }

    fn atom(&mut self, condition: &Expr) -> Diagram {
        self.atoms += 1;
        let input = condition.input_span().map_or(0, |(_, last)| last);
        self.test(Variable { input, atom: self.atoms }, ByteSet::span(1, 255))
    }

    fn convert(&mut self, expr: &Expr) -> Option<Diagram> {
        if expr.as_constant().is_some() {
            return Some(self.leaf(expr.clone()));
        }
        if let Some(input) = expr.single_input() {
            return Some(self.on_one_byte(expr, input));
        }
        if let Some(by_parts) = by_parts(expr) {
            return Some(self.of(&by_parts)).filter(|&diagram| self.is_exact(diagram));
        }
        let (is_condition, operands) = (expr.width() == Width::BOOL, expr.operands());
        let (first, last) = (self.known(operands.first()?)?, self.known(operands.last()?)?);
        self.fuel = if is_condition { Self::FUEL } else { VALUE_FUEL };
        match expr.op() {
            Op::Not if is_condition => self.choose(first, Diagram::FALSE, Diagram::TRUE),
            Op::Binary(BinaryOp::And) if is_condition => self.choose(first, last, Diagram::FALSE),
            Op::Binary(BinaryOp::Or) if is_condition => self.choose(first, Diagram::TRUE, last),
            Op::Binary(BinaryOp::Xor) if is_condition => {
                let negated = self.choose(last, Diagram::FALSE, Diagram::TRUE)?;
                self.choose(first, negated, last)
            }
            Op::Ite if is_condition || self.is_exact(first) => self.choose(first, self.known(&operands[1])?, last),
            _ if self.is_exact(first) && self.is_exact(last) => {
                self.apply(expr, [first, last], &mut FxHashMap::default())
            }
            _ => None,
        }
    }

    fn on_one_byte(&mut self, expr: &Expr, input: u32) -> Diagram {
        let variable = Variable { input, atom: 0 };
        if expr.width() == Width::BOOL
            && let Some((_, &set)) = expr.byte_set()
        {
            return self.test(variable, set);
        }
        if expr.tree_size() <= 4 {
            return self.leaf(expr.clone());
        }
        let (table, mut values) = (expr.tabulate(), Vec::new());
        for value in table.iter() {
            if !values.contains(value) {
                if values.len() == FEW_VALUES {
                    return self.leaf(expr.clone());
                }
                values.push(*value);
            }
        }
        let set_of = |value: u128| ByteSet::from_fn(|byte| table[usize::from(byte)] == value);
        let edges = values.into_iter().map(|value| (set_of(value), self.leaf(expr.with_value(value)))).collect();
        self.branch(variable, edges)
    }

    /// Does the operation of `expr` at the leaves. One that has a single operand gets it twice.
    fn apply(
        &mut self,
        expr: &Expr,
        operands: [Diagram; 2],
        done: &mut FxHashMap<[Diagram; 2], Diagram>,
    ) -> Option<Diagram> {
        if let Some(&known) = done.get(&operands) {
            return Some(known);
        }
        let result = self.deeper(|it| {
            if operands.iter().all(|&operand| it.node(operand).variable == Variable::NONE) {
                let values = [it.node(operands[0]).expr.clone()?, it.node(operands[1]).expr.clone()?];
                return it.outcome(expr.with_operands(&values[..expr.operands().len()]));
            }
            let (variable, cases) = it.cases(operands);
            let edges = cases.into_iter().map(|(set, operands)| Some((set, it.apply(expr, operands, done)?)));
            let edges = edges.collect::<Option<Edges>>()?;
            if edges.iter().all(|&(_, child)| it.node(child).variable > variable) {
                return Some(it.branch(variable, edges));
            }
            // A leaf has turned into a test of a byte that comes no later.
            edges[1..].iter().try_fold(edges[0].1, |rest, &(set, child)| {
                let test = it.test(variable, set);
                it.choose(test, child, rest)
            })
        })?;
        done.insert(operands, result);
        Some(result)
    }

    fn outcome(&mut self, value: Expr) -> Option<Diagram> {
        if value.as_constant().is_none() {
            self.fuel = self.fuel.checked_sub(TERM_FUEL)?;
        }
        if value.width() != Width::BOOL || value.as_constant().is_some() {
            return (value.as_constant().is_some() || value.single_input().is_some()).then(|| self.leaf(value));
        }
        conjuncts(&value).iter().try_fold(Diagram::TRUE, |all, part| {
            let (input, &set) = part.byte_set()?;
            let test = self.test(Variable { input, atom: 0 }, set);
            self.choose(all, test, Diagram::FALSE)
        })
    }

    /// An exact diagram as a condition, whose size is that of the diagram.
    pub fn condition(&mut self, root: Diagram) -> Expr {
        let mut pending = vec![root];
        while let Some(&diagram) = pending.last() {
            let node = self.node(diagram);
            let (input, edges) = (node.variable.input, node.edges.clone());
            if node.expr.is_some() {
                pending.pop();
            } else if let Some(&(_, child)) = edges.iter().find(|&&(_, child)| self.node(child).expr.is_none()) {
                pending.push(child);
            } else {
                // The order of the sets does not depend on what else was asked, as that of the children does.
                let mut edges = Edges::from_slice(&edges);
                edges.sort_unstable_by_key(|&(set, child)| (child != Diagram::FALSE, set.first()));
                let mut whole = None;
                for (set, child) in edges {
                    let value = self.node(child).expr.clone();
                    whole = match (whole, value) {
                        (Some(rest), Some(value)) => Some(Expr::ite(&self.member(input, set), &value, &rest)),
                        (_, value) => value,
                    };
                }
                self.terms.extend(whole.iter().map(|whole| (whole.fingerprint(), Some(diagram))));
                self.nodes[diagram.0 as usize].expr = whole;
            }
        }
        self.node(root).expr.clone().unwrap_or_else(|| Expr::bool(false))
    }

    /// The condition that a byte is in a set.
    pub fn member(&mut self, input: u32, set: ByteSet) -> Expr {
        self.members.entry((input, set)).or_insert_with(|| Expr::member(input, set)).clone()
    }
}
