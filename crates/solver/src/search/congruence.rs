//! Equal operands give equal results. Lemmas say so only where the model has it otherwise.

use super::Query;
use super::elements::Insight;
use super::system::System;
use crate::shapes::is_bitwise;
use cycloid_kernel::{Op, Rule, Sort, Term, number};
use dashu_int::IBig;
use rustc_hash::FxHashMap;

/// What the model knows of an operand.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Known {
    Number(IBig),
    Itself(Term),
    /// Some array that is made of bits.
    Listed,
}

impl Query<'_> {
    pub(super) fn congruence(&mut self, system: &System) -> bool {
        self.equate_like_terms(system, false) | self.read_equal_arrays(system)
    }

    /// With `always`, also where the results are equal already.
    pub(super) fn equate_like_terms(&mut self, system: &System, always: bool) -> bool {
        let mut first: FxHashMap<_, (Term, Vec<Term>)> = FxHashMap::default();
        let mut progress = false;
        for (&subject, &value) in system.subjects.iter().zip(&system.numbers) {
            let op = self.terms.op(subject).clone();
            let commutes = is_bitwise(self.terms, subject);
            let is_opaque = match op {
                Op::Byte | Op::Apply(_) => true,
                Op::Quotient => self.terms.value(self.terms.operands(subject)[1]).is_none(),
                Op::ShiftLeft | Op::ShiftRight | Op::Power => true,
                Op::Ring(..) => self.elements.insight > Insight::Range,
                _ => commutes && !always,
            };
            if !is_opaque {
                continue;
            }
            let operands = self.terms.operands(subject).to_vec();
            let mut known: Vec<_> = operands
                .into_iter()
                .map(|x| (self.known(x, &op), self.terms.width(x), x))
                .collect();
            if commutes {
                known.sort();
            }
            let (key, operands): (Vec<_>, Vec<Term>) =
                known.into_iter().map(|(known, width, operand)| ((known, width), operand)).unzip();
            let key = (op, self.terms.sort(subject), key);
            let (other, theirs) = first.entry(key).or_insert((subject, operands.clone())).clone();
            if other != subject && (always || self.evaluate(other) != self.evaluate(subject)) {
                let root = if commutes || always { subject } else { value };
                progress |= self.equate(root, &operands, &theirs);
            }
        }
        progress
    }

    fn known(&mut self, operand: Term, op: &Op) -> Known {
        if *self.terms.op(operand) == Op::Array && *op != Op::Byte {
            return Known::Listed;
        }
        if let (Op::Array, &[bits]) = (self.terms.op(operand), self.terms.operands(operand))
            && matches!(self.terms.op(bits), Op::Apply(_) | Op::Symbol(_))
        {
            return self.evaluate(bits).map_or(Known::Itself(operand), Known::Number);
        }
        self.evaluate(operand).map_or(Known::Itself(operand), Known::Number)
    }

    fn equate(&mut self, term: Term, operands: &[Term], others: &[Term]) -> bool {
        let mut pairs: Vec<[Term; 2]> = Vec::new();
        let shared = |x: &&Term| operands.contains(x) && others.contains(x);
        let commutes = is_bitwise(self.terms, term);
        let [own, theirs] =
            [operands, others].map(|all| all.iter().filter(|x| !commutes || !shared(x)));
        for (&from, &to) in own.zip(theirs) {
            pairs.push(match (self.terms.op(from), self.terms.op(to)) {
                (Op::Array, Op::Array) => [from, to].map(|array| self.terms.operands(array)[0]),
                _ => [from, to],
            });
        }
        pairs.extend(operands.iter().filter(|x| commutes && shared(x)).map(|x| [*x, *x]));
        let is_replaced_twice =
            pairs.iter().any(|a| pairs.iter().any(|b| a[0] == b[0] && a[1] != b[1]));
        let root = if commutes { number(self.terms, term).unwrap_or(term) } else { term };
        if is_replaced_twice {
            // One operand has two counterparts, so replace those by it.
            pairs.iter_mut().for_each(|pair| pair.reverse());
            let other = self.counterpart(term, others);
            return self.lemma(Rule::Rewrite, &[&[other], pairs.as_flattened()].concat());
        }
        self.lemma(Rule::Rewrite, &[&[root], pairs.as_flattened()].concat())
    }

    fn counterpart(&mut self, term: Term, operands: &[Term]) -> Term {
        let is_number = *self.terms.op(term) == Op::Unsigned;
        let subject = if is_number { self.terms.operands(term)[0] } else { term };
        self.terms.with_operands(subject, operands)
    }

    /// What is read from one of two equal arrays, or computed from it, is the same for the other.
    fn read_equal_arrays(&mut self, system: &System) -> bool {
        let mut progress = false;
        for formula in self.clauses.held() {
            let (Op::Equal, &[a, b]) = (self.terms.op(formula), self.terms.operands(formula))
            else {
                continue;
            };
            for (from, to) in [(a, b), (b, a)] {
                for &user in &system.subjects {
                    let operands = self.terms.operands(user);
                    if self.terms.sort(from) == Sort::Bytes && operands.contains(&from) {
                        let kept = operands.iter().filter(|x| **x != from).flat_map(|x| [*x, *x]);
                        let operands: Vec<Term> =
                            [user, from, to].into_iter().chain(kept).collect();
                        progress |= self.lemma(Rule::Rewrite, &operands);
                    }
                }
            }
        }
        progress
    }

    /// Where an operation that is not linear has the wrong value, tries the value that one operand
    /// has now. If that has few, this lists them.
    pub(super) fn pin_operands(&mut self, system: &System) -> bool {
        for (&subject, &result) in system.subjects.iter().zip(&system.numbers) {
            let operand = match (self.terms.op(subject), self.terms.operands(subject)) {
                (Op::ShiftLeft | Op::ShiftRight | Op::Power, &[_, count]) => count,
                (Op::Product, factors) if self.terms.sort(subject) == Sort::Int => {
                    let size =
                        |x: &&Term| self.terms.operands(**x).first().map(|x| self.terms.width(*x));
                    *factors.iter().min_by_key(|x| size(x).unwrap_or(u32::MAX)).unwrap_or(&subject)
                }
                _ => continue,
            };
            if self.limits.branches > 0 && self.is_miscomputed(subject) && self.pin(result, operand)
            {
                self.limits.branches -= 1;
                return true;
            }
        }
        false
    }

    /// Adds what a term is when a subterm has the value that it has now, and tries that case.
    pub(super) fn pin(&mut self, term: Term, subterm: Term) -> bool {
        let Some(value) = self.evaluate(subterm) else { return false };
        let value = self.terms.literal(self.terms.sort(subterm), value);
        let is_number = *self.terms.op(term) == Op::Unsigned;
        let subject = if is_number { self.terms.operands(term)[0] } else { term };
        let others = self.terms.operands(subject).iter().filter(|x| **x != subterm);
        let operands: Vec<Term> =
            [term, subterm, value].into_iter().chain(others.flat_map(|x| [*x, *x])).collect();
        // Splitting at the value keeps the cases that have been tried in one piece.
        let [given, pinned] = [subterm, value].map(|x| number(self.terms, x).unwrap_or(x));
        let (at_most, same) = (self.terms.at_most(given, pinned), self.terms.equal(subterm, value));
        let is_new = self.lemma(Rule::Rewrite, &operands);
        self.try_out(at_most) | self.try_out(same) | is_new
    }
}
