//! Operations across the lanes of vectors, and casts between any two ways of spreading the same bits.

use super::*;

impl Lowering<'_> {
    /// Cuts a string of bits anew. Bits that `from` lacks are 0.
    pub(super) fn repack(&mut self, parts: &[Operand], from: &[Bits], to: &[Bits]) -> Parts {
        if from == to {
            return parts.to_vec();
        }
        let mut sources = parts.iter().zip(from).peekable();
        let mut taken = 0;
        let fill = |&bits: &Bits| {
            let (mut result, mut filled) = (self.b.int(bits, 0), 0);
            while filled < bits.0
                && let Some(&(&source, &width)) = sources.peek()
            {
                let piece = self.b.binary_int(BinaryOp::LShr, width, source, taken.into());
                let piece = self.b.resize(false, width, bits, piece);
                let piece = self.b.binary_int(BinaryOp::Shl, bits, piece, filled.into());
                result = self.b.binary(BinaryOp::Or, bits, result, piece);
                let count = (width.0 - taken).min(bits.0 - filled);
                (taken, filled) = (taken + count, filled + count);
                if taken == width.0 {
                    taken = 0;
                    sources.next();
                }
            }
            result
        };
        to.iter().map(fill).collect()
    }

    pub(super) fn extract_lane(&mut self, inst: Value) -> Supported<Parts> {
        let (shape, vector) = (inst.ty().shape()?, self.parts(inst.operand(0))?);
        let index = self.unsigned(inst.operand(1), Bits::ADDRESS)?;
        let mut result = vector[..shape.len()].to_vec();
        for (number, lane) in (0..).zip(vector.chunks(shape.len())).skip(1) {
            let chosen = self.b.compare_int(Predicate::Eq, Bits::ADDRESS, index, number);
            result = self.select_parts(&shape, chosen, lane, &result);
        }
        Ok(result)
    }

    pub(super) fn insert_lane(&mut self, inst: Value) -> Supported<Parts> {
        let (vector, new) = (self.parts(inst.operand(0))?, self.parts(inst.operand(1))?);
        let (shape, index) = (inst.operand(1).ty().shape()?, self.unsigned(inst.operand(2), Bits::ADDRESS)?);
        let mut result = Vec::new();
        for (number, lane) in (0..).zip(vector.chunks(shape.len())) {
            let chosen = self.b.compare_int(Predicate::Eq, Bits::ADDRESS, index, number);
            result.extend(self.select_parts(&shape, chosen, &new, lane));
        }
        Ok(result)
    }

    pub(super) fn select_parts(&mut self, shape: &[Bits], condition: Operand, a: &[Operand], b: &[Operand]) -> Parts {
        shape.iter().zip(a).zip(b).map(|((&bits, &a), &b)| self.b.select(bits, condition, a, b)).collect()
    }

    pub(super) fn shuffle(&mut self, inst: Value) -> Supported<Parts> {
        let Some(mask) = inst.shuffle_mask() else { return unsupported("a shuffle of constant addresses") };
        let both = [self.parts(inst.operand(0))?, self.parts(inst.operand(1))?].concat();
        inst.ty().shape()?;
        let zero = self.zeros(inst.ty().member(0))?;
        let lane = |lane: Option<usize>| lane.map_or(&zero[..], |lane| &both[lane * zero.len()..][..zero.len()]);
        Ok(mask.into_iter().flat_map(lane).copied().collect())
    }

    pub(super) fn vector_intrinsic(&mut self, call: Value, name: &str) -> Supported<Option<Parts>> {
        let parts = match name {
            _ if let Some(operation) = name.strip_prefix("vector.reduce.") => {
                // A float's sum or product has a first operand to start from.
                let lanes =
                    call.arguments().map(|argument| self.parts(argument)).collect::<Supported<Vec<_>>>()?.concat();
                vec![lanes[1..].iter().try_fold(lanes[0], |sum, &lane| self.combine(operation, call.ty(), sum, lane))?]
            }
            "vector.reverse" => {
                call.ty().bits()?;
                self.parts(call.operand(0))?.into_iter().rev().collect()
            }
            "stepvector" => (0..).zip(call.ty().shape()?).map(|(lane, bits)| self.b.int(bits, lane)).collect(),
            "masked.load" | "masked.gather" | "masked.expandload" => self.masked_load(call, name)?,
            "masked.store" | "masked.scatter" | "masked.compressstore" => self.masked_store(call, name)?,
            _ => return Ok(None),
        };
        Ok(Some(parts))
    }

    /// The operands are the address, the mask, and the lanes that stand where the mask is false.
    fn masked_load(&mut self, call: Value, name: &str) -> Supported<Parts> {
        let bits = call.ty().bits()?;
        let others = self.parts(call.operand(2))?;
        let (mark, spare) = self.spare_lane(bits);
        let mut lanes = Vec::new();
        for ((address, wanted), other) in
            self.lane_addresses(name, bits, call.operand(0), call.operand(1))?.into_iter().zip(others)
        {
            self.b.store(bits, other, spare, 0);
            let address = self.b.select(Bits::ADDRESS, wanted, address, spare);
            lanes.push(self.b.load(bits, address, 0));
        }
        self.b.push(Inst::StackRestore { mark });
        Ok(lanes)
    }

    /// The operands are the lanes, the address, and the mask.
    fn masked_store(&mut self, call: Value, name: &str) -> Supported<Parts> {
        let bits = call.operand(0).ty().bits()?;
        let lanes = self.parts(call.operand(0))?;
        let (mark, spare) = self.spare_lane(bits);
        for ((address, wanted), lane) in
            self.lane_addresses(name, bits, call.operand(1), call.operand(2))?.into_iter().zip(lanes)
        {
            let address = self.b.select(Bits::ADDRESS, wanted, address, spare);
            self.b.store(bits, lane, address, 0);
        }
        self.b.push(Inst::StackRestore { mark });
        Ok(Vec::new())
    }

    /// A stack mark, and an object after it for masked lanes to touch in place of memory that may not exist.
    fn spare_lane(&mut self, bits: Bits) -> (Operand, Operand) {
        let (mark, count) = (self.b.define(|dst| Inst::StackSave { dst }), self.b.int(Bits::ADDRESS, 1));
        let local = self.b.program.locals.push(Local::temporary(bits.bytes(), 16));
        (mark, self.b.define(|dst| Inst::Allocate { dst, local, count }))
    }

    fn lane_addresses(
        &mut self,
        name: &str,
        bits: Bits,
        base: Value,
        mask: Value,
    ) -> Supported<Vec<(Operand, Operand)>> {
        if !bits.0.is_multiple_of(8) {
            return unsupported("a masked access to lanes that are not whole bytes");
        }
        let (bases, mask) = (self.parts(base)?, self.parts(mask)?);
        if base.ty().members().is_some() {
            return Ok(bases.into_iter().zip(mask).collect());
        }
        let packed = matches!(name, "masked.expandload" | "masked.compressstore");
        let mut next = bases[0];
        let advance = |wanted| {
            let step = if packed { self.b.resize(false, Bits::FLAG, Bits(8), wanted) } else { self.b.int(Bits(8), 1) };
            let after = self.b.index(next, Bits(8), step, bits.bytes(), 0);
            (std::mem::replace(&mut next, after), wanted)
        };
        Ok(mask.into_iter().map(advance).collect())
    }
}
