//! The objects behind the kernel's memory maps. The kernel keeps the table of them, and says which pages allow what.

use crate::{Machine, Stop, Value};
use anabranch_ir::Module;
use anabranch_memory::address::{PAGE, Region, SizeClass, Window};
use anabranch_memory::{Blank, Bytes, Object, Offset, Origin, Restriction};
use std::ops::Range;

impl Machine<'_> {
    /// Maps `size` bytes of zeros. Returns their address, or `None` if no machine has the room.
    pub fn map(&mut self, size: u64) -> Result<Option<u64>, Stop> {
        if self.size_class(&size.into(), PAGE)?.is_none() {
            return Ok(None);
        }
        let base = self.new_window(Region::Mapped, SizeClass::of(size, PAGE), self.context())?.base(PAGE);
        self.map_at(base, size);
        Ok(Some(base))
    }

    pub(crate) fn map_at(&mut self, base: u64, size: u64) {
        let mut object = Object::new(base, size, Origin::Mapping(self.thread.user_pc(self.image)), Blank::Zeros);
        object.contents.is_segment = self.image.program.executable().is_some();
        self.space.insert(object);
    }

    /// Maps zeros at the address that a file's code was lifted for, if this is the first mapping of all its segments.
    pub fn map_module(&mut self, size: u64, file_size: u64, file: impl Fn() -> Bytes) -> Option<u64> {
        let modules = self.image.program.executable()?.modules.iter();
        let mut fitting = modules.filter(|it| {
            (it.size, it.file_size) == (size, file_size) && self.space.object(Window::of(it.start)).is_none()
        });
        let start = fitting.find(|it| it.digest == Module::digest(&file().eval(&self.solver.path.model)))?.start;
        self.map_at(start, size);
        Some(start)
    }

    /// Whether any of these pages hold code that was lifted.
    pub fn holds_lifted_code(&self, pages: &Range<u64>) -> bool {
        self.image
            .program
            .machine_code
            .iter()
            .flat_map(|it| &it.code)
            .any(|code| code.start < pages.end && pages.start < code.end)
    }

    /// The addresses of the object that one call of [`Self::map`] has made, if this one is among them.
    pub fn mapping(&self, address: u64) -> Option<Range<u64>> {
        let object = self.space.object(Window::of(address)).filter(|it| matches!(it.origin, Origin::Mapping(_)))?;
        Some(object.base..object.base + object.size).filter(|mapping| mapping.contains(&address))
    }

    /// Whether any of these addresses may be those of an object that is no mapping.
    pub fn is_other_memory(&self, addresses: Range<u64>) -> bool {
        [addresses.start, addresses.end - 1].into_iter().any(|address| {
            let object = self.space.object(Window::of(address));
            object.is_some_and(|it| !matches!(it.origin, Origin::Mapping(_)))
                || anabranch_memory::address::STACKS.contains(&address)
        })
    }

    /// Gives pages of one mapping these bytes, and zeros after them.
    pub fn fill_pages(&mut self, pages: Range<u64>, bytes: &Bytes) {
        if let Some(object) = self.space.whole_object_mut(Window::of(pages.start)) {
            let start = Offset::Known(pages.start - object.base);
            object.contents.fill(&start, &Offset::Known(pages.end - pages.start), &Value::ZERO);
            object.contents.splice(&start, bytes);
        }
    }

    /// Whether any of these pages of one mapping cannot be written.
    pub fn is_restricted(&self, pages: Range<u64>) -> bool {
        self.space
            .object(Window::of(pages.start))
            .is_none_or(|it| !it.allows(pages.start - it.base..pages.end - it.base, true))
    }

    /// Copies pages to the start of a new mapping.
    pub fn move_pages(&mut self, pages: Range<u64>, to: u64) {
        let offset = self.object_at(pages.start).map_or(0, |(_, offset)| offset);
        let (from, length) = (Offset::Known(offset), Offset::Known(pages.end - pages.start));
        self.copy_between((Window::of(to), &Offset::Known(0)), (Window::of(pages.start), &from), &length);
    }

    /// What pages of one mapping hold, whatever they allow.
    pub fn pages(&self, pages: Range<u64>) -> Bytes {
        let object = self.space.object(Window::of(pages.start));
        object.map_or_else(Bytes::default, |it| {
            it.contents.slice(&Offset::Known(pages.start - it.base), pages.end - pages.start)
        })
    }

    /// Says what pages of one mapping allow. It ends once all of its pages are unmapped.
    pub fn restrict(&mut self, pages: Range<u64>, restriction: Option<Restriction>) {
        let (window, site) = (Window::of(pages.start), self.thread.user_pc(self.image));
        let Some(object) = self.space.whole_object_mut(window).filter(|_| !pages.is_empty()) else { return };
        object.zones.set(pages.start - object.base..pages.end - object.base, restriction);
        if object.zones.forbidding(0..1, true).eq([(0..object.size, Restriction::Unmapped)]) {
            self.space.remove(window, |_| Some(site));
        }
    }

    pub fn set_executable(&mut self, pages: Range<u64>, is_executable: bool) {
        self.space.set_executable(pages, is_executable);
    }
}
