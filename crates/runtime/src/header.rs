//! The header of each binary file of ours: a line that names its kind, the version as 4 bytes, and the SHA-256 of the
//! body that follows.

use sha2::{Digest, Sha256};

pub struct FileHeader {
    pub magic: &'static [u8],
    pub version: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    OtherKind,
    OtherVersion,
    Damaged,
}

impl FileHeader {
    pub fn seal(&self, body: &[u8]) -> Vec<u8> {
        [self.magic, &self.version.to_le_bytes(), &Sha256::digest(body), body].concat()
    }

    pub fn open<'b>(&self, bytes: &'b [u8]) -> Result<&'b [u8], Refusal> {
        let rest = bytes.strip_prefix(self.magic).ok_or(Refusal::OtherKind)?;
        let (version, rest) = rest.split_first_chunk().ok_or(Refusal::Damaged)?;
        if u32::from_le_bytes(*version) != self.version {
            return Err(Refusal::OtherVersion);
        }
        let parts = rest.split_at_checked(32).filter(|(sum, body)| Sha256::digest(body)[..] == **sum);
        parts.map(|(_, body)| body).ok_or(Refusal::Damaged)
    }
}

pub fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// FNV-1a. Journals store these hashes, so they must be the same in every release.
pub fn stable_hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
