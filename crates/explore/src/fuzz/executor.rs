//! The fuzzer's steps. All that it knows comes from the corpus, so its jobs are empty, and only tell a worker to fuzz.

use super::campaign::{Campaign, Parent};
use super::fields::{Field, Fields};
use super::mutator::{Material, extreme_numbers, mutate};
use super::queue::Entry;
use super::replacements::{self, Replacement, Word};
use super::snapshots::Input;
use super::text;
use crate::context::WorkerContext;
use crate::execution::ExecutionState;
use anabranch_expr::Model;
use anabranch_results::{Contribution, Contributor};
use anabranch_runtime::{Choice, Deliver, Error, Executor, ExecutorId, Label, Load, Loads, Statistics, Step};
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

/// The work of one step.
const STEP: u64 = 300_000;
/// The mutants that an input has in one turn.
const TURN: u32 = 32;
/// A mutant may have twice its parent's bytes and so many more, before it counts as long.
const FREE_GROWTH: usize = 32;
/// The replacements that an input keeps for its mutants.
const MOST_REPLACEMENTS: usize = 128;
/// Long replacements are tried one by one: so many for an input, each at so many places and on so many inputs.
const MOST_PLANNED: usize = 256;
const PLACES_PER_REPLACEMENT: usize = 8;
const INPUTS_PER_REPLACEMENT: u32 = 8;
const MOST_WORDS: usize = 2048;
/// So many short texts of a script's are tried with each sign.
const TEXTS_WITH_SIGNS: usize = 12;
/// It can always be divided, and it never ends.
const LOAD: Load = Load { states: 2, is_needed: true };

pub struct Fuzzer {
    id: ExecutorId,
    has_job: bool,
    campaign: Rc<RefCell<Campaign>>,
    rng: fastrand::Rng,
    /// The seeds and the corpus's inputs that are still to be run, and how many of the latter were seen.
    imports: VecDeque<Input>,
    imported: Option<usize>,
    /// Mutants that come before any random ones, each with its parent.
    planned: Vec<(usize, Fields)>,
    /// How many entries have had their numbers tried at the extremes.
    with_extremes: usize,
    /// Of the next one's texts.
    trimmer: text::Trimmer,
    /// How many short texts were tried with signs.
    with_signs: usize,
    /// The entry that has its turn, and the mutants that are left of that.
    turn: (usize, u32),
    /// The user's dictionary with the words of a script, and the words that comparisons have shown.
    dictionaries: [Vec<Word>; 2],
    /// The files of a script whose words were taken.
    files: FxHashSet<String>,
    /// On how many inputs each word was tried.
    tried: FxHashMap<Word, u32>,
    runs: u64,
}

impl Fuzzer {
    pub fn new(context: &WorkerContext, id: ExecutorId, campaign: Rc<RefCell<Campaign>>) -> Self {
        let (imports, imported, planned, turn, tried, runs) = Default::default();
        let (rng, words) = (fastrand::Rng::with_seed(context.seed), &context.target.options.dictionary);
        let dictionaries = [words.iter().map(|word| Word::from_slice(word)).collect(), Vec::new()];
        Self {
            id,
            has_job: false,
            campaign,
            rng,
            imports,
            imported,
            planned,
            with_extremes: 0,
            trimmer: text::Trimmer::default(),
            with_signs: 0,
            turn,
            dictionaries,
            files: FxHashSet::default(),
            tried,
            runs,
        }
    }

    fn look_at_corpus(&mut self, context: &WorkerContext) {
        let (initial, frees_stdin) = (&context.initial, context.target.options.frees_stdin);
        let input = |number: u32, stdin: Option<u32>, model| {
            let own = || initial.layouts[number as usize].stdin.len() as u32;
            Input {
                initial: initial.representatives[number as usize],
                stdin: frees_stdin.then(|| stdin.unwrap_or_else(own)),
                model,
            }
        };
        if self.imported.is_none() {
            self.imports.extend(initial.states.iter().map(|it| input(it.initial, None, it.state.path.model.clone())));
            // The corpus of a checkpoint lacks the tests that were written after it.
            let shapes: FxHashMap<_, _> =
                (0..initial.states.len() as u32).map(|it| (initial.shape(it, None), it)).collect();
            let earlier = context.runtime.earlier_tests().iter().filter(|_| context.target.options.kept.is_empty());
            self.imports.extend(
                earlier.filter_map(|(shape, bytes)| Some(input(*shapes.get(shape)?, None, Model::from_bytes(bytes)))),
            );
        }
        context.runtime.read_corpus(&mut |corpus| {
            let new = &corpus.queue[self.imported.replace(corpus.queue.len()).unwrap_or(0)..];
            let known = new.iter().filter(|it| (it.start.initial as usize) < initial.states.len());
            self.imports.extend(known.map(|it| input(it.start.initial, it.start.stdin, Model::from_bytes(&it.bytes))));
        });
    }

    /// Finds an entry's replacements, and plans a mutant for each long one .
    fn study(&mut self, context: &mut WorkerContext, campaign: &mut Campaign, index: usize) {
        let comparisons = campaign.log_comparisons(context, index);
        let entry = &mut campaign.queue.entries[index];
        let mut found = replacements::find(&comparisons, &entry.fields);
        self.rng.shuffle(&mut found);
        context.runner.other_work += 8 * comparisons.numbers.len() as u64;
        for replacement in &found {
            if self.planned.len() >= MOST_PLANNED {
                break;
            }
            let tried = self.tried.entry(replacement.new.clone()).or_insert_with(|| {
                let words = &mut self.dictionaries[1];
                words.push(replacement.new.clone());
                if words.len() > MOST_WORDS {
                    words.swap_remove(self.rng.usize(..MOST_WORDS));
                }
                0
            });
            *tried += 1;
            if replacement.is_long() && *tried <= INPUTS_PER_REPLACEMENT {
                self.plan(index, &entry.fields, replacement);
            }
        }

        found.truncate(MOST_REPLACEMENTS);
        found.shrink_to_fit();
        entry.replacements = Some(found);
    }

    /// Plans a mutant for each variant of each field.
    fn plan_variants(&mut self, parent: usize, fields: &Fields, variants: impl Fn(&Field) -> Vec<Vec<u8>>) {
        for (at, field) in fields.all.iter().enumerate() {
            for bytes in variants(field) {
                let mut mutant = fields.clone();
                mutant.all[at].bytes = bytes;
                mutant.all[at].fit();
                self.planned.push((parent, mutant));
            }
        }
    }

    /// Each input with a new edge gets some mutants that are not left to chance. Its texts are first made shorter.
    fn plan_for_new_entries(&mut self, entries: &[Entry]) {
        let of_text = |variants: fn(&[u8], usize) -> Vec<Vec<u8>>| {
            move |field: &Field| field.letter_width().map_or(Vec::new(), |width| variants(&field.bytes, width))
        };
        while let Some(entry) = entries.get(self.with_extremes).filter(|_| self.planned.is_empty()) {
            let (index, fields) = (self.with_extremes, &entry.fields);
            if entry.has_new_edge
                && let Some(shorter) = self.trimmer.next(fields)
            {
                return self.planned.push((index, shorter));
            }
            self.trimmer = text::Trimmer::default();
            if entry.has_new_edge && self.with_signs < TEXTS_WITH_SIGNS {
                self.plan_variants(index, fields, of_text(text::with_signs));
                self.with_signs += usize::from(!self.planned.is_empty());
            }
            if entry.has_new_edge {
                self.plan_variants(index, fields, |field| extreme_numbers(&field.bytes, field.longest));
            }
            self.with_extremes += 1;
        }
    }

    fn plan(&mut self, parent: usize, fields: &Fields, replacement: &Replacement) {
        let places = fields
            .all
            .iter()
            .enumerate()
            .flat_map(|(index, it)| memmem::find_iter(&it.bytes, &replacement.old).map(move |at| (index, at)));
        for (index, at) in self.rng.choose_multiple(places, PLACES_PER_REPLACEMENT) {
            let mut mutant = fields.clone();
            replacement.apply_at(&mut mutant.all[index].bytes, at);
            mutant.all[index].fit();
            self.planned.push((parent, mutant));
        }
    }

    fn mutant_of(&mut self, campaign: &Campaign, index: usize) -> Fields {
        let (rng, entries) = (&mut self.rng, &campaign.queue.entries);
        let (mut mutant, other) = (entries[index].fields.clone(), &entries[rng.usize(..entries.len())].fields);
        let replacements = entries[index].replacements.as_deref().unwrap_or_default();
        for _ in 0..[1, 1, 1, 2, 2, 3, 4, 8][rng.usize(..8)] {
            let Some(at) = mutant.some_field(rng) else { break };
            let (other, field) = (other.all.get(at).or(other.all.last()), &mut mutant.all[at]);
            match field.letter_width().filter(|&width| width > 1 || rng.u8(..4) > 0) {
                Some(width) => {
                    let other = other.filter(|it| it.letter_width() == Some(width)).map_or(&[][..], |it| &it.bytes);
                    text::mutate(rng, &mut field.bytes, width, &self.dictionaries[0], other);
                }
                None => {
                    let (other, dictionaries) =
                        (other.map_or(&[][..], |it| &it.bytes), self.dictionaries.each_ref().map(Vec::as_slice));
                    mutate(rng, &mut field.bytes, &Material { other, dictionaries, replacements });
                }
            }
            field.fit();
        }
        mutant
    }

    /// Does one run, or a part of a start-up.
    fn advance(&mut self, context: &mut WorkerContext, campaign: &mut Campaign) -> Result<(), Error> {
        if self.imports.front().is_some_and(|input| !campaign.snapshots.prepare(context, input.initial)) {
            return Ok(());
        }
        self.runs += 1;
        if let Some(input) = self.imports.pop_front() {
            return campaign.try_input(context, &input, Parent::None);
        }
        self.plan_for_new_entries(&campaign.queue.entries);
        if self.planned.is_empty() && self.turn.1 == 0 {
            self.turn = (campaign.queue.choose(&campaign.feedback, &mut self.rng), TURN);
            if campaign.queue.entries[self.turn.0].replacements.is_none() {
                self.study(context, campaign, self.turn.0);
            }
        }
        let (parent, mutant) = self.planned.pop().unwrap_or_else(|| {
            self.turn.1 -= 1;
            let most = 2 * campaign.queue.entries[self.turn.0].fields.len() + FREE_GROWTH;
            loop {
                let mutant = self.mutant_of(campaign, self.turn.0);
                // A long mutant is run the less often, the more it would cost.
                if self.rng.usize(..=mutant.len()) <= most / 2 || mutant.len() <= most {
                    break (self.turn.0, mutant);
                }
            }
        });

        campaign.try_input(context, &mutant.encode(), Parent::Entry(parent, mutant.len()))
    }
}

impl Executor<WorkerContext<'_>> for Fuzzer {
    fn step(&mut self, context: &mut WorkerContext, _: u32) -> Result<Step, Error> {
        let (before, campaign) = (context.runner.work(), self.campaign.clone());
        self.look_at_corpus(context);
        for (file, _) in context.runner.engine.hooks.coverage.script.files() {
            if !self.files.contains(file) && self.files.insert(file.to_owned()) {
                self.dictionaries[0].extend(super::literals::words(&std::fs::read(file).unwrap_or_default()));
            }
        }
        context.attribute_to(Contributor::Fuzzer, |context| {
            while context.runner.work() - before < STEP && !context.runner.deadline.is_due() {
                self.advance(context, &mut campaign.borrow_mut())?;
            }
            Ok(Step { work: context.runner.work() - before, ..Step::default() })
        })
    }

    /// It takes the initial states' inputs by itself.
    fn add_input(&mut self, _: &mut WorkerContext, _: ExecutionState) {
        self.has_job = true;
    }

    fn loads(&self) -> Loads {
        if self.has_job { LOAD.of(self.id) } else { Loads::default() }
    }

    /// A cluster asks for two jobs for each slot that it wants filled.
    fn export(
        &mut self,
        context: &mut WorkerContext,
        executor: ExecutorId,
        choice: Choice,
        deliver: Deliver,
    ) -> Result<(), Error> {
        let count = if let Choice::All(pieces) = choice { pieces.div_ceil(2) } else { 1 };
        (0..count).try_for_each(|_| {
            deliver(context.codec().pack(Label { executor, load: LOAD }, |it| it.put(&self.rng.u64(..))))
        })
    }

    fn import(&mut self, context: &mut WorkerContext, _: Label, bytes: &[u8]) -> Result<(), Error> {
        (self.rng, self.has_job) = (fastrand::Rng::with_seed(context.codec().unpack(bytes)?), true);
        Ok(())
    }

    fn report(&self, _: &WorkerContext, statistics: &mut Statistics) {
        Contribution { runs: self.runs, ..Contribution::of(Contributor::Fuzzer) }
            .add_to(&mut statistics.figures.executors);
    }
}
