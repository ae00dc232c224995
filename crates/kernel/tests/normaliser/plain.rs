//! What each operation means, written without regard to speed or to the kernel's own folding.

use cycloid_kernel::{Op, Sort, Term, Terms};
use dashu_int::IBig;
use dashu_int::ops::{DivEuclid, RemEuclid};
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone)]
pub enum Value {
    Number(IBig),
    Bytes(Rc<dyn Fn(u64) -> u8>),
}

impl Value {
    pub fn number(&self) -> IBig {
        match self {
            Value::Number(number) => number.clone(),
            Value::Bytes(_) => panic!("an array is not a number"),
        }
    }

    fn index(&self) -> u64 {
        self.number().try_into().unwrap()
    }

    fn byte(&self, index: u64) -> u8 {
        match self {
            Value::Bytes(bytes) => bytes(index),
            Value::Number(_) => panic!("a number is not an array"),
        }
    }

    /// Arrays are compared around zero, where the tests keep their indices.
    pub fn observed(&self) -> Vec<IBig> {
        match self {
            Value::Number(number) => vec![number.clone()],
            Value::Bytes(bytes) => (-40..80).map(|index: i64| bytes(index as u64).into()).collect(),
        }
    }
}

pub fn two_to(exponent: u32) -> IBig {
    IBig::from(2).pow(exponent as usize)
}

pub fn number(sort: Sort, value: IBig) -> Value {
    Value::Number(match sort {
        Sort::Bits(width) => value.rem_euclid(two_to(width)).into(),
        _ => value,
    })
}

/// `widths` are those of the operands.
pub fn meaning(op: &Op, sort: Sort, widths: &[u32], operands: &[Value]) -> Value {
    let x = |index: usize| operands[index].number();
    let all = || operands.iter().map(Value::number);
    let count = || u32::try_from(x(1).min(widths[0].into())).unwrap();
    let owned = operands.to_vec();
    let result = match op {
        Op::Literal(value) => value.clone(),
        Op::Slice { low } => x(0) / two_to(*low),
        Op::Join => all()
            .zip(widths)
            .rev()
            .fold(IBig::ZERO, |high, (low, width)| high * two_to(*width) + low),
        Op::And => all().reduce(|a, b| a & b).unwrap(),
        Op::Or => all().reduce(|a, b| a | b).unwrap(),
        Op::Xor => all().reduce(|a, b| a ^ b).unwrap(),
        Op::Select => return operands[if x(0).is_one() { 1 } else { 2 }].clone(),
        Op::Sum => (1..operands.len()).step_by(2).fold(x(0), |total, at| total + x(at) * x(at + 1)),
        Op::Product => all().product(),
        Op::Quotient if x(1).is_zero() => IBig::ZERO,
        Op::Quotient => x(0).div_euclid(x(1)),
        Op::ShiftLeft => x(0) * two_to(count()),
        Op::ShiftRight => x(0) / two_to(count()),
        Op::Equal => (operands[0].observed() == operands[1].observed()).into(),
        Op::Below => (x(0) < x(1)).into(),
        Op::Power => x(0).pow(x(1).max(IBig::ZERO).try_into().unwrap()),
        Op::NonNegative => (x(0) >= IBig::ZERO).into(),
        Op::Unsigned | Op::Wrap => x(0),
        Op::Byte => operands[0].byte(operands[1].index()).into(),
        Op::Prefix => {
            let Sort::Bits(width) = sort else { panic!("a prefix is bits") };
            (0..width / 8).map(|at| two_to(8 * at) * operands[0].byte(at.into())).sum()
        }
        Op::Array => {
            let bytes = dashu_int::UBig::try_from(x(0)).unwrap().to_le_bytes();
            return Value::Bytes(Rc::new(move |at| *bytes.get(at as usize).unwrap_or(&0)));
        }
        Op::Write => {
            return Value::Bytes(Rc::new(move |at| match at.wrapping_sub(owned[1].index()) {
                offset if offset < owned[2].index() => owned[3].byte(offset),
                _ => owned[0].byte(at),
            }));
        }
        _ => panic!("{op:?} has no plain meaning"),
    };
    number(sort, result)
}

/// `known` starts with the symbols' values.
pub fn evaluate(terms: &Terms, term: Term, known: &mut HashMap<Term, Value>) -> Value {
    for inner in terms.subterms(&[term], |inner| !known.contains_key(&inner)) {
        let operands = terms.operands(inner);
        let widths: Vec<u32> = operands.iter().map(|operand| terms.width(*operand)).collect();
        let values: Vec<Value> = operands.iter().map(|operand| known[operand].clone()).collect();
        known.insert(inner, meaning(terms.op(inner), terms.sort(inner), &widths, &values));
    }
    known[&term].clone()
}
