// Unsafe code makes values that their types do not have, and frees with another layout.
use anabranch_harness::any;
use std::alloc::{Layout, alloc, dealloc};

fn main() {
    let byte = any::<u8>("byte");
    match any::<u8>("which") {
        0 => println!("{}", unsafe { *(&raw const byte).cast::<bool>() } as u8), // BUG: invalid-value
        1 => unsafe { dealloc(alloc(Layout::new::<[u8; 8]>()), Layout::new::<u64>()) }, // BUG: mismatched-free
        2 => drop(unsafe { Vec::from_raw_parts(vec![0u8; 8].leak().as_mut_ptr(), 4, 4) }), // BUG: mismatched-free
        _ => {}
    }
}
