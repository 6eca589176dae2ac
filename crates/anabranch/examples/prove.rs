//! Explores the files on the command line, and succeeds only if that proves them free of bugs.

use anabranch::{Error, Exploration};
use std::{env, process::ExitCode, time::Duration};

fn main() -> Result<ExitCode, Error> {
    let report = Exploration::new(env::args_os().skip(1)).max_time(Duration::from_secs(60)).run()?;
    for bug in &report.bugs {
        println!("{}:{}: {} (test {} in {})", bug.file, bug.line, bug.message, bug.test, report.folder.display());
    }
    let is_proved = report.complete && report.bugs.is_empty();
    println!("{} after {} paths", if is_proved { "Proved" } else { "Not proved" }, report.paths);
    Ok(if is_proved { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
