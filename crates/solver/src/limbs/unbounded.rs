//! Cases that pay where some numbers have no bounds, so that a product with one has none either.

use super::cases::{MAX_UNBOUNDED_GUESSES, Source};
use super::facts::{FactId, Reason};
use super::polynomial::{Polynomial, Var};
use super::system::Kind;
use super::{Outcome, Prover, Stop};
use crate::shapes::polarity;
use cycloid_kernel::{Rule, Term, laws};
use dashu_int::IBig;

const MAX_NOVELTY: usize = 2;

impl Prover<'_> {
    /// Products are dear, so they are tried before the first guess and after the last.
    pub(super) fn guess_unbounded(&mut self, guesses: u32) -> Outcome {
        let bearing = self.open_choice(true).or_else(|| self.open_input(Source::Bearing));
        let bit = self.open_bit();
        let formula = match (bearing, bit) {
            (None, None) => (self.open_choice(false).or_else(|| self.open_input(Source::Data)))
                .or_else(|| self.open_condition()),
            _ => bearing,
        };
        if guesses == 0 || formula.is_none() && bit.is_none() {
            self.attack_with_products(self.steps / 3)?;
        } else if guesses == MAX_UNBOUNDED_GUESSES {
            self.attack_with_products(self.steps / 16)?;
        }
        match (guesses.checked_sub(1), formula, bit) {
            (None, ..) => Ok(()),
            (Some(guesses), Some(formula), _) => self.split(formula, false, guesses),
            (Some(guesses), _, Some(bit)) => self.split_bit(bit, guesses),
            (Some(guesses), ..) => match self.case.unordered.pop() {
                Some(difference) => self.split_difference(difference, guesses),
                None => Ok(()),
            },
        }
    }

    fn attack_with_products(&mut self, steps: usize) -> Outcome {
        if !self.knows_bounds {
            return Ok(());
        }
        for novelty in [0, MAX_NOVELTY] {
            let (kept, before) = (self.steps - steps / 2, self.case.clone());
            (self.steps, self.multiplies, self.novelty) = (steps / 2, true, novelty);
            let outcome = super::absurdity(self.attack());
            (self.steps, self.multiplies, self.case) = (self.steps + kept, false, before);
            if let Ok(Some(absurdity)) = outcome {
                return Err(Stop::Absurd(absurdity));
            }
        }
        Ok(())
    }

    /// The condition of the latest selection that is not yet made.
    fn open_choice(&mut self, is_needed: bool) -> Option<Term> {
        let open = self.groups.iter().zip(&self.case.equations).filter(|(_, x)| x.is_none());
        let conditions = open.rev().filter_map(|(group, _)| match group.kind {
            Kind::Choice { condition, .. } if group.is_needed == is_needed => Some(condition),
            _ => None,
        });
        Vec::from_iter(conditions).into_iter().find(|condition| !self.is_decided(*condition))
    }

    /// The latest variable that has two values, and multiplies one that has no bounds.
    fn open_bit(&self) -> Option<Var> {
        let facts = self.case.constraints.iter().chain(&self.case.aim).copied();
        let values = facts.chain(self.case.equations.iter().flatten().copied());
        let values = Vec::from_iter(values.map(|fact| self.value(fact)));
        let products = values.iter().flat_map(|value| value.0.keys());
        let wide = products.filter(|monomial| monomial.iter().any(|x| self.span(*x).is_none()));
        wide.flatten().copied().filter(|var| self.span(*var) == Some(IBig::ONE)).max()
    }

    fn split_bit(&mut self, bit: Var, guesses: u32) -> Outcome {
        let Some(least) = self.extreme(&[bit], false) else { return Ok(()) };
        let side = Polynomial::room(&[bit], true, &least);
        self.trace_polynomial("split", &side);
        let assumption = self.fact(side, false, Reason::Assumed);
        self.either(assumption, |prover, fact| {
            prover.constrain(fact)?;
            prover.refute(guesses)
        })
    }

    /// Of two numbers that differ, one is the less.
    fn split_difference(&mut self, difference: FactId, guesses: u32) -> Outcome {
        let (equal, _) = polarity(self.terms, self.spelling(difference));
        let law = laws(self.terms, equal).unwrap_or_default().pop().unwrap_or_default();
        let [_, less, greater] = law[..] else { return Ok(()) };
        self.trace("split", less);
        let assumption = self.stated(less, Reason::Assumed);
        self.either(assumption, |prover, mut fact| {
            if fact != assumption {
                let reason = Reason::Rule(Rule::Law(0), vec![equal], vec![difference, fact]);
                fact = prover.stated(greater, reason);
            }
            prover.admit(fact, false)?;
            prover.refute(guesses)
        })
    }
}
