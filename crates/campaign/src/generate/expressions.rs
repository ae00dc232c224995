//! Expressions. Each can stand as an operand or a receiver as it is, and has its type with no help
//! from inference. One that is asked to be `public` is so; any other may be secret.

use super::types::{Type, Variable, Word};
use super::{Generator, list};

impl Generator {
    pub fn expression(&mut self, ty: Type, public: bool, depth: u32) -> String {
        match ty {
            Type::Bool => self.condition(public, depth),
            Type::Word(word) => self.word(word, public, depth),
            Type::Vector(lane, lanes) => self.vector(lane, lanes, depth),
            Type::Array(element, length) => self.array(element, length, depth),
            Type::Buffer(_) => unreachable!("a buffer is never a value"),
        }
    }

    pub fn literal(&mut self, word: Word) -> String {
        let value = match self.random.u32(..6) {
            0 => self.random.u128(..3),
            1 => self.random.u128(..256),
            2 => u128::MAX << self.random.u32(..word.bits),
            3 => (1 << self.random.u32(..word.bits)) - self.random.u128(..2),
            _ => self.random.u128(..),
        } & (u128::MAX >> (128 - word.bits));
        let is_negative = word.signed && value >> (word.bits - 1) == 1;
        if is_negative {
            format!("({value:#x}u{} as {word})", word.bits)
        } else {
            format!("{value:#x}{word}")
        }
    }

    pub fn word(&mut self, word: Word, public: bool, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.chance(85)) else {
            return self.word_leaf(word, public);
        };
        let a = self.word(word, public, depth);
        match self.random.u32(..30) {
            0..12 => {
                let b = self.word(word, public, depth);
                self.binary(a, b)
            }
            12..18 => self.shifted(a, word, public),
            18 => format!("(!{a})"),
            19 if word.signed => format!("(-{a})"),
            19 | 20 => {
                let (other, b) = (self.any_word(), self.word_leaf(word, public));
                format!("((({a} as {other}) + ({b} as {other})) as {word})")
            }
            21 => {
                let methods =
                    ["swap_bytes", "swap_bytes", "reverse_bits", "leading_zeros", "trailing_zeros"];
                format!("({a}.{}() as {word})", self.pick(&methods))
            }
            22 => {
                format!("{}({a}, {})", self.pick(&["min", "max"]), self.word(word, public, depth))
            }
            23 if word.bits <= 64 => self.divided(a, word, public),
            24 | 25 => {
                let (condition, b) =
                    (self.condition(public, depth), self.word(word, public, depth));
                format!("(if {condition} {{ {a} }} else {{ {b} }})")
            }
            26 => format!("({a} + ({} as {word}))", self.condition(public, depth)),
            27 if !public => self.looked_up(word).map_or(a.clone(), |b| self.binary(a, b)),
            28 if !public => {
                self.pure_call(Type::Word(word)).map_or(a.clone(), |b| self.binary(a, b))
            }
            _ => {
                let b = self.literal(word);
                self.binary(a, b)
            }
        }
    }

    fn word_leaf(&mut self, word: Word, public: bool) -> String {
        if self.chance(8) && !self.scope.counters.is_empty() {
            return format!("({} as {word})", self.pick(&self.scope.counters.clone()).name);
        }
        let exact = self.chance(80);
        let has_words = |variable: &Variable| match variable.ty {
            Type::Bool => !exact,
            Type::Word(other)
            | Type::Vector(other, _)
            | Type::Array(other, _)
            | Type::Buffer(other) => !exact || other == word,
        };
        let allowed = |variable: &Variable| variable.public || !public;
        let variable =
            self.variable(|v| allowed(v) && has_words(v)).or_else(|| self.variable(allowed));
        match variable.and_then(|variable| self.scalar_in(&variable)) {
            Some((place, ty)) if ty == Type::Word(word) => place,
            Some((place, _)) => format!("({place} as {word})"),
            None => self.literal(word),
        }
    }

    /// The variable, or one of its elements or lanes, and the type of that.
    pub fn scalar_in(&mut self, variable: &Variable) -> Option<(String, Type)> {
        let (element, index) = match variable.ty {
            Type::Bool | Type::Word(_) => return Some((variable.place.clone(), variable.ty)),
            Type::Vector(lane, lanes) => (lane, self.random.usize(..lanes).to_string()),
            Type::Array(element, length) => (element, self.index(length)),
            Type::Buffer(element) => (element, self.buffer_index()?),
        };
        Some((format!("{}[{index}]", variable.place), Type::Word(element)))
    }

    /// A `usize` below `length`.
    pub fn index(&mut self, length: usize) -> String {
        if self.chance(65) && !self.scope.counters.is_empty() {
            let counter = self.pick(&self.scope.counters.clone());
            let name = counter.name;
            return match (counter.bound.filter(|bound| *bound <= length), self.random.u32(..4)) {
                (Some(_), 0) => format!("{} - {name}", length - 1),
                (Some(bound), 1) => format!("{name} + {}", length - bound),
                (Some(_), 2) => format!("({name} * 3 + 1) % {length}"),
                (Some(_), _) => name,
                (None, _) => format!("{name} % {length}"),
            };
        }
        if self.chance(15) {
            return self.run_time_number(length);
        }
        self.random.usize(..length).to_string()
    }

    /// A `usize` below `bound` that comes from a public word.
    pub fn run_time_number(&mut self, bound: usize) -> String {
        let word = Word::unsigned(self.pick(&[8, 16, 32]));
        match self.variable(|variable| variable.public && variable.ty.is_scalar()) {
            Some(variable) => format!("({} as {word} as usize) % {bound}", variable.place),
            None => self.random.usize(..bound).to_string(),
        }
    }

    /// A `usize` below `n`.
    fn buffer_index(&mut self) -> Option<String> {
        let counter = self.scope.counters.iter().rfind(|counter| counter.bound.is_none())?;
        let name = counter.name.clone();
        Some(match self.random.u32(..8) {
            0 => format!("n - 1 - {name}"),
            1 => format!("{name} / 2"),
            _ => name,
        })
    }

    pub fn operator(&mut self) -> &'static str {
        self.pick(&["+", "+", "+", "-", "-", "^", "^", "^", "&", "|", "*"])
    }

    fn binary(&mut self, a: String, b: String) -> String {
        match self.operator() {
            operator if self.respell && operator != "-" => format!("({b} {operator} {a})"),
            operator => format!("({a} {operator} {b})"),
        }
    }

    fn shifted(&mut self, value: String, word: Word, public: bool) -> String {
        let (bits, kind) = (word.bits, self.random.u32(..4));
        let count = if self.chance(20) {
            let counter = self.narrow_word();
            let count = self.word_leaf(Word::unsigned(counter.bits), public);
            if kind < 2 { format!("({count} & {})", bits - 1) } else { count }
        } else {
            let count = if self.chance(25) {
                8 * self.random.u32(..bits / 8)
            } else {
                self.random.u32(..bits)
            };
            if self.respell && kind == 2 {
                return format!("{value}.rotr({})", (bits - count) % bits);
            }
            count.to_string()
        };
        match kind {
            0 => format!("({value} << {count})"),
            1 => format!("({value} >> {count})"),
            2 => format!("{value}.rotl({count})"),
            _ => format!("{value}.rotr({count})"),
        }
    }

    fn divided(&mut self, value: String, word: Word, public: bool) -> String {
        let operator = self.pick(&["/", "%"]);
        if public && !word.signed && self.chance(50) {
            return format!("({value} {operator} ({} | 1))", self.word_leaf(word, true));
        }
        let limit = 1u64 << (word.bits - 1);
        let any = self.random.u64(1..limit);
        let divisor = self.pick(&[2, 3, 5, 7, 8, 10, 64, 100, 3329, any]);
        format!("({value} {operator} {})", if divisor < limit { divisor } else { any })
    }

    fn looked_up(&mut self, word: Word) -> Option<String> {
        let table = self.variable(|variable| matches!(variable.ty, Type::Array(_, ..=16)))?;
        let index_type = Word::unsigned(self.pick(&[8, 32, 64]));
        let index = self.word_leaf(index_type, false);
        Some(format!("({}.lookup({index} & {}) as {word})", table.place, self.pick(&[3, 15, 31])))
    }

    pub fn condition(&mut self, public: bool, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        let flag = self.variable(|v| v.ty == Type::Bool && (v.public || !public));
        let whole = self.variable(|v| matches!(v.ty, Type::Vector(..) | Type::Array(..)));
        match (self.random.u32(..12), flag, whole) {
            (0 | 1, Some(flag), _) => flag.place,
            (2 | 3, ..) if depth > 0 => {
                let (a, b) = (self.condition(public, inner), self.condition(public, inner));
                format!("({a} {} {b})", self.pick(&["&&", "||", "&&", "||", "^", "&", "=="]))
            }
            (4, ..) if depth > 0 => format!("(!{})", self.condition(public, inner)),
            (5, _, Some(whole)) if !public => {
                let other = self.expression(whole.ty, false, 0);
                format!("({} {} {other})", whole.place, self.pick(&["==", "!="]))
            }
            (6 | 7, ..) => {
                let word = self.word_type();
                let (value, bit) =
                    (self.word(word, public, inner), self.random.u32(..word.bits - 1));
                format!("({value} & {:#x} {} 0)", 1u128 << bit, self.pick(&["==", "!="]))
            }
            _ => {
                let word = self.word_type();
                let a = self.word(word, public, inner);
                let b = if self.chance(30) {
                    self.literal(word)
                } else {
                    self.word(word, public, inner)
                };
                format!("({a} {} {b})", self.pick(&["<", "<=", ">", ">=", "<", ">", "==", "!="]))
            }
        }
    }

    fn vector(&mut self, lane: Word, lanes: usize, depth: u32) -> String {
        let ty = Type::Vector(lane, lanes);
        let Some(depth) = depth.checked_sub(1).filter(|_| self.chance(85)) else {
            return match self.variable(|variable| variable.ty == ty) {
                Some(variable) if self.chance(90) => variable.place,
                _ => format!("{ty}::from({})", self.array(lane, lanes, 0)),
            };
        };
        let a = self.vector(lane, lanes, depth);
        match self.random.u32(..16) {
            0..6 => {
                let b = self.vector(lane, lanes, depth);
                self.binary(a, b)
            }
            6..10 => self.shifted(a, lane, false),
            10 => format!("({a} {} splat({}))", self.operator(), self.word(lane, false, depth)),
            11 if self.chance(50) => format!("({a} + iota())"),
            11 => format!("(!{a})"),
            12 | 13 => format!("{a}.shuffle({})", self.pattern(lanes, lanes)),
            14 => {
                let b = self.vector(lane, lanes, depth);
                format!("shuffle({a}, {b}, {})", self.pattern(lanes, 2 * lanes))
            }
            _ if self.chance(50) => format!("from_be::<{ty}>(to_le({a}))"),
            _ => {
                let (condition, b) = (self.condition(false, 0), self.vector(lane, lanes, depth));
                format!("(if {condition} {{ {a} }} else {{ {b} }})")
            }
        }
    }

    /// Which of `among` lanes each of `lanes` takes: in some regular way, or at random.
    fn pattern(&mut self, lanes: usize, among: usize) -> String {
        let (kind, offset) = (self.random.u32(..5), self.random.usize(..among));
        let mut source = |lane: usize| match kind {
            0 => lane + offset,
            1 => lane ^ offset,
            2 => lane / 2 + lane % 2 * (among / 2),
            3 => offset,
            _ => self.random.usize(..among),
        };
        format!("[{}]", list((0..lanes).map(|lane| (source(lane) % among).to_string())))
    }

    fn array(&mut self, element: Word, length: usize, depth: u32) -> String {
        if depth > 0 && self.chance(50) {
            let (a, b) = (self.array(element, length, depth - 1), self.array(element, length, 0));
            return format!("({a} {} {b})", self.pick(&["^", "^", "&", "|"]));
        }
        let ty = Type::Array(element, length);
        let vector = self.variable(|variable| variable.ty == Type::Vector(element, length));
        let bytes = self.view(Word::unsigned(8), length * element.bits as usize / 8);
        match (self.random.u32(..8), self.view(element, length), vector, bytes) {
            (0..2, _, Some(vector), _) => format!("{}.lanes()", vector.place),
            (0..3, _, _, Some(bytes)) => {
                format!("from_{}::<{ty}>({bytes})", self.pick(&["le", "be"]))
            }
            (0..7, Some(view), ..) => view,
            (choice, ..) if choice % 2 == 0 => {
                format!("[{}; {length}]", self.word_leaf(element, false))
            }
            (choice, ..) if choice == 1 || length > 8 => {
                format!("[{}]", list((0..length).map(|_| self.literal(element))))
            }
            _ => format!("[{}]", list((0..length).map(|_| self.word_leaf(element, false)))),
        }
    }

    /// `length` elements of some array.
    fn view(&mut self, element: Word, length: usize) -> Option<String> {
        let array = self.variable(|variable| holds(variable, element, length))?;
        Some(self.part_of(&array, length))
    }

    /// `length` elements of this array, which has that many.
    pub fn part_of(&mut self, array: &Variable, length: usize) -> String {
        match array.ty {
            Type::Array(_, whole) if whole > length => {
                format!("{}[({})..+{length}]", array.place, self.index(whole - length + 1))
            }
            _ => array.place.clone(),
        }
    }
}

/// Whether the variable is an array of at least `length` such elements.
pub fn holds(variable: &Variable, element: Word, length: usize) -> bool {
    matches!(variable.ty, Type::Array(other, whole) if other == element && whole >= length)
}
