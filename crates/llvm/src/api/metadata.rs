//! Debug information.

use super::*;
use llvm_sys::LLVMDbgRecordKind::*;
use llvm_sys::debuginfo::LLVMMetadataKind::*;
use llvm_sys::debuginfo::*;

/// A place in the source, with the call that it was inlined at.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position(LLVMMetadataRef);

/// A function, a block, a file or a compilation unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(pub(super) LLVMMetadataRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct File(LLVMMetadataRef);

/// A local or global variable of the source.
#[derive(Clone, Copy)]
pub struct Variable(pub(super) LLVMMetadataRef);

fn present(node: LLVMMetadataRef) -> Option<LLVMMetadataRef> {
    (!node.is_null()).then_some(node)
}

impl Position {
    pub fn line(self) -> u32 {
        ffi!(LLVMDILocationGetLine(self.0))
    }

    pub fn column(self) -> u32 {
        ffi!(LLVMDILocationGetColumn(self.0))
    }

    pub fn scope(self) -> Scope {
        Scope(ffi!(LLVMDILocationGetScope(self.0)))
    }

    pub fn inlined_at(self) -> Option<Position> {
        present(ffi!(LLVMDILocationGetInlinedAt(self.0))).map(Position)
    }
}

impl Scope {
    pub fn file(self) -> Option<File> {
        present(ffi!(LLVMDIScopeGetFile(self.0))).map(File)
    }
}

impl File {
    pub fn name(self) -> String {
        counted(|length| ffi!(LLVMDIFileGetFilename(self.0, length)))
    }

    pub fn folder(self) -> String {
        counted(|length| ffi!(LLVMDIFileGetDirectory(self.0, length)))
    }
}

impl Variable {
    pub fn file(self) -> Option<File> {
        present(ffi!(LLVMDIVariableGetFile(self.0))).map(File)
    }

    pub fn line(self) -> u32 {
        ffi!(LLVMDIVariableGetLine(self.0))
    }

    pub fn scope(self) -> Option<Scope> {
        present(ffi!(LLVMDIVariableGetScope(self.0))).map(Scope)
    }
}

impl Value {
    pub(super) fn is_node(self) -> bool {
        !ffi!(LLVMIsAMDNode(self.0)).is_null() && ffi!(LLVMIsAValueAsMetadata(self.0)).is_null()
    }

    pub fn position(self) -> Option<Position> {
        assert!(self.is_instruction());
        present(ffi!(LLVMInstructionGetDebugLoc(self.0))).map(Position)
    }

    /// A function's scope, and the line where it starts.
    pub fn subprogram(self) -> Option<(Scope, u32)> {
        assert!(self.kind() == Kind::Function);
        present(ffi!(LLVMGetSubprogram(self.0))).map(|node| (Scope(node), ffi!(LLVMDISubprogramGetLine(node))))
    }

    fn records(self) -> impl Iterator<Item = LLVMDbgRecordRef> {
        assert!(self.is_instruction());
        chain(ffi!(LLVMGetFirstDbgRecord(self.0)), LLVMGetNextDbgRecord)
    }

    /// The variables that are declared just before this instruction, each with its address.
    pub fn declarations(self) -> impl Iterator<Item = (Value, Variable, Position)> {
        self.records().filter(|&record| matches!(ffi!(LLVMDbgRecordGetKind(record)), LLVMDbgRecordDeclare)).filter_map(
            |record| {
                let address = Value::new(ffi!(LLVMDbgVariableRecordGetValue(record, 0)))?;
                let (variable, position) = describe(record)?;
                Some((address, variable, position))
            },
        )
    }

    /// The variables that get a new value just before this instruction, each with that value.
    pub fn assignments(self) -> impl Iterator<Item = (Value, Variable)> {
        let values = self.records().filter(|&record| matches!(ffi!(LLVMDbgRecordGetKind(record)), LLVMDbgRecordValue));
        values.filter_map(|record| {
            Some((Value::new(ffi!(LLVMDbgVariableRecordGetValue(record, 0)))?, describe(record)?.0))
        })
    }
}

fn describe(record: LLVMDbgRecordRef) -> Option<(Variable, Position)> {
    let variable = present(ffi!(LLVMDbgVariableRecordGetVariable(record)))?;
    Some((Variable(variable), Position(present(ffi!(LLVMDbgRecordGetDebugLoc(record)))?)))
}

impl Module {
    fn metadata(self, inst: Value, name: &str) -> Option<Value> {
        assert!(inst.is_instruction());
        let kind = ffi!(LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32));
        Value::new(ffi!(LLVMGetMetadata(inst.0, kind)))
    }

    pub fn has_metadata(self, inst: Value, name: &str) -> bool {
        self.metadata(inst, name).is_some()
    }

    /// The starts and ends of the ranges that a load's value must lie in, if it has any.
    pub fn valid_ranges(self, load: Value) -> Vec<Value> {
        self.metadata(load, "range")
            .map_or(Vec::new(), |node| self.fields(ffi!(LLVMValueAsMetadata(node.0))).into_iter().flatten().collect())
    }

    /// Whether a variable's type has a `bool` or an enumeration in it, other than behind a pointer.
    pub fn has_restricted_values(self, variable: Variable) -> bool {
        const ENUMERATION: u16 = 0x04;
        const POINTERS: [u16; 5] = [0x0f, 0x10, 0x1f, 0x42, 0x2e];
        let node = |value: Value| ffi!(LLVMValueAsMetadata(value.0));
        let (mut pending, mut seen) =
            (Vec::from_iter(self.field(variable.0, 3).map(node)), rustc_hash::FxHashSet::default());
        while let Some(ty) = pending.pop() {
            match ffi!(LLVMGetMetadataKind(ty)) {
                LLVMDIBasicTypeMetadataKind
                    if matches!(self.string_field(ty, 2).as_deref(), Some("_Bool" | "bool")) =>
                {
                    return true;
                }
                LLVMDIDerivedTypeMetadataKind | LLVMDICompositeTypeMetadataKind if seen.insert(ty) => {
                    match ffi!(LLVMGetDINodeTag(ty)) {
                        ENUMERATION => return true,
                        tag if POINTERS.contains(&tag) => {}
                        // The first fields are the file, the scope and the name. The base type and the members follow.
                        _ => pending
                            .extend(self.fields(ty).into_iter().skip(3).flatten().filter(|it| it.is_node()).map(node)),
                    }
                }
                LLVMMDTupleMetadataKind => {
                    pending.extend(self.fields(ty).into_iter().flatten().filter(|it| it.is_node()).map(node))
                }
                _ => {}
            }
        }
        false
    }

    /// Optimised code has no declarations. It has a record of a first assignment, just after the slot.
    pub fn assigned_variable(self, slot: Value) -> Option<(Variable, Position)> {
        let record = slot.next().filter(|_| self.has_metadata(slot, "DIAssignID"))?.records().next()?;
        matches!(ffi!(LLVMDbgRecordGetKind(record)), LLVMDbgRecordAssign).then(|| describe(record))?
    }

    pub fn global_variable(self, global: Value) -> Option<Variable> {
        assert!(global.kind() == Kind::Variable);
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(global.0, &mut count));
        let found = (0..count as u32)
            .map(|index| ffi!(LLVMValueMetadataEntriesGetMetadata(entries, index)))
            .find(|&node| matches!(ffi!(LLVMGetMetadataKind(node)), LLVMDIGlobalVariableExpressionMetadataKind));
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        present(ffi!(LLVMDIGlobalVariableExpressionGetVariable(found?))).map(Variable)
    }

    pub fn variable_name(self, variable: Variable) -> Option<String> {
        self.string_field(variable.0, 1)
    }

    /// The source's name for the function around a scope.
    pub fn function_name(self, scope: Scope) -> Option<String> {
        let mut node = scope.0;
        loop {
            match ffi!(LLVMGetMetadataKind(node)) {
                LLVMDISubprogramMetadataKind => {
                    let qualified = self.string_field(node, 3).and_then(|name| anabranch_ir::names::demangle(&name));
                    return qualified.or_else(|| self.string_field(node, 2));
                }
                LLVMDILexicalBlockMetadataKind | LLVMDILexicalBlockFileMetadataKind => {
                    node = ffi!(LLVMValueAsMetadata(self.field(node, 1)?.0));
                }
                _ => return None,
            }
        }
    }

    /// The C API names few fields of a debug node, but gives them all by number.
    pub(super) fn fields(self, node: LLVMMetadataRef) -> Vec<Option<Value>> {
        let node = ffi!(LLVMMetadataAsValue(self.context(), node));
        let mut fields = vec![null_mut(); ffi!(LLVMGetMDNodeNumOperands(node)) as usize];
        ffi!(LLVMGetMDNodeOperands(node, fields.as_mut_ptr()));
        fields.into_iter().map(Value::new).collect()
    }

    pub(super) fn field(self, node: LLVMMetadataRef, index: usize) -> Option<Value> {
        *self.fields(node).get(index)?
    }

    pub(super) fn string_field(self, node: LLVMMetadataRef, index: usize) -> Option<String> {
        let field = self.field(node, index)?;
        Some(counted(|length| ffi!(LLVMGetMDString(field.0, length)))).filter(|text| !text.is_empty())
    }
}
