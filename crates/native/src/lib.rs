//! Calls into shared libraries. They run for real, in the helper process `anabranch-native`, so that a crash or a hang
//! there ends one path and no more.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod client;
mod helper;
mod sandbox;

pub use client::Libraries;
pub use helper::serve;

use anabranch_machine::ForeignReturn;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{self, Read, Write};

/// The helper sends one when it has started, and one for each call.
#[derive(Serialize, Deserialize)]
enum Reply {
    Ready,
    CannotLoad(String),
    NoSuchFunction,
    Returned(ForeignReturn),
}

fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    pipe.write_all(&[&(bytes.len() as u64).to_le_bytes(), &bytes[..]].concat())?;
    pipe.flush()
}

fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<T> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    pipe.read_exact(&mut length)?;
    pipe.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
