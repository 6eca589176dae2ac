//! musl's mathematical functions never set `errno`, and glibc's do. Each is compiled again inside `guest/libm/errno.c`.

use crate::{error::Result, musl::Musl, tools};
use std::path::{Path, PathBuf};

/// The shape of their parameters, whether a result of zero can be an underflow, and the functions for `double`.
const FUNCTIONS: [(&str, bool, &[&str]); 7] = [
    ("UNARY", false, &["acos", "asin", "acosh", "atanh", "cos", "sin", "tan", "cosh", "sinh", "expm1", "lgamma"]),
    ("UNARY", false, &["log", "log2", "log10", "log1p"]),
    ("UNARY", true, &["exp", "exp2", "tgamma"]),
    ("BINARY", false, &["fmod", "remainder", "hypot", "fdim"]),
    ("STEPS", false, &["nextafter"]),
    ("BINARY", true, &["pow", "atan2"]),
    ("SCALING", true, &["ldexp", "scalbn"]),
];
const TYPES: [(&str, &str); 3] = [("", "double"), ("f", "float"), ("l", "long double")];

/// Returns the objects. `work` holds the files of `guest/`.
pub fn with_errno(musl: &Musl, work: &Path) -> Result<Vec<PathBuf>> {
    let mut wanted = Vec::new();
    for (shape, underflows, names) in FUNCTIONS {
        let typed = names.iter().flat_map(|name| TYPES.map(|(suffix, ty)| (format!("{name}{suffix}"), ty)));
        wanted.extend(typed.map(|(name, ty)| (name, ty, shape, underflows)));
    }
    tools::in_parallel(&wanted, |(name, ty, shape, underflows)| {
        let (source, object) = (musl.source(format!("src/math/{name}.c")), work.join(format!("errno.{name}.o")));
        let mut clang = musl.compiler()?;
        clang.current_dir(work).args(["-iquote", ".", "-include"]).arg(source).arg(format!("-D{name}=__plain_{name}"));
        clang.args([format!("-DNAME=\"{name}\""), format!("-DPLAIN=__plain_{name}"), format!("-DTYPE={ty}")]);
        clang.args([format!("-D{shape}"), format!("-DUNDERFLOWS={}", u8::from(*underflows))]);
        tools::run_step("building the runtime", clang.arg("libm/errno.c").arg("-o").arg(&object)).map(|_| object)
    })
}
