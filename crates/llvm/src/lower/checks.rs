//! The checks that the translator adds to the user's code, where no compiler's flag would.

use super::*;
use crate::api::{Form, Kind};

/// The alignment that SSE's aligned moves demand.
const VECTOR: u32 = 16;

/// How many bytes a function writes at its first argument, each of the given size.
#[derive(Clone, Copy)]
enum Writes {
    /// A string, and no more.
    String,
    /// As many elements as this argument says.
    Exactly(u32, u8),
    /// A string whose length it returns, cut to the size that an argument may give.
    Formatted(Option<u32>),
    /// A string of at most the size in its second argument, unless it returns null.
    Line,
}

/// The functions that `_FORTIFY_SOURCE=2` keeps within a member, and not just within the whole object.
fn string_function(name: &str) -> Option<Writes> {
    Some(match name {
        "strcpy" | "stpcpy" | "strcat" | "strncat" | "gets" => Writes::String,
        "strncpy" | "stpncpy" => Writes::Exactly(2, 1),
        "wcsncpy" => Writes::Exactly(2, 4),
        "sprintf" | "vsprintf" => Writes::Formatted(None),
        "snprintf" | "vsnprintf" | "strlcpy" | "strlcat" => {
            Writes::Formatted(Some(if name.starts_with("str") { 2 } else { 1 }))
        }
        "fgets" | "fgets_unlocked" => Writes::Line,
        _ => return None,
    })
}

/// A union has the type of one of its members, and an initialised global may have a type that fits just its value.
fn is_structure(ty: Type) -> bool {
    matches!(ty.form(), Form::Struct(_))
        && ["%struct.", "%class.", "%\"struct.", "%\"class."].iter().any(|it| ty.to_string().starts_with(it))
}

fn is_text(ty: Type) -> bool {
    matches!(ty.form(), Form::Array(element, 1..) if matches!(element.form(), Form::Int(_)))
}

/// Whether an address is a part of a variable, and not of memory that may be larger than its type says.
fn is_in_variable(address: Value) -> bool {
    match address.opcode() {
        Some(Opcode::LLVMGetElementPtr) => is_in_variable(address.operand(0)),
        opcode => opcode == Some(Opcode::LLVMAlloca) || address.kind() == Kind::Variable,
    }
}

impl Lowering<'_> {
    pub(super) fn check_alignment(&mut self, access: Value, ty: Type, address: Operand) {
        let (align, size) = (access.alignment(), self.module.size_of(ty));
        let is_atomic = matches!(access.opcode(), Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg));
        let is_moved_whole = matches!(ty.form(), Form::Vector(..) | Form::Float(FloatType::Quad)) || is_atomic;
        if self.user && is_moved_whole && size >= VECTOR.into() && align >= VECTOR {
            self.b.push(Inst::CheckAlignment { faults: true, align: VECTOR, address });
        } else if self.user && self.unit.options.checks_alignment && align > 1 {
            self.b.push(Inst::CheckAlignment { faults: false, align, address });
        }
    }

    fn is_in_users_file(&mut self, inst: Value) -> bool {
        let mut lines = Vec::new();
        self.unit.sources.add_lines(self.b, inst, &mut lines);
        self.user && !lines.is_empty()
    }

    /// rustc says of each load which values its type allows.
    pub(super) fn check_loaded(&mut self, load: Value, parts: &[Operand]) -> Supported<()> {
        let &[value] = parts else { return Ok(()) };
        if !self.user || !self.module.has_metadata(load, "noundef") || !self.is_in_users_file(load) {
            return Ok(());
        }
        let (bits, mut is_valid) = (load.ty().bits()?, None);
        for range in self.module.valid_ranges(load).as_chunks().0.iter().map(|&[start, end]| (start, end)) {
            let (start, end) = (self.scalar(range.0)?, self.scalar(range.1)?);
            let [distance, count] = [value, end].map(|it| self.b.binary(BinaryOp::Sub, bits, it, start));
            let inside = self.b.compare(Predicate::Ult, bits, distance, count);
            is_valid = Some(is_valid.map_or(inside, |other| self.b.binary(BinaryOp::Or, Bits::FLAG, other, inside)));
        }
        if self.module.has_metadata(load, "nonnull") {
            is_valid = Some(self.b.compare_int(Predicate::Ne, bits, value, 0));
        }
        is_valid.into_iter().for_each(|condition| self.check_value(condition, "read of a value that its type forbids"));
        Ok(())
    }

    /// rustc assumes that the result of a `transmute` is valid, and a C program may assume anything.
    pub(super) fn check_assumption(&mut self, call: Value) -> Supported<()> {
        if self.is_in_users_file(call) {
            let condition = self.scalar(call.operand(0))?;
            self.check_value(condition, "a value is not one that its type, or an assumption, promises to the compiler");
        }
        Ok(())
    }

    fn check_value(&mut self, condition: Operand, what: &str) {
        if self.b.as_int(condition) != Some(1) {
            let what = self.b.text(what);
            self.b.push(Inst::CheckValue { condition, what });
        }
    }

    /// After a call of a string function that has written into an array inside a larger object.
    pub(super) fn check_member(&mut self, call: Value, results: &[Operand]) -> Supported<()> {
        let writes = call.direct_callee().and_then(|callee| string_function(&callee.name()));
        let Some(writes) = writes.filter(|_| self.user && call.arguments().count() >= 1) else { return Ok(()) };
        let Some((member, size)) = self.member_of(call.operand(0))? else { return Ok(()) };
        let (to, word) = (self.scalar(call.operand(0))?, Bits::ADDRESS);
        let argument = |this: &mut Self, index: u32| match call.arguments().nth(index as usize) {
            Some(argument) => this.unsigned(argument, word),
            None => Ok(this.b.int(word, 0)),
        };
        let (length, terminated) = match (writes, results) {
            (Writes::String, _) => (self.b.int(word, u128::MAX), true),
            (Writes::Exactly(index, element), _) => {
                let count = argument(self, index)?;
                (self.b.binary_int(BinaryOp::Mul, word, count, element.into()), false)
            }
            (Writes::Formatted(limit), &[length]) => {
                let length = self.b.resize(true, call.ty().bits()?, word, length);
                let size = self.b.binary_int(BinaryOp::Add, word, length, 1);
                let limit = limit.map_or(Ok(size), |index| argument(self, index))?;
                (self.extreme("umin", word, size, limit), false)
            }
            (Writes::Line, &[line]) if call.ty().form() == Form::Pointer => {
                let (limit, none) = (argument(self, 1)?, self.b.int(word, 0));
                let has_failed = self.b.compare(Predicate::Eq, word, line, none);
                (self.b.select(word, has_failed, none, limit), true)
            }
            _ => return Ok(()),
        };
        self.b.push(Inst::CheckMember { terminated, size, member, to, length });
        Ok(())
    }

    /// The start and the size of the array that a pointer leads into, if that is a member or a row of something larger.
    fn member_of(&mut self, pointer: Value) -> Supported<Option<(Operand, u32)>> {
        if !pointer.is_instruction() {
            return self.member_of_global(pointer);
        }
        if !pointer.is(Opcode::LLVMGetElementPtr) {
            return Ok(None);
        }
        let (ty, base) = (pointer.indexed_type(), pointer.operand(0));
        if matches!(ty.form(), Form::Int(_)) || !base.is_instruction() && is_text(ty) {
            return self.member_of(base);
        }
        if !is_text(ty) || !base.is(Opcode::LLVMGetElementPtr) || base.operand_count() != 3 {
            return Ok(None);
        }
        // A structure's last array may have been allocated with more room than it declares.
        let is_member = match (base.indexed_type().form(), base.operand(2).small_int()) {
            (Form::Struct(count), Some(index)) => {
                base.indexed_type().member(index) == ty && (index + 1 < count || is_in_variable(base))
            }
            (Form::Array(row, _), _) => row == ty,
            _ => false,
        };
        let size = u32::try_from(self.module.size_of(ty)).ok().filter(|_| is_member);
        size.map(|size| Ok((self.scalar(base)?, size))).transpose()
    }

    /// The address of a global's member is a constant, which has lost its type.
    fn member_of_global(&mut self, pointer: Value) -> Supported<Option<(Operand, u32)>> {
        let (global, offset) = match pointer.opcode() {
            Some(Opcode::LLVMGetElementPtr) => (pointer.operand(0), self.module.steps(pointer)?.offset as u64),
            _ => (pointer, 0),
        };
        let Some(mut ty) = (global.kind() == Kind::Variable).then(|| global.content_type()) else { return Ok(None) };
        let (mut start, mut is_member) = (0, false);
        while offset - start < self.module.size_of(ty) && !is_text(ty) {
            let index = match ty.form() {
                Form::Array(element, _) => (offset - start) / self.module.size_of(element),
                Form::Struct(count) if is_structure(ty) => {
                    (0..count).rfind(|&index| start + self.module.offset_of(ty, index) <= offset).unwrap_or(0)
                }
                _ => return Ok(None),
            };
            is_member = is_structure(ty);
            (start, ty) = (start + self.module.offset_of(ty, index), ty.member(index));
        }
        let size =
            u32::try_from(self.module.size_of(ty)).ok().filter(|&size| is_member && offset - start < size.into());
        size.map(|size| self.scalar(global).map(|base| (self.b.offset(base, start as i64), size))).transpose()
    }

    /// What a function gets from elsewhere counts as initialised if it is exempt from MemorySanitizer.
    pub(super) fn unless_exempt(&mut self, ty: Type, parts: Parts) -> Supported<Parts> {
        if self.ignores_uninit { self.freeze(ty, parts) } else { Ok(parts) }
    }

    pub(super) fn freeze(&mut self, ty: Type, parts: Parts) -> Supported<Parts> {
        let freeze = |(bits, a): (Bits, Operand)| match self.b.as_constant(a) {
            Some(_) => a,
            None => self.b.define(|dst| Inst::Freeze { bits, dst, a }),
        };
        Ok(ty.shape()?.into_iter().zip(parts).map(freeze).collect())
    }
}
