//! How far each of the user's instructions is from code that no state has covered.
//!
//! A route may leave its function for any caller, and then descend into callees, but never return from a callee that
//! it entered: it steps over a call instead. Library functions and indirect calls are always stepped over.

use anabranch_ir::{Body, EdgeId, FuncId, Inst, Pc, Program};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use std::{cmp::Reverse, collections::BinaryHeap};

const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Within,
    Call,
    Return,
}

pub struct Distances<'p> {
    program: &'p Program,
    /// The node of each of the user's instructions. Each user function has one more node, which its returns lead to.
    nodes: SecondaryMap<Pc, Option<u32>>,
    /// The edges into node `n` are `sources[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    sources: Vec<(u32, Step)>,
    /// The uncovered edges, each with the node that passes it.
    targets: Vec<(EdgeId, u32)>,
    covered: EntitySet<EdgeId>,
    distances: Vec<u32>,
    queue: BinaryHeap<Reverse<(u32, u32)>>,
}

fn instructions(body: Body) -> impl Iterator<Item = Pc> {
    (body.start.index()..body.end.index()).map(Pc::new)
}

/// Visits each way on from `pc`: the next instruction in the function, if any, and the edge that it passes, if any.
fn ways_on(program: &Program, pc: Pc, mut visit: impl FnMut(Option<Pc>, Option<EdgeId>)) {
    if let Some(landing) = program.landing(pc) {
        visit(Some(landing.to), None);
    }
    match program.code[pc] {
        Inst::Goto { to } => visit(Some(to), None),
        Inst::Jump { to, edge } => visit(Some(to), Some(edge)),
        Inst::Branch { yes, no, edge, .. } | Inst::BranchIf { yes, no, edge, .. } => {
            visit(Some(yes), Some(edge));
            visit(Some(no), Some(edge.next()));
        }
        Inst::Switch { table, .. } => {
            let table = &program.switches[table];
            let arcs = table.cases.iter().map(|(_, arc)| arc).chain([&table.default]);
            arcs.for_each(|arc| visit(Some(arc.to), Some(arc.edge)));
        }
        Inst::Call { edge, .. } | Inst::CallIndirect { edge, .. } => visit(Some(pc.next()), Some(edge)),
        Inst::Return { edge, .. } => visit(None, Some(edge)),
        Inst::Unreachable | Inst::Trap | Inst::Unsupported { .. } => {}
        _ => visit(Some(pc.next()), None),
    }
}

impl<'p> Distances<'p> {
    pub fn new(program: &'p Program) -> Self {
        let user = program.functions.iter().filter(|(_, function)| function.user);
        let bodies: Vec<_> = user.filter_map(|(id, function)| Some((id, function.body?))).collect();

        let mut nodes = SecondaryMap::<Pc, Option<u32>>::new();
        let mut entries_and_exits = SecondaryMap::<FuncId, Option<(u32, u32)>>::new();
        let mut count = 0;
        for &(function, body) in &bodies {
            let entry = count;
            for pc in instructions(body) {
                nodes[pc] = Some(count);
                count += 1;
            }
            entries_and_exits[function] = Some((entry, count));
            count += 1;
        }

        let (mut arcs, mut targets) = (Vec::new(), Vec::new());
        for (function, body) in bodies {
            let Some((entry, exit)) = entries_and_exits[function] else { continue };
            for (pc, node) in instructions(body).zip(entry..) {
                ways_on(program, pc, |next, edge| {
                    arcs.extend(next.map_or(Some(exit), |next| nodes[next]).map(|to| (to, node, Step::Within)));
                    targets.extend(edge.filter(|&edge| program.edges[edge].user).map(|edge| (edge, node)));
                });
                if let Inst::Call { callee, .. } = program.code[pc]
                    && let Some((entry, exit)) = entries_and_exits[callee]
                {
                    arcs.extend([(entry, node, Step::Call), (node + 1, exit, Step::Return)]);
                }
            }
        }
        arcs.sort_unstable();

        let mut distances = Self {
            program,
            nodes,
            starts: (0..=count).map(|node| arcs.partition_point(|arc| arc.0 < node) as u32).collect(),
            sources: arcs.iter().map(|&(_, from, step)| (from, step)).collect(),
            targets,
            covered: EntitySet::new(),
            distances: vec![UNREACHED; count as usize],
            queue: BinaryHeap::new(),
        };
        distances.refresh();
        distances
    }

    /// The size of the graph, which is the cost of [`refresh`](Self::refresh).
    pub fn size(&self) -> usize {
        self.distances.len()
    }

    /// Whether the edge is the user's. Distances stay as they are until [`refresh`](Self::refresh).
    pub fn cover(&mut self, edge: EdgeId) -> bool {
        self.covered.insert(edge);
        self.program.edges[edge].user
    }

    /// In instructions. `None` if no route leads from `pc` to uncovered code.
    pub fn from(&self, pc: Pc) -> Option<u32> {
        Some(self.distances[self.nodes[pc]? as usize]).filter(|&distance| distance != UNREACHED)
    }

    pub fn refresh(&mut self) {
        self.targets.retain(|&(edge, _)| !self.covered.contains(edge));
        self.distances.fill(UNREACHED);
        for &(_, node) in &self.targets {
            self.distances[node as usize] = 0;
        }
        // Backwards from the targets, so the descents of a route come before its returns.
        self.spread(Step::Call);
        self.spread(Step::Return);
    }

    /// Dijkstra's algorithm from the distances so far, over the edges within functions and those of kind `across`.
    fn spread(&mut self, across: Step) {
        let reached = self.distances.iter().zip(0..).filter(|&(&distance, _)| distance != UNREACHED);
        self.queue.extend(reached.map(|(&distance, node)| Reverse((distance, node))));
        while let Some(Reverse((distance, node))) = self.queue.pop() {
            let arcs = self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize;
            for &(source, step) in &self.sources[arcs] {
                if (step == Step::Within || step == across) && distance + 1 < self.distances[source as usize] {
                    self.distances[source as usize] = distance + 1;
                    self.queue.push(Reverse((distance + 1, source)));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use anabranch_ir::{CallId, CallSite, Edge, Function, SignatureId, TextId};

    #[test]
    fn routes_enter_callees_and_return_only_from_where_they_start() {
        let edge = EdgeId::new;
        let call = |callee, at| Inst::Call { callee: FuncId::new(callee), site: CallId::new(0), edge: edge(at) };
        let leave = |at| Inst::Return { first: 0, count: 0, edge: edge(at) };
        let mut program = Program::default();
        program.calls.push(CallSite {
            signature: SignatureId::new(0),
            arguments: vec![],
            results: vec![],
            landing: None,
        });
        for code in [vec![leave(0)], vec![call(0, 1), leave(2)], vec![call(0, 3), leave(4)]] {
            let start = program.code.next_key();
            for inst in code {
                program.code.push(inst);
                program.edges.push(Edge { user: true, ..Edge::default() });
            }
            let body = Some(Body { start, end: program.code.next_key(), registers: 0, native_frame: 0 });
            program.functions.push(Function {
                name: TextId::new(0),
                signature: SignatureId::new(0),
                body,
                user: true,
                library: None,
                returns_float: false,
                exempt: Vec::new(),
            });
        }
        let all_but = |uncovered| {
            let mut distances = Distances::new(&program);
            (0..5).filter(|&at| at != uncovered).for_each(|at| assert!(distances.cover(edge(at))));
            distances.refresh();
            [0, 1, 2, 3, 4].map(|pc| distances.from(Pc::new(pc)))
        };
        assert_eq!(all_but(0), [Some(0), Some(1), None, Some(1), None]);
        assert_eq!(all_but(4), [Some(2), None, None, Some(1), Some(0)]);
    }
}
