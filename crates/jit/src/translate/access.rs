//! Loads, stores and pointer arithmetic. An access looks into the translation cache just as the interpreter's does.

use super::{FLAGS, Translator};
use anabranch_ir::{Bits, Operand};
use anabranch_memory::address::{CLASS_SHIFT, MARGIN, PAGE, Window};
use anabranch_memory::{Cache, CacheEntry};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use std::mem::offset_of;

/// An access that the cache has allowed.
struct Located {
    host: Value,
    /// The first byte of the shadow that it has bits in, and which bit is the first.
    shadow: Value,
    bit: Value,
    size: u64,
}

impl Translator<'_, '_> {
    /// The code exits if the sum has left the window of `base`.
    pub(super) fn add_to_pointer(&mut self, base: Operand, offset: Value) -> Option<Value> {
        let address = self.read(base)?;
        let sum = self.builder.ins().iadd(address, offset);
        let difference = self.builder.ins().bxor(address, sum);
        if let Some(known) = self.constant(base) {
            let beyond = self.builder.ins().ushr_imm_u(difference, i64::from(Window::shift_at(known)));
            self.exit_if(beyond);
            return Some(sum);
        }
        let is_far =
            self.builder.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, difference, (1i64 << Window::shift_at(0)) - 1);
        self.rarely(is_far, |it| {
            let class = it.builder.ins().ushr_imm_u(address, i64::from(CLASS_SHIFT) - 3);
            let (class, shifts) = (it.builder.ins().band_imm_u(class, 24), it.int(Window::SHIFTS.into()));
            // A shift looks at the lowest six bits of its count.
            let shift = it.builder.ins().ushr(shifts, class);
            Some(it.builder.ins().ushr(difference, shift))
        });
        Some(sum)
    }

    fn entry_for(&mut self, address: Value) -> Value {
        let page = self.builder.ins().ushr_imm_u(address, i64::from(PAGE.ilog2()));
        let page = self.builder.ins().ireduce(I32, page);
        let hash = self.builder.ins().imul_imm_u(page, i64::from(Cache::MULTIPLIER));
        let slot = self.builder.ins().ushr_imm_u(hash, i64::from(32 - Cache::SLOT_BITS));
        let offset = self.builder.ins().ishl_imm_u(slot, i64::from(size_of::<CacheEntry>().ilog2()));
        let offset = self.builder.ins().uextend(I64, offset);
        self.builder.ins().iadd_imm_u(offset, self.addresses.cache as i64)
    }

    fn locate(&mut self, base: Operand, offset: i32, bits: Bits, to_write: bool) -> Option<Located> {
        let size = matches!(bits.0, 1 | 8 | 16 | 32 | 64).then(|| bits.bytes())?;
        let known = self.constant(base).and_then(|base| anabranch_memory::Value::concrete_offset(base, offset as u64));
        let address = match known {
            Some(address) => self.int(address),
            None if offset == 0 => self.read(base)?,
            // So small an offset leads into the object of `base`, or into none.
            None if u64::from(offset.unsigned_abs()) < MARGIN => {
                let base = self.read(base)?;
                self.builder.ins().iadd_imm_s(base, i64::from(offset))
            }
            None => {
                let offset = self.int(offset as u64);
                self.add_to_pointer(base, offset)?
            }
        };
        let entry = match known {
            Some(address) => self.int((self.addresses.cache + Cache::slot(address) * size_of::<CacheEntry>()) as u64),
            None => self.entry_for(address),
        };
        let misses = |it: &mut Self| {
            let start = it.builder.ins().load(I64, FLAGS, entry, offset_of!(CacheEntry, start) as i32);
            let distance = it.builder.ins().isub(address, start);
            let place = offset_of!(CacheEntry, places) + 2 * CacheEntry::kind(size, to_write);
            let places = it.builder.ins().uload16(I64, FLAGS, entry, place as i32);
            it.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, distance, places)
        };
        let has_missed = misses(self);
        self.rarely(has_missed, |it| {
            let access = it.int(2 * size + u64::from(to_write));
            it.call_slow_path(it.addresses.fill, [address, access]);
            Some(misses(it))
        });
        let host = self.builder.ins().load(I64, FLAGS, entry, offset_of!(CacheEntry, host) as i32);
        let shadow = self.builder.ins().load(I64, FLAGS, entry, offset_of!(CacheEntry, shadow) as i32);
        let (byte, bit) = (self.builder.ins().ushr_imm_u(address, 3), self.builder.ins().band_imm_u(address, 7));
        Some(Located {
            host: self.builder.ins().iadd(host, address),
            shadow: self.builder.ins().iadd(shadow, byte),
            bit,
            size,
        })
    }

    /// The shadow around an access, and its own bits among those.
    fn shadow_of(&mut self, at: &Located) -> (Value, Value) {
        let around = match at.size {
            1 => self.builder.ins().uload8(I32, FLAGS, at.shadow, 0),
            _ => self.builder.ins().uload16(I32, FLAGS, at.shadow, 0),
        };
        let own = self.builder.ins().ushr(around, at.bit);
        (around, self.builder.ins().band_imm_u(own, (1i64 << at.size) - 1))
    }

    pub(super) fn load(&mut self, base: Operand, offset: i32, bits: Bits) -> Option<Value> {
        let at = self.locate(base, offset, bits, false)?;
        let (_, uninit) = self.shadow_of(&at);
        self.exit_if(uninit);
        let value = match at.size {
            1 => self.builder.ins().uload8(I64, FLAGS, at.host, 0),
            2 => self.builder.ins().uload16(I64, FLAGS, at.host, 0),
            4 => self.builder.ins().uload32(FLAGS, at.host, 0),
            _ => self.builder.ins().load(I64, FLAGS, at.host, 0),
        };
        Some(if bits == Bits::FLAG { self.truncate(value, bits) } else { value })
    }

    pub(super) fn store(&mut self, base: Operand, offset: i32, bits: Bits, value: Operand) -> Option<()> {
        let (value, at) = (self.read(value)?, self.locate(base, offset, bits, true)?);
        let (around, uninit) = self.shadow_of(&at);
        match at.size {
            1 => self.builder.ins().istore8(FLAGS, value, at.host, 0),
            2 => self.builder.ins().istore16(FLAGS, value, at.host, 0),
            4 => self.builder.ins().istore32(FLAGS, value, at.host, 0),
            _ => self.builder.ins().store(FLAGS, value, at.host, 0),
        };
        self.rarely(uninit, |it| {
            let own = it.builder.ins().ishl(uninit, at.bit);
            let cleared = it.builder.ins().bxor(around, own);
            match at.size {
                1 => it.builder.ins().istore8(FLAGS, cleared, at.shadow, 0),
                _ => it.builder.ins().istore16(FLAGS, cleared, at.shadow, 0),
            };
            None
        });
        Some(())
    }
}
