//! Packs a type through serde.

/// For types that share nothing, and have serde's traits.
#[macro_export]
macro_rules! plain {
    ($($name:ty),*) => {$(
        impl $crate::Pack for $name {
            #[inline]
            fn pack(&self, packer: &mut $crate::Packer) {
                packer.plain(self);
            }

            #[inline]
            fn unpack(unpacker: &mut $crate::Unpacker) -> $crate::Result<Self> {
                unpacker.plain()
            }
        }
    )*};
}
