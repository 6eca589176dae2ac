//! The bytes of a translated program, as they pass from the front end's process and rest in the cache.

use crate::Program;

/// Changes whenever the encoding or the meaning of a program does. It is part of every cache key.
pub const FORMAT: u32 = 6;

#[derive(Debug, thiserror::Error)]
#[error("the translated program is damaged or of another version")]
pub struct EncodingError;

impl Program {
    pub fn encode(&self) -> Result<Vec<u8>, EncodingError> {
        postcard::to_extend(self, FORMAT.to_le_bytes().to_vec()).map_err(|_| EncodingError)
    }

    /// The result has passed [`Program::validate`].
    pub fn decode(bytes: &[u8]) -> Result<Self, EncodingError> {
        let body = bytes.strip_prefix(&FORMAT.to_le_bytes()).ok_or(EncodingError)?;
        let program: Self = postcard::from_bytes(body).map_err(|_| EncodingError)?;
        program.validate().map_err(|_| EncodingError)?;
        Ok(program)
    }
}
