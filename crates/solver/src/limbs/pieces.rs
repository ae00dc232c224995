//! Words that are cut into slices, and words that are put together from selected bytes.

use super::survey::{Arm, Meaning, Survey};
use crate::definitions::body;
use crate::shapes::{is_gate, polarity};
use crate::wiring::{is_layout, unsliced, whole};
use cycloid_kernel::{BOOL, Op, Rule, Term, Terms, rewritten};
use std::collections::BTreeSet;

/// How far below a word its selections are looked for.
const MAX_CHOICE_DEPTH: usize = 4;

type Range = (u32, u32);

impl Survey<'_> {
    /// Notes a slice, to be defined when all the others of the same word are known.
    pub(super) fn slice(&mut self, slice: Term) -> Option<()> {
        let (mut whole, mut low) = (self.terms.operands(slice)[0], start(self.terms, slice));
        if let Some(high) = self.terms.origin(whole).and_then(|origin| origin.high)
            && self.terms.operands(high) == [whole]
            && low >= start(self.terms, high)
        {
            (whole, low) = (high, low - start(self.terms, high));
        }
        self.slices.entry(whole).or_default().insert((low, low + self.terms.width(slice)));
        if !is_input(self.terms, whole) || self.signed.contains(&whole) {
            let number = self.variable_of(whole);
            self.visit(number);
        }
        Some(())
    }

    pub(super) fn define_slices(&mut self) {
        for (whole, ranges) in std::mem::take(&mut self.slices) {
            self.divide(whole, ranges, is_input(self.terms, whole), whole);
        }
    }

    /// Cuts the widest slices first, and the others out of those. An input that has no bound of
    /// its own is defined by its parts instead, since they may have.
    fn divide(&mut self, whole: Term, mut ranges: BTreeSet<Range>, is_input: bool, age: Term) {
        let (width, number) = (self.terms.width(whole), self.terms.unsigned(whole));
        ranges.retain(|(low, high)| {
            let slice = self.terms.slice(whole, *low, high - low);
            let variable = self.variable_of(slice);
            slice != whole && !self.defined.contains_key(&variable)
        });
        if ranges.is_empty() {
            return;
        }
        let ends = outermost_cuts(&ranges, width);
        let (parts, cuts) = (self.terms.split(whole, &ends), ends[1..ends.len() - 1].to_vec());
        let is_assembled =
            is_input && !self.bounded.contains(&number) && !self.signed.contains(&whole);
        if !is_assembled {
            let outputs = parts.iter().map(|part| self.variable_of(*part)).collect();
            self.equation(Rule::Split(cuts), vec![whole], outputs, age);
        } else if self.seen.contains(&number) {
            self.equation(Rule::Split(cuts), vec![whole], vec![number], age);
        }
        let mut inner = vec![BTreeSet::new(); parts.len()];
        for (low, high) in ranges {
            let crossed = ends.iter().filter(|end| low < **end && **end < high);
            let cuts: Vec<u32> = crossed.map(|end| end - low).collect();
            if !cuts.is_empty() {
                let slice = self.terms.slice(whole, low, high - low);
                let outputs = vec![self.variable_of(slice)];
                self.equation(Rule::Split(cuts), vec![slice], outputs, age);
            }
            for (part, ranges) in ends.windows(2).zip(&mut inner) {
                if low < part[1] && part[0] < high {
                    ranges.insert((low.max(part[0]) - part[0], high.min(part[1]) - part[0]));
                }
            }
        }
        for (part, ranges) in parts.into_iter().zip(inner) {
            let number = self.terms.unsigned(part);
            self.seen.insert(number);
            ranges.iter().for_each(|(low, high)| {
                let slice = self.terms.slice(part, *low, high - low);
                self.seen.insert(self.terms.unsigned(slice));
            });
            self.divide(part, ranges, is_assembled, age);
        }
    }

    /// Defines a number by what it is when its latest condition holds, and when it does not.
    pub(super) fn choice(&mut self, number: Term, term: Term) -> Option<()> {
        let condition = condition(self.terms, term, MAX_CHOICE_DEPTH)?;
        let (condition, _) = polarity(self.terms, condition);
        let mut kept = Vec::new();
        reaches(self.terms, term, condition, MAX_CHOICE_DEPTH + 1, &mut kept);
        let arms = [Term::FALSE, Term::TRUE].map(|outcome| {
            let pairs = kept.iter().map(|each| (*each, *each)).chain([(condition, outcome)]);
            let value = rewritten(self.terms, number, &pairs.clone().collect());
            let operands = [number].into_iter().chain(pairs.flat_map(<[Term; 2]>::from)).collect();
            Arm { operands, value }
        });
        if arms.iter().any(|arm| arm.value == number) {
            return None;
        }
        let mut inputs =
            [arms[0].value, arms[1].value, condition].map(|x| self.numbers_in(x)).concat();
        inputs.extend(self.tested_for_zero(condition));
        self.conditions.insert(condition);
        self.add(Meaning::Choice { condition, arms }, vec![number], inputs, term);
        Some(())
    }
}

/// Where some bits lie in what they are cut from.
pub fn range(terms: &Terms, bits: Term) -> Range {
    (start(terms, bits), start(terms, bits) + terms.width(bits))
}

pub fn is_chosen(terms: &Terms, term: Term) -> bool {
    condition(terms, term, MAX_CHOICE_DEPTH).is_some()
}

fn start(terms: &Terms, slice: Term) -> u32 {
    unsliced(terms, slice).1
}

pub fn is_input(terms: &Terms, bits: Term) -> bool {
    match terms.op(bits) {
        Op::Apply(_) => body(terms, bits).is_none(),
        op => matches!(op, Op::Symbol(_) | Op::Prefix | Op::Byte | Op::Witness),
    }
}

/// Both ends, and those of the widest ranges that do not overlap.
fn outermost_cuts(ranges: &BTreeSet<Range>, width: u32) -> Vec<u32> {
    let mut by_width: Vec<Range> = ranges.iter().copied().collect();
    by_width.sort_by_key(|(low, high)| std::cmp::Reverse(high - low));
    let mut taken: Vec<Range> = Vec::new();
    for (low, high) in by_width {
        if taken.iter().all(|other| other.1 <= low || high <= other.0) {
            taken.push((low, high));
        }
    }
    let ends = taken.into_iter().flat_map(<[u32; 2]>::from).chain([0, width]);
    ends.collect::<BTreeSet<u32>>().into_iter().collect()
}

fn is_wiring(terms: &Terms, term: Term) -> bool {
    is_gate(terms, term) || is_layout(terms, term)
}

/// The latest condition of a selection near the top of a term, or of a mask under a gate.
fn condition(terms: &Terms, term: Term, depth: usize) -> Option<Term> {
    let operands = terms.operands(term);
    if *terms.op(term) == Op::Select {
        return Some(operands[0]);
    } else if depth == 0 || !is_wiring(terms, term) {
        return None;
    }
    let mask = |operand: Term| {
        let bits = terms.operands(operand);
        let is_mask = *terms.op(operand) == Op::Join && bits.iter().all(|bit| *bit == bits[0]);
        (is_mask && is_gate(terms, term) && terms.sort(bits[0]) == BOOL).then(|| bits[0])
    };
    operands.iter().filter_map(|x| mask(*x).or_else(|| condition(terms, *x, depth - 1))).max()
}

/// Whether the condition is near the top of a term. If so, lists the parts that it is not in.
fn reaches(terms: &Terms, term: Term, condition: Term, depth: usize, kept: &mut Vec<Term>) -> bool {
    if term == condition || depth == 0 || !is_wiring(terms, term) {
        return term == condition;
    }
    let operands = terms.operands(term);
    let others: Vec<&Term> =
        operands.iter().filter(|x| !reaches(terms, **x, condition, depth - 1, kept)).collect();
    if others.len() == operands.len() {
        return false;
    }
    for other in others {
        let whole = whole(terms, *other);
        if terms.value(whole).is_none() && !kept.contains(&whole) {
            kept.push(whole);
        }
    }
    true
}
