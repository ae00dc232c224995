//! The terms that a pass has met, by their values, and which of them a new one may equal.

use super::Engine;
use crate::simulate::{Sample, Simulation};
use crate::wiring::{is_layout, unsliced, whole};
use cycloid_kernel::{Op, Sort, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cmp::Reverse;

/// Of a larger class, only the members that were made closest to a term's inputs are compared.
const MAX_COMPARED: usize = 48;
/// The slices of wider terms are not looked for.
const MAX_SLICED_BITS: u32 = 256;

/// A comparison is rare if it goes one way in less than one sample in this many.
const RARE: usize = 8;
/// How much farther, out of 1000, anything but a comparison is from a comparison.
const OTHER_KIND: usize = 300;
const SHAKEN_SAMPLES: u64 = 32;

pub struct Classes {
    pub simulation: Simulation,
    /// Here rare comparisons are random, which tells apart the terms that they decide between.
    shaken: Option<Simulation>,
    /// Products of whole words, by the product of their low halves.
    pub products: FxHashMap<Term, Term>,
    /// The other products of their halves.
    pub passing: FxHashSet<Term>,
    /// Their digits may be too few to be looked up by a byte.
    quotients: Vec<Term>,
    /// Kept apart from other bits, among which a rare one would be lost.
    comparisons: FxHashMap<u64, SmallVec<[Term; 2]>>,
    /// The members that can be candidates.
    pub enrolled: FxHashSet<Term>,
    pub members: FxHashSet<Term>,
    whole: FxHashMap<u64, SmallVec<[Term; 2]>>,
    /// Words, by each byte at which a narrower word could start, and with its place.
    by_byte: FxHashMap<u64, SmallVec<[(Term, u32); 1]>>,
}

impl Classes {
    pub fn new(simulation: Simulation) -> Self {
        let (members, products, whole, by_byte) = Default::default();
        Classes {
            simulation,
            shaken: None,
            enrolled: FxHashSet::default(),
            passing: FxHashSet::default(),
            quotients: Vec::new(),
            comparisons: FxHashMap::default(),
            products,
            members,
            whole,
            by_byte,
        }
    }

    /// Notes a term that is not to be looked at again. Says whether it is new.
    pub fn pass_over(&mut self, terms: &Terms, term: Term) -> bool {
        if terms.value(term).is_some() || !self.members.insert(term) {
            return false;
        }
        self.simulation.run(terms, &[term]);
        if self.is_rare(terms, term) {
            let new = || Simulation::new((0..SHAKEN_SAMPLES).map(Sample::seeded).collect());
            self.shaken.get_or_insert_with(new).scramble(terms, term);
        }
        true
    }

    /// Of a term that has been simulated.
    pub fn is_rare(&self, terms: &Terms, term: Term) -> bool {
        let count = self.simulation.samples().len();
        is_comparison(terms, term) && {
            let holding = (0..count).filter(|sample| self.simulation.holds(term, *sample)).count();
            RARE * holding.min(count - holding) < count
        }
    }

    /// Whether two terms would agree even if rare conditions were common.
    fn agree_when_shaken(&mut self, terms: &Terms, a: Term, b: Term) -> bool {
        self.shaken.as_mut().is_none_or(|shaken| {
            shaken.run(terms, &[a, b]);
            // A rare comparison is not shaken until it has been passed over.
            let is_telling = terms.width(a) != 1 || shaken.constant(a).is_none();
            is_telling && shaken.signature(terms, a) == shaken.signature(terms, b)
        })
    }
}

/// A sign, carry or borrow counts as one.
fn is_comparison(terms: &Terms, term: Term) -> bool {
    match (terms.op(term), terms.operands(term)) {
        (Op::Slice { low }, &[word]) => low + 1 == terms.width(word) && *terms.op(word) == Op::Sum,
        (op, _) => matches!(op, Op::Equal | Op::Below | Op::NonNegative),
    }
}

impl Engine<'_> {
    pub(super) fn enrol(&mut self, classes: &mut Classes, term: Term) {
        if !classes.pass_over(self.terms, term) {
            return;
        }
        classes.enrolled.insert(term);
        let table = if is_comparison(self.terms, term) {
            &mut classes.comparisons
        } else {
            &mut classes.whole
        };
        table.entry(classes.simulation.signature(self.terms, term)).or_default().push(term);
        if let Some([low, crossed]) = self.halves(term) {
            // These cancel once the product of the low halves has been merged.
            let crossed = self.terms.linear(crossed).multiples.into_iter();
            classes.passing.extend(crossed.map(|(product, _)| product));
            classes.products.entry(low).or_insert(term);
            for factor in self.terms.operands(term).to_vec() {
                self.halves_of(factor).into_iter().for_each(|half| self.enrol(classes, half));
            }
        }
        let width = self.terms.width(term);
        if width > 0 && *self.terms.op(term) == Op::Quotient {
            classes.quotients.push(term);
        }
        // The bytes of a layout are met in its words, unless it has moved them by part of a byte.
        let is_off_bytes = |piece: &Term| {
            self.terms.width(*piece) >= 8 && !unsliced(self.terms, *piece).1.is_multiple_of(8)
        };
        let has_new_bytes = !is_layout(self.terms, term)
            || *self.terms.op(term) == Op::Join && self.terms.pieces(term).iter().any(is_off_bytes);
        if (9..=MAX_SLICED_BITS).contains(&width) && has_new_bytes {
            for low in (0..=width - 8).step_by(8) {
                let signature = classes.simulation.slice_signature(term, low, 8, false);
                classes.by_byte.entry(signature).or_default().push((term, low));
            }
        }
    }

    /// Terms that have agreed with this one in every sample, the likeliest first.
    pub(super) fn candidates(
        &mut self,
        classes: &mut Classes,
        term: Term,
        only_likely: bool,
    ) -> Vec<Term> {
        classes.simulation.run(self.terms, &[term]);
        let (sort, width) = (self.terms.sort(term), self.terms.width(term));
        let constant = classes.simulation.constant(term).filter(|_| sort != Sort::Bytes);
        if constant.is_some() && *self.terms.op(term) == Op::Byte {
            // A read that the samples only ever take past the end of its array.
            return Vec::new();
        }
        let mut found = self.agreeing_members(classes, term);
        // Such a read agrees with any term that is constant, and would hide how that one was made.
        found.retain(|other| constant.is_none() || *self.terms.op(*other) != Op::Byte);
        if width > 0 && constant.is_none() {
            found.extend(self.agreeing_slices(classes, term));
        }
        if found.is_empty() && constant.is_none() && *self.terms.op(term) == Op::Join {
            found.extend(self.widened_dividend(classes, term));
            found.push(self.with_whole_bytes(classes, term));
        }
        self.rank(term, &mut found);
        if is_comparison(self.terms, term) && found.len() > 1 {
            found.sort_by_cached_key(|other| Reverse(self.likeness(classes, term, *other)));
        }
        let (mut likely, unlikely): (Vec<Term>, Vec<Term>) = found.into_iter().partition(|other| {
            self.is_one_way_of_shift(term, *other)
                || classes.agree_when_shaken(self.terms, term, *other)
        });
        // The rare conditions themselves agree only once they have been merged.
        let is_condition = is_comparison(self.terms, term)
            || width == 1 && matches!(self.terms.op(term), Op::And | Op::Or);
        let tries_unlikely = !only_likely || is_condition;
        likely.extend(unlikely.into_iter().filter(|_| tries_unlikely));
        if let Some(constant) = constant.map(|value| self.terms.literal(sort, value))
            && (tries_unlikely || classes.agree_when_shaken(self.terms, term, constant))
        {
            // The older side keeps its constants in disguise, unless it is being rewritten too.
            likely.insert(if only_likely { likely.len() } else { 0 }, constant);
        }
        likely
    }

    /// Whether a term shifts left or right by the sign of a count, and another is one of those ways.
    /// A count that is seldom zero is then a rare condition, on which both ways agree.
    fn is_one_way_of_shift(&self, term: Term, other: Term) -> bool {
        *self.terms.op(term) == Op::Select
            && self.terms.operands(term).contains(&other)
            && matches!(self.terms.op(whole(self.terms, other)), Op::ShiftLeft | Op::ShiftRight)
    }

    /// Those that agree with a term, and the complements of those that never do.
    fn agreeing_members(&mut self, classes: &mut Classes, term: Term) -> Vec<Term> {
        let (signature, width) =
            (classes.simulation.signature(self.terms, term), self.terms.width(term));
        let opposite =
            (width > 0).then(|| classes.simulation.slice_signature(term, 0, width, true));
        let mut found = Vec::new();
        for table in [&classes.comparisons, &classes.whole] {
            found.extend(self.closest(classes, table.get(&signature), term));
            let opposites =
                self.closest(classes, opposite.and_then(|signature| table.get(&signature)), term);
            found.extend(opposites.into_iter().map(|member| self.terms.not(member)));
        }
        found
    }

    /// Puts first the candidates that are made of most nearly the same things as the term.
    fn rank(&self, term: Term, candidates: &mut Vec<Term>) {
        let mut seen = FxHashSet::from_iter([term]);
        candidates.retain(|candidate| seen.insert(*candidate));
        if candidates.len() < 2 {
            return;
        }
        let near: FxHashSet<Term> = self.nearby(term).into_iter().collect();
        candidates.sort_by_cached_key(|candidate| {
            let around = self.nearby(*candidate);
            let common = around.iter().filter(|each| near.contains(each)).count();
            let distance = 1000 - 1000 * common / (near.len() + around.len() - common);
            let is_other_kind =
                is_comparison(self.terms, term) && !is_comparison(self.terms, *candidate);
            // A term is seldom equal to a part of itself, however rarely they differ.
            let is_part = near.contains(candidate) && !self.is_masking(term, *candidate);
            (is_part, distance + if is_other_kind { OTHER_KIND } else { 0 })
        });
    }

    /// Whether a term puts a mask on a word, which may well clear no bit that is ever set.
    fn is_masking(&self, term: Term, word: Term) -> bool {
        *self.terms.op(term) == Op::And
            && self.terms.width(term) > 1
            && self.terms.operands(term).contains(&word)
    }

    fn closest(
        &self,
        classes: &Classes,
        class: Option<&SmallVec<[Term; 2]>>,
        term: Term,
    ) -> Vec<Term> {
        let mut members = class.map_or(Vec::new(), |class| class.to_vec());
        if members.len() > MAX_COMPARED {
            let mut near = self.nearby(term);
            if is_comparison(self.terms, term) {
                // One of many words is spelt in more steps than lie nearby.
                let inputs = self.inputs(term, |x, _| classes.enrolled.contains(&x));
                near.extend(inputs.into_iter().map(|(word, _)| word).max());
            }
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

    /// A dividend that agrees with a join once it is widened, as for a product with a reciprocal.
    fn widened_dividend(&mut self, classes: &Classes, join: Term) -> Option<Term> {
        classes.quotients.first()?;
        let digits = self.terms.without_leading_zeros(join);
        let bits = self.terms.width(digits)..self.terms.width(join);
        let quotients = classes.quotients.iter().rev().take(MAX_COMPARED);
        let dividend = quotients.map(|x| self.terms.operands(*x)[0]).find(|dividend| {
            let width = self.terms.width(*dividend);
            let signature = |word| classes.simulation.slice_signature(word, 0, width, false);
            bits.contains(&width) && signature(*dividend) == signature(join)
        })?;
        Some(self.terms.resize(dividend, bits.end))
    }

    /// A join, with each byte that it has in fragments replaced by a known byte that agrees.
    fn with_whole_bytes(&mut self, classes: &mut Classes, join: Term) -> Term {
        let width = self.terms.width(join);
        let cuts: Vec<u32> = (0..width).step_by(8).chain([width]).collect();
        let mut bytes = self.terms.split(join, &cuts);
        for (byte, low) in bytes.iter_mut().zip(cuts) {
            if *self.terms.op(*byte) == Op::Join && width <= MAX_SLICED_BITS {
                let signature =
                    classes.simulation.slice_signature(join, low, self.terms.width(*byte), false);
                let class = self.closest(classes, classes.whole.get(&signature), *byte);
                if let [only] = class[..]
                    && *self.terms.op(only) != Op::Join
                    && classes.agree_when_shaken(self.terms, *byte, only)
                {
                    *byte = only;
                }
            }
        }
        self.terms.join(&bytes)
    }

    fn agreeing_slices(&mut self, classes: &Classes, term: Term) -> Vec<Term> {
        let (simulation, width) = (&classes.simulation, self.terms.width(term));
        let wanted = simulation.slice_signature(term, 0, width, false);
        let places = (width >= 8)
            .then(|| classes.by_byte.get(&simulation.slice_signature(term, 0, 8, false)))
            .flatten();
        let mut places: Vec<(Term, u32)> =
            places.into_iter().flatten().take(MAX_COMPARED).copied().collect();
        if width < 8 && *self.terms.op(whole(self.terms, term)) == Op::Sum {
            let quotients = classes.quotients.iter().rev().take(MAX_COMPARED);
            places.extend(quotients.flat_map(|quotient| (0..8).map(|low| (*quotient, low))));
        }
        places.retain(|(word, low)| {
            low + width <= self.terms.width(*word)
                && simulation.slice_signature(*word, *low, width, false) == wanted
        });
        places.into_iter().map(|(word, low)| self.terms.slice(word, low, width)).collect()
    }
}
