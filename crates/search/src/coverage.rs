//! Search toward uncovered code.
//!
//! Each state lives in a *niche*, named by the rarest point that its path has passed, such as the `case` of one option.
//! Within its niche it stands at a *site* of the user's code. The choice goes to a niche and a site that have had little
//! work, and lie near uncovered code. So each way through a program gets its share of the time, and a loop that forks
//! without end, or asks dear questions, gets no more than that.

use crate::{Place, Searcher, StateId, Turn, distance::Distances, ration::Ration};
use anabranch_ir::{Pc, PointId, Program};
use cranelift_entity::{EntityRef, SecondaryMap};
use fastrand::Rng;
use rustc_hash::FxHashMap;

/// Distances are stale for at most one choice per this many nodes, which bounds the amortized cost of refreshing.
const NODES_PER_CHOICE: usize = 128;
/// A choice is the best of so many sites in each of so many niches, and in the niches of the last choice and move.
const NICHES_DRAWN: usize = 4;
const SITES_DRAWN: usize = 3;
/// One choice in this many is the first that is drawn, so that no state starves. Those get at most one part in so
/// many of the work.
const BLIND_ODDS: u32 = 64;
const BLIND_PARTS: u64 = 16;
/// The work that a niche or a site counts as having had at first.
const FIRST_WORK: f32 = 20_000.0;

/// Never zero, since the code that a state needs may be reached by a route that the graph lacks.
fn nearness(distance: Option<u32>) -> f32 {
    distance.map_or(2.0, |distance| 8.0 + 2048.0 / (distance as f32 + 16.0))
}

/// That of point `n` is `n + 1`, and states start in 0.
type NicheId = u32;

type SiteId = u32;

/// An instruction in one context of calls, which may lie in a library.
struct Site {
    /// The instruction of the user's that it belongs to.
    user_pc: Pc,
    work: u64,
}

#[derive(Default)]
struct Niche {
    /// The work of its own states.
    work: u64,
    /// That, and the work of all other turns that have passed its point.
    traffic: u64,
    groups: Vec<u32>,
    /// Its position among the niches that have states.
    slot: u32,
}

/// The states of one niche at one site.
struct Group {
    niche: NicheId,
    site: SiteId,
    /// Its position among its niche's groups.
    slot: u32,
    /// A binary heap with the deepest state first.
    states: Vec<(u32, StateId)>,
}

#[derive(Clone, Copy, Default)]
struct Seat {
    group: u32,
    /// In that group's heap.
    position: u32,
    /// Where it will sit from its next update on.
    niche: NicheId,
}

pub struct Coverage<'p> {
    distances: Distances<'p>,
    stale: bool,
    choices_since_refresh: usize,
    niches: Vec<Niche>,
    inhabited: Vec<NicheId>,
    groups: Vec<Group>,
    free: Vec<u32>,
    group_at: FxHashMap<(NicheId, SiteId), u32>,
    sites: Vec<Site>,
    site_at: FxHashMap<(Pc, Pc, u32), SiteId>,
    /// That of all the sites of each `user_pc`.
    user_work: SecondaryMap<Pc, u64>,
    seats: SecondaryMap<StateId, Seat>,
    /// The niche of the last choice, and the last that a state has moved to.
    recent: [NicheId; 2],
    blind: Ration,
    rng: Rng,
}

impl<'p> Coverage<'p> {
    pub fn new(program: &'p Program, rng: Rng) -> Self {
        Self {
            distances: Distances::new(program),
            stale: false,
            choices_since_refresh: 0,
            niches: vec![Niche::default()],
            inhabited: Vec::new(),
            groups: Vec::new(),
            free: Vec::new(),
            group_at: FxHashMap::default(),
            sites: Vec::new(),
            site_at: FxHashMap::default(),
            user_work: SecondaryMap::new(),
            seats: SecondaryMap::new(),
            recent: [0; 2],
            blind: Ration::one_in(BLIND_PARTS),
            rng,
        }
    }

    /// Moves the entry at `position` of a group's heap to where it belongs.
    fn sift(&mut self, group: u32, mut position: usize) {
        let heap = &mut self.groups[group as usize].states;
        let entry = heap[position];
        loop {
            let children = 2 * position + 1..heap.len().min(2 * position + 3);
            let next = match children.max_by_key(|&child| heap[child].0) {
                _ if position > 0 && heap[(position - 1) / 2].0 < entry.0 => (position - 1) / 2,
                Some(child) if heap[child].0 > entry.0 => child,
                _ => break,
            };
            heap.swap(position, next);
            self.seats[heap[position].1].position = position as u32;
            position = next;
        }
        self.seats[entry.1].position = position as u32;
    }

    fn seat(&mut self, state: StateId, niche: NicheId, place: Place) {
        let site = *self.site_at.entry((place.user_pc, place.pc, place.context)).or_insert_with(|| {
            self.sites.push(Site { user_pc: place.user_pc, work: 0 });
            self.sites.len() as SiteId - 1
        });
        let group = *self.group_at.entry((niche, site)).or_insert_with(|| {
            let (id, home) = (self.free.pop().unwrap_or(self.groups.len() as u32), &mut self.niches[niche as usize]);
            if home.groups.is_empty() {
                home.slot = self.inhabited.len() as u32;
                self.inhabited.push(niche);
            }
            let group = Group { niche, site, slot: home.groups.len() as u32, states: Vec::new() };
            match self.groups.get_mut(id as usize) {
                Some(old) => *old = Group { states: std::mem::take(&mut old.states), ..group },
                None => self.groups.push(group),
            }
            home.groups.push(id);
            id
        });
        self.seats[state] = Seat { group, position: 0, niche };
        let states = &mut self.groups[group as usize].states;
        let position = states.len();
        states.push((place.depth, state));
        self.sift(group, position);
    }

    fn dissolve(&mut self, group: u32) {
        let Group { niche, site, slot, .. } = self.groups[group as usize];
        self.group_at.remove(&(niche, site));
        self.free.push(group);
        let home = &mut self.niches[niche as usize];
        home.groups.swap_remove(slot as usize);
        if let Some(&moved) = home.groups.get(slot as usize) {
            self.groups[moved as usize].slot = slot;
        } else if home.groups.is_empty() {
            let slot = home.slot;
            self.inhabited.swap_remove(slot as usize);
            if let Some(&moved) = self.inhabited.get(slot as usize) {
                self.niches[moved as usize].slot = slot;
            }
        }
    }

    /// The least is chosen.
    fn score(&self, group: u32) -> f32 {
        let Group { niche, site, .. } = self.groups[group as usize];
        let Site { user_pc, work } = self.sites[site as usize];
        let [of_niche, of_user, of_site] =
            [self.niches[niche as usize].work, self.user_work[user_pc], work].map(|it| it as f32 + FIRST_WORK);
        of_niche * (of_user * of_site).sqrt() / nearness(self.distances.from(user_pc))
    }
}

impl Searcher for Coverage<'_> {
    fn add(&mut self, state: StateId, parent: Option<StateId>, place: Place) {
        self.seat(state, parent.map_or(0, |parent| self.seats[parent].niche), place);
    }

    fn update(&mut self, state: StateId, place: Place) {
        self.remove(state);
        self.seat(state, self.seats[state].niche, place);
    }

    fn remove(&mut self, state: StateId) {
        let Seat { group, position, .. } = self.seats[state];
        let states = &mut self.groups[group as usize].states;
        states.swap_remove(position as usize);
        if states.is_empty() {
            self.dissolve(group);
        } else if (position as usize) < states.len() {
            self.sift(group, position as usize);
        }
    }

    fn select(&mut self) -> Option<StateId> {
        self.choices_since_refresh += 1;
        if self.stale && self.choices_since_refresh * NODES_PER_CHOICE >= self.distances.size() {
            (self.stale, self.choices_since_refresh) = (false, 0);
            self.distances.refresh();
        }
        let (is_blind, mut best) = (self.blind.grants(self.rng.u32(..BLIND_ODDS) == 0), None);
        for draw in 0..if is_blind { 1 } else { NICHES_DRAWN + self.recent.len() } {
            let niche = match draw.checked_sub(NICHES_DRAWN) {
                Some(at) => self.recent[at],
                None => *self.rng.choice(&self.inhabited)?,
            };
            for _ in 0..if is_blind { 1 } else { SITES_DRAWN } {
                let Some(&group) = self.rng.choice(&self.niches[niche as usize].groups) else { break };
                let score = self.score(group);
                best = best.filter(|&(least, _)| least <= score).or(Some((score, group)));
            }
        }
        let Group { niche, ref states, .. } = self.groups[best?.1 as usize];
        self.recent[0] = niche;
        // The deepest state is the furthest through a loop, which coverage does not reward. The random one is fair.
        Some(states[if self.rng.bool() { 0 } else { self.rng.usize(..states.len()) }].1)
    }

    fn covered(&mut self, point: PointId) {
        self.stale |= self.distances.cover(point);
    }

    fn follows_points(&self) -> bool {
        true
    }

    fn charge(&mut self, state: StateId, turn: &Turn) {
        self.blind.charge(turn.work);
        let seat = &mut self.seats[state];
        let (site, own) = (self.groups[seat.group as usize].site, &mut self.niches[seat.niche as usize]);
        (own.work, own.traffic) = (own.work + turn.work, own.traffic + turn.work);
        let site = &mut self.sites[site as usize];
        site.work += turn.work;
        self.user_work[site.user_pc] += turn.work;
        if turn.has_discovered {
            own.work /= 2;
            site.work /= 2;
            self.user_work[site.user_pc] /= 2;
        }
        let mut least = own.traffic;
        for niche in turn.points.iter().map(|point| point.index() + 1) {
            if niche >= self.niches.len() {
                self.niches.resize_with(niche + 1, Niche::default);
            }
            let traffic = &mut self.niches[niche].traffic;
            if *traffic < least {
                (least, seat.niche, self.recent[1]) = (*traffic, niche as NicheId, niche as NicheId);
            }
            *traffic += turn.work;
        }
    }
}
