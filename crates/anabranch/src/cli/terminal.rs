//! Printing that survives a closed stream, colour, the progress line and Ctrl-C.

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::{consts, iterator::Signals, low_level};
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

/// Signals this close together are one request: `timeout` sends its signal to the process and again to the group.
const ECHO: Duration = Duration::from_millis(200);

/// A line on stdout. A reader that has gone away does not stop a run, whose results still go to the disk.
pub fn say(text: &str) {
    let _ = writeln!(io::stdout(), "{text}");
}

/// A line on stderr.
pub fn complain(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// One live line on stderr, if that is a terminal. It is gone when this is dropped.
pub struct StatusLine(ProgressBar);

impl StatusLine {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {wide_msg}").expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style);
        if !bar.is_hidden() {
            // The clock goes on while the engine is silent in a hard query.
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self(bar)
    }

    pub fn unless(is_quiet: bool) -> Self {
        if is_quiet { Self(ProgressBar::hidden()) } else { Self::new() }
    }

    pub fn set(&self, text: impl FnOnce() -> String) {
        if !self.0.is_hidden() {
            self.0.set_message(text());
        }
    }

    /// A line on stdout, above the live one.
    pub fn say(&self, text: &str) {
        self.0.suspend(|| say(text));
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// From now on Ctrl-C and SIGTERM set `flag`, and a second one ends the process at once.
pub fn catch_interrupts(flag: Arc<AtomicBool>) -> io::Result<()> {
    let mut signals = Signals::new([consts::SIGINT, consts::SIGTERM])?;
    let watch = move || {
        let mut first = None;
        for signal in &mut signals {
            flag.store(true, Ordering::Relaxed);
            if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
                low_level::exit(128 + signal);
            }
        }
    };
    thread::Builder::new().name("signals".to_owned()).spawn(watch).map(drop)
}
