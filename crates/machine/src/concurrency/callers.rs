//! On whose behalf an operation is made. The insides of the libraries' locks are trusted, and add no schedules.

use super::{Action, Operation};
use crate::Machine;
use anabranch_ir::{FuncId, Library, Program};
use anabranch_results::hooks::{Layer, SYNCHRONIZING};

/// The starts of the names of the C library's functions whose data is their own affair.
const THREAD_LIBRARY: [&str; 11] =
    ["pthread_", "sem_", "mtx_", "cnd_", "thrd_", "tss_", "call_once", "lock", "unlock", "Fork", "cancel"];
/// Parts of the names of Rust's functions whose atomic operations need no order of their own.
const INSIDE_LOCKS: [&str; 4] = ["_contended", "poison::Flag", "reentrant_lock", "futex::Mutex::spin"];

/// What a function's name says.
#[derive(Clone, Copy)]
pub(crate) struct Role {
    layer: Layer,
    is_thread_library: bool,
    is_inside_lock: bool,
    /// Whether it belongs to one of Rust's primitives, whose futexes only follow an atomic operation on the same word.
    is_primitive: bool,
    /// For Rust's own mutex and for the clone of an `Arc`.
    action: Option<Action>,
}

/// The name under which a program calls a function of the C library.
fn public_name(name: &str) -> &str {
    let name = name.split('.').next().unwrap_or(name).trim_start_matches('_');
    name.strip_suffix("64").unwrap_or(name)
}

impl Role {
    pub fn of_all(program: &Program) -> Vec<Self> {
        let names = || program.functions.values().filter(|it| it.body.is_some()).map(|it| &program.texts[it.name]);
        let (is_rust, counts_references) =
            (names().any(|it| it.starts_with("core::")), names().any(|it| it.ends_with("::strong_count")));
        let role = |function: &anabranch_ir::Function| {
            let (name, is_libc) = (&program.texts[function.name], function.library == Some(Library::C));
            let plain = name.replace(['<', '>'], "");
            let is_clone =
                plain.starts_with("alloc::sync::Arc") && plain.ends_with("Clone::clone") && !counts_references;
            let is_of_mutex = ["std::sys::sync::mutex::futex::Mutex::", "std::sync::poison::mutex::Mutex"]
                .iter()
                .any(|it| plain.starts_with(it));
            Self {
                layer: if is_rust { Layer::of(name) } else { Layer::Program },
                is_thread_library: is_libc && THREAD_LIBRARY.iter().any(|start| public_name(name).starts_with(start)),
                is_inside_lock: is_rust && (is_clone || INSIDE_LOCKS.iter().any(|part| plain.contains(part))),
                is_primitive: is_rust && plain.starts_with("std::sys::sync::"),
                action: [("::lock", Action::Lock), ("::unlock", Action::Unlock), ("Drop::drop", Action::Unlock)]
                    .into_iter()
                    .find(|it| is_of_mutex && plain.ends_with(it.0))
                    .map(|it| it.1),
            }
        };
        program.functions.values().map(role).collect()
    }
}

/// Whether the program can ask if a lock is held without waiting for it. Only then does the moment of an unlock show.
pub(crate) fn tries_locks(program: &Program) -> bool {
    let is_try = |name: &str| {
        [
            "trylock",
            "timedlock",
            "clocklock",
            "tryrdlock",
            "trywrlock",
            "timedrdlock",
            "timedwrlock",
            "clockrdlock",
            "clockwrlock",
        ]
        .iter()
        .any(|end| name.ends_with(end))
            || name.contains("sync::poison::mutex::Mutex") && name.ends_with("::try_lock")
    };
    program.functions.values().any(|it| it.body.is_some() && is_try(public_name(&program.texts[it.name])))
}

impl<'a> Machine<'a> {
    fn role(&self, function: FuncId) -> Role {
        self.image.roles()[function.as_u32() as usize]
    }

    pub fn tries_locks(&self) -> bool {
        *self.image.tries_locks.get_or_init(|| tries_locks(self.image.program))
    }

    fn is_libc(&self, function: FuncId) -> bool {
        self.image.program.functions[function].library == Some(Library::C)
    }

    pub(super) fn is_in_libc(&self) -> bool {
        self.is_libc(self.thread.stack.top.function)
    }

    fn functions(&self) -> impl Iterator<Item = FuncId> {
        self.thread.stack.frames().map(|(frame, _)| frame.function)
    }

    pub(super) fn is_in_thread_library(&self) -> bool {
        self.functions().take_while(|&it| self.is_libc(it)).any(|it| self.role(it).is_thread_library)
    }

    /// The function of the C library that is running, as other code has called it.
    pub fn library_call(&self) -> Option<&'a str> {
        let (image, depth) = (self.image, self.functions().position(|it| !self.is_libc(it))?);
        self.functions().nth(depth.checked_sub(1)?).map(|function| public_name(image.name(function)))
    }

    /// Whether the C library was called to synchronise by code that a native run has hooks in. Those of a C++ library's
    /// guards for static variables differ there.
    pub fn is_synchronizing_call(&self) -> bool {
        let is_guard = |it: FuncId| self.image.name(it).starts_with("__cxa_guard");
        self.library_call().is_some_and(|call| SYNCHRONIZING.iter().any(|start| call.starts_with(start)))
            && !self.functions().take_while(|&it| self.image.program.functions[it].library.is_some()).any(is_guard)
    }

    /// The frames outside the C library up to the first that decides whose operation it is, and that frame's layer.
    fn layers(&self) -> (Layer, impl Iterator<Item = Role>) {
        let roles = || self.functions().skip_while(|&it| self.is_libc(it)).map(|it| self.role(it));
        let layer = roles().map(|it| it.layer).find(|&it| it != Layer::Generic).unwrap_or(Layer::Runtime);
        (layer, roles().take_while(|it| it.layer == Layer::Generic))
    }

    /// Whether a futex is used by the thread library, by Rust's runtime or by the inside of one of its locks.
    pub fn is_inside_lock(&self) -> bool {
        let (layer, mut inner) = self.layers();
        self.is_in_thread_library() || layer == Layer::Runtime || inner.any(|it| it.is_inside_lock || it.is_primitive)
    }

    pub(super) fn classify_atomic(&self, operation: Operation) -> Operation {
        let (layer, mut inner) = self.layers();
        let is_hooked =
            layer == Layer::Program && self.image.program.functions[self.thread.stack.top.function].library.is_none();
        let operation = Operation { is_hooked, is_point: is_hooked, ..operation };
        match inner.find(|it| it.is_inside_lock || it.action.is_some()).map(|it| it.action).filter(|_| is_hooked) {
            // The other operations of a mutex are on the flag that says whether it is poisoned.
            Some(Some(_)) if operation.action != Action::Update => Operation { is_point: false, ..operation },
            Some(Some(Action::Lock)) => Operation { action: Action::Lock, blocker: operation.address, ..operation },
            Some(Some(action)) => Operation { action, is_point: self.tries_locks(), ..operation },
            Some(None) => Operation { is_point: false, ..operation },
            None => operation,
        }
    }
}
