//! Types, and their layout in memory.

use super::*;
use anabranch_ir::FloatType;
use llvm_sys::LLVMTypeKind::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(super) LLVMTypeRef);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Void,
    Int(u32),
    Float(FloatType),
    BrainFloat,
    Pointer,
    Vector(Type, u64),
    Array(Type, u64),
    Struct(u64),
    Other,
}

impl Type {
    pub fn form(self) -> Form {
        let element = || Type(ffi!(LLVMGetElementType(self.0)));
        match ffi!(LLVMGetTypeKind(self.0)) {
            LLVMVoidTypeKind => Form::Void,
            LLVMIntegerTypeKind => Form::Int(ffi!(LLVMGetIntTypeWidth(self.0))),
            LLVMHalfTypeKind => Form::Float(FloatType::Half),
            LLVMFloatTypeKind => Form::Float(FloatType::Single),
            LLVMDoubleTypeKind => Form::Float(FloatType::Double),
            LLVMX86_FP80TypeKind => Form::Float(FloatType::Extended),
            LLVMFP128TypeKind => Form::Float(FloatType::Quad),
            LLVMBFloatTypeKind => Form::BrainFloat,
            // Other address spaces are segments or short pointers.
            LLVMPointerTypeKind if ffi!(LLVMGetPointerAddressSpace(self.0)) == 0 => Form::Pointer,
            LLVMVectorTypeKind => Form::Vector(element(), ffi!(LLVMGetVectorSize(self.0)).into()),
            LLVMArrayTypeKind => Form::Array(element(), ffi!(LLVMGetArrayLength2(self.0))),
            LLVMStructTypeKind => Form::Struct(ffi!(LLVMCountStructElementTypes(self.0)).into()),
            _ => Form::Other,
        }
    }

    /// The type of a structure's field, or of the elements of an array or a vector.
    pub fn member(self, index: u64) -> Type {
        match self.form() {
            Form::Vector(element, _) | Form::Array(element, _) => element,
            form => {
                assert!(matches!(form, Form::Struct(count) if index < count));
                Type(ffi!(LLVMStructGetTypeAtIndex(self.0, index as u32)))
            }
        }
    }

    /// A function type's result, its parameters, and whether more may follow.
    pub fn prototype(self) -> (Type, Vec<Type>, bool) {
        assert!(ffi!(LLVMGetTypeKind(self.0)) == LLVMFunctionTypeKind);
        let mut parameters = vec![null_mut(); ffi!(LLVMCountParamTypes(self.0)) as usize];
        ffi!(LLVMGetParamTypes(self.0, parameters.as_mut_ptr()));
        let parameters = parameters.into_iter().map(Type).collect();
        ffi!((Type(LLVMGetReturnType(self.0)), parameters, LLVMIsFunctionVarArg(self.0) != 0))
    }

    fn has_fixed_size(self) -> bool {
        ffi!(LLVMTypeIsSized(self.0)) != 0 && self.form() != Form::Other
            || ffi!(LLVMGetTypeKind(self.0)) == LLVMPointerTypeKind
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&owned(ffi!(LLVMPrintTypeToString(self.0))))
    }
}

impl Module {
    /// The distance between two in an array, or 0 for a type without a size.
    pub fn size_of(self, ty: Type) -> u64 {
        if ty.has_fixed_size() { ffi!(LLVMABISizeOfType(self.layout(), ty.0)) } else { 0 }
    }

    pub fn align_of(self, ty: Type) -> u32 {
        if ty.has_fixed_size() { ffi!(LLVMABIAlignmentOfType(self.layout(), ty.0)) } else { 1 }
    }

    /// Where a member of a structure or an array starts.
    pub fn offset_of(self, ty: Type, index: u64) -> u64 {
        let member = ty.member(index);
        match ty.form() {
            Form::Struct(_) if ty.has_fixed_size() => ffi!(LLVMOffsetOfElement(self.layout(), ty.0, index as u32)),
            _ => self.size_of(member).wrapping_mul(index),
        }
    }
}
