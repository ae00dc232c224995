//! How the time of a build grows with the program.

use crate::{Result, costs, tools};
use serde::Serialize;
use std::fs;

pub const FAMILY: &str = "growth";

#[derive(Serialize)]
pub struct Growth {
    pub program: &'static str,
    pub once_s: f64,
    pub ten_times_s: f64,
}

/// Each makes a program of so many times its first size.
type Shape = (&'static str, fn(usize) -> String);

const SHAPES: [Shape; 4] = [
    ("A loop in a field and a loop on words, with a new modulus for each pair", pairs),
    ("One formula of 8 products", formula),
    ("One function of 2,000 additions, rotations and exclusive ors", rounds),
    ("One of 500, whose exclusive ors make a single chain", chain),
];

/// 2^255 less each of these is prime.
const OFFSETS: [u32; 10] = [19, 31, 475, 735, 765, 921, 949, 1285, 1311, 1351];

pub fn measure() -> Result<Vec<Growth>> {
    let source = tools::directory("growth")?.join("grown.cyc");
    let seconds = |text: String| -> Result<f64> {
        fs::write(&source, text)?;
        Ok(costs::cost(&source, "all")?.build_cpu_s)
    };
    let growth = |(program, make): Shape| {
        Ok(Growth { program, once_s: seconds(make(1))?, ten_times_s: seconds(make(10))? })
    };
    SHAPES.into_iter().map(growth).collect()
}

fn pairs(count: usize) -> String {
    let pair = |offset: &u32| {
        format!(
            "type F{offset} = GF(2**255 - {offset});
            export fn horner_{offset}(out: &mut [u8; 32], point: &[u8; 32], terms: &[[u8; 32]]) {{
                let mut sum = F{offset}::from(0);
                for term in terms {{ sum = sum * from_le(point) + from_le(term); }}
                out = to_le(sum);
            }}
            export fn mix_{offset}(words: &[u64]) -> u64 {{
                let mut hash: u64 = {offset};
                for word in words {{ hash = (hash ^ word).rotl(13) * {offset}; }}
                hash
            }}\n"
        )
    };
    OFFSETS[..count].iter().map(pair).collect()
}

fn formula(count: usize) -> String {
    let steps = "(x, y) = ((x + y) * (x - y), x * y + 1);\n".repeat(4 * count);
    format!(
        "type F = GF(2**255 - 19);
        export fn f(a: &mut [u8; 32], b: &mut [u8; 32]) {{
            let (mut x, mut y) = (from_le::<F>(a), from_le::<F>(b));
            {steps}(a, b) = (to_le(x), to_le(y));
        }}"
    )
}

fn rounds(count: usize) -> String {
    on_words(2000 * count, |turn| format!("a += b; c = (c ^ a).rotl({turn});"))
}

fn chain(count: usize) -> String {
    on_words(500 * count, |turn| format!("a = (a + b).rotl({turn}) ^ c;"))
}

/// Each step has three operations.
fn on_words(operations: usize, step: fn(usize) -> String) -> String {
    let line = |index: usize| step(index % 31 + 1) + " (a, b, c) = (b, c, a);\n";
    let steps = String::from_iter((0..operations / 3).map(line));
    format!("export fn f(mut a: u64, mut b: u64, mut c: u64) -> u64 {{\n{steps}a }}")
}
