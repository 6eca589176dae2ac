//! `anabranch completions` and `anabranch man`: the grammar, for a shell and for `man`.

use super::SUCCESS;
use super::grammar::Cli;
use super::terminal::say;
use crate::Error;
use clap::CommandFactory;
use clap_complete::Shell;
use std::{fs, path::Path};

pub fn completions(shell: Shell) -> u8 {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "anabranch", &mut script);
    say(String::from_utf8_lossy(&script).trim_end());
    SUCCESS
}

/// One page for the program, and one for each command.
pub fn man(folder: &Path) -> Result<u8, Error> {
    let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written.map_err(|error| Error::input(format!("cannot write in {}: {error}", folder.display())))?;
    say(&format!("Read them with: man {}", folder.join("anabranch.1").display()));
    Ok(SUCCESS)
}
