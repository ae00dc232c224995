//! Elements that are read from arrays. The rest of the search takes reads a byte at a time, but an
//! operation in a ring needs its operand whole.

use super::Query;
use super::clauses::Need;
use crate::Effort;
use crate::rings::replace;
use crate::shapes::{has_data, parts, polarity};
use crate::values::nearest;
use cycloid_kernel::{INDEX, Linear, Op, Rule, Term, Terms, Theorem};
use dashu_int::IBig;
use dashu_int::ops::{Abs, DivEuclid};

/// Some bytes of one array, side by side.
struct Read {
    whole: Term,
    array: Term,
    indices: Vec<Term>,
}

impl Read {
    fn of(terms: &Terms, whole: Term) -> Option<Read> {
        let byte = |piece: Term| match (terms.op(piece), terms.operands(piece)) {
            (Op::Byte, &[array, index]) => Some((array, index)),
            _ => None,
        };
        let bytes = terms.pieces(whole).into_iter().map(byte).collect::<Option<Vec<_>>>()?;
        let (arrays, indices): (Vec<Term>, Vec<Term>) = bytes.into_iter().unzip();
        let array = arrays[0];
        arrays.iter().all(|other| *other == array).then_some(Read { whole, array, indices })
    }
}

impl Query<'_> {
    pub(super) fn follow_reads(&mut self) -> bool {
        let variables = self.elements.outline.variables.iter();
        let reads = Vec::from_iter(variables.filter_map(|x| Read::of(self.terms, *x)));
        if reads.iter().any(|read| self.follow_write(read)) {
            return true;
        }
        let is_unwritten = |read: &&Read| *self.terms.op(read.array) != Op::Write;
        let reads = Vec::from_iter(reads.iter().filter(is_unwritten));
        (0..reads.len()).any(|place| {
            let mut alike = reads[..place].iter().filter(|x| x.indices == reads[place].indices);
            alike.any(|other| self.equate_reads(reads[place].whole, other.whole))
        })
    }

    /// An element is either the one that was last written, or what it was before that.
    fn follow_write(&mut self, read: &Read) -> bool {
        let (Op::Write, &[under, at, ..]) =
            (self.terms.op(read.array), self.terms.operands(read.array))
        else {
            return false;
        };
        let offset = self.terms.sub(read.indices[0], at);
        let Some([leaf, value]) = meeting(self.terms, offset) else { return false };
        let meets = self.terms.equal(leaf, value);
        match self.clauses.truth(meets) {
            None => self.split_on(meets),
            Some(true) => {
                let atoms = self.comparisons_of_elements().into_iter();
                atoms.filter(|atom| self.lemma(Rule::Rewrite, &[*atom, leaf, value])).count() > 0
            }
            Some(false) => {
                let bytes = read.indices.iter().map(|index| self.terms.byte(under, *index));
                let bytes = Vec::from_iter(bytes);
                let before = self.terms.join(&bytes);
                self.equate_reads(read.whole, before)
            }
        }
    }

    /// Tries to prove two reads equal, byte by byte, and puts the second in the place of the first.
    fn equate_reads(&mut self, read: Term, other: Term) -> bool {
        let mut facts = [self.waiting.clone(), self.clauses.held()].concat();
        facts.retain(|fact| !self.has_rings(*fact));
        let mut atoms = self.comparisons_of_elements();
        atoms.retain(|atom| parts(self.terms, *atom).binary_search(&read).is_ok());
        let (_, indices) = facts.iter().partition::<Vec<Term>, _>(|x| has_data(self.terms, **x));
        atoms.retain(|atom| {
            self.elements.examined.insert([&[*atom, read, other], &indices[..]].concat())
        });
        if atoms.is_empty() {
            return false;
        }
        let pairs = self.terms.pieces(read).into_iter().zip(self.terms.pieces(other));
        let proved = pairs.map(|(a, b)| Some(([a, b], self.prove_aside(&facts, [a, b])?)));
        let Some(bytes) = proved.collect::<Option<Vec<_>>>() else { return false };
        let lemmas =
            atoms.into_iter().filter_map(|atom| replace(self.solver, self.terms, atom, &bytes));
        Vec::from_iter(lemmas).into_iter().filter(|x| self.add_theorem(*x, Need::Always)).count()
            > 0
    }

    /// Proves an equation by a search of its own. The facts that it rests on will be assumed.
    pub(super) fn prove_aside(&mut self, facts: &[Term], [a, b]: [Term; 2]) -> Option<Theorem> {
        let same = self.terms.equal(a, b);
        let theorem = self.solver.prove(self.terms, facts, same, Effort::Moderate).ok()?;
        let clause = self.solver.clause(theorem).to_vec();
        self.elements.wanted.extend(clause.into_iter().map(|formula| self.terms.not(formula)));
        Some(theorem)
    }

    /// The equations between elements that are on the trail, held or denied.
    fn comparisons_of_elements(&mut self) -> Vec<Term> {
        let terms = &mut *self.terms;
        let mut atoms = Vec::from_iter(self.elements.live.iter().map(|x| polarity(terms, *x).0));
        atoms.retain(|atom| {
            let has_element = terms.operands(*atom).iter().any(|x| terms.ring_of(*x).is_some());
            *terms.op(*atom) == Op::Equal && has_element
        });
        atoms
    }
}

/// The latest summand of a distance, and its value where the distance is less than its stride.
fn meeting(terms: &mut Terms, distance: Term) -> Option<[Term; 2]> {
    let signed = |k: IBig| nearest(&k, INDEX);
    let Linear { constant, mut multiples } = terms.linear(distance);
    multiples.sort();
    let (leaf, factor) = multiples.pop()?;
    let stride = signed(factor);
    let steps = signed(constant).div_euclid((&stride).abs());
    let mut value = Linear { constant: -steps * stride.signum(), multiples: Vec::new() };
    for (other, factor) in multiples {
        let factor = Some(signed(factor)).filter(|factor| (factor % &stride).is_zero())?;
        value.multiples.push((other, -factor / &stride));
    }
    Some([leaf, terms.sum(INDEX, value)])
}
