//! Chooses the facts that matter: one is assumed only when the model does not bear it out.

use super::{End, Query};
use cycloid_kernel::{Op, Term};
use rustc_hash::FxHashSet;

/// A fact with more terms is taken to mention everything.
const MAX_SCANNED: usize = 400;
/// So many facts are assumed at once, and more as their number grows.
const FIRST_BATCH: usize = 3;

/// Roughly the symbols in some formulas: a bit stands for several.
#[derive(Clone, Copy, Default)]
pub struct Footprint(u128);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// Shares a symbol with what has been assumed, and is false in the model.
    Broken,
    /// Shares a symbol, and has no value in the model.
    Unknown,
    Unrelated,
}

impl Query<'_> {
    pub(super) fn assume(&mut self, formula: Term) -> Result<(), End> {
        if formula == Term::TRUE {
            return Ok(());
        }
        self.trace("assume", &[formula]);
        self.footprint.0 |= self.footprint_of(formula).0;
        self.assumed.push(formula);
        let literal = self.clauses.literal(self.terms, formula);
        if self.clauses.assume(literal) { Ok(()) } else { Err(End::Denied(literal)) }
    }

    /// Later facts are nearer the goal, so they go first.
    pub(super) fn admit_facts(&mut self, wanted: Wanted) -> Result<bool, End> {
        let (batch, mut admitted) = (FIRST_BATCH + self.assumed.len() / 2, Vec::new());
        let takes_all = wanted == Wanted::Unrelated || self.footprint.0 == 0;
        for place in (0..self.waiting.len()).rev() {
            let fact = self.waiting[place];
            if fact == Term::TRUE || !takes_all && self.footprint_of(fact).0 & self.footprint.0 == 0
            {
                continue;
            }
            let is_wanted = match wanted {
                Wanted::Broken => self.evaluate(fact).is_some_and(|value| value.is_zero()),
                _ => !self.is_borne_out(fact),
            };
            if is_wanted {
                self.waiting[place] = Term::TRUE;
                admitted.push(fact);
                if admitted.len() == batch {
                    break;
                }
            }
        }
        admitted.iter().try_for_each(|fact| self.assume(*fact))?;
        Ok(!admitted.is_empty())
    }

    /// Assumes each fact that is the guard of a related one, however unrelated it looks itself.
    pub(super) fn admit_guards(&mut self) -> Result<bool, End> {
        let mut guards = FxHashSet::default();
        for fact in self.waiting.clone() {
            if *self.terms.op(fact) == Op::Or && self.footprint_of(fact).0 & self.footprint.0 != 0 {
                for unless in self.terms.operands(fact).to_vec() {
                    let guard = self.terms.not(unless);
                    guards.insert(guard);
                    if *self.terms.op(guard) == Op::And {
                        guards.extend(self.terms.operands(guard));
                    }
                }
            }
        }
        let waiting =
            self.waiting.iter_mut().filter(|fact| **fact != Term::TRUE && guards.contains(*fact));
        let admitted: Vec<Term> = waiting.map(|fact| std::mem::replace(fact, Term::TRUE)).collect();
        admitted.iter().try_for_each(|fact| self.assume(*fact))?;
        Ok(!admitted.is_empty())
    }

    fn footprint_of(&mut self, formula: Term) -> Footprint {
        let terms = &*self.terms;
        *self.solver.memory.footprints.entry(formula).or_insert_with(|| {
            let (mut symbols, mut scanned) = (0, 0);
            terms.subterms(&[formula], |term| {
                if let Op::Symbol(id) | Op::Apply(id) = terms.op(term) {
                    symbols |= 1 << (id % u128::BITS);
                }
                scanned += 1;
                scanned < MAX_SCANNED
            });
            Footprint(if scanned < MAX_SCANNED { symbols } else { u128::MAX })
        })
    }
}
