//! Whatever form the normaliser chooses, the value stays the same.

use crate::generate::Generator;
use crate::plain::evaluate;
use cycloid_kernel::{BOOL, INDEX, MAX_BITS, Op, Rule, Sort, Step, Term, Terms, Theory, rewritten};

#[test]
fn constructors_keep_their_meaning() {
    for seed in 0..400 {
        assert!(Generator::run(seed, 100).built.len() > 50);
    }
}

/// A stored proof describes its terms by their parts, and must get the same terms back.
#[test]
fn building_a_term_from_its_parts_gives_the_same_term() {
    for seed in 0..400 {
        let Generator { mut terms, built, .. } = Generator::run(seed, 100);
        for term in terms.subterms(&built, |_| true) {
            let (op, operands) = (terms.op(term).clone(), terms.operands(term).to_vec());
            let again = terms.build(&op, terms.sort(term), &operands);
            assert_eq!(again, Some(term), "seed {seed}: {op:?} of {operands:?}");
        }
    }
}

#[test]
fn substitution_is_evaluation_with_another_value() {
    for seed in 0..150 {
        let mut generator = Generator::run(seed, 60);
        let symbol = generator.random.choice(generator.symbols.clone()).unwrap();
        let value = generator.pick(generator.terms.sort(symbol));
        let Generator { mut terms, built, symbols, mut valuations, .. } = generator;
        let before = &mut valuations[0];
        let mut after = before.clone();
        after.retain(|term, _| symbols.contains(term));
        after.insert(symbol, evaluate(&terms, value, before));
        for term in built {
            let result = terms.substitute(term, &[(symbol, value)]);
            let expected = evaluate(&terms, term, &mut after).observed();
            assert_eq!(evaluate(&terms, result, before).observed(), expected, "seed {seed}");
            if terms.sort(term) == BOOL {
                let forall = terms.forall(symbol, term).unwrap();
                let instance = terms.instance(forall, value).unwrap_or(forall);
                assert_eq!(evaluate(&terms, instance, before).observed(), expected, "seed {seed}");
            }
        }
    }
}

#[test]
fn any_description_is_built_or_refused() {
    use Op::*;
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..60 {
        let Generator { mut terms, mut built, mut random, .. } = Generator::run(seed, 40);
        for _ in 0..3000 {
            let operands: Vec<Term> =
                (0..random.usize(0..5)).map(|_| *random.choice(&built).unwrap()).collect();
            let like = terms.sort(*operands.last().unwrap_or(&Term::TRUE));
            let sorts = [
                like,
                like,
                BOOL,
                Sort::Int,
                Sort::Bytes,
                Sort::Bits(8),
                Sort::Bits(0),
                Sort::Bits(MAX_BITS + 1),
            ];
            let [sort, over] = [(); 2].map(|()| random.choice(sorts).unwrap());
            let (low, level) = (
                random.choice([0, 1, 64, u32::MAX]).unwrap(),
                random.choice([0, 1, 63, 64]).unwrap(),
            );
            let ops = [
                Literal((-1).into()),
                Symbol(low),
                Slice { low },
                Join,
                And,
                Or,
                Xor,
                Select,
                Sum,
                Product,
                Quotient,
                ShiftLeft,
                ShiftRight,
                Equal,
                Below,
                NonNegative,
                Unsigned,
                Wrap,
                Array,
                Prefix,
                Byte,
                Write,
                Apply(low),
                Bound(level),
                Forall { level, over },
                Witness,
            ];
            let Some(term) = terms.build(random.choice(&ops).unwrap(), sort, &operands) else {
                refused += 1;
                continue;
            };
            assert_eq!(terms.sort(term), sort);
            accepted += 1;
            if terms.subterms(&[term], |_| true).len() < 30 {
                built.push(term);
            }
        }
    }
    assert!(accepted > 1000 && refused > 1000);
}

#[test]
fn a_bound_variable_has_its_quantifiers_sort() {
    let mut terms = Terms::new();
    let body = terms.build(&Op::Bound(1), BOOL, &[]).unwrap();
    assert!(terms.build(&Op::Forall { level: 1, over: BOOL }, BOOL, &[body]).is_some());
    assert!(terms.build(&Op::Forall { level: 1, over: Sort::Int }, BOOL, &[body]).is_none());
}

/// Both formulas are false, and so equal, but one fails only for 2 and the other only for 3.
#[test]
fn rewriting_does_not_equate_the_witnesses_of_equal_formulas() {
    let mut terms = Terms::new();
    let symbol = terms.symbol(0, Sort::Bits(8));
    let [first, second] = [2, 3].map(|value| {
        let value = terms.bits(8, value);
        let same = terms.equal(symbol, value);
        let body = terms.not(same);
        terms.forall(symbol, body).unwrap()
    });
    let witness = terms.witness(first).unwrap();
    assert_eq!(rewritten(&mut terms, witness, &[(first, second)].into_iter().collect()), witness);
}

#[test]
fn a_witness_depends_on_no_bound_variable() {
    let mut terms = Terms::new();
    let [inner, outer] = [1, 2].map(|level| terms.build(&Op::Bound(level), BOOL, &[]).unwrap());
    let body = terms.or(inner, outer);
    let open = terms.build(&Op::Forall { level: 1, over: BOOL }, BOOL, &[body]).unwrap();
    assert!(terms.build(&Op::Witness, BOOL, &[open]).is_none());
}

#[test]
fn only_a_product_of_even_width_has_halves() {
    let mut accepted = 0;
    for seed in 0..60 {
        let Generator { mut terms, built, mut valuations, .. } = Generator::run(seed, 60);
        for term in built {
            let (mut theory, width) = (Theory::default(), terms.width(term));
            let step = Step { rule: Rule::Halves, premises: Vec::new(), operands: vec![term] };
            let theorem = theory.derive(&mut terms, &step);
            assert_eq!(
                theorem.is_some(),
                *terms.op(term) == Op::Product && width > 0 && width % 2 == 0
            );
            for formula in theorem.iter().map(|theorem| theory.clause(*theorem)[0]) {
                assert!(
                    valuations
                        .iter_mut()
                        .all(|known| evaluate(&terms, formula, known).number().is_one())
                );
                accepted += 1;
            }
        }
    }
    assert!(accepted > 10);
}

#[test]
fn a_gate_is_built_from_its_parts_whichever_of_them_could_combine() {
    for first in 0..8 {
        let mut terms = Terms::new();
        let (bit, word) = (terms.symbol(first, BOOL), terms.symbol(first + 1, Sort::Bits(8)));
        let (mask, constant) = (terms.mask(bit, 8), terms.bits(8, 0x5a));
        let partial = terms.xor(mask, word);
        let gate = terms.xor(partial, constant);
        let mut operands = terms.operands(gate).to_vec();
        operands.reverse();
        assert_eq!(terms.build(&Op::Xor, Sort::Bits(8), &operands), Some(gate));
    }
}

#[test]
fn a_quantifier_that_loses_its_variable_keeps_its_own_witness() {
    let terms = &mut Terms::new();
    let [x, y, flag] = [(0, INDEX), (1, INDEX), (2, BOOL)].map(|(id, sort)| terms.symbol(id, sort));
    let (x_is_zero, y_is_zero) = (terms.is_zero(x), terms.is_zero(y));
    let inner = terms.forall(y, y_is_zero).unwrap();
    let vanishing = terms.and(flag, x_is_zero);
    let body = terms.or(inner, vanishing);
    let outer = terms.forall(x, body).unwrap();
    let witness = terms.witness(outer).unwrap();
    assert_ne!(Some(terms.substitute(witness, &[(flag, Term::FALSE)])), terms.witness(inner));
}

#[test]
fn a_small_table_cannot_ask_for_a_vast_number() {
    let terms = &mut Terms::new();
    let two = terms.int(2);
    let squares =
        std::iter::successors(Some(two), |x| terms.build(&Op::Product, Sort::Int, &[*x, *x]));
    assert!(squares.take(40).count() < 25);
}
