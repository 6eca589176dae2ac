//! A process's memory: a persistent map from windows to objects that are copied on write.

use crate::address::{NUMBER_BITS, Region, SizeClass, Window};
use crate::{Object, Origin};

use anabranch_expr::Expr;
use anabranch_ir::Pc;
use anabranch_pack::Pack;
use anabranch_persistent::{List, Trie};
use std::convert::Infallible;
use std::ops::Range;
use triomphe::Arc;

/// At least this many ended objects are remembered, and at most twice as many.
const REMEMBERED: u32 = 1 << 14;

#[derive(Clone, Default, Pack)]
pub struct Memory {
    /// Which of the engine's programs these objects belong to. The one under test is 0.
    pub program: usize,
    /// By region, so that the few locals, which come and go, share no branch with the rest.
    objects: [Trie<Arc<Object>>; 4],
    /// How many objects each allocation context has made.
    counters: Trie<u32>,
    /// Medium and large windows are few, so each that was vacated is kept free for a while. This has the value of
    /// `vacancies` at which it was.
    vacated: Trie<u32>,
    /// How many windows were vacated in each area.
    vacancies: Trie<u32>,
    /// The signals that the process has handlers for.
    pub caught_signals: u64,
    /// The addresses that may be executed.
    pub executable: Arc<Vec<Range<u64>>>,
    recently_freed: List<FreedObject>,
    earlier_freed: List<FreedObject>,
    recent_count: u32,
}

/// What is remembered of an object that has ended, to explain a later use of it.
#[derive(Clone, Copy, Pack)]
pub struct FreedObject {
    pub base: u64,
    pub origin: Origin,
    pub ended: Pc,
}

fn take_greater(ours: &mut Trie<u32>, theirs: &Trie<u32>) {
    let mut greater = Vec::new();
    let Ok(()) = ours.for_unshared::<Infallible>(theirs, &mut |key, ours, theirs| {
        greater.extend(theirs.filter(|_| theirs > ours).map(|&count| (key, count)));
        Ok(())
    });
    greater.into_iter().for_each(|(key, count)| *ours.get_or_insert_with(key, || 0) = count);
}

/// The condition that two maps have the same keys and equal values. What they share is not looked at.
pub(crate) fn all_equal<T>(ours: &Trie<Arc<T>>, theirs: &Trie<Arc<T>>, equal: impl Fn(&T, &T) -> Expr) -> Expr {
    let mut all = Expr::bool(true);
    let compared = ours.for_unshared(theirs, &mut |_, ours, theirs| {
        let (ours, theirs) = ours.zip(theirs).ok_or(())?;
        if !Arc::ptr_eq(ours, theirs) {
            all = all.and(&equal(ours, theirs));
        }
        if all.as_constant() == Some(0) { Err(()) } else { Ok(()) }
    });
    compared.map_or(Expr::bool(false), |()| all)
}

impl Memory {
    #[inline]
    pub(crate) fn region_mut(&mut self, window: Window) -> &mut Trie<Arc<Object>> {
        &mut self.objects[window.quarter()]
    }

    #[inline]
    pub fn object(&self, window: Window) -> Option<&Object> {
        self.objects[window.quarter()].get(window.0).map(|object| &**object)
    }

    /// While no [`Space`] is open on this memory.
    pub fn object_mut(&mut self, window: Window) -> Option<&mut Object> {
        self.region_mut(window).get_mut(window.0).map(Arc::make_mut)
    }

    /// Visits each window that has an object in either memory, unless they share it.
    pub fn for_unshared_objects<E>(
        &self,
        other: &Memory,
        mut visit: impl FnMut(Window, Option<&Object>, Option<&Object>) -> Result<(), E>,
    ) -> Result<(), E> {
        // Locals differ most often, and a visitor may stop at the first difference.
        self.objects.iter().zip(&other.objects).rev().try_for_each(|(ours, theirs)| {
            ours.for_unshared(theirs, &mut |key, ours, theirs| match ours.zip(theirs) {
                Some((ours, theirs)) if Arc::ptr_eq(ours, theirs) => Ok(()),
                _ => visit(Window(key), ours.map(|it| &**it), theirs.map(|it| &**it)),
            })
        })
    }

    /// Remembers the other's ended objects too, and gives out no address that either has had.
    pub fn merge_history(&mut self, other: &Memory) {
        take_greater(&mut self.counters, &other.counters);
        take_greater(&mut self.vacated, &other.vacated);
        take_greater(&mut self.vacancies, &other.vacancies);

        self.recently_freed.unite(&other.recently_freed);
        self.earlier_freed.unite(&other.earlier_freed);
        self.recent_count = self.recent_count.max(other.recent_count);
    }

    pub fn windows(&self) -> impl Iterator<Item = Window> + use<> {
        self.objects.each_ref().map(Trie::keys).into_iter().flatten().map(Window)
    }

    /// A condition under which the same objects hold the same bytes in both.
    pub fn equals(&self, other: &Memory) -> Expr {
        let equal = |a: &Object, b: &Object| {
            let fields = |object: &Object| (object.base, object.size, object.read_only, object.in_scope);
            if fields(a) == fields(b) && (&a.exists, &a.zones) == (&b.exists, &b.zones) {
                a.contents.equals(&b.contents)
            } else {
                Expr::bool(false)
            }
        };
        Expr::all(self.objects.iter().zip(&other.objects).rev().map(|(ours, theirs)| all_equal(ours, theirs, equal)))
    }

    pub fn freed(&self, window: Window) -> Option<&FreedObject> {
        let mut freed = self.recently_freed.everything().chain(self.earlier_freed.everything());
        freed.find(|freed| Window::of(freed.base) == window)
    }

    /// Whether so many objects have ended that some may be forgotten.
    pub fn forgets(&self) -> bool {
        !self.earlier_freed.is_empty()
    }

    /// The free window for `key`, unless all of its class are taken. It depends on other objects only in the rare case
    /// that one of them is there, or lately was.
    #[inline]
    pub fn free_window(&self, region: Region, class: SizeClass, key: u32) -> Option<Window> {
        let count = class.count(region);
        let windows =
            (0..count).map(|step| Window::within(region, class, key.wrapping_add(step.wrapping_mul(0x2545_f491))));
        let mut free = windows.filter(|&window| self.object(window).is_none());
        let has_rested = |window: &Window| {
            let now = || self.vacancies.get(window.area() as u32).copied().unwrap_or(0);
            class == SizeClass::Small
                || self.vacated.get(window.0).is_none_or(|&then| now().wrapping_sub(then) >= count / 2)
        };
        free.clone().find(has_rested).or_else(|| free.next())
    }

    /// The live local that the program sees at this address of a thread's stack.
    pub fn on_stack_at(&self, address: u64) -> Option<Window> {
        let holds = |window: &Window| {
            self.object(*window)
                .is_some_and(|it| it.stack_address != 0 && address.wrapping_sub(it.stack_address) < it.size)
        };
        self.objects[Region::Stack as usize].keys().into_iter().map(Window).find(holds)
    }

    /// A key that `context` has not had before, so that an address rests for a long time after it is freed.
    ///
    /// The trie goes by the lowest bits first. The small objects of a busy context count in higher bits, so that they lie
    /// under one node, which stays in the processor's cache.
    pub(crate) fn next_key(&mut self, context: u32, class: SizeClass) -> u32 {
        const BUSY_FROM: u32 = 256;
        const SHARED_BITS: u32 = 12;
        let counter = self.counters.get_or_insert_with(context, || 0);
        *counter = counter.wrapping_add(1);
        context.wrapping_add(match counter.checked_sub(BUSY_FROM) {
            Some(more) if class == SizeClass::Small => {
                (BUSY_FROM + (more >> (NUMBER_BITS - SHARED_BITS))).wrapping_add(more << SHARED_BITS)
            }
            _ => *counter,
        })
    }

    pub fn insert(&mut self, object: Object) -> &mut Arc<Object> {
        let window = Window::of(object.base);
        self.region_mut(window).get_or_insert_with(window.0, || Arc::new(object))
    }

    pub(crate) fn remember_freed(&mut self, freed: FreedObject) {
        let window = Window::of(freed.base);
        if window.class() != SizeClass::Small {
            let now = self.vacancies.get_or_insert_with(window.area() as u32, || 0);
            *now = now.wrapping_add(1);
            *self.vacated.get_or_insert_with(window.0, || 0) = *now;
        }
        if self.recent_count == REMEMBERED {
            self.earlier_freed = std::mem::take(&mut self.recently_freed);
            self.recent_count = 0;
        }
        self.recently_freed.push(freed);
        self.recent_count += 1;
    }
}
