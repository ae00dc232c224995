//! Answers the questions of a run of machine code, from the compiler's hints.

use crate::atlas::{Atlas, shifted};
use crate::session::Search;
use cycloid_checker::machine::{self, *};
use cycloid_checker::object::Site;
use cycloid_checker::source::{Slot, SourceLoop};
use cycloid_checker::{Contents, MachineAdvice, window_key};
use cycloid_hints::{self as hints, Name};
use cycloid_ir::{Function, ScopeId, StmtId};
use cycloid_isa::Register;
use cycloid_kernel::{Term, Terms};
use cycloid_solver::Effort;
use std::collections::BTreeMap;
use std::ops::Range;

/// How many of the nearest arrays are tried as the window of an access.
const MAX_WINDOWS: usize = 4;
const HALF_VECTOR: u32 = 128;

pub struct Guide<'a> {
    atlas: &'a Atlas<'a>,
    function: &'a Function,
    pub search: &'a mut Search,
    /// What this run has been told.
    pub advice: MachineAdvice,
    /// By source loop, since a run can reach loops that an earlier one took to be dead.
    spoilt: BTreeMap<usize, Vec<Location>>,
    next_loop: usize,
    /// How often each part of each declassification has been met.
    met: BTreeMap<(ScopeId, StmtId, u64), usize>,
}

impl<'a> Guide<'a> {
    pub fn new(atlas: &'a Atlas<'a>, function: &'a Function, search: &'a mut Search) -> Self {
        let (advice, spoilt, met) = Default::default();
        Guide { atlas, function, search, advice, spoilt, next_loop: 0, met }
    }

    /// Notes what else the loops of the last run changed. If anything, another run is needed.
    pub fn learn(&mut self, terms: &mut Terms, compared: &Compared) -> bool {
        let mut has_learnt = false;
        for (states, pairing) in compared.loops.iter().zip(&self.advice.pairings) {
            let (Some((head, back)), Some(pairing)) = (states, pairing) else { continue };
            let spoilt = self.spoilt.entry(pairing.source_loop).or_default();
            for location in differences(terms, head, back) {
                let related = pairing.related.iter().chain(&pairing.moving);
                let listed = related.map(|(related, _)| related).chain(&*spoilt);
                if !listed.into_iter().any(|listed| covers(listed, &location)) {
                    spoilt.push(location);
                    has_learnt = true;
                }
            }
        }
        has_learnt
    }

    pub fn restart(&mut self) {
        self.advice = MachineAdvice {
            windows: std::mem::take(&mut self.advice.windows),
            ..Default::default()
        };
        (self.next_loop, self.met) = Default::default();
    }

    /// Where a variable that stays in memory lies.
    fn home(&self, moment: &Moment, index: usize, slot: &Slot) -> Option<(Region, i64)> {
        let name = Name { scope: slot.scope?, variable: slot.variable };
        let in_frame = moment.routines.iter().rev().find_map(|activation| {
            let (_, offset) = self
                .atlas
                .routines
                .get(&activation.entry)?
                .homes
                .iter()
                .find(|(x, _)| *x == name)?;
            activation.stack.map(|(region, base)| (region, base + *offset as i64))
        });
        let lent = Region::Argument(index);
        in_frame.or(moment.state.memory.contains_key(&lent).then_some((lent, 0)))
    }

    /// The part of each variable in memory that the loop changes.
    fn in_memory(&self, moment: &mut Moment, source: &SourceLoop) -> Vec<(Location, Term)> {
        let mut related = Vec::new();
        for changed in source.carried.iter().map(|carried| &carried.changed) {
            let slot = &source.head.slots[changed.slot];
            let home = self.home(moment, changed.slot, slot).filter(|_| slot.predicated);
            let Some(((region, base), value)) = home.zip(changed.whole(moment.terms, &source.head))
            else {
                continue;
            };
            let location = match (
                &*slot.contents,
                changed.bytes.as_ref().map_or(0, |bytes| bytes.start) + base,
            ) {
                (Contents::Whole(_), _) => Location::Whole(region),
                (_, start) => Location::Memory {
                    region,
                    bytes: start..start + i64::from(moment.terms.width(value) / 8),
                },
            };
            related.extend(moment.state.read(moment.terms, &location).map(|_| (location, value)));
        }
        related
    }

    fn windows_in(&self, moment: &Moment, region: Region) -> Vec<Range<i64>> {
        match region {
            Region::Argument(slot) => {
                let parameters = self.function.parameters().iter().zip(&moment.source.parameters);
                let types =
                    parameters.filter(|(_, parameter)| parameter.slot == slot).map(|(x, _)| &x.ty);
                types
                    .flat_map(|ty| shifted(&ty.outermost_arrays(), 0).collect::<Vec<_>>())
                    .collect()
            }
            Region::Data(section) => self.atlas.tables.get(&section).cloned().unwrap_or_default(),
            _ => {
                let frames = moment
                    .routines
                    .iter()
                    .filter_map(|x| Some((self.atlas.routines.get(&x.entry)?, x.stack?)));
                let frames = frames.filter(|(_, (own, _))| *own == region);
                frames.flat_map(|(routine, (_, base))| shifted(&routine.arrays, base)).collect()
            }
        }
    }
}

impl Advisor for Guide<'_> {
    fn pairing(&mut self, mut moment: Moment) -> Option<Pairing> {
        let (number, source) = (self.advice.pairings.len(), moment.source);
        self.advice.pairings.push(None);
        let hint = self.atlas.loops.get(&moment.at)?;
        let is_meant =
            |each: &SourceLoop| (each.scope, each.statement) == (Some(hint.scope), hint.statement);
        let source_loop =
            self.next_loop + source.loops[self.next_loop..].iter().position(is_meant)?;
        self.next_loop = source_loop + 1;
        let each = &source.loops[source_loop];
        let mut related = self.in_memory(&mut moment, each);
        related.extend(hint.carried.iter().filter_map(|carried| {
            let value = at_head(moment.terms, each, carried)?;
            place(&mut moment, carried.location, value)
        }));
        let moving = Vec::from_iter(hint.pointers.iter().filter_map(|(carried, scale)| {
            let counter = at_head(moment.terms, each, carried)?;
            let offset = moment.terms.scale(counter, &(*scale).into());
            place(&mut moment, carried.location, offset)
        }));
        let rounds = hint.rounds.zip(each.rounds);
        related.extend(rounds.and_then(|(at, rounds)| place(&mut moment, at, rounds)));
        let spoilt = self.spoilt.get(&source_loop).cloned().unwrap_or_default();
        self.advice.pairings[number] = Some(Pairing { source_loop, spoilt, related, moving });
        self.advice.pairings[number].clone()
    }

    fn restates(&mut self, at: Site, _: u64) -> bool {
        self.atlas.declassified.contains_key(&at)
    }

    fn restate(&mut self, mut moment: Moment) -> Vec<(Location, Term)> {
        let restated = self.atlas.declassified[&moment.at].iter().filter_map(|hint| {
            let met = self.met.entry((hint.scope, hint.statement, hint.offset)).or_default();
            *met += 1;
            let same = moment
                .source
                .declassified
                .iter()
                .filter(|x| (x.scope, x.statement) == (Some(hint.scope), hint.statement));
            let value = same.map(|each| each.value).nth(*met - 1)?;
            let (low, width) = (8 * hint.offset as u32, moment.terms.width(value));
            let part =
                (low + hint.bits <= width).then(|| moment.terms.slice(value, low, hint.bits))?;
            place(&mut moment, hint.location, part)
        });
        let restated: Vec<_> = restated.collect();
        self.advice.restated.insert(moment.instructions_run, restated.clone());
        restated
    }

    fn window(
        &mut self,
        moment: Moment,
        region: Region,
        offset: Term,
        bytes: u32,
    ) -> Option<Range<i64>> {
        let key = window_key(&moment, region, offset);
        if !self.advice.windows.contains_key(&key) {
            let anchor = u64::try_from(moment.terms.linear(offset).constant).ok()? as i64;
            let mut windows = self.windows_in(&moment, region);
            windows.sort_by_key(|x| {
                (
                    x.start.saturating_sub(anchor).max(anchor.saturating_sub(x.end - 1)).max(0),
                    x.end - x.start,
                )
            });
            windows.dedup();
            let hypotheses = [moment.facts, &moment.state.path.0].concat();
            let holds = |window: &&Range<i64>| {
                let goal = machine::inside(moment.terms, offset, bytes, window);
                windows.len() == 1
                    || self.search.prove(moment.terms, &hypotheses, goal, Effort::Quick).is_ok()
            };
            let window = windows.iter().take(MAX_WINDOWS).find(holds).or(windows.first())?;
            self.advice.windows.insert(key, window.clone());
        }
        self.advice.windows.get(&key).cloned()
    }
}

/// The bits of a variable that a hint names.
fn at_head(terms: &mut Terms, each: &SourceLoop, carried: &hints::Carried) -> Option<Term> {
    let is_named = |slot: &&Slot| {
        (slot.scope, slot.variable) == (Some(carried.name.scope), carried.name.variable)
    };
    let bytes = carried.offset as i64..carried.offset as i64 + i64::from(carried.bits.div_ceil(8));
    let value = each.head.slots.iter().rfind(is_named)?.contents.read(terms, bytes)?;
    Some(terms.slice(value, 0, carried.bits))
}

/// What a location holds, if it holds `value` in the way that the hint says.
fn place(moment: &mut Moment, location: hints::Location, value: Term) -> Option<(Location, Term)> {
    let terms = &mut *moment.terms;
    Some(match location {
        hints::Location::General(number) => (
            Location::Register { register: Register::General(number), bits: 0..64 },
            terms.resize(value, 64),
        ),
        hints::Location::Vector { register, byte } => {
            let low = 8 * u32::from(byte);
            (
                Location::Register {
                    register: Register::Vector(register),
                    bits: low..low + terms.width(value),
                },
                value,
            )
        }
        hints::Location::Flag { flag, is_inverted } => (
            Location::Register { register: Register::Flag(flag), bits: 0..1 },
            if is_inverted { terms.not(value) } else { value },
        ),
        hints::Location::Frame { offset, bytes } => {
            let (region, base) = moment.routines.last()?.stack?;
            let start = base + offset as i64;
            (
                Location::Memory { region, bytes: start..start + i64::from(bytes) },
                terms.resize(value, 8 * bytes),
            )
        }
    })
}

fn differences(terms: &mut Terms, head: &MachineState, back: &MachineState) -> Vec<Location> {
    let mut locations = Vec::new();
    for (&register, value) in head.registers.iter().filter(|(x, own)| **own != back.registers[x]) {
        let width = terms.width(*value);
        // An inner loop that works on the low half must not cost an outer one the whole register.
        for low in (0..width).step_by(HALF_VECTOR as usize) {
            let end = width.min(low + HALF_VECTOR);
            let part = |bits| Location::Register { register, bits };
            let mut differs = |bits| {
                let part = part(bits);
                head.read(terms, &part) != back.read(terms, &part)
            };
            // A call on AArch64 keeps the low word of a saved vector.
            let keeps_word = width == HALF_VECTOR && !differs(0..64);
            if differs(low..end) {
                locations.push(part(if keeps_word { 64..end } else { low..end }));
            }
        }
    }
    for ((&region, before), after) in
        head.memory.iter().zip(back.memory.values()).filter(|((_, a), b)| a != b)
    {
        if let Contents::Whole(_) = **before {
            locations.push(Location::Whole(region));
        }
        for bytes in before.common_ranges(terms, after) {
            let old = before.read(terms, bytes.clone());
            if old.is_some() && old != after.read(terms, bytes.clone()) {
                locations.push(Location::Memory { region, bytes });
            }
        }
    }
    locations
}

pub fn covers(outer: &Location, inner: &Location) -> bool {
    match (outer, inner) {
        (Location::Memory { region, bytes }, Location::Memory { region: other, bytes: part }) => {
            region == other && bytes.start <= part.start && part.end <= bytes.end
        }
        _ => outer == inner,
    }
}
