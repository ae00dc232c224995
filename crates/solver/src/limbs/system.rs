//! Numbers the variables in program order, and turns their definitions into facts.

use super::facts::{Claim, FactId, Reason};
use super::polynomial::{Polynomial, Var, times};
use super::signs::multiplied_out;
use super::survey::{Arm, Definition, Meaning};
use super::{Outcome, Prover};
use crate::shapes::{is_gate, polarity};
use cycloid_kernel::{Linear, Op, Rule, Term, comparison, laws, power_of_two};
use dashu_int::IBig;
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub struct Variable {
    /// The integer that it stands for.
    pub number: Term,
    pub group: usize,
    /// Whether anything reads it.
    pub is_used: bool,
    /// The groups that read it.
    pub readers: Vec<usize>,
}

/// Variables that one operation gives.
pub struct Group {
    /// The least significant first, which is the latest.
    pub outputs: Vec<Var>,
    pub inputs: Vec<Var>,
    pub kind: Kind,
    /// Whether the goal depends on it.
    pub is_needed: bool,
}

#[derive(Clone)]
pub enum Kind {
    Input,
    /// The outputs are the digits of the rest of this equation.
    Digits(FactId),
    Division(FactId, IBig),
    Choice {
        condition: Term,
        arms: Rc<[(Arm, Polynomial); 2]>,
    },
    Gate {
        gate: Term,
        inputs: Rc<[Polynomial]>,
    },
    /// A dividend and a divisor.
    Ratio(Rc<[Polynomial; 2]>),
    Truth(Term),
}

impl Prover<'_> {
    /// Each definition comes after those of its inputs, and otherwise the oldest first.
    pub(super) fn arrange(&mut self, definitions: &[Definition], defined: &FxHashMap<Term, usize>) {
        let mut order: Vec<usize> = (0..definitions.len()).collect();
        order.sort_by_key(|index| std::cmp::Reverse((definitions[*index].age, *index)));
        let mut pending: Vec<(usize, bool)> = order.into_iter().map(|x| (x, false)).collect();
        let mut is_met = vec![false; definitions.len()];
        while let Some((index, is_ready)) = pending.pop() {
            if is_ready {
                self.place(&definitions[index]);
            } else if !std::mem::replace(&mut is_met[index], true) {
                pending.push((index, true));
                let sources = definitions[index].inputs.iter().filter_map(|x| defined.get(x));
                pending.extend(sources.map(|source| (*source, false)));
            }
        }
    }

    fn place(&mut self, definition: &Definition) {
        let inputs = definition.inputs.iter().map(|input| self.variable(*input)).collect();
        if definition.outputs.iter().any(|output| self.by_number.contains_key(output)) {
            return;
        }
        let group = self.add_group(&definition.outputs, inputs);
        self.groups[group].kind = match &definition.meaning {
            Meaning::Equation(formula, reason) => {
                Kind::Digits(self.stated(*formula, reason.clone()))
            }
            Meaning::Division { term, dividend, divisor } => {
                self.place_division(group, *term, *dividend, divisor)
            }
            Meaning::Choice { condition, arms } => {
                let arms = arms.clone().map(|arm| (arm.clone(), self.polynomial(arm.value)));
                self.choices.entry(*condition).or_default().push(group);
                Kind::Choice { condition: *condition, arms: Rc::new(arms) }
            }
            Meaning::Ratio(term, parts) => {
                self.ratios.push((*term, parts[1]));
                Kind::Ratio(Rc::new(parts.map(|part| self.polynomial(part))))
            }
            Meaning::Gate(gate) => self.place_gate(*gate),
            Meaning::Truth(formula) => Kind::Truth(*formula),
        };
        if let Kind::Digits(equation) | Kind::Division(equation, _) = self.groups[group].kind {
            let value = self.value(equation);
            let is_solvable = |output: &Var| !value.coefficient(&[*output]).is_zero();
            if self.groups[group].outputs.iter().all(is_solvable) {
                self.case.equations[group] = Some(equation);
            } else {
                self.groups[group].kind = Kind::Input;
            }
        }
        for output in &self.groups[group].outputs {
            self.variables[*output as usize].is_used = false;
        }
    }

    fn place_division(&mut self, group: usize, term: Term, dividend: Term, divisor: &IBig) -> Kind {
        let (remainder, quotient) = (self.groups[group].outputs[0], self.groups[group].outputs[1]);
        for (upper, bound) in [(false, IBig::ZERO), (true, divisor - IBig::ONE)] {
            let reason = Reason::Rule(Rule::Law(upper.into()), vec![term], Vec::new());
            self.start_bound(remainder, upper, bound, reason);
        }
        let mut value = self.polynomial(dividend);
        value.add([remainder][..].into(), IBig::NEG_ONE);
        value.add([quotient][..].into(), -divisor);
        // The remainder is spelt as this difference, so the kernel sees nothing to prove.
        Kind::Division(self.fact(value, true, Reason::Assumed), divisor.clone())
    }

    /// Admits what the laws say of each quotient whose divisor is positive.
    pub(super) fn admit_ratios(&mut self) -> Outcome {
        for (quotient, divisor) in self.ratios.clone() {
            let zero = self.terms.int(0);
            let positive = self.terms.less(zero, divisor);
            let Some(known) = self.establish(positive)? else { continue };
            let unless = self.terms.not(positive);
            for (index, law) in (0..2).zip(laws(self.terms, quotient).unwrap_or_default()) {
                let formula = law.into_iter().find(|each| *each != unless).unwrap_or(Term::TRUE);
                let fact = self
                    .stated(formula, Reason::Rule(Rule::Law(index), vec![quotient], vec![known]));
                self.constrain(fact)?;
            }
        }
        Ok(())
    }

    /// Bounds each signed variable by the equation for its sign.
    pub(super) fn bound_signed(&mut self, splits: &[(Term, Term)]) -> Outcome {
        for (variable, output) in splits {
            let (Some(&var), Some(output)) =
                (self.by_number.get(variable), self.by_number.get(output))
            else {
                continue;
            };
            if let Some(equation) = self.case.equations[self.variables[*output as usize].group] {
                self.narrow_by(equation, var, true)?;
                self.narrow_by(equation, var, false)?;
            }
        }
        Ok(())
    }

    fn place_gate(&mut self, gate: Term) -> Kind {
        for (index, law) in (0..).zip(laws(self.terms, gate).unwrap_or_default()) {
            let fact = self.stated(law[0], Reason::Rule(Rule::Law(index), vec![gate], Vec::new()));
            self.case.constraints.push(fact);
        }
        let operands = self.terms.operands(gate).to_vec();
        let inputs = operands.into_iter().map(|operand| {
            let number = self.terms.unsigned(operand);
            self.polynomial(number)
        });
        Kind::Gate { inputs: inputs.collect(), gate }
    }

    fn add_group(&mut self, numbers: &[Term], mut inputs: Vec<Var>) -> usize {
        let (group, mut outputs) = (self.groups.len(), Vec::new());
        for &number in numbers.iter().rev() {
            let var = self.variables.len() as Var;
            self.variables.push(Variable { number, group, is_used: false, readers: Vec::new() });
            self.by_number.insert(number, var);
            self.case.bounds.push([None, None]);
            self.case.fixed.push(None);
            outputs.insert(0, var);
            if let (Op::Unsigned, &[bits]) = (self.terms.op(number), self.terms.operands(number)) {
                let most = power_of_two(self.terms.width(bits)) - IBig::ONE;
                for (upper, bound) in [(false, IBig::ZERO), (true, most)] {
                    let reason = Reason::Rule(Rule::Range { upper }, vec![bits], Vec::new());
                    self.start_bound(var, upper, bound, reason);
                }
            }
        }
        inputs.sort_unstable();
        inputs.dedup();
        inputs.iter().for_each(|input| self.variables[*input as usize].readers.push(group));
        self.groups.push(Group { outputs, inputs, kind: Kind::Input, is_needed: false });
        self.case.equations.push(None);
        group
    }

    /// A number that nothing has defined is an input.
    fn variable(&mut self, number: Term) -> Var {
        if !self.by_number.contains_key(&number) {
            self.add_group(&[number], Vec::new());
        }
        let var = self.by_number[&number];
        self.variables[var as usize].is_used = true;
        var
    }

    pub(super) fn polynomial(&mut self, integer: Term) -> Polynomial {
        let linear = self.terms.linear(integer);
        self.read(linear)
    }

    fn read(&mut self, linear: Linear) -> Polynomial {
        let mut polynomial = Polynomial::of(&[], linear.constant);
        for (numbers, k) in multiplied_out(self.terms, &self.aliases, linear.multiples) {
            let variables: Vec<Var> = numbers.into_iter().map(|x| self.variable(x)).collect();
            polynomial.add(times(&variables, &[]), k);
        }
        polynomial
    }

    /// What a formula says of numbers, unless it is a gate or says that two differ.
    pub(super) fn claim(&mut self, formula: Term) -> Option<Claim> {
        if let Some(known) = self.claims.get(&formula) {
            return known.clone();
        }
        let (atom, _) = polarity(self.terms, formula);
        let said = if is_gate(self.terms, atom) { None } else { comparison(self.terms, formula) };
        let claim = said.map(|said| Claim {
            value: Rc::new(self.read(said.value)),
            is_equation: said.is_equation,
        });
        self.claims.insert(formula, claim.clone());
        claim
    }

    /// Gives every number in a formula its variable, and lists them.
    pub(super) fn variables_in(&mut self, formula: Term) -> Vec<Var> {
        let terms = &*self.terms;
        let mut atoms = Vec::new();
        terms.subterms(&[formula], |term| {
            atoms.extend((!is_gate(terms, term)).then_some(term));
            is_gate(terms, term)
        });
        let claims: Vec<Claim> = atoms.into_iter().filter_map(|atom| self.claim(atom)).collect();
        claims.iter().flat_map(|claim| claim.value.variables()).collect()
    }
}
