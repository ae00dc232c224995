//! What is recorded of a loop that is cut, and the obligations by which an invariant or a measure
//! covers all of its iterations.

use super::{Run, State, Step};
use crate::{Contents, Duty, Obligation, Origin, Refusal};
use cycloid_ir::{ScopeId, StmtId};
use cycloid_kernel::{BOOL, Sort, Term, Terms};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// What each cut loop changes, by its site. One that is not listed may change anything.
pub type Changes = BTreeMap<u64, Vec<Changed>>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changed {
    pub slot: usize,
    /// `None` for the whole slot.
    pub bytes: Option<Range<i64>>,
    /// Whether it is one byte that is always 0 or 1. Its symbol is then that bit.
    pub is_bit: bool,
}

/// A value that a loop changes.
#[derive(Clone, Debug)]
pub struct Carried {
    pub changed: Changed,
    pub symbol: Term,
    pub on_entry: Term,
    pub next: Term,
}

#[derive(Clone, Debug)]
pub struct SourceLoop {
    /// Names this loop, in this call and iteration, from one run to the next.
    pub site: u64,
    pub scope: Option<ScopeId>,
    pub statement: StmtId,
    pub origin: Origin,
    pub parent: Option<usize>,
    /// The loop of another body whose symbols it shares.
    pub twin: Option<usize>,
    pub carried: Vec<Carried>,
    /// The symbols of its head, and where those of its body end.
    pub symbols: Range<u32>,
    pub body_symbols_end: u32,
    /// The facts of one iteration. The first is kept free for inferred invariants.
    pub facts: Range<usize>,
    pub head: State,
    /// The state that goes round.
    pub back: State,
    /// Whether its termination is still to be shown.
    pub needs_measure: bool,
    /// Of a stage of a loop that runs in groups: how often it has still to run, at its head.
    pub rounds: Option<Term>,
}

/// What the prover adds to a loop, in terms of the symbols of its head.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inferred<T = Term> {
    pub invariants: Vec<T>,
    /// An integer that falls in each iteration that goes round, from zero or above.
    pub measure: Option<T>,
}

impl Changed {
    pub(super) fn read(&self, terms: &mut Terms, state: &State) -> Option<Term> {
        let whole = self.whole(terms, state)?;
        Some(if self.is_bit && terms.width(whole) == 8 { terms.slice(whole, 0, 1) } else { whole })
    }

    pub fn whole(&self, terms: &mut Terms, state: &State) -> Option<Term> {
        let contents = &state.slots.get(self.slot)?.contents;
        match &self.bytes {
            Some(bytes) => contents.read(terms, bytes.clone()),
            None => contents.all(terms),
        }
    }

    pub(super) fn write(&self, terms: &mut Terms, state: &mut State, value: Term) {
        let value = if self.is_bit { terms.resize(value, 8) } else { value };
        let contents = &mut state.slots[self.slot].contents;
        match &self.bytes {
            Some(bytes) => Rc::make_mut(contents).write(terms, bytes.start, value),
            None => *contents = Rc::new(Contents::of(terms, value)),
        }
    }
}

impl SourceLoop {
    /// A term over the head's symbols, as it is when the loop is entered.
    pub fn on_entry(&self, terms: &mut Terms, term: Term) -> Term {
        let values: Vec<_> = self.carried.iter().map(|x| (x.symbol, x.on_entry)).collect();
        terms.substitute(term, &values)
    }

    /// A term over the head's symbols, as it is at the next head.
    pub fn next(&self, terms: &mut Terms, term: Term) -> Term {
        let values: Vec<_> = self.carried.iter().map(|x| (x.symbol, x.next)).collect();
        terms.substitute(term, &values)
    }

    /// Whether a term speaks only of the head and of what came before it. Nothing may be said of a
    /// twin, among whose facts is that it has ended.
    pub fn can_name(&self, terms: &Terms, term: Term) -> bool {
        terms.is_closed(term) && terms.symbols_end(term) <= self.symbols.end && self.twin.is_none()
    }

    pub fn entry_obligation(&self, terms: &mut Terms, invariant: Term) -> Obligation {
        let (known, path) = (self.facts.start, self.head.path.clone());
        let (goal, origin) = (self.on_entry(terms, invariant), self.origin.clone());
        Obligation { duty: Duty::InferredOnEntry, known, path, goal, origin }
    }

    pub fn kept_obligation(&self, terms: &mut Terms, invariant: Term) -> Obligation {
        let goal = self.next(terms, invariant);
        self.back_obligation(Duty::InferredKept, goal)
    }

    pub fn ending_obligation(&self, terms: &mut Terms, measure: Option<Term>) -> Obligation {
        let goal = measure.map_or(Term::FALSE, |before| {
            let after = self.next(terms, before);
            falls(terms, before, after)
        });
        self.back_obligation(Duty::LoopEnds, goal)
    }

    fn back_obligation(&self, duty: Duty, goal: Term) -> Obligation {
        let (known, path, origin) = (self.facts.end, self.back.path.clone(), self.origin.clone());
        Obligation { duty, known, path, goal, origin }
    }
}

impl Run {
    /// Takes up what was inferred of each loop, with the obligations that justify it.
    pub fn strengthen(&mut self, terms: &mut Terms, inferred: &[Inferred]) -> Step {
        let mismatch = || Refusal::malformed("the certificate's invariants do not fit the source");
        if inferred.len() != self.loops.len() {
            return Err(mismatch());
        }
        for (record, Inferred { invariants, measure }) in self.loops.iter().zip(inferred) {
            let fits =
                |term: &Term, sort| terms.sort(*term) == sort && record.can_name(terms, *term);
            if !invariants.iter().all(|x| fits(x, BOOL))
                || !measure.iter().all(|x| fits(x, Sort::Int))
            {
                return Err(mismatch());
            }
            let all = terms.all(invariants);
            self.claims.facts[record.facts.start] = record.head.path.implies(terms, all);
            for &invariant in invariants {
                self.claims.add(record.entry_obligation(terms, invariant));
                self.claims.add(record.kept_obligation(terms, invariant));
            }
            if record.needs_measure {
                self.claims.add(record.ending_obligation(terms, *measure));
            }
        }
        Ok(())
    }
}

pub(super) fn falls(terms: &mut Terms, before: Term, after: Term) -> Term {
    let parts = [terms.non_negative(before), terms.less(after, before)];
    terms.all(&parts)
}
