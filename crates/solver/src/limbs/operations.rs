//! The equation, or other meaning, that each operation on words is given.

use super::survey::{Meaning, Survey};
use crate::shapes::polarity;
use crate::wiring::seams;
use cycloid_kernel::{Arithmetic, BOOL, Computation, Op, Rule, Term, power_of_two};
use dashu_int::IBig;

/// So many wrapping operations in a row are read as one.
const MAX_WRAPPING_DEPTH: usize = 256;

impl Survey<'_> {
    pub(super) fn define(&mut self, number: Term) -> Option<()> {
        match self.terms.op(number) {
            Op::Unsigned => self.define_bits(number, self.terms.operands(number)[0]),
            Op::Sum => {
                let mut parts =
                    self.terms.operands(number).iter().flat_map(|x| self.terms.operands(*x));
                let word = *parts.find(|x| self.signed.contains(x))?;
                self.define_signed(word)
            }
            Op::Quotient => self.division(number, number),
            Op::Select => self.choice(number, number),
            Op::Apply(_) => self.application(number, number),
            _ => None,
        }
    }

    fn define_bits(&mut self, number: Term, bits: Term) -> Option<()> {
        if let Some(origin) = self.origin(bits).filter(|origin| self.keeps_high(origin)) {
            return self.operation(origin);
        }
        if self.terms.sort(bits) == BOOL {
            let opposite = self.terms.not(bits);
            if self.origin(opposite).is_some() || self.terms.is_negation(bits) {
                let negation = if self.terms.is_negation(bits) { bits } else { opposite };
                return self.equation(Rule::Law(0), vec![negation], vec![number], bits);
            }
        }
        self.choice(number, bits).or_else(|| match self.terms.op(bits) {
            Op::Join => self.join(number, bits),
            Op::Apply(_) => self.application(number, bits),
            Op::Slice { .. } => self.slice(bits),
            Op::Sum | Op::Product | Op::Wrap => self.wrapping(number, bits),
            Op::Quotient => self.division(number, bits),
            Op::Xor => self.equation(Rule::Law(0), vec![bits], vec![number], bits),
            Op::And | Op::Or => self.gate(number, bits),
            Op::Below | Op::Equal | Op::NonNegative => self.truth(number, bits),
            _ => None,
        })
    }

    fn application(&mut self, number: Term, application: Term) -> Option<()> {
        super::lemmas::unfolded(self.terms, application)?;
        self.equation(Rule::Unfold { body: true }, vec![application], vec![number], application)
    }

    fn operation(&mut self, origin: Computation) -> Option<()> {
        let results = [origin.low, origin.high?];
        let own = results.into_iter().filter(|result| self.origin(*result) == Some(origin));
        let own: Vec<Term> = own.collect();
        let outputs = own.iter().map(|result| self.terms.unsigned(*result)).collect();
        self.note_bit_factors(&origin);
        self.equation(Rule::Exact(origin.operation), origin.operands.into(), outputs, *own.first()?)
    }

    fn note_bit_factors(&mut self, origin: &Computation) {
        if origin.operation == Arithmetic::Multiply {
            for factor in &origin.operands[..2] {
                let bit = self.terms.without_leading_zeros(*factor);
                self.note_condition(bit);
            }
        }
    }

    fn note_condition(&mut self, bit: Term) {
        if self.terms.sort(bit) == BOOL && self.terms.value(bit).is_none() {
            let (condition, _) = polarity(self.terms, bit);
            let numbers = self.numbers_in(condition);
            numbers.into_iter().for_each(|number| self.visit(number));
            self.conditions.insert(condition);
        }
    }

    pub(super) fn wrapping(&mut self, number: Term, bits: Term) -> Option<()> {
        let is_signed = self.signed.contains(&bits);
        let whole = self.origin(bits).map(|origin| self.unwrap(origin, is_signed, 0));
        whole
            .and_then(|whole| self.wrapped(number, bits, whole))
            .or_else(|| self.remainder(number, bits, Rule::Law(0), bits))
    }

    pub(super) fn wrapped(&mut self, number: Term, bits: Term, whole: Term) -> Option<()> {
        let width = self.terms.width(bits);
        (self.terms.wrap(whole, width) == bits)
            .then(|| self.remainder(number, bits, Rule::Wrapped(width), whole))?
    }

    /// Defines a word by a rule that makes it a remainder. What it drops is the other output.
    fn remainder(&mut self, number: Term, bits: Term, rule: Rule, operand: Term) -> Option<()> {
        let theorem = self.solver.axiom(self.terms, rule.clone(), &[operand])?;
        let numbers = self.numbers_in(*self.solver.clause(theorem).first()?);
        let modulus = self.terms.int(power_of_two(self.terms.width(bits)));
        let is_dropped =
            |x: &Term| *self.terms.op(*x) == Op::Quotient && self.terms.operands(*x)[1] == modulus;
        let mut dropped = numbers.into_iter().filter(is_dropped).max();
        if let Some(quotient) =
            dropped.filter(|x| self.signed.contains(&bits) && !self.seen.contains(x))
        {
            let sign = self.terms.sign(bits);
            let bit = self.terms.unsigned(sign);
            let rounded = *dropped.insert(self.terms.add(quotient, bit));
            self.aliases.insert(quotient, (rounded, IBig::NEG_ONE, bit));
        }
        self.equation(rule, vec![operand], [number].into_iter().chain(dropped).collect(), bits)
    }

    /// An integer whose low bits an operation gives. Words that nothing else reads may well wrap
    /// on the way, so they are left out.
    fn unwrap(&mut self, origin: Computation, is_signed: bool, depth: usize) -> Term {
        if let Some(known) = self.unwrapped.get(&(origin.low, is_signed)) {
            return *known;
        }
        self.note_bit_factors(&origin);
        let is_linear = origin.operation != Arithmetic::Multiply
            || origin.operands[..2].iter().any(|operand| self.terms.value(*operand).is_some());
        let [a, b, carry] = origin.operands.map(|operand| {
            let is_hidden = is_linear && depth < MAX_WRAPPING_DEPTH && !self.is_inside(operand);
            match self.origin(operand) {
                Some(inner) if is_hidden && inner.low == operand && !self.keeps_high(&inner) => {
                    self.unwrap(inner, is_signed, depth + 1)
                }
                _ if is_signed => self.signed_reading(operand),
                _ if origin.operation == Arithmetic::Subtract => self.subtracted(operand),
                _ => self.terms.unsigned(operand),
            }
        });
        let added = self.terms.add(b, carry);
        let whole = match origin.operation {
            Arithmetic::Add => self.terms.add(a, added),
            Arithmetic::Subtract => self.terms.sub(a, added),
            Arithmetic::Multiply => self.terms.mul(a, b),
        };
        self.unwrapped.insert((origin.low, is_signed), whole);
        whole
    }

    pub(super) fn join(&mut self, number: Term, bits: Term) -> Option<()> {
        let pieces = self.terms.pieces(bits);
        let is_loaded = pieces.iter().all(|piece| *self.terms.op(*piece) == Op::Byte);
        if is_loaded && self.terms.width(bits) <= 64 {
            return None;
        }
        for (index, piece) in pieces.iter().enumerate() {
            if self.terms.sort(*piece) == BOOL
                && pieces[..index].contains(piece)
                && !self.signed.contains(&bits)
            {
                self.note_condition(*piece);
            }
        }
        self.equation(Rule::Split(seams(self.terms, bits)), vec![bits], vec![number], bits)
    }

    fn division(&mut self, number: Term, term: Term) -> Option<()> {
        let &[dividend, divisor] = self.terms.operands(term) else { return None };
        let [dividend, divisor] =
            [dividend, divisor].map(|x| cycloid_kernel::number(self.terms, x));
        let (dividend, divisor) = (dividend?, divisor?);
        let Some(divisor) = self.terms.value(divisor).filter(|x| **x > IBig::ZERO).cloned() else {
            self.bounded.insert(divisor);
            let inputs = [dividend, divisor].map(|part| self.numbers_in(part)).concat();
            self.add(Meaning::Ratio(term, [dividend, divisor]), vec![number], inputs, term);
            return Some(());
        };
        let whole = self.terms.scale(number, &divisor);
        let (remainder, inputs) = (self.terms.sub(dividend, whole), self.numbers_in(dividend));
        self.add(
            Meaning::Division { term, dividend, divisor },
            vec![remainder, number],
            inputs,
            term,
        );
        Some(())
    }

    fn gate(&mut self, number: Term, gate: Term) -> Option<()> {
        let operands = self.terms.operands(gate).to_vec();
        let mut inputs = Vec::new();
        for operand in operands {
            let input = self.terms.unsigned(operand);
            inputs.extend(self.numbers_in(input));
            self.note_condition(operand);
        }
        self.add(Meaning::Gate(gate), vec![number], inputs, gate);
        Some(())
    }

    /// A comparison of words is the borrow of a subtraction.
    fn truth(&mut self, number: Term, formula: Term) -> Option<()> {
        if let &[a, b] = self.terms.operands(formula)
            && self.terms.width(a) > 0
        {
            let (a, b) = match (self.terms.op(formula), self.terms.small_value(a)) {
                (Op::Below, _) => (a, b),
                (_, Some(0)) => (b, self.terms.bits(self.terms.width(a), 1)),
                _ => (a, self.terms.bits(self.terms.width(a), 1)),
            };
            let (low, borrow) = self.terms.sub_with_borrow(a, b, Term::FALSE);
            let is_own = self.origin(low).is_some_and(|origin| origin.high == Some(formula));
            let mut outputs = Vec::from_iter(is_own.then(|| self.terms.unsigned(low)));
            outputs.push(number);
            let (rule, operands) = (Rule::Exact(Arithmetic::Subtract), vec![a, b, Term::FALSE]);
            if borrow == formula && self.equation(rule, operands, outputs, formula).is_some() {
                return Some(());
            }
        }
        self.note_condition(formula);
        let inputs = self.numbers_in(formula);
        self.add(Meaning::Truth(formula), vec![number], inputs, formula);
        Some(())
    }
}
