//! Two states as one. What the kernel keeps must have the same shape in both: the same files, names and descriptors.
//! Its values may differ, such as contents, sizes, positions, modes and times.

use crate::State;
use crate::attributes::Attributes;
use crate::files::{Inode, Kind, Pipe, Time};
use crate::state::System;
use anabranch_expr::{Expr, Width};
use anabranch_machine::{Bytes, Difference, Engine, Obstacle, StateDiff, Value};
use triomphe::Arc;

/// Makes one value of two. Without a selector it only tells whether that can be done.
#[derive(Clone, Copy)]
pub(crate) struct ValueMerger<'a> {
    selector: Option<&'a Expr>,
    /// Whether positions and sizes may differ. The next read or write would fork over them.
    moves: bool,
}

impl ValueMerger<'_> {
    fn choose(self, ours: &Value, theirs: &Value, width: Width) -> Value {
        self.selector.map_or_else(|| ours.clone(), |selector| Value::select(selector, ours, theirs, width))
    }

    pub fn word(self, ours: &Value, theirs: &Value) -> Value {
        self.choose(ours, theirs, Width::W64)
    }

    pub fn position(self, ours: &Value, theirs: &Value) -> Option<Value> {
        (self.moves || ours == theirs).then(|| self.word(ours, theirs))
    }

    pub fn bytes(self, ours: &Arc<Bytes>, theirs: &Arc<Bytes>) -> Option<Arc<Bytes>> {
        let choose = |size: usize, a: &Value, b: &Value| self.choose(a, b, Width::new(8 * size as u32));
        shared(ours, theirs, |ours, theirs| ours.merged_with(theirs, choose))
    }

    fn time(self, ours: &Time, theirs: &Time) -> Time {
        let seconds = self.word(&ours.seconds, &theirs.seconds);
        Time { seconds, nanoseconds: self.word(&ours.nanoseconds, &theirs.nanoseconds) }
    }

    pub fn inode(self, ours: &Inode, theirs: &Inode) -> Option<Inode> {
        let fields = |it: &Inode| (it.volume, it.number, it.links, it.awaits_name);
        (fields(ours) == fields(theirs) && ours.unread == theirs.unread).then_some(())?;
        Some(Inode {
            unread: ours.unread.clone(),
            kind: self.kind(&ours.kind, &theirs.kind)?,
            mode: self.word(&ours.mode, &theirs.mode),
            accessed: self.time(&ours.accessed, &theirs.accessed),
            modified: self.time(&ours.modified, &theirs.modified),
            changed: self.time(&ours.changed, &theirs.changed),
            ..*ours
        })
    }

    fn kind(self, ours: &Kind, theirs: &Kind) -> Option<Kind> {
        let is_same = match (ours, theirs) {
            (Kind::File(a), Kind::File(b)) => return a.merge_value(b, self).map(Kind::File),
            (Kind::Pipe(a), Kind::Pipe(b)) => {
                let fields = |it: &Pipe| (it.consumed, it.fed_by_host, it.opening, it.awaits_writer);
                let data =
                    self.bytes(&a.data, &b.data).filter(|_| fields(a) == fields(b) && a.unfinished == b.unfinished);
                return Some(Kind::Pipe(Pipe { data: data?, ..a.clone() }));
            }
            (Kind::Directory(a), Kind::Directory(b)) => a == b,
            (Kind::Symlink(a), Kind::Symlink(b)) => a == b,
            (Kind::Device(a), Kind::Device(b)) => a == b,
            (Kind::Output(a), Kind::Output(b)) => a == b,
            (Kind::Socket(a), Kind::Socket(b)) => a == b,
            (Kind::Special(a), Kind::Special(b)) => a == b,
            (Kind::Terminal(a), Kind::Terminal(b)) => a == b,
            _ => false,
        };
        is_same.then(|| ours.clone())
    }

    fn system(self, ours: &System, theirs: &System) -> Option<System> {
        let (a, b) = (&ours.attributes, &theirs.attributes);
        let is_alike = (a.working_folder, &a.limits, &a.mappings) == (b.working_folder, &b.limits, &b.mappings)
            && (ours.elapsed, &ours.descriptors) == (theirs.elapsed, &theirs.descriptors)
            && ours.tasks.is_like(&theirs.tasks);
        is_alike.then_some(())?;
        Some(System {
            files: ours.files.merge_value(&theirs.files, self)?,
            attributes: Attributes {
                umask: self.word(&a.umask, &b.umask),
                nice: self.word(&a.nice, &b.nice),
                ..a.clone()
            },
            symbolic_sleep: self.time(&ours.symbolic_sleep, &theirs.symbolic_sleep),
            ..ours.clone()
        })
    }
}

/// What two states share needs no merging.
pub(crate) fn shared<T>(
    ours: &Arc<T>,
    theirs: &Arc<T>,
    merge_value: impl FnOnce(&T, &T) -> Option<T>,
) -> Option<Arc<T>> {
    if Arc::ptr_eq(ours, theirs) { Some(ours.clone()) } else { merge_value(ours, theirs).map(Arc::new) }
}

pub(crate) fn pairwise<T>(ours: &[T], theirs: &[T], merge_value: impl Fn(&T, &T) -> Option<T>) -> Option<Vec<T>> {
    (ours.len() == theirs.len()).then(|| ours.iter().zip(theirs).map(|(a, b)| merge_value(a, b)).collect())?
}

impl State {
    /// What a merge with a state from the same initial state would have to choose between, as long as `allows` is true of it.
    /// With `moves`, files may have different sizes and positions.
    pub fn diff(
        &self,
        other: &State,
        engine: &Engine,
        moves: bool,
        allows: &mut dyn FnMut(&Difference) -> bool,
    ) -> Result<StateDiff, Obstacle> {
        if !self.is_alone() || !self.path.can_merge(&other.path) {
            return Err(Obstacle::Shape);
        }
        let diff = self.process.diff(&other.process, (engine.image_of(&self.process), &engine.settings), allows)?;
        let merger = ValueMerger { selector: None, moves };
        shared(&self.system, &other.system, |a, b| merger.system(a, b)).map(|_| diff).ok_or(Obstacle::Shape)
    }

    /// Takes in the state that `diff` was found with. The two must have no input in common.
    pub fn merge_from(&mut self, other: &State, diff: StateDiff, engine: &mut Engine) {
        let selector = &self.path.merge_from(&other.path, engine);
        self.process.merge_from(&other.process, diff, selector);
        self.output.merge_from(&other.output, selector);
        let merger = ValueMerger { selector: Some(selector), moves: true };
        let system = shared(&self.system, &other.system, |a, b| merger.system(a, b));
        self.system = system.expect("the diff has shown that the systems merge");
    }
}
