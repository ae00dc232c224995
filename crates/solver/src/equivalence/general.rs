//! Proves something of a word by proving it of any word, since its insides would only distract.

use super::Engine;
use super::claims::Claim;
use super::sweep::Pass;
use crate::Effort;
use cycloid_kernel::{Op, Rule, Term, Terms};

impl Engine<'_> {
    /// By arithmetic on a symbol.
    pub(super) fn for_any(
        &mut self,
        word: Term,
        state: impl Fn(&mut Terms, Term) -> Term,
    ) -> Option<Claim> {
        let symbol = self.terms.symbol(0, self.terms.sort(word));
        let body = state(self.terms, symbol);
        let general = self.terms.forall(symbol, body)?;
        self.instance_of(general, word)
    }

    /// Proves a formula about a quotient for any dividend.
    pub(super) fn for_any_dividend(&mut self, formula: Term, quotient: Term) -> Option<Claim> {
        let dividend = self.terms.operands(quotient)[0];
        let symbol = self.terms.symbol(self.terms.symbols_end(formula), self.terms.sort(dividend));
        let replacements = self.parts_as(dividend, symbol);
        let body = self.terms.substitute(formula, &replacements);
        let general = self.terms.forall(symbol, body)?;
        self.terms.instance(general, dividend).filter(|instance| *instance == formula)?;
        self.instance_of(general, dividend)
    }

    /// Replacements that turn a word into a symbol, also where it is flattened into other terms.
    fn parts_as(&mut self, word: Term, symbol: Term) -> Vec<(Term, Term)> {
        let summands = if *self.terms.op(word) == Op::Sum {
            self.terms.linear(word).multiples
        } else {
            Vec::new()
        };
        let youngest = summands.into_iter().filter(|(_, factor)| factor.is_one()).max();
        if let Some((summand, _)) = youngest {
            let rest = self.terms.sub(word, summand);
            return vec![(summand, self.terms.sub(symbol, rest)), (word, symbol)];
        }
        let mut pieces = self.terms.aligned_pieces(word, symbol);
        pieces.retain(|(piece, _)| self.terms.value(*piece).is_none());
        pieces
    }

    fn instance_of(&mut self, general: Term, word: Term) -> Option<Claim> {
        self.instance_by(general, word, |engine, body, _| {
            engine.by_arithmetic(&[], body, Effort::Quick)
        })
    }

    /// The first time, `prove` is given the general formula's body and the witness in that.
    pub(super) fn instance_by(
        &mut self,
        general: Term,
        word: Term,
        prove: impl FnOnce(&mut Self, Term, Term) -> Option<Claim>,
    ) -> Option<Claim> {
        let instance = self.terms.instance(general, word)?;
        if !self.state().attempts.contains_key(&general) {
            let claim = self.for_all(general, prove);
            self.state().attempts.insert(general, claim.ok_or(Pass::Final));
        }
        let claim = self.state().attempts[&general].ok()?;
        let theorem = self.solver.derive(self.terms, Rule::Instance, &[], &[general, word])?;
        self.discharge(instance, theorem, &[claim])
    }

    fn for_all(
        &mut self,
        general: Term,
        prove: impl FnOnce(&mut Self, Term, Term) -> Option<Claim>,
    ) -> Option<Claim> {
        let witness = self.terms.witness(general)?;
        let body = self.terms.instance(general, witness)?;
        let claim = prove(self, body, witness);
        self.trace(format_args!("{}", if claim.is_some() { "proved" } else { "failed" }), general);
        let theorem = self.solver.derive(self.terms, Rule::Witness, &[], &[general])?;
        self.discharge(general, theorem, &[claim?])
    }
}
