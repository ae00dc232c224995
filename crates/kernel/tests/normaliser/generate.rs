//! Random terms, each checked as it is built against the meaning of what was asked for.

use crate::plain::{Value, evaluate, meaning, number, two_to};
use cycloid_kernel::{BOOL, INDEX, Op, Sort, Term, Terms};
use dashu_int::IBig;
use dashu_int::ops::BitTest;
use std::collections::HashMap;
use std::rc::Rc;

const VALUATIONS: usize = 6;
const WIDTHS: [u32; 12] = [1, 1, 2, 3, 7, 8, 8, 13, 16, 32, 64, 65];

pub struct Generator {
    pub terms: Terms,
    pub random: fastrand::Rng,
    pub built: Vec<Term>,
    pub symbols: Vec<Term>,
    pub valuations: Vec<HashMap<Term, Value>>,
    /// Two widths at a time, so that terms meet each other often.
    widths: [u32; 2],
    seed: u64,
}

impl Generator {
    pub fn run(seed: u64, steps: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let widths = [(); 2].map(|()| random.choice(WIDTHS).unwrap());
        let (terms, valuations) = (Terms::new(), vec![HashMap::new(); VALUATIONS]);
        let (built, symbols) = Default::default();
        let mut generator = Generator { terms, random, built, symbols, valuations, widths, seed };
        for _ in 0..steps {
            match generator.random.u32(0..10) {
                0..2 if seed.is_multiple_of(3) => generator.integer_step(),
                0..5 if seed % 3 == 1 => generator.array_step(),
                8.. => generator.word_step(),
                _ => generator.bits_step(),
            }
        }
        generator
    }

    fn edge(&mut self, width: u32) -> IBig {
        let place = self.random.u32(0..=width);
        match self.random.u32(0..6) {
            0 => self.random.i32(-2..3).into(),
            1 => two_to(place) - 1,
            2 => two_to(place),
            3 => -two_to(place),
            _ => self.random.u128(..).into(),
        }
    }

    fn symbol(&mut self, sort: Sort, small: bool) -> Term {
        let symbol = self.terms.symbol(self.symbols.len() as u32, sort);
        for index in 0..VALUATIONS {
            let salt = self.random.u64(..);
            let value = match sort {
                Sort::Bytes => {
                    Value::Bytes(Rc::new(move |at| fastrand::Rng::with_seed(at ^ salt).u8(..)))
                }
                Sort::Bits(width) if !small => number(sort, self.edge(width)),
                _ => number(sort, self.random.i32(-9..10).into()),
            };
            self.valuations[index].insert(symbol, value);
        }
        self.symbols.push(symbol);
        self.built.push(symbol);
        symbol
    }

    pub fn pick(&mut self, sort: Sort) -> Term {
        let fitting: Vec<Term> =
            self.built.iter().copied().filter(|x| self.terms.sort(*x) == sort).collect();
        match (self.random.u32(0..8), sort) {
            (0, Sort::Bits(width)) => {
                let value = self.edge(width);
                self.terms.bits(width, value)
            }
            (0 | 1, Sort::Int) => self.terms.int(self.random.i32(-8..9)),
            _ if fitting.len() < 3 => self.symbol(sort, false),
            (2..5, _) => fitting[fitting.len() - self.random.usize(1..4)],
            _ => self.random.choice(fitting).unwrap(),
        }
    }

    fn width(&mut self) -> u32 {
        let [first, second] = self.widths;
        self.random.choice([first, first, first, second, second, 1]).unwrap()
    }

    /// Checks that `result` is `expected` of the values of `operands`.
    fn expect(&mut self, result: Term, operands: &[Term], expected: impl Fn(&[Value]) -> Value) {
        for known in &mut self.valuations {
            let values: Vec<Value> =
                operands.iter().map(|x| evaluate(&self.terms, *x, known)).collect();
            let found = evaluate(&self.terms, result, known);
            assert_eq!(found.observed(), expected(&values).observed(), "seed {}", self.seed);
        }
        if self.terms.operands(result).len() < 70 {
            self.built.push(result);
        }
    }

    fn expect_number(
        &mut self,
        result: Term,
        operands: &[Term],
        expected: impl Fn(&[IBig]) -> IBig,
    ) {
        let sort = self.terms.sort(result);
        self.expect(result, operands, |values| {
            number(sort, expected(&values.iter().map(Value::number).collect::<Vec<_>>()))
        });
    }

    fn build(&mut self, op: Op, sort: Sort, operands: &[Term]) -> Term {
        let result = self.terms.build(&op, sort, operands).expect("a well-formed term");
        assert_eq!(self.terms.sort(result), sort);
        let widths: Vec<u32> = operands.iter().map(|operand| self.terms.width(*operand)).collect();
        self.expect(result, operands, |values| meaning(&op, sort, &widths, values));
        result
    }

    fn gate(
        &mut self,
        make: fn(&mut Terms, Term, Term) -> Term,
        meaning: fn(&IBig, &IBig) -> IBig,
        [a, b]: [Term; 2],
    ) -> Term {
        let result = make(&mut self.terms, a, b);
        self.expect_number(result, &[a, b], |x| meaning(&x[0], &x[1]));
        result
    }

    fn bits_step(&mut self) {
        let (width, other_width) = (self.width(), self.width());
        let sort = Sort::Bits(width);
        let [a, b, c] = [(); 3].map(|()| self.pick(sort));
        let (bit, other) = (self.pick(BOOL), self.pick(Sort::Bits(other_width)));
        match self.random.u32(0..17) {
            0 | 1 => self.gate(Terms::and, |a, b| a & b, [a, b]),
            2 => self.build(Op::Or, sort, &[a, b, c]),
            3 => self.gate(Terms::or, |a, b| a | b, [a, b]),
            4 | 5 => self.gate(Terms::xor, |a, b| a ^ b, [a, b]),
            6 => self.build(Op::Select, sort, &[bit, a, b]),
            7 => self.build(Op::Join, sort, &vec![bit; width as usize]),
            8 => {
                let factor = self.edge(width);
                let factor = self.terms.bits(width, factor);
                self.build(Op::Sum, sort, &[a, factor, b])
            }
            9 => self.build(Op::Product, sort, &[a, b]),
            10 => self.build(Op::Quotient, sort, &[a, b]),
            11 => self.build(Op::ShiftLeft, sort, &[a, other]),
            12 => self.build(Op::ShiftRight, sort, &[a, other]),
            13 => self.build(Op::Equal, BOOL, &[a, b]),
            14 => self.build(Op::Below, BOOL, &[a, b]),
            _ => {
                let joined = self.build(Op::Join, Sort::Bits(width + other_width), &[a, other]);
                let low = self.random.u32(0..=other_width);
                self.build(Op::Slice { low }, sort, &[joined])
            }
        };
    }

    fn word_step(&mut self) {
        let (width, wanted) = (self.width(), self.width());
        let [a, b] = [(); 2].map(|()| self.pick(Sort::Bits(width)));
        let (bit, constant) = (self.pick(BOOL), self.random.u32(0..=width));
        let signed =
            |x: &IBig| if x.bit(width as usize - 1) { x - two_to(width) } else { x.clone() };
        let count = |x: &IBig| usize::try_from(x.min(&width.into())).unwrap();
        let rotated = |x: &IBig, left: IBig| {
            (x + x * two_to(width)) >> count(&(IBig::from(width) - left % width))
        };
        let (choice, terms) = (self.random.u32(0..20), &mut self.terms);
        type Meaning<'a> = &'a dyn Fn(&[IBig]) -> IBig;
        let (result, expected): (Term, Meaning) = match choice {
            0 => (terms.not(a), &|x| -&x[0] - 1),
            1 => (terms.neg(a), &|x| -&x[0]),
            2 => (terms.remainder(a, b), &|x| {
                if x[1].is_zero() { x[0].clone() } else { &x[0] % &x[1] }
            }),
            3 => (terms.resize(a, wanted), &|x| x[0].clone()),
            4 => (terms.sign_extend(a, wanted.max(width)), &|x| signed(&x[0])),
            5 if width > 1 => {
                (terms.signed_below(a, b), &|x| (signed(&x[0]) < signed(&x[1])).into())
            }
            6 => (terms.shift_right_signed(a, b), &|x| signed(&x[0]) >> count(&x[1])),
            7 => (terms.shift_left_by(a, constant.into()), &|x| &x[0] * two_to(constant)),
            8 => (terms.shift_right_by(a, constant.into()), &|x| &x[0] / two_to(constant)),
            9 if width > 1 && width.is_power_of_two() => {
                (terms.rotate_left(a, b), &|x| rotated(&x[0], x[1].clone()))
            }
            10 if width > 1 && width.is_power_of_two() => {
                (terms.rotate_right(a, b), &|x| rotated(&x[0], two_to(width) - &x[1]))
            }
            11 => (terms.add_with_carry(a, b, bit).0, &|x| x.iter().sum()),
            12 => (terms.add_with_carry(a, b, bit).1, &|x| x.iter().sum::<IBig>() / two_to(width)),
            13 => (terms.sub_with_borrow(a, b, bit).0, &|x| &x[0] - &x[1] - &x[2]),
            14 => (terms.sub_with_borrow(a, b, bit).1, &|x| (x[0] < &x[1] + &x[2]).into()),
            15 => (terms.wide_product(a, b).1, &|x| &x[0] * &x[1] / two_to(width)),
            16 if width == 16 => (terms.swap_bytes(a), &|x| &x[0] * 256 + &x[0] / 256),
            17 => (terms.sub(a, b), &|x| &x[0] - &x[1]),
            _ => (terms.add(a, b), &|x| &x[0] + &x[1]),
        };
        self.expect_number(result, &[a, b, bit], expected);
    }

    fn integer_step(&mut self) {
        let width = self.width();
        let [a, b] = [(); 2].map(|()| self.pick(Sort::Int));
        let (bits, bit) = (self.pick(Sort::Bits(width)), self.pick(BOOL));
        let small = self.terms.int(self.random.i32(-1..4));
        let is_small = self.terms.subterms(&[a, b], |_| true).len() < 25;
        match self.random.u32(0..11) {
            0 => self.build(Op::Unsigned, Sort::Int, &[bits]),
            1 => self.build(Op::Wrap, Sort::Bits(width), &[a]),
            2 if is_small => self.build(Op::Product, Sort::Int, &[a, b]),
            3 if is_small => self.build(Op::Power, Sort::Int, &[a, small]),
            4 => self.build(Op::Quotient, Sort::Int, &[a, b]),
            5 => self.build(Op::NonNegative, BOOL, &[a]),
            6 => self.build(Op::Equal, BOOL, &[a, b]),
            7 => self.build(Op::Select, Sort::Int, &[bit, a, b]),
            8 => {
                let (less, rest) = (self.terms.less(a, b), self.terms.remainder(a, b));
                self.expect_number(less, &[a, b], |x| (x[0] < x[1]).into());
                let quotient = self.build(Op::Quotient, Sort::Int, &[a, b]);
                self.expect_number(rest, &[a, b, quotient], |x| &x[0] - &x[1] * &x[2]);
                rest
            }
            _ => self.build(Op::Sum, Sort::Int, &[a, small, b]),
        };
    }

    /// Near zero, or near one of a few small symbols.
    fn index(&mut self) -> Term {
        let base = match self.random.usize(0..3) {
            0 => self.terms.bits(64, 0),
            _ => match self.symbols.iter().rfind(|x| self.terms.sort(**x) == INDEX) {
                Some(known) if self.random.u32(0..8) > 0 => *known,
                _ => self.symbol(INDEX, true),
            },
        };
        self.terms.add_constant(base, self.random.i32(-4..10))
    }

    fn array_step(&mut self) {
        let bytes = self.random.choice([1, 1, 2, 4, 8]).unwrap();
        let [a, b] = [(); 2].map(|()| self.pick(Sort::Bytes));
        let (value, bit) = (self.pick(Sort::Bits(8 * bytes)), self.pick(BOOL));
        let (at, count) = (self.index(), self.index());
        match self.random.u32(0..10) {
            0 => self.build(Op::Prefix, Sort::Bits(8 * bytes), &[a]),
            1 => self.build(Op::Write, Sort::Bytes, &[a, at, count, b]),
            2 => self.build(Op::Select, Sort::Bytes, &[bit, a, b]),
            3 | 4 => {
                let byte = self.build(Op::Byte, Sort::Bits(8), &[a, at]);
                let loaded = self.terms.load(a, at, bytes);
                assert_eq!(self.terms.slice(loaded, 0, 8), byte);
                loaded
            }
            _ => {
                let source = self.build(Op::Array, Sort::Bytes, &[value]);
                let count = self.terms.bits(64, bytes);
                let written = self.build(Op::Write, Sort::Bytes, &[a, at, count, source]);
                assert_eq!(self.terms.store(a, at, value), written);
                written
            }
        };
    }
}
