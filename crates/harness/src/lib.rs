//! Symbolic values for Rust programs that Anabranch explores.
//!
//! `anabranch run main.rs` supplies this crate by itself, and a Cargo package lists it as a dependency. Each call that
//! takes a name adds to a test's inputs, in the order of the calls.
//!
//! ```no_run
//! use anabranch_harness::{any, assume, string};
//!
//! let (text, width) = (string("text", 4), any::<usize>("width"));
//! assume(width <= text.len());
//! let _ = &text[..width]; // Panics inside a character.
//! ```
//!
//! In an ordinary build the values come from the test that `anabranch replay --binary` repeats. Without a test, the
//! program says so and exits.

// The toolchain carries this file and compiles it alone, so it has no other modules and no dependencies.

/// The types that [`any`] makes: integers, floats, `bool`, `char`, and arrays of these.
pub trait Symbolic: sealed::Plain {}

impl<T: sealed::Plain> Symbolic for T {}

/// Any value of the type.
#[allow(unsafe_code)] // The bytes become one input, whatever the type.
pub fn any<T: Symbolic>(name: &str) -> T {
    let mut bytes = vec![0; size_of::<T>()];
    source::fill(&mut bytes, name);
    assume(T::is_valid(&bytes));
    // SAFETY: `T` has no padding, and `assume` returns only if the bytes are a valid `T`.
    unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
}

/// Any bytes, from none to `max_len`. The length is an input too, and each length is a path of its own.
pub fn bytes(name: &str, max_len: usize) -> Vec<u8> {
    let name_of_len = [name, ".len()"].concat();
    // The solver is quickest with one byte.
    let choice = if max_len <= u8::MAX.into() { any::<u8>(&name_of_len).into() } else { any::<usize>(&name_of_len) };
    assume(choice <= max_len);
    let mut len = 0;
    // An optimiser would make `len` symbolic again.
    while std::hint::black_box(len) != choice {
        len += 1;
    }
    let mut bytes = vec![0; len];
    source::fill(&mut bytes, name);
    bytes
}

/// Any string of up to `max_len` bytes. Each way to split it into characters is a path of its own.
pub fn string(name: &str, max_len: usize) -> String {
    String::from_utf8(bytes(name, max_len)).unwrap_or_else(|_| source::discard())
}

/// Any ASCII string of up to `max_len` bytes. It has far fewer paths than [`string`].
pub fn ascii(name: &str, max_len: usize) -> String {
    let bytes = bytes(name, max_len);
    bytes.iter().for_each(|&byte| assume(byte < 128));
    String::from_utf8(bytes).unwrap_or_else(|_| source::discard())
}

/// Leaves out the inputs for which `condition` is false. The run can still be complete.
pub fn assume(condition: bool) {
    source::assume(condition);
}

mod sealed {
    /// A type without padding. The checks use `&` and `|`, which do not fork.
    pub trait Plain: Copy {
        fn is_valid(_bytes: &[u8]) -> bool {
            true
        }
    }

    macro_rules! numbers {
        ($($number:ty)*) => { $(impl Plain for $number {})* };
    }

    numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

    impl Plain for bool {
        fn is_valid(bytes: &[u8]) -> bool {
            bytes[0] <= 1
        }
    }

    impl Plain for char {
        fn is_valid(bytes: &[u8]) -> bool {
            let code = u32::from_ne_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
            (code < 0xd800) | (code > 0xdfff) & (code <= 0x10_ffff)
        }
    }

    impl<T: Plain, const N: usize> Plain for [T; N] {
        fn is_valid(bytes: &[u8]) -> bool {
            bytes.chunks(size_of::<T>().max(1)).fold(true, |valid, element| valid & T::is_valid(element))
        }
    }
}

/// The engine's hooks, which the builds that `anabranch replay` makes also have.
#[cfg(anabranch)]
#[allow(unsafe_code)]
mod source {
    unsafe extern "C" {
        fn __anabranch_make_symbolic(address: *mut u8, size: usize, name: *const u8);
        #[link_name = "__anabranch_assume"]
        safe fn assume_word(condition: usize);
        #[link_name = "__anabranch_discard"]
        pub safe fn discard() -> !;
    }

    pub fn fill(bytes: &mut [u8], name: &str) {
        // An empty slice points to no object.
        let (name, mut spare) = ([name, "\0"].concat(), 0);
        let address = if bytes.is_empty() { &raw mut spare } else { bytes.as_mut_ptr() };
        // SAFETY: the hook writes only `bytes`, and reads `name` up to its terminator.
        unsafe { __anabranch_make_symbolic(address, bytes.len(), name.as_ptr()) }
    }

    pub fn assume(condition: bool) {
        assume_word(condition.into());
    }
}

/// The file of a test's inputs: a word that only C programs need, then each input's size and bytes.
#[cfg(not(anabranch))]
mod source {
    use std::{env, fs::File, io::Read, process, sync::OnceLock};

    /// The exit status that tells `anabranch replay` that the test does not fit.
    const MISFIT: i32 = 125;

    fn misfit(why: &str) -> ! {
        eprintln!("\nanabranch: the test does not fit the program: {why}");
        process::exit(MISFIT)
    }

    fn word(mut file: &File) -> Option<u64> {
        let mut bytes = [0; 8];
        file.read_exact(&mut bytes).ok().map(|()| u64::from_le_bytes(bytes))
    }

    fn open() -> File {
        let Some(path) = env::var_os("ANABRANCH_TEST") else {
            eprintln!("This program has symbolic inputs. Explore it with `anabranch run`.");
            process::exit(MISFIT)
        };
        File::open(path).ok().filter(|file| word(file).is_some()).unwrap_or_else(|| misfit("it cannot be read"))
    }

    pub fn fill(bytes: &mut [u8], name: &str) {
        static TEST: OnceLock<File> = OnceLock::new();
        let mut file = TEST.get_or_init(open);
        if word(file) != Some(bytes.len() as u64) || file.read_exact(bytes).is_err() {
            misfit(&format!("it has no value of this size for {name}"));
        }
    }

    pub fn assume(condition: bool) {
        if !condition {
            discard();
        }
    }

    pub fn discard() -> ! {
        misfit("an assumption is false")
    }
}
