//! Decision diagrams over input bytes: a canonical form for the conditions and values that merging makes.
//!
//! Where each branch tests one byte, the inputs of a merged state form a language that a small automaton accepts. Its
//! diagram has a node for each state of that automaton, however many paths were merged, and a question is a walk
//! through it. Any other condition is an opaque atom, about which only propositional logic is known.

mod convert;
mod search;

pub(crate) use search::Finding;

use anabranch_expr::{ByteSet, Expr, Fingerprint};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// Everything is forgotten once there are this many nodes and remembered results.
const CAPACITY: usize = 1 << 20; // Time at 1/4: 1.01 (worst 1.1); at 4x: 0.95 (worst 1.1); 11 runs.
/// Operations recurse once for each variable on the way down.
const DEEPEST: u32 = 600;
/// A node with many edges counts as several steps.
const CASES_PER_STEP: usize = 4; // Time at 1/4: 1.07 (worst 1.9); at 4x: 0.97 (worst 1.1); 11 runs.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Diagram(u32);

impl Diagram {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
}

/// What a node tests. An atom comes just after the last byte that it mentions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Variable {
    input: u32,
    /// 0 for the byte itself.
    atom: u32,
}

impl Variable {
    const NONE: Self = Self { input: u32::MAX, atom: u32::MAX };
}

/// A partition of the values of a variable, sorted by child.
type Edges = SmallVec<[(ByteSet, Diagram); 4]>;

/// Classes of a variable's values, each with the child that it leads to in each of `N` diagrams.
type Cases<const N: usize> = SmallVec<[(ByteSet, [Diagram; N]); 4]>;

struct Node {
    variable: Variable,
    edges: Arc<[(ByteSet, Diagram)]>,
    /// Whether no atom lies at or below it.
    exact: bool,
    /// A leaf's value, or a node as a condition once that was asked for.
    expr: Option<Expr>,
}

type Shape = (Variable, Arc<[(ByteSet, Diagram)]>);

pub(crate) struct Diagrams {
    nodes: Vec<Node>,
    unique: FxHashMap<Shape, Diagram>,
    leaves: FxHashMap<Fingerprint, Diagram>,
    /// `None` for a value that has no diagram. Every condition has one.
    terms: FxHashMap<Fingerprint, Option<Diagram>>,
    choices: FxHashMap<[Diagram; 3], Diagram>,
    members: FxHashMap<(u32, ByteSet), Expr>,
    atoms: u32,
    /// The steps that the running operation may still take.
    fuel: u32,
    /// The same for all the operations of one query or join.
    budget: u32,
    edges: usize,
    depth: u32,
    /// The steps of all operations so far.
    pub steps: u64,
}

impl Default for Diagrams {
    fn default() -> Self {
        let (nodes, unique, leaves, terms, choices, members) = Default::default();
        let mut all = Self {
            nodes,
            unique,
            leaves,
            terms,
            choices,
            members,
            atoms: 0,
            fuel: 0,
            budget: 0,
            edges: 0,
            depth: 0,
            steps: 0,
        };
        all.leaf(Expr::bool(false));
        all.leaf(Expr::bool(true));
        all
    }
}

impl Diagrams {
    /// The steps that one operation on conditions may take.
    const FUEL: u32 = 20_000; // Time at 1/4: 0.97 (worst 1.1); at 4x: 1.01 (worst 1.1); 11 runs.

    /// The steps of one query or join. What is left to convert after them becomes an atom.
    const BUDGET: u32 = 200_000; // Time at 1/4: 1.00 (worst 1.3); at 4x: 0.96 (worst 1.1); 11 runs.

    /// Comes before each query or join, while no `Diagram` is held.
    pub fn begin(&mut self) {
        if self.nodes.len() + self.edges / 4 + self.terms.len() + self.choices.len() / 4 > CAPACITY / 2 {
            *self = Self { steps: self.steps, ..Self::default() };
        }
        self.budget = Self::BUDGET;
    }

    pub fn is_exact(&self, diagram: Diagram) -> bool {
        self.node(diagram).exact
    }

    /// `None` if the result is too large.
    pub fn and(&mut self, a: Diagram, b: Diagram) -> Option<Diagram> {
        self.fuel = Self::FUEL;
        self.choose(a, b, Diagram::FALSE)
    }

    pub fn or(&mut self, a: Diagram, b: Diagram) -> Option<Diagram> {
        self.fuel = Self::FUEL;
        self.choose(a, Diagram::TRUE, b)
    }

    fn node(&self, diagram: Diagram) -> &Node {
        &self.nodes[diagram.0 as usize]
    }

    fn add(&mut self, node: Node) -> Diagram {
        self.nodes.push(node);
        Diagram(self.nodes.len() as u32 - 1)
    }

    fn leaf(&mut self, value: Expr) -> Diagram {
        let key = value.fingerprint();
        if let Some(&known) = self.leaves.get(&key) {
            return known;
        }
        let leaf = self.add(Node { variable: Variable::NONE, edges: Arc::new([]), exact: true, expr: Some(value) });
        self.leaves.insert(key, leaf);
        leaf
    }

    /// The edges must cover all values, and lead to later variables. Some may be empty or share a child.
    fn branch(&mut self, variable: Variable, mut edges: Edges) -> Diagram {
        edges.retain(|(set, _)| !set.is_empty());
        edges.sort_unstable_by_key(|&(_, child)| child);
        edges.dedup_by(|later, kept| {
            if later.1 == kept.1 {
                kept.0 = kept.0 | later.0;
            }
            later.1 == kept.1
        });
        if let [(_, only)] = edges[..] {
            return only;
        }
        let shape: Shape = (variable, edges[..].into());
        if let Some(&known) = self.unique.get(&shape) {
            return known;
        }
        let exact = variable.atom == 0 && edges.iter().all(|&(_, child)| self.is_exact(child));
        self.edges += edges.len();
        let diagram = self.add(Node { variable, edges: shape.1.clone(), exact, expr: None });
        self.unique.insert(shape, diagram);
        diagram
    }

    fn test(&mut self, variable: Variable, set: ByteSet) -> Diagram {
        self.branch(variable, Edges::from_slice(&[(set, Diagram::TRUE), (!set, Diagram::FALSE)]))
    }

    /// Takes one step further down, if the operation may.
    fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| self.depth < DEEPEST)?;
        self.budget = self.budget.checked_sub(1)?;
        self.steps += 1;
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// The first variable of any of the diagrams, and the classes of its values on which each has one child.
    fn cases<const N: usize>(&mut self, diagrams: [Diagram; N]) -> (Variable, Cases<N>) {
        let variable = diagrams.iter().map(|&it| self.node(it).variable).min().unwrap_or(Variable::NONE);
        let mut cases: Cases<N> = SmallVec::from_slice(&[(ByteSet::FULL, diagrams)]);
        for (at, node) in diagrams.iter().map(|&it| self.node(it)).enumerate() {
            if node.variable == variable {
                for (values, mut children) in std::mem::take(&mut cases) {
                    for &(set, child) in node.edges.iter().filter(|&&(set, _)| !(set & values).is_empty()) {
                        children[at] = child;
                        cases.push((set & values, children));
                    }
                }
            }
        }
        let further_steps = (cases.len() / CASES_PER_STEP) as u32;
        self.budget = self.budget.saturating_sub(further_steps);
        self.steps += u64::from(further_steps);
        (variable, cases)
    }

    /// If-then-else, from which all of logic follows.
    fn choose(&mut self, condition: Diagram, a: Diagram, b: Diagram) -> Option<Diagram> {
        let (a, b) = (if a == condition { Diagram::TRUE } else { a }, if b == condition { Diagram::FALSE } else { b });
        match (condition, a, b) {
            (Diagram::TRUE, ..) => return Some(a),
            (Diagram::FALSE, ..) => return Some(b),
            (_, Diagram::TRUE, Diagram::FALSE) => return Some(condition),
            _ if a == b => return Some(a),
            _ => {}
        }
        if let Some(&known) = self.choices.get(&[condition, a, b]) {
            return Some(known);
        }
        let result = self.deeper(|it| {
            let (variable, cases) = it.cases([condition, a, b]);
            let edges = cases.into_iter().map(|(set, [condition, a, b])| Some((set, it.choose(condition, a, b)?)));
            let edges = edges.collect::<Option<Edges>>()?;
            Some(it.branch(variable, edges))
        })?;
        self.choices.insert([condition, a, b], result);
        Some(result)
    }
}
