//! Linear forms over numbered integer variables.

use dashu_int::ops::{DivEuclid, Gcd};
use dashu_int::{IBig, UBig};
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(pub u32);

impl Variable {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A constant plus multiples of variables, which are in order and none of which is zero.
#[derive(Clone, Debug, Default)]
pub struct Row {
    pub multiples: Vec<(Variable, IBig)>,
    pub constant: IBig,
}

impl Row {
    pub fn new(mut multiples: Vec<(Variable, IBig)>, constant: IBig) -> Row {
        multiples.sort_by_key(|(variable, _)| *variable);
        multiples.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 += &next.1;
            }
            same
        });
        multiples.retain(|(_, factor)| !factor.is_zero());
        Row { multiples, constant }
    }

    pub fn factor(&self, variable: Variable) -> Option<&IBig> {
        let place = self.multiples.binary_search_by_key(&variable, |(each, _)| *each).ok()?;
        Some(&self.multiples[place].1)
    }

    pub fn scaled(&self, factor: &IBig) -> Row {
        let multiples = self.multiples.iter().map(|(variable, k)| (*variable, k * factor));
        Row { multiples: multiples.collect(), constant: &self.constant * factor }
    }

    /// `self + factor * other`.
    pub fn plus(self, factor: &IBig, other: &Row) -> Row {
        let mut multiples = Vec::with_capacity(self.multiples.len() + other.multiples.len());
        let mut added = other.multiples.iter().peekable();
        for (variable, mut k) in self.multiples {
            while let Some((next, j)) = added.peek() {
                match next.cmp(&variable) {
                    Ordering::Less => multiples.push((*next, j * factor)),
                    Ordering::Equal => k += j * factor,
                    Ordering::Greater => break,
                }
                added.next();
            }
            if !k.is_zero() {
                multiples.push((variable, k));
            }
        }
        multiples.extend(added.map(|(variable, j)| (*variable, j * factor)));
        Row { multiples, constant: self.constant + factor * &other.constant }
    }

    /// The greatest divisor of all the factors; zero if there are none.
    pub fn common_factor(&self) -> IBig {
        let mut common = UBig::ZERO;
        for (_, factor) in &self.multiples {
            common = factor.gcd(common);
            if common.is_one() {
                break;
            }
        }
        common.into()
    }

    /// Divides by a common factor, rounding the constant down.
    pub fn divide(&mut self, divisor: &IBig) {
        self.multiples.iter_mut().for_each(|(_, factor)| *factor /= divisor);
        self.constant = (&self.constant).div_euclid(divisor);
    }

    pub fn value(&self, values: &[IBig]) -> IBig {
        let products = self.multiples.iter().map(|(variable, k)| k * &values[variable.index()]);
        products.sum::<IBig>() + &self.constant
    }
}
