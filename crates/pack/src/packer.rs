//! Writing.

use crate::{Base, Node, Pack};
use serde::Serialize;

/// What stands before a shared value. Any greater number refers to an earlier part.
pub(crate) const UNSHARED: usize = 0;
pub(crate) const NEW: usize = 1;
pub(crate) const FIRST_PART: usize = 2;

/// All that is put into one packer must stay alive until it is finished.
pub struct Packer<'b> {
    bytes: Vec<u8>,
    base: Option<&'b Base>,
    own: Base,
}

impl<'b> Packer<'b> {
    /// Without a base, what is packed becomes one.
    pub fn new(base: Option<&'b Base>) -> Self {
        Self { bytes: Vec::new(), base, own: Base::default() }
    }

    pub fn finish(self) -> (Vec<u8>, Base) {
        (self.bytes, self.own)
    }

    #[inline]
    pub fn put(&mut self, value: &impl Pack) {
        value.pack(self);
    }

    #[inline]
    pub fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// A value that shares nothing, and whose `Serialize` cannot fail.
    #[inline]
    pub fn plain(&mut self, value: &impl Serialize) {
        self.bytes = postcard::to_extend(value, std::mem::take(&mut self.bytes)).unwrap_or_default();
    }

    #[inline]
    fn number_of(&self, key: u128) -> Option<usize> {
        self.base.and_then(|base| base.numbers.get(&key)).or_else(|| self.own.numbers.get(&key)).copied()
    }

    fn remember<T: Clone + 'static>(&mut self, key: u128, handle: &T) {
        self.own.numbers.insert(key, self.base.map_or(0, |base| base.parts.len()) + self.own.numbers.len());
        if self.base.is_none() {
            self.own.parts.push(Box::new(handle.clone()));
        }
    }

    pub(crate) fn shared<T: Clone + 'static>(&mut self, handle: &T, target: &impl Pack, is_unique: bool) {
        let key = std::ptr::from_ref(target) as usize as u128;
        if is_unique && self.base.is_some() {
            self.put(&UNSHARED);
            self.put(target);
        } else if let Some(number) = self.number_of(key) {
            self.put(&(FIRST_PART + number));
        } else {
            self.put(&NEW);
            self.put(target);
            self.remember(key, handle);
        }
    }

    /// Each node that is new, after its children, and then the root's number.
    pub fn graph<N: Node>(&mut self, root: &N) {
        let (mut next, mut pending) = (Some(root), Vec::new());
        while let Some(node) = next {
            if let Some(number) = self.number_of(node.key()).filter(|_| pending.is_empty()) {
                return self.put(&(FIRST_PART + number));
            }
            if let Some(child) = node.children().find(|child| self.number_of(child.key()).is_none()) {
                pending.push(node);
                next = Some(child);
                continue;
            }
            self.put(&NEW);
            self.put(&node.children().count());
            node.children().for_each(|child| self.put(&self.number_of(child.key()).unwrap_or(usize::MAX)));
            node.pack_own(self);
            self.remember(node.key(), node);
            next = pending.pop().or(Some(root));
        }
    }
}
