//! Kani's attributes and its derive. A proof becomes an exported function, whose symbol tells its kind and its name.
//! The toolchain compiles this file alone, so it reads tokens by hand.

use proc_macro::{Delimiter, TokenStream, TokenTree};

/// The attributes of a proof that change what it checks, and that we lack.
const LACKING: [&str; 2] = ["stub_verified", "stub"];

fn parsed(text: String) -> TokenStream {
    text.parse().expect("generated code has whole tokens")
}

/// Whether one of an item's attributes is this one of Kani's.
fn has(item: &TokenStream, name: &str) -> bool {
    let attributes = item.clone().into_iter().take_while(|it| it.to_string() != "fn").filter_map(|it| match it {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => Some(group.stream()),
        _ => None,
    });
    attributes.flatten().any(|it| it.to_string() == name)
}

fn entries(item: TokenStream, kinds: &[(&str, &str)]) -> TokenStream {
    let name = item.clone().into_iter().skip_while(|it| it.to_string() != "fn").nth(1).map(|it| it.to_string()).unwrap_or_default();
    let entry = |(kind, runner): &(&str, &str)| {
        let symbol = format!("concat!(\"__anabranch_entry${kind}$\", module_path!(), \"::{name}$\", line!(), \"$\")");
        parsed(format!("::kani::entry_of!({symbol}{});", if runner.is_empty() { String::new() } else { format!(", {runner}, {name}") }))
    };
    [item].into_iter().chain(kinds.iter().map(entry)).collect()
}

#[proc_macro_attribute]
pub fn proof(_: TokenStream, item: TokenStream) -> TokenStream {
    let is_async = item.clone().into_iter().any(|it| it.to_string() == "async");
    match LACKING.into_iter().find(|name| has(&item, name)).or(is_async.then_some("proof(async)")) {
        Some(name) => entries(item, &[(&format!("lacks_{name}"), "")]),
        None if has(&item, "should_panic") => {
            entries(item, &[("should_panic", "may_panic"), ("without_panic", "without_panic")])
        }
        None => entries(item, &[("proof", "prove")]),
    }
}

#[proc_macro_attribute]
pub fn proof_for_contract(_: TokenStream, item: TokenStream) -> TokenStream {
    entries(item, &[("lacks_proof_for_contract", "")])
}

/// An attribute that `proof` must see moves behind it.
fn after_proof(name: &str, item: TokenStream) -> TokenStream {
    if !has(&item, "proof") {
        return item;
    }
    let mut tokens: Vec<_> = item.into_iter().collect();
    let end = tokens.chunks(2).take_while(|pair| pair[0].to_string() == "#").count() * 2;
    tokens.splice(end..end, parsed(format!("#[::kani::{name}]")));
    tokens.into_iter().collect()
}

macro_rules! attributes {
    ($($name:ident)* => $expand:expr) => {$(
        #[proc_macro_attribute]
        pub fn $name(_: TokenStream, item: TokenStream) -> TokenStream {
            $expand(stringify!($name), item)
        }
    )*};
}

attributes!(should_panic stub stub_verified => after_proof);
// Loops are followed to their ends, so a bound on them is not needed. Contracts count only in their own proofs.
attributes!(unwind solver requires ensures modifies recursion => |_, item| item);

/// The parts between commas, without attributes and visibility.
fn parts(tokens: impl IntoIterator<Item = TokenTree>) -> Vec<Vec<TokenTree>> {
    let (mut all, mut depth, mut tokens, mut last) = (vec![Vec::new()], 0, tokens.into_iter().peekable(), String::new());
    while let Some(token) = tokens.next() {
        let word = token.to_string();
        depth += i32::from(word == "<") - i32::from(word == ">" && last != "-");
        match word.as_str() {
            "#" => drop(tokens.next()),
            "pub" => drop(tokens.next_if(|it| matches!(it, TokenTree::Group(group) if group.to_string().contains("crate") || group.to_string().contains("super")))),
            "," if depth <= 0 => all.push(Vec::new()),
            _ => all.last_mut().into_iter().for_each(|part| part.push(token.clone())),
        }
        last = word;
    }
    all.into_iter().filter(|part| !part.is_empty()).collect()
}

fn text(tokens: &[TokenTree]) -> String {
    tokens.iter().cloned().collect::<TokenStream>().to_string()
}

/// Any value of a structure or a variant.
fn value(path: &str, shown: &str, fields: Option<&TokenTree>) -> String {
    let (tag, fields) = match fields {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
            let each = |it: &Vec<TokenTree>| format!("{0}: {{ ::kani::support::name(\"{0}\"); ::kani::any() }},", it[0]);
            ('{', format!("{{ {} }}", parts(group.stream()).iter().map(each).collect::<String>()))
        }
        Some(TokenTree::Group(group)) => ('(', format!("({})", "::kani::any(),".repeat(parts(group.stream()).len()))),
        _ => ('=', String::new()),
    };
    format!("::kani::support::composite(b'{tag}', {shown:?}, || {path} {fields})")
}

#[proc_macro_derive(Arbitrary, attributes(safety_constraint))]
pub fn derive_arbitrary(item: TokenStream) -> TokenStream {
    if item.to_string().contains("safety_constraint") {
        return parsed("compile_error!(\"Anabranch lacks Kani's `safety_constraint`; implement `kani::Arbitrary` by hand\");".into());
    }
    let tokens: Vec<_> = item.into_iter().skip_while(|it| !["struct", "enum"].contains(&it.to_string().as_str())).collect();
    let (name, mut depth) = (tokens[1].to_string(), 0);
    let is_inside = |token: &&TokenTree| {
        let word = token.to_string();
        let was_inside = depth > 0 || word == "<";
        depth += i32::from(word == "<") - i32::from(word == ">");
        was_inside
    };
    let (generics, rest) = tokens[2..].split_at(tokens[2..].iter().take_while(is_inside).count());
    let parameters = parts(generics.get(1..generics.len().saturating_sub(1)).unwrap_or_default().to_vec());
    let is_body = |it: &&TokenTree| matches!(it, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
    let body = rest.first().filter(|it| matches!(it, TokenTree::Group(_))).or(rest.last().filter(is_body));
    let clause: Vec<_> = rest.iter().skip_while(|it| it.to_string() != "where").skip(1).take_while(|it| !is_body(it) && it.to_string() != ";").cloned().collect();
    let (mut declared, mut used, mut bounds) = (String::new(), String::new(), String::new());
    for parameter in parameters {
        let own = match parameter[0].to_string().as_str() {
            "'" => text(&parameter[..2]),
            "const" => parameter[1].to_string(),
            name => (bounds += &format!("{name}: ::kani::Arbitrary,"), name.to_owned()).1,
        };
        declared += &(text(parameter.split(|it| it.to_string() == "=").next().unwrap_or_default()) + ",");
        used += &(own + ",");
    }
    let any = match body {
        Some(TokenTree::Group(variants)) if tokens[0].to_string() == "enum" => {
            let variants = parts(variants.stream());
            let case = |(at, it): (usize, &Vec<TokenTree>)| format!("{at} => {},", value(&format!("Self::{}", it[0]), &format!("{name}::{}", it[0]), it.get(1)));
            let cases: String = variants.iter().enumerate().map(case).collect();
            format!("match ::kani::support::choose({}) {{ {cases} _ => ::kani::support::discard() }}", variants.len())
        }
        fields => value("Self", &name, fields),
    };
    parsed(format!("impl<{declared}> ::kani::Arbitrary for {name}<{used}> where {bounds} {} {{ fn any() -> Self {{ {any} }} }}", text(&clause)))
}
