//! Two reads of large computed arrays are the same byte if one array is a window of the other,
//! once the few small terms in which they differ, such as a block's counter, are shown equal.

use super::Query;
use super::system::System;
use crate::Effort;
use crate::shapes::{has_data, is_bitwise, is_large, parts};
use cycloid_kernel::{Op, Rule, Term, Terms, rewritten};
use dashu_int::IBig;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_REPLACEMENTS: usize = 24;
/// How many of the lowest differing terms on each side are paired.
const MAX_COMPARED: usize = 48;
const MAX_ATTEMPTS: usize = 6;

/// Pairs of reads, and how far into the larger array the smaller was looked for.
#[derive(Default)]
pub struct Tried(FxHashSet<(Term, Term, u32)>);

#[derive(Clone, Copy)]
struct Read {
    term: Term,
    bits: Term,
    index: Term,
    place: u64,
}

impl Query<'_> {
    pub(super) fn match_windows(&mut self, system: &System) -> bool {
        let mut reads = Vec::new();
        for &term in
            system.subjects.iter().filter(|_| self.effort == Effort::Full).collect::<Vec<_>>()
        {
            if let (Op::Byte, &[array, index]) = (self.terms.op(term), self.terms.operands(term))
                && let (Op::Array, &[bits]) = (self.terms.op(array), self.terms.operands(array))
                && is_large(self.terms, bits)
                && let Some(place) = self.evaluate_small(index)
            {
                reads.push(Read { term, bits, index, place });
            }
        }
        reads.sort_by_key(|read| (self.terms.width(read.bits), std::cmp::Reverse(read.term)));
        for (count, &outer) in reads.iter().enumerate() {
            for &inner in reads[..count].iter().filter(|inner| inner.bits != outer.bits) {
                if self.match_window(outer, inner) == Some(true) {
                    return true;
                }
            }
        }
        false
    }

    fn match_window(&mut self, outer: Read, inner: Read) -> Option<bool> {
        let from = u32::try_from(outer.place.checked_sub(inner.place)?).ok()?;
        let bytes = self.terms.width(inner.bits) / 8;
        if from.checked_add(bytes)? > self.terms.width(outer.bits) / 8
            || !self.windows.0.insert((outer.term, inner.term, from))
        {
            return None;
        }
        let window = self.terms.slice(outer.bits, 8 * from, 8 * bytes);
        let offset = self.terms.add_constant(outer.index, -i64::from(from));
        let mut facts = self.clauses.held();
        let (aligned, end) = (self.terms.equal(inner.index, offset), self.terms.bits(64, bytes));
        let within = self.terms.below(offset, end);
        facts.extend(&self.waiting);
        facts.extend([aligned, within]);
        let mut operands = vec![inner.term, inner.index, offset];
        operands.extend(self.counterparts(inner.bits, window, &facts).as_flattened());
        if operands.len() == 3 && inner.bits != window {
            return None;
        }
        self.lemma(Rule::Window { from, bytes }, &[outer.bits, outer.index]);
        self.split_on(within);
        Some(self.lemma(Rule::Rewrite, &operands))
    }

    /// Replacements, each true under the facts, that bring `source` nearer to `target`.
    fn counterparts(&mut self, source: Term, target: Term, facts: &[Term]) -> Vec<[Term; 2]> {
        let [own, theirs] = [source, target].map(|root| parts(self.terms, root));
        let (mut pending, offered) =
            (inputs(self.terms, &own, &theirs), inputs(self.terms, &theirs, &own));
        let mut found: Vec<[Term; 2]> = Vec::new();
        while !pending.is_empty() && found.len() < MAX_REPLACEMENTS {
            let mut ranked = Vec::new();
            for [from, to] in self.guesses(&pending, &offered) {
                let replacements = FxHashMap::from_iter([(from, to)]);
                let left = unmatched(self.terms, &pending, &replacements, &theirs);
                if left.len() < pending.len() {
                    ranked.push((left.len(), from, to, left));
                }
            }
            ranked.sort();
            let mut attempts = ranked.into_iter().take(MAX_ATTEMPTS);
            let Some((_, from, to, left)) = attempts.find(|(_, from, to, _)| {
                let same = self.terms.equal(*from, *to);
                let mut facts = facts.to_vec();
                if !has_data(self.terms, same) {
                    facts.retain(|fact| !has_data(self.terms, *fact));
                }
                self.solver.prove(self.terms, &facts, same, Effort::Quick).is_ok()
            }) else {
                break;
            };
            found.push([from, to]);
            pending = left;
        }
        found
    }

    /// For each pair of terms with the same value, each way to make one the other by replacing it
    /// or a summand of it.
    fn guesses(&mut self, own: &[Term], theirs: &[Term]) -> Vec<[Term; 2]> {
        let mut guesses = Vec::new();
        for &term in own {
            for &other in theirs {
                if self.terms.sort(term) != self.terms.sort(other) {
                    continue;
                }
                let difference = self.terms.sub(other, term);
                if self.evaluate(difference) != Some(IBig::ZERO) {
                    continue;
                }
                guesses.push([term, other]);
                for (summand, factor) in self.terms.linear(term).multiples {
                    if factor == IBig::ONE && summand != term {
                        guesses.push([summand, self.terms.add(summand, difference)]);
                    }
                }
            }
        }
        guesses.sort();
        guesses.dedup();
        guesses
    }
}

/// The lowest terms of `own` that `theirs` lacks: those that no differing gate leads up to.
fn inputs(terms: &Terms, own: &[Term], theirs: &[Term]) -> Vec<Term> {
    let (mut mixed, mut plain, mut used) = (FxHashSet::default(), Vec::new(), FxHashSet::default());
    for &term in own.iter().filter(|term| theirs.binary_search(term).is_err()) {
        let operands = terms.operands(term);
        if is_bitwise(terms, term) || operands.iter().any(|x| mixed.contains(x)) {
            mixed.insert(term);
        } else {
            plain.push(term);
        }
    }
    // Only what the gates and the result are made from counts.
    let roots = mixed.iter().flat_map(|term| terms.operands(*term)).chain(own.last());
    let mut pending: Vec<Term> = roots.copied().collect();
    while let Some(term) = pending.pop() {
        if plain.binary_search(&term).is_ok() && used.insert(term) {
            let is_layout = matches!(terms.op(term), Op::Slice { .. } | Op::Join | Op::Sum);
            pending.extend(terms.operands(term).iter().filter(|_| is_layout));
        }
    }
    plain.retain(|term| {
        used.contains(term) && terms.width(*term) > 0 && terms.value(*term).is_none()
    });
    plain.truncate(MAX_COMPARED);
    plain
}

/// Those of `pending` that are not among `theirs` even after the replacements, nor vanish by them.
fn unmatched(
    terms: &mut Terms,
    pending: &[Term],
    replacements: &FxHashMap<Term, Term>,
    theirs: &[Term],
) -> Vec<Term> {
    let mut left = pending.to_vec();
    left.retain(|term| {
        let new = rewritten(terms, *term, replacements);
        theirs.binary_search(&new).is_err() && !replacements.contains_key(term)
    });
    left
}
