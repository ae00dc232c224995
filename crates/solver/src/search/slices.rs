//! Tells arithmetic how slices and joins add up.

use super::Query;
use super::gates::MAX_WORD;
use super::system::System;
use cycloid_kernel::{Op, Rule, Term};
use rustc_hash::FxHashSet;

impl Query<'_> {
    pub(super) fn describe_slice(
        &mut self,
        system: &mut System,
        slice: Term,
        whole: Term,
        low: u32,
    ) {
        let high = low + self.terms.width(slice);
        if *self.terms.op(whole) == Op::Prefix {
            self.describe_prefix(system, slice, whole, low);
        }
        system.cuts.entry(whole).or_default().extend([low, high]);
        system.slices.push(slice);
        self.mention(system, whole);
    }

    /// Ties one byte of a prefix to its array, and cuts a longer slice at its bytes.
    pub(super) fn describe_prefix(
        &mut self,
        system: &mut System,
        slice: Term,
        whole: Term,
        low: u32,
    ) {
        let high = low + self.terms.width(slice);
        if low.is_multiple_of(8) && high == low + 8 && self.introduced.insert(slice) {
            let operands = [self.terms.array(whole), self.terms.bits(64, low / 8)];
            self.lemma(Rule::Read { inside: true }, &operands);
        }
        if high - low <= MAX_WORD {
            let seams = (low / 8..=high.div_ceil(8)).map(|byte| 8 * byte);
            system.cuts.entry(whole).or_default().extend(seams);
            for byte in low / 8..high.div_ceil(8) {
                let byte = self.terms.slice(whole, 8 * byte, 8);
                self.mention(system, byte);
            }
        }
    }

    /// Each slice, and each term that is sliced, is the sum of the finest pieces in it.
    pub(super) fn relate_slices(&mut self, system: &mut System, slices: &[Term]) {
        let mut wholes = FxHashSet::default();
        for &slice in slices {
            let (&Op::Slice { low }, &[whole]) = (self.terms.op(slice), self.terms.operands(slice))
            else {
                continue;
            };
            let is_new = wholes.insert(whole) && self.mentions(system, whole);
            if is_new {
                self.relate_low_bits(system, whole);
            }
            for (term, low) in [(slice, low)].into_iter().chain(is_new.then_some((whole, 0))) {
                let inside = system.cuts[&whole].range(low + 1..low + self.terms.width(term));
                let cuts: Vec<u32> = inside.map(|cut| cut - low).collect();
                if !cuts.is_empty() {
                    self.add_split(system, term, cuts);
                }
            }
        }
    }

    /// A sum or product that is also made in fewer bits agrees with that in its low ones.
    fn relate_low_bits(&mut self, system: &mut System, whole: Term) {
        let is_wrapped = matches!(self.terms.op(whole), Op::Sum | Op::Product);
        let cut = system.cuts[&whole].range(1..self.terms.width(whole)).next();
        let Some(&cut) = cut.filter(|_| is_wrapped) else { return };
        let low = self.terms.slice(whole, 0, cut);
        for &law in self.laws(low).iter() {
            let Some(equation) = self.comparison(self.solver.clause(law)[0]) else { continue };
            if equation.value.multiples.iter().any(|(number, _)| system.is_wrap(*number)) {
                self.add_law(system, law);
            }
        }
    }

    fn mentions(&mut self, system: &System, bits: Term) -> bool {
        system.variables.contains_key(&self.terms.unsigned(bits))
    }

    pub(super) fn add_split(&mut self, system: &mut System, bits: Term, cuts: Vec<u32>) {
        if let Some(theorem) = self.axiom(Rule::Split(cuts), &[bits]) {
            self.add_law(system, theorem);
        }
    }
}
