//! The part of a term that one query looks into, grown step by step.

use super::Engine;
use cycloid_kernel::{Op, Term, Terms, has_circuit};
use dashu_int::IBig;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BinaryHeap;

const MAX_NEARBY: usize = 48;
/// The search for the terms that two sides share looks at no more.
const MAX_WALK: usize = 1500;
/// An operation with more gates is for arithmetic, unless both sides do it in much the same way.
const HEAVY_GATES: usize = 2500;

pub struct Region {
    /// Where it ends.
    pub frontier: Vec<Term>,
    pub seen: FxHashSet<Term>,
    /// About how many are inside.
    pub gates: usize,
    /// Whether it has arithmetic inside that only one side does.
    pub has_arithmetic: bool,
    shared: FxHashSet<Term>,
    max_gates: usize,
}

impl Region {
    pub fn between(terms: &Terms, sides: &[Term], max_gates: usize) -> Self {
        let (frontier, seen) = Default::default();
        let shared = shared(terms, sides);
        Region { frontier, seen, gates: 0, has_arithmetic: false, shared, max_gates }
    }

    /// Takes in a term as far as it only moves bits about.
    pub fn add(&mut self, terms: &Terms, term: Term) {
        if !self.seen.insert(term) {
            return;
        }
        match terms.op(term) {
            Op::Literal(_) => {}
            Op::Join | Op::Slice { .. } => {
                for operand in terms.operands(term) {
                    if self.shared.contains(&term) {
                        self.shared.insert(*operand);
                    }
                    self.add(terms, *operand);
                }
            }
            _ => self.frontier.push(term),
        }
    }

    /// Moves the frontier down, through shared terms too if asked. Says whether it moved.
    pub fn grow(&mut self, terms: &Terms, layers: usize, through_shared: bool) -> bool {
        let before = self.gates;
        for _ in 0..layers {
            for term in std::mem::take(&mut self.frontier) {
                let (gates, is_shared) = (gates(terms, term), self.shared.contains(&term));
                let is_wanted = !is_shared || through_shared && gates <= HEAVY_GATES;
                let is_arithmetic = matches!(terms.op(term), Op::Sum | Op::Product | Op::Quotient);
                self.has_arithmetic |= !is_shared && is_arithmetic;
                if !is_wanted || !has_circuit(terms, term) || self.gates + gates > self.max_gates {
                    self.frontier.push(term);
                    continue;
                }
                self.gates += gates;
                for operand in terms.operands(term) {
                    if is_shared {
                        self.shared.insert(*operand);
                    }
                    self.add(terms, *operand);
                }
            }
        }
        self.gates > before
    }

    /// Whether it ends, on one side only, at something that has a meaning but no circuit.
    pub fn has_opaque_difference(&self, terms: &Terms) -> bool {
        let is_opaque = |term: Term| !has_circuit(terms, term) && !is_input(terms, term);
        self.frontier.iter().any(|term| !self.shared.contains(term) && is_opaque(*term))
    }
}

/// Whether a term can take any value, whatever the others of its kind are.
pub fn is_input(terms: &Terms, term: Term) -> bool {
    match (terms.op(term), terms.operands(term)) {
        (Op::Byte, &[array, index]) => is_input(terms, array) && terms.value(index).is_some(),
        (op, _) => matches!(op, Op::Symbol(_)),
    }
}

/// The topmost terms that are inside more than one side.
fn shared(terms: &Terms, sides: &[Term]) -> FxHashSet<Term> {
    let (mut side_of, mut shared) = (FxHashMap::default(), FxHashSet::default());
    let mut pending = BinaryHeap::new();
    let mut arrivals: Vec<(Term, usize)> = sides.iter().copied().zip(0..).collect();
    for _ in 0..MAX_WALK {
        for (term, side) in arrivals.drain(..) {
            match side_of.insert(term, side) {
                None => pending.push(term),
                Some(other) if other != side => drop(shared.insert(term)),
                Some(_) => {}
            }
        }
        let Some(term) = pending.pop() else { break };
        if !shared.contains(&term) {
            arrivals.extend(terms.operands(term).iter().map(|operand| (*operand, side_of[&term])));
        }
    }
    shared
}

/// An estimate.
fn gates(terms: &Terms, term: Term) -> usize {
    let operands = terms.operands(term);
    let width = operands.iter().map(|operand| terms.width(*operand) as usize).max().unwrap_or(0);
    let digits = |k: &IBig| {
        let changes: IBig = k ^ (k * IBig::from(3));
        changes.as_sign_words().1.iter().map(|word| word.count_ones() as usize).sum::<usize>()
    };
    match terms.op(term) {
        Op::Sum => {
            3 * width * operands.iter().filter_map(|x| terms.value(*x)).map(digits).sum::<usize>()
        }
        Op::Product => 2 * width * width,
        Op::Quotient => 5 * width * width,
        Op::ShiftLeft | Op::ShiftRight => 6 * width,
        _ => width * operands.len(),
    }
}

impl Engine<'_> {
    /// A term and some of those not far below it, leaving out literals that are all alike.
    pub(super) fn nearby(&self, term: Term) -> Vec<Term> {
        let (mut found, mut next) = (vec![term], 0);
        while next < found.len() && found.len() < MAX_NEARBY {
            for operand in self.terms.operands(found[next]).iter().take(MAX_NEARBY) {
                let is_dull = self.terms.small_value(*operand).is_some_and(|value| value < 2);
                if !is_dull && self.terms.is_closed(*operand) && !found.contains(operand) {
                    found.push(*operand);
                }
            }
            next += 1;
        }
        found
    }

    /// The term that this one is a slice of, or itself, and where it starts.
    pub(super) fn unsliced(&self, term: Term) -> (Term, u32) {
        match self.terms.op(term) {
            Op::Slice { low } => (self.terms.operands(term)[0], *low),
            _ => (term, 0),
        }
    }
}
