//! Reads a crate's modules, functions and types from its source. It expands no macro and decides no `cfg`.

use super::items::{Definition, Function, Module, Owner, text, tidy};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use syn::{Attribute, Expr, ImplItem, Item, Lit, Meta, Visibility};

/// A `path` attribute can lead in a circle.
const DEEPEST: usize = 32;

#[derive(Default)]
pub struct Crate {
    pub(super) modules: Vec<Module>,
    pub(super) functions: Vec<Function>,
    pub(super) definitions: Vec<Definition>,
    /// The text of each file, without a byte order mark.
    pub(super) files: BTreeMap<PathBuf, String>,
    pub has_main: bool,
    pub is_fuzz_target: bool,
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

pub(super) fn string_in(attribute: &Attribute) -> Option<String> {
    let value = match &attribute.meta {
        Meta::NameValue(it) => it.value.clone(),
        _ => attribute.parse_args::<syn::MetaNameValue>().ok()?.value,
    };
    if let Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) = value { Some(text.value()) } else { None }
}

impl Crate {
    /// `None` if the root cannot be parsed. The compiler then says why.
    pub fn scan(root: &Path) -> Option<Self> {
        let mut all = Self::default();
        all.file(root, root.parent()?, Vec::new(), true).map(|()| all)
    }

    /// The default is not.
    pub fn is_read(&self) -> bool {
        !self.modules.is_empty()
    }

    /// Whether any of its files has these words.
    pub fn mentions(&self, words: &str) -> bool {
        self.files.values().any(|text| text.contains(words))
    }

    /// `folder` is where the files of its modules are.
    fn file(&mut self, file: &Path, folder: &Path, path: Vec<String>, is_public: bool) -> Option<()> {
        let source =
            fs::read_to_string(file).ok().filter(|_| path.len() < DEEPEST && !self.files.contains_key(file))?;
        let source = source.trim_start_matches('\u{feff}');
        // The first line of a script is blanked, so that the places after it stay.
        let shebang = source.lines().next().filter(|it| it.starts_with("#!/")).map_or(0, str::len);
        let source = " ".repeat(shebang) + &source[shebang..];
        let parsed = syn::parse_file(&source).ok()?;
        self.modules.push(Module { path, file: file.to_owned(), end: source.len(), is_public });
        self.files.insert(file.to_owned(), source);
        self.items(self.modules.len() - 1, parsed.items, [folder, file.parent()?]);
        Some(())
    }

    /// The second folder is the one that a `path` attribute is relative to.
    fn items(&mut self, module: usize, items: Vec<Item>, folders: [&Path; 2]) {
        let (prefix, is_root) =
            (self.modules[module].path.iter().map(|it| format!("{it}::")).collect::<String>(), module == 0);
        for item in items {
            match item {
                Item::Fn(it) if is_root && it.sig.ident == "main" => self.has_main = true,
                Item::Fn(it) => {
                    let (name, is_public) = (format!("{prefix}{}", it.sig.ident), is_public(&it.vis));
                    self.functions.push(Function {
                        module,
                        name,
                        signature: it.sig,
                        attributes: it.attrs,
                        is_public,
                        owner: None,
                    });
                }
                Item::Impl(it) => self.implementation(module, &prefix, it),
                Item::Struct(it) => {
                    let (name, is_public, variants) =
                        (it.ident.to_string(), is_public(&it.vis), vec![(None, Vec::new(), it.fields)]);
                    self.definitions.push(Definition {
                        module,
                        name,
                        generics: it.generics,
                        attributes: it.attrs,
                        is_public,
                        variants,
                    });
                }
                Item::Enum(it) => {
                    let (name, is_public) = (it.ident.to_string(), is_public(&it.vis));
                    let variants = it.variants.into_iter().map(|it| (Some(it.ident), it.attrs, it.fields)).collect();
                    self.definitions.push(Definition {
                        module,
                        name,
                        generics: it.generics,
                        attributes: it.attrs,
                        is_public,
                        variants,
                    });
                }
                Item::Macro(it) => {
                    self.is_fuzz_target |= it.mac.path.segments.last().is_some_and(|it| it.ident == "fuzz_target")
                }
                Item::Mod(it) => self.module(module, it, folders),
                _ => {}
            }
        }
    }

    fn module(&mut self, parent: usize, item: syn::ItemMod, [folder, beside]: [&Path; 2]) {
        let (outer, name) = (&self.modules[parent], item.ident.to_string());
        let (path, is_public) =
            ([&outer.path[..], std::slice::from_ref(&name)].concat(), outer.is_public && is_public(&item.vis));
        let named =
            item.attrs.iter().filter(|it| it.path().is_ident("path")).find_map(string_in).map(|it| beside.join(it));
        let inner = folder.join(name.trim_start_matches("r#"));
        if let Some((brace, items)) = item.content {
            let (end, inner) = (brace.span.close().byte_range().start, named.unwrap_or(inner));
            self.modules.push(Module { path, file: outer.file.clone(), end, is_public });
            self.items(self.modules.len() - 1, items, [&inner, &inner]);
        } else if let Some(file) = named {
            self.file(&file, file.parent().unwrap_or(beside), path, is_public);
        } else if let Some(file) =
            [inner.with_added_extension("rs"), inner.join("mod.rs")].into_iter().find(|it| it.is_file())
        {
            self.file(&file, &inner, path, is_public);
        }
    }

    fn implementation(&mut self, module: usize, prefix: &str, item: syn::ItemImpl) {
        let syn::Type::Path(path) = &*item.self_ty else { return };
        let Some(name) = path.path.segments.last().map(|it| it.ident.to_string()) else { return };
        let types = item.items.iter().filter_map(|it| {
            if let ImplItem::Type(it) = it { Some((it.ident.to_string(), it.ty.clone())) } else { None }
        });
        let owner = Owner {
            name,
            types: types.collect(),
            ty: *item.self_ty,
            generics: item.generics,
            of_trait: item.trait_.map(|it| it.0),
        };
        for member in item.items {
            let ImplItem::Fn(it) = member else { continue };
            let mut name = format!("{prefix}{}::{}", owner.name, it.sig.ident);
            if let Some(of_trait) = owner.of_trait.as_ref().filter(|_| self.functions.iter().any(|it| it.name == name))
            {
                name = format!("{prefix}<{} as {}>::{}", owner.name, tidy(&text(of_trait)), it.sig.ident);
            }
            let (attributes, is_public) =
                ([it.attrs, item.attrs.clone()].concat(), is_public(&it.vis) || owner.of_trait.is_some());
            self.functions.push(Function {
                module,
                name,
                signature: it.sig,
                attributes,
                is_public,
                owner: Some(owner.clone()),
            });
        }
    }
}
