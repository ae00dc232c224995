//! Puts what a symbol or a read is known to equal in its place. The normaliser then does what no
//! lemma about one gate could: it makes deep terms the same, and cancels within flat ones.

use super::Query;
use super::system::System;
use crate::Effort;
use crate::shapes::{has_gates, is_bitwise, parts, polarity};
use crate::wiring::{whole, with_part};
use cycloid_kernel::{Op, Rule, Term, Terms};

/// No more formulas are rewritten for one model.
const MAX_AT_ONCE: usize = 3;

/// That a term which is put together from leaves equals one which does not have them.
struct Binding {
    equation: Term,
    leaves: Term,
    value: Term,
}

impl Query<'_> {
    /// With `only_certain`, uses no equation that rests on a decision.
    pub(super) fn substitute(&mut self, system: &System, only_certain: bool) -> bool {
        if self.effort == Effort::Quick || self.limits.rewrites == 0 {
            return false;
        }
        let held = self.clauses.held();
        let usable = if only_certain { self.clauses.certain_count() } else { held.len() };
        let bindings: Vec<Binding> =
            held[..usable].iter().filter_map(|x| binding(self.terms, *x)).collect();
        let is_wrong = |x: &Term| is_bitwise(self.terms, *x) && self.is_miscomputed(*x);
        if bindings.is_empty() || !system.is_partial && !system.subjects.iter().any(is_wrong) {
            return false;
        }
        let mut count = 0;
        for formula in held {
            let is_binding = bindings.iter().any(|binding| binding.equation == formula);
            let (atom, _) = polarity(self.terms, formula);
            let is_comparison =
                matches!(self.terms.op(atom), Op::Equal | Op::Below | Op::NonNegative);
            if count < MAX_AT_ONCE && is_comparison && !is_binding && has_gates(self.terms, atom) {
                count += usize::from(self.rewrite(atom, &bindings));
            }
        }
        self.limits.rewrites -= u32::from(count > 0);
        count > 0
    }

    fn rewrite(&mut self, formula: Term, bindings: &[Binding]) -> bool {
        let inside = parts(self.terms, formula);
        self.limits.steps = self.limits.steps.saturating_sub(inside.len() as u64);
        let mut pairs: Vec<[Term; 2]> = Vec::new();
        for &Binding { leaves, value, .. } in bindings {
            let (before, mut low, mut cuts) = (pairs.len(), 0, Vec::new());
            for piece in self.terms.pieces(leaves) {
                let width = self.terms.width(piece);
                let leaf = whole(self.terms, piece);
                if inside.binary_search(&leaf).is_ok() && pairs.iter().all(|pair| pair[0] != leaf) {
                    let part = self.terms.slice(value, low, width);
                    pairs.push([leaf, with_part(self.terms, piece, part)]);
                }
                cuts.extend((low > 0).then_some(low));
                low += width;
            }
            if pairs.len() > before && !cuts.is_empty() {
                self.lemma(Rule::Piecewise(cuts), &[leaves, value]);
            }
        }
        !pairs.is_empty() && self.lemma(Rule::Rewrite, &[&[formula], pairs.as_flattened()].concat())
    }
}

fn binding(terms: &Terms, equation: Term) -> Option<Binding> {
    let (Op::Equal, &[a, b]) = (terms.op(equation), terms.operands(equation)) else { return None };
    let wholes = |side: Term| terms.pieces(side).into_iter().map(|piece| whole(terms, piece));
    // Applications give way last, so that a symbol and its definition do not change places.
    let rank = |side: Term| {
        let ranks = wholes(side).map(|leaf| match terms.op(leaf) {
            Op::Symbol(_) | Op::Witness | Op::Byte => Some(2),
            Op::Apply(_) => Some(1),
            _ => None,
        });
        ranks.min().flatten().map(|rank| (rank, side))
    };
    let (leaves, value) = if rank(a) > rank(b) { (a, b) } else { (b, a) };
    if terms.width(leaves) == 0 || rank(leaves).is_none() {
        return None;
    }
    let inside = parts(terms, value);
    wholes(leaves).all(|leaf| inside.binary_search(&leaf).is_err()).then_some(Binding {
        equation,
        leaves,
        value,
    })
}
