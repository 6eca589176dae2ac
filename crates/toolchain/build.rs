//! `guest/` and `interpreters/` are embedded in the crate, so a change to them must rebuild the crate.

fn main() {
    println!("cargo::rerun-if-changed=guest");
    println!("cargo::rerun-if-changed=interpreters");
}
