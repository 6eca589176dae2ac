//! The programs that the engine has: the one under test, and those that it may execute.

use crate::{Error, Options, launches, stories};
use anabranch_ir::Program;
use anabranch_kernel::{Launch, Layout, State};
use anabranch_machine::{Engine, Image};
use anabranch_native::Libraries;
use anabranch_solver::Solver;

pub fn images<'p>(program: &'p Program, options: &'p Options) -> Vec<Image<'p>> {
    std::iter::once(program).chain(options.programs.iter().map(|(_, other)| &**other)).map(Image::new).collect()
}

/// Starts the program under test.
pub fn start(image: &Image, options: &Options, launch: &Launch) -> Result<(State, Layout), Error> {
    let (mut state, layout) = launches::start(image, launch)?;
    state.offer_programs(options.programs.iter().map(|(path, _)| path.as_os_str().as_encoded_bytes()));
    Ok((state, layout))
}

/// An engine for them, with the native libraries loaded.
pub fn engine<'i>(
    images: &'i [Image<'i>],
    options: &Options,
    unbuffered: bool,
    solver: Solver,
) -> Result<Engine<'i>, Error> {
    let mut engine = Engine::new(images, stories::settings(options, unbuffered), solver);
    if let Some((helper, paths)) = options.native.clone() {
        let libraries = Libraries::load(helper, paths).map_err(|why| Error::Input(format!("--native: {why}")))?;
        engine.foreign = Some(Box::new(libraries));
    }
    Ok(engine)
}
