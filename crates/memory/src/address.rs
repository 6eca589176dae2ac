//! The address space, which is laid out as Linux's is, below 2^47. It is cut into windows, and a window holds one object.
//!
//! | Bits of an address | Meaning |
//! |---|---|
//! | 45 and 46 | The [`Region`] |
//! | 43 and 44 | The [`SizeClass`]: 0 for small, 1 for medium, and 2 or 3 for large windows |
//! | The rest | The number of the window, and then the offset in it |
//!
//! No window is used below 2^34, from 0x5500_0000_0000 to 0x6000_0000_0000, or from 0x7000_0000_0000 on. There Linux puts
//! fixed programs, position-independent ones, and libraries and stacks.

use crate::word;
use anabranch_expr::{Expr, Width};
use anabranch_ir::{FuncId, Pc};
use anabranch_pack::Pack;
use cranelift_entity::EntityRef;

/// The largest object.
pub const MAX_OBJECT: u64 = 1 << 33;
pub const PAGE: u64 = 4096;
/// Every object lies at least this far from both ends of its window.
pub const MARGIN: u64 = 4096;

/// An address this close to zero, on either side, comes from a null pointer.
const NEAR_NULL: u64 = 1 << 34;
pub const CLASS_SHIFT: u32 = 43;
const ADDRESS_BITS: u32 = 47;
/// The bits of a [`Window`] that hold its number. The four above them are the top bits of its addresses.
pub(crate) const NUMBER_BITS: u32 = 27;
pub const FUNCTION_SPACING: u64 = 16;
/// Where the threads' stacks are, for the addresses that show how deep a stack is.
pub const STACKS: std::ops::Range<u64> = 0x7000_0000_0000..0x7ffc_0000_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
pub struct Window(pub u32);

/// A quarter of the addresses. They are ordered as on Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Static = 0,
    Heap = 1,
    Mapped = 2,
    Stack = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizeClass {
    Small = 0,
    Medium = 1,
    Large = 2,
}

impl SizeClass {
    /// The smallest class that has room for an object.
    #[inline]
    pub fn of(size: u64, align: u64) -> Self {
        if size <= Self::Small.largest() && align <= PAGE {
            Self::Small
        } else if size <= Self::Medium.largest() && align <= 1 << 22 {
            Self::Medium
        } else {
            Self::Large
        }
    }

    /// The bits of an address that lie inside its window.
    #[inline]
    const fn shift(self) -> u32 {
        [16, 26, 34][self as usize]
    }

    /// An object takes at most half of its window, which leaves room for pointers that step outside and come back.
    #[inline]
    pub const fn largest(self) -> u64 {
        1 << (self.shift() - 1)
    }

    /// How many windows of this class a region has. It is a power of two.
    #[inline]
    pub fn count(self, region: Region) -> u32 {
        match (self, region) {
            (Self::Large, Region::Mapped | Region::Stack) => 256,
            (Self::Large, _) => 1024,
            _ => 1 << (CLASS_SHIFT - self.shift()),
        }
    }
}

impl Window {
    /// The bits inside a window, as one byte for each value of the two bits that name a class.
    pub const SHIFTS: u32 = u32::from_le_bytes([16, 26, 34, 34]);
    pub const NULL: Self = Self(0);
    /// The addresses that no program has, such as those with a tag in their upper bits.
    pub const WILD: Self = Self(1 << 31);
    pub const CODE: Self = Self((SizeClass::Medium as u32) << NUMBER_BITS);
    /// The first static window that is not near null. Accesses that land in no object of their own go there.
    pub const SCRATCH: Self = Self((NEAR_NULL >> SizeClass::Small.shift()) as u32);

    #[inline]
    pub fn of(address: u64) -> Self {
        let top = (address >> CLASS_SHIFT) as u32;
        match top & 3 {
            _ if address.wrapping_add(NEAR_NULL) < 2 * NEAR_NULL => Self::NULL,
            _ if top >= 16 => Self::WILD,
            0 => Self((address >> SizeClass::Small.shift()) as u32),
            1 => Self(top << NUMBER_BITS | (address >> SizeClass::Medium.shift()) as u32 & ((1 << 17) - 1)),
            _ => Self((top & !1) << NUMBER_BITS | (address >> SizeClass::Large.shift()) as u32 & 1023),
        }
    }

    /// Whether arithmetic from one address to another has surely stayed in a window. It is quicker than [`Self::of`].
    #[inline(always)]
    pub fn holds_both(a: u64, b: u64) -> bool {
        let difference = a ^ b;
        difference >> 16 == 0 || difference >> Self::shift_at(a) == 0
    }

    /// The bits of this address that lie inside its window.
    #[inline(always)]
    pub const fn shift_at(address: u64) -> u32 {
        Self::SHIFTS >> (address >> (CLASS_SHIFT - 3) & 24) & 63
    }

    /// As [`Self::of`], in 32 bits.
    pub fn of_expr(address: &Expr) -> Expr {
        let (low, high) = address.range();
        if Self::holds_both(low as u64, high as u64) {
            return Self::of(low as u64).expr();
        }
        if let Some((condition, a, b)) = address.as_ite().filter(|_| address.constant_leaves() > 0) {
            return Expr::ite(condition, &Self::of_expr(a), &Self::of_expr(b));
        }
        let bits = |low: u32, end: u32| address.extract(low, Width::new(end - low)).zero_extend(Width::W32);
        let under_top = |low: u32, number: Expr| {
            let top = address.extract(low, Width::new(ADDRESS_BITS - low));
            let number = number.extract(0, Width::new(NUMBER_BITS + low - CLASS_SHIFT));
            Expr::concat(&top, &number).zero_extend(Width::W32)
        };
        let small = bits(SizeClass::Small.shift(), ADDRESS_BITS);
        let medium = under_top(CLASS_SHIFT, bits(SizeClass::Medium.shift(), CLASS_SHIFT));
        let large = under_top(CLASS_SHIFT + 1, bits(SizeClass::Large.shift(), CLASS_SHIFT + 1));
        let [is_medium, is_large] = [0, 1].map(|bit| address.extract(CLASS_SHIFT + bit, Width::new(1)));
        let window = Expr::ite(&is_large, &large, &Expr::ite(&is_medium, &medium, &small));
        let window = Expr::ite(&address.ult(&word(1 << ADDRESS_BITS)), &window, &Self::WILD.expr());
        Expr::ite(&address.add(&word(NEAR_NULL)).ult(&word(2 * NEAR_NULL)), &Self::NULL.expr(), &window)
    }

    /// The window that `key` picks. Consecutive keys give consecutive windows.
    #[inline]
    pub fn within(region: Region, class: SizeClass, key: u32) -> Self {
        // The large windows of the stack's region are left to `STACKS`.
        let region = if (region, class) == (Region::Stack, SizeClass::Large) { Region::Mapped } else { region };
        Self(((region as u32) << 2 | class as u32) << NUMBER_BITS | key & (class.count(region) - 1))
    }

    pub fn region(self) -> Option<Region> {
        [Region::Static, Region::Heap, Region::Mapped, Region::Stack].get(self.area() / 4).copied()
    }

    #[inline]
    pub fn class(self) -> SizeClass {
        [SizeClass::Small, SizeClass::Medium, SizeClass::Large, SizeClass::Large][self.area() % 4]
    }

    /// Names its region and its class together.
    #[inline]
    pub fn area(self) -> usize {
        (self.0 >> NUMBER_BITS) as usize
    }

    /// The number of its region, if it is in one, and below 4 in any case.
    #[inline]
    pub fn quarter(self) -> usize {
        self.area() / 4 % 4
    }

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    pub fn expr(self) -> Expr {
        Expr::constant(Width::W32, self.0.into())
    }

    /// Where the module of machine code with this number starts, unless it has a fixed address.
    pub fn module_start(number: u32, size: u64) -> u64 {
        let class = SizeClass::of(size, 1 << 22);
        Self::within(Region::Static, class, class.count(Region::Static) - 1 - number).base(1 << 22)
    }

    /// Where this window's object starts. The offset is a hash, since hash tables use the low bits of addresses.
    #[inline]
    pub fn base(self, align: u64) -> u64 {
        let (shift, hash) = (self.class().shift(), u64::from(scramble(self.0.into())));
        let offset = match self.class() {
            SizeClass::Small => MARGIN + ((hash * ((1 << 15) - 2 * MARGIN)) >> 32),
            _ => (1 << (shift - 2)) + (hash >> 9),
        };
        let start = (self.area() as u64) << CLASS_SHIFT | u64::from(self.0 & ((1 << NUMBER_BITS) - 1)) << shift;
        start | offset & !(align.clamp(16, 1 << 30).next_power_of_two() - 1)
    }
}

#[inline]
pub fn scramble(key: u64) -> u32 {
    ((key ^ key >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// The start of the code, which fills the lower half of its window. Return addresses are in the upper half.
const FIRST_FUNCTION: u64 = (1 << CLASS_SHIFT) + MARGIN;

pub fn function_address(function: FuncId) -> u64 {
    FIRST_FUNCTION + FUNCTION_SPACING * u64::from(function.as_u32())
}

/// An address in the code that stands for the instruction after a call.
pub fn return_address(call: Pc) -> u64 {
    let half = SizeClass::Medium.largest();
    (1 << CLASS_SHIFT) + half + u64::from(call.as_u32()) % (half - MARGIN)
}

/// The inverse of [`function_address`], among `count` functions.
#[inline]
pub fn function_at(address: u64, count: usize) -> Option<FuncId> {
    let offset = address.wrapping_sub(FIRST_FUNCTION);
    let index = offset / FUNCTION_SPACING;
    (offset.is_multiple_of(FUNCTION_SPACING) && index < count as u64).then(|| FuncId::new(index as usize))
}

/// The condition that [`function_at`] finds a function.
pub fn is_function(address: &Expr, count: usize) -> Expr {
    let offset = address.sub(&word(FIRST_FUNCTION));
    offset.ult(&word(FUNCTION_SPACING * count as u64)).and(&offset.and(&word(FUNCTION_SPACING - 1)).equals(&word(0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use anabranch_expr::Model;

    #[test]
    fn the_three_ways_to_find_a_window_agree() {
        let mut random = fastrand::Rng::with_seed(3);
        let address = (1..8).fold(Expr::input(0), |low, index| Expr::concat(&Expr::input(index), &low));
        let window = Window::of_expr(&address);
        for _ in 0..20_000 {
            let bits = (random.i64(..) >> random.u32(..40)) as u64;
            let model: Model = (0..).zip(bits.to_le_bytes()).collect();
            assert_eq!(window.eval(&model), Window::of(bits).0.into(), "{bits:#x}");
            let other = bits ^ random.u64(..) >> random.u32(20..64);
            assert!(!Window::holds_both(bits, other) || Window::of(bits) == Window::of(other), "{bits:#x} {other:#x}");
        }
    }

    #[test]
    fn the_largest_object_of_a_class_keeps_its_margins() {
        let mut random = fastrand::Rng::with_seed(4);
        for region in [Region::Heap, Region::Mapped, Region::Stack] {
            for (class, align) in [(SizeClass::Small, PAGE), (SizeClass::Medium, 1 << 22), (SizeClass::Large, 1 << 30)]
            {
                assert_eq!(SizeClass::of(class.largest(), align), class);
                for _ in 0..2000 {
                    let (window, align) = (Window::within(region, class, random.u32(..)), align >> random.u32(..12));
                    let base = window.base(align);
                    assert!(base.is_multiple_of(align) && base < STACKS.start);
                    assert_eq!([base - MARGIN, base + class.largest() + MARGIN - 1].map(Window::of), [window; 2]);
                }
            }
        }
    }
}
