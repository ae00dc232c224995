//! Words that are read as signed numbers.
//!
//! The kernel knows only the unsigned number in a word and the one in its sign bit. For a signed
//! word, the variable is the signed number, and the unsigned one is an alias for that plus a
//! multiple of the sign. In code that keeps to signed arithmetic, the signs then cancel.

use super::survey::Survey;
use cycloid_kernel::{Arithmetic, BOOL, Computation, Op, Rule, Term, Terms, power_of_two};
use dashu_int::IBig;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Numbers that are spelt with others: a variable, plus a multiple of a bit.
pub type Aliases = FxHashMap<Term, (Term, IBig, Term)>;

/// A product of numbers, and its coefficient.
type Part = (Vec<Term>, IBig);

/// A sum with its aliases multiplied out: the coefficient of each product that does not cancel.
pub fn multiplied_out(
    terms: &Terms,
    aliases: &Aliases,
    multiples: Vec<(Term, IBig)>,
) -> BTreeMap<Vec<Term>, IBig> {
    let mut total: BTreeMap<Vec<Term>, IBig> = BTreeMap::new();
    for (multiple, coefficient) in multiples {
        let is_product = *terms.op(multiple) == Op::Product;
        let factors = if is_product { terms.operands(multiple).into() } else { vec![multiple] };
        for (mut numbers, k) in expanded(aliases, factors, coefficient) {
            numbers.sort_unstable();
            *total.entry(numbers).or_default() += k;
        }
    }
    total.retain(|_, k| !k.is_zero());
    total
}

/// A multiple of a product of numbers, with each alias multiplied out.
fn expanded(aliases: &Aliases, numbers: Vec<Term>, coefficient: IBig) -> Vec<Part> {
    let mut parts = vec![(Vec::new(), coefficient)];
    for number in numbers {
        let summands = match aliases.get(&number) {
            Some((variable, k, bit)) => vec![(*variable, IBig::ONE), (*bit, k.clone())],
            None => vec![(number, IBig::ONE)],
        };
        let products = parts.iter().flat_map(|(factors, j): &Part| {
            summands.iter().map(move |(factor, k)| ([&factors[..], &[*factor]].concat(), j * k))
        });
        parts = products.collect();
    }
    parts
}

/// What a join extends with copies of its sign, if anything.
fn extended(terms: &mut Terms, join: Term) -> Option<Term> {
    let pieces = terms.pieces(join);
    let sign = *pieces
        .last()
        .filter(|last| terms.sort(**last) == BOOL && terms.value(**last).is_none())?;
    let top = *pieces.iter().rfind(|piece| **piece != sign)?;
    (terms.sign(top) == sign).then_some(top)
}

/// The word of which this is the same with its sign flipped, as a signed comparison has it.
pub fn unflipped(terms: &mut Terms, join: Term) -> Option<Term> {
    let mut pieces = terms.pieces(join);
    let flipped =
        pieces.pop().filter(|last| terms.sort(*last) == BOOL && terms.is_negation(*last))?;
    pieces.push(terms.not(flipped));
    let word = terms.join(&pieces);
    (*terms.op(word) != Op::Join || extended(terms, word).is_some())
        .then_some(word)
        .filter(|x| terms.width(*x) > 1)
}

impl Survey<'_> {
    /// Marks the words that are extended, compared or read as signed, and those that they are made of.
    pub(super) fn find_signed(&mut self, inside: &[Term]) {
        let mut pending = Vec::new();
        for &term in inside {
            match (self.terms.op(term), self.terms.operands(term)) {
                (Op::Join, _) => pending
                    .extend(extended(self.terms, term).or_else(|| unflipped(self.terms, term))),
                (Op::Unsigned, &[bits]) if (2..=64).contains(&self.terms.width(bits)) => {
                    let sign = self.terms.sign(bits);
                    let sign = self.terms.unsigned(sign);
                    pending.extend(inside.binary_search(&sign).is_ok().then_some(bits));
                }
                _ => {}
            }
        }
        while let Some(word) = pending.pop() {
            if !self.signed.contains(&word)
                && let Some(sources) = self.sources(word)
            {
                self.mark_signed(word);
                pending.extend(sources);
            }
        }
    }

    fn mark_signed(&mut self, word: Term) {
        let sign = self.terms.sign(word);
        let (number, bit) = (self.terms.unsigned(word), self.terms.unsigned(sign));
        self.aliases
            .insert(number, (self.terms.signed(word), power_of_two(self.terms.width(word)), bit));
        self.signed.insert(word);
    }

    /// The words that are signed if this one is. `None` if it must stay unsigned.
    fn sources(&mut self, word: Term) -> Option<Vec<Term>> {
        let sign = self.terms.sign(word);
        if sign == word
            || self.terms.value(sign).is_some()
            || super::pieces::is_chosen(self.terms, word)
        {
            return None;
        }
        match (self.terms.op(word), self.origin(word)) {
            (_, Some(origin)) if self.keeps_high(&origin) => None,
            (_, Some(origin)) => Some(origin.operands[..2].into()),
            (Op::Join, _) => {
                let last = self.terms.pieces(word).pop();
                Some(Vec::from_iter(extended(self.terms, word).or(last)))
            }
            (Op::Slice { .. }, _) => {
                let whole = self.terms.operands(word)[0];
                if super::pieces::is_input(self.terms, whole) {
                    return Some(Vec::new());
                }
                let is_top = self.terms.sign(whole) == sign;
                (!is_top || self.sources(whole).is_some()).then(|| vec![whole])
            }
            _ => super::pieces::is_input(self.terms, word).then(Vec::new),
        }
    }

    /// The variable that stands for a word.
    pub(super) fn variable_of(&mut self, word: Term) -> Term {
        if self.signed.contains(&word) {
            self.terms.signed(word)
        } else {
            self.terms.unsigned(word)
        }
    }

    /// How an operand of a signed operation counts.
    pub(super) fn signed_reading(&mut self, operand: Term) -> Term {
        let product = self
            .origin(operand)
            .filter(|x| x.operation == Arithmetic::Multiply && x.high == Some(operand));
        let Some(Computation { operands: [a, b, _], .. }) = product else {
            return if self.terms.sort(operand) == BOOL {
                self.terms.unsigned(operand)
            } else {
                self.terms.signed(operand)
            };
        };
        // The high half of an unsigned product, which is about to be corrected for the signs.
        let [a, b] = [a, b].map(|factor| {
            let is_signed = self.signed.contains(&factor) || self.terms.value(factor).is_some();
            let sign = if is_signed { self.terms.sign(factor) } else { Term::FALSE };
            self.terms.unsigned(sign)
        });
        let (number, both) = (self.terms.unsigned(operand), self.terms.mul(a, b));
        let excess = self.terms.scale(both, &power_of_two(self.terms.width(operand)));
        self.terms.sub(number, excess)
    }

    pub(super) fn define_signed(&mut self, word: Term) -> Option<()> {
        let variable = self.terms.signed(word);
        match self.terms.op(word) {
            Op::Join => return self.join(variable, word),
            Op::Slice { .. } => match self.container(word) {
                Some(whole) if self.terms.sign(whole) == self.terms.sign(word) => {
                    return self.slice(word);
                }
                Some(whole) => self.truncation(word, whole),
                None => self.slice(word),
            },
            Op::Sum | Op::Product => self.wrapping(variable, word),
            _ => None,
        };
        let width = self.terms.width(word);
        let parts = self.terms.split(word, &[0, width - 1, width]);
        let outputs = parts.iter().map(|part| self.terms.unsigned(*part)).collect();
        self.equation(Rule::Split(vec![width - 1]), vec![word], outputs, word)?;
        self.sign_splits.push((variable, self.terms.unsigned(parts[0])));
        Some(())
    }

    /// The computed word, or the signed input, that a slice is cut from.
    fn container(&self, slice: Term) -> Option<Term> {
        let whole = self.terms.operands(slice)[0];
        if !super::pieces::is_input(self.terms, whole) || self.signed.contains(&whole) {
            return Some(whole);
        }
        let range = |x: Term| super::pieces::range(self.terms, x);
        let contains = |x: &Term| range(*x).0 <= range(slice).0 && range(slice).1 <= range(*x).1;
        let others =
            self.signed.iter().filter(|x| **x != slice && self.terms.operands(**x) == [whole]);
        others.copied().filter(contains).max_by_key(|x| self.terms.width(*x))
    }

    /// A signed slice below the top of a word is what is above its start, wrapped.
    fn truncation(&mut self, slice: Term, whole: Term) -> Option<()> {
        let low =
            super::pieces::range(self.terms, slice).0 - super::pieces::range(self.terms, whole).0;
        let upper = self.terms.slice(whole, low, self.terms.width(whole) - low);
        let number = self.terms.unsigned(upper);
        if self.signed.contains(&whole)
            && !self.seen.contains(&number)
            && !self.signed.contains(&upper)
        {
            self.mark_signed(upper);
        }
        let (variable, value) = (self.terms.signed(slice), self.variable_of(upper));
        self.wrapped(variable, slice, value)
    }
}
