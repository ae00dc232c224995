//! Proves clauses about bits with the kernel's `Blast` rule.

mod order;
mod search;
mod trim;

use crate::Solver;
use cycloid_kernel::{Blasted, Rule, Shape, Term, Terms, Theorem, Wire};
use dashu_int::{IBig, UBig};
use search::{Answer, search};

/// A clause to be proved from premises, whatever the bits of the frontier are.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub clause: &'a [Term],
    pub premises: &'a [Theorem],
    pub shape: Shape<'a>,
    /// About how many clauses the search may visit.
    pub steps: u64,
}

pub enum Outcome {
    Proved(Theorem),
    /// The clause fails for these values of the free terms, which they may never really take.
    Fails(Assignment),
    /// The circuit is too large, or the steps ran out.
    Unknown,
}

pub struct Assignment {
    blasted: Blasted,
    values: Vec<bool>,
}

impl Assignment {
    /// The value of a free term, if the clause or a premise has it.
    pub fn value(&self, term: Term) -> Option<IBig> {
        let mut value = UBig::ZERO;
        let is_set = |wire: &Wire| self.values[wire.variable()] != wire.is_negated();
        for (place, wire) in self.blasted.wires.get(&term)?.iter().enumerate() {
            if is_set(wire) {
                value.set_bit(place);
            }
        }
        Some(value.into())
    }
}

pub fn prove_clause(solver: &mut Solver, terms: &mut Terms, query: Query) -> Outcome {
    let premises: Vec<&[Term]> = query.premises.iter().map(|each| solver.clause(*each)).collect();
    let Some(blasted) = Blasted::new(terms, &premises, query.clause, query.shape) else {
        return Outcome::Unknown;
    };
    match search(&blasted.cnf, query.steps) {
        Answer::Refuted(refutation) => {
            let Shape { frontier, spellings } = query.shape;
            let mut operands = [query.clause, &spellings.concat()].concat();
            operands.extend(frontier.iter().filter(|term| blasted.wires.contains_key(term)));
            let spellings = spellings.iter().map(|spelling| spelling.len() as u32).collect();
            let rule = Rule::Blast { formulas: query.clause.len() as u32, spellings, refutation };
            let theorem = solver.derive(terms, rule, query.premises, &operands);
            theorem.map_or(Outcome::Unknown, Outcome::Proved)
        }
        Answer::Satisfied(values) => Outcome::Fails(Assignment { blasted, values }),
        Answer::Unknown => Outcome::Unknown,
    }
}
