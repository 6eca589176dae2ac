use std::io::Read;

fn main() {
    let mut bytes = [0; 2];
    std::io::stdin().read_exact(&mut bytes).unwrap();
    if bytes == *b"rs" {
        std::process::abort();
    }
}
