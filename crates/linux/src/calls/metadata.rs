//! Changes to a file's mode, owner and times. None forks over the new value.

use super::arguments::{low, masked, wide};
use super::identity::USER;
use super::{AT_EMPTY_PATH, AT_SYMLINK_NOFOLLOW, Kernel};
use crate::errno::{Errno, Result, require};
use crate::files::{InodeId, Kind, Time};
use anabranch_expr::Expr;
use anabranch_machine::{Value, word};

/// A mode after a write or a change of owner: without set-user-id, and without set-group-id if the group may execute.
pub fn without_privileges(mode: &Value) -> Value {
    let group_executes = wide(&masked(mode, 0o010)).equals(&word(0o010));
    wide(mode).and(&Expr::ite(&group_executes, &word(0o1777), &word(0o3777))).into()
}

impl Kernel<'_, '_> {
    /// The file of an `*at` call that takes flags.
    pub(super) fn target(&mut self, folder: &Value, path: &Value, flags: &Value) -> Result<InodeId> {
        let flags = self.flags(flags, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW)?;
        self.existing(folder, path, flags)
    }

    fn changeable(&self, inode: InodeId) -> Result<()> {
        require(!self.system.files.get(inode).is_read_only(), Errno::EROFS)
    }

    pub(super) fn chmod(&mut self, inode: InodeId, mode: &Value) -> Result<u64> {
        self.changeable(inode)?;
        require(!matches!(self.system.files.get(inode).kind, Kind::Symlink(_)), Errno::EOPNOTSUPP)?;
        self.files_mut().change(inode).mode = self.kept(&masked(mode, 0o7777))?;
        Ok(0)
    }

    pub(super) fn umask(&mut self, mask: &Value) -> Result<Value> {
        let mask = self.kept(&masked(mask, 0o777))?;
        Ok(std::mem::replace(&mut self.system_mut().attributes.umask, mask))
    }

    /// Checks that each id is the user's own or -1. As in a user namespace, no other exists.
    pub(super) fn own_ids(&mut self, ids: &[&Value]) -> Result<u64> {
        let is_own = |id: &&Value| wide(&low(id)).equals(&word(USER)).or(&wide(&low(id)).equals(&word(0xffff_ffff)));
        let all = ids.iter().map(is_own).fold(Expr::bool(true), |all, own| all.and(&own));
        require(self.decide(&all)?, Errno::EINVAL).map(|()| 0)
    }

    pub(super) fn chown(&mut self, id: InodeId, user: &Value, group: &Value) -> Result<u64> {
        self.changeable(id)?;
        self.own_ids(&[user, group])?;
        let inode = self.files_mut().change(id);
        if !matches!(inode.kind, Kind::Directory(_)) {
            inode.mode = without_privileges(&inode.mode);
        }
        Ok(0)
    }

    /// What the `index`th of two `timespec`s asks for: a time, or `None` to leave it.
    fn new_time(&mut self, times: &Value, index: u64) -> Result<Option<Time>> {
        const UTIME_NOW: u64 = (1 << 30) - 1;
        const UTIME_OMIT: u64 = (1 << 30) - 2;
        let now = Time { seconds: self.current_second(), nanoseconds: Value::ZERO };
        if self.is_null(times)? {
            return Ok(Some(now));
        }
        let nanoseconds = self.field(times, 2 * index + 1)?;
        if self.decide(&wide(&nanoseconds).equals(&word(UTIME_OMIT)))? {
            return Ok(None);
        }
        if self.decide(&wide(&nanoseconds).equals(&word(UTIME_NOW)))? {
            return Ok(Some(now));
        }
        let seconds = self.field(times, 2 * index)?;
        Ok(Some(Time { seconds: self.kept(&seconds)?, nanoseconds }))
    }

    pub(super) fn utimens_at(&mut self, folder: &Value, path: &Value, times: &Value, flags: &Value) -> Result<u64> {
        let (accessed, modified) = (self.new_time(times, 0)?, self.new_time(times, 1)?);
        if accessed.is_none() && modified.is_none() {
            return Ok(0);
        }
        let id = match self.is_null(path)? {
            true => self.flags(flags, 0).and_then(|_| self.opened(folder))?.inode,
            false => self.target(folder, path, flags)?,
        };
        for time in accessed.iter().chain(&modified) {
            require(self.is_below(&time.nanoseconds, super::time::SECOND)?, Errno::EINVAL)?;
        }
        self.changeable(id)?;
        let inode = self.files_mut().change(id);
        inode.accessed = accessed.unwrap_or_else(|| inode.accessed.clone());
        inode.modified = modified.unwrap_or_else(|| inode.modified.clone());
        Ok(0)
    }
}
