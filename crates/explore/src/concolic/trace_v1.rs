//! Reads the conditions of a trace of version 1.

use anabranch_expr::{Expr, Op, Width};
use serde::de::{Deserialize, Deserializer, Error};

/// Each node comes after its operands, which it names by their places.
#[derive(serde::Deserialize)]
enum Node {
    Constant(Width, u128),
    Operation(Op, Width, Vec<u32>),
}

pub fn conditions<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Expr>, D::Error> {
    let (nodes, roots) = <(Vec<Node>, Vec<u32>)>::deserialize(deserializer)?;
    let pick = |built: &[Expr], places: &[u32]| -> Option<Vec<Expr>> {
        places.iter().map(|&at| built.get(at as usize).cloned()).collect()
    };
    let build = |mut built: Vec<Expr>, node| {
        built.push(match node {
            Node::Constant(width, value) => Expr::constant(width, value),
            Node::Operation(op, width, places) => {
                let operands = pick(&built, &places)?;
                Expr::from_parts(op, width, &operands.iter().collect::<Vec<_>>())?.with_operands(&operands)
            }
        });
        Some(built)
    };
    let conditions = nodes.into_iter().try_fold(Vec::new(), build).and_then(|built| pick(&built, &roots));
    conditions.ok_or_else(|| D::Error::custom("a node does not fit its operands"))
}
