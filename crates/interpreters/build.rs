//! `guest/` is embedded in the crate, so a change to it must rebuild the crate.

fn main() {
    println!("cargo::rerun-if-changed=guest");
}
