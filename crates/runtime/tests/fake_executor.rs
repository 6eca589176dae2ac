//! The runtime on a fake executor, whose paths are the numbers of a range. Each number must get exactly one test,
//! however the work is divided, stopped, resumed or shipped.

use anabranch_results::{Bug, BugKind, Outcome, Reason, Summary, Test};
use anabranch_runtime::*;
use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

#[derive(Default)]
struct Numbers {
    count: u32,
    bug_at: Option<u32>,
    panic_at: Option<u32>,
    /// The executor leaves this one out.
    unsupported: Option<u32>,
}

struct FakeContext<'w> {
    numbers: &'w Numbers,
    runtime: &'w dyn Runtime,
    paths: u64,
}

impl Context for FakeContext<'_> {
    type Input = Range<u32>;

    fn work(&self) -> u64 {
        1_000_000 * self.paths
    }

    fn progress(&self) -> (u64, u64, u64) {
        (self.paths, self.paths, 0)
    }

    fn synchronize(&mut self) {}

    fn publish_base(&mut self) {
        self.runtime.publish_base(b"base".to_vec());
    }

    fn statistics(&self) -> Statistics {
        let figures = Summary { paths: self.paths, ..Summary::default() };
        Statistics { figures, has_real_path: self.paths > 0, ..Statistics::default() }
    }
}

#[derive(Default)]
struct FakeExecutor {
    left: Vec<u32>,
    reasons: Reasons,
}

impl Executor<FakeContext<'_>> for FakeExecutor {
    fn step(&mut self, context: &mut FakeContext, _: u32) -> Result<Step, Error> {
        let number = self.left.pop().unwrap();
        std::thread::sleep(Duration::from_micros(200));
        assert!(context.numbers.panic_at != Some(number), "on purpose");
        if context.numbers.unsupported == Some(number) {
            self.reasons.add(Reason::Unsupported, None, 1);
            return Ok(Step::default());
        }
        let bug = context
            .numbers
            .bug_at
            .filter(|&at| at == number)
            .map(|at| Bug::new(BugKind::Abort, "f".into(), at, "".into()));
        let (inputs, args, files, stdout, depends_on) = Default::default();
        let (stdin, outcome) = (number.to_le_bytes().to_vec(), bug.map_or(Outcome::Exit(0), Outcome::Bug));
        let entry = Entry { input: stdin.clone(), ..Entry::default() };
        let test = Some(Test { id: 0, inputs, args, stdin, files, stdout, outcome, depends_on, ..Test::default() });
        context.paths += 1;
        context.runtime.offer(Candidate { entry, test, is_due: true, ..Candidate::default() }).map(|()| Step::default())
    }

    fn add_input(&mut self, _: &mut FakeContext, numbers: Range<u32>) {
        self.left.extend(numbers);
    }

    fn loads(&self) -> Loads {
        Load { states: self.left.len(), is_needed: !self.left.is_empty() }.of(ExecutorId::PRIMARY)
    }

    fn export(
        &mut self,
        context: &mut FakeContext,
        executor: ExecutorId,
        choice: Choice,
        deliver: Deliver,
    ) -> Result<(), Error> {
        context.publish_base();
        let (numbers, pieces) = match choice {
            Choice::Share => (self.left.split_off(self.left.len() / 2), 1),
            Choice::Surplus(count) => (self.left.drain(..count).collect(), 1),
            Choice::All(pieces) => (self.left.clone(), pieces),
        };
        numbers.chunks(numbers.len().div_ceil(pieces)).try_for_each(|piece| {
            let label = Label { executor, load: Load { states: piece.len(), is_needed: true } };
            deliver(Job::new(label, anabranch_pack::to_bytes(&piece.to_vec())))
        })
    }

    fn import(&mut self, _: &mut FakeContext, _: Label, bytes: &[u8]) -> Result<(), Error> {
        self.left.extend(anabranch_pack::from_bytes::<Vec<u32>>(bytes).unwrap());
        Ok(())
    }

    fn report(&self, _: &FakeContext, statistics: &mut Statistics) {
        statistics.reasons[0].add_all(&self.reasons);
    }
}

impl Workload for Numbers {
    type Context<'w> = FakeContext<'w>;

    fn start<'w>(
        &'w self,
        runtime: &'w dyn Runtime,
        base: Option<&[u8]>,
    ) -> Result<Started<'w, FakeContext<'w>>, Error> {
        let (mut context, mut executor) = (FakeContext { numbers: self, runtime, paths: 0 }, FakeExecutor::default());
        executor.add_input(&mut context, 0..if base.is_some() { 0 } else { self.count });
        Ok((context, Box::new(executor)))
    }

    fn identity(&self) -> String {
        self.count.to_string()
    }

    fn encode(&self) -> Result<Vec<u8>, Error> {
        Ok(self.count.to_le_bytes().to_vec())
    }

    fn lines_total(&self) -> u64 {
        0
    }
}

#[derive(Default)]
struct Folder {
    numbers: Vec<u32>,
    so_far: Summary,
    notices: Vec<String>,
}

impl Observer for Folder {
    fn test(&mut self, test: &Test, _: Option<&[u8]>) -> std::io::Result<()> {
        self.numbers.push(u32::from_le_bytes(test.stdin[..].try_into().unwrap()));
        self.so_far.tests += 1;
        self.so_far.add_bug(test);
        Ok(())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }

    fn progress(&mut self, _: &Progress) {}

    fn announce(&mut self, _: &str) {}

    fn starts_again(&mut self, why: &str) {
        self.notices.push(why.to_owned());
    }
}

impl Folder {
    fn run(
        &mut self,
        numbers: &Numbers,
        limits: &Limits,
        path: &Path,
        cluster: Option<&mut InProcess>,
    ) -> Result<Finished, Error> {
        let (so_far, cluster) = (self.so_far.clone(), cluster.map(|it| it as &mut dyn Cluster));
        run(
            numbers,
            limits,
            Host { observer: self, times_out: &|_| false, folder: path.to_owned(), so_far, cluster, earlier: None },
        )
    }

    fn assert_has_each_once(&mut self, count: u32) {
        self.numbers.sort_unstable();
        assert_eq!(self.numbers, Vec::from_iter(0..count));
    }
}

/// A cluster that runs each job as it is submitted.
#[derive(Default)]
struct InProcess {
    set_up: Vec<u8>,
    replies: VecDeque<(u64, Answer)>,
    /// The numbers of the requests whose processes are killed.
    kills: Range<u64>,
}

impl Cluster for InProcess {
    fn set_up(&mut self, set_up: &[u8]) -> Result<(), String> {
        self.set_up = set_up.to_vec();
        Ok(())
    }

    fn slots(&self) -> usize {
        3
    }

    fn submit(&mut self, id: u64, request: &[u8]) -> Result<(), String> {
        let numbers =
            |bytes: &[u8]| Numbers { count: u32::from_le_bytes(bytes.try_into().unwrap()), ..Numbers::default() };
        let report = || Answer::Report(serve(&self.set_up, request, None, |bytes, job| job.run(&numbers(bytes))));
        self.replies.push_back((id, if self.kills.contains(&id) { Answer::Killed } else { report() }));
        Ok(())
    }

    fn wait(&mut self, _: Duration) -> Result<Option<(u64, Answer)>, String> {
        Ok(self.replies.pop_front())
    }
}

fn workers(jobs: usize) -> Limits {
    Limits { jobs, saves: true, ..Limits::default() }
}

fn reasons(finished: &Finished) -> Vec<Reason> {
    finished.reasons.entries.iter().map(|entry| entry.reason).collect()
}

fn run_once(numbers: Numbers, limits: &Limits) -> (Folder, Result<Finished, Error>) {
    let mut folder = Folder::default();
    let finished = folder.run(&numbers, limits, tempfile::tempdir().unwrap().path(), None);
    (folder, finished)
}

#[test]
fn workers_share_the_work_and_lose_none() {
    let (mut folder, finished) = run_once(Numbers { count: 2000, ..Numbers::default() }, &workers(4));
    let finished = finished.unwrap();
    folder.assert_has_each_once(2000);
    assert_eq!((reasons(&finished), !finished.is_exhausted, finished.statistics.figures.paths), (vec![], false, 2000));
    assert!(finished.statistics.figures.jobs.count >= 3);
}

#[test]
fn work_that_goes_to_the_disk_comes_back() {
    let (mut folder, finished) =
        run_once(Numbers { count: 500, ..Numbers::default() }, &Limits { max_memory: Some(1), ..workers(1) });
    folder.assert_has_each_once(500);
    assert!(finished.unwrap().statistics.figures.jobs.count > 0);
}

#[test]
fn a_reason_of_any_worker_makes_the_run_incomplete() {
    let (_, finished) = run_once(Numbers { count: 500, unsupported: Some(7), ..Numbers::default() }, &workers(3));
    assert_eq!(reasons(&finished.unwrap()), [Reason::Unsupported]);
}

#[test]
fn a_run_without_a_path_proves_nothing() {
    assert_eq!(reasons(&run_once(Numbers::default(), &workers(2)).1.unwrap()), [Reason::Vacuous]);
}

#[test]
fn a_panic_of_one_worker_ends_the_run_as_a_fault() {
    let (_, finished) = run_once(Numbers { count: 500, panic_at: Some(100), ..Numbers::default() }, &workers(3));
    assert!(matches!(finished, Err(Error::Fault(what)) if what.contains("on purpose")));
}

#[test]
fn a_stopped_run_resumes_to_the_same_end() {
    let (path, mut folder) = (tempfile::tempdir().unwrap(), Folder::default());
    let numbers = Numbers { count: 1000, bug_at: Some(900), unsupported: Some(999), ..Numbers::default() };
    let stopped = folder.run(&numbers, &Limits { stop_on_bug: true, ..workers(1) }, path.path(), None).unwrap();
    assert_eq!((reasons(&stopped), !stopped.is_exhausted), (vec![Reason::Unsupported, Reason::StopOnBug], true));
    let ended = folder.run(&numbers, &workers(3), path.path(), None).unwrap();
    folder.assert_has_each_once(999);
    assert_eq!((reasons(&ended), ended.statistics.figures.paths), (vec![Reason::Unsupported], 999));
}

#[test]
fn a_run_that_has_crashed_goes_on_from_its_last_checkpoint() {
    let (path, mut folder) = (tempfile::tempdir().unwrap(), Folder::default());
    let limits = Limits { save_every: Some(Duration::from_millis(1)), ..workers(2) };
    assert!(
        folder
            .run(&Numbers { count: 3000, panic_at: Some(3), ..Numbers::default() }, &limits, path.path(), None)
            .is_err()
    );
    assert!(path.path().join("frontier.json").exists());
    let ended = folder.run(&Numbers { count: 3000, ..Numbers::default() }, &workers(2), path.path(), None).unwrap();
    folder.assert_has_each_once(3000);
    assert_eq!((ended.statistics.figures.paths, folder.notices.len()), (3000, 0));
}

#[test]
fn a_checkpoint_of_another_workload_is_not_used_and_its_tests_are_kept() {
    let (path, mut folder) = (tempfile::tempdir().unwrap(), Folder::default());
    let first = Numbers { count: 100, bug_at: Some(50), ..Numbers::default() };
    folder.run(&first, &Limits { stop_on_bug: true, ..workers(1) }, path.path(), None).unwrap();
    folder.run(&Numbers { count: 120, ..first }, &workers(1), path.path(), None).unwrap();
    folder.assert_has_each_once(120);
    assert_eq!(folder.notices.len(), 1);
}

#[test]
fn a_cluster_does_all_the_work() {
    let (path, mut folder, numbers) =
        (tempfile::tempdir().unwrap(), Folder::default(), Numbers { count: 600, ..Numbers::default() });
    let finished = folder.run(&numbers, &workers(1), path.path(), Some(&mut InProcess::default())).unwrap();
    folder.assert_has_each_once(600);
    assert_eq!((reasons(&finished), finished.statistics.figures.jobs.count >= 3), (vec![], true));
}

#[test]
fn a_job_that_is_killed_runs_again_or_is_kept() {
    for (kills, expected) in [(2..5, vec![]), (2..u64::MAX, vec![Reason::MaxMemory])] {
        let (path, mut folder, numbers) =
            (tempfile::tempdir().unwrap(), Folder::default(), Numbers { count: 600, ..Numbers::default() });
        let mut cluster = InProcess { kills, ..InProcess::default() };
        assert_eq!(reasons(&folder.run(&numbers, &workers(1), path.path(), Some(&mut cluster)).unwrap()), expected);
        if !expected.is_empty() {
            folder.run(&numbers, &workers(1), path.path(), None).unwrap();
        }
        folder.assert_has_each_once(600);
    }
}
