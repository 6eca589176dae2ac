//! A run of several functions. Each is explored as a run of its own, in a folder among the saved states, and all their
//! results are gathered in one results folder.
//!
//! The functions take turns. A turn is twice as long in each round, and is shorter where `--max-time` would not last for
//! all of them, so the time that one function does not need goes to the others.

mod results;

use crate::Error;
use crate::config::Config;
use crate::session::{Earlier, Function, Listener, Session};
use anabranch_results::{Outcome, Reader, Run, Summary, Test};
use results::Results;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const FIRST_TURN: Duration = Duration::from_secs(2);
/// A shorter turn would be spent on starting.
const SHORTEST_TURN: Duration = Duration::from_millis(50);
/// The result of a proof that has panicked as it should. `kani.rs` writes it.
const PANICKED: &str = "a panic";

pub(crate) struct Suite {
    /// One, unless each function is a program of its own.
    pub sessions: Vec<Session>,
}

/// What is known of one function.
#[derive(Default)]
struct Member {
    function: Function,
    session: usize,
    folder: PathBuf,
    /// The id in the whole run of each of its tests.
    ids: Vec<u64>,
    summary: Option<Summary>,
}

impl Member {
    fn has_work(&self) -> bool {
        self.function.refused.is_none() && self.summary.as_ref().is_none_or(|it| it.resumable)
    }

    fn seconds(&self) -> f64 {
        self.summary.as_ref().map_or(0.0, |it| it.seconds.explore)
    }
}

/// Passes on only the progress of a turn, since its tests do not have their ids yet.
struct Turn<'a>(&'a mut dyn Listener);

impl Listener for Turn<'_> {
    fn progress(&mut self, progress: &anabranch_runtime::Progress) {
        self.0.progress(progress);
    }
}

impl Suite {
    pub fn prepare(config: Config) -> Result<Self, Error> {
        let mut sessions = match Session::prepare(config.clone()) {
            Err(error) if !error.targets.is_empty() => {
                let of_target = |name: &String| {
                    let mut config = config.clone();
                    config.request.function = Some(name.clone());
                    Session::prepare(config)
                };
                error.targets.iter().map(of_target).collect::<Result<Vec<_>, _>>()?
            }
            only => vec![only?],
        };
        let interrupt = sessions[0].limits.interrupt.clone();
        sessions.iter_mut().for_each(|session| session.limits.interrupt = interrupt.clone());
        sessions[0].config = config;
        Ok(Self { sessions })
    }

    pub fn interrupt(&self) -> Arc<AtomicBool> {
        self.sessions[0].limits.interrupt.clone()
    }

    fn record(&self) -> Result<Run, Error> {
        let (mut run, mut origin) = (self.sessions[0].record()?, self.sessions[0].origin.clone());
        origin.programs =
            self.sessions[1..].iter().map(|it| (it.origin.sources.name(), it.origin.sources.clone())).collect();
        run.origin = serde_json::to_value(origin).map_err(Error::fault)?;
        Ok(run)
    }

    fn members(&self) -> Result<Vec<Member>, Error> {
        let member = |session, function| Member { function, session, ..Member::default() };
        if let [only] = &self.sessions[..] {
            let members: Vec<_> = only.functions()?.into_iter().map(|function| member(0, function)).collect();
            return if members.is_empty() {
                Err(Error::input("the script has no public function or test of its own"))
            } else {
                Ok(members)
            };
        }
        let named = |session: &Session| Function { name: session.origin.sources.name(), ..Function::default() };
        Ok(self.sessions.iter().map(named).enumerate().map(|(session, function)| member(session, function)).collect())
    }

    /// Explores into a new results folder, or on in an earlier one.
    pub fn explore(
        &mut self,
        listener: &mut dyn Listener,
        earlier: Option<Earlier>,
    ) -> Result<(PathBuf, Summary), Error> {
        if matches!(&self.sessions[..], [only] if !only.has_several_functions()) {
            return self.sessions[0].explore(listener, earlier);
        }
        let (run, mut members, first) = (self.record()?, self.members()?, &self.sessions[0]);
        let (max_time, stops_on_bug, saves) = (first.limits.max_time, first.limits.stop_on_bug, first.limits.saves);
        let writer = earlier.map_or_else(|| first.create_folder(&run), |it| Ok(it.writer))?;
        let folder = writer.folder().to_owned();
        listener.started(&folder, &run);
        let mut results = Results::open(writer, &mut members)?;
        let (mut spent, mut turn) = (Duration::ZERO, FIRST_TURN);
        'rounds: while members.iter().any(Member::has_work) {
            for at in 0..members.len() {
                let waiting = members[at..].iter().filter(|it| it.has_work()).count() as u32;
                let left = max_time.map_or(Duration::MAX, |all| all.saturating_sub(spent));
                if left < SHORTEST_TURN
                    || self.interrupt().load(Ordering::Relaxed)
                    || stops_on_bug && results.has_new_bug
                {
                    break 'rounds;
                } else if !members[at].has_work() {
                    continue;
                }
                let is_alone = members.iter().filter(|it| it.has_work()).count() == 1;
                let share = if is_alone { left } else { turn.min(left / waiting).max(SHORTEST_TURN) };
                let (before, member) = (members[at].seconds(), &mut members[at]);
                self.take_turn(member, Some(share).filter(|&it| it != Duration::MAX), listener)?;
                results.gather(member, listener)?;
                spent += Duration::from_secs_f64((member.seconds() - before).max(0.0));
                if let Some(twin) = self.lacks_panic(member)? {
                    let function = Function { entry: twin, must_panic: None, ..member.function.clone() };
                    *member = Member { function, folder: member.folder.with_extension("twin"), ..Member::default() };
                }
            }
            turn = turn.saturating_mul(2);
        }
        results.finish(&members, saves).map(|summary| (folder, summary))
    }

    fn take_turn(
        &mut self,
        member: &mut Member,
        max_time: Option<Duration>,
        listener: &mut dyn Listener,
    ) -> Result<(), Error> {
        let session = &mut self.sessions[member.session];
        session.select(member.function.entry, &member.function.name);
        (session.limits.max_time, session.limits.saves) = (max_time, true);
        session.config.output = Some(member.folder.clone());
        let earlier = member.folder.join("run.json").exists().then(|| Earlier::read(&member.folder)).transpose()?;
        match session.explore(&mut Turn(listener), earlier) {
            Ok((_, summary)) => member.summary = Some(summary),
            // A function whose arguments cannot be made has left no folder.
            Err(error) if !error.is_fault() && !error.is_passing() && !member.folder.exists() => {
                member.function.refused = Some(error.to_string());
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// The entry that shows it, if a proof should panic and is proved not to.
    fn lacks_panic(&self, member: &Member) -> Result<Option<u32>, Error> {
        let Some(twin) = member.function.must_panic.filter(|_| member.summary.as_ref().is_some_and(|it| it.complete))
        else {
            return Ok(None);
        };
        let has_panicked = |test: &Test| matches!(&test.outcome, Outcome::Return(result) if result.ends_with(PANICKED));
        Ok((!tests_in(&member.folder)?.iter().any(has_panicked)).then_some(twin))
    }
}

fn tests_in(folder: &Path) -> Result<Vec<Test>, Error> {
    Reader::open(folder).and_then(|reader| reader.all_tests()?.collect()).map_err(Error::input)
}
