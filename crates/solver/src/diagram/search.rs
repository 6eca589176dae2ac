//! What a diagram says when each byte is confined to a set.

use super::{Diagram, Diagrams, Edges, Variable};
use crate::guess::nearest;
use crate::query::{Assignment, Query};
use anabranch_expr::{ByteSet, Model};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) enum Finding {
    Unsat,
    /// It satisfies those of the constraints that have an exact diagram.
    Candidate(Assignment),
}

impl Diagrams {
    /// `None` if the diagrams say nothing about the query.
    pub fn solve(&mut self, query: &Query, model: &Model) -> Option<Finding> {
        self.begin();
        let mut all = Diagram::TRUE;
        // Oldest first, so that the path's part is remembered from its last query.
        for constraint in query.constraints.iter().rev() {
            let diagram = self.of(constraint);
            if self.is_exact(diagram) {
                all = self.and(all, diagram)?;
            }
        }
        (all != Diagram::TRUE).then(|| self.search(all, query, model))
    }

    /// Depth first, along the model where that can be done.
    fn search(&mut self, root: Diagram, query: &Query, model: &Model) -> Finding {
        let (mut way, mut failed) = (Vec::<(Diagram, ByteSet)>::new(), FxHashSet::default());
        let mut at = root;
        while at != Diagram::TRUE {
            self.steps += 1;
            let node = self.node(at);
            let (allowed, own) = (query.allowed(node.variable.input), model.byte(node.variable.input));
            let edges = node.edges.iter().map(|&(set, child)| (set & allowed, child));
            let open =
                edges.filter(|(set, child)| !set.is_empty() && *child != Diagram::FALSE && !failed.contains(child));
            match open.max_by_key(|(set, _)| (set.contains(own), set.len())) {
                Some((set, child)) => way.push((std::mem::replace(&mut at, child), set)),
                None => {
                    failed.insert(at);
                    let Some((parent, _)) = way.pop() else { return Finding::Unsat };
                    at = parent;
                }
            }
        }
        let mut assignment = query.fit(model);
        for (diagram, set) in way {
            let input = self.node(diagram).variable.input;
            if let Ok(index) = query.inputs.binary_search_by_key(&input, |&(input, _)| input) {
                assignment[index] = nearest(set, model.byte(input));
            }
        }
        Finding::Candidate(assignment)
    }

    /// A diagram that agrees with this one wherever each byte is in its set, and is no larger.
    pub fn restrict(&mut self, diagram: Diagram, allowed: &impl Fn(u32) -> ByteSet) -> Option<Diagram> {
        self.fuel = Self::FUEL;
        self.restricted(diagram, allowed, &mut FxHashMap::default())
    }

    fn restricted(
        &mut self,
        diagram: Diagram,
        allowed: &impl Fn(u32) -> ByteSet,
        done: &mut FxHashMap<Diagram, Diagram>,
    ) -> Option<Diagram> {
        let (variable, old) = (self.node(diagram).variable, self.node(diagram).edges.clone());
        if variable == Variable::NONE {
            return Some(diagram);
        }
        if let Some(&known) = done.get(&diagram) {
            return Some(known);
        }
        let possible = if variable.atom == 0 { allowed(variable.input) } else { ByteSet::FULL };
        let result = self.deeper(|it| {
            let open = old.iter().map(|&(set, child)| (set & possible, child)).filter(|(set, _)| !set.is_empty());
            let edges = open.map(|(set, child)| Some((set, it.restricted(child, allowed, done)?)));
            let mut edges = edges.collect::<Option<Edges>>()?;
            // The values that cannot occur go with the least that can.
            let least = possible.first()?;
            let (set, _) = edges.iter_mut().find(|(set, _)| set.contains(least))?;
            *set = *set | !possible;
            Some(it.branch(variable, edges))
        })?;
        done.insert(diagram, result);
        Some(result)
    }
}
