//! What std gets in the engine alone. It has its own copy of `core`, and so links with any program.
#![no_std]

use core::fmt::{self, Display, Write};

unsafe extern "C" {
    safe fn __anabranch_settle();
    fn __anabranch_syscall(number: i64, a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> i64;
    safe fn __errno_location() -> *mut i32;
    fn __anabranch_panic(message: *const u8) -> !;
    fn __anabranch_next_handler(below: usize, clauses: *mut *const isize) -> usize;
    fn _Unwind_Resume(exception: *mut [usize; 4]) -> !;
    fn __anabranch_one_order(what: *const core::ffi::c_char);
    fn __anabranch_claim(block: *mut u8, allocator: usize, align: usize);
    fn __anabranch_disclaim(block: *mut u8, allocator: usize, align: usize, size: usize);
    safe fn malloc(size: usize) -> *mut u8;
    safe fn calloc(count: usize, size: usize) -> *mut u8;
    safe fn aligned_alloc(align: usize, size: usize) -> *mut u8;
    fn realloc(block: *mut u8, size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

/// The last byte stays zero.
struct Message {
    bytes: [u8; 1024],
    length: usize,
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for (place, &byte) in self.bytes[self.length..1023].iter_mut().zip(text.as_bytes()) {
            *place = if byte == 0 { b' ' } else { byte };
            self.length += 1;
        }
        Ok(())
    }
}

/// The depth of the frame that would catch a panic, and the selector of its clause. `cxx/unwinding.h` has their form.
/// The outermost such frame is std's own, around `main`, and does not count.
fn handler() -> Option<(usize, isize)> {
    let (mut clauses, mut unused) = (core::ptr::null(), core::ptr::null());
    // SAFETY: the hook gives clauses whenever it gives a depth.
    unsafe {
        let depth = __anabranch_next_handler(i32::MAX as usize, &mut clauses);
        (depth != 0 && *clauses > 0 && __anabranch_next_handler(depth, &mut unused) != 0).then(|| (depth, *clauses))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn _Unwind_RaiseException(exception: *mut [usize; 4]) -> ! {
    // SAFETY: the last two words of an exception are the unwinder's, and the message has a terminator.
    unsafe {
        let Some((depth, selector)) = handler() else { __anabranch_panic(c"nothing catches a resumed panic".as_ptr().cast()) };
        ((*exception)[2], (*exception)[3]) = (depth, selector as usize);
        _Unwind_Resume(exception)
    }
}

/// Comes first in std's `panic_with_hook`, and returns if the program catches the panic. The trait of the payload extends
/// `Display`, so their tables start alike.
#[unsafe(no_mangle)]
pub fn __anabranch_rust_panic(payload: &dyn Display, can_unwind: bool) {
    if !can_unwind || handler().is_none() {
        report(payload);
    }
}

fn report(payload: &dyn Display) -> ! {
    // Every input of this path panics. On one of them the message has no branches.
    __anabranch_settle();
    let mut message = Message { bytes: [0; 1024], length: 0 };
    let _ = write!(message, "{payload}");
    // SAFETY: the bytes have a terminator.
    unsafe { __anabranch_panic(message.bytes.as_ptr()) }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    report(&info.message())
}

#[unsafe(no_mangle)]
pub extern "C" fn __anabranch_rust_hash_order() {
    // SAFETY: the text has a terminator.
    unsafe { __anabranch_one_order(c"a HashMap or a HashSet was gone through in one order".as_ptr()) }
}

/// The number of Rust's allocator in `hooks.h`.
const RUST: usize = 3;
/// What `malloc` aligns to.
const NATURAL: usize = 16;

fn claimed(block: *mut u8, align: usize) -> *mut u8 {
    // SAFETY: the hook touches no memory of the program's.
    unsafe { __anabranch_claim(block, RUST, align) };
    block
}

#[unsafe(no_mangle)]
pub extern "C" fn __anabranch_rust_alloc(size: usize, align: usize) -> *mut u8 {
    claimed(if align <= NATURAL { malloc(size) } else { aligned_alloc(align, size) }, align)
}

#[unsafe(no_mangle)]
pub extern "C" fn __anabranch_rust_alloc_zeroed(size: usize, align: usize) -> *mut u8 {
    if align <= NATURAL {
        return claimed(calloc(size, 1), align);
    }
    let block = __anabranch_rust_alloc(size, align);
    if !block.is_null() {
        // SAFETY: the block is new, and has this size.
        unsafe { block.write_bytes(0, size) };
    }
    block
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __anabranch_rust_dealloc(block: *mut u8, size: usize, align: usize) {
    // SAFETY: the engine reports a block that may not be freed so.
    unsafe {
        __anabranch_disclaim(block, RUST, align, size);
        free(block);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __anabranch_rust_realloc(block: *mut u8, old: usize, align: usize, size: usize) -> *mut u8 {
    // SAFETY: as above, and both blocks have at least the bytes that are copied.
    unsafe {
        __anabranch_disclaim(block, RUST, align, old);
        let moved = if align <= NATURAL { realloc(block, size) } else { aligned_alloc(align, size) };
        if moved.is_null() {
            claimed(block, align);
        } else if align > NATURAL {
            moved.copy_from_nonoverlapping(block, old.min(size));
            free(block);
        }
        claimed(moved, align)
    }
}

/// std asks where the stack ends, to report an overflow. The engine does that itself.
#[unsafe(no_mangle)]
pub extern "C" fn pthread_getattr_np(_thread: usize, _attributes: *mut u8) -> i32 {
    const ENOSYS: i32 = 38;
    ENOSYS
}

/// For the same report std maps a stack for signals, with a guard page that the engine cannot check, unless there is
/// one already. So a mere question is told that there is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigaltstack(new: *const [usize; 3], old: *mut [usize; 3]) -> i32 {
    const SYS_SIGALTSTACK: i64 = 131;
    // SAFETY: each pointer is null, or one to a `stack_t`, whose second word holds its flags.
    unsafe {
        let result = __anabranch_syscall(SYS_SIGALTSTACK, new as usize, old as usize, 0, 0, 0, 0);
        if result < 0 {
            *__errno_location() = -result as i32;
            return -1;
        }
        if new.is_null() && !old.is_null() {
            (*old)[1] = 0;
        }
    }
    0
}
