//! What every machine has and the engine's lacks. A call that needs it fails, as it does in the replay sandbox, and the
//! run is incomplete. The path goes on, so that the test covers the failure, but a bug on it need not be the program's.

use super::Kernel;
use crate::files::InodeId;
use anabranch_machine::{Fixed, Reason, Value};

/// These exist everywhere, with much inside them.
const FULL_FOLDERS: [&str; 7] = ["/bin", "/dev", "/proc", "/sbin", "/sys", "/usr/bin", "/usr/sbin"];
/// These exist everywhere, and what is inside them differs from machine to machine.
const FOLDERS: [&str; 5] = ["/lib", "/usr", "/usr/lib", "/var", "/var/tmp"];

/// A machine without control groups or SELinux lacks these too. Libraries look there as they start.
const OPTIONAL: [&str; 3] = ["/proc/self/cgroup", "/sys/fs/cgroup", "/sys/fs/selinux"];

/// A name that does not depend on the input.
pub fn text_of(name: &[Value]) -> Option<String> {
    let bytes: Option<Vec<u8>> = name.iter().map(|byte| byte.as_concrete().map(|byte| byte as u8)).collect();
    bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

impl Kernel<'_, '_> {
    pub(super) fn leave_model(&mut self, lacking: impl Into<String>) {
        self.machine.solver.leave_out(Reason::Unsupported, lacking);
        self.machine.solver.path.has_left_model = true;
    }

    /// For a path whose first name is not in `folder`.
    pub(super) fn note_missing(&mut self, folder: InodeId, rest: &[Value]) {
        let files = &self.system.files;
        let (Some(rest), false) = (text_of(rest), folder == files.descriptor_folder) else { return };
        let Some(above) = files.path_of(folder).and_then(|path| text_of(&path)) else { return };
        let path = std::path::Path::new(&above).join(rest);
        let is_everywhere = FULL_FOLDERS.iter().any(|it| path.starts_with(it)) && !path.starts_with("/dev/shm")
            || FOLDERS.iter().any(|it| path == std::path::Path::new(it));
        if OPTIONAL.iter().any(|it| path.starts_with(it)) {
            self.machine.rely_on(Fixed::Machine);
        } else if is_everywhere {
            self.leave_model(format!("a use of {}, which the engine's machine lacks", path.display()));
        }
    }
}
