//! The helper process. It gives each of the guest's objects a place of its own, and translates pointers both ways.
//! All of it is a foreign interface: the library is trusted with this process, and with nothing else.
#![allow(unsafe_code)]

use crate::{Reply, receive, send};
use anabranch_machine::{ForeignCall, ForeignReturn};
use libffi::middle::{Arg, Cif, CodePtr, Type};
use libloading::Library;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::process::ExitCode;

const PAGE: usize = 4096;

/// An object's copy, which ends at a page that allows no access.
struct Block {
    guest: u64,
    mapping: *mut u8,
    mapped: usize,
    length: usize,
}

impl Block {
    fn new(guest: u64, bytes: &[u8]) -> io::Result<Self> {
        let (length, room) = (bytes.len(), bytes.len().next_multiple_of(PAGE));
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping touches nothing else.
        let mapping = unsafe { libc::mmap(std::ptr::null_mut(), room + PAGE, access, kind, -1, 0) };
        if mapping == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: this is the mapping's last page.
        unsafe { libc::mprotect(mapping.byte_add(room), PAGE, libc::PROT_NONE) };
        let mut block = Self { guest, mapping: mapping.cast(), mapped: room + PAGE, length };
        block.bytes().copy_from_slice(bytes);
        Ok(block)
    }

    fn start(&self) -> *mut u8 {
        self.mapping.wrapping_add(self.mapped - PAGE - self.length.next_multiple_of(16))
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: these bytes lie in the mapping, before its last page, and no call is under way.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.length) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the mapping is this block's own.
        unsafe { libc::munmap(self.mapping.cast(), self.mapped) };
    }
}

/// Where each object starts, where it goes, and its length. Sorted.
struct Moves(Vec<(u64, u64, u64)>);

impl Moves {
    fn new(moves: impl Iterator<Item = (u64, u64, u64)>) -> Self {
        let mut moves: Vec<_> = moves.collect();
        moves.sort_unstable();
        Self(moves)
    }

    fn word(&self, word: u64) -> u64 {
        let below = &self.0[..self.0.partition_point(|&(from, ..)| from <= word)];
        below
            .last()
            .filter(|&&(from, _, length)| word - from <= length)
            .map_or(word, |&(from, to, _)| to + (word - from))
    }

    fn block(&self, block: &mut Block) {
        for word in block.bytes().as_chunks_mut().0 {
            *word = self.word(u64::from_le_bytes(*word)).to_le_bytes();
        }
    }
}

fn make(call: &ForeignCall, function: CodePtr) -> io::Result<ForeignReturn> {
    let mut blocks: Vec<Block> =
        call.objects.iter().map(|(guest, bytes)| Block::new(*guest, bytes)).collect::<Result<_, _>>()?;
    let out = Moves::new(blocks.iter().map(|it| (it.guest, it.start() as u64, it.length as u64)));
    let back = Moves::new(out.0.iter().map(|&(guest, host, length)| (host, guest, length)));
    blocks.iter_mut().for_each(|block| out.block(block));

    // A float's bits lie in the low half of its register, so every value can go as a word or as a double.
    let kind = |is_float: bool| if is_float { Type::f64() } else { Type::u64() };
    let words: Vec<u64> =
        call.arguments.iter().map(|&(bits, is_float)| if is_float { bits } else { out.word(bits) }).collect();
    let cif = Cif::new(call.arguments.iter().map(|&(_, is_float)| kind(is_float)), kind(call.returns_float));
    // SAFETY: the types are those that the program declares, and the user has asked for this code to be run.
    let result: u64 = unsafe { cif.call(function, &words.iter().map(Arg::new).collect::<Vec<_>>()) };

    blocks.iter_mut().for_each(|block| back.block(block));
    let objects = blocks.iter_mut().map(|block| block.bytes().to_vec()).collect();
    Ok(ForeignReturn { result: if call.returns_float { result } else { back.word(result) }, objects })
}

fn answer_calls() -> io::Result<()> {
    let mut requests = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let null = File::options().read(true).write(true).open("/dev/null")?;
    // SAFETY: the library gets streams that lead nowhere, and this process ends with the engine.
    unsafe {
        libc::dup2(null.as_raw_fd(), 0);
        libc::dup2(null.as_raw_fd(), 1);
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
    }
    // SAFETY: loading runs the library's constructors, which the user has asked for.
    let loaded = std::env::args_os().skip(1).map(|path| unsafe { Library::new(path) });
    let libraries = match loaded.collect::<Result<Vec<_>, _>>() {
        Ok(libraries) => libraries,
        Err(error) => return send(&mut replies, &Reply::CannotLoad(error.to_string())),
    };
    send(&mut replies, &Reply::Ready)?;
    loop {
        let call: ForeignCall = receive(&mut requests)?;
        let find = |library: &Library| {
            // SAFETY: only the symbol's address is taken.
            unsafe { library.get::<unsafe extern "C" fn()>(call.function.as_bytes()) }.ok().map(|it| *it)
        };
        let returned = libraries.iter().find_map(find).map(|function| make(&call, CodePtr::from_fun(function)));
        send(&mut replies, &returned.transpose()?.map_or(Reply::NoSuchFunction, Reply::Returned))?;
    }
}

/// The whole of `anabranch-native`. Its arguments are the libraries.
pub fn serve() -> ExitCode {
    if answer_calls().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
