//! Random writes, fills and copies at symbolic offsets, against the same operations on a plain array for each input.

use super::*;
use anabranch_expr::{BinaryOp, Model};
use fastrand::Rng;

/// A number from 0 to `limit` that is known, or that depends on one of two input bytes.
fn number(random: &mut Rng, limit: u64, near: u64) -> Offset {
    let base = near.min(limit).saturating_sub(random.u64(..24));
    let (scale, mask) = ([1, 2, 4, 8, 12, 700][random.usize(..6)], [1, 3, 7][random.usize(..3)]);
    if random.bool() || base + scale * mask > limit {
        return Offset::Known(base);
    }
    let index = Expr::input(random.u32(..2)).zero_extend(Width::W64).and(&word(mask));
    Offset::new(Expr::binary(BinaryOp::Mul, &index, &word(scale)).add(&word(base)), 0, limit)
}

fn value(random: &mut Rng, size: usize) -> Value {
    let constant = Expr::constant(width_of(size), random.u128(..) & width_of(size).mask());
    if random.bool() { constant.into() } else { constant.add(&Expr::input(1).zero_extend(width_of(size))).into() }
}

#[test]
fn agrees_with_a_plain_array_on_every_input() {
    let models: Vec<Model> = (0..64)
        .map(|bits| {
            let mut model = Model::default();
            model.set(0, bits % 8);
            model.set(1, bits / 8);
            model
        })
        .collect();
    for seed in 0..120 {
        let mut random = Rng::with_seed(seed);
        let (capacity, near) = [(96, 30), (3 * PAGE, PAGE), (5 * PAGE, 40)][seed as usize % 3];
        let mut contents = Contents::new(capacity, Blank::Zeros);
        let mut arrays = vec![vec![0u8; capacity as usize]; models.len()];
        for _ in 0..14 {
            let size = [1, 2, 3, 4, 8, 10, 16][random.usize(..7)];
            let long = [20, 300, 5000][random.usize(..3)].min(capacity / 3);
            let length = number(&mut random, capacity / 2, long);
            let room = capacity - length.bounds().1.max(16);
            let (to, from) = (number(&mut random, room, near), number(&mut random, room, near));
            let (data, byte, operation) = (value(&mut random, size), value(&mut random, 1), random.u8(..5));
            match operation {
                0 => contents.fill(&to, &length, &byte),
                1 if contents.nesting() < 2 => contents.copy(&to, &length, contents.extract(&from, &length)),
                1 => continue,
                _ => contents.write(&to, size, data.clone()),
            }
            let read = contents.read(&from, size);
            for (model, array) in models.iter().zip(&mut arrays) {
                let [to, from, length] = [&to, &from, &length].map(|offset| offset.expr().eval(model) as usize);
                match operation {
                    0 => array[to..to + length].fill(byte.eval(model) as u8),
                    1 => array.copy_within(from..from + length, to),
                    _ => array[to..to + size].copy_from_slice(&data.eval(model).to_le_bytes()[..size]),
                }
                assert_eq!(read.eval(model).to_le_bytes()[..size], array[from..from + size], "seed {seed}");
            }
        }
        let start = near.saturating_sub(30);
        let around = contents.slice(&Offset::Known(start), 90);
        for (model, array) in models.iter().zip(&arrays) {
            assert_eq!(around.eval(model), array[start as usize..][..90], "seed {seed}");
        }
    }
}
