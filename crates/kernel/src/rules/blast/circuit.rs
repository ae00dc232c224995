//! Gates on single bits, and their clauses. Equal gates on equal inputs are one gate.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// No circuit takes more steps to build. A step is about one gate, or one bit of a term.
const MAX_STEPS: usize = 1 << 21;

/// Twice a variable, plus one if it is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Wire(pub u32);

pub type Clause = SmallVec<[Wire; 4]>;

impl Wire {
    pub const FALSE: Wire = Wire(0);
    pub const TRUE: Wire = Wire(1);

    #[inline]
    pub fn variable(self) -> usize {
        self.0 as usize / 2
    }

    #[inline]
    pub fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }

    #[inline]
    pub fn negated_if(self, negate: bool) -> Wire {
        Wire(self.0 ^ u32::from(negate))
    }
}

impl std::ops::Not for Wire {
    type Output = Wire;

    #[inline]
    fn not(self) -> Wire {
        self.negated_if(true)
    }
}

pub struct Cnf {
    pub variables: usize,
    pub clauses: Vec<Clause>,
    /// This many clauses at the start each help to define their first variable from earlier ones.
    pub definitions: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    And(Wire, Wire),
    Xor(Wire, Wire),
    Select(Wire, Wire, Wire),
    Majority(Wire, Wire, Wire),
}

pub(super) struct Circuit {
    variables: u32,
    clauses: Vec<Clause>,
    gates: FxHashMap<Gate, Wire>,
    steps: usize,
}

impl Circuit {
    pub fn new() -> Self {
        let clauses = vec![Clause::from_slice(&[Wire::TRUE])];
        Circuit { variables: 1, clauses, gates: FxHashMap::default(), steps: 0 }
    }

    /// Counts work before it is done.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.saturating_add(steps);
        (self.steps <= MAX_STEPS).then_some(())
    }

    pub fn finish(mut self, assertions: impl Iterator<Item = Clause>) -> Cnf {
        let definitions = self.clauses.len();
        self.clauses.extend(assertions);
        Cnf { variables: self.variables as usize, clauses: self.clauses, definitions }
    }

    pub fn free(&mut self) -> Wire {
        self.variables += 1;
        Wire(2 * (self.variables - 1))
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a.min(b), a.max(b)) {
            (Wire::TRUE, other) => other,
            (a, b) if a == Wire::FALSE || a == !b => Wire::FALSE,
            (a, b) if a == b => a,
            (a, b) => self.gate(Gate::And(a, b)),
        }
    }

    pub fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        let negate = a.is_negated() != b.is_negated();
        let [a, b] = [a.min(b), a.max(b)].map(|wire| wire.negated_if(wire.is_negated()));
        let plain = match a {
            Wire::FALSE => b,
            _ if a == b => Wire::FALSE,
            _ => self.gate(Gate::Xor(a, b)),
        };
        plain.negated_if(negate)
    }

    pub fn select(&mut self, condition: Wire, then: Wire, otherwise: Wire) -> Wire {
        match (condition, then, otherwise) {
            _ if condition.is_negated() => self.select(!condition, otherwise, then),
            _ if condition == Wire::FALSE || then == otherwise => otherwise,
            _ if then.is_negated() => !self.select(condition, !then, !otherwise),
            (_, Wire::FALSE, _) => self.and(!condition, otherwise),
            (_, _, Wire::FALSE) => self.and(condition, then),
            (_, _, Wire::TRUE) => self.or(!condition, then),
            _ => self.gate(Gate::Select(condition, then, otherwise)),
        }
    }

    pub fn majority(&mut self, mut inputs: [Wire; 3]) -> Wire {
        inputs.sort_unstable();
        match inputs {
            [a, b, c] if a == b || b == !c => a,
            [a, b, c] if a == !b || b == c => c,
            [a, b, c] if a.is_negated() => !self.majority([!a, !b, !c]),
            [Wire::FALSE, b, c] => self.and(b, c),
            [a, b, c] => self.gate(Gate::Majority(a, b, c)),
        }
    }

    fn gate(&mut self, gate: Gate) -> Wire {
        if let Some(known) = self.gates.get(&gate) {
            return *known;
        }
        let out = self.free();
        self.gates.insert(gate, out);
        let mut add = |clause: &[Wire]| self.clauses.push(clause.into());
        // Each of these says: if both inputs hold, so does the output; if both fail, so does it.
        let mut follows = |a: Wire, b: Wire| {
            add(&[out, !a, !b]);
            add(&[!out, a, b]);
        };
        match gate {
            Gate::Majority(a, b, c) => {
                [(a, b), (a, c), (b, c)].into_iter().for_each(|(a, b)| follows(a, b))
            }
            Gate::And(a, b) => {
                [&[out, !a, !b][..], &[!out, a], &[!out, b]].into_iter().for_each(add)
            }
            Gate::Xor(a, b) => self.define_selection(out, a, !b, b),
            Gate::Select(condition, then, otherwise) => {
                follows(then, otherwise);
                self.define_selection(out, condition, then, otherwise);
            }
        }
        out
    }

    fn define_selection(&mut self, out: Wire, condition: Wire, then: Wire, otherwise: Wire) {
        for (unless, chosen) in [(!condition, then), (condition, otherwise)] {
            self.clauses.push(Clause::from_slice(&[out, unless, !chosen]));
            self.clauses.push(Clause::from_slice(&[!out, unless, chosen]));
        }
    }
}
