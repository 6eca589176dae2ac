//! Reads a module's functions with their types: from its debug information, or else from LLVM's own types.

use crate::api::{self, DebugFlag, DebugKind, DebugNode, Form, Kind, Module, Value};
use crate::source::is_system_file;
use anabranch_drivers::declarations::{Declarations, Function, Member, Parameter, Record, Role, Ty, TypeId};
use anabranch_ir::FloatType;
use std::collections::HashMap;

/// Well-formed scopes are far shallower. This ends a cycle in a damaged file.
const MOST_DEPTH: usize = 64;

struct Reader {
    module: Module,
    all: Declarations,
    known: HashMap<usize, TypeId>,
    /// The types that have a place in the table, and are still to be read.
    pending: Vec<(TypeId, DebugNode)>,
}

/// The user's functions that have debug information, and the one with this symbol in any case.
pub fn declarations(module: Module, symbol: &str) -> Declarations {
    let mut reader = Reader { module, all: Declarations::default(), known: HashMap::new(), pending: Vec::new() };
    for function in module.functions().filter(|it| it.kind() == Kind::Function && !it.is_declaration()) {
        let node =
            module.debug_node(function).filter(|node| node.function_type().and_then(DebugNode::prototype).is_some());
        let is_users = node.and_then(DebugNode::file_name).is_some_and(|file| !is_system_file(&file))
            && function.string_attribute(crate::unit::LIBRARY).is_none();
        if is_users || function.name() == symbol {
            let read = reader.function(function, node);
            reader.all.functions.extend(read);
        }
    }
    while let Some((id, node)) = reader.pending.pop() {
        reader.all.types[id.0] = reader.read(node);
    }
    reader.all
}

/// The names of the classes and namespaces around a node, and its own. Those of the standard library's versions and
/// anonymous namespaces are not written.
fn qualified(node: DebugNode) -> Option<String> {
    let scopes = std::iter::successors(node.scope(), |it| it.scope()).take(MOST_DEPTH);
    let outer = scopes.filter_map(DebugNode::own_name).filter(|name| name != "__1");
    Some(outer.fold(node.own_name()?, |inner, outer| format!("{outer}::{inner}")).replace("std::__1::", "std::"))
}

fn is_public(node: DebugNode, owner: DebugNode) -> bool {
    let flags = node.flags();
    flags.contains("DIFlagPublic")
        || owner.kind() != DebugKind::Class && !["DIFlagPrivate", "DIFlagProtected"].iter().any(|it| flags.contains(it))
}

impl Reader {
    fn add(&mut self, ty: Ty) -> TypeId {
        self.all.types.push(ty);
        TypeId(self.all.types.len() - 1)
    }

    fn id(&mut self, node: Option<DebugNode>) -> TypeId {
        let address = node.map_or(0, DebugNode::address);
        if let Some(&id) = self.known.get(&address) {
            return id;
        }
        let id = self.add(Ty::Void);
        self.known.insert(address, id);
        self.pending.extend(node.map(|node| (id, node)));
        id
    }

    fn function(&mut self, function: Value, node: Option<DebugNode>) -> Option<Function> {
        let (symbol, (result, lowered, is_variadic)) = (function.name(), function.content_type().prototype());
        let mut obstacle = match is_variadic {
            true => Some("it takes variable arguments; write a harness that passes some"),
            false if !function.has_c_convention() => {
                Some("an optimiser has changed how it is called; compile it with -O0")
            }
            false => None,
        };
        let (mut role, mut is_visible) = (Role::Free, !function.is_local());
        let (result, parameters) = if let Some(node) = node {
            let (types, names) = (node.function_type()?.prototype()?, self.module.parameter_names(function));
            let (&result, types) = types.split_first()?;
            let this = types.first().copied().flatten().filter(|it| it.has_flag(DebugFlag::Artificial));
            if node.flags().contains("DIFlagArtificial") || symbol.starts_with("_ZZ") {
                return None;
            }
            if let Some(owner) = node.scope().filter(|it| it.kind() != DebugKind::Other) {
                let (class, name) = (self.id(Some(owner)), node.own_name()?);
                is_visible &= is_public(node, owner);
                role = match this {
                    None => Role::Static(class),
                    Some(_) if name.starts_with('~') => return None,
                    Some(_) if owner.own_name()?.split('<').next() == name.split('<').next() => {
                        Role::Constructor(class)
                    }
                    Some(this) => Role::Method { class, is_const: this.base_type()?.kind() == DebugKind::Const },
                };
            }
            let parameters = (1..).zip(types.iter().flatten()).skip(this.is_some().into());
            let parameters = parameters.map(|(position, &node)| Parameter {
                name: names.iter().find(|(at, _)| *at == position).map(|(_, name)| name.clone()),
                ty: self.id(Some(node)),
            });
            let parameters = parameters.collect();
            (self.id(result), parameters)
        } else {
            let mut lower = |position, ty| {
                let ty = self.lowered(function, position, ty);
                obstacle = obstacle.or(ty.is_none().then_some("its types are not known; compile it with -g"));
                self.add(ty.unwrap_or(Ty::Void))
            };
            let parameters =
                (0..).zip(lowered).map(|(at, ty)| Parameter { name: None, ty: lower(Some(at), ty) }).collect();
            (lower(None, result), parameters)
        };
        let name = node.and_then(qualified).unwrap_or_else(|| symbol.clone());
        let (file, obstacle) = (node.and_then(DebugNode::file_name).unwrap_or_default(), obstacle.map(str::to_owned));
        Some(Function { symbol, name, file, unit: 0, is_public: is_visible, role, parameters, result, obstacle })
    }

    fn read(&mut self, node: DebugNode) -> Ty {
        let size = node.size_in_bits() / 8;
        match node.kind() {
            DebugKind::Basic => basic_type(node),
            DebugKind::Function => {
                let types = node.prototype().unwrap_or_default();
                let parameters = types.iter().skip(1).flatten().map(|&it| self.id(Some(it))).collect();
                Ty::Function { result: self.id(types.first().copied().flatten()), parameters }
            }
            DebugKind::Typedef => Ty::Alias { name: node.name().unwrap_or_default(), to: self.id(node.base_type()) },
            DebugKind::Const => Ty::Const(self.id(node.base_type())),
            DebugKind::Qualified => Ty::Alias { name: String::new(), to: self.id(node.base_type()) },
            _ if node.has_flag(DebugFlag::Vector) => Ty::Other("a vector".into()),
            DebugKind::Pointer => Ty::Pointer(self.id(node.base_type())),
            kind @ (DebugKind::Reference | DebugKind::RvalueReference) => {
                Ty::Reference { to: self.id(node.base_type()), is_rvalue: kind == DebugKind::RvalueReference }
            }
            DebugKind::Enumeration => {
                let names = node.elements().into_iter().filter_map(DebugNode::enumerator);
                let (tag, base) = (qualified(node), self.id(node.base_type()));
                Ty::Enum { tag, size, base, names: names.map(|(name, it)| (name, it as i64)).collect() }
            }
            DebugKind::Array => {
                let mut ty = Ty::Alias { name: String::new(), to: self.id(node.base_type()) };
                for range in node.elements().into_iter().rev() {
                    ty = Ty::Array(self.add(ty), range.count().unwrap_or(0) as usize);
                }
                ty
            }
            DebugKind::Structure | DebugKind::Class | DebugKind::Union => Ty::Record(self.record(node)),
            _ => Ty::Other("a type that C does not have".into()),
        }
    }

    fn record(&mut self, node: DebugNode) -> Record {
        let tag = qualified(node);
        // The members of the standard library's classes are its own business.
        let is_closed = tag.as_ref().is_some_and(|tag| tag.starts_with("std::") && !tag.starts_with("std::pair<"));
        let members = node.elements().into_iter().filter(|it| it.kind() == DebugKind::Member && !is_closed);
        let members = members.filter(|it| !it.has_flag(DebugFlag::Static)).map(|it| Member {
            name: it.name().unwrap_or_default(),
            ty: self.id(it.base_type()),
            offset: it.offset_in_bits(),
            bits: it.has_flag(DebugFlag::BitField).then(|| it.size_in_bits()),
            is_public: is_public(it, node) && !it.has_flag(DebugFlag::Artificial),
        });
        Record {
            members: members.collect(),
            arguments: node.type_arguments().into_iter().map(|it| self.id(Some(it))).collect(),
            tag,
            size: node.size_in_bits() / 8,
            is_union: node.kind() == DebugKind::Union,
            is_declared_only: node.has_flag(DebugFlag::Declaration),
            is_trivial: !node.has_flag(DebugFlag::NonTrivial),
            is_abstract: !is_closed && node.is_abstract(),
            is_system: node.file_name().is_some_and(|file| is_system_file(&file)),
        }
    }

    /// The type of a parameter, or else of the result, without debug information. `None` if a structure is passed.
    fn lowered(&mut self, function: Value, parameter: Option<u32>, ty: api::Type) -> Option<Ty> {
        let has = |attribute| {
            parameter
                .map_or_else(|| function.result_has(attribute), |_| function.attribute(parameter, attribute).is_some())
        };
        Some(match ty.form() {
            Form::Void => Ty::Void,
            Form::Pointer if !has("byval") && !has("sret") => Ty::Pointer(self.id(None)),
            Form::Int(1) => Ty::Bool,
            Form::Int(bits @ (8 | 16 | 32 | 64 | 128)) => {
                let (size, signed) = (bits as usize / 8, !has("zeroext"));
                let name = anabranch_drivers::declarations::integer_name(size, signed);
                Ty::Int { name, size, signed }
            }
            Form::Float(FloatType::Single) => Ty::Float { size: 4 },
            Form::Float(FloatType::Double) => Ty::Float { size: 8 },
            Form::Float(FloatType::Extended) => Ty::Float { size: 16 },
            _ => return None,
        })
    }
}

fn basic_type(node: DebugNode) -> Ty {
    let (name, size) = (node.name().unwrap_or_default(), node.size_in_bits() / 8);
    match (node.encoding().as_deref().and_then(|encoding| encoding.strip_prefix("DW_ATE_")), size) {
        _ if name == "char" => Ty::Char,
        _ if name == "long double" => Ty::Float { size: 16 },
        _ if name.contains("_BitInt") => Ty::Other("a `_BitInt`".into()),
        (Some("boolean"), 1) => Ty::Bool,
        (Some("signed" | "signed_char"), 1 | 2 | 4 | 8 | 16) => Ty::Int { name, size, signed: true },
        (Some("unsigned" | "unsigned_char" | "UTF"), 1 | 2 | 4 | 8 | 16) => Ty::Int { name, size, signed: false },
        (Some("float"), 4 | 8) => Ty::Float { size },
        _ => Ty::Other(format!("a `{name}`")),
    }
}
