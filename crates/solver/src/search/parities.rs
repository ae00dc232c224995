//! Code that computes in a binary ring with gates, shifts and products. The kernel compares bits as
//! polynomials, which is dear, so it is asked only what simulation bears out.

use super::Query;
use super::clauses::Need;
use crate::rings::replace;
use crate::shapes::parts;
use crate::simulate::{Sample, Simulation};
use crate::wiring::{whole, with_part};
use cycloid_kernel::{Linear, Op, Parities, Parity, Ring, RingOp, Rule, Term, Terms, union};
use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use std::collections::{BTreeMap, BTreeSet};

/// These give every symbol a uniform value.
const SEEDS: [u64; 2] = [0, 8];

/// A term and the polynomials of its bits.
type Known = (Term, Vec<Parity>);

impl Query<'_> {
    /// Proves a denied equation that holds bit by bit.
    pub(super) fn compare_parities(&mut self) -> bool {
        for formula in self.elements.live.clone() {
            let denied = self.terms.not(formula);
            if let (Op::Equal, &[a, b]) = (self.terms.op(denied), self.terms.operands(denied))
                && self.elements.examined.insert(vec![denied])
                && has_binary_ring(self.terms, denied)
                && (self.equate_parities(a, b) || self.clear_top_bits(denied))
            {
                return true;
            }
        }
        false
    }

    /// Code may rely on the top bits of an operand being zero, where a fact bounds it.
    fn clear_top_bits(&mut self, atom: Term) -> bool {
        let (inside, mut pairs) = (parts(self.terms, atom), BTreeMap::new());
        let mut facts = [self.waiting.clone(), self.clauses.held()].concat();
        facts.retain(|fact| !self.has_rings(*fact));
        for fact in facts.iter().flat_map(|fact| conjuncts(self.terms, *fact)).collect::<Vec<_>>() {
            let zeros = zero_bits(self.terms, fact).map(|zeros| self.terms.pieces(zeros));
            for piece in zeros.unwrap_or_default() {
                let leaf = whole(self.terms, piece);
                if inside.binary_search(&leaf).is_ok() && self.terms.value(leaf).is_none() {
                    let nothing = self.terms.bits(self.terms.width(piece), 0);
                    let cleared = with_part(self.terms, piece, nothing);
                    let both = self
                        .terms
                        .substitute(*pairs.get(&leaf).unwrap_or(&leaf), &[(leaf, cleared)]);
                    pairs.insert(leaf, both);
                }
            }
        }
        let proved = pairs.into_iter().filter_map(|(leaf, cleared)| {
            Some(([leaf, cleared], self.prove_aside(&facts, [leaf, cleared])?))
        });
        let proved = Vec::from_iter(proved);
        let lemma = replace(self.solver, self.terms, atom, &proved);
        lemma.is_some_and(|lemma| self.add_theorem(lemma, Need::Always))
    }

    fn equate_parities(&mut self, a: Term, b: Term) -> bool {
        let same = self.terms.equal(a, b);
        let mut simulation = Simulation::new(SEEDS.map(Sample::seeded).into());
        simulation.run(self.terms, &[same]);
        (0..SEEDS.len()).all(|sample| simulation.holds(same, sample))
            && self.lemma(Rule::Parity, &[a, b])
    }

    /// Says what an operand that code has computed is, as a polynomial in the other operands.
    pub(super) fn lift_gates(&mut self, ring: &Ring) -> bool {
        let uses = self.elements.outline.uses.iter();
        let own = uses.filter(|[_, user]| self.terms.ring_of(*user) == Some(ring));
        let operands = Vec::from_iter(BTreeSet::from_iter(own.map(|[operand, _]| *operand)));
        let is_field_like = ring.binary && ring.modulus.trailing_zeros() == Some(0);
        if !is_field_like || !self.elements.examined.insert(operands.clone()) {
            return false;
        }
        let mut parities = Parities::default();
        let bits = operands.iter().filter_map(|x| Some((*x, parities.of(self.terms, *x)?)));
        let operands = Vec::from_iter(bits);
        let (runs, mut progress) = (runs(self.terms, &operands), false);
        for (operand, bits) in operands.iter().filter(|operand| !runs.contains(operand)) {
            let (element, guess) =
                (self.terms.reduced(ring, *operand), guess(self.terms, ring, bits, &runs));
            progress |= self.equate_parities(element, guess);
        }
        progress
    }
}

fn conjuncts(terms: &Terms, fact: Term) -> Vec<Term> {
    if *terms.op(fact) == Op::And { terms.operands(fact).to_vec() } else { vec![fact] }
}

/// Bits that a fact seems to make zero.
fn zero_bits(terms: &mut Terms, fact: Term) -> Option<Term> {
    let opposite = terms.not(fact);
    let (bits, end) = match (terms.op(fact), terms.operands(fact), terms.op(opposite)) {
        (Op::Equal, &[bits, zero] | &[zero, bits], _) if terms.small_value(zero) == Some(0) => {
            return (terms.width(bits) > 0).then_some(bits);
        }
        (Op::Below, &[bits, end], _) => (bits, terms.value(end)?.clone()),
        (_, _, Op::NonNegative) => {
            let Linear { constant, multiples } = terms.linear(terms.operands(opposite)[0]);
            let [(number, _)] = multiples[..] else { return None };
            (*terms.operands(number).first()?, -constant)
        }
        _ => return None,
    };
    let used = (end - IBig::ONE).bit_len() as u32;
    (used < terms.width(bits)).then(|| terms.slice(bits, used, terms.width(bits) - used))
}

fn has_binary_ring(terms: &Terms, root: Term) -> bool {
    parts(terms, root).into_iter().any(|part| terms.ring_of(part).is_some_and(|ring| ring.binary))
}

/// Of the operands that only arrange unknown bits, the longest slices that none of them takes apart.
fn runs(terms: &mut Terms, operands: &[Known]) -> Vec<Known> {
    let is_plain = |bit: &Parity| bit.len() <= 1 && bit.first() != Some(&0);
    let plain = Vec::from_iter(operands.iter().filter(|(_, bits)| bits.iter().all(is_plain)));
    let mut homes: BTreeMap<&Parity, Vec<[usize; 2]>> = BTreeMap::new();
    for (owner, (_, bits)) in plain.iter().enumerate() {
        (0..).zip(bits).for_each(|(place, bit)| homes.entry(bit).or_default().push([owner, place]));
    }
    let goes_on = |a: &Parity, b: &Parity| {
        let next = homes[a].iter().map(|[owner, place]| [*owner, place + 1]);
        !a.is_empty() && !b.is_empty() && next.eq(homes[b].iter().copied())
    };
    let mut runs: Vec<Known> = Vec::new();
    for (operand, bits) in plain {
        let mut low = 0;
        for run in bits.chunk_by(goes_on) {
            if !run[0].is_empty() && runs.iter().all(|(_, known)| known[0] != run[0]) {
                runs.push((terms.slice(*operand, low, run.len() as u32), run.to_vec()));
            }
            low += run.len() as u32;
        }
    }
    runs
}

/// Where an element's lowest bit turns up in some bits says what multiple of it they hold, and
/// likewise for products. The next bit tells an element from its square.
fn guess(terms: &mut Terms, ring: &Ring, bits: &[Parity], plain: &[Known]) -> Term {
    let multiple = |monomial: u64| {
        let has = (0..bits.len()).filter(|place| bits[*place].binary_search(&monomial).is_ok());
        ring.reduce(has.fold(UBig::ZERO, |all, place| all | UBig::ONE << place))
    };
    let mut total = terms.bits(ring.bits(), multiple(0));
    for (place, (element, own)) in plain.iter().enumerate() {
        let lowest = multiple(own[0][0]);
        let is_linear =
            own.get(1).is_none_or(|next| multiple(next[0]) == ring.reduce(&lowest << 1));
        let mut summands = vec![(lowest, if is_linear { Term::TRUE } else { *element })];
        for (other, theirs) in &plain[..place] {
            let both = union(own[0][0], theirs[0][0]).filter(|both| *both != own[0][0]);
            summands.extend(both.map(|both| (multiple(both), *other)));
        }
        for (factor, other) in summands.into_iter().filter(|(factor, _)| !factor.is_zero()) {
            let factor = terms.bits(ring.bits(), factor);
            let product = terms.in_ring(ring, RingOp::Mul, *element, other);
            let summand = terms.in_ring(ring, RingOp::Mul, product, factor);
            total = terms.in_ring(ring, RingOp::Add, total, summand);
        }
    }
    total
}
