//! Numbers, containers and pointers.

use crate::{Damaged, Pack, Packer, Result, Unpacker, plain};
use smallvec::{Array, SmallVec};
use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

plain!(bool, f64, i64, u128, String);

/// Implements `Pack` by two expressions.
macro_rules! by {
    ($([$($generics:tt)*] $name:ty, |$value:ident, $packer:ident| $pack:expr, |$unpacker:ident| $unpack:expr;)*) => {$(
        impl<$($generics)*> Pack for $name {
            #[inline]
            fn pack(&self, $packer: &mut Packer) {
                let $value = self;
                $pack
            }

            #[inline]
            fn unpack($unpacker: &mut Unpacker) -> Result<Self> {
                $unpack
            }
        }
    )*};
}

by! {
    [] u32, |it, to| to.number((*it).into()), |from| from.number()?.try_into().map_err(|_| Damaged);
    [] u64, |it, to| to.number(*it), |from| from.number();
    [] usize, |it, to| to.number(*it as u64), |from| from.number()?.try_into().map_err(|_| Damaged);
    [T: Pack] Box<T>, |it, to| to.put(&**it), |from| from.take().map(Box::new);
    [T: Pack] Vec<T>, |it, to| slice(it, to), |from| T::unpack_all(from.take()?, from);
    [A: Array<Item: Pack>] SmallVec<A>, |it, to| slice(it, to), |from| from.take().map(SmallVec::from_vec);
    [T: Pack] Range<T>, |it, to| pair(&it.start, &it.end, to), |from| Ok(from.take()?..from.take()?);
    [A: Pack, B: Pack] (A, B), |it, to| pair(&it.0, &it.1, to), |from| Ok((from.take()?, from.take()?));
    [A: Pack, B: Pack, C: Pack] (A, B, C),
        |it, to| { pair(&it.0, &it.1, to); to.put(&it.2) },
        |from| Ok((from.take()?, from.take()?, from.take()?));
    [T: Pack] Option<T>,
        |it, to| { to.put(&it.is_some()); it.iter().for_each(|item| to.put(item)) },
        |from| from.take::<bool>()?.then(|| from.take()).transpose();
    [T: Pack, const N: usize] [T; N],
        |it, to| T::pack_all(it, to),
        |from| T::unpack_all(N, from)?.try_into().map_err(|_| Damaged);
    [T: Pack] VecDeque<T>,
        |it, to| { to.put(&it.len()); it.iter().for_each(|item| to.put(item)) },
        |from| from.take::<Vec<T>>().map(VecDeque::from);
    [K: Pack + Ord, V: Pack] BTreeMap<K, V>,
        |it, to| { to.put(&it.len()); it.iter().for_each(|(key, value)| pair(key, value, to)) },
        |from| from.take::<Vec<(K, V)>>().map(BTreeMap::from_iter);
    [T: Pack + 'static] triomphe::Arc<T>,
        |it, to| to.shared(it, &**it, it.is_unique()),
        |from| from.shared(triomphe::Arc::new);
    [] std::sync::Arc<Path>,
        |it, to| slice(it.as_os_str().as_bytes(), to),
        |from| Ok(Path::new(OsStr::from_bytes(&from.take::<Vec<u8>>()?)).into());
}

fn slice<T: Pack>(items: &[T], packer: &mut Packer) {
    packer.put(&items.len());
    T::pack_all(items, packer);
}

fn pair(first: &impl Pack, second: &impl Pack, packer: &mut Packer) {
    packer.put(first);
    packer.put(second);
}

impl Pack for u8 {
    fn pack(&self, packer: &mut Packer) {
        packer.raw(&[*self]);
    }

    fn unpack(unpacker: &mut Unpacker) -> Result<Self> {
        Ok(unpacker.raw(1)?[0])
    }

    fn pack_all(items: &[Self], packer: &mut Packer) {
        packer.raw(items);
    }

    fn unpack_all(count: usize, unpacker: &mut Unpacker) -> Result<Vec<Self>> {
        unpacker.raw(count).map(<[u8]>::to_vec)
    }
}
