//! Makes inputs: small ones first, so that a counterexample is easy to read, then edges and noise.

use super::Tester;
use crate::reach::walk_reached;
use cycloid_checker::Contents;
use cycloid_checker::source::Run;
use cycloid_ir::interp::{Input, Interpreter};
use cycloid_ir::*;
use cycloid_kernel::{Sort, Terms, power_of_two};
use cycloid_solver::Model;
use dashu_int::{IBig, UBig};
use std::collections::{BTreeMap, BTreeSet};

/// Limits on buffers of run-time length.
const MAX_RANDOM_BYTES: u64 = 1 << 13;
const MAX_SUGGESTED_BYTES: u64 = 1 << 22;
/// The first trials give every scalar the trial's own number.
const PLAIN_TRIALS: usize = 3;

/// What the solver thought that some parameters should be, by their indices.
#[derive(Default)]
pub struct Suggestion {
    numbers: BTreeMap<usize, IBig>,
    bytes: BTreeMap<usize, BTreeMap<u64, u8>>,
}

pub fn landmarks(program: &Program, function: FunctionId) -> Vec<IBig> {
    let mut found = BTreeSet::from([IBig::ZERO]);
    walk_reached(program, function, |node| {
        if let Node::Expr(Expr { kind: ExprKind::Literal(value), .. }) = node {
            found.insert(value.clone());
        }
    });
    found.into_iter().collect()
}

fn is_only_words(ty: &Type) -> bool {
    match ty.bare() {
        Type::Array { element, .. } | Type::Vector { lane: element, .. } => is_only_words(element),
        bare => matches!(bare, Type::Word { .. }),
    }
}

pub fn to_bytes(number: &IBig, count: u64) -> Vec<u8> {
    let wrapped =
        UBig::try_from(number & (power_of_two(8 * count as u32) - IBig::ONE)).unwrap_or_default();
    let mut bytes = wrapped.to_le_bytes().into_vec();
    bytes.resize(count as usize, 0);
    bytes
}

impl Tester<'_> {
    pub fn suggestion(&self, terms: &mut Terms, run: &Run, model: &Model) -> Suggestion {
        let mut suggestion = Suggestion::default();
        for (index, parameter) in run.parameters.iter().enumerate() {
            let bytes = suggestion.bytes.entry(index).or_default();
            match &*run.start.slots[parameter.slot].contents {
                Contents::Whole(symbol) if terms.sort(*symbol) == Sort::Int => suggestion
                    .numbers
                    .extend(model.number(*symbol).map(|number| (index, number.clone()))),
                Contents::Whole(symbol) => bytes.extend(model.bytes(*symbol).into_iter().flatten()),
                Contents::Chunks(chunks) => {
                    for (start, value) in chunks {
                        let (symbol, count) = (
                            terms.without_leading_zeros(*value),
                            u64::from(terms.width(*value) / 8),
                        );
                        bytes.extend((*start as u64..).zip(
                            model.number(symbol).map(|x| to_bytes(x, count)).unwrap_or_default(),
                        ));
                    }
                }
            }
        }
        suggestion
    }

    /// `None` if the lengths that came up are impossible, or too large.
    pub(super) fn inputs(
        &mut self,
        interpreter: &mut Interpreter,
        trial: usize,
        suggestion: Option<&Suggestion>,
    ) -> Option<Vec<Input>> {
        let (parameters, suggestion) =
            (self.function.parameters(), suggestion.filter(|_| trial.is_multiple_of(2)));
        let suggested = |index: usize, mut bytes: Vec<u8>| {
            let known = suggestion.and_then(|x| x.bytes.get(&index)).into_iter().flatten();
            known.for_each(|(at, byte)| {
                bytes.get_mut(*at as usize).into_iter().for_each(|old| *old = *byte)
            });
            Input::Bytes(bytes)
        };
        let values =
            parameters.iter().enumerate().map(|(index, parameter)| match parameter.ty.size() {
                _ if parameter.role.is_reference() => Input::Bytes(Vec::new()),
                Some(size) if self.is_trivial && matches!(parameter.ty.bare(), Type::Usize) => {
                    Input::Bytes(self.value(&parameter.ty, size, trial))
                }
                Some(size) => suggested(index, self.value(&parameter.ty, size, trial)),
                None => Input::Int(
                    suggestion
                        .and_then(|x| x.numbers.get(&index).cloned())
                        .unwrap_or_else(|| self.number(64, trial)),
                ),
            });
        let mut inputs: Vec<Input> = values.collect();
        let most_bytes = if suggestion.is_some() { MAX_SUGGESTED_BYTES } else { MAX_RANDOM_BYTES };
        let sizes = interpreter.parameter_sizes(self.task.function, &inputs)?;
        let firsts = &self.task.overlap.0;
        let group = |index: usize| (0..sizes.len()).filter(move |x| firsts[*x] == firsts[index]);
        let owners: Vec<usize> = (0..sizes.len())
            .map(|index| group(index).rev().max_by_key(|x| sizes[*x]).unwrap_or(index))
            .collect();
        for (index, parameter) in
            parameters.iter().enumerate().filter(|(_, x)| x.role.is_reference())
        {
            inputs[index] = match Some(sizes[index])
                .filter(|size| *size <= most_bytes.max(parameter.ty.size().unwrap_or(0)))?
            {
                _ if owners[index] != index => Input::SameAs(owners[index]),
                size => suggested(index, self.value(&parameter.ty, size, trial)),
            };
        }
        Some(inputs)
    }

    fn value(&mut self, ty: &Type, size: u64, trial: usize) -> Vec<u8> {
        match ty.bare() {
            Type::Usize if self.is_trivial => {
                to_bytes(&[0, 1, 1, 1, 2][self.random.usize(..5)].into(), 8)
            }
            _ if self.is_trivial && is_only_words(ty) => self.trivial(size),
            Type::Bool => vec![u8::from(trial > 0 && self.random.bool())],
            Type::Usize if trial >= PLAIN_TRIALS && self.random.u8(..) > 32 => {
                let limit = (2 + trial * trial / 16).min(700);
                self.random.usize(..limit).to_le_bytes().to_vec()
            }
            Type::Struct(layout) => {
                let mut bytes = vec![0; size as usize];
                for field in &layout.fields {
                    let value = self.value(&field.ty, field.ty.size().unwrap_or(0), trial);
                    bytes[field.offset as usize..][..value.len()].copy_from_slice(&value);
                }
                bytes
            }
            Type::Array { element, .. } | Type::Vector { lane: element, .. } => {
                let Some(each @ 1..) = element.size() else {
                    return (0..size).map(|_| self.random.u8(..)).collect();
                };
                let (first, is_uniform) =
                    (self.value(element, each, trial), self.random.u8(..) < 40);
                let trial = if trial == 0 { 0 } else { trial.max(PLAIN_TRIALS) };
                (0..size / each)
                    .flat_map(|_| {
                        if is_uniform { first.clone() } else { self.value(element, each, trial) }
                    })
                    .collect()
            }
            Type::Field(field) => {
                let limbs: Vec<u8> =
                    (0..field.words()).flat_map(|_| to_bytes(&self.number(64, trial), 8)).collect();
                let number = match self.random.u8(..4) {
                    _ if trial < PLAIN_TRIALS => trial.into(),
                    0 => field.ring.size() - self.random.u8(1..3),
                    _ => dashu_int::UBig::from_le_bytes(&limbs),
                };
                to_bytes(&field.evaluate(&cycloid_ir::FieldOp::FromNumber, &[number]).into(), size)
            }
            _ => to_bytes(&self.number(8 * size as u32, trial), size),
        }
    }

    fn trivial(&mut self, size: u64) -> Vec<u8> {
        to_bytes(&self.random.i8(-1..=1).into(), size)
    }

    fn number(&mut self, bits: u32, trial: usize) -> IBig {
        let near = self.random.i8(-1..=1);
        match self.random.u8(..6) {
            _ if trial < PLAIN_TRIALS => trial.into(),
            0 => self.random.u8(..20).into(),
            1 => self.random.choice(&self.landmarks).cloned().unwrap_or_default() + near,
            2 => power_of_two(bits - self.random.u32(..2)) + near,
            3 => power_of_two(self.random.u32(..bits)) + near,
            _ => self.random.u128(..).into(),
        }
    }
}
