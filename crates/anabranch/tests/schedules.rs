//! Small concurrent programs are generated from a seed. The reduced search, the search of all schedules and a brute force
//! over a model of each program must reach the same outcomes.

use anabranch_results::Reader;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

const PROGRAMS: usize = 40;

/// Each names one of two variables, locks or semaphores.
#[derive(Clone, Copy)]
enum Operation {
    Store(usize, u32),
    Load(usize),
    Add(usize),
    CompareExchange(usize, u32),
    Lock(usize),
    /// It reads and writes a plain variable, under the lock that it then lets go of.
    Unlock(usize),
    /// If it gets the lock, it lets go of it in a further step.
    TryLock(usize),
    Post(usize),
    TryWait(usize),
    /// A spin loop, for a variable that the first thread always sets in the end.
    Await,
    Release,
}

fn generate(rng: &mut fastrand::Rng, tries: bool) -> Vec<Vec<Operation>> {
    use Operation::*;
    let count = rng.usize(2..=3);
    let mut thread = |number: usize| {
        let mut operations = Vec::new();
        for _ in 0..rng.usize(1..=if count == 2 { 3 } else { 2 }) {
            let (at, value) = (rng.usize(..2), rng.u32(1..4));
            match rng.usize(..10) {
                0 | 1 => operations.push(Store(at, value)),
                2 | 3 => operations.push(Load(at)),
                4 => operations.push(Add(at)),
                5 => operations.push(CompareExchange(at, value)),
                6 if tries => operations.push(TryLock(at)),
                6 | 7 => operations.extend([Lock(at), Load(value as usize % 2), Unlock(at)]),
                8 => operations.push(if rng.bool() { Post(at) } else { TryWait(at) }),
                _ => operations.extend((number > 0).then_some(Await)),
            }
        }
        operations.extend((number == 0).then_some(Release));
        operations
    };
    (0..count).map(&mut thread).collect()
}

fn in_c(operation: Operation, thread: usize) -> String {
    use Operation::*;
    let see = |what: String| format!("seen[{thread}] = 7 * seen[{thread}] + 1 + ({what});");
    match operation {
        Store(at, value) => format!("variables[{at}] = {value};"),
        Load(at) => see(format!("variables[{at}]")),
        Add(at) => see(format!("variables[{at}]++")),
        CompareExchange(at, value) => {
            see(format!("atomic_compare_exchange_strong(&variables[{at}], &(unsigned){{0}}, {value})"))
        }
        Lock(at) => format!("pthread_mutex_lock(&locks[{at}]);"),
        Unlock(at) => format!("guarded[{at}] = 4 * guarded[{at}] + {thread} + 1; pthread_mutex_unlock(&locks[{at}]);"),
        TryLock(at) => see(format!("!pthread_mutex_trylock(&locks[{at}]) && !pthread_mutex_unlock(&locks[{at}])")),
        Post(at) => format!("sem_post(&semaphores[{at}]);"),
        TryWait(at) => see(format!("!sem_trywait(&semaphores[{at}])")),
        Await => "while (!flag) ;".to_owned(),
        Release => "flag = 1;".to_owned(),
    }
}

fn source(programs: &[Vec<Vec<Operation>>]) -> String {
    let mut text = String::from(
        "#include <anabranch.h>\n#include <pthread.h>\n#include <semaphore.h>\n#include <stdatomic.h>\n#include <stdio.h>\n\
         atomic_uint variables[2], flag; pthread_mutex_t locks[2]; sem_t semaphores[2]; unsigned guarded[2], seen[3];\n",
    );
    let mut table = String::new();
    for (number, threads) in programs.iter().enumerate() {
        for (thread, operations) in threads.iter().enumerate() {
            let body: String = operations.iter().map(|&it| in_c(it, thread) + "\n").collect();
            writeln!(text, "void *run_{number}_{thread}(void *unused) {{\n{body}return 0; }}").unwrap();
            write!(table, "[{number}][{thread}] = run_{number}_{thread},").unwrap();
        }
    }
    text + &format!(
        "void *(*const table[][3])(void *) = {{{table}}};
         int main(void) {{
           int chosen = anabranch_int(\"program\"), number = 0;
           while (number < {} && number != chosen) number++;
           pthread_t threads[3];
           for (int i = 0; i < 2; i++) sem_init(&semaphores[i], 0, 0);
           for (int i = 0; i < 3 && table[number][i]; i++) pthread_create(&threads[i], 0, table[number][i], 0);
           for (int i = 0; i < 3 && table[number][i]; i++) pthread_join(threads[i], 0);
           printf(\"%d [%u, %u] [%u, %u] [%u, %u, %u]\", number, variables[0], variables[1], guarded[0], guarded[1], seen[0], seen[1], seen[2]);
         }}",
        programs.len() - 1
    )
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Model {
    places: [usize; 3],
    /// Whether a thread has got the lock that it tried, and is about to let go of it.
    has_tried: [bool; 3],
    variables: [u32; 2],
    is_locked: [bool; 2],
    semaphores: [u32; 2],
    guarded: [u32; 2],
    seen: [u32; 3],
    flag: bool,
}

impl Model {
    /// `None` if the thread must wait.
    fn after(mut self, thread: usize, operation: Operation) -> Option<Self> {
        use Operation::*;
        let mut seen = None;
        match operation {
            Store(at, value) => self.variables[at] = value,
            Load(at) => seen = Some(self.variables[at]),
            Add(at) => (seen, self.variables[at]) = (Some(self.variables[at]), self.variables[at] + 1),
            CompareExchange(at, value) if self.variables[at] == 0 => (seen, self.variables[at]) = (Some(1), value),
            Lock(at) => self.is_locked[at] = (!self.is_locked[at]).then_some(true)?,
            Unlock(at) => (self.guarded[at], self.is_locked[at]) = (4 * self.guarded[at] + thread as u32 + 1, false),
            TryLock(at) if self.has_tried[thread] => {
                (seen, self.is_locked[at], self.has_tried[thread]) = (Some(1), false, false)
            }
            TryLock(at) if !self.is_locked[at] => {
                (self.is_locked[at], self.has_tried[thread]) = (true, true);
                return Some(self);
            }
            Post(at) => self.semaphores[at] += 1,
            TryWait(at) if self.semaphores[at] > 0 => (seen, self.semaphores[at]) = (Some(1), self.semaphores[at] - 1),
            CompareExchange(..) | TryLock(_) | TryWait(_) => seen = Some(0),
            Await => self.flag.then_some(())?,
            Release => self.flag = true,
        }
        self.seen[thread] = seen.map_or(self.seen[thread], |it| 7 * self.seen[thread] + 1 + it);
        self.places[thread] += 1;
        Some(self)
    }
}

fn brute_force(number: usize, threads: &[Vec<Operation>]) -> BTreeSet<String> {
    let (mut outcomes, mut known, mut open) = (BTreeSet::new(), BTreeSet::new(), vec![Model::default()]);
    while let Some(model) = open.pop() {
        let next = |thread: usize| model.clone().after(thread, *threads[thread].get(model.places[thread])?);
        let successors: Vec<_> = (0..threads.len()).filter_map(next).collect();
        if successors.is_empty() {
            outcomes.insert(format!("{number} {:?} {:?} {:?}", model.variables, model.guarded, model.seen));
        }
        open.extend(successors.into_iter().filter(|it| known.insert(it.clone())));
    }
    outcomes
}

/// The outcomes, and the number of paths.
fn explore(source: &str, flags: &[&str]) -> (BTreeSet<String>, u64) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("program.c"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_anabranch"));
    command.current_dir(&folder).args([
        "run",
        "program.c",
        "-o",
        "out",
        "--tests",
        "all",
        "--merge",
        "none",
        "--require-complete",
    ]);
    let output = command.args(flags).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let reader = Reader::open(&folder.path().join("out")).unwrap();
    let outcomes = reader.tests().unwrap().map(|test| String::from_utf8(test.unwrap().stdout).unwrap()).collect();
    (outcomes, reader.summary().unwrap().unwrap().paths)
}

/// A program that tries a lock has more scheduling points, so both kinds are generated.
fn check(seed: u64, tries: bool) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let programs: Vec<_> = (0..PROGRAMS).map(|_| generate(&mut rng, tries)).collect();
    let expected: BTreeSet<_> = programs.iter().enumerate().flat_map(|(number, it)| brute_force(number, it)).collect();
    let ((reduced, few), (all, many)) =
        (explore(&source(&programs), &[]), explore(&source(&programs), &["--preemptions", "1000"]));
    assert_eq!(reduced.symmetric_difference(&expected).collect::<Vec<_>>(), [""; 0], "the reduced search differs");
    assert_eq!(all.symmetric_difference(&expected).collect::<Vec<_>>(), [""; 0], "the search of all schedules differs");
    assert!(expected.len() > 2 * PROGRAMS && 2 * few < many, "{} outcomes on {few} and {many} paths", expected.len());
}

#[test]
fn the_reduced_search_reaches_every_outcome() {
    check(1, false);
}

#[test]
fn it_does_so_where_locks_are_tried() {
    check(2, true);
}
