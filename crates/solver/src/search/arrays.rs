//! Reads of arrays: through writes and selections at once, and into bits as the model suggests.

use super::Query;
use super::regularity::regularity;
use super::system::System;
use cycloid_kernel::{Linear, Op, Rule, Term};
use dashu_int::IBig;

/// A piece of an array with fewer bytes is read by listing its indices.
const MIN_WINDOW: u32 = 4;

impl Query<'_> {
    pub(super) fn introduce_read(&mut self, read: Term, array: Term, index: Term) {
        let holder = match self.terms.op(array) {
            Op::Array => self.terms.operands(array)[0],
            _ => array,
        };
        if self.split_selection(read, holder) || !self.introduced.insert(read) {
            return;
        }
        if *self.terms.op(array) == Op::Write
            && let Some(place) = self.only_place(array, index)
        {
            let same = self.terms.equal(index, place);
            self.split_on(same);
            self.lemma(Rule::Rewrite, &[read, index, place, array, array]);
            self.lemma(Rule::Read { inside: false }, &[array, index]);
            return;
        }
        match *self.terms.op(holder) {
            Op::Write | Op::Prefix => {
                for inside in [true, false] {
                    let Some(theorem) = self.axiom(Rule::Read { inside }, &[array, index]) else {
                        continue;
                    };
                    for formula in self.solver.clause(theorem).to_vec() {
                        if *self.terms.op(formula) == Op::Below {
                            self.split_on(formula);
                        }
                    }
                    self.lemma(Rule::Read { inside }, &[array, index]);
                }
            }
            Op::Slice { low } if low.is_multiple_of(8) => {
                let (whole, bytes) = (self.terms.operands(holder)[0], self.terms.width(holder) / 8);
                let index = self.terms.add_constant(index, low / 8);
                self.lemma(Rule::Window { from: low / 8, bytes }, &[whole, index]);
            }
            Op::Join | Op::Literal(_) => {
                let known = self.solver.memory.regularities.entry(array);
                if let Some((formula, place)) =
                    *known.or_insert_with(|| regularity(self.terms, array))
                {
                    let count = (self.terms.width(holder) / 8) as u16;
                    self.lemma(Rule::Exhaust(count), &[formula, place, index]);
                    self.lemma(Rule::Read { inside: false }, &[array, index]);
                }
            }
            _ => {}
        }
    }

    /// The one index in a write that `index` can be, if the two lie on a grid of whole elements.
    /// All the bytes of an element then turn on one equation.
    fn only_place(&mut self, write: Term, index: Term) -> Option<Term> {
        let &[_, at, count, _] = self.terms.operands(write) else { return None };
        let size = self.terms.small_value(count).filter(|size| size.is_power_of_two())?;
        let (size, distance) = (IBig::from(size), self.terms.sub(index, at));
        let Linear { constant, multiples } = self.terms.linear(distance);
        let is_on_grid = multiples.iter().all(|(_, factor)| (factor % &size).is_zero());
        is_on_grid.then(|| self.terms.add_constant(at, constant % size))
    }

    /// For a read of some bits that has the wrong value, says what the piece at its index holds.
    pub(super) fn narrow_reads(&mut self, system: &System) -> bool {
        for &read in &system.subjects {
            if let (Op::Byte, &[array, index]) = (self.terms.op(read), self.terms.operands(read))
                && let (Op::Array, &[bits]) = (self.terms.op(array), self.terms.operands(array))
                && !self.is_read_through(bits)
                && !matches!(self.solver.memory.regularities.get(&array), Some(Some(_)))
                && (self.doubts_bytes || self.is_miscomputed(read))
                && let Some(place) = self.evaluate_small(index)
                && self.narrow(read, bits, index, place)
            {
                return true;
            }
        }
        false
    }

    /// Whether introducing a read of these bits has tied it to another.
    fn is_read_through(&self, bits: Term) -> bool {
        let whole = match *self.terms.op(bits) {
            Op::Slice { low } if low.is_multiple_of(8) => self.terms.operands(bits)[0],
            _ => bits,
        };
        whole != bits && self.terms.width(whole).is_multiple_of(8)
            || *self.terms.op(bits) == Op::Prefix
            || super::selects::first_condition(self.terms, bits).is_some()
    }

    fn narrow(&mut self, read: Term, bits: Term, index: Term, place: u64) -> bool {
        if place >= u64::from(self.terms.width(bits) / 8) {
            let array = self.terms.array(bits);
            return self.lemma(Rule::Read { inside: false }, &[array, index]);
        }
        let (mut low, place) = (0, 8 * place as u32);
        for piece in self.terms.pieces(bits) {
            let width = self.terms.width(piece);
            let is_array =
                self.is_read_through(piece) || matches!(self.terms.op(piece), Op::Symbol(_));
            if (low..low + width).contains(&place)
                && piece != bits
                && is_array
                && (low | width).is_multiple_of(8)
                && width / 8 > MIN_WINDOW
            {
                return self
                    .lemma(Rule::Window { from: low / 8, bytes: width / 8 }, &[bits, index]);
            }
            low += width;
        }
        self.pin(read, index)
    }
}
