//! From terms to polynomials, and back.

use super::arithmetic::Arithmetic;
use super::roots::common_root;
use crate::wiring::sources;
use cycloid_kernel::{
    Linear, Op, Polynomial, Ring, RingOp, Term, Terms, is_ring_operation, polynomial,
};
use dashu_int::UBig;
use dashu_int::ops::RemEuclid;
use rustc_hash::FxHashMap;

/// A power with a greater exponent is a variable.
const MAX_EXPONENT: u64 = 64;
/// So is an operation that would take more than this part of the fuel.
const SHARE_OF_FUEL: u64 = 16;

pub struct Expansion {
    pub ring: Ring,
    known: FxHashMap<Term, Polynomial>,
    variables: FxHashMap<usize, Term>,
    /// The operations that are taken as variables.
    pub frontier: Vec<Term>,
    /// Variables that rank above all others, so that division replaces them.
    pub defined: Vec<Term>,
}

/// The variable that an equation sets to a sum or a product of others.
pub fn defined_by(terms: &Terms, ring: &Ring, [a, b]: [Term; 2]) -> Option<Term> {
    let is_operation = |term| is_ring_operation(terms, ring, term);
    let variable_in = |side: Term| match *terms.operands(side) {
        _ if !is_operation(side) => Some(side),
        [Term::TRUE, x] | [x, Term::TRUE] if !is_operation(x) => {
            matches!(terms.op(side), Op::Ring(RingOp::Mul, _)).then_some(x)
        }
        _ => None,
    };
    let (variable, value) = match (variable_in(a), variable_in(b)) {
        (Some(variable), None) => (variable, b),
        (None, Some(variable)) => (variable, a),
        _ => return None,
    };
    terms.ring_of(value)?;
    let inside = terms.subterms(&[value], is_operation);
    inside.iter().all(|x| !terms.operands(*x).contains(&variable)).then_some(variable)
}

pub fn is_high_power(terms: &Terms, term: Term) -> bool {
    matches!(terms.op(term), Op::Ring(RingOp::Pow, _))
        && terms.small_value(terms.operands(term)[1]).is_none_or(|power| power > MAX_EXPONENT)
}

impl Expansion {
    pub fn new(ring: Ring) -> Self {
        let (known, variables, frontier, defined) = Default::default();
        Expansion { ring, known, variables, frontier, defined }
    }

    pub fn difference(
        &mut self,
        terms: &mut Terms,
        sides: [Term; 2],
        fuel: &mut u64,
    ) -> Polynomial {
        let [a, b] = sides.map(|side| self.expand(terms, side, fuel));
        a.sub(&self.ring, &b)
    }

    pub fn expand(&mut self, terms: &mut Terms, root: Term, fuel: &mut u64) -> Polynomial {
        let root = if terms.width(root) > 0 { terms.without_leading_zeros(root) } else { root };
        let is_open = |term| {
            !self.known.contains_key(&term)
                && is_ring_operation(terms, &self.ring, term)
                && !is_high_power(terms, term)
        };
        for term in terms.subterms(&[root], is_open) {
            let inputs: Vec<_> = terms.operands(term).iter().map(|x| self.get(terms, *x)).collect();
            let allowance = *fuel / SHARE_OF_FUEL;
            let mut left = allowance;
            let value = self.operate(terms, term, &inputs, &mut left);
            *fuel -= allowance - left;
            self.known.extend(value.map(|value| (term, value)));
        }
        self.get(terms, root)
    }

    fn operate(
        &self,
        terms: &Terms,
        term: Term,
        inputs: &[Polynomial],
        fuel: &mut u64,
    ) -> Option<Polynomial> {
        let mut arithmetic = Arithmetic { ring: &self.ring, fuel };
        let sizes = inputs.iter().map(|input| input.0.len());
        match terms.op(term) {
            Op::Ring(RingOp::Pow, _) => {
                let exponent = terms.value(terms.operands(term)[1])?.as_ubig()?;
                return arithmetic.pow(&inputs[0], exponent);
            }
            Op::Ring(RingOp::Mul, _) | Op::Product => {
                arithmetic.spend(sizes.fold(1, usize::saturating_mul))?
            }
            _ => arithmetic.spend(sizes.sum())?,
        }
        polynomial(terms, &self.ring, term, inputs)
    }

    /// What has not been expanded is a variable. Those made later, or cut from what was, are
    /// greater, so that division replaces a result by what it is said to equal.
    fn get(&mut self, terms: &Terms, term: Term) -> Polynomial {
        let known = self.known.entry(term).or_insert_with(|| {
            let rank = sources(terms, &[term]).into_iter().max().unwrap_or(term).index() << 32
                | term.index();
            let rank = rank | usize::from(self.defined.contains(&term)) << 63;
            self.variables.insert(rank, term);
            self.frontier.extend(is_ring_operation(terms, &self.ring, term).then_some(term));
            Polynomial::variable(rank)
        });
        known.clone()
    }

    /// Values of variables at which, with luck, some equations hold.
    pub fn solve(
        &mut self,
        terms: &mut Terms,
        equations: &[[Term; 2]],
        fuel: &mut u64,
    ) -> Vec<(Term, UBig)> {
        let differences = equations.iter().map(|sides| self.difference(terms, *sides, fuel));
        let mut polynomials = Vec::from_iter(differences);
        polynomials.sort_by_key(|polynomial| polynomial.0.keys().next_back().cloned());
        let values = common_root(&self.ring, &polynomials).into_iter();
        values.map(|(variable, value)| (self.variables[&variable], value)).collect()
    }

    /// Whether its variables are all bits, so that it can be spelt.
    pub fn is_of_bits(&self, terms: &Terms, polynomial: &Polynomial) -> bool {
        let mut variables = polynomial.0.keys().flatten();
        variables.all(|(variable, _)| terms.width(self.variables[variable]) > 0)
    }

    /// A reduced term that has this polynomial.
    pub fn spell(&self, terms: &mut Terms, polynomial: &Polynomial) -> Term {
        let ring = &self.ring;
        let mut summands = Vec::new();
        for (monomial, coefficient) in &polynomial.0 {
            let mut product = literal(terms, &UBig::ONE);
            for (variable, exponent) in monomial {
                let (mut factor, count) = (self.variables[variable], literal(terms, exponent));
                if !exponent.is_one() {
                    factor = terms.in_ring(ring, RingOp::Pow, factor, count);
                }
                product = terms.in_ring(ring, RingOp::Mul, product, factor);
            }
            let coefficient = literal(terms, coefficient);
            summands.push(terms.in_ring(ring, RingOp::Mul, product, coefficient));
        }
        sum(terms, ring, &summands)
    }
}

fn literal(terms: &mut Terms, number: &UBig) -> Term {
    terms.bits(dashu_int::ops::BitTest::bit_len(number).max(1) as u32, number.clone())
}

/// By halves, since the kernel copies the polynomial of each operand.
fn sum(terms: &mut Terms, ring: &Ring, summands: &[Term]) -> Term {
    match summands {
        [] => terms.bits(ring.bits(), 0),
        [only] => *only,
        _ => {
            let (low, high) = summands.split_at(summands.len() / 2);
            let (low, high) = (sum(terms, ring, low), sum(terms, ring, high));
            terms.in_ring(ring, RingOp::Add, low, high)
        }
    }
}

/// The same computation as an integer's, in a ring of numbers. Also gives the bits that it is on.
pub fn lift(terms: &mut Terms, ring: &Ring, integer: Term) -> Option<(Term, Vec<Term>)> {
    let Linear { constant, multiples } = terms.linear(integer);
    let (mut summands, mut leaves) = (Vec::new(), Vec::new());
    let modulus = dashu_int::IBig::from(ring.size());
    for (product, factor) in multiples {
        let mut lifted = literal(terms, &factor.rem_euclid(&modulus));
        if lifted == Term::FALSE {
            continue;
        }
        let is_product = *terms.op(product) == Op::Product;
        for number in if is_product { terms.operands(product).to_vec() } else { vec![product] } {
            let bits = *terms.operands(number).first()?;
            if *terms.op(number) != Op::Unsigned {
                return None;
            }
            leaves.push(bits);
            lifted = terms.in_ring(ring, RingOp::Mul, lifted, bits);
        }
        summands.push(lifted);
    }
    let constant = constant.rem_euclid(&modulus);
    summands.extend((!constant.is_zero()).then(|| literal(terms, &constant)));
    Some((sum(terms, ring, &summands), leaves))
}
