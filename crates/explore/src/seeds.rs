//! The starts of an exploration: one for each launch, and one for each input of the corpus.

use crate::{Error, Options, Seed, Source, launches, programs};
use anabranch_kernel::{Launch, Layout, State, Text};
use anabranch_machine::Image;

pub struct Start {
    pub state: State,
    pub layout: Layout,
    /// Whether its model is an input of the corpus.
    pub is_seeded: bool,
    /// Whether another start has all its inputs, so that a run can be complete without it.
    pub is_spare: bool,
}

fn has_shape_of(a: &Launch, b: &Launch) -> bool {
    (&a.arguments, a.stdin, &a.files) == (&b.arguments, b.stdin, &b.files)
}

/// The launch that takes a seed: one of those declared, but with the seed's own lengths.
fn launch_for(seed: &Seed, declared: &[Launch]) -> Launch {
    let takes = |(text, given): (&Text, &Vec<u8>)| match text {
        Text::Concrete(text) => text == given,
        Text::Symbolic(length) => given.len() <= *length,
    };
    let Some(args) = &seed.args else { return with_streams(seed, declared[0].clone()) };
    let fits = |it: &&Launch| it.arguments.len() == 1 + args.len() && it.arguments[1..].iter().zip(args).all(takes);
    let launch = declared.iter().find(fits).cloned().unwrap_or_else(|| {
        let first = &declared[0].arguments;
        let kept = first[1..].iter().zip(args).take_while(|&pair| takes(pair)).count();
        let others = args[kept..].iter().map(|it| Text::Symbolic(it.len()));
        Launch { arguments: first[..=kept].iter().cloned().chain(others).collect(), ..declared[0].clone() }
    });
    with_streams(seed, launch)
}

fn with_streams(seed: &Seed, mut launch: Launch) -> Launch {
    launch.stdin = seed.stdin.as_ref().map_or(launch.stdin, Vec::len);
    for (name, bytes) in &seed.files {
        match launch.files.iter_mut().find(|(known, _)| known == name) {
            Some((_, size)) => *size = bytes.len(),
            None => launch.files.push((name.clone(), bytes.len())),
        }
    }
    launch
}

/// Makes the seed the state's model, and fixes the bytes that the user wants kept.
fn plant(seed: &Seed, options: &Options, launch: &Launch, state: &mut State, layout: &Layout) {
    let (path, mut next) = (&mut state.path, 0);
    let mut parts: Vec<(u32, &[u8], Option<Source>)> = Vec::new();
    for (index, text) in launch.arguments.iter().enumerate() {
        if let Text::Symbolic(length) = text {
            parts.extend(seed.args.as_ref().and_then(|args| args.get(index - 1)).map(|given| (next, &given[..], None)));
            next += *length as u32;
        }
    }
    parts.extend(seed.stdin.as_ref().map(|bytes| (layout.stdin.start, &bytes[..], Some(Source::Stdin))));
    for (index, (name, numbers)) in layout.files.iter().enumerate() {
        parts.extend(
            seed.files.get(name).map(|bytes| (numbers.start, &bytes[..], (index == 0).then_some(Source::File))),
        );
    }
    let (head, rest) = seed.inputs.split_at(seed.preamble.min(seed.inputs.len()));
    parts.extend([
        (path.input_bytes(), head, None),
        (path.input_bytes() + head.len() as u32, rest, Some(Source::Harness)),
    ]);

    for (first, bytes, source) in parts {
        for (offset, &byte) in bytes.iter().enumerate() {
            path.model.set(first + offset as u32, byte);
            if source == Some(options.corpus.source) && options.corpus.kept.iter().any(|range| range.contains(&offset))
            {
                path.condition.fix(first + offset as u32, byte);
            }
        }
    }
}

/// The seeds come first.
pub fn starts(image: &Image, options: &Options) -> Result<Vec<Start>, Error> {
    let (declared, corpus) = (launches::launches(options)?, &options.corpus);
    let (mut starts, mut shapes) = (Vec::new(), Vec::<Launch>::new());
    let seeded = corpus.seeds.iter().map(|seed| (launch_for(seed, &declared), Some(seed)));
    // With bytes kept, the seeds alone are the bounds.
    let is_narrowed = !corpus.kept.is_empty() && !corpus.seeds.is_empty();
    for (launch, seed) in seeded.chain(declared.iter().filter(|_| !is_narrowed).map(|it| (it.clone(), None))) {
        let is_spare = !is_narrowed && !corpus.seeds.is_empty() && shapes.iter().any(|it| has_shape_of(it, &launch));
        if is_spare && seed.is_none() {
            continue;
        }
        let (mut state, layout) = programs::start(image, options, &launch)?;
        seed.into_iter().for_each(|seed| plant(seed, options, &launch, &mut state, &layout));
        starts.push(Start { state, layout, is_seeded: seed.is_some(), is_spare });
        shapes.extend(Some(launch).filter(|_| !is_spare));
    }
    Ok(starts)
}
