// Rust's locks, conditions and channels are right under every schedule.
use std::sync::{Arc, Condvar, Mutex, mpsc};

fn main() {
    let shared = Arc::new((Mutex::new(0), Condvar::new()));
    let (sender, receiver) = mpsc::channel();
    let theirs = shared.clone();
    let worker = std::thread::spawn(move || {
        *theirs.0.lock().unwrap() = 7;
        theirs.1.notify_one();
        sender.send(1).unwrap();
    });
    let value = *shared.1.wait_while(shared.0.lock().unwrap(), |value| *value == 0).unwrap();
    worker.join().unwrap();
    println!("{}", value + receiver.recv().unwrap());
}
