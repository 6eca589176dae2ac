//! How QuickJS is built.

use super::JavaScript;
use crate::language::Recipe;
use anabranch_toolchain::{error::Result, upstream::Source};
use std::path::{Path, PathBuf};

const QUICKJS: Source = Source {
    name: "quickjs",
    release: "trixie",
    url: "https://bellard.org/quickjs/quickjs-2025-04-26.tar.xz",
    sha256: "2f20074c25166ef6f781f381c50d57b502cb85d470d639abccebbef7954c83bf",
    repacked: Some("ec81da5b3249ed648dbc7df4a1654988910e66a118d9b71cb63534216efcfbbe"),
};

impl Recipe for JavaScript {
    fn title(&self) -> &'static str {
        "JavaScript"
    }

    fn folder(&self) -> &'static str {
        "javascript"
    }

    fn upstream(&self) -> Vec<&'static Source> {
        vec![&QUICKJS]
    }

    fn lay_out(&self, tree: &Path) -> Result<()> {
        QUICKJS.unpack(tree, &["*.[ch]"])
    }

    fn sources(&self, _: &Path) -> Result<Vec<PathBuf>> {
        Ok(["quickjs.c", "quickjs-libc.c", "libregexp.c", "libunicode.c", "cutils.c", "dtoa.c"]
            .map(PathBuf::from)
            .into())
    }

    fn flags(&self, _: &Path) -> Vec<String> {
        let one_frame = ["-Xclang", "-default-function-attr", "-Xclang", "anabranch-one-frame"];
        ["-I.", "-D_GNU_SOURCE", "-DCONFIG_VERSION=\"2025-04-26\""]
            .into_iter()
            .chain(one_frame)
            .map(String::from)
            .collect()
    }
}
