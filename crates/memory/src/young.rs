//! The small locals that compiled code has made, and that are not in the persistent map yet. Most end before anything
//! but a load or a store has asked for them. Their storage is used again, so such a local costs no allocation.

use crate::address::Window;
use crate::pages::Pages;
use crate::{Blank, Object, Origin};

/// A search goes through all of them.
const MOST: usize = 64;

#[derive(Default)]
pub(crate) struct YoungLocals {
    /// Oldest first.
    windows: Vec<Window>,
    /// One for each window, and then those that have ended. The cache points into them, so each has its own box.
    #[expect(clippy::vec_box, reason = "an object must not move")]
    objects: Vec<Box<Object>>,
}

impl YoungLocals {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.windows.is_empty()
    }

    #[inline]
    pub fn has_room_for(&self, window: Window) -> bool {
        self.windows.len() < MOST && !self.windows.contains(&window)
    }

    #[inline]
    fn position(&self, window: Window) -> Option<usize> {
        self.windows.iter().rposition(|&it| it == window)
    }

    #[inline]
    pub fn get(&self, window: Window) -> Option<&Object> {
        self.position(window).map(|at| &*self.objects[at])
    }

    /// The caller may change only its bytes and its scope.
    #[inline]
    pub fn get_mut(&mut self, window: Window) -> Option<&mut Object> {
        self.position(window).map(|at| &mut *self.objects[at])
    }

    /// The size is at most a page's.
    #[inline]
    pub fn push(&mut self, window: Window, base: u64, size: u64, origin: Origin, blank: Blank) -> &mut Object {
        let at = self.windows.len();
        self.windows.push(window);
        if at == self.objects.len() {
            self.objects.push(Box::new(Object::new(base, 0, origin, blank)));
        }
        let object = &mut *self.objects[at];
        (object.base, object.size, object.origin, object.contents.capacity) = (base, size, origin, size);
        (object.in_scope, object.scope_has_begun) = (true, false);
        if let Pages::Small(bytes) = &mut object.contents.pages {
            bytes.renew(size as usize, blank);
        }
        object
    }

    /// Ends the newest one, if that is in this window.
    #[inline]
    pub fn pop(&mut self, window: Window) -> Option<&Object> {
        self.windows.pop_if(|last| *last == window).map(|_| &*self.objects[self.windows.len()])
    }

    /// Ends them all.
    pub fn take(&mut self) -> impl Iterator<Item = &Object> {
        self.objects.iter().take(self.windows.drain(..).count()).map(|object| &**object)
    }
}
