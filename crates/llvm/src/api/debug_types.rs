//! The source's types, in the debug information.

use super::*;
use llvm_sys::debuginfo::LLVMMetadataKind::{self, *};
use llvm_sys::debuginfo::*;

/// The places of the operands that are read here. The C API names few fields of a node, but gives them all by number.
const FILE: usize = 0;
const SCOPE: usize = 1;
const NAME: usize = 2;
const SUBPROGRAM_DECLARATION: usize = 6;
const TEMPLATE_PARAMETERS: usize = 8;
const SUBPROGRAM_TYPE: usize = 4;
const SUBPROGRAM_RETAINED_NODES: usize = 7;
const BASE_TYPE: usize = 5;
const ELEMENTS: usize = 6;

/// A type, a member, an enumerator or the range of an array.
#[derive(Clone, Copy)]
pub struct DebugNode {
    module: Module,
    node: LLVMMetadataRef,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DebugKind {
    Basic,
    Function,
    Pointer,
    Reference,
    RvalueReference,
    Typedef,
    Const,
    /// `volatile`, `restrict` or `_Atomic`.
    Qualified,
    Array,
    Enumeration,
    Structure,
    Class,
    Union,
    /// A member or a base class.
    Member,
    Other,
}

#[derive(Clone, Copy)]
pub enum DebugFlag {
    Vector,
    Declaration,
    NonTrivial,
    BitField,
    Static,
    Artificial,
}

impl DebugNode {
    fn metadata_kind(self) -> LLVMMetadataKind {
        ffi!(LLVMGetMetadataKind(self.node))
    }

    fn is_type(self) -> bool {
        let kind = self.metadata_kind();
        matches!(kind, LLVMDIBasicTypeMetadataKind | LLVMDIDerivedTypeMetadataKind | LLVMDICompositeTypeMetadataKind)
    }

    fn child(self, field: Option<Value>) -> Option<Self> {
        field.filter(|it| it.is_node()).map(|it| Self { node: ffi!(LLVMValueAsMetadata(it.0)), ..self })
    }

    fn operand(self, index: usize) -> Option<Self> {
        self.child(self.module.field(self.node, index))
    }

    /// The entries of a list. One that is `null` is `None`.
    fn entries(self) -> Vec<Option<Self>> {
        self.module.fields(self.node).into_iter().map(|field| self.child(field)).collect()
    }

    /// One of the three plain numbers that the C API has no function for, as LLVM prints it in this one node.
    fn printed(self, field: &str) -> Option<String> {
        let text = owned(ffi!(LLVMPrintValueToString(LLVMMetadataAsValue(self.module.context(), self.node))));
        Some(text.rsplit_once(&format!(" {field}: "))?.1.split([',', ')']).next()?.to_owned())
    }

    pub fn kind(self) -> DebugKind {
        match self.metadata_kind() {
            LLVMDIBasicTypeMetadataKind => DebugKind::Basic,
            LLVMDISubroutineTypeMetadataKind => DebugKind::Function,
            _ if !self.is_type() => DebugKind::Other,
            _ => match gimli::DwTag(ffi!(LLVMGetDINodeTag(self.node))) {
                gimli::DW_TAG_pointer_type => DebugKind::Pointer,
                gimli::DW_TAG_typedef => DebugKind::Typedef,
                gimli::DW_TAG_reference_type => DebugKind::Reference,
                gimli::DW_TAG_rvalue_reference_type => DebugKind::RvalueReference,
                gimli::DW_TAG_class_type => DebugKind::Class,
                gimli::DW_TAG_const_type => DebugKind::Const,
                gimli::DW_TAG_volatile_type => DebugKind::Qualified,
                gimli::DW_TAG_restrict_type | gimli::DW_TAG_atomic_type => DebugKind::Qualified,
                gimli::DW_TAG_array_type => DebugKind::Array,
                gimli::DW_TAG_enumeration_type => DebugKind::Enumeration,
                gimli::DW_TAG_structure_type => DebugKind::Structure,
                gimli::DW_TAG_union_type => DebugKind::Union,
                gimli::DW_TAG_member | gimli::DW_TAG_inheritance => DebugKind::Member,
                _ => DebugKind::Other,
            },
        }
    }

    pub fn name(self) -> Option<String> {
        let name = self.is_type().then(|| counted(|length| ffi!(LLVMDITypeGetName(self.node, length))));
        name.filter(|name| !name.is_empty())
    }

    pub fn size_in_bits(self) -> usize {
        if self.is_type() { ffi!(LLVMDITypeGetSizeInBits(self.node)) as usize } else { 0 }
    }

    pub fn offset_in_bits(self) -> usize {
        if self.is_type() { ffi!(LLVMDITypeGetOffsetInBits(self.node)) as usize } else { 0 }
    }

    pub fn has_flag(self, flag: DebugFlag) -> bool {
        let mask = match flag {
            DebugFlag::Vector => LLVMDIFlagVector,
            DebugFlag::Declaration => LLVMDIFlagFwdDecl,
            DebugFlag::NonTrivial => LLVMDIFlagNonTrivial,
            DebugFlag::BitField => LLVMDIFlagBitField,
            DebugFlag::Static => LLVMDIFlagStaticMember,
            DebugFlag::Artificial => LLVMDIFlagArtificial,
        };
        self.is_type() && ffi!(LLVMDITypeGetFlags(self.node)) & mask != 0
    }

    /// What a pointer points to, an alias stands for, or a member, an array or an enumeration is made of.
    pub fn base_type(self) -> Option<Self> {
        self.operand(BASE_TYPE)
    }

    /// The members of a record, the enumerators of an enumeration, or the ranges of an array.
    pub fn elements(self) -> Vec<Self> {
        self.operand(ELEMENTS).map(Self::entries).unwrap_or_default().into_iter().flatten().collect()
    }

    /// It tells nodes apart.
    pub fn address(self) -> usize {
        self.node as usize
    }

    /// The name of a type, a function or a namespace.
    pub fn own_name(self) -> Option<String> {
        self.module.string_field(self.node, NAME).filter(|name| !name.is_empty())
    }

    /// The class or the namespace that it is in.
    pub fn scope(self) -> Option<Self> {
        self.operand(SCOPE).filter(|it| it.is_type() || matches!(it.metadata_kind(), LLVMDINamespaceMetadataKind))
    }

    pub fn file_name(self) -> Option<String> {
        self.module.string_field(self.operand(FILE)?.node, 0)
    }

    /// The arguments of a class template that are types.
    pub fn type_arguments(self) -> Vec<Self> {
        let all = self.operand(TEMPLATE_PARAMETERS).into_iter().flat_map(Self::entries).flatten();
        let types = all.filter(|it| matches!(it.metadata_kind(), LLVMDITemplateTypeParameterMetadataKind));
        types.filter_map(|it| it.operand(1)).collect()
    }

    /// The flags of a function's declaration in its class, or of a member, as LLVM prints them.
    pub fn flags(self) -> String {
        let declaration = (!self.is_type()).then(|| self.operand(SUBPROGRAM_DECLARATION)).flatten();
        declaration.unwrap_or(self).printed("flags").unwrap_or_default()
    }

    /// Whether a class has a pure virtual method of its own.
    pub fn is_abstract(self) -> bool {
        let methods = self.elements().into_iter().filter(|it| !it.is_type());
        methods.filter_map(|it| it.printed("spFlags")).any(|flags| flags.contains("PureVirtual"))
    }

    /// The types of a function type's result and of its parameters. `None` among them is `void`, or `...` at the end.
    pub fn prototype(self) -> Option<Vec<Option<Self>>> {
        Some(self.child(self.module.fields(self.node).pop()?)?.entries())
    }

    /// The type of a function.
    pub fn function_type(self) -> Option<Self> {
        self.operand(SUBPROGRAM_TYPE)
    }

    /// That of a basic type, such as `DW_ATE_signed`.
    pub fn encoding(self) -> Option<String> {
        self.printed("encoding")
    }

    /// The name and the value of an enumerator.
    pub fn enumerator(self) -> Option<(String, i128)> {
        matches!(self.metadata_kind(), LLVMDIEnumeratorMetadataKind).then_some(())?;
        Some((self.module.string_field(self.node, 0)?, self.printed("value")?.parse().ok()?))
    }

    /// The length of an array's range, if it is a constant.
    pub fn count(self) -> Option<u64> {
        matches!(self.metadata_kind(), LLVMDISubrangeMetadataKind).then_some(())?;
        let count = self.module.field(self.node, 0).filter(|it| !ffi!(LLVMIsAConstantInt(it.0)).is_null())?;
        ffi!(LLVMConstIntGetSExtValue(count.0)).try_into().ok()
    }
}

impl Module {
    pub fn debug_node(self, function: Value) -> Option<DebugNode> {
        Some(DebugNode { module: self, node: function.subprogram()?.0.0 })
    }

    /// The name of each parameter that has one, with its position from 1.
    pub fn parameter_names(self, function: Value) -> Vec<(usize, String)> {
        let Some((scope, _)) = function.subprogram() else { return Vec::new() };
        let retained = DebugNode { module: self, node: scope.0 }.operand(SUBPROGRAM_RETAINED_NODES);
        let retained = retained.into_iter().flat_map(DebugNode::entries).flatten();
        let retained = retained.filter(|it| matches!(it.metadata_kind(), LLVMDILocalVariableMetadataKind));
        let described = function.instructions().flat_map(|inst| {
            inst.declarations().map(|(_, variable, _)| variable).chain(inst.assignments().map(|(_, variable)| variable))
        });
        let own = retained.map(|it| Variable(it.node)).chain(described).filter(|it| it.scope() == Some(scope));
        let parameter = |variable: Variable| {
            Some((
                DebugNode { module: self, node: variable.0 }.printed("arg")?.parse().ok()?,
                self.variable_name(variable)?,
            ))
        };
        own.filter_map(parameter).collect()
    }
}

impl Value {
    /// Whether a function's result has an attribute.
    pub fn result_has(self, name: &str) -> bool {
        assert!(self.kind() == Kind::Function);
        !ffi!(LLVMGetEnumAttributeAtIndex(self.0, llvm_sys::LLVMAttributeReturnIndex, attribute_kind(name))).is_null()
    }

    /// Whether a function is called as the platform's C functions are.
    pub fn has_c_convention(self) -> bool {
        assert!(self.kind() == Kind::Function);
        ffi!(LLVMGetFunctionCallConv(self.0)) == llvm_sys::LLVMCallConv::LLVMCCallConv as u32
    }
}
