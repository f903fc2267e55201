//! Vector types. The headers make them unions whose members and alignment vary with the compiler.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use syn::Item;

const SCALARS: [(&str, usize); 11] = [
    ("char", 1),
    ("uchar", 1),
    ("short", 2),
    ("ushort", 2),
    ("half", 2),
    ("int", 4),
    ("uint", 4),
    ("float", 4),
    ("long", 8),
    ("ulong", 8),
    ("double", 8),
];

/// What stands for `item` if it belongs to a vector type: an aligned array, an alias, or nothing.
pub fn replacement(item: &Item) -> Option<TokenStream> {
    let ident = match item {
        Item::Union(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    let name = ident.to_string();
    let (scalar, size, rest) = SCALARS.iter().find_map(|&(scalar, size)| {
        let rest = name.strip_prefix("cl_")?.strip_prefix(scalar)?;
        rest.starts_with(|c: char| c.is_ascii_digit()).then_some((scalar, size, rest))
    })?;
    Some(match (item, rest.parse::<usize>()) {
        (Item::Type(_), _) => quote!(#item),
        (_, Ok(lanes)) => {
            let scalar = format_ident!("cl_{scalar}");
            let [lanes, align] = [lanes, lanes * size].map(Literal::usize_unsuffixed);
            quote! {
                #[repr(C, align(#align))]
                #[derive(Clone, Copy, Debug, Default, PartialEq)]
                pub struct #ident { pub s: [#scalar; #lanes] }
            }
        }
        (_, Err(_)) => quote!(),
    })
}
