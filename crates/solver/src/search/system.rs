//! The rows of arithmetic that stand for the trail, and what each of their variables is.

use super::proof::Origin;
use crate::linear::{Problem, Row, Variable};
use cycloid_kernel::{Comparison, Linear, Op, Term, Terms, power_of_two};
use dashu_int::IBig;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// Narrower terms are seldom lengths or indices.
const MAX_DATA_BITS: u32 = 16;

#[derive(Default)]
pub struct System {
    /// By variable: an integer term that is no sum.
    pub numbers: Vec<Term>,
    /// By variable: the bits that it is the number in, or else the same term.
    pub subjects: Vec<Term>,
    pub variables: FxHashMap<Term, Variable>,
    pub rows: Vec<(Row, bool)>,
    /// By row.
    pub origins: Vec<Origin>,
    /// By variable: of those in a law, the one that it defines ranks highest.
    pub ranks: Vec<u64>,
    /// How many times a sum or product wraps. Its range says all that its laws would.
    pub wraps: FxHashSet<Variable>,
    /// Where each term's slices start and end.
    pub cuts: BTreeMap<Term, BTreeSet<u32>>,
    pub slices: Vec<Term>,
    /// By function: the wide arguments of its one application so far.
    pub unmatched: FxHashMap<u32, Vec<Term>>,
    few: Vec<bool>,
    offsets: Vec<u8>,
    /// Whether some variable is a read, an application or a witness.
    pub has_reads: bool,
    pub has_applications: bool,
    /// Whether some deep sum has been left without its law.
    pub is_partial: bool,
    /// Whether arithmetic found integers that meet every row.
    pub is_exact: bool,
}

impl System {
    pub fn problem(&mut self) -> Problem {
        let mut few = std::mem::take(&mut self.few);
        for wrap in &self.wraps {
            (self.ranks[wrap.index()], few[wrap.index()]) = (0, true);
        }
        let mut offsets = std::mem::take(&mut self.offsets);
        if !self.has_reads {
            offsets.clear();
        }
        Problem { ranks: self.ranks.clone(), few, offsets, rows: self.rows.clone() }
    }

    pub fn is_wrap(&self, number: Term) -> bool {
        self.variables.get(&number).is_some_and(|variable| self.wraps.contains(variable))
    }

    pub fn variable(&mut self, terms: &Terms, number: Term) -> Variable {
        let next = Variable(self.numbers.len() as u32);
        let variable = *self.variables.entry(number).or_insert(next);
        if variable == next {
            let is_bits = *terms.op(number) == Op::Unsigned;
            let subject = if is_bits { terms.operands(number)[0] } else { number };
            let width = if is_bits { terms.width(subject) } else { u32::MAX };
            self.numbers.push(number);
            self.subjects.push(subject);
            self.ranks.push(u64::from(width) << 32 | subject.index() as u64);
            self.few.push(width == 1);
            self.has_applications |= matches!(terms.op(subject), Op::Apply(_));
            self.has_reads |= matches!(terms.op(subject), Op::Byte | Op::Apply(_) | Op::Witness);
            // Indices that are equal only by chance would call for lemmas that lead nowhere.
            let is_index =
                width > MAX_DATA_BITS && !matches!(terms.op(subject), Op::Quotient | Op::Product);
            self.offsets.push(if is_index {
                1 + (terms.fingerprint(subject) % 11) as u8
            } else {
                0
            });
        }
        variable
    }

    pub fn add(&mut self, terms: &Terms, comparison: &Comparison, origin: Origin) {
        let Linear { constant, multiples } = &comparison.value;
        let multiples = multiples.iter().map(|(x, k)| (self.variable(terms, *x), k.clone()));
        let row = Row::new(multiples.collect(), constant.clone());
        self.rows.push((row, comparison.is_equation));
        self.origins.push(origin);
    }

    pub fn add_range(&mut self, variable: Variable, bits: Term, width: u32) {
        let most = power_of_two(width) - IBig::ONE;
        for (upper, factor, constant) in [(false, 1, IBig::ZERO), (true, -1, most)] {
            self.rows.push((Row { multiples: vec![(variable, factor.into())], constant }, false));
            self.origins.push(Origin::Range { bits, upper });
        }
    }
}
