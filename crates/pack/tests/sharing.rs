//! What is shared stays so, with a base too, and no bytes make the reader panic.

use anabranch_pack::{Pack, Packer, Unpacker, from_bytes, to_bytes};
use triomphe::Arc;

#[derive(Clone, Debug, PartialEq, Pack)]
enum Tree {
    Empty,
    Leaf { bytes: Vec<u8> },
    Fork(Arc<Tree>, Arc<Tree>),
}

/// It has 2^`height` leaves, all the same.
fn tower(height: u32) -> Arc<Tree> {
    (0..height).fold(Arc::new(Tree::Leaf { bytes: vec![7; 100] }), |it, _| Arc::new(Tree::Fork(it.clone(), it)))
}

fn sides(tree: &Tree) -> (&Arc<Tree>, &Arc<Tree>) {
    let Tree::Fork(left, right) = tree else { panic!("{tree:?} is no fork") };
    (left, right)
}

#[test]
fn a_shared_part_is_written_once() {
    let bytes = to_bytes(&tower(60));
    assert!(bytes.len() < 400);
    let copy: Arc<Tree> = from_bytes(&bytes).unwrap();
    assert!(Arc::ptr_eq(sides(&copy).0, sides(&copy).1));
    assert_eq!(from_bytes(&to_bytes(&tower(4))), Ok(tower(4)));
}

#[test]
fn a_value_takes_no_room_for_what_its_base_has() {
    let ours = tower(3);
    let mut packer = Packer::new(None);
    packer.put(&ours);
    let (base_bytes, our_base) = packer.finish();
    let mut unpacker = Unpacker::new(&base_bytes, None);
    let theirs: Arc<Tree> = unpacker.take().unwrap();
    let their_base = unpacker.finish().unwrap();

    for (tree, base, other, other_base) in
        [(&ours, &our_base, &theirs, &their_base), (&theirs, &their_base, &ours, &our_base)]
    {
        let (value, mut packer) = (Tree::Fork(sides(tree).0.clone(), Arc::new(Tree::Empty)), Packer::new(Some(base)));
        packer.put(&value);
        let bytes = packer.finish().0;
        let copy = Tree::unpack(&mut Unpacker::new(&bytes, Some(other_base))).unwrap();
        assert!(bytes.len() <= 4 && copy == value && Arc::ptr_eq(sides(&copy).0, sides(other).0));
    }
}

#[test]
fn damage_gives_an_error_or_another_value() {
    let bytes = to_bytes(&tower(4));
    for at in 0..bytes.len() {
        assert!(from_bytes::<Arc<Tree>>(&bytes[..at]).is_err());
        for byte in [0, 1, 2, 0x7f, 0xff].into_iter().filter(|&byte| byte != bytes[at]) {
            let damaged = [&bytes[..at], &[byte], &bytes[at + 1..]].concat();
            // The first byte says whether the root is shared, which makes no difference.
            assert!(from_bytes::<Arc<Tree>>(&damaged).ok().is_none_or(|it| at == 0 || to_bytes(&it) != bytes));
        }
    }
    assert!(from_bytes::<Arc<Tree>>(&[1, 2].repeat(1_000_000)).is_err());
}
