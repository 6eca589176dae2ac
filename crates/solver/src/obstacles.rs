//! Which inputs to fix, so that a query that is too hard becomes an easy one.

use anabranch_expr::{BinaryOp, Expr, Model, Op, post_order};

use crate::query::Query;
use crate::{Answer, PathCondition, Solver};

fn inputs_of<'a>(terms: impl IntoIterator<Item = &'a Expr>) -> Vec<u32> {
    let inputs =
        post_order(terms, |_| true).filter_map(|it| if let Op::Input(input) = it.op() { Some(input) } else { None });
    let mut inputs: Vec<u32> = inputs.collect();
    inputs.sort_unstable();
    inputs
}

impl Solver {
    /// For a question that is too hard: an answer with as few inputs at the model's values as will do, and the path
    /// with those fixed.
    pub fn solve_around(
        &mut self,
        path: &PathCondition,
        model: &Model,
        question: &Expr,
    ) -> Option<(Model, PathCondition)> {
        path.obstacles(question).into_iter().find_map(|inputs| {
            let fixed = path.with_fixed(inputs.into_iter().map(|input| (input, model.byte(input))));
            if let Answer::Sat(found) = self.solve(&fixed, model, question) { Some((found, fixed)) } else { None }
        })
    }
}

impl PathCondition {
    /// Sets of inputs whose fixing may let `question` be answered, the smallest first. None holds all its inputs.
    fn obstacles(&self, question: &Expr) -> Vec<Vec<u32>> {
        use BinaryOp::*;
        let parts = [self.simplify(question)];
        let query = Query::slice(self, question, &parts, &[]);
        let is_hard = |it: &&Expr| matches!(it.op(), Op::Binary(Mul | UDiv | SDiv | URem | SRem) | Op::Float(_));
        let terms = post_order(query.constraints.iter().copied(), |it| it.single_input().is_none());
        let hard: Vec<&Expr> = terms.filter(is_hard).filter(|it| it.single_input().is_none()).collect();
        // A product is linear once one factor is known.
        let factors = hard.iter().filter_map(|it| it.operands().iter().rev().min_by_key(|operand| operand.depth()));
        // What is compared with a long computation is often just an input.
        let comparisons = post_order(&parts, |it| !matches!(it.op(), Op::Compare(_)));
        let comparisons = comparisons.filter(|it| matches!(it.op(), Op::Compare(_)));
        let deeper_sides = comparisons.filter_map(|it| it.operands().iter().max_by_key(|side| side.depth()));

        let (mut sets, own) = (vec![inputs_of(factors), inputs_of(hard), inputs_of(deeper_sides)], parts[0].inputs());
        sets.retain(|set| !set.is_empty() && own.iter().any(|input| set.binary_search(input).is_err()));
        sets.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        sets.dedup();
        sets
    }

    /// The same path, with each of some inputs at one value that is put into all its constraints.
    fn with_fixed(&self, values: impl IntoIterator<Item = (u32, u8)>) -> PathCondition {
        let mut fixed = PathCondition::default();
        values.into_iter().for_each(|(input, value)| fixed.fix(input, value));
        self.iter().for_each(|constraint| fixed.push(constraint.clone()));
        fixed
    }

    pub fn fix(&mut self, input: u32, value: u8) {
        let byte = Expr::input(input);
        self.push(byte.equals(&byte.with_value(value.into())));
    }
}
