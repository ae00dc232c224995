//! Finds what defines each number in some formulas, down to the inputs.

use super::bridges::Bridge;
use super::facts::Reason;
use super::idioms;
use super::signs::{Aliases, multiplied_out};
use crate::Solver;
use crate::shapes::is_gate;
use crate::wiring::whole;
use cycloid_kernel::{Computation, Op, Rule, Sort, Term, Terms, comparison};
use dashu_int::IBig;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

const MAX_DEFINITIONS: usize = 60_000;
/// Past this many terms, bodies are no longer looked into.
const MAX_UNFOLDED: usize = 200_000;

pub enum Meaning {
    Equation(Term, Reason),
    /// The outputs are the remainder and the quotient that this term's laws speak of.
    Division {
        term: Term,
        dividend: Term,
        divisor: IBig,
    },
    Choice {
        condition: Term,
        arms: [Arm; 2],
    },
    /// An `And` or an `Or`, which its laws only bound.
    Gate(Term),
    /// The quotient of two integers, of which the second is not a constant.
    Ratio(Term, [Term; 2]),
    /// One if the formula holds.
    Truth(Term),
}

/// What [`Rule::Rewrite`] makes of a number, given these operands.
#[derive(Clone)]
pub struct Arm {
    pub operands: Vec<Term>,
    pub value: Term,
}

pub struct Definition {
    pub meaning: Meaning,
    /// The least significant first.
    pub outputs: Vec<Term>,
    pub inputs: Vec<Term>,
    /// A term that the program made at about the same time.
    pub age: Term,
}

pub struct Survey<'a> {
    pub solver: &'a mut Solver,
    pub terms: &'a mut Terms,
    pub definitions: Vec<Definition>,
    pub defined: FxHashMap<Term, usize>,
    /// Formulas that it may pay to decide.
    pub conditions: BTreeSet<Term>,
    /// The numbers that a hypothesis bounds.
    pub bounded: FxHashSet<Term>,
    pub seen: FxHashSet<Term>,
    /// For some bits, where each slice of them that is used starts and ends.
    pub slices: BTreeMap<Term, BTreeSet<(u32, u32)>>,
    pub signed: BTreeSet<Term>,
    pub aliases: Aliases,
    /// Each signed variable that has an equation for its sign, and an output of that equation.
    pub sign_splits: Vec<(Term, Term)>,
    is_inside: Vec<bool>,
    /// The products whose halves were computed apart, by their low half.
    halves: FxHashMap<Term, Computation>,
    pending: Vec<Term>,
    /// By the low half of an operation and whether that is signed, the integer that it wraps.
    pub unwrapped: FxHashMap<(Term, bool), Term>,
}

/// Which terms are inside the roots or the bodies of their applications: by index, and in order.
fn marks(terms: &mut Terms, roots: &[Term]) -> (Vec<bool>, Vec<Term>) {
    let (mut is_inside, mut inside, mut pending) = (Vec::new(), Vec::new(), roots.to_vec());
    while let Some(term) = pending.pop() {
        is_inside.resize(terms.count(), false);
        if !std::mem::replace(&mut is_inside[term.index()], true) {
            inside.push(term);
            pending.extend(terms.operands(term).iter().filter(|each| !is_inside[each.index()]));
            if terms.is_closed(term) && inside.len() < MAX_UNFOLDED {
                pending.extend(super::lemmas::unfolded(terms, term));
            }
        }
    }
    inside.sort_unstable();
    (is_inside, inside)
}

impl<'a> Survey<'a> {
    pub fn of(
        solver: &'a mut Solver,
        terms: &'a mut Terms,
        (facts, bridges): (&[Term], &[Bridge]),
        goal: Term,
    ) -> Option<Self> {
        let (is_inside, mut inside) = marks(terms, &[facts, &[goal]].concat());
        inside.retain(|term| terms.is_closed(*term));
        let halves = idioms::halves(solver, terms, &inside);
        let mut survey = Survey {
            is_inside,
            halves,
            signed: BTreeSet::new(),
            aliases: Aliases::default(),
            sign_splits: Vec::new(),
            solver,
            terms,
            definitions: Vec::new(),
            defined: FxHashMap::default(),
            conditions: BTreeSet::new(),
            bounded: FxHashSet::default(),
            seen: FxHashSet::default(),
            slices: BTreeMap::new(),
            pending: Vec::new(),
            unwrapped: FxHashMap::default(),
        };
        survey.find_signed(&inside);
        for (term, formula) in bridges.iter().filter_map(|x| Some((x.term?, x.formula))) {
            let (output, inputs) =
                (cycloid_kernel::number(survey.terms, term)?, survey.numbers_in(formula));
            if inputs.contains(&output) && !survey.defined.contains_key(&output) {
                survey.add(Meaning::Equation(formula, Reason::Assumed), vec![output], inputs, term);
            }
        }
        for &fact in facts {
            let numbers = survey.numbers_in(fact);
            if *survey.terms.op(fact) != Op::Equal {
                survey.bounded.extend(&numbers);
            }
            survey.pending.extend(numbers);
        }
        let numbers = survey.numbers_in(goal);
        survey.pending.extend(numbers);
        while let Some(number) = survey.pending.pop() {
            if survey.definitions.len() > MAX_DEFINITIONS || survey.terms.is_full() {
                return None;
            } else if survey.seen.insert(number) && !survey.defined.contains_key(&number) {
                survey.define(number);
            }
        }
        survey.define_slices();
        Some(survey)
    }

    /// The integers that a formula compares, or that an integer is a polynomial in.
    pub fn numbers_in(&mut self, term: Term) -> Vec<Term> {
        let (mut multiples, mut pending, mut seen) = (Vec::new(), vec![term], FxHashSet::default());
        while let Some(term) = pending.pop() {
            if self.terms.sort(term) == Sort::Int {
                multiples.push(self.terms.linear(term).multiples);
            } else if is_gate(self.terms, term) {
                pending.extend(self.terms.operands(term).iter().filter(|each| seen.insert(**each)));
            } else if let Some(said) = comparison(self.terms, term) {
                multiples.push(said.value.multiples);
            }
        }
        multiples.into_iter().flat_map(|each| self.numbers_of(each)).collect()
    }

    /// Those that do not cancel once aliases are spelt out.
    fn numbers_of(&self, multiples: Vec<(Term, IBig)>) -> Vec<Term> {
        multiplied_out(self.terms, &self.aliases, multiples).into_keys().flatten().collect()
    }

    pub fn add(&mut self, meaning: Meaning, outputs: Vec<Term>, mut inputs: Vec<Term>, age: Term) {
        inputs.retain(|input| !outputs.contains(input));
        self.defined.extend(outputs.iter().map(|output| (*output, self.definitions.len())));
        self.pending.extend(&inputs);
        self.definitions.push(Definition { meaning, outputs, inputs, age });
    }

    /// Defines those of `outputs` that a rule's equation has in it. `None` unless there are any.
    pub fn equation(
        &mut self,
        rule: Rule,
        operands: Vec<Term>,
        mut outputs: Vec<Term>,
        age: Term,
    ) -> Option<()> {
        let theorem = self.solver.axiom(self.terms, rule.clone(), &operands)?;
        let &[formula] = self.solver.clause(theorem) else { return None };
        let inputs = self.numbers_in(formula);
        outputs.retain(|output| inputs.contains(output) && !self.defined.contains_key(output));
        let meaning = Meaning::Equation(formula, Reason::Rule(rule, operands, Vec::new()));
        (!outputs.is_empty()).then(|| self.add(meaning, outputs, inputs, age))
    }

    pub fn visit(&mut self, number: Term) {
        self.pending.push(number);
    }

    /// The operation of which these bits are one whole result.
    pub fn origin(&self, bits: Term) -> Option<Computation> {
        if let Some(product) = self.halves.get(&bits) {
            return Some(*product);
        }
        let origin = self.terms.origin(whole(self.terms, bits))?;
        let is_result = origin.low == bits || origin.high == Some(bits);
        (is_result && *self.terms.op(bits) != Op::Join).then_some(origin)
    }

    pub fn is_inside(&self, term: Term) -> bool {
        self.is_inside.get(term.index()).is_none_or(|is_inside| *is_inside)
    }

    /// An operation whose high part nothing reads is one that wraps.
    pub fn keeps_high(&self, origin: &Computation) -> bool {
        origin.high.is_some_and(|high| match self.terms.op(high) {
            Op::Slice { .. } | Op::Xor => self.is_inside(self.terms.operands(high)[0]),
            Op::Join | Op::Literal(_) => true,
            _ => self.is_inside(high),
        })
    }
}
