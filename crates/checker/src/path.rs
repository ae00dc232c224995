//! The conditions under which a symbolic run is where it is, and the merging of runs that meet.

use cycloid_kernel::{Term, Terms};

/// How many branches a run may be inside at once.
const MAX_BRANCHES: usize = 4096;

/// The outcomes of the branches taken, in order. Paths that are alive together exclude each other.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(pub Vec<Term>);

impl Path {
    pub fn dead() -> Self {
        Path(vec![Term::FALSE])
    }

    pub fn is_dead(&self) -> bool {
        self.0.first() == Some(&Term::FALSE)
    }

    pub fn is_too_long(&self) -> bool {
        self.0.len() > MAX_BRANCHES
    }

    pub fn and(&self, terms: &mut Terms, condition: Term) -> Self {
        if condition == Term::FALSE || self.0.contains(&terms.not(condition)) {
            return Path::dead();
        }
        let mut longer = self.clone();
        if condition != Term::TRUE && !self.0.contains(&condition) {
            longer.0.push(condition);
        }
        longer
    }

    pub fn formula(&self, terms: &mut Terms) -> Term {
        terms.all(&self.0)
    }

    /// A formula that means this path wherever `known` holds.
    pub fn beyond(&self, terms: &mut Terms, known: &Path) -> Term {
        let rest: Vec<Term> = self.0.iter().filter(|x| !known.0.contains(x)).copied().collect();
        terms.all(&rest)
    }

    pub fn implies(&self, terms: &mut Terms, conclusion: Term) -> Term {
        let premise = self.formula(terms);
        terms.implies(premise, conclusion)
    }

    /// Drops the branch that parts this path from one that is now known not to be taken.
    pub fn forget_fork(&mut self, terms: &mut Terms, untaken: &Path) {
        if let Some((last, shared)) = untaken.0.split_last()
            && self.0.starts_with(shared)
            && self.0.get(shared.len()) == Some(&terms.not(*last))
        {
            self.0.remove(shared.len());
        }
    }
}

/// A state of a run that can be merged with another.
pub trait Merge: Sized {
    fn path(&mut self) -> &mut Path;
    /// This state where `condition` holds, and `other` elsewhere.
    fn select(self, terms: &mut Terms, condition: Term, other: Self) -> Self;
}

/// One state for all that are alive. They are merged branch by branch from the innermost out, so
/// that the order in which they arrived does not show.
pub fn merge<S: Merge>(terms: &mut Terms, mut states: Vec<S>) -> Option<S> {
    states.retain_mut(|state| !state.path().is_dead());
    let first = states.first_mut()?.path().clone();
    let shared_with =
        |state: &mut S| first.0.iter().zip(&state.path().0).take_while(|(a, b)| a == b).count();
    let depth = states.iter_mut().map(shared_with).min()?;
    let Some(&fork) = first.0.get(depth) else {
        // The others' paths imply the first's, which they also exclude.
        return states.into_iter().next();
    };
    let others = states.extract_if(.., |state| state.path().0.get(depth) != Some(&fork)).collect();
    let (mut one, mut other) = (merge(terms, states)?, merge(terms, others)?);
    let (left, right) = (one.path().0.split_off(depth), other.path().0.split_off(depth));
    let (condition, either) = if right.first() == Some(&terms.not(fork)) {
        let (then, otherwise) = (terms.all(&left[1..]), terms.all(&right[1..]));
        (fork, terms.select(fork, then, otherwise))
    } else {
        let (left, right) = (terms.all(&left), terms.all(&right));
        (left, terms.or(left, right))
    };
    let path = one.path().and(terms, either);
    let mut merged = one.select(terms, condition, other);
    *merged.path() = path;
    Some(merged)
}
