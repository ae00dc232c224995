//! The clauses of a term say what it means, and only a real refutation proves anything.

use crate::generate::Generator;
use crate::plain::evaluate;
use cycloid_kernel::{
    BOOL, Blasted, Cnf, Lemma, Op, Rule, Shape, Sort, Step, Term, Terms, Theory, Wire, has_circuit,
};
use dashu_int::ops::BitTest;

/// Gives each gate the one value that its clauses allow.
fn settle(cnf: &Cnf, values: &mut [Option<bool>]) {
    for clause in &cnf.clauses[..cnf.definitions] {
        let fails = |wire: &Wire| values[wire.variable()].unwrap() == wire.is_negated();
        if clause[1..].iter().all(fails) {
            let value = !clause[0].is_negated();
            assert_eq!(*values[clause[0].variable()].get_or_insert(value), value);
        }
    }
}

#[test]
fn circuits_compute_the_values_of_terms() {
    for seed in 0..120 {
        let Generator { mut terms, mut built, mut valuations, .. } = Generator::run(seed, 50);
        built.retain(|term| terms.width(*term) > 0);
        let formulas: Vec<Term> = built.iter().map(|term| terms.sign(*term)).collect();
        let Blasted { cnf, wires } =
            Blasted::new(&mut terms, &[], &formulas, Shape::default()).unwrap();
        for known in &mut valuations {
            let mut values = vec![None; cnf.variables];
            let mut expected = Vec::new();
            for (term, wires) in &wires {
                let number = evaluate(&terms, *term, known).number();
                for (place, wire) in wires.iter().enumerate() {
                    expected.push((wire.variable(), number.bit(place) != wire.is_negated()));
                    if !has_circuit(&terms, *term) {
                        values[wire.variable()] = Some(number.bit(place));
                    }
                }
            }
            settle(&cnf, &mut values);
            assert!(expected.iter().all(|(at, bit)| values[*at] == Some(*bit)), "seed {seed}");
        }
    }
}

fn blast(terms: &mut Terms, operands: &[Term], formulas: u32, lemmas: &[(&[u32], &[u32])]) -> bool {
    let lemma = |(wires, hints): &(&[u32], &[u32])| Lemma {
        wires: wires.iter().copied().map(Wire).collect(),
        hints: hints.to_vec(),
    };
    let rule = Rule::Blast {
        formulas,
        spellings: Vec::new(),
        refutation: lemmas.iter().map(lemma).collect(),
    };
    let step = Step { rule, premises: Vec::new(), operands: operands.to_vec() };
    Theory::default().derive(terms, &step).is_some()
}

/// `!(a & b) | a`. Its clauses are the constant, three for the gate, and two denials.
fn weakening() -> (Terms, [Term; 3], [u32; 3]) {
    let mut terms = Terms::new();
    let [a, b] = [0, 1].map(|id| terms.symbol(id, BOOL));
    let both = terms.and(a, b);
    let not_both = terms.not(both);
    let Blasted { cnf, wires } =
        Blasted::new(&mut terms, &[], &[not_both, a], Shape::default()).unwrap();
    let wanted = [!wires[&both][0], wires[&a][0]];
    let gate = cnf.clauses.iter().position(|clause| clause[..] == wanted).unwrap();
    (terms, [not_both, a, both], [4, 5, gate as u32])
}

#[test]
fn a_refutation_proves_its_clause() {
    let (mut terms, operands, hints) = weakening();
    assert!(blast(&mut terms, &operands[..2], 2, &[(&[], &hints)]));
}

#[test]
fn a_faulty_refutation_is_refused() {
    let (mut terms, operands, hints) = weakening();
    let faulty: [&[(&[u32], &[u32])]; 7] = [
        &[],
        &[(&[2], &hints)],
        &[(&[], &hints[..2])],
        &[(&[], &[hints[2], 4, 5])],
        &[(&[], &[6])],
        &[(&[u32::MAX], &hints), (&[], &hints)],
        &[(&[2], &[]), (&[], &hints)],
    ];
    for lemmas in faulty {
        assert!(!blast(&mut terms, &operands[..2], 2, lemmas), "{lemmas:?}");
    }
}

#[test]
fn a_refutation_proves_no_other_clause() {
    let (mut terms, [not_both, a, both], hints) = weakening();
    let (not_a, word) = (terms.not(a), terms.symbol(2, Sort::Bits(8)));
    for (operands, formulas) in
        [(&[not_both, not_a][..], 2), (&[not_both, a, both], 2), (&[not_both, a], 3), (&[word], 1)]
    {
        assert!(!blast(&mut terms, operands, formulas, &[(&[], &hints)]));
    }
}

#[test]
fn a_huge_circuit_is_refused() {
    for (op, width) in [
        (Op::Product, 1 << 12),
        (Op::Quotient, 1 << 12),
        (Op::ShiftLeft, 1 << 12),
        (Op::Product, 1 << 26),
    ] {
        let mut terms = Terms::new();
        let operands = [0, 1].map(|id| terms.symbol(id, Sort::Bits(width)));
        let result = terms.build(&op, Sort::Bits(width), &operands).unwrap();
        let formula = terms.sign(result);
        assert!(Blasted::new(&mut terms, &[], &[formula], Shape::default()).is_none());
    }
}

#[test]
fn a_spelling_must_build_its_term() {
    let mut terms = Terms::new();
    let [a, b, c] = [0, 1, 2].map(|id| terms.symbol(id, Sort::Bits(8)));
    let ([zero, one], partial) = ([0, 1].map(|value| terms.bits(8, value)), terms.add(a, b));
    let total = terms.add(partial, c);
    let formula = terms.sign(total);
    let mut reaches_partial = |spelling: &[Term]| {
        let shape = Shape { frontier: &[], spellings: &[[&[total], spelling].concat()] };
        Some(Blasted::new(&mut terms, &[], &[formula], shape)?.wires.contains_key(&partial))
    };
    assert_eq!(reaches_partial(&[zero, one, partial, one, c]), Some(true));
    assert_eq!(reaches_partial(&[one, one, partial, one, c]), None);
    for ill_formed in [&[][..], &[zero, one], &[zero, one, formula], &[zero, one, total]] {
        assert_eq!(reaches_partial(ill_formed), None);
    }
}
