//! The values that arithmetic last found, and those that they give to other terms.

use super::Query;
use super::gates::MAX_WORD;
use super::system::System;
use crate::shapes::has_data;
use crate::values::operate;
use crate::wiring::unsliced;
use crate::{Model, Value};
use cycloid_kernel::{BOOL, Op, Sort, Term, Terms};
use dashu_int::IBig;
use dashu_int::ops::BitTest;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A deeper term has no known value, so that the rounds of a cipher cost nothing.
const MAX_DEPTH: u32 = 40;
const MAX_CONNECTIVES: u32 = 3;
const MAX_POWER_BITS: usize = 4096;

#[derive(Default)]
pub struct Candidate {
    /// By the subject of each variable. They stand even where its operands say otherwise.
    chosen: FxHashMap<Term, IBig>,
    /// By array symbol and index.
    bytes: BTreeMap<(Term, u64), u8>,
    computed: FxHashMap<Term, Option<IBig>>,
    exists: bool,
}

impl Candidate {
    pub fn effort(&self) -> usize {
        self.computed.len()
    }

    pub fn model(&self, terms: &Terms) -> Option<Model> {
        let mut values = BTreeMap::new();
        for (&term, value) in &self.chosen {
            let (whole, low) = unsliced(terms, term);
            if matches!(terms.op(whole), Op::Symbol(_) | Op::Witness)
                && let Value::Number(all) = values.entry(whole).or_insert(Value::Number(IBig::ZERO))
            {
                *all |= value << low as usize;
            }
        }
        for (&(array, index), &byte) in &self.bytes {
            if let Value::Bytes(all) = values.entry(array).or_insert(Value::Bytes(BTreeMap::new()))
            {
                all.insert(index, byte);
            }
        }
        self.exists.then_some(Model { values })
    }
}

impl Query<'_> {
    pub(super) fn adopt(&mut self, system: &System, values: Vec<IBig>) {
        let mut chosen: FxHashMap<Term, IBig> =
            system.subjects.iter().copied().zip(values.iter().cloned()).collect();
        // A symbol too wide to be a variable is what its slices make it.
        for (&slice, value) in system.subjects.iter().zip(&values) {
            if let (&Op::Slice { low }, &[whole]) =
                (self.terms.op(slice), self.terms.operands(slice))
                && self.terms.width(whole) > MAX_WORD
                && matches!(self.terms.op(whole), Op::Symbol(_))
            {
                *chosen.entry(whole).or_default() |= value << low as usize;
            }
        }
        self.candidate = Candidate { chosen, exists: true, ..Candidate::default() };
        for &read in &system.subjects {
            if let (Op::Byte, &[array, index]) = (self.terms.op(read), self.terms.operands(read))
                && matches!(self.terms.op(array), Op::Symbol(_))
                && let Some(index) = self.evaluate_small(index)
                && let Ok(byte) = u8::try_from(&self.candidate.chosen[&read])
            {
                self.candidate.bytes.insert((array, index), byte);
            }
        }
        self.candidate.computed.clear();
    }

    /// `None` for an array, and for what rests on a quantifier, an application or a deep term.
    pub(super) fn evaluate(&mut self, term: Term) -> Option<IBig> {
        self.value_at(term, MAX_DEPTH)
    }

    pub(super) fn evaluate_small(&mut self, term: Term) -> Option<u64> {
        self.evaluate(term)?.try_into().ok()
    }

    /// Whether a variable's value is not what its operands make it.
    pub(super) fn is_miscomputed(&mut self, subject: Term) -> bool {
        self.compute(subject, MAX_DEPTH) != self.evaluate(subject)
    }

    /// Whether a formula holds in the model, and not only by values that are in doubt.
    pub(super) fn is_borne_out(&mut self, formula: Term) -> bool {
        if self.evaluate(formula) != Some(IBig::ONE) {
            return false;
        }
        !self.doubts_bytes || self.holds_whatever_the_bytes(formula, MAX_CONNECTIVES)
    }

    fn holds_whatever_the_bytes(&mut self, formula: Term, depth: u32) -> bool {
        let (opposite, inputs) = (self.terms.not(formula), self.terms.operands(formula).to_vec());
        let alternatives = match (self.terms.op(formula), self.terms.op(opposite)) {
            (Op::Or, _) => inputs,
            (_, Op::And) => {
                let denied = self.terms.operands(opposite).to_vec();
                denied.into_iter().map(|input| self.terms.not(input)).collect()
            }
            _ => {
                return !has_data(self.terms, formula) && self.evaluate(formula) == Some(IBig::ONE);
            }
        };
        depth > 0 && alternatives.into_iter().any(|x| self.holds_whatever_the_bytes(x, depth - 1))
    }

    fn value_at(&mut self, term: Term, depth: u32) -> Option<IBig> {
        if let Some(value) = self.terms.value(term).or(self.candidate.chosen.get(&term)) {
            return Some(value.clone());
        }
        if let Some(known) = self.candidate.computed.get(&term) {
            return known.clone();
        }
        let value = depth.checked_sub(1).and_then(|depth| self.compute(term, depth));
        self.candidate.computed.insert(term, value.clone());
        value
    }

    fn compute(&mut self, term: Term, depth: u32) -> Option<IBig> {
        let operand = |query: &Self, place: usize| query.terms.operands(term)[place];
        let count = self.terms.operands(term).len();
        match *self.terms.op(term) {
            Op::Symbol(_) | Op::Witness => {
                (self.terms.sort(term) != Sort::Bytes).then_some(IBig::ZERO)
            }
            Op::Forall { .. } => self.clauses.truth(term).map(IBig::from),
            Op::Apply(_) => None,
            Op::Equal if self.terms.sort(operand(self, 0)) == Sort::Bytes => {
                self.clauses.truth(term).map(IBig::from)
            }
            ref op @ (Op::And | Op::Or) if self.terms.sort(term) == BOOL => {
                let decisive = *op == Op::Or;
                let mut result = Some(IBig::from(!decisive));
                for place in 0..count {
                    match self.value_at(operand(self, place), depth) {
                        Some(value) if value.is_one() == decisive => return Some(value),
                        Some(_) => {}
                        None => result = None,
                    }
                }
                result
            }
            Op::Select => {
                let taken = self.value_at(operand(self, 0), depth)?.is_one();
                self.value_at(operand(self, if taken { 1 } else { 2 }), depth)
            }
            Op::Byte => {
                let index = self.value_at(operand(self, 1), depth)?.try_into().ok()?;
                self.byte_at(operand(self, 0), index, depth)
            }
            Op::Prefix if self.terms.width(term) <= 16 * MAX_WORD => {
                (0..self.terms.width(term) / 8).rev().try_fold(IBig::ZERO, |upper, index| {
                    Some(upper << 8 | self.byte_at(operand(self, 0), index.into(), depth)?)
                })
            }
            _ => {
                let inputs = (0..count).map(|place| self.value_at(operand(self, place), depth));
                let inputs: smallvec::SmallVec<[IBig; 4]> = inputs.collect::<Option<_>>()?;
                if let (Op::Power, [base, exponent]) = (self.terms.op(term), &inputs[..]) {
                    let exponent = usize::try_from(exponent.max(&IBig::ZERO)).ok()?;
                    let bits = exponent.saturating_mul(base.bit_len());
                    return (bits <= MAX_POWER_BITS).then(|| base.pow(exponent));
                }
                operate(self.terms, term, &inputs)
            }
        }
    }

    fn byte_at(&mut self, array: Term, index: u64, depth: u32) -> Option<IBig> {
        let depth = depth.checked_sub(1)?;
        let small = |query: &mut Self, term| u64::try_from(query.value_at(term, depth)?).ok();
        match (self.terms.op(array), self.terms.operands(array)) {
            (Op::Symbol(_), _) => {
                Some(self.candidate.bytes.get(&(array, index)).copied().unwrap_or(0).into())
            }
            (Op::Write, &[under, at, count, source]) => {
                let offset = index.wrapping_sub(small(self, at)?);
                let inside = offset < small(self, count)?;
                let (holder, place) = if inside { (source, offset) } else { (under, index) };
                self.byte_at(holder, place, depth)
            }
            (Op::Select, &[condition, then, otherwise]) => {
                let taken = if small(self, condition)? == 1 { then } else { otherwise };
                self.byte_at(taken, index, depth)
            }
            (Op::Array, &[bits]) if index < u64::from(self.terms.width(bits) / 8) => {
                let byte = self.terms.slice(bits, 8 * index as u32, 8);
                self.value_at(byte, depth)
            }
            (Op::Array, _) => Some(IBig::ZERO),
            _ => None,
        }
    }
}
