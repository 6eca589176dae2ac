//! How much memory the run may have, and how close it is to that.
//!
//! An allocator keeps much of what is freed, so the resident size says when to act, and not when it was enough. Workers
//! therefore answer each alarm with a lower bound on the number of their states.

use std::fs;
use std::path::Path;
use std::time::Duration;

/// How often the clock and the memory are looked at.
pub const TICK: Duration = Duration::from_millis(10);
/// Shares of the limit.
const ALARM: f64 = 0.8;
const HIGH: f64 = 0.65;
const MEDIUM: f64 = 0.5;
/// The growth from one alarm to the next.
const STEP: f64 = 0.02;

/// A figure of `/proc` that is in KiB, in bytes.
fn figure(file: &str, name: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let kib: u64 = text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()?;
    Some(kib << 10)
}

pub fn resident_memory() -> u64 {
    figure("/proc/self/status", "VmRSS:").unwrap_or(0)
}

/// The least of what the machine has, and what each control group around this process allows.
pub fn available_memory() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    group_limit(Path::new("/sys/fs/cgroup"), &groups).into_iter().chain(figure("/proc/meminfo", "MemTotal:")).min()
}

fn group_limit(root: &Path, groups: &str) -> Option<u64> {
    let limits = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (home, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            "memory" => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit = |group: &Path| fs::read_to_string(home.join(group).join(file)).ok()?.trim().parse::<u64>().ok();
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(limit).min()
    });
    limits.min()
}

#[derive(Clone, Copy, Default)]
pub struct Pressure {
    /// How often the process has grown while it was close to its limit.
    pub alarms: u64,
    pub level: Level,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// There is room for the jobs on the disk.
    #[default]
    Low,
    Medium,
    High,
}

pub struct Gauge {
    limit: u64,
    /// The share of the limit at the last alarm.
    last_alarm: f64,
    alarms: u64,
}

impl Gauge {
    pub fn new(limit: u64) -> Self {
        Self { limit, last_alarm: 0.0, alarms: 0 }
    }

    pub fn read(&mut self) -> Pressure {
        let share = resident_memory() as f64 / self.limit as f64;
        self.last_alarm = self.last_alarm.min(share);
        if share >= ALARM.max(self.last_alarm + STEP) {
            (self.last_alarm, self.alarms) = (share, self.alarms + 1);
        }
        let level = match share {
            HIGH.. => Level::High,
            MEDIUM.. => Level::Medium,
            _ => Level::Low,
        };
        Pressure { alarms: self.alarms, level }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_counts() {
        let root = tempfile::tempdir().unwrap();
        let files = [("a/b/memory.max", "max\n"), ("a/memory.max", "700\n"), ("memory/memory.limit_in_bytes", "500\n")];
        for (file, text) in files {
            fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            fs::write(root.path().join(file), text).unwrap();
        }
        let limits = ["0::/a/b", "0::/", "3:cpu:/a\n4:memory:/gone"].map(|groups| group_limit(root.path(), groups));
        assert_eq!(limits, [Some(700), None, Some(500)]);
    }
}
