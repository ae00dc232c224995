//! Writes one routine: its products and sums, and then whatever reduces them far enough.

use super::cores::Chains;
use super::numbers::Number;
use super::words::{Code, Word};
use super::{FEW_MULTIPLES, Method, Modular, barrett, numbers};
use crate::arithmetic::{Recipe, Written};
use cycloid_checker::fields::Form;
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// With one carry, a whole product takes fewer additions than one that is reduced row by row. Up to
/// this length it also fits the registers. But vectors would idle while it is reduced.
const MOST_LIMBS_REDUCED_APART: u32 = 6;

struct Writer<'a> {
    of: &'a Modular,
    recipe: &'a Recipe,
    code: Code,
    reductions: Vec<&'static str>,
}

/// A term without its sign.
enum Term {
    Single(Number),
    Square(Number),
    Product(Number, Number),
}

pub fn write(of: &Modular, recipe: &Recipe, is_fast: bool) -> Written {
    let core = if is_fast { of.cores.fast } else { of.cores.plain };
    let start = || Writer { of, recipe, code: Code::new(core), reductions: Vec::new() };
    let (mut writer, mut other) = (start(), start());
    let mut total = writer.total();
    if recipe.is_halved {
        total = writer.code.halve(&total, of.modulus());
    }
    let mut result = writer.shrink(total);
    if let Some(sum) = other.term_by_term().filter(|_| other.code.cost < writer.code.cost) {
        (writer, result) = (other, sum);
    }
    let limbs = (0..of.representation.limbs as usize).map(|i| result.word(i).to_string());
    let Writer { code, mut reductions, .. } = writer;
    reductions.dedup();
    let text = format!("{}    [{}]\n", code.text, Vec::from_iter(limbs).join(", "));
    Written { text, bound: result.max + UBig::ONE, cost: code.cost, reductions }
}

impl Writer<'_> {
    fn input(&self, index: usize) -> Number {
        let Form { limbs, bound, .. } = &self.recipe.inputs[index];
        let words = (0..*limbs).map(|limb| Word::named(format!("a{index}[{limb}]"), u64::MAX));
        Number::new(words.collect(), bound - UBig::ONE)
    }

    fn terms(&self, negative: bool) -> Vec<Term> {
        let input = |index| self.input(index);
        let signed = self.recipe.terms.iter().filter(|(k, _)| (*k < IBig::ZERO) == negative);
        let term = |(coefficient, factors): &(IBig, Vec<usize>)| {
            let coefficient = Number::constant(&coefficient.unsigned_abs());
            match factors[..] {
                [] => Term::Single(coefficient),
                [a] if coefficient.max.is_one() => Term::Single(input(a)),
                [a] => Term::Product(input(a), coefficient),
                [a, b] if a == b => Term::Square(input(a)),
                _ => Term::Product(input(factors[0]), input(factors[1])),
            }
        };
        signed.map(term).collect()
    }

    /// The recipe's value, however great.
    fn total(&mut self) -> Number {
        let (added, subtracted) = (self.terms(false), self.terms(true));
        let products = added.iter().map(|term| match term {
            Term::Product(a, b) if b.words.len() <= self.of.representation.limbs as usize => {
                Some((a, b))
            }
            _ => None,
        });
        // A short reduction that need not multiply for its quotients gains nothing from the rows.
        let is_brief = self.of.representation.limbs <= 4
            && numbers::word_at(self.of.modulus(), 0) == u64::MAX
            && self.code.core.chains == Chains::Two;
        let interleaves = self.code.core.chains != Chains::One && !is_brief
            || self.code.core.shares_products
            || self.of.representation.limbs > MOST_LIMBS_REDUCED_APART;
        let interleaves = self.code.core.interleaves.unwrap_or(interleaves);
        let products = products.collect::<Option<Vec<_>>>();
        let products = products.filter(|_| subtracted.is_empty() && interleaves);
        match (&self.of.method, self.recipe.divisions, products, &added[..]) {
            (Method::Montgomery(method), 1, Some(products), _) => {
                self.reductions.push("Montgomery");
                return method.multiply(&mut self.code, &products);
            }
            (Method::Folding(method), _, _, [Term::Single(a), Term::Single(b)])
                if subtracted.is_empty()
                    && self.recipe.below == self.of.representation.loose
                    && let Some(sum) = method.wrapping_sum(&mut self.code, a, b) =>
            {
                self.reductions.push("fold of the carry");
                return sum;
            }
            _ => {}
        }
        let (plus, minus) = (self.sum(&added), self.sum(&subtracted));
        let total = self.difference(&plus, &minus);
        let (Method::Montgomery(method), times @ 1..) = (&self.of.method, self.recipe.divisions)
        else {
            return total;
        };
        self.reductions.push("Montgomery");
        method.reduce(&mut self.code, &total, times)
    }

    /// A short sum that is reduced after each term, and so never needs another word.
    fn term_by_term(&mut self) -> Option<Number> {
        let mut parts = Vec::new();
        for (coefficient, factors) in &self.recipe.terms {
            let ([index], Ok(count @ 1..=3)) =
                (&factors[..], coefficient.unsigned_abs().try_into())
            else {
                return None;
            };
            parts.extend(vec![(*coefficient < IBig::ZERO, self.input(*index)); count]);
        }
        parts.sort_by_key(|(is_negative, _)| *is_negative);
        let is_sum = self.recipe.divisions == 0 && !self.recipe.is_halved;
        (is_sum && matches!(parts.len(), 3 | 4) && !parts[0].0).then_some(())?;
        let first = parts.remove(0).1;
        Some(parts.into_iter().fold(first, |total, (is_negative, part)| {
            let next = match is_negative {
                true => self.difference(&total, &part),
                false => self.code.sum(&total, &part),
            };
            self.shrink(next)
        }))
    }

    fn sum(&mut self, terms: &[Term]) -> Number {
        let code = &mut self.code;
        terms.iter().fold(Number::zero(), |total, term| {
            let next = match term {
                Term::Single(number) => number.clone(),
                Term::Square(number) => code.square(number),
                Term::Product(a, b) => match b.words[..] {
                    [ref factor] if factor.value() == Some(2) => code.sum(a, a),
                    [ref factor]
                        if let Some(factor) = factor.value().filter(|x| x.is_power_of_two()) =>
                    {
                        let raised =
                            Number::new([&[Word::ZERO], &a.words[..]].concat(), &a.max << 64);
                        code.bits_from(&raised, 64 - factor.ilog2() as usize)
                    }
                    [_] => return code.add_product(&total, a, b),
                    _ => code.product(a, b),
                },
            };
            code.sum(&total, &next)
        })
    }

    /// A number congruent to `plus - minus`.
    fn difference(&mut self, plus: &Number, minus: &Number) -> Number {
        if minus.max.is_zero() {
            return plus.clone();
        }
        // Under a whole product, the offset goes into the upper half alone.
        let limbs = self.of.representation.limbs as usize;
        let can_be_wide = self.of.representation.radix.is_one() || self.recipe.divisions > 0;
        let unit = self.of.modulus()
            << if can_be_wide && minus.words.len() >= 2 * limbs { 64 * limbs } else { 0 };
        let offset = (&minus.max + &unit - UBig::ONE) / &unit * unit;
        if &plus.max + &offset >= self.recipe.below
            && !(plus.max.is_zero() && self.recipe.divisions > 0)
        {
            self.reductions.push("conditional addition");
            return self.code.difference(plus, minus, &offset);
        }
        let raised = self.code.sum(plus, &Number::constant(&offset));
        Number::new(self.code.subtract_words(&raised, minus, raised.words.len()).0, raised.max)
    }

    fn shrink(&mut self, mut number: Number) -> Number {
        let (modulus, below) = (self.of.modulus(), &self.recipe.below);
        while number.max >= *below {
            let multiples = &number.max / modulus;
            let is_last = multiples.is_one() && below.bit_len() <= modulus.bit_len();
            let (name, smaller) = match &self.of.method {
                Method::Folding(method)
                    if below == modulus
                        && !is_last
                        && let Some(least) = method.finish(&mut self.code, &number) =>
                {
                    ("full fold", least)
                }
                Method::Folding(method)
                    if !is_last && let Some(folded) = method.fold(&mut self.code, &number) =>
                {
                    ("fold", folded)
                }
                Method::Barrett if multiples > FEW_MULTIPLES.into() => {
                    ("Barrett", barrett::reduce(&mut self.code, &number, modulus))
                }
                _ => {
                    let amount = modulus * ((multiples + UBig::ONE) >> 1);
                    ("conditional subtraction", self.code.subtract_if_possible(&number, &amount))
                }
            };
            self.reductions.push(name);
            number = smaller;
        }
        number
    }
}
