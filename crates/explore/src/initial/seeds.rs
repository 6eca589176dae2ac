//! Fits a seed to the program's symbolic input.

use crate::options::{Seed, Source, Target};
use anabranch_linux::{Invocation, Layout, State, Text};

pub fn has_shape_of(a: &Invocation, b: &Invocation) -> bool {
    (&a.arguments, &a.variables, a.stdin, &a.files) == (&b.arguments, &b.variables, b.stdin, &b.files)
}

/// The invocation that takes a seed: one of those declared, but with the seed's own lengths.
pub fn invocation_for(seed: &Seed, declared: &[Invocation]) -> Invocation {
    let takes = |(text, given): (&Text, &Vec<u8>)| match text {
        Text::Concrete(text) => text == given,
        Text::Symbolic(length) => given.len() <= *length,
    };
    let Some(args) = &seed.args else { return with_streams(seed, declared[0].clone()) };
    let fits = |it: &&Invocation| it.arguments.len() == 1 + args.len() && it.arguments[1..].iter().zip(args).all(takes);
    let invocation = declared.iter().find(fits).cloned().unwrap_or_else(|| {
        let first = &declared[0].arguments;
        let kept = first[1..].iter().zip(args).take_while(|&pair| takes(pair)).count();
        let others = args[kept..].iter().map(|it| Text::Symbolic(it.len()));
        Invocation { arguments: first[..=kept].iter().cloned().chain(others).collect(), ..declared[0].clone() }
    });
    with_streams(seed, invocation)
}

fn with_streams(seed: &Seed, mut invocation: Invocation) -> Invocation {
    invocation.stdin = seed.stdin.as_ref().map_or(invocation.stdin, Vec::len);
    for (name, bytes) in &seed.files {
        match invocation.files.iter_mut().find(|(known, _)| known == name) {
            Some((_, size)) => *size = bytes.len(),
            None => invocation.files.push((name.clone(), bytes.len())),
        }
    }
    invocation
}

/// Makes the seed the state's model, and fixes the bytes that the user wants kept.
pub fn set_model(seed: &Seed, target: Target, invocation: &Invocation, state: &mut State, layout: &Layout) {
    let (path, mut next) = (&mut state.path, 0);
    let mut parts: Vec<(u32, &[u8], Option<Source>)> = Vec::new();
    for (index, text) in invocation.arguments.iter().enumerate() {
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
        path.model.set_bytes(first, bytes);
        for (offset, &byte) in bytes.iter().enumerate() {
            if source == Some(target.resources.source)
                && target.options.kept.iter().any(|range| range.contains(&offset))
            {
                path.condition.fix(first + offset as u32, byte);
            }
        }
    }
}
