// A file with tests and no `main` runs them.
fn halve(number: u8) -> u8 {
    assert!(number % 2 == 0, "odd"); // BUG: panic
    number / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves() -> Result<(), String> {
        (halve(4) == 2).then_some(()).ok_or_else(String::new)
    }

    #[test]
    #[should_panic(expected = "odd")]
    fn refuses() {
        halve(3);
    }

    #[test]
    fn is_wrong() {
        halve(5);
    }
}
