//! The engine's side: it starts the helper, and starts another when one has crashed or hung.

use crate::{Reply, receive, sandbox, send};
use anabranch_machine::{Foreign, ForeignCall, ForeignReturn};

use std::path::PathBuf;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// How long one call may take, or the loading of the libraries.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Libraries {
    program: PathBuf,
    paths: Vec<PathBuf>,
    helper: Option<Helper>,
}

struct Helper {
    child: Child,
    requests: ChildStdin,
    replies: Receiver<Reply>,
}

impl Drop for Helper {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Helper {
    fn reply(&mut self) -> Result<Reply, String> {
        self.replies.recv_timeout(PATIENCE).map_err(|error| {
            let status = (error == RecvTimeoutError::Disconnected).then(|| {
                // One that has only closed its pipe must not be waited for.
                for _ in 0..100 {
                    if let Some(status) = self.child.try_wait()? {
                        return Ok(status);
                    }
                    std::thread::sleep(Duration::from_millis(10));
                }
                self.child.kill().and_then(|()| self.child.wait())
            });
            match status {
                None => format!("did not return within {} s", PATIENCE.as_secs()),
                // Bubblewrap reports a signal as a shell does.
                Some(Ok(status)) if let Some(code @ 129..=192) = status.code() => {
                    format!("crashed with signal {}", code - 128)
                }
                Some(Ok(status)) => format!("ended the process with status {}", status.code().unwrap_or_default()),
                Some(Err(error)) => format!("was lost: {error}"),
            }
        })
    }
}

impl Libraries {
    /// `program` is the helper. The error says which library cannot be loaded, and why.
    pub fn load(program: PathBuf, paths: Vec<PathBuf>) -> Result<Self, String> {
        let mut libraries = Self { program, paths, helper: None };
        libraries.helper = Some(libraries.start()?);
        Ok(libraries)
    }

    fn start(&self) -> Result<Helper, String> {
        let mut command = sandbox::command(&self.program, &self.paths)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| format!("cannot start {}: {error}", self.program.display()))?;
        let (requests, mut pipe) = child.stdin.take().zip(child.stdout.take()).ok_or("the helper has no pipes")?;
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || while receive(&mut pipe).is_ok_and(|reply| sender.send(reply).is_ok()) {});
        let mut helper = Helper { child, requests, replies };
        match helper
            .reply()
            .map_err(|what| format!("loading the libraries {what}; `anabranch doctor` tries the sandbox"))?
        {
            Reply::CannotLoad(why) => Err(why),
            _ => Ok(helper),
        }
    }

    fn ask(&mut self, call: &ForeignCall) -> Result<Reply, String> {
        let mut helper =
            self.helper.take().map_or_else(|| self.start().map_err(|why| format!("is lost: {why}")), Ok)?;
        // If this fails the helper has ended, and the reply tells how.
        let _ = send(&mut helper.requests, call);
        let reply = helper.reply()?;
        self.helper = Some(helper);
        Ok(reply)
    }
}

impl Foreign for Libraries {
    fn call(&mut self, call: &ForeignCall) -> Option<Result<ForeignReturn, String>> {
        match self.ask(call) {
            Ok(Reply::Returned(returned)) => Some(Ok(returned)),
            Ok(_) => None,
            Err(what) => Some(Err(what)),
        }
    }
}
