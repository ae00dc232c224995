//! Clauses, the trail of formulas that are taken to hold, and learning from conflicts.

use super::proof::Warrant;
use cycloid_kernel::{Term, Terms};
use rustc_hash::FxHashMap;
use std::ops::Not;

/// A formula. Its negation differs in the lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Literal(u32);

impl Literal {
    fn index(self) -> usize {
        self.0 as usize
    }

    fn atom(self) -> usize {
        self.index() / 2
    }
}

impl Not for Literal {
    type Output = Literal;

    fn not(self) -> Literal {
        Literal(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClauseId(usize);

pub struct Clause {
    pub literals: Vec<Literal>,
    pub warrant: Warrant,
}

/// When a decision must be made to satisfy a clause. Atoms that no clause needs stay open, so
/// that arithmetic sees only what matters.
#[derive(Clone, Copy)]
pub enum Need {
    Never,
    Always,
    When(Literal),
}

#[derive(Clone, Copy)]
struct Assignment {
    literal: Literal,
    level: usize,
    reason: Option<ClauseId>,
}

#[derive(Default)]
pub struct Clauses {
    literals: FxHashMap<Term, Literal>,
    /// By literal.
    formulas: Vec<Term>,
    occurrences: Vec<Vec<ClauseId>>,
    /// By atom.
    assignments: Vec<Option<Assignment>>,
    clauses: Vec<Clause>,
    needs: Vec<(ClauseId, Need)>,
    /// Added, and not yet compared with the trail.
    unchecked: Vec<ClauseId>,
    pub trail: Vec<Literal>,
    /// Where on the trail each decision is. The assumptions come before the first.
    decisions: Vec<usize>,
    propagated: usize,
}

impl Clauses {
    pub fn literal(&mut self, terms: &mut Terms, formula: Term) -> Literal {
        *self.literals.get(&formula).copied().get_or_insert_with(|| {
            let literal = Literal(self.formulas.len() as u32);
            let negation = terms.not(formula);
            self.literals.extend([(formula, literal), (negation, !literal)]);
            self.formulas.extend([formula, negation]);
            self.occurrences.extend([Vec::new(), Vec::new()]);
            self.assignments.push(None);
            literal
        })
    }

    pub fn formula(&self, literal: Literal) -> Term {
        self.formulas[literal.index()]
    }

    pub fn value(&self, literal: Literal) -> Option<bool> {
        Some(self.assignments[literal.atom()]?.literal == literal)
    }

    pub fn truth(&self, formula: Term) -> Option<bool> {
        self.value(*self.literals.get(&formula)?)
    }

    /// The formulas on the trail.
    pub fn held(&self) -> Vec<Term> {
        self.trail.iter().map(|literal| self.formula(*literal)).collect()
    }

    /// How many formulas at the start of the trail rest on no decision.
    pub fn certain_count(&self) -> usize {
        self.decisions.first().copied().unwrap_or(self.trail.len())
    }

    pub fn get(&self, clause: ClauseId) -> &Clause {
        &self.clauses[clause.0]
    }

    pub fn count(&self) -> usize {
        self.clauses.len()
    }

    pub fn add(&mut self, literals: Vec<Literal>, warrant: Warrant, need: Need) {
        let id = ClauseId(self.clauses.len());
        literals.iter().for_each(|literal| self.occurrences[literal.index()].push(id));
        self.clauses.push(Clause { literals, warrant });
        self.unchecked.push(id);
        if !matches!(need, Need::Never) {
            self.needs.push((id, need));
        }
    }

    /// Takes back all decisions, and holds a literal unless its negation is held already.
    pub fn assume(&mut self, literal: Literal) -> bool {
        self.backtrack(0);
        if self.value(literal).is_none() {
            self.assign(literal, None);
        }
        self.value(literal) == Some(true)
    }

    pub fn decide(&mut self, literal: Literal) {
        self.decisions.push(self.trail.len());
        self.assign(literal, None);
    }

    fn assign(&mut self, literal: Literal, reason: Option<ClauseId>) {
        let level = self.decisions.len();
        self.assignments[literal.atom()] = Some(Assignment { literal, level, reason });
        self.trail.push(literal);
    }

    fn backtrack(&mut self, level: usize) {
        let Some(&length) = self.decisions.get(level) else { return };
        self.decisions.truncate(level);
        self.propagated = self.propagated.min(length);
        for literal in self.trail.drain(length..) {
            self.assignments[literal.atom()] = None;
        }
    }

    /// The next literal whose consequences have not been drawn, or a clause that fails.
    pub fn propagate(&mut self) -> Result<Option<Literal>, ClauseId> {
        while let Some(clause) = self.unchecked.pop() {
            self.check(clause)?;
        }
        let Some(&literal) = self.trail.get(self.propagated) else { return Ok(None) };
        for place in 0..self.occurrences[(!literal).index()].len() {
            self.check(self.occurrences[(!literal).index()][place])?;
        }
        self.propagated += 1;
        Ok(Some(literal))
    }

    fn check(&mut self, clause: ClauseId) -> Result<(), ClauseId> {
        let literals = self.get(clause).literals.iter().copied();
        let mut possible = literals.filter(|literal| self.value(*literal) != Some(false));
        match (possible.next(), possible.next()) {
            (None, _) => return Err(clause),
            (Some(only), None) if self.value(only).is_none() => self.assign(only, Some(clause)),
            _ => {}
        }
        Ok(())
    }

    /// The open literals of the first clause that is needed and does not hold yet. If it has fewer
    /// than two, propagation will settle it.
    pub fn choices(&mut self) -> Option<Vec<Literal>> {
        let holds = |literal: &Literal| self.value(*literal) == Some(true);
        let &(clause, _) = self.needs.iter().find(|(clause, need)| {
            !matches!(need, Need::When(trigger) if !holds(trigger))
                && !self.get(*clause).literals.iter().any(holds)
        })?;
        self.unchecked.push(clause);
        let literals = self.get(clause).literals.iter().copied();
        Some(literals.filter(|literal| self.value(*literal).is_none()).collect())
    }

    /// Learns from a clause that fails, and goes back to where that tells something new.
    /// False if it fails under the assumptions alone.
    pub fn learn(&mut self, conflict: ClauseId) -> bool {
        let failed = self.get(conflict).literals.clone();
        let top = failed.iter().map(|literal| self.level(*literal)).max().unwrap_or(0);
        if top == 0 {
            return false;
        }
        self.backtrack(top);
        let (learned, mut premises) = self.explain(&failed, top);
        let lower = learned.iter().map(|literal| self.level(*literal)).filter(|level| *level < top);
        self.backtrack(lower.max().unwrap_or(0));
        premises.push(conflict);
        if premises.len() > 1 {
            self.add(learned, Warrant::Resolved(premises), Need::Never);
        } else {
            self.unchecked.push(conflict);
        }
        true
    }

    fn level(&self, literal: Literal) -> usize {
        self.assignments[literal.atom()].map_or(0, |assignment| assignment.level)
    }

    /// Replaces false literals of a level by their reasons until one is left, or at level zero
    /// until only denied assumptions are. Also gives those reasons, in the trail's order.
    pub fn explain(&self, failed: &[Literal], level: usize) -> (Vec<Literal>, Vec<ClauseId>) {
        let mut seen = vec![false; self.assignments.len()];
        let mark = |literals: &[Literal], seen: &mut [bool]| {
            let new = literals.iter().filter(|x| !std::mem::replace(&mut seen[x.atom()], true));
            new.filter(|literal| self.level(**literal) == level).count()
        };
        let mut open = mark(failed, &mut seen);
        let (mut learned, mut premises) = (Vec::new(), Vec::new());
        for &literal in self.trail.iter().rev() {
            let Some(assignment) = self.assignments[literal.atom()] else { continue };
            match assignment.reason {
                _ if !seen[literal.atom()] => {}
                Some(reason) if assignment.level == level && (open > 1 || level == 0) => {
                    open += mark(&self.get(reason).literals, &mut seen);
                    open -= 1;
                    premises.push(reason);
                }
                _ => learned.push(!literal),
            }
        }
        premises.reverse();
        (learned, premises)
    }
}
