//! Checks refutations in the style of LRAT, with unit propagation as the only inference.

use super::circuit::{Clause, Cnf, Wire};
use serde::{Deserialize, Serialize};

/// A clause that follows from earlier ones. It takes the next number after them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lemma {
    pub wires: Vec<Wire>,
    /// Clauses, by number. With the wires denied, each leaves one wire open, and the last none.
    pub hints: Vec<u32>,
}

/// Whether each lemma follows, and the last is empty.
pub(super) fn refutes(cnf: Cnf, lemmas: &[Lemma]) -> bool {
    let Cnf { variables, mut clauses, .. } = cnf;
    // For each wire, the number of the last lemma in whose check it was found false.
    let mut denied_in = vec![usize::MAX; 2 * variables];
    for lemma in lemmas {
        if follows(&clauses, lemma, &mut denied_in).is_none() {
            return false;
        }
        clauses.push(lemma.wires[..].into());
    }
    lemmas.last().is_some_and(|last| last.wires.is_empty())
}

fn follows(clauses: &[Clause], lemma: &Lemma, denied_in: &mut [usize]) -> Option<()> {
    let this = clauses.len();
    for wire in &lemma.wires {
        *denied_in.get_mut(wire.0 as usize)? = this;
    }
    for hint in &lemma.hints {
        let clause = clauses.get(*hint as usize)?;
        let mut open = clause.iter().filter(|wire| denied_in[wire.0 as usize] != this);
        let Some(&unit) = open.next() else { return Some(()) };
        if open.any(|other| *other != unit) {
            return None;
        }
        denied_in[(!unit).0 as usize] = this;
    }
    None
}
