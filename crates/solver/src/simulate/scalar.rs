//! Every operation, one sample at a time. An array is its number in the evaluator.

use super::arrays::Array;
use super::{Sample, hash, hash_number, low_word, mix};
use crate::values::{operate, reduce};
use cycloid_kernel::{Op, Sort, Term, Terms};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use rustc_hash::FxHashMap;

/// Limits on running one application of a defined function.
const MAX_CALL_DEPTH: usize = 80;
const MAX_CALL_STEPS: usize = 100_000;
const MAX_POWER_BITS: usize = 1 << 16;

pub(super) struct Evaluator {
    pub samples: Vec<Sample>,
    pub guessed: Vec<bool>,
    pub arrays: Vec<Array>,
    pub digests: FxHashMap<u64, u64>,
}

/// The operands that have values, which those under a quantifier have not.
pub(super) fn evaluated_operands(terms: &Terms, term: Term) -> &[Term] {
    match terms.op(term) {
        Op::Forall { .. } | Op::Witness => &[],
        _ => terms.operands(term),
    }
}

impl Evaluator {
    pub fn new(samples: Vec<Sample>) -> Self {
        let guessed = vec![false; samples.len()];
        Evaluator { samples, guessed, arrays: Vec::new(), digests: FxHashMap::default() }
    }

    pub fn operation(&mut self, terms: &Terms, term: Term, values: &[IBig], sample: usize) -> IBig {
        let (operands, width) = (terms.operands(term), terms.width(term) as usize);

        let value = match (terms.op(term), values) {
            (Op::Literal(value), _) => value.clone(),
            (Op::Select, [condition, then, otherwise]) => {
                if condition.is_one() { then } else { otherwise }.clone()
            }
            (Op::Equal, [a, b]) if terms.sort(operands[0]) == Sort::Bytes => {
                self.seem_equal(low_word(a), low_word(b)).into()
            }

            (Op::Power, [base, exponent]) => match power(base, exponent) {
                Some(power) => power,
                None => self.guess(terms, term, values, sample),
            },
            (Op::Array, [of]) => {
                self.add_array(Array::Listed(of.unsigned_abs().to_le_bytes().into())).into()
            }
            (Op::Prefix, [array]) => {
                let bytes = (0..width as u64 / 8).map(|index| self.byte(low_word(array), index));
                UBig::from_le_bytes(&bytes.collect::<Vec<u8>>()).into()
            }
            (Op::Byte, [array, index]) => self.byte(low_word(array), low_word(index)).into(),
            (Op::Write, [under, at, count, source]) => {
                let [under, at, count, source] = [under, at, count, source].map(low_word);
                self.add_array(Array::Written { under, at, count, source }).into()
            }
            (Op::Apply(function), _) => {
                let mut steps = MAX_CALL_STEPS;
                let result = self.call(terms, *function, values, sample, (0, &mut steps));
                result.unwrap_or_else(|| self.guess(terms, term, values, sample))
            }
            (Op::Forall { .. }, _) => {
                self.guessed[sample] = true;
                IBig::ONE
            }
            _ if let Some(value) = operate(terms, term, values) => value,
            _ if terms.sort(term) == Sort::Bytes => self
                .add_array(Array::Sampled { symbol: term, name: terms.fingerprint(term), sample })
                .into(),
            _ => self.samples[sample].number(terms, term),
        };
        reduce(terms.sort(term), value)
    }

    /// A value that depends only on the operation and its operands.
    fn guess(&mut self, terms: &Terms, term: Term, values: &[IBig], sample: usize) -> IBig {
        self.guessed[sample] = true;
        let function = if let Op::Apply(function) = terms.op(term) { *function } else { 0 };
        let hashes = terms.operands(term).iter().zip(values).map(|(operand, value)| {
            match terms.sort(*operand) {
                Sort::Bytes => self.digest(low_word(value)),
                _ => hash_number(value),
            }
        });
        let name = mix(hash(hashes), function.into());
        match terms.sort(term) {
            Sort::Bytes => self.add_array(Array::Sampled { symbol: term, name, sample }).into(),
            _ => name.into(),
        }
    }

    /// Runs a definition. Only the chosen arm of a selection is evaluated, so that recursion ends.
    fn call(
        &mut self,
        terms: &Terms,
        function: u32,
        arguments: &[IBig],
        sample: usize,
        (depth, steps): (usize, &mut usize),
    ) -> Option<IBig> {
        let definition = terms.definition(function).filter(|_| depth < MAX_CALL_DEPTH)?;
        let parameters = definition.parameters.iter().copied();
        let mut known: FxHashMap<Term, IBig> = parameters.zip(arguments.iter().cloned()).collect();
        let mut pending = vec![definition.body?, definition.requires];
        while let Some(&term) = pending.last() {
            *steps = steps.checked_sub(1)?;
            let operands = evaluated_operands(terms, term);
            let needed = match (terms.op(term), operands.first().and_then(|first| known.get(first)))
            {
                _ if known.contains_key(&term) => {
                    pending.pop();
                    continue;
                }
                (Op::Select, None) => &operands[..1],
                (Op::Select, Some(condition)) if condition.is_one() => &operands[1..2],
                (Op::Select, Some(_)) => &operands[2..],
                _ => operands,
            };
            let Some(values) =
                needed.iter().map(|x| known.get(x).cloned()).collect::<Option<Vec<_>>>()
            else {
                pending.extend(needed);
                continue;
            };
            let value = match terms.op(term) {
                Op::Select => values[0].clone(),
                Op::Apply(inner) => {
                    self.call(terms, *inner, &values, sample, (depth + 1, steps))?
                }
                _ => self.operation(terms, term, &values, sample),
            };
            known.insert(term, value);
        }
        known
            .remove(&definition.body?)
            .filter(|_| known.get(&definition.requires).is_none_or(IBig::is_one))
    }
}

fn power(base: &IBig, exponent: &IBig) -> Option<IBig> {
    let exponent = usize::try_from(exponent.max(&IBig::ZERO)).ok()?;
    (base.bit_len().max(1).checked_mul(exponent)? <= MAX_POWER_BITS).then(|| base.pow(exponent))
}
