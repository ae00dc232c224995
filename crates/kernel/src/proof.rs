//! Proofs as they are stored, and their replay.

use crate::{Op, Sort, Step, Term, Terms, Theory};
use serde::{Deserialize, Serialize};

/// A place in a [`TermTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredTerm(pub u32);

/// Any term will do as a hint, so nothing rests on a fingerprint naming the one that was meant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TermEntry {
    /// A term that stating the claims has built, by its fingerprint.
    Known([u8; 8]),
    Built {
        op: Op,
        sort: Sort,
        operands: Vec<StoredTerm>,
    },
}

/// Terms, each made of earlier ones.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TermTable(pub Vec<TermEntry>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Proof {
    pub terms: TermTable,
    pub steps: Vec<Step<StoredTerm>>,
}

/// The terms of a table, but for those that are unknown or ill formed.
pub struct LoadedTerms(Vec<Option<Term>>);

impl LoadedTerms {
    pub fn get(&self, stored: StoredTerm) -> Option<Term> {
        *self.0.get(stored.0 as usize)?
    }

    fn get_all(&self, stored: &[StoredTerm]) -> Option<Vec<Term>> {
        stored.iter().map(|each| self.get(*each)).collect()
    }
}

impl TermTable {
    pub fn load(&self, terms: &mut Terms) -> LoadedTerms {
        let mut loaded = LoadedTerms(Vec::new());
        for entry in &self.0 {
            loaded.0.push(match entry {
                TermEntry::Known(name) => terms.with_fingerprint(u64::from_le_bytes(*name)),
                TermEntry::Built { op, sort, operands } => {
                    loaded.get_all(operands).and_then(|operands| terms.build(op, *sort, &operands))
                }
            });
        }
        loaded
    }
}

impl Proof {
    /// What the steps prove. One that does not follow proves nothing.
    pub fn replay(&self, terms: &mut Terms) -> Theory {
        let loaded = self.terms.load(terms);
        let mut theory = Theory::default();
        for Step { rule, premises, operands } in &self.steps {
            let derived = loaded.get_all(operands).and_then(|operands| {
                let step = Step { rule: rule.clone(), premises: premises.clone(), operands };
                theory.derive(terms, &step)
            });
            if derived.is_none() {
                theory.skip();
            }
        }
        theory
    }
}
