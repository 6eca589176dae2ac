//! Kani's library, as far as proofs use it, over our own hooks.

pub use anabranch_support as support;
pub use kani_macros::*;
use std::{marker::PhantomData, mem::MaybeUninit, num::NonZero, ops};
use support::{choose, composite};

pub trait Arbitrary: Sized {
    fn any() -> Self;

    fn any_array<const N: usize>() -> [Self; N] {
        std::array::from_fn(|_| Self::any())
    }
}

pub fn any<T: Arbitrary>() -> T {
    T::any()
}

pub fn any_where<T: Arbitrary, F: FnOnce(&T) -> bool>(condition: F) -> T {
    let value = T::any();
    assume(condition(&value));
    value
}

pub fn assume(condition: bool) {
    support::assume(condition);
}

#[track_caller]
pub const fn assert(condition: bool, message: &'static str) {
    assert!(condition, "{}", message);
}

#[track_caller]
pub const fn panic(message: &'static str) -> ! {
    panic!("{}", message)
}

/// Notes in the test's result that its input meets a condition.
pub fn covered(what: &str) {
    if support::observes() {
        support::report("return", Some(["covers ", what].concat()));
    }
}

pub fn cover(condition: bool, message: &'static str) {
    if condition {
        covered(message);
    }
}

/// The branch stands in the user's code, so each of its sides gets a test.
#[macro_export]
#[collapse_debuginfo(yes)]
macro_rules! cover {
    () => { $crate::cover!(true, concat!("line ", line!())) };
    ($condition:expr $(,)?) => { $crate::cover!($condition, stringify!($condition)) };
    ($condition:expr, $message:expr $(,)?) => { if $condition { $crate::covered($message) } };
}

#[macro_export]
macro_rules! implies {
    ($premise:expr => $conclusion:expr) => { !($premise) || ($conclusion) };
}

macro_rules! arbitrary {
    ($([$($parameter:ident),*] $ty:ty = $value:expr;)*) => {$(
        impl<$($parameter: Arbitrary),*> Arbitrary for $ty {
            fn any() -> Self {
                $value
            }
        }
    )*};
}

macro_rules! plain {
    ($($ty:ty),*) => { arbitrary! { $([] $ty = support::Any::any();)* } };
}

macro_rules! non_zero {
    ($($ty:ty)*) => { arbitrary! { $([] NonZero<$ty> = NonZero::new(any()).unwrap_or_else(|| support::discard());)* } };
}

plain!(u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, bool, char, ());
non_zero!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
arbitrary! {
    [T] Option<T> = support::optional(false, T::any);
    [T, E] Result<T, E> = if choose(2) == 0 { Ok(composite(b'(', "Ok", T::any)) } else { Err(composite(b'(', "Err", E::any)) };
    [T] Box<T> = Box::new(T::any());
    [T] MaybeUninit<T> = if choose(2) == 0 { MaybeUninit::new(T::any()) } else { MaybeUninit::uninit() };
    [T] ops::Range<T> = T::any()..T::any();
    [T] ops::RangeInclusive<T> = T::any()..=T::any();
    [T] ops::RangeFrom<T> = T::any()..;
    [T] ops::RangeTo<T> = ..T::any();
    [T] ops::Bound<T> = match choose(3) {
        0 => Self::Included(T::any()),
        1 => Self::Excluded(T::any()),
        _ => Self::Unbounded,
    };
    [] std::time::Duration = Self::new(any(), any_where(|nanoseconds| *nanoseconds < 1_000_000_000));
    [A] (A,) = composite(b'[', "tuple", || (any(),));
    [A, B] (A, B) = composite(b'[', "tuple", || (any(), any()));
    [A, B, C] (A, B, C) = composite(b'[', "tuple", || (any(), any(), any()));
    [A, B, C, D] (A, B, C, D) = composite(b'[', "tuple", || (any(), any(), any(), any()));
    [A, B, C, D, E] (A, B, C, D, E) = composite(b'[', "tuple", || (any(), any(), any(), any(), any()));
    [A, B, C, D, E, F] (A, B, C, D, E, F) = composite(b'[', "tuple", || (any(), any(), any(), any(), any(), any()));
}

impl Arbitrary for u8 {
    fn any() -> Self {
        support::Any::any()
    }

    fn any_array<const N: usize>() -> [Self; N] {
        let mut bytes = [0; N];
        support::node(b'y', "", &mut bytes);
        bytes
    }
}

impl<T: ?Sized> Arbitrary for PhantomData<T> {
    fn any() -> Self {
        PhantomData
    }
}

impl<T: Arbitrary, const N: usize> Arbitrary for [T; N] {
    fn any() -> Self {
        composite(b'[', "", T::any_array)
    }
}

pub trait BoundedArbitrary {
    fn bounded_any<const N: usize>() -> Self;
}

pub fn bounded_any<T: BoundedArbitrary, const N: usize>() -> T {
    T::bounded_any::<N>()
}

impl<T: Arbitrary> BoundedArbitrary for Vec<T> {
    fn bounded_any<const N: usize>() -> Self {
        vec::any_vec::<T, N>()
    }
}

impl BoundedArbitrary for String {
    fn bounded_any<const N: usize>() -> Self {
        String::from_utf8(vec::any_vec::<u8, N>()).unwrap_or_else(|_| support::discard())
    }
}

pub mod vec {
    use super::*;

    pub fn any_vec<T: Arbitrary, const N: usize>() -> Vec<T> {
        let count = support::count(N);
        composite(b'[', "vec!", || (0..count).map(|_| T::any()).collect())
    }

    pub fn exact_vec<T: Arbitrary, const N: usize>() -> Vec<T> {
        composite(b'[', "vec!", T::any_array::<N>).into()
    }
}

pub mod slice {
    use super::*;

    fn any_range(length: usize) -> ops::Range<usize> {
        let (start, end) = ((support::name("start"), any()).1, (support::name("end"), any()).1);
        assume((start <= end) & (end <= length));
        start..end
    }

    pub fn any_slice_of_array<T, const N: usize>(array: &[T; N]) -> &[T] {
        &array[any_range(N)]
    }

    pub fn any_slice_of_array_mut<T, const N: usize>(array: &mut [T; N]) -> &mut [T] {
        &mut array[any_range(N)]
    }
}

/// A proof that should panic passes if any input makes it do so. The command looks for this result among its tests.
pub fn may_panic(proof: fn()) {
    if support::panic_of(proof).is_some() {
        support::report("return", Some("a panic".into()));
    }
}

pub fn without_panic(proof: fn()) {
    proof();
    panic!("the proof should panic, and no input makes it do so");
}

pub fn prove(proof: fn()) {
    proof();
}

/// Its code is ours and not the user's, so it shows in no stack.
#[macro_export]
#[collapse_debuginfo(no)]
macro_rules! entry_of {
    ($symbol:expr $(, $runner:ident, $proof:ident)?) => {
        $crate::support::entry!($symbol, {
            $($crate::$runner($proof);)?
            $crate::support::returned();
        });
    };
}
