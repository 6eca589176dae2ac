// Each way to panic has its own message and its own line, also where two share one function of std.
use anabranch_harness::{any, assume, string};
use std::{cell::RefCell, collections::BTreeMap, fmt};

struct Code(u32);

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "code {:#x}", self.0)
    }
}

fn main() {
    let (which, n) = (any::<u8>("which"), any::<u32>("n"));
    let table = vec![1, 2, 3];
    match which {
        0 if n <= 3 => assert!(table[n as usize] > 0), // BUG: panic
        1 => drop(n.checked_add(1).unwrap().to_le_bytes()), // BUG: panic
        2 => drop(n.checked_sub(1).unwrap().to_le_bytes()), // BUG: panic
        3 => assert_ne!(n.wrapping_mul(7), 86_415, "for {n}"), // BUG: panic
        4 if n == 48_879 => Err(Code(n)).expect("no code"), // BUG: panic
        5 => assert!(100 / n <= 100), // BUG: panic
        6 => assert!([n, 1].iter().sum::<u32>() > 0), // BUG: panic
        7 => {
            let text = string("text", 2);
            assume(text == "é" || text == "ab");
            println!("{}", &text[..1]); // BUG: panic
        }
        8 => {
            let cell = RefCell::new(BTreeMap::from([(7, 'x')]));
            if let Some(&letter) = cell.borrow().get(&n) {
                cell.borrow_mut().insert(8, letter); // BUG: panic
            }
        }
        9 => std::panic::panic_any("by hand"), // BUG: panic
        10 if n <= 3 => assert!(unsafe { table.as_ptr().add(n as usize).read() } != 0), // BUG: out-of-bounds
        11 => std::process::abort(), // BUG: abort
        _ => {}
    }
}
