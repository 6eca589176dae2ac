//! `#[derive(Pack)]`, which writes the fields in their order, after the variant's number if the type is an enum.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

use proc_macro::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Fields, parse_macro_input};

#[proc_macro_derive(Pack)]
pub fn derive_pack(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let (arms, unpack) = match &input.data {
        Data::Struct(data) => {
            let value = unpack_fields(quote!(Self), &data.fields);
            (pack_fields(quote!(Self), &data.fields, None).into_token_stream(), quote!(Ok(#value)))
        }
        Data::Enum(data) => {
            let variants = || (0u64..).zip(&data.variants).map(|(tag, it)| (tag, &it.ident, &it.fields));
            let arms = variants().map(|(tag, name, fields)| pack_fields(quote!(Self::#name), fields, Some(tag)));
            let values = variants().map(|(tag, name, fields)| {
                let value = unpack_fields(quote!(Self::#name), fields);
                quote!(#tag => Ok(#value),)
            });
            (quote!(#(#arms)*), quote!(match unpacker.number()? { #(#values)* _ => Err(::anabranch_pack::Damaged) }))
        }
        Data::Union(_) => return syn::Error::new_spanned(input, "a union cannot be packed").to_compile_error().into(),
    };
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    quote! {
        impl #parameters ::anabranch_pack::Pack for #name #arguments #bounds {
            fn pack(&self, packer: &mut ::anabranch_pack::Packer) {
                match self { #arms }
            }

            fn unpack(unpacker: &mut ::anabranch_pack::Unpacker) -> ::anabranch_pack::Result<Self> {
                #unpack
            }
        }
    }
    .into()
}

/// The arm of a `match` that writes one variant.
fn pack_fields(path: impl ToTokens, fields: &Fields, tag: Option<u64>) -> impl ToTokens {
    let (members, tag) = (fields.members(), tag.into_iter());
    let values: Vec<_> = (0..fields.len()).map(|index| format_ident!("field{index}")).collect();
    quote!(#path { #(#members: #values),* } => { #(packer.number(#tag);)* #(packer.put(#values);)* })
}

/// The expression that reads one variant.
fn unpack_fields(path: impl ToTokens, fields: &Fields) -> impl ToTokens {
    let members = fields.members();
    quote!(#path { #(#members: unpacker.take()?),* })
}
