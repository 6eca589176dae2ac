// A caught panic runs the destructors on its way, and hands its payload over.
use std::{cell::Cell, panic};

struct Guard<'a>(&'a Cell<u8>);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.set(0);
    }
}

fn main() {
    let (x, divisor) = (anabranch_harness::any::<u8>("x"), Cell::new(1));
    let caught = panic::catch_unwind(panic::AssertUnwindSafe(|| {
        let guard = Guard(&divisor);
        if x > 200 {
            panic::panic_any(x);
        }
        std::mem::forget(guard);
    }));
    if let Err(payload) = caught {
        match payload.downcast_ref::<u8>() {
            Some(201) => println!("{}", 1 / divisor.get()), // BUG: panic
            Some(202) => panic::resume_unwind(payload),     // BUG: panic
            _ => {}
        }
    }
}
