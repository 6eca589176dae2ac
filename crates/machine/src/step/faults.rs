//! What is said about an illegal access, and which input shows it best.

use super::bounds::Access;
use crate::address::{MAX_OBJECT, PAGE, Region, Window};
use crate::memory::{Limit, Origin, Protection};
use crate::value::word;
use crate::{Bug, BugKind, Machine, Reason, Site, Stop, Value};
use anabranch_expr::{Expr, Width};

pub fn bytes(count: u64) -> String {
    if count == 1 { "1 byte".to_owned() } else { format!("{count} bytes") }
}

fn attempt(access: Access, length: u64) -> String {
    format!("{} of {}", if access == Access::Read { "read" } else { "write" }, bytes(length))
}

impl Machine<'_> {
    pub(crate) fn name_of(&self, origin: Origin) -> String {
        let program = self.image.program;
        let named = |name: Option<_>, otherwise: &str| {
            name.map_or(otherwise.to_owned(), |name| format!("`{}`", program.texts[name]))
        };
        match origin {
            Origin::Global(global) => named(program.globals[global].name, "a literal"),
            Origin::Local(local) => named(program.locals[local].name, "an object on the stack"),
            Origin::Heap(_) => "a heap block".to_owned(),
            Origin::Mapping(_) => "a mapping".to_owned(),
            Origin::StartUp => "the program's arguments".to_owned(),
            Origin::ExtraArguments => "the arguments of a variadic call".to_owned(),
        }
    }

    /// Adds where the object in a window was made, and where it ended if it has.
    pub(crate) fn about_object(&self, window: Window, bug: Bug) -> Bug {
        let program = self.image.program;
        let live = self.space.object(window).map(|object| (object.origin, None));
        let Some((origin, ended)) =
            live.or_else(|| self.space.grave(window).map(|grave| (grave.origin, Some(grave.ended))))
        else {
            return bug;
        };
        let ended = ended.map(Site::Code);
        match origin {
            Origin::Global(global) => bug.note("declared", program.globals[global].declared.map(Site::Declaration)),
            Origin::Local(local) => {
                bug.note("declared", program.locals[local].declared.map(Site::Declaration)).note("ended", ended)
            }
            Origin::Heap(site) => bug.note("allocated", Some(Site::Code(site))).note("freed", ended),
            Origin::Mapping(site) => bug.note("mapped", Some(Site::Code(site))).note("unmapped", ended),
            Origin::StartUp | Origin::ExtraArguments => bug,
        }
    }

    /// An access to a window without an object, or to an object that allows no such access.
    pub(super) fn forbidden(&mut self, window: Window, pointer: &Value, length: &Value, access: Access) -> Stop {
        if window == Window::CODE && access == Access::Read {
            return Stop::unsupported("a read of a function's machine code");
        }
        if self.may_be_foreign(pointer) {
            return Stop::unsupported("an access to memory that a native library owns");
        }
        let (address, count) = (pointer.expr(Width::W64), length.expr(Width::W64));
        let (object, grave) = (self.space.object(window), self.space.grave(window).copied());
        let known = object.map(|object| (object.base, object.origin)).or(grave.map(|grave| (grave.base, grave.origin)));
        let base = known.map_or(0, |(base, _)| base);
        let (kind, what) = match (object, known) {
            (Some(object), _) if !object.in_scope => (BugKind::UseAfterFree, "after its scope has ended"),
            (Some(object), _) if object.protection == Protection::None => {
                (BugKind::OutOfBounds, "which allows no access")
            }
            (Some(_), _) => (BugKind::ReadOnlyWrite, "which is read-only"),
            (None, Some((_, Origin::Local(_)))) => (BugKind::UseAfterFree, "whose frame has ended"),
            (None, Some((_, Origin::Mapping(_)))) => (BugKind::UseAfterFree, "which was unmapped"),
            (None, Some(_)) => (BugKind::UseAfterFree, "which was freed"),
            _ if window.is_null() => (BugKind::NullDereference, "through a null pointer"),
            _ if window == Window::CODE => (BugKind::ReadOnlyWrite, "to a function's code"),
            _ if self.may_have_ended(self.oracle.example(pointer)) => {
                (BugKind::UseAfterFree, "in an object that ended long ago")
            }
            _ => (BugKind::OutOfBounds, "through a pointer to no object"),
        };
        let (offset, short) = (address.sub(&word(base)), count.ule(&word(16)));
        let wishes = [offset.equals(&word(0)).and(&short), offset.ult(&word(16)).and(&short), offset.ult(&word(PAGE))];
        self.fail(&wishes, |it| {
            let (attempt, offset) =
                (attempt(access, it.oracle.example(length)), it.oracle.example(pointer).wrapping_sub(base) as i64);
            let message = match known {
                Some((_, origin)) => format!("{attempt} at offset {offset} of {}, {what}", it.name_of(origin)),
                None if window.is_null() && offset != 0 => format!("{attempt} {what}, at offset {offset}"),
                None => format!("{attempt} {what}"),
            };
            it.about_object(window, Bug::new(kind, message))
        })
    }

    /// Whether an address looks like that of an object that has ended and is forgotten.
    pub(crate) fn may_have_ended(&self, address: u64) -> bool {
        let window = Window::of(address);
        let dynamic = window.region().is_some_and(|region| region != Region::Static);
        self.space.forgets() && dynamic && address.wrapping_sub(window.base(16)) < 1 << 24
    }

    pub(super) fn out_of_bounds(&mut self, window: Window, offset: &Expr, length: &Expr, access: Access) -> Stop {
        let Some(object) = self.space.object(window) else { return Stop::unsupported("an access to no object") };
        let origin = object.origin;
        match origin {
            Origin::Global(id) if !self.image.program.globals[id].defined => {
                return Stop::unsupported(format!("a use of {}, which nothing defines", self.name_of(origin)));
            }
            Origin::Global(id) if self.image.program.globals[id].size > MAX_OBJECT => {
                return Stop::abandon(Reason::ObjectSize, format!("{} is too large", self.name_of(origin)));
            }
            // These are bugs that no native run would show.
            Origin::StartUp | Origin::ExtraArguments => {
                return Stop::unsupported(format!(
                    "an access beyond {}, where the machine decides what lies",
                    self.name_of(origin)
                ));
            }
            _ => {}
        }
        let size = match &object.limit {
            Some(Limit::Size(size)) => size.clone(),
            _ => word(object.size),
        };
        // A sanitizer sees only an access to the few bytes around an object, or one so far off that nothing is there.
        let (past, before) = (offset.add(length).sub(&size), word(0).sub(offset));
        let (sane, whole) = (length.ule(&word(MAX_OBJECT)), offset.equals(&size));
        let near = |distance: &Expr, most: u64| distance.sub(&word(1)).ult(&word(most)).and(&sane);
        let far = |bits: u32| offset.add(&word(1 << bits)).ult(&word(2 << bits)).not();
        let mut wishes = vec![whole.and(&sane), near(&past, 8), near(&past, 32), far(46), far(32), far(28), far(24)];
        // A global has no such bytes before it, unless another global happens to lie there.
        let rank = if matches!(origin, Origin::Global(_)) { wishes.len() } else { 2 };
        wishes.splice(rank..rank, [near(&before, 8), near(&before, 32)]);
        self.fail(&wishes, |it| {
            let [offset, length, size] = [offset, length, &size].map(|expr| expr.eval(&it.oracle.path.model) as u64);
            let (attempt, name) = (attempt(access, length), it.name_of(origin));
            let message = format!("{attempt} at offset {} of {name}, which has {}", offset as i64, bytes(size));
            it.about_object(window, Bug::new(BugKind::OutOfBounds, message))
        })
    }
}
