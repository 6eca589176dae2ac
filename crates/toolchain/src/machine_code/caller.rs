//! A function in C that passes its arguments on to a symbol of machine code. It gives that symbol the types of `--param`.

use crate::cache::{CacheArea, Key};
use crate::error::{Error, Result};
use crate::files;
use crate::input::{Input, Kind};
use anabranch_drivers::{Description, Param};
use std::path::Path;

fn type_of(param: Param) -> Option<&'static str> {
    Some(match param {
        Param::Int => "long",
        Param::Bool => "_Bool",
        Param::Float => "double",
        Param::Length => "unsigned long",
        Param::Str(_) => "char *",
        Param::Bytes(_) | Param::Buffer(_) | Param::Null => "unsigned char *",
        Param::Auto | Param::Object | Param::Unicode(_) => return None,
    })
}

pub fn caller(symbol: &str, params: &[Description], inputs: &[Input]) -> Result<Input> {
    let refuse = |why: String| Error::Harness(format!("cannot call `{symbol}`: {why}"));
    let parts: Vec<_> = inputs
        .iter()
        .flat_map(|it| anabranch_elf::members(&anabranch_elf::Part { path: it.name.clone(), bytes: it.bytes.clone() }))
        .collect();
    let is_word = symbol.starts_with(|it: char| !it.is_ascii_digit())
        && symbol.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    if !is_word || inputs.iter().all(|it| it.kind == Kind::Object) && !anabranch_elf::exports(&parts, symbol) {
        return Err(refuse("no input exports a symbol of that name; `nm -D` lists those of a library".into()));
    }
    let mut parameters = Vec::new();
    for (param, number) in Description::plain(params).map_err(refuse)?.into_iter().zip(1..) {
        let untyped = || refuse(format!("machine code has no types, so `--param {param}` says too little"));
        parameters.push((
            type_of(param).ok_or_else(untyped)?,
            format!("{}{number}", if param == Param::Length { "length" } else { "arg" }),
        ));
    }
    let declared: Vec<_> = parameters.iter().map(|(ty, name)| format!("{ty} {name}")).collect();
    let declared = if declared.is_empty() { "void".to_owned() } else { declared.join(", ") };
    let passed = parameters.into_iter().map(|it| it.1).collect::<Vec<_>>().join(", ");
    let text = format!(
        "#pragma clang diagnostic ignored \"-Weverything\"\nvoid __anabranch_symbol({declared}) __asm__(\"{symbol}\");\n\
         void {symbol}({declared}) __asm__(\"__anabranch_caller\");\n#line 1 \"the call of {symbol}\"\nvoid {symbol}({declared}) {{ __anabranch_symbol({passed}); }}\n"
    );
    let folder = CacheArea::PROGRAMS
        .entry(Key::default().bytes(&text), |folder| files::write(&folder.join("caller.c"), &text))?;
    Input::read(Path::new(""), &folder.join("caller.c"))
}
