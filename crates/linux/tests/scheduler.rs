//! The kernel under different schedulers, on a program whose three processes each print a letter twice.

use anabranch_linux::scheduler::{RoundRobin, Scheduler};
use anabranch_linux::{Event, Invocation, State, Text, Tree};
use anabranch_machine::{BugKind, Engine, Image, Outcome, Reason, Settings};
use anabranch_solver::Solver;
use syscalls::x86_64::Sysno;

/// `END` stands for the system call with which each process ends.
const PROGRAM: &str = r#"
@letters = constant [3 x i8] c"pab"
declare i64 @__anabranch_syscall(i64, i64, i64, i64, i64, i64, i64)
define i64 @system(i64 %number, i64 %a, i64 %b, i64 %c) {
  %result = call i64 @__anabranch_syscall(i64 %number, i64 %a, i64 %b, i64 %c, i64 0, i64 0, i64 0)
  ret i64 %result
}
define void @print_twice(i64 %index) {
  %letter = getelementptr i8, ptr @letters, i64 %index
  %address = ptrtoint ptr %letter to i64
  call i64 @system(i64 1, i64 1, i64 %address, i64 1)
  call i64 @system(i64 24, i64 0, i64 0, i64 0) ; sched_yield
  call i64 @system(i64 1, i64 1, i64 %address, i64 1)
  call i64 @system(i64 END, i64 0, i64 0, i64 0)
  unreachable
}
define void @start_child(i64 %index) {
  %id = call i64 @system(i64 57, i64 0, i64 0, i64 0) ; fork
  %is_child = icmp eq i64 %id, 0
  br i1 %is_child, label %child, label %parent
child:
  call void @print_twice(i64 %index)
  unreachable
parent:
  ret void
}
define void @_start_c(ptr %arguments) {
  call void @start_child(i64 1)
  call void @start_child(i64 2)
  call void @print_twice(i64 0)
  unreachable
}
"#;

/// The thread with the greatest id runs next, and no call lets another run.
struct YoungestFirst;

impl Scheduler for YoungestFirst {
    fn choose(&self, queue: &mut dyn Iterator<Item = u64>) -> Option<usize> {
        queue.enumerate().max_by_key(|&(_, id)| id).map(|(place, _)| place)
    }

    fn time_slice(&self) -> u32 {
        u32::MAX
    }

    fn switches_after(&self, _: Sysno) -> bool {
        false
    }

    fn all_wait(&self, stalls: usize, threads: usize) -> bool {
        RoundRobin.all_wait(stalls, threads)
    }
}

/// What is printed, how the program ends, and why the run is incomplete.
fn run(scheduler: &dyn Scheduler, end: Sysno) -> (String, Outcome, Vec<Reason>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, PROGRAM.replace("END", &end.id().to_string())).unwrap();
    let program = anabranch_llvm::translate(file.path(), Default::default()).unwrap();
    let images = [Image::new(&program)];
    let settings = Settings { max_depth: u32::MAX, ..Settings::default() };
    let mut engine = Engine::new(&images, settings, Solver::new(Default::default()));
    let (environment, stdin, files, interactive) = Default::default();
    let (arguments, tree) = (vec![Text::Concrete(b"letters".to_vec())], Tree::with_mounts(&[]).unwrap());
    let invocation = Invocation { arguments, environment, stdin, files, tree, interactive };
    let Ok((mut state, _)) = State::start(&images[0], &invocation) else { panic!("the program has an entry") };
    let outcome = loop {
        if let Event::Ended(outcome) = state.run_under(scheduler, &mut engine, 1_000_000) {
            break *outcome;
        }
    };
    let printed = state.output.render(&state.path.model).flat_map(|(_, bytes)| bytes).collect();
    (String::from_utf8(printed).unwrap(), outcome, engine.reasons.iter().map(|it| it.reason).collect())
}

#[test]
fn round_robin_lets_each_process_run_in_order() {
    let (printed, outcome, reasons) = run(&RoundRobin, Sysno::exit_group);
    assert_eq!(printed, "pabpab");
    assert!(matches!(outcome, Outcome::Exit(_)) && reasons.contains(&Reason::ThreadSchedules));
}

#[test]
fn the_kernel_follows_another_scheduler() {
    assert_eq!(run(&YoungestFirst, Sysno::exit_group).0, "ppbbaa");
}

#[test]
fn a_deadlock_is_found_only_after_each_process_has_run() {
    let (printed, outcome, _) = run(&RoundRobin, Sysno::pause);
    assert_eq!(printed, "pabpab");
    assert!(matches!(outcome, Outcome::Bug(bug) if bug.kind == BugKind::Hang));
}
