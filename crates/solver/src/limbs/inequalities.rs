//! Refutes an inequality by linear programming over monomials.
//!
//! The relaxed inequality is a first basis, and nearly always the last. The simplex method takes in
//! whichever bounds and constraints its best point breaks, and then a carry that is not a whole
//! number there is tried both ways.

use super::facts::{Combination, FactId, Reason};
use super::polynomial::{Monomial, Polynomial, Var, gcd};
use super::relaxation::Relaxed;
use super::simplex::{Row, Solution, Tableau};
use super::{Outcome, Prover};
use dashu_int::IBig;
use dashu_int::ops::Abs;
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const MAX_CUTS: usize = 40;
/// For a guess that is worth only a quick try.
const FEW_CUTS: usize = 8;
const MAX_PIVOTS: usize = 60;
pub const MAX_BRANCHING: u32 = 3;
/// A variable with more values than this is not branched on.
const MAX_BRANCHED_SPAN: u32 = 64;
/// Two to this power stands in for a missing bound. No proof can rest on it.
const ENDLESS_BITS: usize = 1 << 13;
/// What a step in fractions costs.
const FRACTION_STEPS: usize = 3;

/// A fact, and the sign with which it is taken.
pub type Cut = (FactId, IBig);

#[derive(Default)]
pub struct Program {
    tableau: Tableau,
    pub aim: FactId,
    /// The facts that may be multiplied, relaxed.
    pub factors: Vec<(FactId, Polynomial)>,
    /// Whether products are cuts too. They cost too much to try again in each branch.
    multiplies: bool,
    columns: FxHashMap<Monomial, usize>,
    slacks: FxHashMap<usize, (FactId, IBig)>,
    /// The point that the tableau is at, as far as it has been worked out.
    point: FxHashMap<Monomial, RBig>,
}

impl Prover<'_> {
    /// That a polynomial is not negative.
    pub(super) fn at_least_zero(&mut self, wanted: &Polynomial) -> Outcome<Option<FactId>> {
        let assumption = self.fact(wanted.rounded().opposite(), false, Reason::Assumed);
        let mut absurdity = super::absurdity(self.refute_inequality(assumption, self.branching))?;
        if absurdity.is_none() && self.multiplies && self.branching > 0 && !self.is_unbounded {
            // As a constraint, the denial can be a factor too.
            let before = self.case.clone();
            let outcome = self
                .constrain(assumption)
                .and_then(|()| self.refute_inequality(assumption, self.branching));
            self.case = before;
            absurdity = super::absurdity(outcome)?;
        }
        Ok(absurdity.map(|absurdity| self.denial(assumption, absurdity)))
    }

    pub(super) fn refute_inequality(&mut self, aim: FactId, depth: u32) -> Outcome {
        let (mut program, mut relaxed) = (Program::default(), self.relax(vec![(aim, IBig::ONE)])?);
        let objective = self.row(&mut program, &relaxed);
        program.tableau.aim_at(objective);
        let mut cuts = Vec::new();
        let most = if self.branching == 0 { FEW_CUTS } else { MAX_CUTS };
        let most = if self.is_unbounded && self.multiplies { 2 * most } else { most };
        program.aim = aim;
        program.multiplies = self.multiplies && depth > 0 && depth == self.branching;
        for _ in 0..most {
            let Some(broken) = self.broken(&mut program, &relaxed, &cuts)? else { break };
            let cut = self.relax(vec![broken.clone()])?;
            self.trace_polynomial("cut", &self.value(broken.0));
            let row = self.row(&mut program, &cut);
            cuts.push(cut);
            program.slacks.insert(program.tableau.constrain(row), broken);
            let solution = program.tableau.solve(MAX_PIVOTS);
            self.spend(FRACTION_STEPS * std::mem::take(&mut program.tableau.work))?;
            program.point.clear();
            relaxed = self.relax(match solution {
                Some(Solution::Optimal(factors)) => program.combination(Some(aim), &factors),
                Some(Solution::Impossible(factors)) => program.combination(None, &factors),
                None => return Ok(()),
            })?;
        }
        cuts.push(relaxed);
        match self.fraction(&mut program, &cuts, aim) {
            Some(below) if depth > 0 => self.branch(aim, below, depth - 1),
            _ => Ok(()),
        }
    }

    fn branch(&mut self, aim: FactId, side: Polynomial, depth: u32) -> Outcome {
        self.trace_polynomial("branch", &side);
        let assumption = self.fact(side, false, Reason::Assumed);
        self.either(assumption, |prover, fact| {
            prover.constrain(fact)?;
            prover.refute_inequality(aim, depth)
        })
    }

    fn end(&self, monomial: &[Var], upper: bool) -> RBig {
        let endless = || IBig::from(if upper { 1 } else { -1 }) << ENDLESS_BITS;
        self.extreme(monomial, upper).unwrap_or_else(endless).into()
    }

    fn row(&self, program: &mut Program, relaxed: &Relaxed) -> Row {
        let (Program { tableau, columns, .. }, scale) =
            (program, RBig::from(relaxed.scale.clone()));
        let entries = relaxed.total.0.iter().map(|(monomial, k)| {
            let add = || tableau.column(self.end(monomial, false), self.end(monomial, true));
            (*columns.entry(monomial.clone()).or_insert_with(add), k / &scale)
        });
        entries.collect()
    }

    fn at_point(&mut self, program: &mut Program, monomial: &Monomial) -> RBig {
        if let Some(known) = program.point.get(monomial) {
            return known.clone();
        }
        let value = match (self.replacement(monomial), program.columns.get(monomial)) {
            (Some(equation), _) => {
                let mut rest = (*self.value(equation)).clone();
                let pivot = rest.0.remove(monomial).unwrap_or(IBig::ONE);
                -self.sum_at_point(program, &rest) / pivot
            }
            (None, Some(column)) => program.tableau.value(*column),
            (None, None) => self.end(monomial, false),
        };
        program.point.insert(monomial.clone(), value.clone());
        value
    }

    pub(super) fn sum_at_point(&mut self, program: &mut Program, polynomial: &Polynomial) -> RBig {
        program.tableau.work += polynomial.0.len();
        let parts = polynomial.0.iter().map(|(monomial, k)| self.at_point(program, monomial) * k);
        parts.fold(RBig::ZERO, |sum, part| sum + part)
    }

    /// If the point breaks a fact, the sign with which that is a cut.
    pub(super) fn breach(&mut self, program: &mut Program, fact: FactId) -> Option<IBig> {
        let value = self.sum_at_point(program, &self.value(fact));
        let is_broken =
            value < RBig::ZERO || self.facts[fact].claim.is_equation && !value.is_zero();
        is_broken.then(|| -value.numerator().signum())
    }

    /// A fact that the point breaks: one that is special to this case, or else a bound that the
    /// current sum did without, or that a cut did.
    fn broken(
        &mut self,
        program: &mut Program,
        relaxed: &Relaxed,
        cuts: &[Relaxed],
    ) -> Outcome<Option<Cut>> {
        for fact in self.special_facts() {
            if let Some(sign) = self.breach(program, fact) {
                return Ok(Some((fact, sign)));
            }
        }
        let sums = [relaxed].into_iter().chain(cuts.iter().rev());
        let mut fact = None;
        for sum in sums {
            fact = self.most_harmful(program, sum).map(|fact| (fact, IBig::ONE));
            if fact.is_none() && program.multiplies && self.is_unbounded {
                fact = self.plainest_product(program, Some(&sum.total))?;
            } else if fact.is_none() && program.multiplies {
                fact = self.broken_product(program, sum)?.map(|fact| (fact, IBig::ONE));
            }
            if fact.is_some() {
                break;
            }
        }
        if fact.is_none() && program.multiplies && self.is_unbounded {
            fact = self.plainest_product(program, None)?;
        }
        self.spend(FRACTION_STEPS * std::mem::take(&mut program.tableau.work))?;
        Ok(fact)
    }

    /// The bound of a replaced monomial from whose breach a sum gains most.
    fn most_harmful(&mut self, program: &mut Program, relaxed: &Relaxed) -> Option<FactId> {
        let mut worst = (RBig::ZERO, None);
        for (monomial, amount, scale) in relaxed.replaced.iter().rev() {
            let upper = *amount > IBig::ZERO;
            let excess = self.at_point(program, monomial) - self.end(monomial, upper);
            if !excess.is_zero() && (excess > RBig::ZERO) == upper {
                worst = worst.max((excess * amount / scale, Some((monomial, upper))));
            }
        }
        worst.1.and_then(|(monomial, upper)| self.extreme_fact(monomial, upper))
    }

    /// The latest first.
    pub(super) fn special_facts(&self) -> Vec<FactId> {
        let groups = self.case.watched.iter().rev().map(|var| self.variables[*var as usize].group);
        let outputs = groups.flat_map(|group| &self.groups[group].outputs);
        let bounds = outputs.flat_map(|var| self.case.bounds[*var as usize].iter().flatten());
        bounds.map(|bound| bound.fact).chain(self.case.constraints.iter().rev().copied()).collect()
    }

    /// Whether a variable is only the carry into the next word, which deciding seldom helps.
    fn is_passed_on(&self, var: Var) -> bool {
        let &[reader] = &self.variables[var as usize].readers[..] else { return false };
        let equation =
            self.case.equations[reader].filter(|_| self.groups[reader].outputs.len() > 1);
        let is_open = self.groups[reader]
            .outputs
            .iter()
            .all(|x| self.variables[*x as usize].is_used || self.is_fixed(*x));
        is_open
            && equation
                .is_some_and(|equation| self.value(equation).coefficient(&[var]).abs().is_one())
    }

    /// Does some work with so many levels of branching.
    pub(super) fn with_branching<T>(&mut self, depth: u32, work: impl FnOnce(&mut Self) -> T) -> T {
        let usual = self.branching;
        self.branching = depth.min(usual);
        let result = work(self);
        self.branching = usual;
        result
    }

    /// That the latest small variable that is not whole at the point is at most its floor.
    fn fraction(
        &mut self,
        program: &mut Program,
        sums: &[Relaxed],
        aim: FactId,
    ) -> Option<Polynomial> {
        let monomials =
            sums.iter().flat_map(|sum| &sum.replaced).map(|x| &x.0).chain(program.columns.keys());
        let mut candidates: BTreeSet<Var> = monomials.flatten().copied().collect();
        let aim = self.value(aim);
        if aim.multiples().count() == 1 {
            candidates.retain(|var| aim.coefficient(&[*var]).is_zero());
        }
        candidates.into_iter().rev().find_map(|var| {
            self.span(var)
                .filter(|span| *span <= MAX_BRANCHED_SPAN.into() && !self.is_passed_on(var))?;
            let value = self.at_point(program, &[var][..].into());
            let floor = value.floor();
            let is_inside =
                self.bound(var, false)?.value <= floor && floor < self.bound(var, true)?.value;
            (is_inside && !value.denominator().is_one())
                .then(|| Polynomial::room(&[var], true, &floor))
        })
    }
}

impl Program {
    /// The factors as whole numbers.
    fn combination(&self, aim: Option<FactId>, factors: &Row) -> Combination {
        let denominators = factors.values().map(|k| IBig::from(k.denominator().clone()));
        let common =
            denominators.fold(IBig::ONE, |common, next| &next / gcd(&common, &next) * common);
        let cuts = factors.iter().map(|(slack, k)| {
            let (fact, sign) = &self.slacks[slack];
            (*fact, (k * &common).numerator() * sign)
        });
        cuts.chain(aim.map(|aim| (aim, common.clone()))).collect()
    }
}
