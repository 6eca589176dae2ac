//! The address space. The upper bits of an address name a window, and a window holds one object.

use crate::value::word;
use anabranch_expr::{Expr, Width};
use anabranch_ir::{FuncId, GlobalId};
use anabranch_pack::packed;
use cranelift_entity::EntityRef;

/// The bits of an address that lie inside its window.
pub const WINDOW_SHIFT: u32 = 34;
/// The bits that name a window.
pub const WINDOW_WIDTH: Width = Width::new(64 - WINDOW_SHIFT);
/// The largest object. It leaves room on both sides, for pointers that step outside and come back.
pub const MAX_OBJECT: u64 = 1 << 33;
pub const PAGE: u64 = 4096;

const REGION_SHIFT: u32 = 27;
const FUNCTION_SPACING: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window(pub u32);

packed!(Window(inner));

/// A quarter of the positive addresses. They are ordered as on Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Static = 0,
    Heap = 1,
    Mapped = 2,
    Stack = 3,
}

impl Window {
    pub const NULL: Self = Self(0);
    /// The addresses just below null.
    pub const LAST: Self = Self(u32::MAX >> (WINDOW_SHIFT - 32));
    pub const CODE: Self = Self(1);

    #[inline]
    pub fn of(address: u64) -> Self {
        Self((address >> WINDOW_SHIFT) as u32)
    }

    pub fn of_expr(address: &Expr) -> Expr {
        address.extract(WINDOW_SHIFT, WINDOW_WIDTH)
    }

    pub fn of_global(global: GlobalId) -> Self {
        Self(2 + global.as_u32())
    }

    /// The window that `key` picks in a region. Consecutive keys give consecutive windows.
    pub fn within(region: Region, key: u32) -> Self {
        Self((region as u32) << REGION_SHIFT | key & ((1 << REGION_SHIFT) - 1))
    }

    pub fn region(self) -> Option<Region> {
        [Region::Static, Region::Heap, Region::Mapped, Region::Stack].get((self.0 >> REGION_SHIFT) as usize).copied()
    }

    /// The number of its region, if it is in one, and below 4 in any case.
    #[inline]
    pub fn quarter(self) -> usize {
        (self.0 >> REGION_SHIFT) as usize % 4
    }

    pub fn is_null(self) -> bool {
        self == Self::NULL || self == Self::LAST
    }

    pub fn expr(self) -> Expr {
        Expr::constant(WINDOW_WIDTH, self.0.into())
    }

    /// Where this window's object starts. The offset is a hash, since hash tables use the low bits of addresses.
    pub fn base(self, align: u64) -> u64 {
        let align = align.clamp(16, 1 << 30).next_power_of_two();
        let scattered = u64::from(scramble(self.0.into()) >> 8);
        u64::from(self.0) << WINDOW_SHIFT | ((1 << 32) + scattered) & !(align - 1)
    }
}

#[inline]
pub fn scramble(key: u64) -> u32 {
    ((key ^ key >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

pub fn function_address(function: FuncId) -> u64 {
    Window::CODE.base(PAGE) + FUNCTION_SPACING * u64::from(function.as_u32())
}

/// The inverse of [`function_address`], among `count` functions.
#[inline]
pub fn function_at(address: u64, count: usize) -> Option<FuncId> {
    let offset = address.wrapping_sub(Window::CODE.base(PAGE));
    let index = offset / FUNCTION_SPACING;
    (offset.is_multiple_of(FUNCTION_SPACING) && index < count as u64).then(|| FuncId::new(index as usize))
}

/// The condition that [`function_at`] finds a function.
pub fn is_function(address: &Expr, count: usize) -> Expr {
    let offset = address.sub(&word(Window::CODE.base(PAGE)));
    offset.ult(&word(FUNCTION_SPACING * count as u64)).and(&offset.and(&word(FUNCTION_SPACING - 1)).equals(&word(0)))
}
