//! What the code that is added to a crate calls: arguments from their types, and the report of a call. The labels of the
//! inputs are those of `drivers/src/nodes.rs`. All of it runs on the harness's own thread.
#![allow(static_mut_refs)]

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::{fmt::Debug, hash::Hash, hint::black_box, marker::PhantomData, rc::Rc, sync::Arc};
pub use {Option::None, Option::Some, std::format, std::string::String, std::vec::Vec};

unsafe extern "C" {
    fn __anabranch_make_symbolic(address: *mut u8, size: usize, label: *const u8);
    fn __anabranch_result(address: *const u8, size: usize);
    fn __anabranch_refuse(why: *const u8) -> !;
    safe fn __anabranch_assume(condition: usize);
    safe fn __anabranch_prefer(condition: usize);
    safe fn __anabranch_observes() -> i32;
    #[link_name = "__anabranch_discard"]
    pub safe fn discard() -> !;
}

const BYTES: usize = 8;
const ELEMENTS: usize = 4;
const NESTED_ELEMENTS: usize = 2;
/// The bytes of a text that is not ASCII.
const WIDE_BYTES: usize = 4;

struct State {
    /// The name and the bound of the next value.
    name: &'static str,
    most: Option<u32>,
    /// The composites around it, the boxes that may still be nested, and the calls that may prepare an object.
    level: usize,
    depth: usize,
    calls: usize,
    report: Vec<u8>,
}

static mut STATE: State = State { name: "", most: None, level: 0, depth: usize::MAX, calls: 0, report: Vec::new() };

fn state() -> &'static mut State {
    // SAFETY: no borrow lasts across a call that takes another.
    unsafe { &mut STATE }
}

pub fn name(name: &'static str) {
    state().name = name;
}

pub fn bound(most: Option<u32>) {
    state().most = most;
}

pub fn limit(depth: usize, calls: usize) {
    (state().depth, state().calls) = (depth, calls);
}

pub fn assume(condition: bool) {
    __anabranch_assume(condition.into());
}

#[inline(never)]
fn draw(tag: u8, name: &str, of: &str, bytes: &mut [u8]) {
    let mut label = Vec::with_capacity(name.len() + of.len() + 4);
    [&[0x1f, tag], name.as_bytes(), &[0x1f], of.as_bytes(), &[0]].iter().for_each(|part| label.extend_from_slice(part));
    let address = if bytes.is_empty() { label.as_mut_ptr() } else { bytes.as_mut_ptr() };
    // SAFETY: the hook writes only `bytes`, and reads the label up to its terminator.
    unsafe { __anabranch_make_symbolic(address, bytes.len(), label.as_ptr()) }
}

/// A node that takes the name of the next value.
#[inline(never)]
pub fn node(tag: u8, of: &str, bytes: &mut [u8]) {
    draw(tag, std::mem::take(&mut state().name), of, bytes);
}

#[inline(never)]
fn below(tag: u8, count: usize) -> usize {
    let mut bytes = [0; 4];
    draw(tag, state().name, &count.to_string(), &mut bytes[..if count <= 256 { 1 } else { 4 }]);
    u32::from_le_bytes(bytes) as usize % count
}

/// The same number, with each of its values on a path of its own.
#[inline(never)]
fn split(number: usize) -> usize {
    let mut value = 0;
    while black_box(value) != number {
        value += 1;
    }
    black_box(value)
}

pub fn choose(count: usize) -> usize {
    match count {
        0 => discard(),
        1 => 0,
        _ => split(below(b'?', count)),
    }
}

/// How many of up to `most` parts the next value keeps.
pub fn count(most: usize) -> usize {
    split(below(b'#', most + 1))
}

pub fn composite<T>(tag: u8, of: &str, make: impl FnOnce() -> T) -> T {
    let is_wrapper = tag == b'*' || of == "Some";
    node(tag, of, &mut []);
    state().level += usize::from(!is_wrapper);
    let value = make();
    state().level -= usize::from(!is_wrapper);
    if tag != b'=' {
        draw(b')', "", "", &mut []);
    }
    value
}

/// Makes what is behind a box, where the depth allows one more.
fn deeper<T>(make: impl FnOnce() -> T) -> T {
    state().depth = state().depth.checked_sub(1).unwrap_or_else(|| discard());
    let value = make();
    state().depth += 1;
    value
}

/// The type that cannot be made, if there is one.
pub type Obstacle = Option<&'static str>;

pub trait Any: Sized {
    /// Whether a value is made without a fork and needs no drop.
    const IS_PLAIN: bool = false;

    fn any() -> Self;

    fn obstacle(_depth: usize) -> Obstacle {
        None
    }

    fn many(count: usize) -> Vec<Self> {
        (0..count).map(|_| if Self::IS_PLAIN { Self::any() } else { deeper(Self::any) }).collect()
    }
}

/// Method resolution prefers [`Makes`] where the type is [`Any`], and otherwise takes [`Lacks`]. So every call compiles.
pub struct Probe<T>(pub PhantomData<T>);

pub trait Makes<T> {
    fn make(&self) -> T;
    fn obstacle(&self, depth: usize) -> Obstacle;
}

impl<T: Any> Makes<T> for Probe<T> {
    fn make(&self) -> T {
        T::any()
    }

    /// A type that contains itself ends the search.
    fn obstacle(&self, depth: usize) -> Obstacle {
        if depth > 4 { None } else { T::obstacle(depth + 1) }
    }
}

pub trait Lacks<T> {
    fn make(&self) -> T {
        require("a part", Some(std::any::type_name::<T>()));
        discard()
    }

    fn obstacle(&self, _: usize) -> Obstacle {
        Some(std::any::type_name::<T>())
    }
}

impl<T> Lacks<T> for &Probe<T> {}

#[macro_export]
macro_rules! make {
    ($ty:ty, $name:expr) => {{
        use $crate::{Lacks as _, Makes as _};
        $crate::name($name);
        (&$crate::Probe::<$ty>(::core::marker::PhantomData)).make()
    }};
}

#[macro_export]
macro_rules! obstacle {
    ($ty:ty, $depth:expr) => {{
        use $crate::{Lacks as _, Makes as _};
        (&$crate::Probe::<$ty>(::core::marker::PhantomData)).obstacle($depth)
    }};
}

#[inline(never)]
pub fn require(name: &str, obstacle: Obstacle) {
    if let Some(ty) = obstacle {
        let why = ["`", name, "` needs a `", ty, "`, which cannot be made; name a function that makes it with --constructor, or write a harness\0"];
        // SAFETY: the text has a terminator.
        unsafe { __anabranch_refuse(why.concat().as_ptr()) }
    }
}

macro_rules! numbers {
    ($tag:literal: $($ty:ty)*) => {$(
        impl Any for $ty {
            const IS_PLAIN: bool = true;

            fn any() -> Self {
                let mut bytes = [0; size_of::<Self>()];
                node($tag, "", &mut bytes);
                Self::from_le_bytes(bytes)
            }
        }
    )*};
}

numbers!(b'u': u16 u32 u64 u128 usize);
numbers!(b'i': i8 i16 i32 i64 i128 isize);
numbers!(b'f': f32 f64);

impl Any for u8 {
    const IS_PLAIN: bool = true;

    fn any() -> Self {
        let mut byte = [0];
        node(b'u', "", &mut byte);
        byte[0]
    }
}

impl Any for bool {
    const IS_PLAIN: bool = true;

    fn any() -> Self {
        let mut byte = [0];
        node(b'b', "", &mut byte);
        byte[0] & 1 == 1
    }
}

impl Any for char {
    const IS_PLAIN: bool = true;

    fn any() -> Self {
        let mut bytes = [0; 4];
        node(b'c', "", &mut bytes);
        let code = u32::from_le_bytes(bytes);
        assume((code < 0xd800) | (code > 0xdfff) & (code <= 0x10_ffff));
        __anabranch_prefer((code.wrapping_sub(32) < 95).into());
        // SAFETY: `assume` returns only for a character.
        unsafe { char::from_u32_unchecked(code) }
    }
}

/// The start of a run of plain elements. Inside a composite its length stays symbolic, so it forks only where it is read.
fn start_of<T>(mut all: Vec<T>, count: usize, is_lazy: bool) -> Vec<T> {
    // SAFETY: `count` is at most the length, and the elements need no drop.
    unsafe { all.set_len(if is_lazy { count } else { split(count) }) };
    if !is_lazy {
        all.shrink_to_fit();
    }
    all
}

fn sequence<T: Any>(of: &str) -> Vec<T> {
    let usual = if !T::IS_PLAIN { NESTED_ELEMENTS } else if size_of::<T>() == 1 { BYTES } else { ELEMENTS };
    let (most, is_lazy) = (state().most.take().map_or(usual, |most| most as usize), state().level > 0);
    let count = below(b'#', most + 1);
    match T::IS_PLAIN {
        true => start_of(composite(b'[', of, || T::many(most)), count, is_lazy),
        false => composite(b'[', of, || T::many(split(count))),
    }
}

#[inline(never)]
fn text() -> String {
    let (given, is_lazy) = (state().most.take().map(|most| most as usize), state().level > 0);
    // Inside a composite, the choice would be a fork for each text.
    let is_wide = !is_lazy && below(b'?', 8) == 7;
    let most = given.unwrap_or(BYTES).min(if is_wide { WIDE_BYTES } else { usize::MAX });
    let (count, mut bytes) = (below(b'#', most + 1), vec![0; most]);
    node(b's', "", &mut bytes);
    if is_wide {
        let text = String::from_utf8(start_of(bytes, count, false)).unwrap_or_else(|_| discard());
        assume(!text.is_ascii());
        return text;
    }
    for (at, byte) in bytes.iter_mut().enumerate() {
        assume((*byte < 128) | (at >= count));
        __anabranch_prefer((byte.wrapping_sub(32) < 95).into());
        *byte &= 127;
    }
    // SAFETY: all bytes are ASCII.
    unsafe { String::from_utf8_unchecked(start_of(bytes, count, is_lazy)) }
}

/// Implements [`Any`] for a type whose obstacles are those of its parameters.
macro_rules! made {
    ($([$($lifetime:lifetime,)? $($parameter:ident $(: $bound:path)?),*] $ty:ty = $value:expr;)*) => {$(
        impl<$($lifetime,)? $($parameter: Any $(+ $bound)?),*> Any for $ty {
            fn any() -> Self {
                $value
            }

            fn obstacle(_depth: usize) -> Obstacle {
                None$(.or_else(|| $parameter::obstacle(_depth)))*
            }
        }
    )*};
}

pub trait Key: Hash + Eq {}
impl<T: Hash + Eq> Key for T {}

made! {
    [] String = composite(b'*', "String::from", text);
    ['a,] &'a str = text().leak();
    [] Box<str> = composite(b'*', "Box::from", text).into();
    ['a,] std::borrow::Cow<'a, str> = composite(b'*', "std::borrow::Cow::from", text).into();
    [] std::path::PathBuf = composite(b'*', "std::path::PathBuf::from", text).into();
    ['a,] &'a std::path::Path = std::path::Path::new(composite(b'*', "std::path::Path::new", text).leak());
    [] std::time::Duration = composite(b'(', "std::time::Duration::from_nanos", || Self::from_nanos(u64::any()));
    ['a, T] &'a T = Box::leak(Box::new(composite(b'*', "&", T::any)));
    ['a, T] &'a mut T = Box::leak(Box::new(composite(b'*', "&mut ", T::any)));
    ['a, T] &'a [T] = composite(b'*', "&", || sequence("")).leak();
    ['a, T] &'a mut [T] = composite(b'*', "&mut ", || sequence("")).leak();
    [T] Box<T> = Box::new(composite(b'*', "Box::new", || deeper(T::any)));
    [T] Rc<T> = Rc::new(composite(b'*', "Rc::new", || deeper(T::any)));
    [T] Arc<T> = Arc::new(composite(b'*', "Arc::new", || deeper(T::any)));
    [T] Vec<T> = sequence("vec!");
    [T] Box<[T]> = composite(b'*', "Box::from", || sequence("vec!")).into();
    [T] VecDeque<T> = sequence("VecDeque").into();
    [T: Ord] BTreeSet<T> = sequence::<T>("BTreeSet").into_iter().collect();
    [T: Key] HashSet<T> = sequence::<T>("HashSet").into_iter().collect();
    [K: Ord, V] BTreeMap<K, V> = sequence::<(K, V)>("BTreeMap").into_iter().collect();
    [K: Key, V] HashMap<K, V> = sequence::<(K, V)>("HashMap").into_iter().collect();
    [T, E] Result<T, E> = match choose(2) {
        0 => Ok(composite(b'(', "Ok", T::any)),
        _ => Err(composite(b'(', "Err", E::any)),
    };
    [T] std::ops::Range<T> = composite(b'{', "std::ops::Range", || (name("start"), T::any()).1..(name("end"), T::any()).1);
    [] () = composite(b'[', "tuple", || ());
    [A] (A,) = composite(b'[', "tuple", || (A::any(),));
    [A, B] (A, B) = composite(b'[', "tuple", || (A::any(), B::any()));
    [A, B, C] (A, B, C) = composite(b'[', "tuple", || (A::any(), B::any(), C::any()));
    [A, B, C, D] (A, B, C, D) = composite(b'[', "tuple", || (A::any(), B::any(), C::any(), D::any()));
    [A, B, C, D, E] (A, B, C, D, E) = composite(b'[', "tuple", || (A::any(), B::any(), C::any(), D::any(), E::any()));
}

impl<T: ?Sized> Any for PhantomData<T> {
    fn any() -> Self {
        composite(b'=', "std::marker::PhantomData", || PhantomData)
    }
}

impl<T: Any, const N: usize> Any for [T; N] {
    const IS_PLAIN: bool = T::IS_PLAIN;

    fn any() -> Self {
        composite(b'[', "", || std::array::from_fn(|_| T::any()))
    }

    fn obstacle(depth: usize) -> Obstacle {
        T::obstacle(depth)
    }
}

/// A plain value is made on both sides of the choice, so that the two have the same inputs and can merge.
pub fn optional<T>(is_plain: bool, make: impl FnOnce() -> T) -> Option<T> {
    let is_some = below(b'#', 2) == 1;
    composite(b'*', "Some", || if is_plain { is_some.then_some(make()) } else { is_some.then(make) })
}

impl<T: Any> Any for Option<T> {
    fn any() -> Self {
        optional(T::IS_PLAIN, T::any)
    }

    fn obstacle(depth: usize) -> Obstacle {
        T::obstacle(depth)
    }
}

/// The constructors or the methods of a type whose arguments can be made.
pub struct Steps<F>(usize, Vec<F>);

impl<F> Steps<F> {
    pub fn new(depth: usize) -> Self {
        Self(depth, Vec::new())
    }

    pub fn add(&mut self, obstacle: fn(usize) -> Obstacle, step: F) {
        self.1.extend(obstacle(self.0).is_none().then_some(step));
    }

    pub fn obstacle<T>(&self) -> Obstacle {
        self.1.is_empty().then(std::any::type_name::<T>)
    }
}

pub fn step<T>(unwrapping: &'static str, callee: &str, call: impl FnOnce() -> T) -> T {
    name(unwrapping);
    // Its arguments are read at once, as those of the function under test are.
    let level = std::mem::take(&mut state().level);
    node(b'(', callee, &mut []);
    let result = call();
    draw(b')', "", "", &mut []);
    state().level = level;
    result
}

pub fn object<T>(of: &str, constructors: Steps<fn() -> T>, methods: Steps<fn(&mut T)>) -> T {
    // An object that only serves to prepare another one is new.
    let (calls, most) = (std::mem::take(&mut state().calls), state().most.take());
    draw(b'<', "", "", &mut []);
    let object = composite(b'o', of, || {
        bound(most);
        let mut object = deeper(constructors.1[choose(constructors.1.len())]);
        for _ in 0..calls {
            let Some(method) = methods.1.get(choose(methods.1.len() + 1).wrapping_sub(1)) else { break };
            method(&mut object);
        }
        object
    });
    draw(b'>', "", "", &mut []);
    state().calls = calls;
    object
}

pub struct Shown<'a, T: ?Sized>(pub &'a T);

pub trait Shows {
    fn text(&self) -> Option<String>;
}

impl<T: Debug + ?Sized> Shows for Shown<'_, T> {
    fn text(&self) -> Option<String> {
        Some(format!("{:?}", self.0))
    }
}

pub trait Hides {
    fn text(&self) -> Option<String> {
        None
    }
}

impl<T: ?Sized> Hides for &Shown<'_, T> {}

#[macro_export]
macro_rules! show {
    ($name:expr, $value:expr) => {{
        use $crate::{Hides as _, Shows as _};
        $crate::report($name, (&$crate::Shown($value)).text());
    }};
}

/// Adds a part to the report, without the digits of addresses.
#[inline(never)]
pub fn report(name: &str, text: Option<String>) {
    let tag = if text.is_some() { "\x1f=" } else { "\x1f_" };
    let text = text.unwrap_or_default();
    let mut parts = text.split("0x");
    let first = parts.next().unwrap_or_default().to_owned();
    let text = parts.fold(first, |all, part| all + "0x" + part.trim_start_matches(|it: char| it.is_ascii_hexdigit()));
    state().report.extend([tag.as_bytes(), name.as_bytes(), &[0], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat());
}

pub fn observes() -> bool {
    __anabranch_observes() != 0
}

/// Says that the call has returned, with the report so far. Returns whether this run is to make a report.
#[inline(never)]
pub fn returned() -> bool {
    let report = &state().report;
    // SAFETY: the hook reads only the report.
    unsafe { __anabranch_result(if report.is_empty() { c"".as_ptr().cast() } else { report.as_ptr() }, report.len()) };
    observes()
}

/// The engine takes the outermost frame that catches panics for that of `main`.
#[inline(never)]
pub fn run(body: fn()) {
    if std::panic::catch_unwind(body).is_err() {
        std::process::exit(101);
    }
    let _ = std::io::Write::flush(&mut std::io::stdout());
}

#[macro_export]
#[collapse_debuginfo(no)]
macro_rules! entry {
    ($symbol:expr, $body:block) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            extern "C-unwind" fn __anabranch_entry() {
                $crate::run(|| $body)
            }
        };
    };
}

/// The message of the panic with which a function ends, if it does.
pub fn panic_of<T>(body: fn() -> T) -> Option<String> {
    let payload = std::panic::catch_unwind(body).err()?;
    Some(payload.downcast_ref::<&str>().map(|it| it.to_string()).or_else(|| payload.downcast_ref().cloned()).unwrap_or_default())
}

pub fn should_panic(test: fn(), expected: &str) {
    let message = panic_of(test).expect("the test should panic, and does not");
    assert!(message.contains(expected), "the test's panic lacks the words {expected:?}: {message}");
}

pub fn passes(result: impl std::process::Termination) {
    assert!(result.report() == std::process::ExitCode::SUCCESS, "the test returns an error");
}
