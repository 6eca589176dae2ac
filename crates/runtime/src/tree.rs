//! What a report shows of the exploration itself: its first forks and merges.

use anabranch_results::TreeNode;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The most nodes of a whole run, which is what a page can show.
const MOST_NODES: usize = 4000;

/// One worker's part of the tree, or the sum of several. A node is the life of a state between two forks.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ExecutionTree {
    nodes: BTreeMap<u64, Node>,
    /// The name of the last node that was made here.
    #[serde(skip)]
    last: u64,
}

/// Any worker may count into a node. Only the one that made it knows its origin.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Node {
    /// The parent, which is 0 for a root, and the place of the fork.
    origin: Option<(u64, String)>,
    paths: u64,
    bugs: u64,
    merges: u64,
    merged_into: u64,
}

impl ExecutionTree {
    /// The names of its nodes start with a random number, so that they differ from those of other workers.
    pub fn for_worker() -> Self {
        Self { last: u64::from(fastrand::u32(..)) << 20, nodes: BTreeMap::new() }
    }

    pub fn add_root(&mut self, name: &str) -> u64 {
        self.add_child(0, name)
    }

    pub fn add_child(&mut self, parent: u64, from: &str) -> u64 {
        self.last += 1;
        self.nodes.insert(self.last, Node { origin: Some((parent, from.to_owned())), ..Node::default() });
        self.last
    }

    pub fn note_end(&mut self, node: u64, is_bug: bool) {
        let node = self.nodes.entry(node).or_default();
        (node.paths, node.bugs) = (node.paths + 1, node.bugs + u64::from(is_bug));
    }

    pub fn note_merge(&mut self, node: u64, into: u64) {
        let node = self.nodes.entry(node).or_default();
        (node.merges, node.merged_into) = (node.merges + 1, into);
    }

    /// How many more nodes the run may have.
    pub(crate) fn room(&self) -> usize {
        MOST_NODES.saturating_sub(self.nodes.len())
    }

    pub(crate) fn add(&mut self, other: Self) {
        for (name, more) in other.nodes {
            let sum = self.nodes.entry(name).or_default();
            (sum.paths, sum.bugs, sum.merges) =
                (sum.paths + more.paths, sum.bugs + more.bugs, sum.merges + more.merges);
            (sum.origin, sum.merged_into) = (sum.origin.take().or(more.origin), sum.merged_into.max(more.merged_into));
        }
    }

    /// The nodes in breadth-first order.
    pub fn to_list(&self) -> Vec<TreeNode> {
        let mut children: BTreeMap<u64, Vec<u64>> = BTreeMap::new();
        for (&name, node) in &self.nodes {
            node.origin.iter().for_each(|&(parent, _)| children.entry(parent).or_default().push(name));
        }
        let (mut order, mut next) = (children.remove(&0).unwrap_or_default(), 0);
        while let Some(name) = order.get(next) {
            order.extend(children.remove(name).unwrap_or_default());
            next += 1;
        }
        let places: FxHashMap<u64, usize> = order.iter().copied().zip(0..).collect();
        let node = |name: &u64| {
            let Node { origin, paths, bugs, merges, merged_into } = self.nodes[name].clone();
            let (parent, from) = origin?;
            let [parent, merged_into] = [parent, merged_into].map(|name| places.get(&name).copied());
            Some(TreeNode { parent, from, paths, bugs, merges, merged_into })
        };
        order.iter().filter_map(node).collect()
    }
}
