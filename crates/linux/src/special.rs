//! The files that have no name and no contents: those of eventfd, timerfd, epoll and inotify, and the two ends of a
//! pseudo-terminal.

use crate::descriptors::OpenId;
use crate::files::{InodeId, Kind, Name};
use crate::state::System;
use anabranch_machine::Value;
use anabranch_pack::Pack;
use std::collections::VecDeque;

#[derive(Clone, PartialEq, Pack)]
pub enum Special {
    Counter {
        value: u64,
        is_semaphore: bool,
    },
    /// `due` is a value of `elapsed`. One in the past has expired, and was not read yet.
    Timer {
        due: Option<u64>,
        interval: u64,
        is_of_real_time: bool,
    },
    Epoll(Vec<Interest>),
    Inotify(Inotify),
}

#[derive(Clone, PartialEq, Pack)]
pub struct Interest {
    pub descriptor: usize,
    pub open: OpenId,
    pub inode: InodeId,
    pub events: u32,
    pub data: Value,
    /// For one that is edge-triggered: whether the file has had news since it was reported, and with which events that was.
    pub has_news: bool,
    pub reported: u32,
}

#[derive(Clone, Default, PartialEq, Pack)]
pub struct Inotify {
    /// Each with its number and its mask.
    pub watches: Vec<(u32, InodeId, u32)>,
    pub made: u32,
    pub renames: u32,
    pub queue: VecDeque<Notice>,
}

#[derive(Clone, PartialEq, Pack)]
pub struct Notice {
    pub watch: u32,
    pub mask: u32,
    pub cookie: u32,
    pub name: Name,
}

#[derive(Clone, PartialEq, Pack)]
pub struct Terminal {
    pub master: InodeId,
    pub slave: InodeId,
    /// What can be read from this end. For the slave in canonical mode, each part is a line.
    pub inbox: VecDeque<Name>,
    /// The master has these for both: its number, the line so far, the kernel's `struct termios` and the window's size.
    pub number: u32,
    pub line: Name,
    pub settings: Vec<u8>,
    pub size: Vec<u8>,
    pub is_locked: bool,
    pub was_opened: bool,
}

impl System {
    pub fn special(&self, inode: InodeId) -> Option<&Special> {
        if let Kind::Special(special) = &self.files.get(inode).kind { Some(special) } else { None }
    }

    pub fn special_mut(&mut self, inode: InodeId) -> Option<&mut Special> {
        if let Kind::Special(special) = &mut self.files.get_mut(inode).kind { Some(special) } else { None }
    }

    pub fn is_open(&self, inode: InodeId) -> bool {
        self.opens().any(|open| open.inode == inode)
    }

    /// When the next timerfd expires.
    pub fn next_timer_file(&self) -> Option<u64> {
        let due = |&inode: &InodeId| match self.special(inode)? {
            Special::Timer { due, .. } => due.filter(|&due| due > self.elapsed && self.is_open(inode)),
            _ => None,
        };
        self.watchers.iter().filter_map(due).min()
    }

    /// Tells each epoll that something has arrived at a file.
    pub fn announce(&mut self, inode: InodeId) {
        for watcher in self.watchers.clone() {
            if let Some(Special::Epoll(interests)) = self.special_mut(watcher) {
                interests.iter_mut().filter(|it| it.inode == inode).for_each(|it| it.has_news = true);
            }
        }
    }
}
