//! Memory for machine code. No page is ever both writable and executable.

use memmap2::{Mmap, MmapMut};

/// Functions lie side by side in chunks of this size, so that they share pages.
const CHUNK: usize = 1 << 20;
const ALIGNMENT: usize = 32;

#[derive(Default)]
pub struct CodeMemory {
    chunks: Vec<Mmap>,
    /// Of the last chunk.
    used: usize,
}

impl CodeMemory {
    pub fn size(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    /// Returns the address of a copy. After an error no earlier code may be run, since its chunk may be gone.
    pub fn add(&mut self, code: &[u8]) -> std::io::Result<*const u8> {
        let mut chunk = match self.chunks.pop_if(|chunk| self.used + code.len() <= chunk.len()) {
            Some(chunk) => chunk.make_mut()?,
            None => {
                self.used = 0;
                MmapMut::map_anon(code.len().max(CHUNK))?
            }
        };
        chunk[self.used..][..code.len()].copy_from_slice(code);
        let chunk = chunk.make_exec()?;
        let address = chunk[self.used..].as_ptr();
        self.used = (self.used + code.len()).next_multiple_of(ALIGNMENT);
        self.chunks.push(chunk);
        Ok(address)
    }
}
