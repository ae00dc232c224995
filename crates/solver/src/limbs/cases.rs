//! Takes formulas apart, and splits the search into cases.

use super::bounds::Bound;
use super::facts::{Claim, FactId, Reason};
use super::polynomial::Var;
use super::survey::Arm;
use super::system::Kind;
use super::{Outcome, Prover, Stop, absurdity};
use crate::shapes::{has_data, is_gate, polarity};
use cycloid_kernel::{Op, Rule, Term};
use dashu_int::IBig;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// How many selections one case may decide, and how many other conditions.
const MAX_SELECTIONS: u32 = 12;
pub const MAX_GUESSES: u32 = 4;
pub const MAX_UNBOUNDED_GUESSES: u32 = 10;

/// What is known under some assumptions.
#[derive(Clone, Default)]
pub struct Case {
    /// By variable: the lower, then the upper.
    pub bounds: Vec<[Option<Bound>; 2]>,
    pub fixed: Vec<Option<FactId>>,
    /// By group.
    pub equations: Vec<Option<FactId>>,
    /// The comparisons that are neither bounds nor definitions.
    pub constraints: Vec<FactId>,
    /// The variables that an assumption bounds.
    pub watched: Vec<Var>,
    /// The samples that meet the assumptions.
    pub samples: Vec<usize>,
    /// How many groups have been gone through.
    pub settled: usize,
    known: FxHashMap<Term, FactId>,
    /// Gates that are known but whose inputs are not, and whether each comes from the goal.
    gates: Vec<(FactId, bool)>,
    /// What the denial of the goal says: an inequality, or that some numbers differ.
    pub aim: Option<FactId>,
    differences: Vec<FactId>,
    /// The numbers that are known to differ, the goal's too, and have not been put in order.
    pub unordered: Vec<FactId>,
    selections: u32,
}

/// Which gates are looked into.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Goal,
    /// Facts about what the goal depends on.
    Bearing,
    /// Any fact that is not about lengths alone.
    Data,
}

pub fn gate_value(op: &Op, inputs: &[Option<bool>]) -> Option<bool> {
    match op {
        Op::And if inputs.contains(&Some(false)) => Some(false),
        Op::Or if inputs.contains(&Some(true)) => Some(true),
        Op::And | Op::Or => (!inputs.contains(&None)).then_some(*op == Op::And),
        Op::Xor => inputs.iter().try_fold(false, |parity, input| Some(parity != (*input)?)),
        _ => inputs[if inputs[0]? { 1 } else { 2 }],
    }
}

impl Prover<'_> {
    /// Does some work with an assumption, and if that is absurd, with its denial.
    pub(super) fn either(
        &mut self,
        assumption: FactId,
        work: impl Fn(&mut Self, FactId) -> Outcome,
    ) -> Outcome {
        self.spend(self.variables.len() / 4)?;
        let before = self.case.clone();
        let first = work(self, assumption);
        self.case = before.clone();
        let Some(absurdity) = absurdity(first)? else { return Ok(()) };
        if self.is_unbounded && !self.rests_on(absurdity, assumption) {
            return Err(Stop::Absurd(absurdity));
        }
        let denial = self.denial(assumption, absurdity);
        let second = work(self, denial);
        self.case = before;
        second
    }

    pub(super) fn split(&mut self, formula: Term, is_aim: bool, guesses: u32) -> Outcome {
        self.trace("split", formula);
        let assumption = self.stated(formula, Reason::Assumed);
        self.either(assumption, |prover, fact| {
            let settled = prover.case.settled;
            prover.admit(fact, is_aim)?;
            // A case with no samples may well be impossible.
            if !is_aim && prover.case.samples.is_empty() && !prover.facts[fact].claim.is_equation {
                prover.refute_inequality(fact, 0)?;
            }
            let first = prover.variables_in(formula).into_iter().max();
            let first = first.map_or(settled, |var| prover.variables[var as usize].group);
            prover.case.settled = settled.min(first);
            prover.refute(guesses)
        })
    }

    /// Shows that this case is absurd, or gives up on it.
    pub(super) fn refute(&mut self, guesses: u32) -> Outcome {
        if let Some(input) = self.open_input(Source::Goal) {
            return self.split(input, true, guesses);
        }
        if let Some(condition) = self.settle()? {
            let may_split = self.may_split() && !self.is_decided(condition);
            self.case.selections += 1;
            return if may_split { self.split(condition, false, guesses) } else { Ok(()) };
        }
        self.attack()?;
        if self.is_unbounded {
            return self.guess_unbounded(guesses);
        }
        match self.open_input(Source::Bearing).or_else(|| self.open_condition()) {
            Some(formula) if guesses > 0 => self.split(formula, false, guesses - 1),
            _ => Ok(()),
        }
    }

    pub(super) fn open_condition(&mut self) -> Option<Term> {
        self.conditions.clone().into_iter().rev().find(|condition| !self.is_decided(*condition))
    }

    pub(super) fn may_split(&self) -> bool {
        self.case.selections < MAX_SELECTIONS
    }

    pub(super) fn attack(&mut self) -> Outcome {
        for difference in self.case.differences.clone().into_iter().rev() {
            self.refute_difference(difference)?;
        }
        let latest = self.case.watched.last().and_then(|var| self.bound(*var, false));
        let last = self.case.constraints.last().copied().or(latest.map(|bound| bound.fact));
        let Some(aim) = self.case.aim.or(last) else { return Ok(()) };
        self.refute_inequality(aim, self.branching)?;
        if self.case.aim.is_some() && !self.is_unbounded && self.relate(&self.value(aim))? {
            self.refute_inequality(aim, self.branching)?;
        }
        Ok(())
    }

    /// Proves a comparison, with no split.
    pub(super) fn establish(&mut self, formula: Term) -> Outcome<Option<FactId>> {
        let denial = self.terms.not(formula);
        let assumption = self.stated(denial, Reason::Assumed);
        let outcome = match self.claim(denial) {
            Some(claim) if claim.is_equation => Ok(()),
            Some(_) => self.refute_inequality(assumption, 0),
            None => self.refute_difference(assumption),
        };
        Ok(absurdity(outcome)?.map(|absurdity| self.denial(assumption, absurdity)))
    }

    fn refute_difference(&mut self, difference: FactId) -> Outcome {
        let (equal, _) = polarity(self.terms, self.spelling(difference));
        let Some(claim) = self.claim(equal) else { return Ok(()) };
        if !self.sampled(&claim.value).iter().all(IBig::is_zero) {
            return Ok(());
        }
        let Some(equation) = self.zero(&claim.value)? else { return Ok(()) };
        let mut uses = vec![difference];
        for (side, sign) in [((*claim.value).clone(), 1), (claim.value.negated(), -1)] {
            let assumption = self.fact(side.opposite(), false, Reason::Assumed);
            let sum = vec![(assumption, IBig::ONE), (equation, sign.into())];
            let absurdity = absurdity(Err(self.absurd(sum)))?;
            uses.extend(absurdity.map(|absurdity| self.denial(assumption, absurdity)));
        }
        Err(Stop::Absurd(self.stated(Term::FALSE, Reason::Rule(Rule::Law(0), vec![equal], uses))))
    }

    /// What this case knows of numbers, in the order in which it learnt it.
    pub(super) fn comparisons(&self) -> Vec<Claim> {
        let facts: BTreeSet<FactId> = self.case.known.values().copied().collect();
        facts.into_iter().map(|fact| self.facts[fact].claim.clone()).collect()
    }

    pub(super) fn spelling(&self, fact: FactId) -> Term {
        self.facts[fact].formula.expect("it was stated as a formula")
    }

    fn truth_of(&mut self, formula: Term) -> Option<(bool, FactId)> {
        let opposite = self.terms.not(formula);
        let holds = self.case.known.get(&formula).map(|fact| (true, *fact));
        holds.or_else(|| self.case.known.get(&opposite).map(|fact| (false, *fact)))
    }

    pub(super) fn is_decided(&mut self, formula: Term) -> bool {
        self.truth_of(formula).is_some()
    }

    /// Takes in a formula that holds in this case. One that comes from the goal is an aim.
    pub(super) fn admit(&mut self, fact: FactId, is_aim: bool) -> Outcome {
        let formula = self.spelling(fact);
        let (atom, holds) = polarity(self.terms, formula);
        match self.truth_of(formula) {
            _ if formula == Term::FALSE => return Err(Stop::Absurd(fact)),
            Some((true, _)) => return Ok(()),
            Some((false, other)) => {
                let reason = Reason::Rule(
                    Rule::Resolve,
                    vec![formula, self.spelling(other)],
                    vec![fact, other],
                );
                return Err(Stop::Absurd(self.stated(Term::FALSE, reason)));
            }
            _ => self.case.known.insert(formula, fact),
        };
        self.spend(8)?;
        self.choose(atom, holds, fact)?;
        self.admit_lemmas(formula, fact)?;
        match self.claim(formula) {
            _ if is_gate(self.terms, atom) => self.case.gates.push((fact, is_aim)),
            None => {
                self.case.differences.extend(is_aim.then_some(fact));
                self.case.unordered.push(fact);
            }
            Some(claim) if is_aim && !claim.is_equation => {
                self.case.aim.replace(fact).map_or(Ok(()), |earlier| self.constrain(earlier))?
            }
            Some(_) => self.constrain(fact)?,
        }
        self.propagate()
    }

    /// Gives their values to a formula's bit and to the selections that it decides.
    fn choose(&mut self, atom: Term, holds: bool, fact: FactId) -> Outcome {
        for group in self.choices.get(&atom).cloned().unwrap_or_default() {
            let Kind::Choice { arms, .. } = self.groups[group].kind.clone() else { continue };
            let (Arm { operands, value }, _) = &arms[usize::from(holds)];
            let formula = self.terms.equal(operands[0], *value);
            let reason = Reason::Rule(Rule::Rewrite, operands.clone(), vec![fact]);
            self.case.equations[group] = Some(self.stated(formula, reason));
        }
        let (number, bit) = (self.terms.unsigned(atom), self.terms.int(u8::from(holds)));
        if self.by_number.contains_key(&number) {
            let operands = vec![number, atom, if holds { Term::TRUE } else { Term::FALSE }];
            let formula = self.terms.equal(number, bit);
            let value = self.stated(formula, Reason::Rule(Rule::Rewrite, operands, vec![fact]));
            self.constrain(value)?;
        }
        Ok(())
    }

    fn inputs(&mut self, gate: Term) -> Vec<Option<bool>> {
        let operands = self.terms.operands(gate).to_vec();
        operands.into_iter().map(|input| self.evaluate(input)).collect()
    }

    /// The value of a formula, if it is known or is a gate whose known inputs settle it.
    fn evaluate(&mut self, formula: Term) -> Option<bool> {
        let (gate, holds) = polarity(self.terms, formula);
        if !self.is_decided(gate) && is_gate(self.terms, gate) {
            let operands = self.terms.operands(gate).to_vec();
            let inputs: Vec<_> = operands.into_iter().map(|x| Some(self.truth_of(x)?.0)).collect();
            let value = gate_value(self.terms.op(gate), &inputs)?;
            let literal = if value { gate } else { self.terms.not(gate) };
            let fact = self.by_gate(gate, Vec::new(), Vec::new(), literal);
            self.case.known.insert(literal, fact);
        }
        Some(self.truth_of(gate)?.0 == holds)
    }

    /// Admits each input whose other value would give its gate the wrong one.
    fn propagate(&mut self) -> Outcome {
        for (fact, is_aim) in self.case.gates.clone() {
            let (gate, holds) = polarity(self.terms, self.spelling(fact));
            let (op, operands) = (self.terms.op(gate).clone(), self.terms.operands(gate).to_vec());
            self.spend(operands.len())?;
            if gate_value(&op, &self.inputs(gate)) == Some(!holds) {
                return Err(Stop::Absurd(self.forced(fact, gate, Term::FALSE)));
            }
            let mut order: Vec<usize> = (0..operands.len()).collect();
            order.sort_by_key(|index| operands[*index]);
            for (index, value) in order.into_iter().flat_map(|x| [(x, false), (x, true)]) {
                let mut inputs = self.inputs(gate);
                if inputs[index].replace(!value).is_none()
                    && gate_value(&op, &inputs) == Some(!holds)
                {
                    let input =
                        if value { operands[index] } else { self.terms.not(operands[index]) };
                    let forced = self.forced(fact, gate, input);
                    self.admit(forced, is_aim)?;
                }
            }
        }
        Ok(())
    }

    fn forced(&mut self, fact: FactId, gate: Term, conclusion: Term) -> FactId {
        let denied = self.terms.not(conclusion);
        self.by_gate(gate, vec![denied], vec![fact], conclusion)
    }

    fn by_gate(
        &mut self,
        gate: Term,
        mut operands: Vec<Term>,
        mut uses: Vec<FactId>,
        conclusion: Term,
    ) -> FactId {
        operands.insert(0, gate);
        for input in self.terms.operands(gate).to_vec() {
            if let Some((_, known)) = self.truth_of(input) {
                operands.push(self.spelling(known));
                uses.push(known);
            }
        }
        self.stated(conclusion, Reason::Rule(Rule::Gate, operands, uses))
    }

    /// An input of a gate that its known inputs do not yet explain, with the value that would.
    pub(super) fn open_input(&mut self, source: Source) -> Option<Term> {
        let of_goal = source == Source::Goal;
        self.case.gates.clone().into_iter().rev().filter(|x| x.1 == of_goal).find_map(
            |(fact, _)| {
                let (gate, _) = polarity(self.terms, self.spelling(fact));
                let inputs = self.inputs(gate);
                let open = self.terms.operands(gate).iter().zip(&inputs).filter(|x| x.1.is_none());
                let input = open.map(|(input, _)| *input).min()?;
                let is_and = *self.terms.op(gate) == Op::And;
                let is_explained = gate_value(self.terms.op(gate), &inputs).is_some();
                let is_relevant = of_goal
                    || source == Source::Data && has_data(self.terms, gate)
                    || self
                        .variables_in(gate)
                        .iter()
                        .any(|var| self.groups[self.variables[*var as usize].group].is_needed);
                (is_relevant && !is_explained)
                    .then(|| if is_and { self.terms.not(input) } else { input })
            },
        )
    }
}
