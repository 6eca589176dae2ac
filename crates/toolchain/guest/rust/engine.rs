//! What std gets in the engine alone. It has its own copy of `core`, and so links with any program.
#![no_std]

use core::fmt::{self, Display, Write};

unsafe extern "C" {
    safe fn __anabranch_settle();
    fn __anabranch_syscall(number: i64, a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> i64;
    safe fn __errno_location() -> *mut i32;
    fn __anabranch_panic(message: *const u8) -> !;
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

/// Takes the place of std's `panic_with_hook`. The trait of its payload extends `Display`, so their tables start alike.
#[unsafe(no_mangle)]
pub fn __anabranch_rust_panic(payload: &dyn Display) -> ! {
    // Every input of this path panics. On one of them the message has no branches.
    __anabranch_settle();
    let mut message = Message { bytes: [0; 1024], length: 0 };
    let _ = write!(message, "{payload}");
    // SAFETY: the bytes have a terminator.
    unsafe { __anabranch_panic(message.bytes.as_ptr()) }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    __anabranch_rust_panic(&info.message())
}

/// std asks where the stack ends, to report an overflow. The engine does that itself, and its stack has no one place.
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
