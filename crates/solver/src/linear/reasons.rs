//! Why each row holds, and how a contradiction becomes steps for the kernel.

use super::row::Row;
use dashu_int::IBig;
use dashu_int::ops::Gcd;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ReasonId(u32);

/// A reason names only earlier ones.
pub enum Reason {
    Given(usize),
    /// The equation defines a new variable, so in the given ones it says that zero is zero.
    Renaming,
    Sum(Vec<(ReasonId, IBig)>),
    /// Divided exactly.
    Divided(ReasonId, IBig),
    /// Divided by the common factor, with the constant rounded down.
    Rounded(ReasonId),
    /// An equation, from its row and the opposite one.
    Squeezed(ReasonId, ReasonId),
}

/// A row that is zero, or is not negative.
#[derive(Clone, Debug)]
pub struct Constraint {
    pub row: Row,
    pub reason: ReasonId,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Given(usize),
    /// The rounded result of an earlier combination.
    Cut(usize),
}

/// Sums of multiples of sources. The last is a negative constant.
pub type Certificate = Vec<Vec<(Source, IBig)>>;

#[derive(Default)]
pub struct Reasons(Vec<Reason>);

impl Reasons {
    pub fn add(&mut self, reason: Reason) -> ReasonId {
        self.0.push(reason);
        ReasonId(self.0.len() as u32 - 1)
    }

    /// Divides a constraint by its common factor. Unless that is exact, it must be an inequality.
    pub fn tighten(&mut self, constraint: &mut Constraint) {
        let common = constraint.row.common_factor();
        if common > IBig::ONE {
            let exact = (&constraint.row.constant % &common).is_zero();
            constraint.row.divide(&common);
            let of = constraint.reason;
            constraint.reason =
                self.add(if exact { Reason::Divided(of, common) } else { Reason::Rounded(of) });
        }
    }

    pub fn certificate(&self, contradiction: ReasonId) -> Certificate {
        let (mut combinations, mut pending) = (BTreeMap::new(), vec![contradiction]);
        while let Some(reason) = pending.pop() {
            combinations.entry(reason).or_insert_with(|| {
                let leaves = self.flatten(reason);
                pending.extend(leaves.iter().filter_map(|(leaf, _)| match self.get(*leaf) {
                    Reason::Rounded(of) => Some(*of),
                    _ => None,
                }));
                leaves
            });
        }
        let places: FxHashMap<ReasonId, usize> = combinations.keys().copied().zip(0..).collect();
        let source = |(leaf, factor): (ReasonId, IBig)| match self.get(leaf) {
            Reason::Given(index) => (Source::Given(*index), factor),
            Reason::Rounded(of) => (Source::Cut(places[of]), factor),
            _ => unreachable!("flattening leaves nothing else"),
        };
        combinations.into_values().map(|leaves| leaves.into_iter().map(source).collect()).collect()
    }

    fn get(&self, reason: ReasonId) -> &Reason {
        &self.0[reason.0 as usize]
    }

    /// A positive multiple of a row, as a sum of given and rounded ones.
    fn flatten(&self, root: ReasonId) -> Vec<(ReasonId, IBig)> {
        let mut weights = BTreeMap::from([(root, IBig::ONE)]);
        let mut leaves: Vec<(ReasonId, IBig)> = Vec::new();
        while let Some((reason, weight)) = weights.pop_last() {
            match self.get(reason) {
                _ if weight.is_zero() => {}
                Reason::Renaming => {}
                Reason::Given(_) | Reason::Rounded(_) => leaves.push((reason, weight)),
                Reason::Sum(parts) => {
                    for (part, factor) in parts {
                        *weights.entry(*part).or_default() += factor * &weight;
                    }
                }
                Reason::Divided(of, divisor) => {
                    let shared = IBig::from((&weight).gcd(divisor));
                    let scale = divisor / &shared;
                    let all = weights.values_mut().chain(leaves.iter_mut().map(|(_, k)| k));
                    all.for_each(|other| *other *= &scale);
                    *weights.entry(*of).or_default() += weight / shared;
                }
                Reason::Squeezed(row, _) if weight > IBig::ZERO => {
                    *weights.entry(*row).or_default() += weight;
                }
                Reason::Squeezed(_, opposite) => *weights.entry(*opposite).or_default() -= weight,
            }
        }
        leaves
    }
}
