// The lock is let go between the read and the write.
use std::sync::Mutex;

fn main() {
    let total = Mutex::new(0);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let seen = *total.lock().unwrap();
                *total.lock().unwrap() = seen + 1;
            });
        }
    });
    assert!(*total.lock().unwrap() == 2); // BUG: panic
}
