// Kani's attributes and calls.
#[derive(kani::Arbitrary)]
enum Step<T> {
    Stay,
    By(T),
    To { place: u8 },
}

fn take(place: u8, step: Step<u8>) -> u8 {
    match step {
        Step::Stay => place,
        Step::By(distance) => place + distance, // BUG: panic
        Step::To { place } => place,
    }
}

#[kani::proof]
#[kani::unwind(2)]
fn any_step() {
    take(kani::any(), kani::any());
}

#[kani::proof]
fn small_steps() {
    let (place, distance) = (kani::any_where(|it| *it < 100), kani::any::<u8>());
    kani::assume(distance < 100);
    kani::cover!(take(place, Step::By(distance)) == 198);
}

#[kani::should_panic]
#[kani::proof]
fn some_step_is_too_long() {
    take(200, Step::By(kani::any()));
}
