//! The usual ways to be packed. Each names every field and variant, so that the compiler notices a new one.

/// `packed!(Name { a, b })`, `packed!(Name(a))` or `packed!(enum Name { A, B(a, b), C { c } })`.
#[macro_export]
macro_rules! packed {
    (enum $name:ident { $($variant:ident $(($($item:ident),*))? $({$($field:ident),*})?),* $(,)? }) => {
        const _: () = {
            enum Tag { $($variant),* }

            impl $crate::Pack for $name {
                fn pack(&self, packer: &mut $crate::Packer) {
                    match self {
                        $(Self::$variant $(($($item),*))? $({$($field),*})? => {
                            packer.number(Tag::$variant as u64);
                            $($(packer.put($item);)*)?
                            $($(packer.put($field);)*)?
                        })*
                    }
                }

                fn unpack(unpacker: &mut $crate::Unpacker) -> $crate::Result<Self> {
                    let tag = unpacker.number()?;
                    $(if tag == Tag::$variant as u64 {
                        $($(let $item = unpacker.take()?;)*)?
                        $($(let $field = unpacker.take()?;)*)?
                        return Ok(Self::$variant $(($($item),*))? $({$($field),*})?);
                    })*
                    Err($crate::Damaged)
                }
            }
        };
    };
    ($name:ident $(($($item:ident),*))? $({$($field:ident),* $(,)?})?) => {
        impl $crate::Pack for $name {
            fn pack(&self, packer: &mut $crate::Packer) {
                let Self $(($($item),*))? $({$($field),*})? = self;
                $($(packer.put($item);)*)?
                $($(packer.put($field);)*)?
            }

            fn unpack(unpacker: &mut $crate::Unpacker) -> $crate::Result<Self> {
                $($(let $item = unpacker.take()?;)*)?
                $($(let $field = unpacker.take()?;)*)?
                Ok(Self $(($($item),*))? $({$($field),*})?)
            }
        }
    };
}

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
