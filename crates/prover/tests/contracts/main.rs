//! Programs with contracts, as a user would write them. Each is proved and its certificate checked.
//! Then one mistake is put into it, and it must be refused.

use cycloid_checker::check_source;
use cycloid_prover::prove_source;

/// As the command does, it gives the front end and the search room to recurse.
fn holds(source: &str) -> bool {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(512 << 20).build().unwrap();
    pool.install(|| is_proved(source))
}

fn is_proved(source: &str) -> bool {
    let Ok(program) = cycloid_front::from_text(source) else { panic!("the program is ill formed") };
    prove_source(&program).is_ok_and(|certificate| check_source(&program, &certificate).is_ok())
}

macro_rules! programs {
    ($($name:ident: $right:literal => $wrong:literal,)*) => {$(
        #[test]
        fn $name() {
            let source = include_str!(concat!(stringify!($name), ".cyc"));
            assert!(holds(source), "the program is not proved");
            assert!(source.contains($right));
            assert!(!holds(&source.replacen($right, $wrong, 1)), "the mistake is not noticed");
        }
    )*};
}

programs! {
    any_length: "int(x) * int(k)" => "int(x) * int(k) + 1",
    barrett: "2**512 / M" => "2**511 / M",
    buffer: "h.used < 63" => "h.used < 64",
    carryless: "0x87" => "0x85",
    chaining: "data[64 * i..+64]" => "data[..64]",
    cios: "overflow as u64 + carry as u64" => "carry as u64",
    comba: "sum[2] += carry" => "sum[2] = carry",
    compare: "differ |=" => "differ ^=",
    counter_mode: "counter += 3" => "counter += 2",
    distributive: "+ int(y) * int(k)" => "+ int(y)",
    division: "rest >= d" => "rest > d",
    doubling: "- s1 * h**3" => "+ s1 * h**3",
    elements: "requires x == y + 1" => "requires x == y - 1",
    folds: "x ^= a[i] ^" => "x ^= a[i] |",
    halving: "t[4] = carry as u64" => "t[4] = 0",
    hex: "x + 87" => "x + 86",
    horner: "* square + r *" => "* r + square *",
    inverses: "requires a * b * inverse == 1" => "requires a * b * inverse != 0",
    karatsuba: "a_mask & b_mask & 1" => "a_mask & 1",
    keystream: "input ^ expand(key)" => "input ^ expand(key + 1)",
    largest: "a[i] > best" => "a[i] < best",
    limbs: "requires j < n" => "requires j <= n",
    masked: "requires int(x) < P" => "requires int(x) <= P + 2",
    opaque: "triangle(i + 1);" => "triangle(i);",
    quotients: "requires run != 0" => "requires rise != 0",
    radix_26: "5 * sum" => "4 * sum",
    radix_51: "x[i] < 2**54" => "x[i] < 2**60",
    records: "n - at >= N" => "n - at > N",
    reverse: "in 0..n / 2" => "in 0..n / 3",
    schoolbook: "z[i + 4] += first" => "z[i + 4] |= first",
    search: "high = middle" => "high = low",
    segments: "z[n..] = y" => "z[n..] = x",
    signed: "+ 2**25) >> 26) as i16" => "+ 2**24) >> 26) as i16",
    square: "addc(t1, t1, false)" => "addc(t1, t1, true)",
    stated: "sum + (e & f ^ !e & g)" => "sum + (e & f ^ e & g)",
    subtractive: "if high < top" => "if high <= top",
    sum: "s += a[i] as u64" => "s |= a[i] as u64",
    tables: "(i as u8) + 1" => "(i as u8) + 7",
    word_by_word: "t[N] += first as u64" => "t[N] += 0",
    words: "x < 2 * 3329" => "x <= 2 * 3329",
}

#[test]
fn no_carry_can_be_left_out() {
    let (sum, _) = include_str!("masked.cyc").split_once("export fn subtract").unwrap();
    for (source, count) in [(include_str!("square.cyc"), 10), (sum, 11)] {
        let carries: Vec<_> = source.match_indices(", carry);").collect();
        assert!(holds(source) && carries.len() == count);
        for (at, carry) in carries {
            let mutant = [&source[..at], ", false);", &source[at + carry.len()..]].concat();
            assert!(!holds(&mutant), "{mutant}");
        }
    }
}

#[test]
fn a_contract_on_part_of_a_word_says_nothing_of_the_rest() {
    let whole = "fn all(x: u32) -> u32 ensures result == x { low_byte(x) }";
    assert!(!holds(&[include_str!("stated.cyc"), whole].concat()));
}

#[test]
fn an_opaque_function_depends_on_each_end_of_its_view() {
    let source = include_str!("opaque.cyc");
    for (outside, inside) in
        [("a[from - 1]", "a[from]"), ("a[from + count]", "a[from + count - 1]")]
    {
        assert!(source.contains(outside) && !holds(&source.replace(outside, inside)));
    }
}

/// Callers take its value to depend on nothing but its arguments.
#[test]
fn an_opaque_function_reads_only_its_view() {
    let reading = |index: &str| {
        format!(
            "#[opaque] spec fn last(a: &[u8; n], n: usize) -> u8 requires n > 0 {{ a[{index}] }}"
        )
    };
    assert!(holds(&reading("n - 1")) && !holds(&reading("n")));
}

/// Or else the time and the certificate would grow with the square of a library's size.
#[test]
fn a_plan_names_only_the_loops_that_its_function_reaches() {
    let source = "
        fn clear(a: &mut [u8; n], n: usize) { for i in 0..n { a[i] = 0; } }
        export fn first(a: &mut [u8; n], n: usize) { clear(&mut a, n); }
        export fn second(a: &mut [u8; n], n: usize) { for i in 0..n { a[i] = 1; } }";
    let Ok(program) = cycloid_front::from_text(source) else { panic!("the program is ill formed") };
    let tasks = prove_source(&program).unwrap().tasks;
    let counts = Vec::from_iter(tasks.values().map(|(plan, _)| plan.always_cut.len()));
    assert_eq!(counts, [1, 1]);
}
