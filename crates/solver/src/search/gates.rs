//! The clauses of a formula, added when it is first taken to hold.

use super::Query;
use super::clauses::{Literal, Need};
use super::proof::Warrant;
use super::selects::first_condition;
use crate::wiring::seams;
use cycloid_kernel::{Op, Rule, Sort, Term, Terms};

/// Wider bits are compared piece by piece, and never as numbers.
pub const MAX_WORD: u32 = 256;

impl Query<'_> {
    pub(super) fn expand(&mut self, literal: Literal) {
        let formula = self.clauses.formula(literal);
        if !self.expanded.insert(formula) {
            return;
        }
        let holds = !self.terms.is_negation(formula);
        let atom = if holds { formula } else { self.clauses.formula(!literal) };
        let inputs = self.terms.operands(atom).to_vec();
        match (self.terms.op(atom), &inputs[..]) {
            (op @ (Op::And | Op::Or), _) => {
                let each_follows = (*op == Op::And) == holds;
                let against: Vec<Term> = inputs.iter().map(|x| self.signed(*x, !holds)).collect();
                if each_follows {
                    against.iter().for_each(|input| self.exclude(literal, atom, &[*input]));
                } else {
                    self.exclude(literal, atom, &against);
                }
            }
            (Op::Select, &[condition, then, otherwise]) => {
                self.split_on(condition);
                for (taken, arm) in [(true, then), (false, otherwise)] {
                    let against = [self.signed(condition, taken), self.signed(arm, !holds)];
                    self.exclude(literal, atom, &against);
                }
            }
            (Op::Xor, &[a, b]) => {
                for first in [true, false] {
                    let against = [self.signed(a, first), self.signed(b, first == holds)];
                    self.exclude(literal, atom, &against);
                }
            }
            (Op::Equal, &[a, b]) if self.terms.sort(a) == Sort::Bytes && !holds => {
                self.lemma(Rule::Extensionality, &[a, b]);
            }
            (Op::Equal, &[a, b]) => {
                let cuts = shared_seams(self.terms, a, b);
                if !cuts.is_empty() {
                    self.lemma(Rule::Piecewise(cuts), &[a, b]);
                }
            }
            (Op::Forall { .. }, _) if !holds => self.name_witness(atom, literal),
            _ => {}
        }
    }

    fn signed(&mut self, formula: Term, holds: bool) -> Term {
        let literal = self.clauses.literal(self.terms, formula);
        self.clauses.formula(if holds { literal } else { !literal })
    }

    /// Adds that `literal`, which is `gate` or its negation, cannot hold with all these inputs.
    fn exclude(&mut self, literal: Literal, gate: Term, inputs: &[Term]) {
        let mut literals = vec![!literal];
        for input in inputs {
            let denied = !self.clauses.literal(self.terms, *input);
            if inputs.len() > 2 || !literals.contains(&denied) {
                literals.push(denied);
            }
        }
        self.clauses.add(literals, Warrant::Gate([&[gate], inputs].concat()), Need::When(literal));
    }

    /// A long exclusive or has too many clauses to list: adds one only when it fails.
    pub(super) fn check_parities(&mut self) {
        for literal in self.clauses.trail.clone() {
            let formula = self.clauses.formula(literal);
            let inputs = self.terms.operands(formula).iter().filter(|input| **input != Term::TRUE);
            if *self.terms.op(formula) != Op::Xor || inputs.clone().count() < 3 {
                continue;
            }
            let inputs: Vec<Term> = inputs.copied().collect();
            inputs.iter().for_each(|input| _ = self.split_on(*input));
            let values: Option<Vec<bool>> = inputs.iter().map(|x| self.clauses.truth(*x)).collect();
            let Some(values) = values else { continue };
            if !values.iter().fold(self.terms.is_negation(formula), |odd, value| odd != *value) {
                let held: Vec<Term> =
                    inputs.iter().zip(values).map(|(x, holds)| self.signed(*x, holds)).collect();
                self.exclude(literal, formula, &held);
            }
        }
    }

    /// Where two numbers should differ and do not, asks which is greater.
    pub(super) fn separate(&mut self) -> bool {
        let mut progress = false;
        for literal in self.clauses.trail.clone() {
            let denied = self.clauses.formula(!literal);
            if let (Op::Equal, &[a, b]) = (self.terms.op(denied), self.terms.operands(denied))
                && self.is_numeric_equation(a, b)
                && self.evaluate(a) == self.evaluate(b)
                && let Some(theorem) = self.axiom(Rule::Law(0), &[denied])
            {
                progress |= self.add_theorem(theorem, Need::When(literal));
            }
        }
        progress
    }

    pub(super) fn is_numeric_equation(&self, a: Term, b: Term) -> bool {
        self.terms.sort(a) != Sort::Bytes && shared_seams(self.terms, a, b).is_empty()
    }
}

/// Where an equation is better taken apart. A word that was selected whole stays whole.
fn shared_seams(terms: &Terms, a: Term, b: Term) -> Vec<u32> {
    let (mut left, right) = (seams(terms, a), seams(terms, b));
    let is_defined_by_cases =
        |x, y| matches!(terms.op(x), Op::Apply(_)) && first_condition(terms, y).is_some();
    if is_defined_by_cases(a, b) || is_defined_by_cases(b, a) {
        left.clear();
    } else if terms.width(a) > MAX_WORD && (left.is_empty() || right.is_empty()) {
        left.extend(right);
    } else if terms.width(a) > MAX_WORD {
        let all = [&left[..], &right].concat();
        left.retain(|seam| right.binary_search(seam).is_ok());
        if left.is_empty() {
            left.push(all[0]);
        }
    } else if [a, b].iter().any(|side| first_condition(terms, *side).is_some()) {
        left.clear();
    } else {
        left.retain(|seam| right.binary_search(seam).is_ok());
    }
    left
}
