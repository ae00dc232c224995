//! What the search knows, and why. The kernel sees only the facts that the proof ends up using.

use super::Prover;
use super::polynomial::{Monomial, Polynomial, Var};
use cycloid_kernel::{Linear, Rule, Sort, Term, Theorem, comparison};
use dashu_int::IBig;
use rustc_hash::FxHashSet;
use std::rc::Rc;

pub type FactId = usize;

/// Facts, each with a factor.
pub type Combination = Vec<(FactId, IBig)>;

/// That a polynomial is zero, or else that it is not negative.
#[derive(Clone)]
pub struct Claim {
    pub value: Rc<Polynomial>,
    pub is_equation: bool,
}

pub struct Fact {
    pub claim: Claim,
    /// How the kernel spells it, if that is known yet. A gate has this and an empty claim.
    pub formula: Option<Term>,
    pub reason: Reason,
}

#[derive(Clone)]
pub enum Reason {
    Assumed,
    /// What is left of a rule's clause, given these facts.
    Rule(Rule, Vec<Term>, Vec<FactId>),
    /// The facts add up to a negative number.
    Absurd(Combination),
    Denial {
        assumption: FactId,
        absurdity: FactId,
    },
    Product(FactId, FactId),
    Scaled(FactId, Monomial),
    /// The polynomial and its negation are both at least zero.
    Squeezed([FactId; 2]),
    /// See [`Rule::Multiple`]. The bounds keep the polynomial within the modulus.
    Multiple {
        modulus: IBig,
        scale: IBig,
        equations: Combination,
        bounds: Vec<FactId>,
    },
}

/// A theorem, and its formulas other than the fact's.
#[derive(Clone, Default)]
pub struct Proved {
    /// An assumption has none.
    theorem: Option<Theorem>,
    unless: Vec<Term>,
}

impl Claim {
    pub fn holds(&self, values: &[IBig]) -> bool {
        let value = self.value.value(values);
        value.is_zero() || !self.is_equation && value > IBig::ZERO
    }
}

impl Reason {
    fn uses(&self) -> Vec<FactId> {
        let facts = |combination: &Combination| combination.iter().map(|x| x.0).collect::<Vec<_>>();
        match self {
            Reason::Assumed => Vec::new(),
            Reason::Rule(_, _, uses) => uses.clone(),
            Reason::Absurd(combination) => facts(combination),
            Reason::Denial { assumption, absurdity } => vec![*assumption, *absurdity],
            Reason::Product(a, b) | Reason::Squeezed([a, b]) => vec![*a, *b],
            Reason::Scaled(equation, _) => vec![*equation],
            Reason::Multiple { equations, bounds, .. } => [&facts(equations)[..], bounds].concat(),
        }
    }
}

impl Prover<'_> {
    pub(super) fn fact(&mut self, value: Polynomial, is_equation: bool, reason: Reason) -> FactId {
        let claim = Claim { value: Rc::new(value), is_equation };
        self.facts.push(Fact { claim, formula: None, reason });
        self.facts.len() - 1
    }

    pub(super) fn stated(&mut self, formula: Term, reason: Reason) -> FactId {
        let nothing = || Claim { value: Rc::default(), is_equation: false };
        let claim = self.claim(formula).unwrap_or_else(nothing);
        self.facts.push(Fact { claim, formula: Some(formula), reason });
        self.facts.len() - 1
    }

    pub(super) fn value(&self, fact: FactId) -> Rc<Polynomial> {
        self.facts[fact].claim.value.clone()
    }

    pub(super) fn denial(&mut self, assumption: FactId, absurdity: FactId) -> FactId {
        let reason = Reason::Denial { assumption, absurdity };
        match self.facts[assumption].formula {
            Some(formula) => {
                let opposite = self.terms.not(formula);
                self.stated(opposite, reason)
            }
            None => self.fact(self.value(assumption).opposite(), false, reason),
        }
    }

    pub(super) fn scaled(&mut self, equation: FactId, by: Monomial) -> FactId {
        if by.is_empty() {
            return equation;
        }
        if let Some(known) = self.scalings.get(&(equation, by.clone())) {
            return *known;
        }
        let value = self.value(equation).product(&Polynomial::of(&by, 1));
        let fact = self.fact(value, true, Reason::Scaled(equation, by.clone()));
        self.scalings.insert((equation, by), fact);
        fact
    }

    pub(super) fn product(&mut self, a: FactId, b: FactId) -> FactId {
        if let Some(known) = self.products.get(&[a, b]) {
            return *known;
        }
        let fact = self.fact(self.value(a).product(&self.value(b)), false, Reason::Product(a, b));
        self.products.insert([a, b], fact);
        fact
    }

    pub(super) fn rests_on(&self, fact: FactId, assumption: FactId) -> bool {
        let (mut pending, mut seen) = (vec![fact], FxHashSet::default());
        while let Some(fact) = pending.pop().filter(|_| !seen.contains(&assumption)) {
            if fact >= assumption && seen.insert(fact) {
                pending.extend(self.facts[fact].reason.uses());
            }
        }
        seen.contains(&assumption)
    }

    /// Proves a fact in the kernel, and all that it rests on.
    pub(super) fn justify(&mut self, wanted: FactId) -> Option<Theorem> {
        let mut is_needed = vec![false; wanted + 1];
        is_needed[wanted] = true;
        for fact in (0..=wanted).rev() {
            if is_needed[fact] {
                self.facts[fact].reason.uses().into_iter().for_each(|used| is_needed[used] = true);
            }
        }
        for fact in (0..=wanted).filter(|fact| is_needed[*fact]) {
            let proved = self.justify_one(fact)?;
            self.proved.insert(fact, proved);
        }
        self.proved[&wanted].theorem
    }

    fn justify_one(&mut self, fact: FactId) -> Option<Proved> {
        let (reason, formula) = (self.facts[fact].reason.clone(), self.formula(fact));
        let (step, uses) = match reason {
            _ if formula == Term::TRUE => return Some(Proved::default()),
            Reason::Assumed => {
                return Some(Proved { theorem: None, unless: vec![self.terms.not(formula)] });
            }
            Reason::Denial { absurdity, .. } => {
                let mut proved = self.proved[&absurdity].clone();
                proved.unless.retain(|each| *each != formula);
                return Some(proved);
            }
            Reason::Rule(rule, operands, uses) => {
                (self.solver.axiom(self.terms, rule, &operands)?, uses)
            }
            Reason::Absurd(combination) => self.combine(combination, None, Rule::Combine)?,
            Reason::Product(a, b) => {
                let operands = [self.formula(a), self.formula(b)];
                (self.multiply(fact, operands)?, vec![a, b])
            }
            Reason::Scaled(equation, by) => {
                let operands = [self.formula(equation), self.monomial_term(&by)];
                (self.multiply(fact, operands)?, vec![equation])
            }
            Reason::Squeezed(sides) => {
                (self.solver.axiom(self.terms, Rule::Law(0), &[formula])?, sides.into())
            }
            Reason::Multiple { modulus, scale, equations, bounds } => {
                let integer = self.term(&self.value(fact));
                let rule = |rest| Rule::Multiple { modulus, factors: [vec![scale], rest].concat() };
                let (step, uses) = self.combine(equations, Some(integer), rule)?;
                (step, [uses, bounds].concat())
            }
        };
        self.discharge(step, &uses, fact)
    }

    /// The kernel's spelling of a product replaces the fact's own.
    fn multiply(&mut self, fact: FactId, operands: [Term; 2]) -> Option<Theorem> {
        if operands[0] == Term::TRUE {
            self.facts[fact].formula = Some(Term::TRUE);
            return self.solver.axiom(self.terms, Rule::Resolve, &[Term::TRUE]);
        }
        let step = self.solver.axiom(self.terms, Rule::Multiply, &operands)?;
        let given = operands.iter().filter(|each| self.terms.sort(**each) != Sort::Int);
        let given: Vec<Term> = given.copied().collect();
        let denied: Vec<Term> = given.into_iter().map(|each| self.terms.not(each)).collect();
        let product = self.solver.clause(step).iter().find(|each| !denied.contains(each));
        self.facts[fact].formula = Some(*product.unwrap_or(&Term::FALSE));
        Some(step)
    }

    /// One step over a sum of facts, and those of the facts that it takes as conditions.
    fn combine(
        &mut self,
        mut combination: Combination,
        first: Option<Term>,
        rule: impl FnOnce(Vec<IBig>) -> Rule,
    ) -> Option<(Theorem, Vec<FactId>)> {
        combination.sort_by_key(|(fact, _)| *fact);
        let (mut premises, mut factors, mut later) = (Vec::new(), Vec::new(), Vec::new());
        let (mut operands, mut conditions) = (Vec::from_iter(first), Vec::new());
        for like in combination.chunk_by(|a, b| a.0 == b.0) {
            let (fact, formula) = (like[0].0, self.formula(like[0].0));
            let factor = like.iter().map(|(_, k)| k).sum::<IBig>() * self.weight(fact)?;
            match self.proved[&fact].theorem {
                _ if factor.is_zero() => {}
                Some(theorem) if self.solver.clause(theorem) == [formula] => {
                    premises.push(theorem);
                    factors.push(factor);
                }
                _ => {
                    operands.push(formula);
                    conditions.push(fact);
                    later.push(factor);
                }
            }
        }
        factors.extend(later);
        Some((self.solver.derive(self.terms, rule(factors), &premises, &operands)?, conditions))
    }

    /// How many times the kernel's reading of a fact goes into the search's.
    fn weight(&mut self, fact: FactId) -> Option<IBig> {
        let formula = self.formula(fact);
        let said = comparison(self.terms, formula)?.value;
        let (said, meant) = (self.terms.sum(Sort::Int, said), self.term(&self.value(fact)));
        let (said, meant) = (self.terms.linear(said), self.terms.linear(meant));
        Some(match (said.multiples.first(), meant.multiples.first()) {
            (Some((_, said)), Some((_, meant))) => meant / said,
            _ => (-meant.constant).max(IBig::ZERO),
        })
    }

    /// Resolves a step's conditions away, down to assumptions.
    fn discharge(&mut self, step: Theorem, uses: &[FactId], fact: FactId) -> Option<Proved> {
        let (mut premises, mut unless) = (Vec::new(), Vec::new());
        for used in uses {
            premises.extend(self.proved[used].theorem);
            unless.extend(&self.proved[used].unless);
        }
        unless.sort_unstable();
        unless.dedup();
        let clause = [&unless[..], &[self.formula(fact)]].concat();
        if self.solver.clause(step).iter().all(|formula| clause.contains(formula)) {
            return Some(Proved { theorem: Some(step), unless });
        }
        premises.push(step);
        let theorem = self.solver.derive(self.terms, Rule::Resolve, &premises, &clause)?;
        Some(Proved { theorem: Some(theorem), unless })
    }

    fn formula(&mut self, fact: FactId) -> Term {
        let formula = self.facts[fact].formula.unwrap_or_else(|| {
            let Claim { value, is_equation } = self.facts[fact].claim.clone();
            let value = self.term(&value);
            if is_equation { self.terms.is_zero(value) } else { self.terms.non_negative(value) }
        });
        *self.facts[fact].formula.insert(formula)
    }

    pub(super) fn term(&mut self, polynomial: &Polynomial) -> Term {
        let mut total = Linear::default();
        for (monomial, coefficient) in &polynomial.0 {
            let product = self.monomial_term(monomial);
            total.add(coefficient, self.terms.linear(product));
        }
        self.terms.sum(Sort::Int, total)
    }

    fn monomial_term(&mut self, monomial: &[Var]) -> Term {
        let numbers = monomial.iter().map(|var| self.variables[*var as usize].number);
        numbers.reduce(|a, b| self.terms.mul(a, b)).unwrap_or_else(|| self.terms.int(1))
    }
}
