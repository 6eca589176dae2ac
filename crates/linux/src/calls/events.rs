//! The files of `eventfd` and `timerfd`, each of which is read as one number.

use super::Kernel;
use super::arguments::{low, pack};
use super::poll::{IN, OUT, when};
use super::time::SECOND;
use crate::descriptors::{O_CLOEXEC, O_NONBLOCK, O_RDWR, Open};
use crate::errno::{Errno, Failure, Result, require};
use crate::files::{InodeId, Kind, Volume};
use crate::special::Special;
use anabranch_machine::{Bytes, Value};

pub fn would_block<T>(open: &Open) -> Result<T> {
    require(open.flags & O_NONBLOCK == 0, Errno::EAGAIN).and(Err(Failure::WouldBlock))
}

impl Kernel<'_, '_> {
    pub(super) fn open_special(&mut self, special: Special, flags: u32) -> Result<u64> {
        let (number, watches) = (self.system.lowest_free(0)?, !matches!(special, Special::Counter { .. }));
        let inode = self.files_mut().add(Volume::Nameless, Kind::Special(special), 0o600.into());
        let still_open: Vec<_> = self.system.watchers.iter().copied().filter(|&it| self.system.is_open(it)).collect();
        self.system_mut().watchers = still_open.into_iter().chain(watches.then_some(inode)).collect();
        self.system_mut().open(number, inode, O_RDWR | flags);
        Ok(number as u64)
    }

    pub(super) fn set_special(&mut self, inode: InodeId, special: Special) {
        self.system_mut().files.get_mut(inode).kind = Kind::Special(special);
    }

    pub(super) fn special_events(&self, special: &Special) -> u32 {
        match special {
            Special::Counter { value, .. } => when(*value > 0, IN & 1) | when(*value < u64::MAX - 1, OUT & 4),
            Special::Timer { due, .. } => when(due.is_some_and(|due| due <= self.system.elapsed), IN & 1),
            Special::Epoll(interests) => when(interests.iter().any(|it| self.news_of(it) != 0), IN),
            Special::Inotify(inotify) => when(!inotify.queue.is_empty(), IN),
        }
    }

    pub(super) fn eventfd(&mut self, value: &Value, flags: &Value) -> Result<u64> {
        const EFD_SEMAPHORE: u32 = 1;
        let (value, flags) = (self.int(value)?.into(), self.flags(flags, EFD_SEMAPHORE | O_CLOEXEC | O_NONBLOCK)?);
        self.open_special(Special::Counter { value, is_semaphore: flags & EFD_SEMAPHORE != 0 }, flags & !EFD_SEMAPHORE)
    }

    pub(super) fn read_special(&mut self, open: &Open, special: Special, buffers: &[(Value, Value)]) -> Result<u64> {
        let now = self.system.elapsed;
        let (number, after) = match special {
            Special::Inotify(inotify) => return self.read_notices(open, inotify, buffers),
            Special::Epoll(_) => return Err(Errno::EINVAL.into()),
            Special::Counter { value, is_semaphore } => {
                let taken = if is_semaphore { value.min(1) } else { value };
                (taken, Special::Counter { value: value - taken, is_semaphore })
            }
            Special::Timer { due, interval, is_of_real_time } => {
                let count = due
                    .and_then(|due| now.checked_sub(due))
                    .map_or(0, |late| 1 + late.checked_div(interval).unwrap_or(0));
                (
                    count,
                    Special::Timer {
                        due: due.filter(|_| interval > 0).map(|due| due.saturating_add(count * interval)),
                        interval,
                        is_of_real_time,
                    },
                )
            }
        };
        let (lengths, total) = self.portions(buffers, &8.into())?;
        require(total == 8, Errno::EINVAL)?;
        if number == 0 {
            return would_block(open);
        }
        self.scatter(buffers, lengths, &pack(&[number]))?;
        if let Special::Timer { .. } = after {
            self.system_mut().announce(open.inode);
        }
        self.set_special(open.inode, after);
        Ok(8)
    }

    pub(super) fn write_special(&mut self, open: &Open, special: Special, bytes: &Bytes) -> Result<u64> {
        let (Special::Counter { value, is_semaphore }, 8..) = (special, bytes.len()) else {
            return Err(Errno::EINVAL.into());
        };
        let added = Some(self.long(&bytes.read(0, 8))?).filter(|&it| it != u64::MAX).ok_or(Errno::EINVAL)?;
        let Some(value) = value.checked_add(added).filter(|&it| it != u64::MAX) else { return would_block(open) };
        self.set_special(open.inode, Special::Counter { value, is_semaphore });
        self.system_mut().announce(open.inode);
        Ok(8)
    }

    pub(super) fn timerfd_create(&mut self, clock: &Value, flags: &Value) -> Result<u64> {
        let flags = self.flags(flags, O_CLOEXEC | O_NONBLOCK)?;
        // These are CLOCK_REALTIME, CLOCK_MONOTONIC and CLOCK_BOOTTIME.
        let clock = self.among(&low(clock), &[0, 1, 7])?.ok_or(Errno::EINVAL)?;
        self.machine.rely_on(anabranch_machine::Fixed::Clock);
        self.open_special(Special::Timer { due: None, interval: 0, is_of_real_time: clock == 0 }, flags)
    }

    pub(super) fn timerfd_gettime(&mut self, fd: &Value, place: &Value) -> Result<u64> {
        let (inode, now) = (self.opened(fd)?.inode, self.system.elapsed);
        let Some(&Special::Timer { due, interval, .. }) = self.system.special(inode) else {
            return Err(Errno::EINVAL.into());
        };
        let left = due.map_or(0, |due| {
            if due > now { due - now } else { (now - due).checked_rem(interval).map_or(0, |past| interval - past) }
        });
        self.put(place, &pack([interval, left].map(|time| [time / SECOND, time % SECOND]).as_flattened()))
    }

    pub(super) fn timerfd_settime(&mut self, fd: &Value, flags: &Value, new: &Value, old: &Value) -> Result<u64> {
        const TFD_TIMER_ABSTIME: u32 = 1;
        let (inode, flags) = (self.opened(fd)?.inode, self.flags(flags, 3)?);
        let Some(&Special::Timer { is_of_real_time, .. }) = self.system.special(inode) else {
            return Err(Errno::EINVAL.into());
        };
        let (interval, time) = (self.nanoseconds(new, 0, 1)?, self.nanoseconds(new, 2, 1)?);
        let clock = (flags & TFD_TIMER_ABSTIME != 0).then_some(is_of_real_time);
        let due = (time > 0).then(|| self.moment(&new.offset(&16.into()), clock)).transpose()?;
        if !self.is_null(old)? {
            self.timerfd_gettime(fd, old)?;
        }
        self.set_special(inode, Special::Timer { due, interval, is_of_real_time });
        self.system_mut().announce(inode);
        Ok(0)
    }
}
