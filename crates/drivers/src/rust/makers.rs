//! Writes how a crate's own types are made: from their fields if any caller could set those, or else by their constructors
//! and methods.

use super::calls::{self, SUPPORT};
use super::generics::Substitution;
use super::items::{Definition, Function, conditions, text, tidy};
use super::scan::Crate;

/// The traits whose functions make a value from nothing or from plain data.
const MAKING_TRAITS: [&str; 2] = ["Default", "FromStr"];

/// Code for one module. Its key stays the same when other pieces are left out.
pub struct Code {
    pub key: String,
    pub module: usize,
    pub text: String,
}

fn first_obstacle<'t>(types: impl Iterator<Item = (String, &'t str)>) -> String {
    let each = types.map(|(condition, ty)| {
        format!("{condition} if let why @ {SUPPORT}::Some(_) = {SUPPORT}::obstacle!({ty}, depth) {{ return why; }}\n")
    });
    format!("{}{SUPPORT}::None", each.collect::<String>())
}

/// The generics of an `impl` for the type, the type itself, and its `where` clause.
fn header(definition: &Definition) -> String {
    let (own, arguments, clause) = definition.generics.split_for_impl();
    let mut bounds: Vec<_> = clause.into_iter().flat_map(|it| &it.predicates).map(text).collect();
    bounds.extend(definition.generics.type_params().map(|it| format!("{}: {SUPPORT}::Any", it.ident)));
    format!(
        "{}impl {} {SUPPORT}::Any for {} {} where {}",
        conditions(&definition.attributes),
        text(&own),
        definition.name,
        text(&arguments),
        bounds.join(", ")
    )
}

fn from_fields(definition: &Definition) -> String {
    let (mut cases, mut types) = (String::new(), Vec::new());
    for (at, (variant, attributes, fields)) in definition.variants.iter().enumerate() {
        let suffix = variant.as_ref().map(|it| format!("::{it}")).unwrap_or_default();
        let (tag, condition) = (
            match fields {
                syn::Fields::Named(_) => '{',
                syn::Fields::Unnamed(_) => '(',
                syn::Fields::Unit => '=',
            },
            conditions(attributes),
        );
        let mut each = String::new();
        for (position, field) in fields.iter().enumerate() {
            let (name, own) = (field.ident.as_ref().map(ToString::to_string), conditions(&field.attrs));
            let place = name.clone().unwrap_or_else(|| position.to_string());
            each += &format!("{own}{place}: {SUPPORT}::make!({}, {:?}),\n", text(&field.ty), name.unwrap_or_default());
            types.push((format!("{condition}{own}"), text(&field.ty)));
        }
        let name = format!("{}{suffix}", definition.name);
        cases +=
            &format!("{condition}{at} => {SUPPORT}::composite(b'{tag}', {name:?}, || Self{suffix} {{\n{each}}}),\n");
    }
    let obstacle = first_obstacle(types.iter().map(|(condition, ty)| (condition.clone(), ty.as_str())));
    format!(
        "fn any() -> Self {{\nmatch {SUPPORT}::choose({}) {{\n{cases}_ => {SUPPORT}::discard(),\n}}\n}}\n\
         fn obstacle(depth: usize) -> {SUPPORT}::Obstacle {{\n{obstacle}\n}}\n",
        definition.variants.len()
    )
}

/// How a function's result holds a new object: `Some("")` if it is one, or else the call that unwraps it.
fn construction(function: &Function, name: &str) -> Option<&'static str> {
    let syn::ReturnType::Type(_, result) = &function.signature.output else { return None };
    let result = tidy(&text(result));
    let (outer, inner) = result.split_once('<').unwrap_or((&result, ""));
    let is_it = |ty: &str| ty.split(['<', ',', '>']).next().is_some_and(|it| it == "Self" || it == name);
    match outer.rsplit("::").next()? {
        _ if is_it(outer) => Some(""),
        "Option" if is_it(inner) => Some(".unwrap()"),
        "Result" if is_it(inner) => Some(".ok().unwrap()"),
        _ => None,
    }
}

/// Two functions beside a constructor or a method: one calls it on any arguments, and one says what is in the way of that.
fn helpers(function: &Function, number: usize, unwrapping: Option<&str>) -> Option<String> {
    let (owner, substitution) = (function.owner.as_ref()?, Substitution::within(function).ok()?);
    let parameters = substitution.parameters(function).ok()?;
    let parameters = &parameters[usize::from(unwrapping.is_none())..];
    let arguments: String = parameters.iter().map(|(name, ty)| format!("{SUPPORT}::make!({ty}, {name:?}), ")).collect();
    let (name, of_trait) = (&function.signature.ident, owner.of_trait.as_ref().map(|it| format!(" as {}", text(it))));
    let callee = format!("<Self{}>::{name}", of_trait.unwrap_or_default());
    let step = match unwrapping {
        Some(how) => {
            let shown = match &owner.of_trait {
                Some(_) if name == "from_str" => format!("str::parse::<{}>", owner.name),
                _ => format!("{}::{name}", owner.name),
            };
            let checked = if how.is_empty() {
                String::new()
            } else {
                how.replace(".unwrap()", &format!(".unwrap_or_else(|| {SUPPORT}::discard())"))
            };
            format!("() -> Self {{ {SUPPORT}::step({how:?}, {shown:?}, || {callee}({arguments})){checked} }}")
        }
        None => format!(
            "(&mut self) {{ let _ = {SUPPORT}::step(\"\", \"{name}\", || {{ let _ = {callee}(self, {arguments}); }}); }}"
        ),
    };
    let (own, _, clause) = owner.generics.split_for_impl();
    let needs: Vec<_> = owner.generics.type_params().map(|it| format!("{}: {SUPPORT}::Any", it.ident)).collect();
    let (step, needs) = (step.replacen(" { ", &format!(" where {} {{ ", needs.join(", ")), 1), needs.join(", "));
    Some(format!(
        "{}impl {} {} {} {{\npub(crate) fn __anabranch_step{number}{step}\n\
         pub(crate) fn __anabranch_obstacle{number}(depth: usize) -> {SUPPORT}::Obstacle where {needs} {{\n{}\n}}\n}}\n",
        conditions(&function.attributes),
        text(&own),
        text(&owner.ty),
        text(&clause),
        first_obstacle(parameters.iter().map(|(_, ty)| (String::new(), ty.as_str())))
    ))
}

impl Crate {
    /// The code for the type with this number. A piece whose key is among `broken` does not compile.
    pub(super) fn maker(&self, index: usize, constructors: &[String], broken: &[String]) -> Vec<Code> {
        let (definition, key) = (&self.definitions[index], format!("type{index}"));
        let is_only = self.definitions.iter().filter(|it| it.name == definition.name).count() == 1;
        let is_own = |function: &Function| {
            function.owner.as_ref().is_some_and(|it| it.name == definition.name)
                && (is_only || function.module == definition.module)
        };
        let is_named =
            |function: &Function| constructors.iter().any(|name| crate::selection::names(name, &function.name));
        let is_told = self.functions.iter().any(|it| is_own(it) && is_named(it));
        let is_open = |fields: &syn::Fields| fields.iter().all(|it| matches!(it.vis, syn::Visibility::Public(_)));
        let has_invariants = is_told || matches!(&definition.variants[..], [(None, _, fields)] if !is_open(fields));
        let (mut codes, mut makers, mut changers) = (Vec::new(), Vec::new(), Vec::new());
        for (number, function) in self.functions.iter().enumerate().filter(|(_, it)| has_invariants && is_own(it)) {
            let of_trait = function.owner.as_ref().and_then(|it| it.of_trait.as_ref()?.segments.last());
            let is_usable = (function.is_public || !definition.is_public || is_named(function))
                && of_trait.is_none_or(|it| MAKING_TRAITS.iter().any(|name| it.ident == name) || is_named(function))
                && calls::obstacle(function).is_none()
                && !broken.contains(&format!("step{number}"));
            let receiver =
                function.signature.inputs.first().filter(|it| matches!(it, syn::FnArg::Receiver(_))).map(text);
            let (list, unwrapping) = match (receiver, construction(function, &definition.name)) {
                (Some(receiver), _) if receiver.starts_with("& mut") => (&mut changers, None),
                (None, Some(how)) if is_named(function) || !is_told => (&mut makers, Some(how)),
                _ => continue,
            };
            if let Some(text) = helpers(function, number, unwrapping).filter(|_| is_usable) {
                codes.push(Code { key: format!("step{number}"), module: function.module, text });
                list.push(format!(
                    "{}steps.add(Self::__anabranch_obstacle{number}, Self::__anabranch_step{number}",
                    conditions(&function.attributes)
                ));
            }
        }
        let derives_default =
            definition.attributes.iter().any(|it| it.path().is_ident("derive") && text(&it.meta).contains("Default"));
        if has_invariants && derives_default && !is_told && definition.generics.params.is_empty() {
            let name = format!("{}::default", definition.name);
            makers.push(format!("steps.add(|_| {SUPPORT}::None, (|| {SUPPORT}::step(\"\", {name:?}, Self::default))"));
        }
        let body = if makers.is_empty() && !(has_invariants && definition.is_public) {
            codes.clear();
            from_fields(definition)
        } else {
            let list = |steps: Vec<String>, ty: &str| {
                let each: String = steps.iter().map(|it| format!("{it} as {ty});\n")).collect();
                format!("{{ let mut steps = {SUPPORT}::Steps::<{ty}>::new(depth);\n{each}steps }}")
            };
            let (makers, changers) = (list(makers, "fn() -> Self"), list(changers, "fn(&mut Self)"));
            format!(
                "fn any() -> Self {{\nlet depth = 0;\n{SUPPORT}::object({:?}, {makers}, {changers})\n}}\n\
                 fn obstacle(depth: usize) -> {SUPPORT}::Obstacle {{\n({makers}).obstacle::<Self>()\n}}\n",
                definition.name
            )
        };
        codes.push(Code {
            text: format!("{} {{\n{body}}}\n", header(definition)),
            module: definition.module,
            key: key.clone(),
        });
        if broken.contains(&key) { Vec::new() } else { codes }
    }
}
