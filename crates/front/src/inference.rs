//! Type inference by repeated passes.
//!
//! Types depend on constants and constants on types, so one pass does both. Where it meets a type
//! that is not known yet it carries on with a placeholder, and its output is thrown away. What it
//! learns is kept for the next pass, and the first that needs no placeholder is the one that counts.

use crate::failure::{Failure, pending};
use crate::types::{Length, Ty};
use cycloid_ir::Span;
use rustc_hash::FxHashMap;

/// What is known of a type that is not decided. When two meet, the later kind wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Undecided {
    Anything,
    /// A number: a `usize` unless its uses say otherwise.
    Number,
    /// A number: an `int` unless its uses say otherwise.
    Unbounded,
    /// A number that is kept in memory, which a contract's `int`s do not sway.
    Stored,
}

/// One copy of some source: an iteration of an unrolled loop, or a struct's invariant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CopyId(usize);

#[derive(Default)]
pub struct Inference {
    variables: Vec<Result<Ty, Undecided>>,
    by_site: FxHashMap<(CopyId, Span, usize), usize>,
    copies: FxHashMap<(CopyId, Span, usize), CopyId>,
    /// Loops and `let`s that must give constants, each with the use that needs one.
    pub forced: FxHashMap<Span, Span>,
    pub pass: Pass,
}

#[derive(Default)]
pub struct Pass {
    /// Whether a placeholder was needed.
    pub is_provisional: bool,
    pub learned: bool,
    /// The variables that were undecided when they were met.
    open: Vec<(Ty, Span)>,
    /// The best error that was passed over, and how many variables were open before the first.
    skipped: Option<(Failure, usize)>,
}

impl Inference {
    pub fn copy(&mut self, parent: CopyId, site: Span, number: usize) -> CopyId {
        let next = CopyId(self.copies.len() + 1);
        *self.copies.entry((parent, site, number)).or_insert(next)
    }

    /// The type that belongs to a site, as far as it is known.
    pub fn at(&mut self, site: (CopyId, Span, usize), kind: Undecided) -> Ty {
        let index = *self.by_site.entry(site).or_insert_with(|| {
            self.variables.push(Err(kind));
            self.variables.len() - 1
        });
        let ty = self.resolve(&Ty::Variable(index));
        if !ty.is_complete() {
            self.pass.is_provisional = true;
            self.pass.open.push((ty.clone(), site.1));
        }
        ty
    }

    pub fn resolve(&self, ty: &Ty) -> Ty {
        match ty {
            Ty::Variable(index) => match &self.variables[*index] {
                Ok(known) => self.resolve(known),
                Err(_) => ty.clone(),
            },
            other => other.map(&mut |inner| self.resolve(inner)),
        }
    }

    pub fn undecided(&self, ty: &Ty) -> Option<Undecided> {
        match self.resolve(ty) {
            Ty::Variable(index) => self.variables[index].clone().err(),
            Ty::Any => Some(Undecided::Anything),
            _ => None,
        }
    }

    /// If the type is an undecided number of a lower kind, gives it this one.
    pub fn lean(&mut self, ty: &Ty, kind: Undecided) {
        if let Ty::Variable(index) = self.resolve(ty)
            && let Err(old) = &mut self.variables[index]
            && (Undecided::Number..kind).contains(old)
        {
            *old = kind;
        }
    }

    /// Makes two types the same, if they can be. Only fixed lengths are compared.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let (a, b) = (self.resolve(a), self.resolve(b));
        match (a.bare(), b.bare()) {
            (Ty::Any, _) | (_, Ty::Any) => true,
            (Ty::Never, Ty::Variable(_)) | (Ty::Variable(_), Ty::Never) => true,
            (Ty::Variable(x), Ty::Variable(y)) => {
                // The later one points at the earlier, which keeps chains short.
                x == y || self.bind(*x.max(y), &Ty::Variable(*x.min(y)))
            }
            (Ty::Variable(index), other) | (other, Ty::Variable(index)) => self.bind(*index, other),
            (Ty::Vector(x, m), Ty::Vector(y, n)) => m == n && self.unify(x, y),
            (Ty::Vector(x, m), Ty::Element(field)) | (Ty::Element(field), Ty::Vector(x, m)) => {
                field.lanes == Some(*m)
                    && self.unify(x, &Ty::Element(field.with_lanes(None).into()))
            }
            (Ty::Array(x, m), Ty::Array(y, n)) => {
                !matches!((m, n), (Length::Fixed(m), Length::Fixed(n)) if m != n)
                    && self.unify(x, y)
            }
            (Ty::Tuple(xs), Ty::Tuple(ys)) => {
                xs.len() == ys.len() && xs.iter().zip(ys.iter()).all(|(x, y)| self.unify(x, y))
            }
            (a, b) => a == b,
        }
    }

    fn bind(&mut self, index: usize, ty: &Ty) -> bool {
        let Err(kind) = self.variables[index] else { return false };
        let is_number =
            ty.is_integer() || matches!(ty, Ty::Vector(..) | Ty::Element(_) | Ty::Variable(_));
        if (kind != Undecided::Anything && !is_number)
            || ty.contains(&|t| *t == Ty::Variable(index))
        {
            return false;
        }
        if let Ty::Variable(other) = ty
            && let Err(other) = &mut self.variables[*other]
        {
            *other = kind.max(*other);
        }
        // A run-time length would mean nothing in the next pass.
        if !ty.is_vague() {
            self.variables[index] = Ok(ty.unlabelled());
            self.pass.learned = true;
        }
        true
    }

    /// Notes an error that a placeholder may have caused.
    pub fn skip(&mut self, failure: Failure) {
        self.pass.is_provisional = true;
        match &mut self.pass.skipped {
            Some((best, _)) if best.is_pending && !failure.is_pending => *best = failure,
            Some(_) => {}
            None => self.pass.skipped = Some((failure, self.pass.open.len())),
        }
    }

    /// After a provisional pass: prepares the next, or says why another would not help.
    pub fn prepare_next_pass(&mut self, whole: Span) -> Result<(), Failure> {
        let Pass { learned, open, skipped, .. } = std::mem::take(&mut self.pass);
        // What follows a skipped statement may yet be decided by it, so it waits its turn.
        let (earlier, later) = open.split_at(skipped.as_ref().map_or(open.len(), |(_, n)| *n));
        if learned || self.apply_defaults(earlier) || self.apply_defaults(later) {
            return Ok(());
        }
        let unknown = open.iter().find(|(ty, _)| !self.resolve(ty).is_complete());
        Err(match (skipped, unknown) {
            (Some((failure, _)), _) if !failure.is_pending => failure,
            (_, Some((_, span))) => pending(*span),
            (skipped, None) => skipped.map_or(pending(whole), |(failure, _)| failure),
        })
    }

    fn apply_defaults(&mut self, open: &[(Ty, Span)]) -> bool {
        let mut applied = false;
        for (ty, _) in open {
            applied |= match self.undecided(ty) {
                Some(Undecided::Number | Undecided::Stored) => self.unify(ty, &Ty::Usize),
                Some(Undecided::Unbounded) => self.unify(ty, &Ty::Int),
                _ => false,
            };
        }
        self.pass.learned = false;
        applied
    }
}
