// Symbolic values are valid ones, and all of them: 3 lengths of bytes, 2 of ASCII and 4 shapes of UTF-8, and one more.
// paths: 10
use anabranch_harness::{any, ascii, bytes, string};
use std::collections::HashMap;

fn main() {
    match any::<u8>("which") {
        0 => assert!(bytes("bytes", 2).len() <= 2),
        1 => assert!(ascii("ascii", 1).is_ascii()),
        2 => assert!(string("string", 2).len() <= 2),
        _ => {
            let (letters, flag) = (any::<[char; 2]>("letters"), any::<bool>("flag"));
            assert!(char::from_u32(letters[1].into()).is_some() & (u8::from(flag) < 2));
            let ages = HashMap::from([("ada".to_owned(), 36.5), ("alan".to_owned(), 41.0)]);
            println!("{:?} {}", ages.get("ada"), std::env::args().count());
        }
    }
}
