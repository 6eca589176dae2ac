//! Chooses a type for each type parameter, and writes a signature's types without `Self` or any parameter.

use super::items::{Function, text, tidy};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{FnArg, GenericParam, Generics, WherePredicate};

/// The traits that every one of our choices has.
const COMMON: [&str; 14] = [
    "Sized",
    "?Sized",
    "Send",
    "Sync",
    "Unpin",
    "Clone",
    "Debug",
    "Default",
    "PartialEq",
    "Eq",
    "PartialOrd",
    "Ord",
    "Hash",
    "Any",
];
/// Each choice with the further traits that it has.
const CHOICES: [(&str, &[&str]); 3] = [
    (
        "i32",
        &[
            "Copy",
            "Display",
            "ToString",
            "Add",
            "Sub",
            "Mul",
            "Div",
            "AddAssign",
            "Sum",
            "Into<i64>",
            "Into<f64>",
            "From<u8>",
        ],
    ),
    ("::anabranch_support::String", &["AsRef<str>", "Into<String>", "Borrow<str>", "Display", "ToString"]),
    ("::anabranch_support::Vec<u8>", &["AsRef<[u8]>", "Into<Vec<u8>>", "Borrow<[u8]>"]),
];

/// What each name is replaced by.
#[derive(Default)]
pub struct Substitution {
    names: Vec<(String, String)>,
    associated: Vec<(String, syn::Type)>,
    /// Whether a lifetime stays as it is, and does not become `'static`.
    keeps_lifetimes: bool,
}

fn choose(bounds: &[String]) -> Result<String, String> {
    let short = |bound: &String| {
        let bound = tidy(bound);
        let (path, arguments) = bound.split_at(bound.find('<').unwrap_or(bound.len()));
        let arguments = if arguments.contains("Output") { "" } else { arguments };
        format!("{}{arguments}", path.rsplit("::").next().unwrap_or_default().replace(' ', ""))
    };
    let needed: Vec<_> = bounds
        .iter()
        .filter(|it| !it.starts_with('\''))
        .map(short)
        .filter(|it| !COMMON.contains(&it.as_str()))
        .collect();
    let choice = CHOICES.into_iter().find(|(_, traits)| needed.iter().all(|it| traits.contains(&it.as_str())));
    choice
        .map(|(ty, _)| ty.to_owned())
        .ok_or_else(|| format!("it is generic over `{}`; call it from a function with plain types", needed.join(" + ")))
}

impl Substitution {
    /// For code inside the function's own `impl`.
    pub fn within(function: &Function) -> Result<Self, String> {
        let associated = function.owner.as_ref().map(|it| it.types.clone()).unwrap_or_default();
        let mut all = Self { associated, keeps_lifetimes: true, ..Self::default() };
        all.names
            .extend(function.signature.generics.lifetimes().map(|it| (it.lifetime.to_string(), "'static".to_owned())));
        all.add(&function.signature.generics, &[]).map(|_| all)
    }

    /// With the types that are chosen for the function's own parameters.
    pub fn outside(function: &Function) -> Result<(Self, Vec<String>), String> {
        let (mut all, own) = (Self::default(), &function.signature.generics);
        if let Some(owner) = &function.owner {
            all.associated.clone_from(&owner.types);
            all.add(&owner.generics, &[own])?;
            all.names.push(("Self".into(), all.apply(&owner.ty)));
        }
        all.add(own, &[]).map(|chosen| (all, chosen))
    }

    fn add(&mut self, generics: &Generics, others: &[&Generics]) -> Result<Vec<String>, String> {
        let mut chosen = Vec::new();
        for parameter in &generics.params {
            let (name, choice) = match parameter {
                GenericParam::Const(it) => (&it.ident, if text(&it.ty) == "bool" { "true" } else { "4" }.to_owned()),
                GenericParam::Type(it) => {
                    let clauses = others
                        .iter()
                        .copied()
                        .chain([generics])
                        .flat_map(|it| &it.where_clause)
                        .flat_map(|it| &it.predicates);
                    let further = clauses.filter_map(|clause| match clause {
                        WherePredicate::Type(clause) if it.ident == text(&clause.bounded_ty) => Some(&clause.bounds),
                        _ => None,
                    });
                    (&it.ident, choose(&it.bounds.iter().chain(further.flatten()).map(text).collect::<Vec<_>>())?)
                }
                _ => continue,
            };
            self.names.push((name.to_string(), choice.clone()));
            chosen.push(choice);
        }
        Ok(chosen)
    }

    pub fn apply(&self, tokens: &impl ToTokens) -> String {
        let (tokens, mut words, mut at) = (Vec::from_iter(tokens.to_token_stream()), String::new(), 0);
        while let Some(token) = tokens.get(at) {
            let (word, next) =
                (token.to_string(), |step: usize| tokens.get(at + step).map(ToString::to_string).unwrap_or_default());
            let known = |name: &str| self.names.iter().find(|(it, _)| it == name).map(|(_, to)| to.clone());
            let associated =
                self.associated.iter().find(|(name, _)| word == "Self" && next(1) == ":" && *name == next(3));
            let (text, count) = match (token, associated) {
                (_, Some((_, ty))) => (self.apply(ty) + " ", 4),
                (TokenTree::Group(group), _) => {
                    let (open, close) = if group.delimiter() == Delimiter::Bracket { ("[", "]") } else { ("(", ")") };
                    (format!("{open}{}{close} ", self.apply(&group.stream())), 1)
                }
                _ if word == "'" => {
                    let own = format!("'{}", next(1));
                    (
                        known(&own).unwrap_or(if self.keeps_lifetimes && own != "'_" { own } else { "'static".into() })
                            + " ",
                        2,
                    )
                }
                (TokenTree::Punct(sign), _) if sign.spacing() == proc_macro2::Spacing::Joint => (word, 1),
                _ => (known(&word).unwrap_or(word) + " ", 1),
            };
            (words, at) = (words + &text, at + count);
        }
        words.trim_end().to_owned()
    }

    /// The name and the type of each parameter. `self` is among them.
    pub fn parameters(&self, function: &Function) -> Result<Vec<(String, String)>, String> {
        let each = |(at, input): (usize, &FnArg)| match input {
            FnArg::Receiver(receiver) => {
                let words = text(receiver);
                let ty = words
                    .split_once(':')
                    .map_or(words.trim_start_matches("mut ").replace("self", "Self"), |it| it.1.to_owned());
                Ok(("self".to_owned(), self.apply(&ty.parse::<TokenStream>().unwrap_or_default())))
            }
            FnArg::Typed(typed) => {
                let name = if let syn::Pat::Ident(it) = &*typed.pat {
                    it.ident.to_string()
                } else {
                    format!("argument{}", at + 1)
                };
                Ok((name, self.concrete(&typed.ty)?))
            }
        };
        function.signature.inputs.iter().enumerate().map(each).collect()
    }

    fn concrete(&self, ty: &syn::Type) -> Result<String, String> {
        match ty {
            syn::Type::ImplTrait(it) => choose(&it.bounds.iter().map(text).collect::<Vec<_>>()),
            syn::Type::Reference(it) if matches!(*it.elem, syn::Type::ImplTrait(_)) => {
                Ok(format!("& {}{}", if it.mutability.is_some() { "mut " } else { "" }, self.concrete(&it.elem)?))
            }
            _ => Ok(self.apply(ty)),
        }
    }
}
