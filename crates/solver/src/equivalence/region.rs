//! The part of a term that one query looks into, grown step by step.

use super::State;
use super::claims::Claim;
use super::scope::Merge;
use crate::wiring::is_layout;
use cycloid_kernel::{Op, Shape, Term, Terms, has_circuit};
use dashu_int::IBig;
use dashu_int::ops::BitTest;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BinaryHeap};

/// The search for the terms that two sides share looks at no more.
const MAX_WALK: usize = 1500;
/// An operation with more gates is for arithmetic, unless both sides do it in much the same way.
const HEAVY_GATES: usize = 2500;
/// SAT can try every value of a summand with no more unknown bits, whatever its coefficient.
const FEW_BITS: usize = 8;

/// What a region may grow through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Through {
    /// Light operations that only one side has.
    Differences,
    /// Those and heavy ones.
    HeavyDifferences,
    /// Light operations.
    Shared,
}

#[derive(Default)]
pub struct Region {
    /// Where it ends.
    pub frontier: Vec<Term>,
    /// Of the terms inside that are regrouped.
    pub spellings: Vec<Vec<Term>>,
    pub seen: FxHashSet<Term>,
    /// About how many are inside.
    pub gates: usize,
    /// Whether it has arithmetic inside that only one side does.
    pub has_arithmetic: bool,
    /// The first quotient that it has met that only one side has.
    pub quotient: Option<Term>,
    /// How many products and quotients are inside that only one side has.
    products: usize,
    /// The symbols that only one side has, as far as was looked.
    pub unshared_symbols: Vec<Term>,
    /// What is known of the terms in the frontier that have been merged or linked.
    pub premises: Vec<Claim>,
    merged: FxHashMap<Term, Merge>,
    regrouped: FxHashMap<Term, Vec<Term>>,
    shared: FxHashSet<Term>,
    max_gates: usize,
}

impl Region {
    /// The top of a formula that compares some sides.
    pub fn new(
        terms: &mut Terms,
        state: &State,
        formula: Term,
        sides: &[Term],
        max_gates: usize,
    ) -> Self {
        // The formula has dropped the pieces in which the sides plainly agree.
        let compared = terms.operands(formula).to_vec();
        let sides = if *terms.op(formula) == Op::Equal { &compared } else { sides };
        let mut region = Region { max_gates, ..Region::default() };
        region.find_shared(terms, state, sides);
        region.regrouped = super::regroup::spellings(terms, state, formula, &region.shared);
        if !region.regrouped.is_empty() {
            let parts = region.regrouped.values().flatten();
            let merges = parts.filter_map(|part| Some((*part, *state.merges.get(part)?)));
            let is_plain = |(part, merge): &(Term, Merge)| {
                terms.operands(merge.equality.formula).contains(part)
            };
            let merged: Vec<(Term, Merge)> = merges.filter(is_plain).collect();
            region.merged.extend(merged);
            region.find_shared(terms, state, sides);
        }
        region.add(terms, formula);
        region
    }

    pub fn shape(&self) -> Shape<'_> {
        Shape { frontier: &self.frontier, spellings: &self.spellings }
    }

    fn operands<'a>(&'a self, terms: &'a Terms, term: Term) -> &'a [Term] {
        match self.merged.get(&term) {
            Some(merge) => std::slice::from_ref(&merge.to),
            None => self.regrouped.get(&term).map_or(terms.operands(term), Vec::as_slice),
        }
    }

    /// Takes in a term as far as it only moves bits about.
    pub fn add(&mut self, terms: &Terms, term: Term) {
        if self.seen.insert(term) {
            match terms.op(term) {
                Op::Literal(_) => {}
                Op::Join | Op::Slice { .. } => self.open(terms, term),
                _ => self.frontier.push(term),
            }
            if let Some(merge) = self.merged.get(&term).copied() {
                self.premises.push(merge.equality);
                self.add(terms, merge.to);
            }
        }
    }

    fn open(&mut self, terms: &Terms, term: Term) {
        self.spellings
            .extend(self.regrouped.get(&term).map(|operands| [&[term], &operands[..]].concat()));
        for operand in self.operands(terms, term).to_owned() {
            if self.shared.contains(&term) {
                self.shared.insert(operand);
            }
            self.add(terms, operand);
        }
    }

    /// Moves the frontier down, but not through what is `closed`. Says whether it moved.
    pub fn grow(
        &mut self,
        terms: &Terms,
        layers: usize,
        through: Through,
        closed: &FxHashSet<Term>,
    ) -> bool {
        let before = self.gates;
        for _ in 0..layers {
            for term in std::mem::take(&mut self.frontier) {
                let (gates, is_shared) = (self.gates_of(terms, term), self.shared.contains(&term));
                // Long division is hopeless for SAT, except on a few bits.
                let is_wanted = match through {
                    Through::Differences => !is_shared && gates <= HEAVY_GATES,
                    Through::HeavyDifferences => !is_shared && *terms.op(term) != Op::Quotient,
                    Through::Shared => gates <= HEAVY_GATES,
                };
                let fits = has_circuit(terms, term) && self.gates + gates <= self.max_gates;
                if !is_shared && *terms.op(term) == Op::Quotient {
                    self.quotient.get_or_insert(term);
                }
                if is_wanted && fits && !self.merged.contains_key(&term) && !closed.contains(&term)
                {
                    self.has_arithmetic |= !is_shared
                        && matches!(terms.op(term), Op::Sum | Op::Product | Op::Quotient);
                    self.products += usize::from(
                        !is_shared && matches!(terms.op(term), Op::Product | Op::Quotient),
                    );
                    self.gates += gates;
                    self.open(terms, term);
                } else {
                    self.frontier.push(term);
                }
            }
        }
        self.gates > before
    }

    pub fn differences(&self) -> impl Iterator<Item = Term> {
        self.frontier
            .iter()
            .copied()
            .filter(|term| !self.shared.contains(term) && !self.merged.contains_key(term))
    }

    /// Whether a heavy operation has a counterpart. A lone one is seldom the same as light work.
    pub fn has_heavy_match(&self, terms: &Terms) -> bool {
        let heavy = self.differences().filter(|term| self.gates_of(terms, *term) > HEAVY_GATES);
        heavy.count() + self.products >= 2
    }

    /// Whether only one side has something with a meaning that circuits do not show well.
    pub fn has_opaque_difference(&self, terms: &Terms) -> bool {
        let is_opaque = |term| !has_circuit(terms, term) && !is_input(terms, term);
        self.quotient.is_some() || self.differences().any(is_opaque)
    }

    /// Marks the terms that are inside more than one side, down to the last that is not.
    fn find_shared(&mut self, terms: &Terms, state: &State, sides: &[Term]) {
        let mut walk = Walk::default();
        sides.iter().enumerate().for_each(|(side, term)| walk.arrive(terms, *term, Some(side)));
        for _ in 0..MAX_WALK {
            let Some((term, side)) = walk.next() else { break };
            self.merged.extend(
                state.links.get(&term).filter(|_| side.is_some()).map(|link| (term, *link)),
            );
            self.operands(terms, term)
                .iter()
                .for_each(|operand| walk.arrive(terms, *operand, side));
        }
        self.shared =
            walk.side_of.iter().filter(|(_, side)| side.is_none()).map(|(term, _)| *term).collect();
        let mut layouts: Vec<Term> = self.shared.iter().copied().collect();
        while let Some(term) = layouts.pop() {
            if is_layout(terms, term) {
                layouts.extend(
                    terms.operands(term).iter().filter(|operand| self.shared.insert(**operand)),
                );
            }
        }
        self.unshared_symbols =
            walk.symbols.into_iter().filter_map(|(symbol, side)| side.and(Some(symbol))).collect();
    }

    /// An estimate.
    fn gates_of(&self, terms: &Terms, term: Term) -> usize {
        let operands = self.operands(terms, term);
        let width =
            operands.iter().map(|operand| terms.width(*operand) as usize).max().unwrap_or(0);
        let digits = |k: &IBig| {
            let changes = k ^ (k * IBig::from(3));
            (1..=width).filter(|place| changes.bit(*place)).count()
        };
        match terms.op(term) {
            Op::Sum => {
                let rows = operands[1..].chunks(2).map(|pair| {
                    terms.value(pair[0]).map_or(0, digits) * effective_width(terms, pair[1])
                });
                3 * rows.sum::<usize>()
            }
            Op::Product => operands
                .iter()
                .fold(2, |total, factor| effective_width(terms, *factor).saturating_mul(total)),
            Op::Quotient => 5 * width * width,
            Op::ShiftLeft | Op::ShiftRight => 6 * width,
            // However wide, an equation is light work.
            Op::Equal => HEAVY_GATES.min(2 * width),
            _ => width * operands.len(),
        }
    }
}

/// Visits terms from the youngest down, so that each is met after all that use it.
#[derive(Default)]
struct Walk {
    /// `None` for more than one.
    side_of: FxHashMap<Term, Option<usize>>,
    /// The same for symbols, not counting their uses inside shared terms.
    symbols: BTreeMap<Term, Option<usize>>,
    pending: BinaryHeap<Term>,
    pending_unshared: usize,
}

impl Walk {
    fn arrive(&mut self, terms: &Terms, term: Term, side: Option<usize>) {
        if side.is_some() && matches!(terms.op(term), Op::Symbol(_)) {
            let known = self.symbols.entry(term).or_insert(side);
            *known = known.filter(|_| *known == side);
        }
        if terms.operands(term).is_empty() {
            return;
        }
        let known = self.side_of.entry(term).or_insert_with(|| {
            self.pending.push(term);
            self.pending_unshared += usize::from(side.is_some());
            side
        });
        if known.is_some() && *known != side {
            *known = None;
            self.pending_unshared = self.pending_unshared.saturating_sub(1);
        }
    }

    fn next(&mut self) -> Option<(Term, Option<usize>)> {
        let term = self.pending.pop().filter(|_| self.pending_unshared > 0)?;
        self.pending_unshared -= usize::from(self.side_of[&term].is_some());
        Some((term, self.side_of[&term]))
    }
}

/// The width of a word, or the number of its unknown bits if they are few.
fn effective_width(terms: &Terms, word: Term) -> usize {
    let unknown = terms.pieces(word).into_iter().filter(|piece| terms.value(*piece).is_none());
    let bits: usize = unknown.map(|piece| terms.width(piece) as usize).sum();
    if bits <= FEW_BITS { bits } else { terms.width(word) as usize }
}

/// Whether a term can take any value, whatever the others of its kind are.
pub fn is_input(terms: &Terms, term: Term) -> bool {
    match (terms.op(term), terms.operands(term)) {
        (Op::Byte, &[array, index]) => is_input(terms, array) && terms.value(index).is_some(),
        (op, _) => matches!(op, Op::Symbol(_)),
    }
}
