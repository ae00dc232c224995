//! Turns the formulas on the trail into rows of arithmetic, with the laws of the terms in them.

use super::Query;
use super::clauses::Need;
use super::elements::Insight;
use super::gates::MAX_WORD;
use super::proof::Origin;
use super::system::System;
use crate::definitions::is_uninterpreted;
use crate::linear::{Row, Variable};
use crate::shapes::{has_gates, is_large};
use crate::wiring::{is_layout, seams, whole};
use cycloid_kernel::{
    Comparison, Linear, Op, Rule, Sort, Term, Terms, Theorem, comparison, laws, number,
};
use dashu_int::IBig;
use std::sync::Arc;

/// How many gates and layouts are searched for the reads and applications under one gate.
const MAX_GATE_SCAN: usize = 24;

impl Query<'_> {
    pub(super) fn system(&mut self) -> System {
        let mut system = System::default();
        for formula in self.clauses.held() {
            if self.is_arithmetic(formula)
                && let Some(comparison) = self.comparison(formula)
            {
                system.add(self.terms, &comparison, Origin::Held(formula));
            }
        }
        for &application in &self.elements.outline.applications {
            number(self.terms, application).map(|number| system.variable(self.terms, number));
        }
        let mut next = self.describe_from(&mut system, 0);
        // Only now are all the slices known. The finest pieces that this adds need no further cut.
        let mut described = 0;
        while described < system.slices.len() {
            let slices = system.slices[described..].to_vec();
            self.relate_slices(&mut system, &slices);
            next = self.describe_from(&mut system, next);
            described = system.slices.len();
        }
        system
    }

    fn is_arithmetic(&mut self, formula: Term) -> bool {
        let (terms, denied) = (&*self.terms, self.terms.is_negation(formula));
        let atom = match terms.operands(formula) {
            &[atom, _] if denied => atom,
            _ => formula,
        };
        match (terms.op(atom), terms.operands(atom)) {
            (Op::Equal, &[a, b]) => self.is_numeric_equation(a, b),
            (Op::And | Op::Or | Op::Xor | Op::Select | Op::Forall { .. }, _) => false,
            _ => true,
        }
    }

    /// For a denied equation, a row that always holds and only makes variables of its sides.
    pub(super) fn comparison(&mut self, formula: Term) -> Option<Arc<Comparison>> {
        let terms = &mut *self.terms;
        let known = self.solver.memory.comparisons.entry(formula).or_insert_with(|| {
            let mentions = |terms: &mut Terms| {
                let equation = terms.not(formula);
                let mut value = Linear::default();
                value.add(&IBig::ZERO, comparison(terms, equation)?.value);
                Some(Comparison { value, is_equation: false })
            };
            comparison(terms, formula).or_else(|| mentions(terms)).map(Arc::new)
        });
        known.clone()
    }

    fn describe_from(&mut self, system: &mut System, mut next: usize) -> usize {
        while let Some(&subject) = system.subjects.get(next) {
            let variable = Variable(next as u32);
            if let Sort::Bits(width) = self.terms.sort(subject) {
                system.add_range(variable, subject, width);
            }
            if next < self.limits.variables && !system.wraps.contains(&variable) {
                self.describe(system, system.numbers[next], subject);
            }
            next += 1;
        }
        next
    }

    fn describe(&mut self, system: &mut System, number: Term, subject: Term) {
        let opaque = &self.solver.memory.opaque;
        let may_split = opaque.is_empty() || !is_layout(self.terms, subject);
        if opaque.contains(&subject) || may_split && self.split_selection(number, subject) {
            return;
        }
        let (operands, width) = (self.terms.operands(subject).to_vec(), self.terms.width(subject));
        match *self.terms.op(subject) {
            Op::Xor if operands.len() == 2 && operands[1] == Term::TRUE => {
                self.add_laws(system, subject);
            }
            Op::And | Op::Or | Op::Xor | Op::Select if width == 1 => self.link_bit(number, subject),
            Op::Equal | Op::Below | Op::NonNegative | Op::Forall { .. } => {
                self.link_bit(number, subject);
            }
            Op::Join if width <= 16 * MAX_WORD => {
                self.add_split(system, subject, seams(self.terms, subject))
            }
            Op::Slice { low } => self.describe_slice(system, subject, operands[0], low),
            // A specification is mostly met by the very same rounds, and not by their arithmetic.
            Op::Sum
                if system.has_applications
                    && !self.goes_deep
                    && is_large(self.terms, subject)
                    && has_gates(self.terms, subject) =>
            {
                system.is_partial = true
            }
            Op::Sum | Op::Product | Op::Wrap if width > 0 => {
                let first = system.rows.len();
                self.add_laws(system, subject);
                for (variable, factor) in system.rows[first..].iter().flat_map(|x| &x.0.multiples) {
                    let is_quotient =
                        *self.terms.op(system.numbers[variable.index()]) == Op::Quotient;
                    if is_quotient && factor.trailing_zeros() == Some(width as usize) {
                        system.wraps.insert(*variable);
                    }
                }
            }
            Op::Xor if !self.is_worth_adding_up(&operands) => self.mention_reads(system, &operands),
            Op::And | Op::Or | Op::Xor | Op::Quotient => self.add_laws(system, subject),
            Op::Apply(function) if is_uninterpreted(self.terms, subject) => {
                self.describe_uninterpreted(system, subject, function, operands)
            }
            Op::ShiftLeft | Op::ShiftRight | Op::Power | Op::Product | Op::Apply(_) => {
                if *self.terms.op(subject) == Op::ShiftRight {
                    self.add_laws(system, subject);
                }
                operands.iter().for_each(|operand| self.mention(system, *operand));
            }
            Op::Ring(..) => self.describe_element(system, subject, &operands),
            Op::Prefix if width <= MAX_WORD => {
                self.describe_prefix(system, subject, subject, 0);
            }
            Op::Byte => {
                self.mention(system, operands[1]);
                if let Some(result) = self.result_in(operands[0]) {
                    self.mention(system, result);
                }
                self.introduce_read(subject, operands[0], operands[1]);
            }
            _ => {}
        }
    }

    /// A record that was selected is taken whole each way, and not byte by byte. Other arguments
    /// matter only once there is a second application to compare them with.
    fn describe_uninterpreted(
        &mut self,
        system: &mut System,
        application: Term,
        function: u32,
        operands: Vec<Term>,
    ) {
        let is_record = |x: &&Term| self.terms.width(**x) > MAX_WORD;
        let records = Vec::from_iter(operands.iter().filter(is_record).copied());
        if records.iter().any(|record| self.split_selection(application, *record)) {
            return;
        }
        let (mut due, is_first) = (operands, !system.unmatched.contains_key(&function));
        let waiting = system.unmatched.entry(function).or_default();
        if is_first {
            due.retain(|operand| !records.contains(operand));
            *waiting = records;
        } else {
            due.append(waiting);
        }
        due.into_iter().for_each(|operand| self.mention(system, operand));
    }

    fn describe_element(&mut self, system: &mut System, element: Term, operands: &[Term]) {
        if self.elements.insight == Insight::Remainder {
            self.add_laws(system, element);
        } else if let Some(range) = self.axiom(Rule::Law(0), &[element]) {
            self.add_law(system, range);
        }
        for &operand in operands.iter().filter(|_| self.elements.insight > Insight::Range) {
            let number = self.terms.unsigned(operand);
            if self.terms.value(number).is_none() {
                system.variable(self.terms, number);
            }
        }
    }

    /// Whether arithmetic should know the law of an exclusive or. It has no use for a cipher's.
    fn is_worth_adding_up(&self, inputs: &[Term]) -> bool {
        let &[first, second] = inputs else { return false };
        let is_leaf = |input| {
            matches!(
                self.terms.op(whole(self.terms, input)),
                Op::Byte | Op::Symbol(_) | Op::Literal(_)
            )
        };
        self.terms.small_value(second) == Some((1 << self.terms.width(second)) - 1)
            || self.doubts_bytes && is_leaf(first) && is_leaf(second)
    }

    /// Makes variables of a term, so that it has a value and laws.
    pub(super) fn mention(&mut self, system: &mut System, term: Term) {
        if (self.terms.width(term) <= MAX_WORD || self.is_state(term))
            && let Some(number) = number(self.terms, term)
        {
            for (summand, _) in self.terms.linear(number).multiples {
                system.variable(self.terms, summand);
            }
        }
    }

    /// Whether a term is made of whole results of functions, however wide.
    fn is_state(&self, term: Term) -> bool {
        let pieces = self.terms.pieces(term).into_iter();
        pieces.map(|x| whole(self.terms, x)).any(|x| matches!(self.terms.op(x), Op::Apply(_)))
    }

    /// The result of a function, if an array is just its bytes.
    fn result_in(&self, array: Term) -> Option<Term> {
        let bits =
            self.terms.operands(array).first().filter(|_| *self.terms.op(array) == Op::Array);
        bits.copied().filter(|bits| matches!(self.terms.op(*bits), Op::Apply(_)))
    }

    fn mention_reads(&mut self, system: &mut System, inputs: &[Term]) {
        let mut near = inputs.to_vec();
        for place in 0..MAX_GATE_SCAN.max(inputs.len()) {
            let Some(&term) = near.get(place) else { break };
            match self.terms.op(term) {
                Op::Byte | Op::Apply(_) | Op::Select => self.mention(system, term),
                Op::And | Op::Or | Op::Xor | Op::Join | Op::Slice { .. } | Op::Sum => {
                    near.extend(self.terms.operands(term));
                }
                _ => {}
            }
        }
    }

    /// The number in a formula is one or zero, as it holds or not.
    fn link_bit(&mut self, number: Term, formula: Term) {
        if self.introduced.insert(number) {
            self.split_cases(number, number, formula);
        }
    }

    pub(super) fn laws(&mut self, term: Term) -> Arc<[Theorem]> {
        if let Some(known) = self.solver.memory.laws.get(&term) {
            return known.clone();
        }
        let clauses = laws(self.terms, term).unwrap_or_default();
        let useful = (0..).zip(clauses).filter(|(_, clause)| !clause.contains(&Term::TRUE));
        let theorems: Arc<[Theorem]> =
            useful.filter_map(|(index, _)| self.axiom(Rule::Law(index), &[term])).collect();
        self.solver.memory.laws.insert(term, theorems.clone());
        theorems
    }

    fn add_laws(&mut self, system: &mut System, term: Term) {
        self.laws(term).iter().for_each(|theorem| self.add_law(system, *theorem));
    }

    pub(super) fn add_law(&mut self, system: &mut System, theorem: Theorem) {
        match *self.solver.clause(theorem) {
            [Term::TRUE] => {}
            [formula] => {
                if let Some(comparison) = self.comparison(formula) {
                    system.add(self.terms, &comparison, Origin::Proved(theorem));
                }
            }
            _ => _ = self.add_theorem(theorem, Need::Always),
        }
    }

    /// Decides that the first of the rows that is still open is not negative.
    pub(super) fn branch(&mut self, system: &System, rows: &[Row]) -> bool {
        for row in rows.iter().take_while(|_| self.limits.branches > 0).collect::<Vec<_>>() {
            let multiples =
                row.multiples.iter().map(|(x, k)| (system.numbers[x.index()], k.clone()));
            let linear = Linear { constant: row.constant.clone(), multiples: multiples.collect() };
            let value = self.terms.sum(Sort::Int, linear);
            let formula = self.terms.non_negative(value);
            if self.try_out(formula) {
                self.limits.branches -= 1;
                return true;
            }
        }
        false
    }

    /// Decides that a formula holds, unless it has a value already.
    pub(super) fn try_out(&mut self, formula: Term) -> bool {
        let is_open = self.terms.value(formula).is_none() && self.clauses.truth(formula).is_none();
        if is_open {
            self.trace("branch", &[formula]);
            let literal = self.clauses.literal(self.terms, formula);
            self.clauses.decide(literal);
        }
        is_open
    }
}
