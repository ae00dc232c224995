//! The circuit of each operation on words.
//!
//! Sums and products are added up by columns, each in sorted order, so that the low bits of the
//! same arithmetic are the same gates whatever its width and the order of its operands.

use super::circuit::{Circuit, Wire};
use crate::{Op, Term, Terms, power_of_two};
use dashu_int::IBig;
use dashu_int::ops::BitTest;
use std::collections::VecDeque;

impl Circuit {
    /// The bits of a term for which `has_circuit` holds, given those of its operands.
    pub(super) fn operation(
        &mut self,
        terms: &Terms,
        term: Term,
        operands: &[Term],
        inputs: &[&[Wire]],
    ) -> Option<Vec<Wire>> {
        let width = terms.width(term) as usize;
        if let (Op::Slice { low }, [whole]) = (terms.op(term), inputs) {
            return Some(whole[*low as usize..][..width].to_vec());
        }
        self.spend(inputs.iter().map(|input| input.len()).sum())?;
        Some(match (terms.op(term), inputs) {
            (Op::Literal(value), []) => constant(value, width),
            (Op::Join, _) => inputs.concat(),
            (Op::And, _) => self.bitwise(inputs, Self::and),
            (Op::Or, _) => self.bitwise(inputs, Self::or),
            (Op::Xor, _) => self.bitwise(inputs, Self::xor),
            (Op::Select, [condition, then, otherwise]) => {
                self.choose(condition[0], then, otherwise)
            }
            (Op::Equal, [a, b]) => vec![self.equal(a, b)],
            (Op::Below, [a, b]) => vec![self.subtract(a, b).1],
            (Op::Sum, _) => self.sum(terms, operands, inputs)?,
            (Op::Product, [a, b]) => self.product(a, b)?,
            (Op::Quotient, [a, b]) => self.quotient(a, b)?,
            (Op::ShiftLeft, [of, count]) => self.shift_left(of, count)?,
            (Op::ShiftRight, [of, count]) => reversed(&self.shift_left(&reversed(of), count)?),
            _ => return None,
        })
    }

    fn bitwise(
        &mut self,
        inputs: &[&[Wire]],
        gate: fn(&mut Self, Wire, Wire) -> Wire,
    ) -> Vec<Wire> {
        let bit = |index| {
            let mut column: Vec<Wire> = inputs.iter().map(|input| input[index]).collect();
            column.sort_unstable();
            column[1..].iter().fold(column[0], |total, next| gate(self, total, *next))
        };
        (0..inputs[0].len()).map(bit).collect()
    }

    fn choose(&mut self, condition: Wire, then: &[Wire], otherwise: &[Wire]) -> Vec<Wire> {
        then.iter().zip(otherwise).map(|(a, b)| self.select(condition, *a, *b)).collect()
    }

    fn equal(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        a.iter().zip(b).fold(Wire::TRUE, |same, (a, b)| {
            let differ = self.xor(*a, *b);
            self.and(same, !differ)
        })
    }

    /// The sum bit and the carry.
    fn full_adder(&mut self, [a, b, c]: [Wire; 3]) -> (Wire, Wire) {
        let partial = self.xor(a, b);
        (self.xor(partial, c), self.majority([a, b, c]))
    }

    /// `a - b`, and the borrow.
    fn subtract(&mut self, a: &[Wire], b: &[Wire]) -> (Vec<Wire>, Wire) {
        let (mut difference, mut carry) = (Vec::new(), Wire::TRUE);
        for (a, b) in a.iter().zip(b) {
            let (bit, next) = self.full_adder([*a, !*b, carry]);
            difference.push(bit);
            carry = next;
        }
        (difference, !carry)
    }

    fn sum(&mut self, terms: &Terms, operands: &[Term], inputs: &[&[Wire]]) -> Option<Vec<Wire>> {
        let width = inputs[0].len();
        let (mut offset, mut columns) =
            (terms.value(operands[0])?.clone(), vec![Vec::new(); width]);
        for (pair, bits) in operands[1..].chunks(2).zip(inputs[1..].chunks(2)) {
            // The coefficient in digits 1, 0 and -1, so that a run of ones costs two rows.
            let mut rest = terms.value(pair[0])?.clone();
            while let Some(shift) = rest.trailing_zeros().filter(|shift| *shift < width) {
                self.spend(width.saturating_mul(2 + width / 1024))?;
                let negative = rest.bit(shift + 1);
                let digit = power_of_two(shift as u32);
                rest -= if negative { -digit } else { digit };
                for (place, bit) in (shift..width).zip(bits[1]).filter(|(_, x)| **x != Wire::FALSE)
                {
                    // Minus a bit is its complement, minus one.
                    columns[place].push(bit.negated_if(negative));
                    if negative {
                        offset -= power_of_two(place as u32);
                    }
                }
            }
        }
        let offset = constant(&(offset & (power_of_two(width as u32) - IBig::ONE)), width);
        columns.iter_mut().zip(offset).for_each(|(column, bit)| column.push(bit));
        Some(self.add_columns(columns))
    }

    fn product(&mut self, a: &[Wire], b: &[Wire]) -> Option<Vec<Wire>> {
        self.spend(a.len().saturating_mul(a.len()))?;
        let column = |place| (0..=place).map(|i| self.and(a[i], b[place - i])).collect();
        let columns = (0..a.len()).map(column).collect();
        Some(self.add_columns(columns))
    }

    /// The total of bits that each weigh two to the power of their column, without the last carries.
    fn add_columns(&mut self, columns: Vec<Vec<Wire>>) -> Vec<Wire> {
        let (mut total, mut carries) = (Vec::new(), Vec::new());
        for mut column in columns {
            column.sort_unstable();
            let bits = column.into_iter().chain(carries.drain(..));
            let mut bits: VecDeque<Wire> = bits.filter(|bit| *bit != Wire::FALSE).collect();
            while bits.len() > 1 {
                let (bit, carry) =
                    self.full_adder([(); 3].map(|()| bits.pop_front().unwrap_or(Wire::FALSE)));
                bits.push_back(bit);
                carries.push(carry);
            }
            total.push(bits.pop_front().unwrap_or(Wire::FALSE));
        }
        total
    }

    /// Long division.
    fn quotient(&mut self, a: &[Wire], b: &[Wire]) -> Option<Vec<Wire>> {
        self.spend(a.len().saturating_mul(4 * a.len()))?;
        let (mut rest, mut digits) = (vec![Wire::FALSE; a.len()], Vec::new());
        let by_zero = self.equal(b, &rest);
        for bit in a.iter().rev() {
            // The rest is at most the bits of `a` brought down so far, so its top bit is clear.
            rest.pop();
            rest.insert(0, *bit);
            let (less, borrow) = self.subtract(&rest, b);
            rest = self.choose(borrow, &rest, &less);
            digits.push(self.and(!borrow, !by_zero));
        }
        Some(reversed(&digits))
    }

    fn shift_left(&mut self, of: &[Wire], count: &[Wire]) -> Option<Vec<Wire>> {
        self.spend(of.len().saturating_mul(count.len()))?;
        let (mut bits, mut distance) = (of.to_vec(), 1);
        for condition in count {
            let moved = [&vec![Wire::FALSE; distance], &bits[..of.len() - distance]].concat();
            bits = self.choose(*condition, &moved, &bits);
            distance = of.len().min(2 * distance);
        }
        Some(bits)
    }
}

fn constant(value: &IBig, width: usize) -> Vec<Wire> {
    (0..width).map(|place| Wire::FALSE.negated_if(value.bit(place))).collect()
}

fn reversed(bits: &[Wire]) -> Vec<Wire> {
    bits.iter().rev().copied().collect()
}
