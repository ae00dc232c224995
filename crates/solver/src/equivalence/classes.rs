//! The terms that a pass has met, by their values, and which of them a new one may equal.

use super::Engine;
use crate::simulate::Simulation;
use cycloid_kernel::{Op, Sort, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Of a larger class, only the members that were made closest to a term's inputs are compared.
const MAX_COMPARED: usize = 48;
/// The slices of wider terms are not looked for.
const MAX_SLICED_BITS: u32 = 256;

pub struct Classes {
    pub simulation: Simulation,
    pub members: FxHashSet<Term>,
    whole: FxHashMap<u64, SmallVec<[Term; 2]>>,
    /// Words, by each byte at which a narrower word could start, and with its place.
    by_byte: FxHashMap<u64, SmallVec<[(Term, u32); 1]>>,
}

impl Classes {
    pub fn new(simulation: Simulation) -> Self {
        let (members, whole, by_byte) = Default::default();
        Classes { simulation, members, whole, by_byte }
    }
}

impl Engine<'_> {
    pub(super) fn enrol(&mut self, classes: &mut Classes, term: Term) {
        if !classes.members.insert(term) || self.terms.value(term).is_some() {
            return;
        }
        classes.simulation.run(self.terms, &[term]);
        classes.whole.entry(classes.simulation.signature(self.terms, term)).or_default().push(term);
        let width = self.terms.width(term);
        if (9..=MAX_SLICED_BITS).contains(&width)
            && !matches!(self.terms.op(term), Op::Join | Op::Slice { .. })
        {
            for low in (0..=width - 8).step_by(8) {
                let signature = classes.simulation.slice_signature(term, low, 8, false);
                classes.by_byte.entry(signature).or_default().push((term, low));
            }
        }
    }

    /// Terms that have agreed with this one in every sample, the likeliest first.
    pub(super) fn candidates(&mut self, classes: &mut Classes, term: Term) -> Vec<Term> {
        let Classes { simulation, whole, .. } = classes;
        simulation.run(self.terms, &[term]);
        let (sort, width) = (self.terms.sort(term), self.terms.width(term));
        let mut found = self.closest(whole.get(&simulation.signature(self.terms, term)), term);
        if width > 0 {
            let opposites =
                self.closest(whole.get(&simulation.slice_signature(term, 0, width, true)), term);
            found.extend(opposites.into_iter().map(|opposite| self.terms.not(opposite)));
        }
        let constant = simulation.constant(term).filter(|_| sort != Sort::Bytes);
        if width >= 8 && constant.is_none() {
            found.extend(self.agreeing_slices(classes, term));
        }
        let mut seen = FxHashSet::from_iter([term]);
        found.retain(|candidate| seen.insert(*candidate));
        if found.len() > 1 {
            let near: FxHashSet<Term> = self.nearby(term).into_iter().collect();
            found.sort_by_cached_key(|candidate| {
                let around = self.nearby(*candidate);
                let common = around.iter().filter(|each| near.contains(each)).count();
                // A term is seldom equal to a part of itself, however rarely they differ.
                (
                    near.contains(candidate),
                    1000 - 1000 * common / (near.len() + around.len() - common),
                )
            });
        }
        constant.map(|value| self.terms.literal(sort, value)).into_iter().chain(found).collect()
    }

    fn closest(&self, class: Option<&SmallVec<[Term; 2]>>, term: Term) -> Vec<Term> {
        let mut members = class.map_or(Vec::new(), |class| class.to_vec());
        if members.len() > MAX_COMPARED {
            let near = self.nearby(term);
            let distance = |member: &Term| {
                let older = near
                    .iter()
                    .filter(|input| *input < member && self.terms.value(**input).is_none());
                older.map(|input| member.index() - input.index()).min().unwrap_or(usize::MAX)
            };
            members.sort_by_cached_key(distance);
            members.truncate(MAX_COMPARED);
        }
        members
    }

    fn agreeing_slices(&mut self, classes: &Classes, term: Term) -> Vec<Term> {
        let (simulation, width) = (&classes.simulation, self.terms.width(term));
        let wanted = simulation.slice_signature(term, 0, width, false);
        let places = classes.by_byte.get(&simulation.slice_signature(term, 0, 8, false));
        let mut places: Vec<(Term, u32)> =
            places.into_iter().flatten().take(MAX_COMPARED).copied().collect();
        places.retain(|(word, low)| {
            low + width <= self.terms.width(*word)
                && simulation.slice_signature(*word, *low, width, false) == wanted
        });
        places.into_iter().map(|(word, low)| self.terms.slice(word, low, width)).collect()
    }
}
