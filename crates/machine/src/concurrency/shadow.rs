//! The accesses to each object that a later one could still race with, and the clocks of its atomic locations.

use super::store_buffer::LocationView;
use super::vector_clock::VectorClock;
use anabranch_expr::Expr;
use anabranch_ir::Pc;
use anabranch_pack::Pack;
use anabranch_persistent::Trie;
use std::ops::Range;
use triomphe::Arc;

/// The bytes whose accesses are kept together.
const CHUNK: u64 = 64;
/// An access that may reach more bytes than these is kept apart from the chunks.
const WIDE: u64 = 16 * CHUNK;

/// By the number of the object's window.
pub type Shadow = Trie<Arc<ObjectShadow>>;

#[derive(Clone, Copy, PartialEq, Eq, Pack)]
pub enum Use {
    Read,
    Write,
    /// The object is freed, or goes out of scope.
    End,
}

#[derive(Clone, Pack)]
pub struct Record {
    /// The offsets that it may have touched.
    pub reach: Range<u64>,
    /// Its offset and its length, if they depend on the input.
    pub exact: Option<(Expr, Expr)>,
    pub thread: u32,
    pub time: u32,
    pub kind: Use,
    pub is_atomic: bool,
    /// Innermost first.
    pub stack: Arc<Vec<Pc>>,
}

/// What an atomic variable, a lock or an object of the kernel's passes on from one thread to the next.
#[derive(Clone, Default, Pack)]
pub struct Location {
    pub released: VectorClock,
    pub buffer: LocationView,
}

#[derive(Clone, Default, Pack)]
pub struct ObjectShadow {
    chunks: Trie<Arc<Vec<Record>>>,
    wide: Vec<Record>,
    /// By offset.
    pub locations: Trie<Arc<Location>>,
    /// The one thread that has used it, or 0 if there were several.
    pub owner: Option<u32>,
}

impl Record {
    pub fn conflicts_with(&self, later: &Record, clock: &VectorClock) -> bool {
        self.time > clock.get(self.thread)
            && (self.kind != Use::Read || later.kind != Use::Read)
            && !(self.is_atomic && later.is_atomic)
            && self.reach.start < later.reach.end
            && later.reach.start < self.reach.end
    }

    /// Whether all that would race with an earlier access also races with this one.
    fn covers(&self, earlier: &Record, clock: &VectorClock) -> bool {
        let has_its_bytes = match &self.exact {
            None => self.reach.start <= earlier.reach.start && earlier.reach.end <= self.reach.end,
            exact => *exact == earlier.exact,
        };
        has_its_bytes
            && earlier.time <= clock.get(earlier.thread)
            && (self.kind != Use::Read || earlier.kind == Use::Read)
            && (!self.is_atomic || earlier.is_atomic)
    }

    /// Whether a later access only carries this one on, as the next turn of a loop over an array does.
    fn goes_on_with(&self, later: &Record) -> bool {
        (self.thread, self.time, self.kind, self.is_atomic) == (later.thread, later.time, later.kind, later.is_atomic)
            && self.exact.is_none()
            && later.exact.is_none()
            && self.reach.end == later.reach.start
            && self.stack.first() == later.stack.first()
    }
}

fn chunks_of(reach: &Range<u64>) -> Range<u32> {
    (reach.start / CHUNK) as u32..reach.end.div_ceil(CHUNK) as u32
}

fn add_to(records: &mut Vec<Record>, record: &Record, clock: &VectorClock) {
    records.retain(|earlier| !record.covers(earlier, clock));
    match records.last_mut() {
        Some(last) if last.goes_on_with(record) => last.reach.end = record.reach.end,
        _ => records.push(record.clone()),
    }
}

impl ObjectShadow {
    /// Those that may have a byte of `reach`, and some others.
    pub fn near(&self, reach: &Range<u64>) -> impl Iterator<Item = &Record> {
        let (numbers, is_wide) = (chunks_of(reach), reach.end - reach.start > WIDE);
        let (all, few) = if is_wide { (self.chunks.keys(), 0..0) } else { (Vec::new(), numbers) };
        let chunks = all.into_iter().chain(few).filter_map(|number| self.chunks.get(number));
        chunks.flat_map(|chunk| chunk.iter()).chain(&self.wide)
    }

    /// Whether the thread has made the like of an access since it last synchronised.
    pub fn has(&self, record: &Record) -> bool {
        let is_like = |it: &Record| {
            (it.thread, it.time) == (record.thread, record.time)
                && it.covers(record, &VectorClock::default().with(it.thread, it.time))
        };
        self.chunks.get(chunks_of(&record.reach).start).is_some_and(|chunk| chunk.iter().any(is_like))
    }

    pub fn add(&mut self, record: &Record, clock: &VectorClock) {
        self.owner = Some(self.owner.map_or(record.thread, |owner| if owner == record.thread { owner } else { 0 }));
        if record.reach.end - record.reach.start > WIDE {
            return add_to(&mut self.wide, record, clock);
        }
        for number in chunks_of(&record.reach) {
            add_to(Arc::make_mut(self.chunks.get_or_insert_with(number, Arc::default)), record, clock);
        }
    }
}
