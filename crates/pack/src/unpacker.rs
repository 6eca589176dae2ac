//! Reading. Bytes of any kind give a value or an error.

use crate::packer::{FIRST_PART, NEW, UNSHARED};
use crate::{Base, Damaged, Node, Pack, Result};
use serde::de::DeserializeOwned;
use smallvec::SmallVec;

/// How deep shared values may lie within each other.
const DEEPEST: u32 = 4096;

pub struct Unpacker<'b> {
    bytes: &'b [u8],
    base: Option<&'b Base>,
    own: Base,
    depth: u32,
}

impl<'b> Unpacker<'b> {
    /// Without a base, what is unpacked becomes one.
    pub fn new(bytes: &'b [u8], base: Option<&'b Base>) -> Self {
        Self { bytes, base, own: Base::default(), depth: 0 }
    }

    pub fn finish(self) -> Result<Base> {
        if self.bytes.is_empty() { Ok(self.own) } else { Err(Damaged) }
    }

    #[inline]
    pub fn take<T: Pack>(&mut self) -> Result<T> {
        T::unpack(self)
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.raw(1)?[0];
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Damaged)
    }

    #[inline]
    pub fn raw(&mut self, count: usize) -> Result<&'b [u8]> {
        self.bytes.split_off(..count).ok_or(Damaged)
    }

    #[inline]
    pub fn plain<T: DeserializeOwned>(&mut self) -> Result<T> {
        let (value, rest) = postcard::take_from_bytes(self.bytes).map_err(|_| Damaged)?;
        self.bytes = rest;
        Ok(value)
    }

    fn part<T: Clone + 'static>(&self, number: usize) -> Result<T> {
        let inherited = self.base.map_or(&[][..], |base| &base.parts);
        let part = inherited.get(number).or_else(|| self.own.parts.get(number - inherited.len()));
        part.and_then(|part| part.downcast_ref()).cloned().ok_or(Damaged)
    }

    fn remember<T: 'static>(&mut self, key: u128, handle: T) {
        if self.base.is_none() {
            self.own.numbers.insert(key, self.own.parts.len());
        }
        self.own.parts.push(Box::new(handle));
    }

    pub(crate) fn shared<T, H>(&mut self, wrap: impl FnOnce(T) -> H) -> Result<H>
    where
        T: Pack,
        H: Clone + std::ops::Deref<Target = T> + 'static,
    {
        let tag: usize = self.take()?;
        if tag >= FIRST_PART {
            return self.part(tag - FIRST_PART);
        }
        self.depth += 1;
        let handle = wrap(if self.depth > DEEPEST { Err(Damaged) } else { self.take() }?);
        self.depth -= 1;
        if tag != UNSHARED {
            self.remember(std::ptr::from_ref(&*handle) as usize as u128, handle.clone());
        }
        Ok(handle)
    }

    pub fn graph<N: Node>(&mut self) -> Result<N> {
        loop {
            let tag: usize = self.take()?;
            if tag != NEW {
                return self.part(tag.checked_sub(FIRST_PART).ok_or(Damaged)?);
            }
            let children = (0..self.take::<usize>()?).map(|_| self.take().and_then(|number| self.part(number)));
            let children: SmallVec<[N; 3]> = children.collect::<Result<_>>()?;
            let node = N::unpack_own(&children, self)?;
            self.remember(node.key(), node);
        }
    }
}
