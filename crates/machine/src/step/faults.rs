//! What is said about an illegal access, and which input shows it best.

use super::bounds::Access;
use crate::{Bug, BugKind, Machine, Reason, Request, Site, Stop, Value};
use anabranch_expr::{Expr, Width};
use anabranch_memory::address::{MAX_OBJECT, PAGE, Region, Window};
use anabranch_memory::word;
use anabranch_memory::{Form, Limit, Object, Origin, Restriction};

pub fn bytes(count: u64) -> String {
    if count == 1 { "1 byte".to_owned() } else { format!("{count} bytes") }
}

fn attempt(access: Access, length: u64) -> String {
    format!("{} of {}", if access == Access::Read { "read" } else { "write" }, bytes(length))
}

fn missing_argument() -> Bug {
    Bug::new(BugKind::OutOfBounds, "read of a variable argument that the caller did not pass")
        .hidden("no sanitizer counts variable arguments")
}

pub fn name_of(program: &anabranch_ir::Program, origin: Origin) -> String {
    let named = |name: Option<_>, otherwise: &str| {
        name.map_or(otherwise.to_owned(), |name| format!("`{}`", program.texts[name]))
    };
    match origin {
        Origin::Global(global) => named(program.globals[global].name, "a literal"),
        Origin::Local(local) => named(program.locals[local].name, "an object on the stack"),
        Origin::Heap(_) => "a heap block".to_owned(),
        Origin::Mapping(_) => "a mapping".to_owned(),
        Origin::StartUp => "an argument or a variable of the environment".to_owned(),
        Origin::ArgumentVector => "`argv`".to_owned(),
        Origin::ExtraArguments => "the arguments of a variadic call".to_owned(),
    }
}

impl Machine<'_> {
    pub fn name_of(&self, origin: Origin) -> String {
        name_of(self.image.program, origin)
    }

    /// Adds where the object in a window was made, and where it ended if it has.
    pub(crate) fn about_object(&self, window: Window, bug: Bug) -> Bug {
        let program = self.image.program;
        let live = self.space.object(window).map(|object| (object.origin, None));
        let Some((origin, ended)) =
            live.or_else(|| self.space.freed(window).map(|freed| (freed.origin, Some(freed.ended))))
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
            Origin::StartUp | Origin::ArgumentVector | Origin::ExtraArguments => bug,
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
        // A program at a fixed address shares its window with null.
        let is_inside =
            |it: &&Object| !window.is_null() || self.solver.example(pointer).wrapping_sub(it.base) < it.size;
        let (object, freed) = (self.space.object(window).filter(is_inside), self.space.freed(window).copied());
        let known = object.map(|object| (object.base, object.origin)).or(freed.map(|freed| (freed.base, freed.origin)));
        let base = known.map_or(0, |(base, _)| base);
        let (kind, what) = match (object, known) {
            (Some(object), Some((_, Origin::Heap(_)))) if !object.in_scope => {
                (BugKind::UseAfterFree, "which was freed")
            }
            (Some(object), _) if !object.in_scope => (BugKind::UseAfterFree, "after its scope has ended"),
            (Some(_), _) => (BugKind::ReadOnlyWrite, "which is read-only"),
            (None, Some((_, Origin::Local(_)))) => (BugKind::UseAfterFree, "whose frame has ended"),
            (None, Some((_, Origin::Mapping(_)))) => (BugKind::UseAfterFree, "which was unmapped"),
            (None, Some(_)) => (BugKind::UseAfterFree, "which was freed"),
            _ if window.is_null() => (BugKind::NullDereference, "through a null pointer"),
            _ if window == Window::CODE => (BugKind::ReadOnlyWrite, "to a function's code"),
            _ if self.may_have_ended(self.solver.example(pointer)) => {
                (BugKind::UseAfterFree, "in an object that ended long ago")
            }
            _ => (BugKind::OutOfBounds, "through a pointer to no object"),
        };
        let (offset, short) = (address.sub(&word(base)), count.ule(&word(16)));
        let soft_constraints =
            [offset.equals(&word(0)).and(&short), offset.ult(&word(16)).and(&short), offset.ult(&word(PAGE))];
        self.fail(&soft_constraints, |it| {
            let (attempt, offset) =
                (attempt(access, it.solver.example(length)), it.solver.example(pointer).wrapping_sub(base) as i64);
            let message = match known {
                Some((_, origin)) => format!("{attempt} at offset {offset} of {}, {what}", it.name_of(origin)),
                None if window.is_null() && offset != 0 => format!("{attempt} {what}, at offset {offset}"),
                None => format!("{attempt} {what}"),
            };
            let is_seen = match known {
                Some((_, origin)) => matches!(origin, Origin::Heap(_)) && offset == 0 || kind == BugKind::ReadOnlyWrite,
                None => window.is_null() && offset.unsigned_abs() < PAGE,
            };
            let bug = it.about_object(window, Bug::new(kind, message));
            if is_seen { bug } else { bug.hidden("a native run may have other memory at that address") }
        })
    }

    /// An access that meets the zone which begins at `start`.
    pub(super) fn restricted(
        &mut self,
        window: Window,
        (offset, length): (&Expr, &Expr),
        access: Access,
        (start, restriction): (u64, Restriction),
    ) -> Stop {
        const SIGBUS: u8 = 7;
        const SIGSEGV: u8 = 11;
        // Each fault has its `si_code`.
        let (kind, what, fault) = match restriction {
            Restriction::ReadOnly => (BugKind::ReadOnlyWrite, "which is read-only", Some((SIGSEGV, 2))),
            Restriction::NoAccess => (BugKind::OutOfBounds, "which allows no access", Some((SIGSEGV, 2))),
            Restriction::Guard => (BugKind::StackOverflow, "", Some((SIGSEGV, 2))),
            Restriction::Unmapped => (BugKind::UseAfterFree, "where it was unmapped", Some((SIGSEGV, 1))),
            Restriction::PastFile => (BugKind::OutOfBounds, "past the end of its file", Some((SIGBUS, 2))),
            Restriction::NoElement => (BugKind::OutOfBounds, "where its container has no element", None),
            Restriction::NotPassed => return self.fail(&[], |_| missing_argument()),
            Restriction::Unmodelled => {
                return Stop::unsupported("an access to the saved registers of a frame or a signal");
            }
        };
        let Some((base, origin)) = self.space.object(window).map(|object| (object.base, object.origin)) else {
            return Stop::unsupported("an access to no object");
        };
        let describe = |it: &Self| {
            let [offset, length] = [offset, length].map(|expr| expr.eval(&it.solver.path.model) as u64);
            let message = format!("{} at offset {offset} of {}, {what}", attempt(access, length), it.name_of(origin));
            if restriction == Restriction::Guard {
                return Bug::new(kind, "the stack overflows into its guard page");
            }
            let bug = it.about_object(window, Bug::new(kind, message));
            if restriction == Restriction::Unmapped {
                bug.hidden("a native run may have other memory at that address")
            } else {
                bug
            }
        };
        // The kernel's own accesses raise no signal.
        let is_caught =
            |&(signal, _): &(u8, u32)| self.space.caught_signals >> (signal - 1) & 1 != 0 && !self.is_in_kernel();
        let Some((signal, code)) = fault.filter(is_caught) else { return self.fail(&[], describe) };
        let address = match self.solver.need_model().and_then(|()| self.solver.split(offset)) {
            Ok(offset) => base + offset.max(start),
            Err(stop) => return stop,
        };
        let bug = Box::new(Bug { site: Some(self.thread.user_pc(self.image)), ..describe(self) });
        self.request = Some(Request::Fault { signal, code, address, bug });
        Stop::Request
    }

    /// Whether an address looks like that of an object that has ended and is forgotten.
    pub(crate) fn may_have_ended(&self, address: u64) -> bool {
        let window = Window::of(address);
        let dynamic = window.region().is_some_and(|region| region != Region::Static);
        self.space.forgets() && dynamic && address.wrapping_sub(window.base(PAGE)) < window.class().largest()
    }

    pub(super) fn out_of_bounds(&mut self, window: Window, offset: &Expr, length: &Expr, access: Access) -> Stop {
        let Some(object) = self.space.object(window) else { return Stop::unsupported("an access to no object") };
        let origin = object.origin;
        match origin {
            Origin::Global(id) if !self.image.program.globals[id].defined => {
                return Stop::unsupported(format!("a use of {}, which nothing defines", self.name_of(origin)));
            }
            Origin::Global(id) if self.image.program.globals[id].size > object.size => {
                return Stop::abandon(Reason::ObjectSize, format!("{} is too large", self.name_of(origin)));
            }
            Origin::ExtraArguments => return self.fail(&[], |_| missing_argument()),
            _ => {}
        }
        let is_container = object.form == Form::Container;
        let size = match &object.limit {
            Some(Limit::Size(size)) => size.clone(),
            Some(Limit::Argument { strings, index }) => super::arguments::size(&strings[*index]),
            _ => word(object.size),
        };
        // A sanitizer sees only an access to the few bytes around an object, or one so far off that nothing is there.
        let (past, before) = (offset.add(length).sub(&size), word(0).sub(offset));
        let (sane, whole) = (length.ule(&word(MAX_OBJECT)), offset.equals(&size));
        let near = |distance: &Expr, most: u64| distance.sub(&word(1)).ult(&word(most)).and(&sane);
        let far = |bits: u32| offset.add(&word(1 << bits)).ult(&word(2 << bits)).not();
        let mut soft_constraints =
            vec![whole.and(&sane), near(&past, 8), near(&past, 32), far(46), far(32), far(28), far(24)];
        // A global has no such bytes before it, unless another global happens to lie there.
        let rank = if matches!(origin, Origin::Global(_)) { soft_constraints.len() } else { 2 };
        soft_constraints.splice(rank..rank, [near(&before, 8), near(&before, 32)]);
        self.fail(&soft_constraints, |it| {
            let [offset, length, size] = [offset, length, &size].map(|expr| expr.eval(&it.solver.path.model) as u64);
            let (attempt, name) = (attempt(access, length), it.name_of(origin));
            let has = if is_container { "whose elements take" } else { "which has" };
            let message = format!("{attempt} at offset {} of {name}, {has} {}", offset as i64, bytes(size));
            let bug = it.about_object(window, Bug::new(BugKind::OutOfBounds, message));
            // The guard zones of AddressSanitizer have at least 16 bytes, of which it may check only whole words.
            match origin {
                _ if offset.wrapping_sub(size) >= 16 && offset >= size && offset.wrapping_neg() > 16 => {
                    bug.hidden("the access leaps over the guard zone of AddressSanitizer")
                }
                Origin::Heap(_) | Origin::Local(_) if offset >= size && !is_container => bug,
                _ => bug.hidden("AddressSanitizer does not guard this access"),
            }
        })
    }
}
