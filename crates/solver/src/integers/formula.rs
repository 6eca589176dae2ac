//! A Boolean combination of inequalities. A SAT solver chooses which of them are to hold.

use dashu_int::IBig;
use rustc_hash::{FxHashMap, FxHashSet};

use super::polynomial::Polynomial;

/// The number of a node, which is negative for its negation.
pub(super) type Literal = i32;

pub(super) const TRUE: Literal = 1;

enum Node {
    All(Vec<Literal>),
    NotNegative(Polynomial),
}

pub(super) struct Formula {
    solver: cadical::Solver,
    nodes: Vec<Node>,
    /// The inequalities that differ only in their constant.
    parallel: FxHashMap<Polynomial, Vec<(IBig, Literal)>>,
    asserted: Vec<Literal>,
    /// Inequalities that nothing demands, and whose two cases are told apart all the same.
    splits: Vec<Literal>,
}

impl Formula {
    pub fn new() -> Self {
        let (solver, parallel, asserted, splits) = Default::default();
        let mut formula = Self { solver, nodes: vec![Node::All(Vec::new())], parallel, asserted, splits };
        formula.assert(TRUE);
        formula
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    fn add(&mut self, node: Node) -> Literal {
        self.nodes.push(node);
        self.solver.reserve(self.nodes.len() as Literal);
        self.nodes.len() as Literal
    }

    pub fn all(&mut self, parts: impl IntoIterator<Item = Literal>) -> Literal {
        let parts: Vec<_> = parts.into_iter().filter(|&part| part != TRUE).collect();
        match parts[..] {
            [] => return TRUE,
            [part] => return part,
            _ if parts.contains(&-TRUE) => return -TRUE,
            _ => {}
        }
        let all = self.add(Node::All(parts.clone()));
        parts.iter().for_each(|&part| self.solver.add_clause([-all, part]));
        self.solver.add_clause(parts.iter().map(|part| -part).chain([all]));
        all
    }

    pub fn any(&mut self, parts: impl IntoIterator<Item = Literal>) -> Literal {
        -self.all(parts.into_iter().map(|part| -part))
    }

    pub fn choose(&mut self, condition: Literal, a: Literal, b: Literal) -> Literal {
        let sides = [self.all([condition, a]), self.all([-condition, b])];
        self.any(sides)
    }

    pub fn not_negative(&mut self, polynomial: Polynomial) -> Literal {
        let polynomial = polynomial.tightened();
        let offset = polynomial.offset();
        match polynomial.varying().first() {
            None => return if offset >= IBig::ZERO { TRUE } else { -TRUE },
            Some((_, factor)) if *factor < IBig::ZERO => return -self.not_negative((-&polynomial).plus(-1)),
            Some(_) => {}
        }
        let (key, literal) = (polynomial.plus(-&offset), self.nodes.len() as Literal + 1);
        let others = self.parallel.entry(key).or_default();
        let at = match others.binary_search_by(|other| other.0.cmp(&offset)) {
            Ok(at) => return others[at].1,
            Err(at) => at,
        };
        others[..at].last().into_iter().for_each(|stronger| self.solver.add_clause([-stronger.1, literal]));
        others.get(at).into_iter().for_each(|weaker| self.solver.add_clause([-literal, weaker.1]));
        others.insert(at, (offset, literal));
        self.add(Node::NotNegative(polynomial))
    }

    pub fn assert(&mut self, literal: Literal) {
        self.solver.add_clause([literal]);
        self.asserted.push(literal);
    }

    pub fn assert_if(&mut self, condition: Literal, literal: Literal) {
        let implication = self.any([-condition, literal]);
        self.assert(implication);
    }

    /// From now on, each case says whether the polynomial is negative. Returns whether that is new.
    pub fn split(&mut self, polynomial: Polynomial) -> bool {
        let literal = self.not_negative(polynomial).abs();
        let is_new = literal != TRUE && !self.splits.contains(&literal);
        self.splits.extend(is_new.then_some(literal));
        is_new
    }

    pub fn rule_out(&mut self, literals: impl IntoIterator<Item = Literal>) {
        self.solver.add_clause(literals.into_iter().map(|literal| -literal));
    }

    /// Inequalities that make the formula true and are not yet ruled out, each as a polynomial that is not negative.
    /// `Ok(None)` means that there are none, and an error that the SAT solver has given up.
    pub fn next_case(&mut self, conflicts: i32) -> Result<Option<Vec<(Literal, Polynomial)>>, ()> {
        self.solver.set_limit("conflicts", conflicts).map_err(drop)?;
        if !self.solver.solve().ok_or(())? {
            return Ok(None);
        }
        // This asks about a variable, since versions of CaDiCaL disagree about negative literals.
        let holds = |literal: Literal| (self.solver.value(literal.abs()) == Some(true)) == (literal > 0);
        let splits = self.splits.iter().map(|&literal| if holds(literal) { literal } else { -literal });
        let (mut pending, mut seen, mut case) =
            (Vec::from_iter(self.asserted.iter().copied().chain(splits).rev()), FxHashSet::default(), Vec::new());
        while let Some(literal) = pending.pop() {
            if !seen.insert(literal) {
                continue;
            }
            match &self.nodes[literal.unsigned_abs() as usize - 1] {
                Node::All(parts) if literal > 0 => pending.extend(parts),
                Node::All(parts) => {
                    let reasons = parts.iter().map(|part| -part).filter(|&reason| holds(reason));
                    pending.extend(reasons.min_by_key(|reason| !seen.contains(reason)));
                }
                Node::NotNegative(polynomial) if literal > 0 => case.push((literal, polynomial.clone())),
                Node::NotNegative(polynomial) => case.push((literal, (-polynomial).plus(-1))),
            }
        }
        Ok(Some(case))
    }
}
