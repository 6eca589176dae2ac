//! Pseudo-terminals, with the line discipline's lines, echo and translation of line ends. Editing and the keys for signals
//! are not modelled.

use super::Kernel;
use super::absent::text_of;
use super::arguments::pack;
use super::events::would_block;
use super::poll::{HUP, IN, OUT, when};
use crate::descriptors::Open;
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{InodeId, Kind, Name, Volume};
use crate::special::Terminal;
use anabranch_expr::Width;
use anabranch_ir::Bits;
use anabranch_machine::{Bytes, Fixed, Reason, Value};
use linux_raw_sys::general::{ECHO, ECHONL, ICANON, ICRNL, IGNCR, INLCR, ISIG, IXON, ONLCR, OPOST, VEOF, VMIN};

/// The unread bytes that surely fit.
const BUFFER: usize = 4095;
/// Linux's first flags for input, output, control and the line, and its control characters.
const FLAGS: [u32; 4] = [0x500, 0x5, 0xbf, 0x8a3b];
const CHARACTERS: [u8; 19] = [3, 28, 127, 21, 4, 0, 1, 0, 17, 19, 26, 0, 18, 15, 23, 22, 0, 0, 0];
const FIRST_CHARACTER: usize = 17;

impl Terminal {
    fn has(&self, word: usize, flags: u32) -> bool {
        u32::from_le_bytes(self.settings.as_chunks().0[word]) & flags != 0
    }

    fn character(&self, index: u32) -> u8 {
        self.settings[FIRST_CHARACTER + index as usize]
    }
}

impl Kernel<'_, '_> {
    fn terminal(&self, inode: InodeId) -> Result<Terminal> {
        if let Kind::Terminal(it) = &self.system.files.get(inode).kind {
            Ok((**it).clone())
        } else {
            Err(Errno::ENOTTY.into())
        }
    }

    fn set_terminal(&mut self, inode: InodeId, terminal: Terminal) {
        self.system_mut().files.get_mut(inode).kind = Kind::Terminal(terminal.into());
    }

    /// The end of a pseudo-terminal that a path names, if it is one of theirs.
    pub(super) fn open_terminal(&mut self, path: &[Value]) -> Result<Option<InodeId>> {
        let Some(name) = text_of(path).and_then(|it| Some(it.strip_prefix("/dev/pt")?.to_owned())) else {
            return Ok(None);
        };
        let is_master = |open: &Open| self.terminal(open.inode).ok().filter(|it| it.master == open.inode);
        let masters: Vec<_> = self.system.opens().filter_map(is_master).collect();
        if let Some(master) = masters.iter().find(|it| name == format!("s/{}", it.number)) {
            require(!master.is_locked, Errno::EIO)?;
            self.set_terminal(master.master, Terminal { was_opened: true, ..master.clone() });
            return Ok(Some(master.slave));
        }
        if name != "mx" {
            return Ok(None);
        }
        let number = (0..).find(|&number| masters.iter().all(|it| it.number != number)).unwrap_or(0);
        let [master, slave] = [0o666, 0o620]
            .map(|mode| self.files_mut().add(Volume::Nameless, Kind::File(Default::default()), mode.into()));
        let settings = [&FLAGS.map(u32::to_le_bytes).concat()[..], &[0], &CHARACTERS].concat();
        let (inbox, line, was_opened) = Default::default();
        let terminal =
            Terminal { master, slave, inbox, number, line, settings, size: vec![0; 8], is_locked: true, was_opened };
        [master, slave].into_iter().for_each(|end| self.set_terminal(end, terminal.clone()));
        self.machine.solver.path.fixed.insert(Fixed::Terminals);
        Ok(Some(master))
    }

    fn is_hung_up(&self, own: InodeId, terminal: &Terminal) -> bool {
        if own == terminal.master {
            terminal.was_opened && !self.system.is_open(terminal.slave)
        } else {
            !self.system.is_open(terminal.master)
        }
    }

    pub(super) fn terminal_events(&self, own: InodeId, terminal: &Terminal) -> u32 {
        let is_hung_up = self.is_hung_up(own, terminal);
        OUT | when(!terminal.inbox.is_empty() || is_hung_up && own == terminal.slave, IN) | when(is_hung_up, HUP)
    }

    pub(super) fn read_terminal(&mut self, open: &Open, buffers: &[(Value, Value)]) -> Result<u64> {
        let mut own = self.terminal(open.inode)?;
        let (master, is_slave) = (self.terminal(own.master)?, open.inode == own.slave);
        if self.is_hung_up(open.inode, &own) && (is_slave || own.inbox.is_empty()) {
            return require(is_slave, Errno::EIO).map(|()| 0);
        }
        let is_by_lines = is_slave && master.has(3, ICANON);
        if is_slave && !is_by_lines && master.character(VMIN) != 1 {
            return unsupported("a read from a terminal whose VMIN is not 1");
        }
        let parts: Vec<Name> =
            own.inbox.drain(..if is_by_lines { own.inbox.len().min(1) } else { own.inbox.len() }).collect();
        if parts.is_empty() {
            return would_block(open);
        }
        let mut part = parts.concat();
        let (lengths, total) = self.portions(buffers, &(part.len() as u64).into())?;
        self.scatter(buffers, lengths, &part.drain(..total as usize).collect())?;
        if !part.is_empty() {
            own.inbox.push_front(part);
        }
        self.set_terminal(open.inode, own);
        Ok(total)
    }

    /// What the master reads for a byte that is written to the slave.
    fn shown(&mut self, master: &Terminal, byte: Value) -> Result<Name> {
        let gets_return = master.has(1, OPOST)
            && master.has(1, ONLCR)
            && self.among(&byte.resize(Width::W8, Width::W64), &[10])?.is_some();
        Ok(gets_return.then(|| 13.into()).into_iter().chain([byte]).collect())
    }

    pub(super) fn write_terminal(&mut self, inode: InodeId, bytes: &Bytes) -> Result<u64> {
        let own = self.terminal(inode)?;
        let (mut master, mut slave, mut shown) = (self.terminal(own.master)?, self.terminal(own.slave)?, Name::new());
        require(inode == own.master || self.system.is_open(own.master), Errno::EIO)?;
        for mut byte in (0..bytes.len()).map(|at| bytes.read(at, 1)) {
            if inode == own.slave {
                shown.extend(self.shown(&master, byte)?);
                continue;
            }
            let (wide, is_canonical) = (byte.resize(Width::W8, Width::W64), master.has(3, ICANON));
            let is_cooked = master.has(3, ICANON | ISIG | ECHO) || master.has(0, IXON | ICRNL | IGNCR | INLCR);
            let is_control = is_cooked && (self.is_below(&wide, 32)? || self.among(&wide, &[127])?.is_some());
            let control =
                if is_control { self.among(&wide, &[9, 10, 13, master.character(VEOF).into()])? } else { Some(9) };
            let ends_line = match control {
                Some(9) => false,
                Some(10) if !master.has(0, INLCR) => true,
                Some(13) if master.has(0, ICRNL) && !master.has(0, IGNCR) => true,
                Some(end) if is_canonical && end == u32::from(master.character(VEOF)) => {
                    slave.inbox.push_back(std::mem::take(&mut master.line));
                    continue;
                }
                _ => return unsupported("a control character that a terminal acts on"),
            };
            byte = if ends_line { 10.into() } else { byte };
            if master.has(3, ECHO) || ends_line && is_canonical && master.has(3, ECHONL) {
                shown.extend(self.shown(&master, byte.clone())?);
            }
            master.line.push(byte);
            if ends_line || !is_canonical {
                slave.inbox.push_back(std::mem::take(&mut master.line));
            }
        }
        master.inbox.extend(Some(shown).filter(|it| !it.is_empty()));
        if [&master, &slave].iter().any(|it| it.inbox.iter().map(Vec::len).sum::<usize>() + master.line.len() > BUFFER)
        {
            return unsupported("a terminal's buffer may be full");
        }
        for (end, terminal) in [(own.master, master), (own.slave, slave)] {
            self.set_terminal(end, terminal);
            self.system_mut().announce(end);
        }
        Ok(bytes.len() as u64)
    }

    fn concrete_structure(&mut self, pointer: &Value, size: usize) -> Result<Vec<u8>> {
        require(!self.is_null(pointer)?, Errno::EFAULT)?;
        let byte = |it: &mut Self, at: u64| it.machine.load(&pointer.offset(&at.into()), Bits(8));
        (0..size as u64)
            .map(|at| {
                Ok(byte(self, at)?).and_then(|it| self.long(&it.resize(Width::W8, Width::W64))).map(|it| it as u8)
            })
            .collect()
    }

    pub(super) fn control_terminal(&mut self, inode: InodeId, request: &Value, argument: &Value) -> Result<u64> {
        const TCGETS: u32 = 0x5401;
        const TCSETS: u32 = 0x5402;
        const TCSETSF: u32 = 0x5404;
        const TIOCSCTTY: u32 = 0x540e;
        const TIOCGWINSZ: u32 = 0x5413;
        const TIOCSWINSZ: u32 = 0x5414;
        const TIOCGPTN: u32 = 0x8004_5430;
        const TIOCSPTLCK: u32 = 0x4004_5431;
        let mut master = self.terminal(self.terminal(inode)?.master)?;
        match self.int(request)? {
            TCGETS => return self.put(argument, &master.settings.into()),
            TIOCGWINSZ => return self.put(argument, &master.size.into()),
            TIOCGPTN if inode == master.master => {
                return self.put(argument, &pack(&[master.number.into()]).slice(0..4));
            }
            TIOCSPTLCK if inode == master.master => master.is_locked = self.concrete_structure(argument, 4)? != [0; 4],
            TIOCSWINSZ => master.size = self.concrete_structure(argument, 8)?,
            request @ TCSETS..=TCSETSF => {
                master.settings = self.concrete_structure(argument, master.settings.len())?;
                if request == TCSETSF {
                    master.line.clear();
                    let slave = self.terminal(master.slave)?;
                    self.set_terminal(master.slave, Terminal { inbox: Default::default(), ..slave });
                }
            }
            TIOCSCTTY => self.machine.solver.leave_out(Reason::Unsupported, "the signals of a controlling terminal"),
            request => return unsupported(format!("the ioctl {request:#x} on a terminal")),
        }
        self.set_terminal(master.master, master);
        Ok(0)
    }
}
