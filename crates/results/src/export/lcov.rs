//! The tracefile of LCOV. A line's count is 1 if any test covers it.

use crate::{Details, SourceFile};

pub fn lcov(details: &Details) -> String {
    let record = |SourceFile { path, lines, .. }: &SourceFile| {
        let counts: String =
            lines.iter().map(|it| format!("DA:{},{}\n", it.line, u8::from(it.reached.is_some()))).collect();
        let (found, hit) = (lines.len(), lines.iter().filter(|it| it.reached.is_some()).count());
        let path = path.to_string_lossy().replace(char::is_control, "?");
        format!("TN:\nSF:{path}\n{counts}LF:{found}\nLH:{hit}\nend_of_record\n")
    };
    details.files.iter().map(record).collect()
}
