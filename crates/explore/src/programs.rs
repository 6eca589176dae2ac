//! The programs that the engine has: the one under test, and those that it may execute.

use crate::{Error, Options, launches};
use anabranch_ir::Program;
use anabranch_kernel::{Launch, Layout, State};
use anabranch_machine::Image;

pub fn images<'p>(program: &'p Program, options: &'p Options) -> Vec<Image<'p>> {
    std::iter::once(program).chain(options.programs.iter().map(|(_, other)| &**other)).map(Image::new).collect()
}

/// Starts the program under test.
pub fn start(image: &Image, options: &Options, launch: &Launch) -> Result<(State, Layout), Error> {
    let (mut state, layout) = launches::start(image, launch)?;
    state.offer_programs(options.programs.iter().map(|(path, _)| path.as_os_str().as_encoded_bytes()));
    Ok((state, layout))
}
