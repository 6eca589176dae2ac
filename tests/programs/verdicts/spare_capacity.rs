// `set_len` does not initialise, and safe code with padding and enums is clean.
use anabranch_harness::any;

#[derive(Clone, PartialEq)]
enum Token {
    End,
    Byte(u8),
    Pair(u8, u32),
    Text(String),
}

fn main() {
    let x = any::<u8>("x");
    let tokens = vec![Token::End, Token::Byte(x), Token::Pair(x, 2), Token::Text("a".into())];
    assert!(tokens.clone() == tokens && tokens.iter().rev().nth(5).is_none());
    let mut bytes = Vec::<u8>::with_capacity(4);
    bytes.push(x);
    unsafe { bytes.set_len(1 + usize::from(x == 9)) };
    let last = bytes[bytes.len() - 1];
    if last > 3 { // BUG: uninitialized
        println!("large");
    }
}
