// A panic cannot leave a function of C's, although something would catch it.
extern "C" fn callback(x: u8) -> u8 {
    x + 1 // BUG: panic
}

fn main() {
    let x = anabranch_harness::any::<u8>("x");
    let _ = std::panic::catch_unwind(|| callback(x));
}
