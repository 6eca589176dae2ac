//! Constraints that are tied together by the inputs they share.

use std::sync::Arc;

use anabranch_expr::Expr;

use super::bounds::supersedes;

/// One constraint, with the earlier groups that it joined and the inputs that it brought in.
pub(crate) struct Group {
    constraint: Expr,
    new_inputs: Vec<u32>,
    parts: Vec<Arc<Group>>,
    input_count: usize,
}

impl Group {
    pub fn new(constraint: Expr, new_inputs: Vec<u32>, parts: Vec<Arc<Group>>) -> Group {
        let input_count = new_inputs.len() + parts.iter().map(|part| part.input_count).sum::<usize>();
        if let [old] = &parts[..]
            && supersedes(&constraint, &old.constraint)
        {
            return Group { constraint, new_inputs: old.new_inputs.clone(), parts: old.parts.clone(), input_count };
        }
        Group { constraint, new_inputs, parts, input_count }
    }

    pub fn input_count(&self) -> usize {
        self.input_count
    }

    /// Appends every constraint, later ones first, and every input.
    pub fn collect<'a>(&'a self, constraints: &mut Vec<&'a Expr>, inputs: &mut Vec<u32>) {
        let mut pending = vec![self];
        while let Some(group) = pending.pop() {
            constraints.push(&group.constraint);
            inputs.extend(&group.new_inputs);
            pending.extend(group.parts.iter().map(Arc::as_ref));
        }
    }
}

impl Drop for Group {
    /// A loop, because groups can nest deeper than the stack.
    fn drop(&mut self) {
        while let Some(part) = self.parts.pop() {
            if let Some(mut part) = Arc::into_inner(part) {
                self.parts.append(&mut part.parts);
            }
        }
    }
}
