//! Proofs about operations in rings, by polynomials.

mod arithmetic;
mod expansion;
mod ideal;
mod merging;
mod roots;

pub use expansion::{Expansion, defined_by, is_high_power, lift};
pub use ideal::Ideal;
pub use merging::Merges;

use crate::Solver;
use crate::definitions::body;
use cycloid_kernel::{Op, Ring, Rule, Term, Terms, Theorem};
use rustc_hash::{FxHashMap, FxHashSet};

/// Which terms have an operation of a ring inside, or in the definition of a function they apply.
#[derive(Default)]
pub struct Presence {
    /// By the index of a term.
    terms: Vec<Option<bool>>,
    functions: FxHashMap<u32, bool>,
}

impl Presence {
    pub fn has_rings(&mut self, terms: &Terms, root: Term) -> bool {
        self.terms.resize(terms.count(), None);
        if let Some(known) = self.terms[root.index()] {
            return known;
        }
        for term in terms.subterms(&[root], |term| self.terms[term.index()].is_none()) {
            let is_below = terms.operands(term).iter().any(|x| self.terms[x.index()] == Some(true));
            self.terms[term.index()] = Some(match *terms.op(term) {
                Op::Ring(..) => true,
                Op::Apply(function) => is_below || self.is_defined_by_rings(terms, function),
                _ => is_below,
            });
        }
        self.terms[root.index()] == Some(true)
    }

    pub fn is_defined_by_rings(&mut self, terms: &Terms, function: u32) -> bool {
        if let Some(known) = self.functions.get(&function) {
            return *known;
        }
        self.functions.insert(function, false);
        let Some(definition) = terms.definition(function) else { return false };
        let roots: Vec<Term> = definition.body.into_iter().chain([definition.ensures]).collect();
        let found = terms.subterms(&roots, |_| true).into_iter().any(|x| match *terms.op(x) {
            Op::Apply(other) => self.is_defined_by_rings(terms, other),
            ref op => matches!(op, Op::Ring(..)),
        });
        self.functions.insert(function, found);
        found
    }
}

/// Whether a term applies a function that only rearranges bits, and makes an element of them.
pub fn is_conversion(terms: &Terms, term: Term) -> bool {
    body(terms, term).filter(|body| terms.ring_of(*body).is_some()).is_some_and(|body| {
        let is_rearranged = |bits: Term| *terms.op(bits) == Op::Join;
        matches!(*terms.operands(body), [Term::TRUE, bits] | [bits, Term::TRUE] if is_rearranged(bits))
    })
}

/// Whether a term, or a definition that it leads to, applies such a function.
pub fn has_conversions(terms: &Terms, root: Term) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![root]);
    while let Some(root) = pending.pop() {
        for term in terms.subterms(&[root], |_| true) {
            if is_conversion(terms, term) {
                return true;
            } else if let Op::Apply(function) = *terms.op(term)
                && seen.insert(function)
            {
                pending.extend(body(terms, term));
            }
        }
    }
    false
}

/// That two terms with the same polynomial reduce to the same number.
pub fn identity(
    solver: &mut Solver,
    terms: &mut Terms,
    ring: &Ring,
    sides: [Term; 2],
    frontier: &[Term],
) -> Option<Theorem> {
    let rule = Rule::Ring { ring: Box::new(ring.clone()), equations: 0 };
    solver.derive(terms, rule, &[], &[&sides, frontier].concat())
}

/// That a term equals what it becomes by some replacements, each with the theorem that permits it.
/// It rests on whatever those do.
pub fn replace(
    solver: &mut Solver,
    terms: &mut Terms,
    term: Term,
    replacements: &[([Term; 2], Theorem)],
) -> Option<Theorem> {
    let pairs = replacements.iter().flat_map(|(pair, _)| *pair);
    let operands: Vec<Term> = [term].into_iter().chain(pairs).collect();
    let mut premises: Vec<Theorem> = replacements.iter().map(|(_, theorem)| *theorem).collect();
    let rewrite = solver.derive(terms, Rule::Rewrite, &[], &operands)?;
    let mut clause = solver.clause(rewrite).to_vec();
    for ([from, to], theorem) in replacements {
        let same = terms.equal(*from, *to);
        let differ = terms.not(same);
        clause.retain(|formula| *formula != differ);
        clause.extend(solver.clause(*theorem).iter().filter(|formula| **formula != same));
    }
    premises.push(rewrite);
    solver.derive(terms, Rule::Resolve, &premises, &clause)
}
