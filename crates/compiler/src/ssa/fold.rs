//! What each pure operation computes.

use super::{BinaryOp, CompareOp, Constant, Op, ShiftOp, Type, Value, low_bits};
use smallvec::{SmallVec, smallvec};

/// The results of an operation on known operands, where `result` is the type of the first.
/// None if an operand is unknown, or the operation involves memory, a call or a named instruction.
pub fn fold(
    op: &Op,
    result: Type,
    ty: impl Fn(Value) -> Type,
    known: impl Fn(Value) -> Option<Constant>,
) -> Option<SmallVec<[Constant; 2]>> {
    let bits = result.bits();
    let word = |value| known(value).map(Constant::word);
    let cut = |word: u64| Constant::from_word(word & low_bits(bits));
    Some(smallvec![match *op {
        Op::Binary { op, lane, left, right } => {
            let (left, right) = (known(left)?, known(right)?);
            Constant::from_lanes(bits, lane, |i| {
                binary(op, left.lane(lane, i), right.lane(lane, i))
            })
        }
        Op::Not(of) => {
            let (of, lane) = (known(of)?, bits.min(64));
            Constant::from_lanes(bits, lane, |i| !of.lane(lane, i))
        }
        Op::Shift { op, lane, of, count } => {
            let (of, count) = (known(of)?, word(count)? as u32 % lane);
            Constant::from_lanes(bits, lane, |i| shift(op, lane, of.lane(lane, i), count))
        }
        Op::SwapBytes(of) => cut(word(of)?.swap_bytes() >> (64 - bits)),
        Op::Compare { op, left, right } => {
            cut(compare(op, ty(left).bits(), known(left)?, known(right)?).into())
        }
        Op::Select { condition, then, otherwise } => {
            known(if word(condition)? == 1 { then } else { otherwise })?
        }
        Op::Extend { of, signed: true } => cut(sign_extend(word(of)?, ty(of).bits()) as u64),
        Op::Extend { of, .. } | Op::Truncate(of) => cut(word(of)?),
        Op::Carry { subtract, left, right, carry } => {
            let (left, rest) = (i128::from(word(left)?), i128::from(word(right)?));
            let rest = rest + i128::from(word(carry)?);
            let exact = if subtract { left - rest } else { left + rest };
            return Some(smallvec![cut(exact as u64), cut(u64::from(exact >> bits != 0))]);
        }
        Op::WideProduct(left, right) => {
            let exact = u128::from(word(left)?) * u128::from(word(right)?);
            return Some(smallvec![cut(exact as u64), cut((exact >> 64) as u64)]);
        }
        _ => move_lanes(op, bits, ty, known)?,
    }])
}

fn move_lanes(
    op: &Op,
    bits: u32,
    ty: impl Fn(Value) -> Type,
    known: impl Fn(Value) -> Option<Constant>,
) -> Option<Constant> {
    Some(match *op {
        Op::Splat(of) => {
            let word = known(of)?.word();
            Constant::from_lanes(bits, ty(of).bits(), |_| word)
        }
        Op::Extract { vector, index } => Constant::from_word(known(vector)?.lane(bits, index)),
        Op::Insert { vector, word, index } => {
            let (old, new, lane) = (known(vector)?, known(word)?.word(), ty(word).bits());
            Constant::from_lanes(bits, lane, |i| if i == index { new } else { old.lane(lane, i) })
        }
        Op::Half { of, high } => {
            Constant::from_bytes(&known(of)?.0[16 * usize::from(high)..][..16])
        }
        Op::Concat { low, high } => {
            Constant::from_bytes(&[&known(low)?.0[..16], &known(high)?.0[..16]].concat())
        }
        Op::Shuffle { left, right, ref pattern } => {
            let both = [&known(left)?.0[..pattern.len()], &known(right)?.0[..]].concat();
            Constant::from_lanes(bits, 8, |i| both[usize::from(pattern[i as usize])].into())
        }
        _ => return None,
    })
}

fn binary(op: BinaryOp, left: u64, right: u64) -> u64 {
    match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Div => left.checked_div(right).unwrap_or(0),
        BinaryOp::Rem => left.checked_rem(right).unwrap_or(left),
    }
}

fn shift(op: ShiftOp, lane: u32, of: u64, count: u32) -> u64 {
    let back = (lane - count) % lane;
    match op {
        ShiftOp::Left => of << count,
        ShiftOp::Right { signed: false } => of >> count,
        ShiftOp::Right { signed: true } => (sign_extend(of, lane) >> count) as u64,
        ShiftOp::RotateLeft => of << count | of >> back,
        ShiftOp::RotateRight => of >> count | of << back,
    }
}

fn compare(op: CompareOp, bits: u32, left: Constant, right: Constant) -> bool {
    match op {
        CompareOp::Equal => left == right,
        CompareOp::Less { signed: false } => left.word() < right.word(),
        CompareOp::Less { signed: true } => {
            sign_extend(left.word(), bits) < sign_extend(right.word(), bits)
        }
    }
}

fn sign_extend(word: u64, bits: u32) -> i64 {
    ((word << (64 - bits)) as i64) >> (64 - bits)
}
