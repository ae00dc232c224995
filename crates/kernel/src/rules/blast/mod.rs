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
    terms: &Terms,
    premises: &[&[Term]],
    operands: &[Term],
    formulas: u32,
    refutation: &[Lemma],
) -> Option<Vec<Term>> {
    let (clause, frontier) = operands.split_at_checked(formulas as usize)?;
    let blasted = Blasted::new(terms, premises, clause, frontier)?;
    refutation::refutes(blasted.cnf, refutation).then(|| clause.to_vec())
}

/// Clauses that can be satisfied if some premises can hold while a clause fails.
pub struct Blasted {
    pub cnf: Cnf,
    /// The bits of each term that was reached, lowest first.
    pub wires: FxHashMap<Term, Vec<Wire>>,
}

impl Blasted {
    /// The bits of the `frontier`, and of what has no circuit, are free. `None` if a formula is
    /// not one, or if the circuit is too large.
    pub fn new(
        terms: &Terms,
        premises: &[&[Term]],
        clause: &[Term],
        frontier: &[Term],
    ) -> Option<Blasted> {
        let formulas = [&premises.concat(), clause].concat();
        if formulas.iter().any(|formula| terms.sort(*formula) != BOOL) {
            return None;
        }
        let frontier: FxHashSet<Term> = frontier.iter().copied().collect();
        let (mut circuit, mut wires) = (Circuit::new(), FxHashMap::<Term, Vec<Wire>>::default());
        // Depth first, so that the numbering does not depend on the order in which terms were built.
        let mut pending: Vec<(Term, bool)> = formulas.iter().map(|term| (*term, false)).collect();
        while let Some((term, ready)) = pending.pop() {
            if wires.contains_key(&term) {
                continue;
            }
            let is_free = frontier.contains(&term) || !has_circuit(terms, term);
            if !is_free && !ready {
                pending.push((term, true));
                pending.extend(terms.operands(term).iter().map(|operand| (*operand, false)));
                continue;
            }
            circuit.spend(terms.width(term) as usize)?;
            let bits = if is_free {
                (0..terms.width(term)).map(|_| circuit.free()).collect()
            } else {
                let inputs: Vec<&[Wire]> =
                    terms.operands(term).iter().map(|x| &wires[x][..]).collect();
                circuit.operation(terms, term, &inputs)?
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
    let is_bits = |term: &Term| terms.width(*term) > 0;
    is_bits(&term)
        && terms.operands(term).iter().all(is_bits)
        && match terms.op(term) {
            Literal(_) | Slice { .. } | Join | And | Or | Xor | Select | Equal | Below => true,
            Sum | Product | Quotient | ShiftLeft | ShiftRight => true,
            _ => false,
        }
}
