//! `epoll`, level-triggered and edge-triggered.

use super::Kernel;
use super::arguments::{low, pack, pack_values};
use super::poll::{ERR, HUP};
use crate::descriptors::{O_CLOEXEC, Open};
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{InodeId, Kind};
use crate::special::{Interest, Special};
use anabranch_expr::Width;
use anabranch_ir::Bits;
use anabranch_machine::{Bytes, Value};
use linux_raw_sys::general::{EPOLL_CTL_ADD, EPOLL_CTL_DEL, EPOLL_CTL_MOD, EPOLLET, EPOLLONESHOT};

impl Kernel<'_, '_> {
    pub(super) fn epoll_create(&mut self, size: Option<&Value>, flags: &Value) -> Result<u64> {
        if let Some(size) = size {
            require(!self.is_below(&low(size), 1)? && self.is_below(&low(size), 1 << 31)?, Errno::EINVAL)?;
        }
        let flags = self.flags(flags, O_CLOEXEC)?;
        self.open_special(Special::Epoll(Vec::new()), flags)
    }

    /// An interest ends when the last descriptor of its open file is closed.
    fn open_of(&self, interest: &Interest) -> Option<&Open> {
        self.system.opens().find(|open| (open.id, open.inode) == (interest.open, interest.inode))
    }

    fn interests(&mut self, fd: &Value) -> Result<(InodeId, Vec<Interest>)> {
        let inode = self.opened(fd)?.inode;
        let Some(Special::Epoll(interests)) = self.system.special(inode) else { return Err(Errno::EINVAL.into()) };
        Ok((inode, interests.iter().filter(|it| self.open_of(it).is_some()).cloned().collect()))
    }

    /// The events that are to be reported.
    pub(super) fn news_of(&self, interest: &Interest) -> u32 {
        let events = self.open_of(interest).map_or(0, |open| self.events(open)) & interest.events;
        if interest.events & EPOLLET == 0 || interest.has_news || events & !interest.reported != 0 { events } else { 0 }
    }

    pub(super) fn epoll_ctl(&mut self, epoll: &Value, operation: &Value, fd: &Value, event: &Value) -> Result<u64> {
        let ((inode, mut interests), (descriptor, _), open) =
            (self.interests(epoll)?, self.descriptor(fd)?, self.opened(fd)?);
        let operation = self.among(operation, &[EPOLL_CTL_ADD, EPOLL_CTL_DEL, EPOLL_CTL_MOD])?.ok_or(Errno::EINVAL)?;
        match &self.system.files.get(open.inode).kind {
            _ if open.inode == inode => return Err(Errno::EINVAL.into()),
            Kind::Special(Special::Epoll(inner))
                if inner.iter().any(|it| matches!(self.system.special(it.inode), Some(Special::Epoll(_)))) =>
            {
                return unsupported("an epoll within an epoll within an epoll");
            }
            kind => require(kind.is_stream(), Errno::EPERM)?,
        }
        let known = interests.iter().position(|it| (it.descriptor, it.open) == (descriptor, open.id));
        require(known.is_none() || operation != EPOLL_CTL_ADD, Errno::EEXIST)?;
        require(known.is_some() || operation == EPOLL_CTL_ADD, Errno::ENOENT)?;
        known.into_iter().for_each(|index| drop(interests.remove(index)));
        if operation != EPOLL_CTL_DEL {
            require(!self.is_null(event)?, Errno::EFAULT)?;
            let events = self.machine.load(event, Bits(32))?.resize(Width::W32, Width::W64);
            let (events, data) =
                (self.int(&events)? | ERR | HUP, self.machine.load(&event.offset(&4.into()), Bits::ADDRESS)?);
            interests.push(Interest {
                descriptor,
                open: open.id,
                inode: open.inode,
                events,
                data,
                has_news: true,
                reported: 0,
            });
        }
        self.set_special(inode, Special::Epoll(interests));
        Ok(0)
    }

    pub(super) fn epoll_wait(
        &mut self,
        epoll: &Value,
        (events, most): (&Value, &Value),
        timeout: &Value,
        mask: &Value,
    ) -> Result<u64> {
        let ((inode, mut interests), most) = (self.interests(epoll)?, self.int(most)? as i32);
        require(most > 0, Errno::EINVAL)?;
        self.timeout(&Value::ZERO, mask)?;
        let timeout = self.milliseconds(timeout)?;
        let news: Vec<_> = interests
            .iter()
            .map(|it| self.news_of(it))
            .enumerate()
            .filter(|it| it.1 != 0)
            .take(most as usize)
            .collect();
        if news.is_empty() {
            let watched: Vec<_> = interests.iter().filter_map(|it| self.open_of(it)).cloned().collect();
            return self.idle(&watched, timeout).map(|()| 0);
        }
        let mut bytes = Bytes::default();
        for &(index, news) in &news {
            let interest = &mut interests[index];
            bytes.append(&pack(&[news.into()]).slice(0..4));
            bytes.append(&pack_values(std::slice::from_ref(&interest.data)));
            (interest.has_news, interest.reported) = (false, news);
            interest.events = if interest.events & EPOLLONESHOT == 0 { interest.events } else { 0 };
        }
        self.put(events, &bytes)?;
        // Those that were left out for lack of room come first next time.
        interests.rotate_left(news.last().map_or(0, |it| it.0 + 1) * usize::from(news.len() == most as usize));
        self.set_special(inode, Special::Epoll(interests));
        Ok(news.len() as u64)
    }
}
