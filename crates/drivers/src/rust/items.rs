//! What a scan of a crate finds.

use std::path::PathBuf;

pub struct Module {
    /// Its names from the crate's root.
    pub path: Vec<String>,
    pub file: PathBuf,
    /// The byte of its file at which items can be added.
    pub end: usize,
    pub is_public: bool,
}

pub struct Function {
    pub module: usize,
    /// With its modules and its type.
    pub name: String,
    pub signature: syn::Signature,
    /// Its own and those of its `impl`.
    pub attributes: Vec<syn::Attribute>,
    pub is_public: bool,
    pub owner: Option<Owner>,
}

/// The `impl` that a function is in.
#[derive(Clone)]
pub struct Owner {
    pub ty: syn::Type,
    /// The last name in the type's path.
    pub name: String,
    pub generics: syn::Generics,
    pub of_trait: Option<syn::Path>,
    /// Its associated types.
    pub types: Vec<(String, syn::Type)>,
}

pub struct Definition {
    pub module: usize,
    pub name: String,
    pub generics: syn::Generics,
    pub attributes: Vec<syn::Attribute>,
    pub is_public: bool,
    /// A structure has one, without a name.
    pub variants: Vec<(Option<syn::Ident>, Vec<syn::Attribute>, syn::Fields)>,
}

pub fn text(tokens: &impl quote::ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

/// Tokens with the blanks that a person would write.
pub fn tidy(tokens: &str) -> String {
    let pairs = [
        (" :: ", "::"),
        (":: ", "::"),
        (" < ", "<"),
        ("< ", "<"),
        (" >", ">"),
        ("& ", "&"),
        (" ,", ","),
        (" ;", ";"),
        ("'static ", ""),
    ];
    pairs.into_iter().fold(tokens.to_owned(), |text, (spaced, tight)| text.replace(spaced, tight))
}

/// The attributes that decide whether an item is compiled.
pub fn conditions(attributes: &[syn::Attribute]) -> String {
    attributes.iter().filter(|it| it.path().is_ident("cfg")).map(|it| format!("#[{}] ", text(&it.meta))).collect()
}

impl Function {
    pub fn attribute(&self, name: &str) -> Option<&syn::Attribute> {
        self.attributes.iter().find(|it| it.path().segments.last().is_some_and(|last| last.ident == name))
    }

    pub fn is_test(&self) -> bool {
        self.attribute("test").is_some()
    }

    pub fn is_proof(&self) -> bool {
        self.attributes.iter().any(|it| text(&it.meta).contains("kani :: proof"))
    }
}
