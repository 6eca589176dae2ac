//! Declares the functions that exported tests call, with the types that they need.

use super::spelling::declaration;
use crate::Notation;
use crate::declarations::{Declarations, Function, Record, Role, Ty, TypeId};
use std::collections::BTreeSet;

/// The header of each type of the system's that a function is likely to take.
const HEADERS: [(&str, &str); 6] = [
    ("struct tm", "time.h"),
    ("struct timespec", "time.h"),
    ("struct timeval", "sys/time.h"),
    ("struct iovec", "sys/uio.h"),
    ("pthread_", "pthread.h"),
    ("in_addr", "netinet/in.h"),
];

pub struct Declarer<'a> {
    all: &'a Declarations,
    pub notation: Notation,
    locate: &'a dyn Fn(&str) -> String,
    /// The files that are included, since they have what a test cannot declare by itself.
    included: Vec<String>,
    functions: Vec<&'a Function>,
    done: BTreeSet<String>,
    forward: String,
    definitions: String,
}

impl<'a> Declarer<'a> {
    pub fn new(all: &'a Declarations, notation: Notation, locate: &'a dyn Fn(&str) -> String) -> Self {
        let (included, functions, done, forward, definitions) = Default::default();
        Self { all, notation, locate, included, functions, done, forward, definitions }
    }

    /// Whether a type of C++ needs no declaration of the user's.
    fn is_standard(&self, ty: TypeId) -> bool {
        match self.all.plain(ty) {
            Ty::Pointer(to) | Ty::Reference { to, .. } | Ty::Array(to, _) => self.is_standard(*to),
            Ty::Function { result, parameters } => parameters.iter().chain([result]).all(|&it| self.is_standard(it)),
            Ty::Record(_) => self.all.standard(ty).is_some_and(|(_, element)| self.is_standard(element)),
            ty => !matches!(ty, Ty::Enum { .. }),
        }
    }

    pub fn function(&mut self, function: &'a Function) {
        let mut types = function.parameters.iter().map(|it| it.ty).chain([function.result]);
        let is_in_source =
            std::path::Path::new(&function.file).extension().is_some_and(|it| !it.to_string_lossy().starts_with('h'));
        let can_declare = function.is_public
            && (self.notation == Notation::C
                || is_in_source
                    && function.role == Role::Free
                    && !function.name.contains('<')
                    && types.all(|it| self.is_standard(it)));
        let file = (self.locate)(&function.file);
        if !can_declare && !self.included.contains(&file) {
            self.included.push(file);
        }
        if self.functions.iter().all(|it| it.symbol != function.symbol) {
            self.functions.push(function);
        }
    }

    /// The files that are included and so are not to be compiled again, and the text.
    pub fn finish(mut self) -> (Vec<String>, String) {
        let (mut text, mut prototypes) = (String::new(), String::new());
        let is_included = |it: &Self, function: &Function| it.included.contains(&(it.locate)(&function.file));
        // With these, the command may also name a file of C that is included.
        let defined = self
            .all
            .functions
            .iter()
            .filter(|it| it.is_public && self.notation == Notation::C && is_included(&self, it));
        text.extend(defined.map(|it| format!("#pragma weak {}\n", it.name)));
        text.extend(self.included.iter().map(|file| format!("#include \"{}\"\n", file.replace(['"', '\n'], "?"))));
        for function in
            std::mem::take(&mut self.functions).into_iter().filter(|it| !is_included(&self, it)).collect::<Vec<_>>()
        {
            if self.included.is_empty() && self.notation == Notation::C {
                function.parameters.iter().map(|it| it.ty).chain([function.result]).for_each(|ty| self.ty(ty));
            }
            let parameter = |it: &crate::declarations::Parameter| {
                declaration(&self.all.spell(self.notation, it.ty), it.name.as_deref().unwrap_or_default())
                    .trim_end()
                    .to_owned()
            };
            let list = Some(function.parameters.iter().map(parameter).collect::<Vec<_>>().join(", "))
                .filter(|it| !it.is_empty());
            let (scope, name) = function.name.rsplit_once("::").unwrap_or(("", &function.name));
            let prototype = format!(
                "{}({});",
                declaration(&self.all.spell(self.notation, function.result), name),
                list.as_deref().unwrap_or("void")
            );
            prototypes += &match scope {
                _ if self.notation == Notation::Cxx && function.symbol == function.name => {
                    format!("extern \"C\" {prototype}\n")
                }
                "" => format!("{prototype}\n"),
                _ => format!("namespace {scope} {{ {prototype} }}\n"),
            };
        }
        (self.included, [text, self.forward, self.definitions, prototypes].concat())
    }

    /// Defines a type of C after those that it is made of.
    fn ty(&mut self, id: TypeId) {
        let mut behind_pointers = vec![id];
        while let Some(id) = behind_pointers.pop() {
            self.define(id, &mut behind_pointers);
        }
    }

    fn define(&mut self, id: TypeId, later: &mut Vec<TypeId>) {
        let (all, id) = (self.all, self.all.plain_id(id));
        let name = all.spell(Notation::C, id);
        match &all[id] {
            Ty::Pointer(to) => later.push(*to),
            Ty::Array(element, _) => self.define(*element, later),
            Ty::Function { result, parameters } => later.extend(parameters.iter().chain([result])),
            Ty::Record(record) if record.is_system => {
                let header =
                    HEADERS.into_iter().find(|(part, _)| name.contains(part) && self.done.insert(name.clone()));
                self.forward.extend(header.map(|(_, header)| format!("#include <{header}>\n")));
            }
            Ty::Record(record) if record.is_declared_only => {
                self.forward.extend(self.done.insert(format!("{name};")).then(|| format!("{name};\n")));
            }
            Ty::Record(record) if self.done.insert(name.clone()) => {
                let (keyword, body) = (if record.is_union { "union" } else { "struct" }, self.body(record, later));
                let tag = if name.contains(' ') { name.clone() } else { format!("{keyword} {name}") };
                self.forward +=
                    &if name.contains(' ') { format!("{tag};\n") } else { format!("typedef {tag} {name};\n") };
                self.definitions += &format!("{tag} {body};\n");
            }
            Ty::Enum { names, .. } if self.done.insert(name.clone()) => {
                let list: Vec<_> = names.iter().map(|(name, value)| format!("{name} = {value}")).collect();
                self.forward += &match name.contains(' ') {
                    true => format!("{name} {{ {} }};\n", list.join(", ")),
                    false => format!("typedef enum {{ {} }} {name};\n", list.join(", ")),
                };
            }
            _ => {}
        }
    }

    fn body(&mut self, record: &Record, later: &mut Vec<TypeId>) -> String {
        let (all, mut lines) = (self.all, String::new());
        for member in &record.members {
            let (mut element, mut name) = (member.ty, member.name.clone());
            while let Ty::Array(inner, count) = all.plain(element) {
                (element, name) = (*inner, if *count == 0 { format!("{name}[]") } else { format!("{name}[{count}]") });
            }
            lines += &match all.record(member.ty).filter(|_| member.name.is_empty()) {
                Some(inner) => {
                    format!("  {} {};\n", if inner.is_union { "union" } else { "struct" }, self.body(inner, later))
                }
                None => {
                    self.define(element, later);
                    let width = member.bits.map(|bits| format!(" : {bits}")).unwrap_or_default();
                    format!("  {}{width};\n", declaration(&all.spell(Notation::C, element), &name))
                }
            };
        }
        let is_misplaced = |it: &crate::declarations::Member| {
            let is_scalar = it.bits.is_none() && !matches!(all.plain(it.ty), Ty::Array(..) | Ty::Record(_));
            is_scalar && [it.offset / 8, record.size].iter().any(|place| place % all.size(it.ty).max(1) != 0)
        };
        format!(
            "{{\n{lines}}}{}",
            if record.members.iter().any(is_misplaced) { " __attribute__((packed))" } else { "" }
        )
    }
}
