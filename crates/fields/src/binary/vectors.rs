//! Polynomials over GF(2) as words in the lanes of `u64x2`s, and the statements that compute them.

use cycloid_ir::Architecture;
use dashu_int::UBig;
use dashu_int::ops::BitTest;
use std::collections::BTreeMap;
use std::ops::Range;

const ZEROS: &str = "u64x2::splat(0)";
/// About how many instructions a product of words takes without the CPU's help.
const WORD_PRODUCT_COST: u32 = 140;
/// Without that help, a constant word with no more bits set is multiplied by shifting.
const MAX_SHIFTED_BITS: u32 = 10;
/// More calls than this for one product are made in a loop.
pub const MAX_WRITTEN_CALLS: usize = 6;

/// A variable of type `u64x2`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Vector(usize);

/// A lane of a vector, or zero.
pub type Word = Option<(Vector, usize)>;

/// Vectors to be added up, by the place of their lower word.
pub type Columns = BTreeMap<usize, Vec<Vector>>;

/// How words are multiplied.
#[derive(Clone, Copy)]
pub enum Multiplier<'a> {
    Instruction(Architecture),
    /// The name of a function.
    Call(&'a str),
    /// Only by constants.
    Shifts,
}

pub struct Code<'a> {
    pub multiplier: Multiplier<'a>,
    /// About how many instructions it takes.
    pub cost: u32,
    text: String,
    known: BTreeMap<String, Vector>,
}

impl std::fmt::Display for Vector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Vector {
    pub fn words(self) -> [Word; 2] {
        [Some((self, 0)), Some((self, 1))]
    }
}

fn scalar(word: Word) -> String {
    word.map_or("0".into(), |(vector, lane)| format!("{vector}[{lane}]"))
}

pub fn array(words: &[Word]) -> String {
    format!("[{}]", Vec::from_iter(words.iter().map(|word| scalar(*word))).join(", "))
}

fn limbs(number: &UBig) -> Vec<u64> {
    let limb = |place: usize| u64::try_from((number >> (64 * place)) & UBig::from(u64::MAX));
    (0..number.bit_len().div_ceil(64)).flat_map(limb).collect()
}

impl<'a> Code<'a> {
    pub fn new(multiplier: Multiplier<'a>) -> Self {
        Code { multiplier, cost: 0, text: String::new(), known: BTreeMap::new() }
    }

    pub fn finish(self, value: &str) -> String {
        format!("{}    {value}\n", self.text)
    }

    pub fn define(&mut self, value: String) -> Vector {
        let next = Vector(self.known.len());
        *self.known.entry(value).or_insert_with_key(|value| {
            self.text += &format!("    let {next} = {value};\n");
            self.cost += 1;
            next
        })
    }

    /// The words of an array that an expression gives.
    pub fn evaluate(&mut self, value: &str, count: usize) -> Vec<Word> {
        let name = format!("w{}", self.known.len());
        self.text += &format!("    let {name} = {value};\n");
        self.load(&name, count)
    }

    pub fn load(&mut self, array: &str, count: usize) -> Vec<Word> {
        self.pack(&Vec::from_iter((0..count).map(|place| format!("{array}[{place}]"))))
    }

    pub fn constant(&mut self, number: &UBig) -> Vec<Word> {
        self.pack(&Vec::from_iter(limbs(number).iter().map(|limb| format!("{limb:#x}"))))
    }

    fn pack(&mut self, scalars: &[String]) -> Vec<Word> {
        let vector = |pair: &[String]| {
            let high = pair.get(1).map_or("0", String::as_str);
            self.define(format!("u64x2::from([{}, {high}])", pair[0])).words()
        };
        scalars.chunks(2).flat_map(vector).take(scalars.len()).collect()
    }

    /// Two words in one vector.
    pub fn pair(&mut self, words: [Word; 2]) -> Vector {
        if let Some((vector, _)) = words[0].filter(|(vector, _)| vector.words() == words) {
            return vector;
        }
        let [(low, i), (high, j)] = words.map(|word| {
            word.map_or((ZEROS.into(), 0), |(vector, lane)| (vector.to_string(), lane))
        });
        self.define(format!("shuffle({low}, {high}, [{i}, {}])", 2 + j))
    }

    pub fn xor(&mut self, a: Vector, b: Vector) -> Vector {
        self.define(format!("{a} ^ {b}"))
    }

    /// Some words of a sum. A pair that only one of the parts reaches stays where it is.
    pub fn sum(&mut self, parts: &[Vec<Word>], range: Range<usize>) -> Vec<Word> {
        let mut total = Vec::new();
        for low in range.clone().step_by(2) {
            // The lane past the range is dropped, so any word may stand there.
            let pair_of = |part: &Vec<Word>| match [low, low + 1].map(|x| *part.get(x)?) {
                [Some((vector, 0)), _] if low + 1 == range.end => vector.words(),
                [first, _] if low + 1 == range.end => [first, None],
                pair => pair,
            };
            let pairs = Vec::from_iter(parts.iter().map(pair_of).filter(|x| *x != [None; 2]));
            total.extend(match pairs[..] {
                [] => [None; 2],
                [only] => only,
                _ => {
                    let vectors = Vec::from_iter(pairs.iter().map(|pair| self.pair(*pair)));
                    self.fold(&vectors).words()
                }
            });
        }
        total.truncate(range.len());
        total
    }

    pub fn fold(&mut self, vectors: &[Vector]) -> Vector {
        vectors[1..].iter().fold(vectors[0], |total, next| self.xor(total, *next))
    }

    /// The sums of the even columns and of the odd ones.
    pub fn gather(&mut self, columns: &Columns) -> Vec<Vec<Word>> {
        let mut parts = vec![Vec::new(); 2];
        for (place, vectors) in columns {
            parts[place % 2].resize(*place, None);
            parts[place % 2].extend(self.fold(vectors).words());
        }
        parts
    }

    pub fn word_product(&mut self, a: (Vector, usize), b: (Vector, usize)) -> Vector {
        match self.multiplier {
            Multiplier::Call(name) => self.call(name, &scalar(Some(a)), &scalar(Some(b))),
            Multiplier::Instruction(Architecture::Arm) => {
                // It takes the same lane of each.
                let swapped = format!("{}.shuffle([1, 0])", b.0);
                let other = if a.1 == b.1 { b.0 } else { self.define(swapped) };
                self.define(format!("arm::{}({}, {other})", ["pmull", "pmull2"][a.1], a.0))
            }
            _ => self.define(format!("x86::pclmulqdq({}, {}, {:#x})", a.0, b.0, a.1 | b.1 << 4)),
        }
    }

    pub fn call(&mut self, name: &str, a: &str, b: &str) -> Vector {
        self.cost += WORD_PRODUCT_COST;
        self.define(format!("{name}({a}, {b})"))
    }

    /// Declares an array of zero vectors, for a loop to fill, and gives its name.
    pub fn accumulators(&mut self, role: &str, count: usize) -> String {
        let name = format!("{role}{}", self.known.len());
        self.text += &format!("    let mut {name} = [{ZEROS}; {count}];\n");
        name
    }

    /// Adds a loop that makes so many calls. It stays a loop: that is less code, and less to prove.
    pub fn repeat(&mut self, statement: &str, calls: usize) {
        self.text += &format!("    #[unroll(1)]\n    {statement}\n");
        self.cost += calls as u32 * WORD_PRODUCT_COST;
    }

    /// As [`Self::times`], by a loop of calls.
    fn times_in_loop(
        &mut self,
        name: &str,
        words: &[Word],
        factor: &[u64],
        range: Range<usize>,
    ) -> Columns {
        let (count, places) = (words.len(), words.len() + factor.len() - 1);
        let (sums, constants) = (
            self.accumulators("sums", places),
            Vec::from_iter(factor.iter().map(|limb| format!("{limb:#x}u64"))),
        );
        self.text +=
            &format!("    let (words, factor) = ({}, [{}]);\n", array(words), constants.join(", "));
        let wanted = range.start.saturating_sub(1)..range.end.min(places);
        let step = format!("{sums}[i + j] ^= {name}(words[i], factor[j]);");
        let step = format!("if i + j >= {} && i + j < {} {{ {step} }}", wanted.start, wanted.end);
        let row = format!("#[unroll(1)] for j in 0..{} {{ {step} }}", factor.len());
        self.repeat(&format!("for i in 0..{count} {{ {row} }}"), count * factor.len() / 2);
        wanted.map(|place| (place, vec![self.define(format!("{sums}[{place}]"))])).collect()
    }

    /// Parts whose sum agrees with a product in a range of words.
    pub fn times(&mut self, words: &[Word], factor: &UBig, range: Range<usize>) -> Vec<Vec<Word>> {
        let factor = limbs(factor);
        let heavy = factor.iter().filter(|limb| limb.count_ones() > MAX_SHIFTED_BITS).count();
        if let Multiplier::Call(name) = self.multiplier
            && heavy > 1
            && heavy * words.len() > MAX_WRITTEN_CALLS
        {
            let columns = self.times_in_loop(name, words, &factor, range);
            return self.gather(&columns);
        }
        let mut columns = Columns::new();
        let is_wanted = |place: usize| place + 1 >= range.start && place < range.end;
        for (offset, limb) in factor.into_iter().enumerate() {
            let most = match self.multiplier {
                Multiplier::Instruction(_) => u32::from(limb == 1),
                Multiplier::Call(_) => MAX_SHIFTED_BITS,
                Multiplier::Shifts => u64::BITS,
            };
            for (place, word) in (offset..).zip(words) {
                if limb.count_ones() <= most && (place - offset) % 2 == 0 {
                    let pair = [*word, words.get(place - offset + 1).copied().flatten()];
                    for (above, shift) in shifts(limb).filter(|(above, _)| is_wanted(place + above))
                    {
                        let vector = self.pair(pair);
                        let moved =
                            shift.map_or(vector, |by| self.define(format!("{vector} {by}")));
                        columns.entry(place + above).or_default().push(moved);
                    }
                } else if let Some(word) =
                    word.filter(|_| limb.count_ones() > most && is_wanted(place))
                {
                    let constant = self.define(format!("u64x2::splat({limb:#x})"));
                    columns.entry(place).or_default().push(self.word_product(word, (constant, 0)));
                }
            }
        }
        self.gather(&columns)
    }
}

/// The shifts of lanes that make a multiple of them, each after how many words it moves up.
fn shifts(factor: u64) -> impl Iterator<Item = (usize, Option<String>)> {
    (0..u64::BITS).filter(move |bit| factor >> bit & 1 == 1).flat_map(|bit| match bit {
        0 => vec![(0, None)],
        _ => vec![(0, Some(format!("<< {bit}"))), (1, Some(format!(">> {}", u64::BITS - bit)))],
    })
}
