//! The global symbols of ELF objects and of archives of them.

use crate::error::{At, Error, Result};
use object::{Object, ObjectSymbol, SymbolKind, read::archive::ArchiveFile};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::{fs, path::Path};

/// What a file exports, and what it needs.
#[derive(Default)]
pub struct Symbols {
    pub defined: BTreeSet<String>,
    pub undefined: BTreeSet<String>,
}

impl Symbols {
    pub fn add(&mut self, other: Self) {
        self.defined.extend(other.defined);
        self.undefined.extend(other.undefined);
    }
}

/// The file itself, or the members of an archive.
fn objects(bytes: &[u8]) -> impl Iterator<Item = object::File<'_>> {
    let members = ArchiveFile::parse(bytes).map(|it| it.members().flatten().flat_map(|it| it.data(bytes)).collect());
    members.unwrap_or_else(|_| vec![bytes]).into_iter().flat_map(object::File::parse)
}

/// The names that an object or an archive defines and that a link allows only once, each with whether it is exported.
pub fn strong(path: &Path) -> BTreeMap<String, bool> {
    let (bytes, mut names) = (fs::read(path).unwrap_or_default(), BTreeMap::new());
    for file in objects(&bytes) {
        for symbol in file.symbols().filter(|it| it.is_global() && !it.is_weak() && it.section_index().is_some()) {
            names.extend(symbol.name().map(|name| (name.to_owned(), symbol.scope() == object::SymbolScope::Dynamic)));
        }
    }
    names
}

/// Those of an object, an archive or bitcode. Any other file has none.
pub fn of(path: &Path) -> Symbols {
    let (bytes, mut symbols) = (fs::read(path).unwrap_or_default(), Symbols::default());
    if bytes.starts_with(b"BC") {
        let ir = crate::TextualIr::of_bitcode(path).unwrap_or_else(|_| crate::TextualIr::new(b""));
        return Symbols {
            defined: ir.exports().into_iter().map(|it| it.0).collect(),
            undefined: ir.imports().collect(),
        };
    }
    for file in objects(&bytes) {
        for symbol in file.symbols().filter(|it| it.is_global() && it.kind() != SymbolKind::Tls) {
            let name = symbol.name().map(str::to_owned);
            if symbol.is_undefined() {
                symbols.undefined.extend(name);
            } else if symbol.scope() == object::SymbolScope::Dynamic {
                symbols.defined.extend(name);
            }
        }
    }
    symbols
}

/// The functions that an object defines, but for the weak aliases of its private ones: musl uses those as defaults
/// for what another object may define.
pub fn defined_functions(path: &Path) -> Result<Vec<String>> {
    let bytes = fs::read(path).at(path)?;
    let file = object::File::parse(&*bytes).map_err(|error| Error::fault("reading an object", error))?;
    let functions = || file.symbols().filter(|symbol| symbol.is_definition() && symbol.kind() == SymbolKind::Text);
    let place = |symbol: &object::Symbol| (symbol.section_index(), symbol.address());
    let private: HashSet<_> = functions().filter(ObjectSymbol::is_local).map(|symbol| place(&symbol)).collect();
    let public = functions().filter(|symbol| !private.contains(&place(symbol)));
    Ok(public.filter_map(|symbol| symbol.name().ok().map(str::to_owned)).collect())
}

/// Every name that an object or an archive defines or refers to. `None` if it has parts that are not ELF.
pub fn mentioned(path: &Path) -> Option<Vec<String>> {
    let in_object = |bytes: &[u8]| {
        let file = object::File::parse(bytes).ok()?;
        file.symbols().filter(ObjectSymbol::is_global).map(|symbol| symbol.name().ok().map(str::to_owned)).collect()
    };
    let bytes = fs::read(path).ok()?;
    let Ok(archive) = ArchiveFile::parse(&*bytes) else { return in_object(&bytes) };
    let members: Option<Vec<Vec<String>>> =
        archive.members().map(|member| in_object(member.ok()?.data(&*bytes).ok()?)).collect();
    Some(members?.concat())
}
