//! A Ray cluster, through the Python program `driver.py`, which says what passes between the two.

use crate::Error;
use anabranch_runtime::{Answer, Cluster};
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, ffi::OsString, os::unix::ffi::OsStringExt, path::PathBuf, thread};

/// A module in the working folder must not stand in for one of Ray's.
const PREAMBLE: &str = "import sys; sys.path[:] = filter(None, sys.path)\n";
const DRIVER: &str = include_str!("driver.py");
/// How long Ray may take to start or to answer at first, and to stop.
const PATIENCE: Duration = Duration::from_secs(120);
const PARTING: Duration = Duration::from_secs(20);

struct Frame {
    kind: u8,
    number: u64,
    body: Vec<u8>,
}

pub struct Ray {
    driver: Child,
    frames: Receiver<Frame>,
    /// Once it has answered.
    cpus: Option<usize>,
    is_private: bool,
}

fn python() -> OsString {
    env::var_os("ANABRANCH_RAY_PYTHON").unwrap_or_else(|| "python3".into())
}

/// Ray's folder, or the fix.
pub fn installed() -> Result<PathBuf, String> {
    let question = format!(
        "{PREAMBLE}import importlib.util as it; print(*it.find_spec('ray').submodule_search_locations, end='')"
    );
    let answer = Command::new(python()).args(["-c", &question]).output().ok().filter(|it| it.status.success());
    let hint = "run `pip install ray`, or set ANABRANCH_RAY_PYTHON to a Python that has it";
    answer.map(|it| OsString::from_vec(it.stdout).into()).ok_or_else(|| format!("Ray is not installed; {hint}"))
}

fn read_frame(stream: &mut ChildStdout) -> io::Result<Frame> {
    let (mut kind, mut number, mut length, mut body) = ([0], [0; 8], [0; 8], Vec::new());
    [&mut kind[..], &mut number, &mut length].into_iter().try_for_each(|field| stream.read_exact(field))?;
    stream.take(u64::from_le_bytes(length)).read_to_end(&mut body)?;
    Ok(Frame { kind: kind[0], number: u64::from_le_bytes(number), body })
}

impl Ray {
    /// The address `local` starts a private cluster with so many slots.
    pub fn connect(address: &str, slots: usize) -> Result<Self, Error> {
        let python = python();
        let engine = env::current_exe().map_err(|error| Error::input(format!("cannot find the engine: {error}")))?;
        let mut command = Command::new(&python);
        command.arg("-c").arg(format!("{PREAMBLE}{DRIVER}"));
        command.arg(address).arg(engine).arg(slots.to_string());
        // Ctrl-C is for us. The driver ends when we close its stdin, or die.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        let mut driver = command.spawn().map_err(|error| {
            let hint = "install Python and `pip install ray`, or set ANABRANCH_RAY_PYTHON";
            Error::input(format!("--cluster cannot start {}: {error}; {hint}", python.display()))
        })?;
        let (sender, frames) = mpsc::channel();
        if let Some(mut replies) = driver.stdout.take() {
            thread::spawn(move || while read_frame(&mut replies).is_ok_and(|frame| sender.send(frame).is_ok()) {});
        }
        let mut ray = Self { driver, frames, cpus: None, is_private: address == "local" };
        ray.wait(PATIENCE).map_err(Error::input)?;
        match ray.cpus {
            None => return Err(Error::input(format!("no Ray cluster answers at {address}; `ray status` tells more"))),
            Some(0) => eprintln!("The cluster has no CPU yet. The run asks for one, and waits."),
            Some(_) => {}
        }
        Ok(ray)
    }

    fn send(&mut self, kind: u8, number: u64, body: &[u8]) -> Result<(), String> {
        let parts = [&[kind][..], &number.to_le_bytes(), &(body.len() as u64).to_le_bytes(), body];
        let sent = self.driver.stdin.as_mut().map(|pipe| parts.into_iter().try_for_each(|part| pipe.write_all(part)));
        if let Some(Ok(())) = sent {
            return Ok(());
        }
        // A driver that has ended has said why.
        loop {
            self.wait(PARTING)?;
        }
    }
}

impl Cluster for Ray {
    fn set_up(&mut self, set_up: &[u8]) -> Result<(), String> {
        self.send(b'S', 0, set_up)
    }

    /// Ray's autoscaler adds nodes for the tasks that wait.
    fn slots(&self) -> usize {
        let cpus = self.cpus.unwrap_or(0);
        if self.is_private { cpus } else { cpus + (cpus / 2).max(1) }
    }

    fn submit(&mut self, id: u64, request: &[u8]) -> Result<(), String> {
        self.send(b'J', id, request)
    }

    fn wait(&mut self, time: Duration) -> Result<Option<(u64, Answer)>, String> {
        match self.frames.recv_timeout(time) {
            Ok(Frame { kind: b'R', number, body }) => return Ok(Some((number, Answer::Report(body)))),
            Ok(Frame { kind: b'K', number, .. }) => return Ok(Some((number, Answer::Killed))),
            Ok(Frame { kind: b'N', number, .. }) => self.cpus = Some(number as usize),
            Ok(Frame { body, .. }) => return Err(format!("--cluster: {}", String::from_utf8_lossy(&body))),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err("--cluster: the connection to Ray is lost; `ray status` tells more".into());
            }
        }
        Ok(None)
    }
}

impl Drop for Ray {
    /// Gives the driver time to stop a private cluster.
    fn drop(&mut self) {
        drop(self.driver.stdin.take());
        let steps = if self.cpus.is_some() { PARTING.as_millis() / 10 } else { 100 };
        for _ in 0..steps {
            if !matches!(self.driver.try_wait(), Ok(None)) {
                return;
            }
            thread::sleep(Duration::from_millis(10));
        }
        drop(self.driver.kill().and_then(|()| self.driver.wait()));
    }
}
