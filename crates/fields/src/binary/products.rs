//! Whole products and squares of polynomials.

use super::vectors::{Code, Columns, MAX_WRITTEN_CALLS, Multiplier, Vector, Word};

/// Every fourth bit.
const SPACED: u64 = 0x1111_1111_1111_1111;

/// Karatsuba's method on each pair of words: `a[i] b[j] + a[j] b[i]` is the product of the sums,
/// less the products at `i` and at `j`. A column needs those for a run of places, which starts at
/// the first or ends at the last.
pub fn product(code: &mut Code, count: usize) -> Vec<Word> {
    let (alone, mut columns) = match code.multiplier {
        Multiplier::Call(name) if count * (count + 1) / 2 > MAX_WRITTEN_CALLS => {
            pairs_in_loop(code, name, count)
        }
        _ => pairs(code, count),
    };
    let (mut rising, mut falling) = (alone[0], alone[count - 1]);
    for place in 0..count {
        if place > 0 {
            rising = code.xor(rising, alone[place]);
        }
        columns.entry(place).or_default().push(rising);
        if place + 1 < count {
            if place > 0 {
                falling = code.xor(falling, alone[count - 1 - place]);
            }
            columns.entry(2 * count - 2 - place).or_default().push(falling);
        }
    }
    let parts = code.gather(&columns);
    code.sum(&parts, 0..2 * count)
}

/// The products at each place, and those of the sums, added up by column.
fn pairs(code: &mut Code, count: usize) -> (Vec<Vector>, Columns) {
    let alone = (0..count).map(|place| product_of_sums(code, count, &[place])).collect();
    let mut columns = Columns::new();
    for place in 0..2 * count {
        for first in (place + 1).saturating_sub(count)..place.div_ceil(2) {
            let crossed = product_of_sums(code, count, &[first, place - first]);
            let sum = columns.get(&place).map_or(crossed, |sum| code.xor(sum[0], crossed));
            columns.insert(place, vec![sum]);
        }
    }
    (alone, columns)
}

fn pairs_in_loop(code: &mut Code, name: &str, count: usize) -> (Vec<Vector>, Columns) {
    let (alone, sums) =
        (code.accumulators("alone", count), code.accumulators("sums", 2 * count - 2));
    let step = format!("{sums}[i + j] ^= {name}(a[i] ^ a[j], b[i] ^ b[j]);");
    let row = format!("{alone}[i] = {name}(a[i], b[i]); #[unroll(1)] for j in 0..i {{ {step} }}");
    code.repeat(&format!("for i in 0..{count} {{ {row} }}"), count * (count + 1) / 2);
    let mut entry = |array: &str, place: usize| code.define(format!("{array}[{place}]"));
    let alone = (0..count).map(|place| entry(&alone, place)).collect();
    (alone, (1..2 * count - 2).map(|place| (place, vec![entry(&sums, place)])).collect())
}

/// Of the words of `a` and of `b` at some places.
fn product_of_sums(code: &mut Code, count: usize, places: &[usize]) -> Vector {
    if let Multiplier::Call(name) = code.multiplier {
        let sum =
            |array| Vec::from_iter(places.iter().map(|x| format!("{array}[{x}]"))).join(" ^ ");
        return code.call(name, &sum("a"), &sum("b"));
    }
    // With a word of each in one vector, one instruction makes both sums.
    let (a, b) = (code.load("a", count), code.load("b", count));
    let pairs = Vec::from_iter(places.iter().map(|place| code.pair([a[*place], b[*place]])));
    let sums = code.fold(&pairs);
    code.word_product((sums, 0), (sums, 1))
}

/// Of `a`. It has the same bits, with a zero after each.
pub fn square(code: &mut Code, count: usize) -> Vec<Word> {
    let words = code.load("a", count);
    let square = |word| match code.multiplier {
        Multiplier::Instruction(_) => code.word_product(word, word),
        _ => spread(code, word),
    };
    words.into_iter().flatten().map(square).flat_map(Vector::words).collect()
}

fn spread(code: &mut Code, (vector, lane): (Vector, usize)) -> Vector {
    let places = (8 * lane..8 * lane + 8).map(|byte| format!("{byte}, {}", 16 + byte));
    let bytes = format!("from_le::<u8x16>(to_le({vector})), u8x16::splat(0)");
    let spaced = format!("shuffle({bytes}, [{}])", Vec::from_iter(places).join(", "));
    let mut bits = code.define(format!("from_le::<u64x2>(to_le({spaced}))"));
    for (distance, byte) in [(4, 0x0f), (2, 0x33), (1, 0x55)] {
        let mask = u64::from_le_bytes([byte; 8]);
        bits = code.define(format!("({bits} ^ {bits} << {distance}) & u64x2::splat({mask:#x})"));
        code.cost += 2;
    }
    bits
}

/// A function that multiplies two words by integer products, in constant time. With bits four
/// apart and at most fifteen in a column, no carry reaches the next bit that is kept. So the top
/// four bits of `a` go apart, and their products have no carries at all.
pub fn word_product(name: &str) -> String {
    let mut text = format!("#[noinline]\nfn {name}(a: u64, b: u64) -> u64x2 {{\n");
    for class in 0..4 {
        let (most, all) = (SPACED >> 4 << class, SPACED << class);
        text += &format!("    let (a{class}, b{class}) = (a & {most:#x}, b & {all:#x});\n");
    }
    text += "    let (top, mut low, mut high) = (a >> 60 << 60, 0u64, 0u64);\n";
    for class in 0..4 {
        for part in 0..4 {
            text += &format!("    let p{part} = mul_wide(a{part}, b{});\n", (4 + class - part) % 4);
        }
        text += &format!("    let rest = mul_wide(top, b{class});\n");
        for (half, total) in ["low", "high"].into_iter().enumerate() {
            let sum = Vec::from_iter((0..4).map(|part| format!("p{part}.{half}"))).join(" ^ ");
            text += &format!("    {total} ^= (({sum}) & {:#x}) ^ rest.{half};\n", SPACED << class);
        }
    }
    text + "    u64x2::from([low, high])\n}\n\n"
}
