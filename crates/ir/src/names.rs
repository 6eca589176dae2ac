//! The linker's names of C++ and Rust, as the source has them.

use cpp_demangle::{DemangleOptions, Symbol};

/// `None` for a name that is not mangled. A name in C++ loses its parameters and its template arguments, which for
/// one function of a container can fill a screen.
pub fn demangle(name: &str) -> Option<String> {
    // Rust's older scheme looks like that of C++, and ends with a hash.
    let has_hash = name.rfind("17h").is_some_and(|at| name.as_bytes().get(at + 19) == Some(&b'E'));
    if (name.starts_with("_R") || has_hash)
        && let Ok(name) = rustc_demangle::try_demangle(name)
    {
        return Some(format!("{name:#}"));
    }
    let symbol = Symbol::new(name.as_bytes()).ok().filter(|_| name.starts_with("_Z"))?;
    let whole = symbol.demangle_with_options(&DemangleOptions::new().no_params().no_return_type()).ok()?;
    Some(shortened(&whole).replace("std::__1::", "std::"))
}

/// Drops template arguments and ABI tags.
fn shortened(mut rest: &str) -> String {
    const OPERATORS: [&str; 11] = ["<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"];
    let (mut short, mut depth) = (String::new(), 0u32);
    while let Some(first) = rest.chars().next() {
        let operator = rest.strip_prefix("operator").and_then(|tail| OPERATORS.iter().find(|&it| tail.starts_with(it)));
        let tag = rest.strip_prefix("[abi:").and_then(|_| rest.find(']'));
        let length = operator.map(|it| "operator".len() + it.len()).or(tag.map(|end| end + 1));
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(first.len_utf8()));
        match token {
            "<" => depth += 1,
            ">" => depth = depth.saturating_sub(1),
            _ if depth == 0 && tag.is_none() => short.push_str(token),
            _ => {}
        }
    }
    short.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_as_in_the_source() {
        for (mangled, plain) in [
            ("_ZNSt3__16vectorIiNS_9allocatorIiEEE2atB8ne190107Em", "std::vector::at"),
            ("_ZNSt3__113basic_ostreamIcNS_11char_traitsIcEEElsEi", "std::basic_ostream::operator<<"),
            ("_ZN4shop4CartltERKS0_", "shop::Cart::operator<"),
            ("_ZN3BoxIiED2Ev", "Box::~Box"),
            ("_Znwm", "operator new"),
            ("_ZN4core9panicking5panic17h0123456789abcdefE", "core::panicking::panic"),
            ("_RNvCs1234_4shop5total", "shop::total"),
        ] {
            assert_eq!(demangle(mangled).as_deref(), Some(plain));
        }
        assert_eq!(["main", "f", "_Z", "_Unwind_Resume"].map(demangle), [const { None }; 4]);
    }
}
