//! Proves wide values equal by their shape: the same functions of equal arguments, given the
//! equations in hand and the definitions. Only lengths and indices are left to arithmetic.

use super::Engine;
use super::claims::{Claim, Rewriting};
use super::scope::{Merge, Scope};
use crate::Effort;
use crate::definitions::{body, recurses};
use crate::shapes::has_data;
use crate::wiring::{is_layout, seams};
use cycloid_kernel::{BOOL, Op, Rule, Sort, Term};
use rustc_hash::FxHashSet;

const MAX_CASES: usize = 6;
/// How many equations and recursive definitions may be used on the way to one leaf.
const MAX_STEPS: usize = 5;

#[derive(Clone, Default)]
pub(super) struct Context {
    /// Its facts are about numbers alone.
    pub scope: Scope,
    /// The other facts that hold an equation.
    pub equations: Vec<Claim>,
    /// Conditions that the numbers leave open, and applications that stay folded.
    pub settled: FxHashSet<Term>,
    /// How many equations and recursive definitions have been used.
    pub steps: usize,
}

impl Engine<'_> {
    pub(super) fn by_structure(&mut self, facts: &[Term], goal: Term) -> Option<Claim> {
        let mut context = Context::default();
        facts.iter().for_each(|fact| self.add_fact(&mut context.scope, Claim::assumed(*fact)));
        let is_about_data = |fact: &mut Claim| has_data(self.terms, fact.formula);
        context.equations = context.scope.facts.extract_if(.., is_about_data).collect();
        context.equations.retain(|fact| self.may_be_equation(fact.formula));
        self.prove_afresh(context, goal)
    }

    fn may_be_equation(&self, formula: Term) -> bool {
        match self.terms.op(formula) {
            Op::Or | Op::And => {
                self.terms.operands(formula).iter().any(|x| self.may_be_equation(*x))
            }
            op => *op == Op::Equal,
        }
    }

    fn prove_afresh(&mut self, mut context: Context, goal: Term) -> Option<Claim> {
        context.settled.clear();
        self.settle_equations(&mut context);
        self.prove_shape(&mut context, goal)
    }

    fn prove_shape(&mut self, context: &mut Context, goal: Term) -> Option<Claim> {
        let mut goal = Rewriting::of(goal);
        loop {
            self.simplify(&context.scope, &mut goal);
            if !self.learn_merges(context, goal.current)? {
                break;
            }
        }
        let claim = self.prove_settled(context, goal.current)?;
        self.unwind(goal, claim)
    }

    fn prove_settled(&mut self, context: &mut Context, goal: Term) -> Option<Claim> {
        self.trace(format_args!("shape after {} steps", context.steps), goal);
        let given = context.equations.iter().find(|fact| fact.formula == goal).copied();
        if let Some(claim) = given.or_else(|| self.known(&context.scope, goal)) {
            return Some(claim);
        }
        if !has_data(self.terms, goal) {
            return self.by_arithmetic(&context.scope.facts, goal, Effort::Moderate);
        }
        if let Some(condition) =
            self.open_condition(goal).filter(|_| context.scope.depth < MAX_CASES)
        {
            return self.in_each_case(goal, condition, |engine, case| {
                let mut inner = context.clone();
                inner.scope.depth += 1;
                engine.add_fact(&mut inner.scope, Claim::assumed(case));
                engine.prove_afresh(inner, goal)
            });
        }
        match (self.terms.op(goal), self.terms.operands(goal).to_vec()) {
            (Op::And, parts) => {
                let claims = parts.into_iter().map(|part| self.prove_shape(context, part));
                let claims = claims.collect::<Option<Vec<_>>>()?;
                self.entail(goal, &claims, Some(goal))
            }
            (Op::Equal, sides) => self.prove_equal(context, goal, [sides[0], sides[1]]),
            _ => None,
        }
    }

    /// The oldest input of the condition that selects a side, if that is about numbers alone.
    fn open_condition(&self, goal: Term) -> Option<Term> {
        let sides = self.terms.operands(goal).iter().filter(|_| *self.terms.op(goal) == Op::Equal);
        let pieces = sides.flat_map(|side| {
            self.terms
                .subterms(&[*side], |x| is_layout(self.terms, x) || *self.terms.op(x) == Op::Select)
        });
        let selections = pieces.filter(|term| *self.terms.op(*term) == Op::Select);
        let mut conditions = selections.map(|term| self.terms.operands(term)[0]);
        conditions.find(|x| !has_data(self.terms, *x)).map(|condition| self.atom(condition))
    }

    fn prove_equal(
        &mut self,
        context: &mut Context,
        goal: Term,
        [a, b]: [Term; 2],
    ) -> Option<Claim> {
        if let Some((parts, same)) = self.piecewise(a, b) {
            let claim = self.prove_shape(context, parts)?;
            return self.entail(goal, &[claim, same], None);
        }
        self.by_congruence(context, goal, [a, b])
            .or_else(|| self.by_equation(context, goal, [a, b]))
            .or_else(|| self.by_recursion(context, goal, [a, b]))
    }

    /// That the pieces between shared seams are equal, and that this is just to say that both are.
    pub(super) fn piecewise(&mut self, a: Term, b: Term) -> Option<(Term, Claim)> {
        let [own, other] = [a, b].map(|side| seams(self.terms, side));
        self.cut_at(a, b, own.into_iter().filter(|seam| other.contains(seam)).collect())
    }

    pub(super) fn cut_at(&mut self, a: Term, b: Term, cuts: Vec<u32>) -> Option<(Term, Claim)> {
        let ends = [&[0], &cuts[..], &[self.terms.width(a)]].concat();
        let theorem = Some(cuts).filter(|cuts| !cuts.is_empty());
        let theorem = self.solver.axiom(self.terms, Rule::Piecewise(theorem?), &[a, b])?;
        let parts = Vec::from_iter(ends.windows(2).map(|range| {
            let [x, y] = [a, b].map(|side| self.terms.slice(side, range[0], range[1] - range[0]));
            self.terms.equal(x, y)
        }));
        let formula = *self.solver.clause(theorem).first()?;
        Some((self.terms.all(&parts), Claim::proved(formula, theorem)))
    }

    fn by_congruence(
        &mut self,
        context: &mut Context,
        goal: Term,
        [a, b]: [Term; 2],
    ) -> Option<Claim> {
        let [own, theirs] = [a, b].map(|side| self.terms.operands(side).to_vec());
        let is_alike = self.terms.op(a) == self.terms.op(b) && own.len() == theirs.len();
        let mut pairs = Vec::from_iter(own.into_iter().zip(theirs));
        if !is_alike
            || pairs.is_empty()
            || pairs.iter().any(|x| self.terms.sort(x.0) != self.terms.sort(x.1))
        {
            return None;
        }
        let (mut claims, mut operands) = (Vec::new(), vec![a]);
        for pair in &mut pairs {
            if let (Op::Array, Op::Array) = (self.terms.op(pair.0), self.terms.op(pair.1)) {
                *pair = (self.terms.operands(pair.0)[0], self.terms.operands(pair.1)[0]);
            }
        }
        // Numbers are cheap to tell apart, so they go first.
        pairs.sort_by_key(|(from, to)| has_data(self.terms, *from) || has_data(self.terms, *to));
        for &(from, to) in &pairs {
            let same = (self.terms.sort(from) == self.terms.sort(to))
                .then(|| self.terms.equal(from, to))?;
            claims.push(self.prove_shape(context, same)?);
            operands.extend([from, to]);
        }
        // One operand may have two counterparts, and those can then be replaced by it.
        let mirrored = operands[1..].chunks(2).flat_map(|pair| [pair[1], pair[0]]);
        let mirrored = Vec::from_iter([b].into_iter().chain(mirrored));
        [operands, mirrored].into_iter().find_map(|operands| {
            let theorem = self.solver.axiom(self.terms, Rule::Rewrite, &operands)?;
            self.solver
                .clause(theorem)
                .contains(&goal)
                .then(|| self.discharge(goal, theorem, &claims))?
        })
    }

    /// Goes from one side to a side of an equation, and on from its other side.
    fn by_equation(
        &mut self,
        context: &mut Context,
        goal: Term,
        sides: [Term; 2],
    ) -> Option<Claim> {
        let subjects = Vec::from_iter(sides.iter().flat_map(|side| self.applications_in(*side)));
        for index in (0..context.equations.len()).filter(|_| context.steps < MAX_STEPS) {
            let equality = context.equations[index];
            let (Op::Equal, &[left, right]) =
                (self.terms.op(equality.formula), self.terms.operands(equality.formula))
            else {
                continue;
            };
            for (&own, (from, to)) in
                subjects.iter().flat_map(|x| [(x, (left, right)), (x, (right, left))])
            {
                if self.terms.op(own) != self.terms.op(from) {
                    continue;
                }
                let mut inner = Context { steps: context.steps + 1, ..context.clone() };
                inner.equations.remove(index);
                let same = self.terms.equal(own, from);
                let matched = if own == from {
                    Some(Claim::assumed(same))
                } else {
                    self.by_congruence(&mut inner, same, [own, from])
                };
                let Some(matched) = matched else { continue };
                let merges =
                    [(own, Merge { to: from, equality: matched }), (from, Merge { to, equality })];
                if let Some(claim) = self.prove_replaced(&mut inner, goal, &merges) {
                    return Some(claim);
                }
            }
        }
        None
    }

    /// Unfolds the newest application of a function that recurses, or else of a long one that
    /// calls others.
    fn by_recursion(
        &mut self,
        context: &mut Context,
        goal: Term,
        sides: [Term; 2],
    ) -> Option<Claim> {
        let mut subjects =
            Vec::from_iter(sides.iter().flat_map(|side| self.applications_in(*side)));
        let is_shared = self.terms.op(sides[0]) == self.terms.op(sides[1]);
        subjects.retain(|x| {
            context.steps < MAX_STEPS
                && (recurses(self.terms, *x) || !is_shared && self.calls_others(*x))
        });
        let newest = subjects.into_iter().max_by_key(|x| (recurses(self.terms, *x), *x))?;
        let merge = self.definition_of(context, newest)?;
        let mut inner = Context { steps: context.steps + 2, ..context.clone() };
        self.prove_replaced(&mut inner, goal, &[(newest, merge)])
    }

    fn calls_others(&self, application: Term) -> bool {
        let body = body(self.terms, application);
        let is_call = |term: &Term| matches!(self.terms.op(*term), Op::Apply(_));
        self.terms.subterms(body.as_slice(), |_| true).iter().any(is_call)
    }

    /// Makes each replacement once, in turn, and proves what is left.
    fn prove_replaced(
        &mut self,
        context: &mut Context,
        goal: Term,
        merges: &[(Term, Merge)],
    ) -> Option<Claim> {
        let mut goal = Rewriting::of(goal);
        for &(from, merge) in merges.iter().filter(|(from, merge)| *from != merge.to) {
            let scope = Scope { merges: [(from, merge)].into_iter().collect(), ..Scope::default() };
            self.simplify_once(&scope, &mut goal);
        }
        let claim = self.prove_shape(context, goal.current)?;
        self.unwind(goal, claim)
    }

    /// The applications that a term is joined or sliced from.
    fn applications_in(&self, term: Term) -> Vec<Term> {
        let mut parts = vec![term];
        parts.extend(
            self.terms
                .subterms(&[term], |x| is_layout(self.terms, x))
                .iter()
                .flat_map(|x| self.terms.operands(*x)),
        );
        parts.retain(|x| matches!(self.terms.op(*x), Op::Apply(_)) && self.terms.sort(*x) != BOOL);
        parts.retain(|x| self.terms.sort(*x) != Sort::Int);
        parts.sort_unstable();
        parts.dedup();
        parts
    }
}
