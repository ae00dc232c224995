//! Evaluates terms on many samples at once.

mod arrays;
mod sample;
mod scalar;

pub use sample::Sample;

use crate::values::reduce;
use crate::{Model, Value};
use cycloid_kernel::{Op, Sort, Term, Terms};
use dashu_int::IBig;
use rustc_hash::FxHashMap;
use scalar::Evaluator;

/// A model shows this many bytes at the start of each array, and those that terms read.
const SHOWN_BYTES: u64 = 256;

/// A term's value in each sample.
#[derive(Clone, PartialEq, Eq)]
enum Column {
    /// At most 64 bits, or the evaluator's number for an array.
    Narrow(Vec<u64>),
    Wide(Vec<IBig>),
}

impl Column {
    fn new(sort: Sort, values: impl Iterator<Item = IBig>) -> Column {
        match sort {
            Sort::Bits(..=64) | Sort::Bytes => {
                Column::Narrow(values.map(|x| low_word(&x)).collect())
            }
            _ => Column::Wide(values.collect()),
        }
    }

    fn get(&self, sample: usize) -> IBig {
        match self {
            Column::Narrow(words) => words[sample].into(),
            Column::Wide(numbers) => numbers[sample].clone(),
        }
    }
}

pub struct Simulation {
    evaluator: Evaluator,
    columns: FxHashMap<Term, Column>,
}

impl Simulation {
    pub fn new(samples: Vec<Sample>) -> Self {
        Simulation { evaluator: Evaluator::new(samples), columns: FxHashMap::default() }
    }

    pub fn samples(&self) -> &[Sample] {
        &self.evaluator.samples
    }

    /// Evaluates closed terms. The methods that read values are only for terms inside these.
    pub fn run(&mut self, terms: &Terms, roots: &[Term]) {
        let mut pending = roots.to_vec();
        while let Some(&term) = pending.last() {
            let waiting = pending.len();
            if !self.columns.contains_key(&term) {
                let operands = scalar::evaluated_operands(terms, term);
                pending.extend(operands.iter().filter(|x| !self.columns.contains_key(x)));
                if pending.len() > waiting {
                    continue;
                }
                let column = self.evaluate(terms, term, operands);
                self.columns.insert(term, column);
            }
            pending.pop();
        }
    }

    /// Gives a symbol, which nothing has used yet, the value of a term wherever `guard` holds.
    pub fn define(&mut self, terms: &Terms, symbol: Term, guard: Term, value: Term) {
        self.run(terms, &[guard, value]);
        if !self.columns.contains_key(&symbol) {
            self.run(terms, &[symbol]);
            let source = |sample| if self.holds(guard, sample) { value } else { symbol };
            let values =
                (0..self.samples().len()).map(|sample| self.number(source(sample), sample));
            self.columns.insert(symbol, Column::new(terms.sort(symbol), values));
        }
    }

    /// Gives a formula random values, in the terms that are evaluated from now on.
    pub fn scramble(&mut self, terms: &Terms, formula: Term) {
        let mut random = fastrand::Rng::with_seed(terms.fingerprint(formula));
        let bits = self.samples().iter().map(|_| random.u64(0..2));
        self.columns.insert(formula, Column::Narrow(bits.collect()));
    }

    pub fn number(&self, term: Term, sample: usize) -> IBig {
        self.columns[&term].get(sample)
    }

    pub fn holds(&self, formula: Term, sample: usize) -> bool {
        matches!(&self.columns[&formula], Column::Narrow(bits) if bits[sample] == 1)
    }

    /// Whether a sample met a quantifier, or a function that could not be run, and guessed.
    pub fn has_guessed(&self, sample: usize) -> bool {
        self.evaluator.guessed[sample]
    }

    /// The value of a term, if it is the same in all samples.
    pub fn constant(&self, term: Term) -> Option<IBig> {
        let is_constant = match &self.columns[&term] {
            Column::Narrow(words) => words.iter().all(|word| *word == words[0]),
            Column::Wide(numbers) => numbers.iter().all(|number| *number == numbers[0]),
        };
        is_constant.then(|| self.number(term, 0))
    }

    /// A hash of a term's values.
    pub fn signature(&mut self, terms: &Terms, term: Term) -> u64 {
        match (terms.sort(term), &self.columns[&term]) {
            (Sort::Bits(width), _) => self.slice_signature(term, 0, width, false),
            (_, Column::Narrow(arrays)) => hash(arrays.iter().map(|x| self.evaluator.digest(*x))),
            (_, Column::Wide(numbers)) => hash(numbers.iter().map(hash_number)),
        }
    }

    /// The signature that a slice of some bits would have, or its complement.
    pub fn slice_signature(&self, term: Term, low: u32, width: u32, complement: bool) -> u64 {
        let flip = if complement { u64::MAX } else { 0 };
        let word = |word: u64| (word ^ flip) & ones(width);
        let values = match &self.columns[&term] {
            Column::Narrow(words) => hash(words.iter().map(|each| word(each >> low))),
            Column::Wide(numbers) => hash(numbers.iter().map(|number| {
                let shifted = number >> low as usize;
                if width <= 64 {
                    return word(low_word(&shifted));
                }
                let flipped = if complement { !shifted } else { shifted };
                hash_number(&reduce(Sort::Bits(width), flipped))
            })),
        };
        mix(values, width.into())
    }

    /// The values that a sample gives to the symbols in some terms.
    pub fn model(&self, terms: &Terms, roots: &[Term], sample: usize) -> Model {
        let inside = terms.subterms(roots, |term| self.columns.contains_key(&term));
        let reads = inside.iter().filter(|term| *terms.op(**term) == Op::Byte);
        let indices = reads.map(|read| low_word(&self.number(terms.operands(*read)[1], sample)));
        let indices: Vec<u64> = indices.chain(0..SHOWN_BYTES).collect();
        let value = |symbol: Term| match self.number(symbol, sample) {
            array if terms.sort(symbol) == Sort::Bytes => {
                let byte = |index: &u64| (*index, self.evaluator.byte(low_word(&array), *index));
                Value::Bytes(indices.iter().map(byte).collect())
            }
            number => Value::Number(number),
        };
        let symbols =
            inside.iter().filter(|x| matches!(terms.op(**x), Op::Symbol(_) | Op::Witness));
        Model { values: symbols.map(|symbol| (*symbol, value(*symbol))).collect() }
    }

    fn evaluate(&mut self, terms: &Terms, term: Term, operands: &[Term]) -> Column {
        let count = self.samples().len();
        if let Some(words) = self.evaluate_narrow(terms, term, operands, count) {
            return Column::Narrow(words);
        }
        let inputs: Vec<&Column> = operands.iter().map(|operand| &self.columns[operand]).collect();
        let mut values = Vec::new();
        let results = (0..count).map(|sample| {
            values.clear();
            values.extend(inputs.iter().map(|input| input.get(sample)));
            self.evaluator.operation(terms, term, &values, sample)
        });
        Column::new(terms.sort(term), results)
    }

    /// The common operations on words, in machine arithmetic.
    fn evaluate_narrow(
        &self,
        terms: &Terms,
        term: Term,
        operands: &[Term],
        count: usize,
    ) -> Option<Vec<u64>> {
        let Sort::Bits(width @ ..=64) = terms.sort(term) else { return None };
        let narrow = |operand: &Term| match &self.columns[operand] {
            Column::Narrow(words) if terms.width(*operand) > 0 => Some(&words[..]),
            _ => None,
        };
        let inputs: Vec<&[u64]> = operands.iter().map(narrow).collect::<Option<_>>()?;
        let mut words = match (terms.op(term), &inputs[..]) {
            (Op::Literal(value), _) => vec![low_word(value); count],
            (Op::Slice { low }, [whole]) => whole.iter().map(|word| word >> low).collect(),
            (Op::And, _) => fold(&inputs, |a, b| a & b),
            (Op::Or, _) => fold(&inputs, |a, b| a | b),
            (Op::Xor, _) => fold(&inputs, |a, b| a ^ b),
            (Op::Product, _) => fold(&inputs, u64::wrapping_mul),
            (Op::Equal, _) => fold(&inputs, |a, b| (a == b).into()),
            (Op::Below, _) => fold(&inputs, |a, b| (a < b).into()),
            (Op::Select, [condition, then, otherwise]) => {
                (0..count).map(|i| if condition[i] == 1 { then[i] } else { otherwise[i] }).collect()
            }
            (Op::Join, _) => {
                let (mut words, mut low) = (vec![0; count], 0);
                for (piece, input) in operands.iter().zip(&inputs) {
                    words.iter_mut().zip(*input).for_each(|(word, part)| *word |= part << low);
                    low += terms.width(*piece);
                }
                words
            }
            (Op::Sum, [constant, multiples @ ..]) => {
                let add = |i: usize, total: u64, pair: &[&[u64]]| {
                    total.wrapping_add(pair[0][i].wrapping_mul(pair[1][i]))
                };
                (0..count)
                    .map(|i| {
                        multiples.chunks(2).fold(constant[i], |total, pair| add(i, total, pair))
                    })
                    .collect()
            }
            _ => return None,
        };
        words.iter_mut().for_each(|word| *word &= ones(width));
        Some(words)
    }
}

fn fold(inputs: &[&[u64]], combine: impl Fn(u64, u64) -> u64) -> Vec<u64> {
    let mut words = inputs[0].to_vec();
    for input in &inputs[1..] {
        words.iter_mut().zip(*input).for_each(|(word, other)| *word = combine(*word, *other));
    }
    words
}

fn ones(width: u32) -> u64 {
    u64::MAX >> 64u32.saturating_sub(width)
}

/// Of the magnitude.
fn low_word(number: &IBig) -> u64 {
    u64::try_from(number).unwrap_or_else(|_| {
        let words = number.as_sign_words().1.iter().take((64 / dashu_int::Word::BITS) as usize);
        words.rev().fold(0u128, |high, word| high << dashu_int::Word::BITS | u128::from(*word))
            as u64
    })
}

fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    ((product >> 64) as u64 ^ product as u64).wrapping_add(state.rotate_left(29))
}

fn hash(words: impl Iterator<Item = u64>) -> u64 {
    words.fold(0, mix)
}

fn hash_number(number: &IBig) -> u64 {
    use std::hash::BuildHasher;
    rustc_hash::FxBuildHasher.hash_one(number)
}
