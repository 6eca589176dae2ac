//! Writes the code that calls one function or one test. `guest/rust/support.rs` has the macros that it uses.

use super::generics::Substitution;
use super::items::{Function, conditions, text, tidy};
use super::scan::string_in;
use crate::{Calling, Description, Entry, Notation, Param};

pub const SUPPORT: &str = "::anabranch_support";
/// The attributes of a test that change nothing here.
const HARMLESS: [&str; 11] =
    ["test", "cfg", "cfg_attr", "doc", "allow", "expect", "warn", "deny", "inline", "should_panic", "skip"];

/// An exported function with this body, under the function's own conditions.
pub fn exported(function: &Function, symbol: &str, body: &str) -> String {
    format!("{}{SUPPORT}::entry!({symbol:?}, {{\n{body}}});\n", conditions(&function.attributes))
}

/// What no harness can call.
pub fn obstacle(function: &Function) -> Option<&'static str> {
    let words = text(&function.signature);
    let mut qualifiers = words.split(" fn ").next().unwrap_or_default().split(' ').take_while(|&it| it != "fn");
    qualifiers.find_map(|word| match word {
        "unsafe" => {
            Some("it is unsafe, so its callers must meet conditions that its types do not tell; write a harness")
        }
        "async" => Some("it is async; call it from a function that runs it to its end"),
        _ => None,
    })
}

/// The path of a function, from inside its module.
pub fn callee(function: &Function, substitution: &Substitution, chosen: &[String]) -> String {
    let arguments = if chosen.is_empty() { String::new() } else { format!("::<{}>", chosen.join(", ")) };
    let owner = function.owner.as_ref().map(|owner| match (&owner.of_trait, substitution.apply(&owner.ty)) {
        (Some(of_trait), ty) => format!("<{ty} as {}>::", substitution.apply(of_trait)),
        (None, ty) if ty.contains('<') => format!("<{ty}>::"),
        (None, ty) => format!("{ty}::"),
    });
    format!("{}{}{arguments}", owner.unwrap_or_default(), function.signature.ident)
}

fn readable(tokens: &str) -> String {
    tidy(&tokens.replace(&format!("{SUPPORT}::"), "")).replace("'static", "'_")
}

pub fn of_function(
    function: &Function,
    symbol: &str,
    params: &[Description],
    calling: &Calling,
) -> Result<(Entry, String), String> {
    obstacle(function).map_or(Ok(()), |why| Err(why.to_owned()))?;
    let (substitution, chosen) = Substitution::outside(function)?;
    let (mut parameters, mut callee) = (substitution.parameters(function)?, callee(function, &substitution, &chosen));
    // Only std makes a formatter.
    let of_trait = function.owner.as_ref().and_then(|it| it.of_trait.as_ref()?.segments.last());
    if let Some((_, form)) =
        [("Display", "{}"), ("Debug", "{:?}")].into_iter().find(|(name, _)| of_trait.is_some_and(|it| it.ident == name))
    {
        parameters.truncate(1);
        callee = format!("(|it| {SUPPORT}::format!({form:?}, it))");
    }
    let skipped = usize::from(params.len() < parameters.len() && parameters[0].0 == "self");
    if !params.is_empty() && params.len() + skipped != parameters.len() {
        return Err(format!("it takes one --param for each parameter, which makes {}", parameters.len() - skipped));
    }
    let (mut checks, mut making, mut showing, mut words) = (String::new(), String::new(), String::new(), Vec::new());
    for (at, (name, ty)) in parameters.iter().enumerate() {
        let most = match at.checked_sub(skipped).and_then(|at| params.get(at)) {
            Some(Description::Plain(Param::Bytes(most) | Param::Str(most) | Param::Unicode(most))) => Some(*most),
            Some(Description::Nested { most: most @ 1.., .. }) => Some(*most),
            Some(Description::Plain(Param::Auto | Param::Int | Param::Bool | Param::Float)) | None => None,
            Some(other) => {
                return Err(format!(
                    "`{name}` cannot take `--param {other}`; give it auto, bytes:N, str:N or list[auto]:N"
                ));
            }
        };
        words.push(format!(
            "{name}: {}{}",
            readable(ty),
            most.map(|most| format!(" with up to {most}")).unwrap_or_default()
        ));
        checks += &format!("{SUPPORT}::require({name:?}, {SUPPORT}::obstacle!({ty}, 0));\n");
        making += &format!("{SUPPORT}::bound({most:?});\nlet a{at} = {SUPPORT}::make!({ty}, {name:?});\n")
            .replace("(Some(", &format!("({SUPPORT}::Some("))
            .replace("(None)", &format!("({SUPPORT}::None)"));
        if ty.replace("'static ", "").replace(' ', "").starts_with("&mut") {
            making += &format!("let p{at} = &raw const *a{at};\n");
            showing += &format!("{SUPPORT}::show!({name:?}, unsafe {{ &*p{at} }});\n");
        }
    }
    let (depth, calls) = (calling.depth(), calling.calls());
    let arguments: Vec<_> = (0..parameters.len()).map(|at| format!("a{at}")).collect();
    let body = format!(
        "{checks}{SUPPORT}::limit({depth}, {calls});\n{making}let result = {callee}({});\n\
         if {SUPPORT}::returned() {{\n{SUPPORT}::show!(\"return\", &result);\n{showing}{SUPPORT}::returned();\n}}\n",
        arguments.join(", ")
    );
    let limits = format!(
        "runs of up to 8 bytes or 4 elements, texts of up to 8 ASCII characters or 4 bytes, boxes {depth} deep and objects after up to {calls} calls"
    );
    let bounds = format!("{}({}), with {limits}", function.name, words.join(", "));
    let entry = Entry {
        name: function.name.clone(),
        callee: readable(&callee),
        bounds,
        notation: Notation::Rust,
        ..Entry::default()
    };
    Ok((entry, exported(function, symbol, &body)))
}

pub fn of_test(function: &Function, symbol: &str) -> Result<(Entry, String), String> {
    for attribute in &function.attributes {
        let name = tidy(&text(attribute.path()));
        if name == "ignore" {
            return Err("it is marked `#[ignore]`".into());
        } else if !HARMLESS.contains(&name.trim_start_matches("rustfmt::")) {
            return Err(format!("it has `#[{name}]`, which Anabranch lacks"));
        }
    }
    let name = &function.signature.ident;
    let body = match function.attribute("should_panic") {
        Some(it) => format!("{SUPPORT}::should_panic({name}, {:?});\n", string_in(it).unwrap_or_default()),
        None => format!("{SUPPORT}::passes({name}());\n"),
    };
    let bounds = format!("the test {}", function.name);
    let entry = Entry { name: function.name.clone(), bounds, notation: Notation::Rust, ..Entry::default() };
    Ok((entry, exported(function, symbol, &format!("{body}{SUPPORT}::returned();\n"))))
}
