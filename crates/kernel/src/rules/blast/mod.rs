//! Bit-blasting: terms become gates, gates become clauses, and a refutation of those is checked.

mod circuit;
mod refutation;
mod words;

pub use circuit::{Clause, Cnf, Wire};
pub use refutation::Lemma;

use crate::{BOOL, Op, Term, Terms};
use circuit::Circuit;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn conclude(
    terms: &mut Terms,
    premises: &[&[Term]],
    mut operands: &[Term],
    formulas: u32,
    spellings: &[u32],
    refutation: &[Lemma],
) -> Option<Vec<Term>> {
    let mut take = |count: &u32| operands.split_off(..*count as usize);
    let clause = take(&formulas)?;
    let spellings: Vec<Vec<Term>> =
        spellings.iter().map(|length| Some(take(length)?.to_vec())).collect::<Option<_>>()?;
    let blasted =
        Blasted::new(terms, premises, clause, Shape { frontier: operands, spellings: &spellings })?;
    refutation::refutes(blasted.cnf, refutation).then(|| clause.to_vec())
}

/// How terms become a circuit.
#[derive(Clone, Copy, Default)]
pub struct Shape<'a> {
    /// The bits of these are free, like those of whatever has no circuit.
    pub frontier: &'a [Term],
    /// Each is a term, and then other operands from which its operation builds it too. These are
    /// used instead, so that a flat sum or gate can share a part of itself.
    pub spellings: &'a [Vec<Term>],
}

/// Clauses that can be satisfied if some premises can hold while a clause fails.
pub struct Blasted {
    pub cnf: Cnf,
    /// The bits of each term that was reached, lowest first.
    pub wires: FxHashMap<Term, Vec<Wire>>,
}

impl Blasted {
    /// `None` if a formula or a spelling is ill formed, or if the circuit is too large.
    pub fn new(
        terms: &mut Terms,
        premises: &[&[Term]],
        clause: &[Term],
        shape: Shape,
    ) -> Option<Blasted> {
        let formulas = [&premises.concat(), clause].concat();
        if formulas.iter().any(|formula| terms.sort(*formula) != BOOL) {
            return None;
        }
        let mut spelt = FxHashMap::default();
        for spelling in shape.spellings {
            let (&term, operands) = spelling.split_first()?;
            let op = terms.op(term).clone();
            let is_flat = matches!(op, Op::Sum | Op::And | Op::Or | Op::Xor);
            if !is_flat || terms.build(&op, terms.sort(term), operands)? != term {
                return None;
            }
            spelt.insert(term, operands);
        }
        let frontier: FxHashSet<Term> = shape.frontier.iter().copied().collect();
        let (mut circuit, mut wires) = (Circuit::new(), FxHashMap::<Term, Vec<Wire>>::default());
        // Depth first, so that the numbering does not depend on the order in which terms were built.
        let mut pending: Vec<(Term, bool)> = formulas.iter().map(|term| (*term, false)).collect();
        while let Some((term, ready)) = pending.pop() {
            if wires.contains_key(&term) {
                continue;
            }
            let operands = spelt.get(&term).copied().unwrap_or(terms.operands(term));
            let is_free = frontier.contains(&term) || !has_circuit(terms, term);
            if !is_free && !ready {
                // This also ends the walk through a term that is spelt with itself.
                circuit.spend(operands.len())?;
                pending.push((term, true));
                pending.extend(operands.iter().map(|operand| (*operand, false)));
                continue;
            }
            circuit.spend(terms.width(term) as usize)?;
            let bits = if is_free {
                (0..terms.width(term)).map(|_| circuit.free()).collect()
            } else {
                let inputs: Vec<&[Wire]> = operands.iter().map(|x| &wires[x][..]).collect();
                circuit.operation(terms, term, operands, &inputs)?
            };
            wires.insert(term, bits);
        }
        let premises = premises.iter().map(|premise| premise.iter().map(|x| wires[x][0]).collect());
        let denials = clause.iter().map(|formula| Clause::from_slice(&[!wires[formula][0]]));
        let cnf = circuit.finish(premises.chain(denials));
        Some(Blasted { cnf, wires })
    }
}

/// Whether blasting can see inside a term.
pub fn has_circuit(terms: &Terms, term: Term) -> bool {
    use Op::*;
    let op = terms.op(term);
    let is_logic = matches!(op, Literal(_) | Slice { .. } | Join | And | Or | Xor | Select | Equal);
    let is_arithmetic = matches!(op, Below | Sum | Product | Quotient | ShiftLeft | ShiftRight);
    let is_bits = |term: &Term| terms.width(*term) > 0;
    (is_logic || is_arithmetic) && is_bits(&term) && terms.operands(term).iter().all(is_bits)
}
