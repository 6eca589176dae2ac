//! Bugs that the user accepts: by turning their kind off, with `--suppress`, or with the attribute `no_sanitize`.

use crate::{BugKind, Fixed, Image, Machine, Process, Settings, Stop, Thread};
use anabranch_ir::{FuncId, Location, Pc, Program};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Acceptance {
    /// By an option.
    Chosen,
    /// By the program's author, who has not said that any value will do.
    Exempt,
}

/// The source's locations of an instruction, from the innermost inlined call outwards.
fn locations(program: &Program, function: FuncId, pc: Pc) -> impl Iterator<Item = Location> {
    let start = program.functions[function].body.map_or(pc, |body| body.start).as_u32();
    let nearest = (start..=pc.as_u32()).rev().find_map(|pc| program.code_locations[Pc::from_u32(pc)]);
    std::iter::successors(nearest.map(|it| program.locations[it]), |inner| Some(program.locations[inner.inlined_at?]))
}

impl Settings {
    /// Which suppression covers a bug in the innermost of these frames. It may name the first place in the user's code,
    /// or any library function that runs below that.
    fn suppression(&self, kind: BugKind, image: &Image, frames: impl Iterator<Item = (FuncId, Pc)>) -> Option<usize> {
        let program = image.program;
        let find = |function: &str, line: Option<(&Path, u32)>| {
            self.suppressions.iter().position(|it| it.kind == kind && it.names(function, line))
        };
        self.suppressions.iter().find(|it| it.kind == kind)?;
        for (function, pc) in frames {
            if let Some(found) = find(image.name(function), None) {
                return Some(found);
            }
            for location in locations(program, function, pc) {
                let (file, name) = (&program.files[location.file], &program.texts[location.function]);
                let found = find(name, file.user.then_some((&Path::new(&file.folder).join(&file.name), location.line)));
                if found.is_some() || file.user {
                    return found;
                }
            }
        }
        None
    }

    fn suppression_at(&self, kind: BugKind, image: &Image, thread: &Thread, site: Option<Pc>) -> Option<usize> {
        match site {
            _ if self.suppressions.is_empty() => None,
            Some(pc) => self.suppression(kind, image, image.program.function_at(pc).map(|it| (it, pc)).into_iter()),
            None => self.suppression(kind, image, thread.stack.frames().map(|(frame, pc)| (frame.function, pc))),
        }
    }

    /// The index of the suppression that covers the bug at which a process has ended.
    pub fn suppression_of(&self, bug: &crate::Bug, image: &Image, process: &Process) -> Option<usize> {
        self.suppression_at(bug.kind, image, &process.thread, bug.site)
    }
}

impl Machine<'_> {
    /// Whether a bug of this kind is accepted where the process stands. If so, the caller must let the path go on.
    pub(crate) fn accept(&mut self, kind: BugKind) -> Result<Option<Acceptance>, Stop> {
        self.solver.need_model()?;
        if self.accepts_at(kind, None) {
            return Ok(Some(Acceptance::Chosen));
        }
        let (program, stack) = (self.image.program, &self.thread.stack);
        let exempt = &program.functions[stack.top.function].exempt;
        let is_exempt = matches!(kind, BugKind::OutOfBounds | BugKind::UseAfterFree)
            && !exempt.is_empty()
            && locations(program, stack.top.function, stack.pc).any(|it| exempt.contains(&it.function));
        if is_exempt {
            self.solver.path.fixed.insert(Fixed::AcceptedBug);
        }
        Ok(is_exempt.then_some(Acceptance::Exempt))
    }

    pub(crate) fn accepts(&mut self, kind: BugKind) -> Result<bool, Stop> {
        Ok(self.accept(kind)? == Some(Acceptance::Chosen))
    }

    /// The same for a bug that is charged to `site`, if there is one.
    pub(crate) fn accepts_at(&mut self, kind: BugKind, site: Option<Pc>) -> bool {
        let suppression = self.settings.suppression_at(kind, self.image, self.thread, site);
        self.counters
            .suppressed
            .extend(suppression.map(|index| (index, site.unwrap_or_else(|| self.thread.user_pc(self.image)))));
        if suppression.is_some() {
            self.solver.path.fixed.insert(Fixed::AcceptedBug);
        }
        suppression.is_some() || self.settings.disabled.contains(&kind)
    }

    /// Tells the path's solver, which knows no places, whether the next instruction may use uninitialised values.
    pub(crate) fn offer_uninit(&mut self) {
        let suppression = self.settings.suppression_at(BugKind::Uninitialized, self.image, self.thread, None);
        self.solver.accepts_uninit = suppression.is_some();
        self.offered = suppression.map(|index| (index, self.thread.user_pc(self.image)));
    }

    /// Notes the suppression if the instruction has used any.
    pub(crate) fn note_accepted_uninit(&mut self) {
        if std::mem::take(&mut self.solver.has_accepted_uninit) {
            self.counters.suppressed.extend(self.offered);
            self.solver.path.fixed.insert(Fixed::AcceptedBug);
        }
    }
}
