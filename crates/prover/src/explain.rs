//! Says why a proof failed: *false*, with inputs that the interpreter has confirmed, or
//! *not proved*, with what would help.

use crate::session::{Open, Search, Stuck};
use crate::testing::{Budget, Tester};
use cycloid_checker::source::Run;
use cycloid_checker::{Duty, Origin, Task};
use cycloid_ir::*;
use cycloid_kernel::{Term, Terms, power_of_two};
use cycloid_solver::Effort;
use dashu_int::IBig;
use std::collections::BTreeSet;

const MAX_CALLS_SHOWN: usize = 4;

pub struct Explainer<'a> {
    pub program: &'a Program,
    pub task: &'a Task,
    pub terms: &'a mut Terms,
    pub search: &'a mut Search,
    pub run: &'a Run,
}

impl Explainer<'_> {
    pub fn explain(
        &mut self,
        stuck: Stuck,
        tester: &mut Tester,
        fault: Option<Diagnostic>,
    ) -> Diagnostic {
        let open = match stuck {
            Stuck::Open(open) => open,
            Stuck::Refused(refusal) => return fault.unwrap_or(*refusal.diagnostic),
        };
        let suggestion =
            open.model.as_ref().map(|model| tester.suggestion(self.terms, self.run, model));
        let fault = fault.or_else(|| tester.find_fault(suggestion.as_ref(), Budget::Thorough));
        let is_about_it = |fault: &Diagnostic| {
            fault.labels.iter().any(|(span, _)| open.obligation.origin.spans.contains(span))
        };
        let mend =
            fault.as_ref().is_none_or(is_about_it).then(|| self.mending_requires(&open)).flatten();
        let mut error = fault.unwrap_or_else(|| self.not_proved(&open));
        if let Some(condition) = mend {
            let name = &self.program.function(self.task.function).name;
            error = error.help(format!("add `requires {condition}` to `{name}`"));
        }
        // A fault in a built-in operation is the fault of the code that uses it.
        let is_users = |(span, _): &(Span, String)| {
            !self.program.files[span.file as usize].path.starts_with('<')
        };
        if let Some(first_of_users) = error.labels.iter().position(is_users) {
            error.labels[..=first_of_users].rotate_right(1);
        }
        error
    }

    fn not_proved(&self, open: &Open) -> Diagnostic {
        let (duty, function) = (open.obligation.duty, self.program.function(self.task.function));
        let mut error =
            located(format!("not proved that {}", duty.statement()), &open.obligation.origin);
        let text = |clause: &Computed| {
            let Span { file, start, end } = clause.value.span;
            self.program.files[file as usize]
                .text
                .get(start as usize..end as usize)
                .map(|text| format!("`{text}`"))
        };
        let known: Vec<String> = function.requires.iter().filter_map(text).collect();
        error = error.note(match known.is_empty() {
            true => format!("of the inputs of `{}`, only their types were known", function.name),
            false => format!(
                "of the inputs of `{}`, this was known: {}",
                function.name,
                known.join(", ")
            ),
        });
        let last_loop =
            self.run.loops.iter().rfind(|each| each.facts.start < open.obligation.known);
        if let Some(each) = last_loop.filter(|_| duty != Duty::LoopEnds) {
            error = error.label(
                each.origin.spans[0],
                "of what this loop changes, only its invariants are known",
            );
        }
        error.note("no input that was tried shows it to be false").help(match duty {
            Duty::LoopEnds => "say what gets smaller in each iteration, with `decreases`",
            Duty::RecursionEnds => "`decreases` must be zero or above, and smaller at each call to itself",
            Duty::VariantsAgree => "give the function an `ensures` that leaves one answer, or mark it `#[contract_only]`",
            Duty::Overlap => "pass separate places, or mark the callee `#[in_place(…)]`",
            _ if last_loop.is_some() => "give the loop an `invariant` that says what it has done so far",
            _ => "state a step on the way with `assert`, or use a `lemma`; a callee with an `ensures` is known by that alone",
        })
    }

    /// The weakest of some simple conditions on the parameters under which a check would hold.
    fn mending_requires(&mut self, open: &Open) -> Option<String> {
        use CheckKind::*;
        if !matches!(
            open.obligation.duty,
            Duty::Check(Range | Length | Divisor | ShiftCount | Wrap) | Duty::Requires
        ) {
            return None;
        }
        let mut best: Option<(String, Term)> = None;
        for (text, condition) in self.conditions(open) {
            let hypotheses = [&open.hypotheses[..], &[condition]].concat();
            let mut follows = |facts: &[Term], goal| {
                self.search.prove(self.terms, facts, goal, Effort::Quick).is_ok()
            };
            // One under which the check is never reached would mend nothing.
            if follows(&hypotheses, open.obligation.goal)
                && !follows(&hypotheses, Term::FALSE)
                && best.as_ref().is_none_or(|(_, old)| {
                    follows(&[*old], condition) && !follows(&[condition], *old)
                })
            {
                best = Some((text, condition));
            }
        }
        best.map(|(text, _)| text).or_else(|| self.own_words(open))
    }

    fn conditions(&mut self, open: &Open) -> Vec<(String, Term)> {
        let (terms, function) = (&mut *self.terms, self.program.function(self.task.function));
        let mut numbers = Vec::new();
        for (variable, parameter) in function.parameters().iter().zip(&self.run.parameters) {
            let is_number =
                matches!(variable.ty.bare(), Type::Usize | Type::Word { signed: false, .. });
            let value =
                self.run.start.slots[parameter.slot].contents.all(terms).filter(|_| is_number);
            numbers.extend(value.map(|value| {
                (
                    variable.name.clone(),
                    terms.unsigned(value),
                    matches!(variable.ty.bare(), Type::Usize),
                )
            }));
        }
        let roots = [&open.obligation.path.0[..], &[open.obligation.goal]].concat();
        let literals =
            terms.subterms(&roots, |_| true).into_iter().filter_map(|x| terms.value(x).cloned());
        let limits: BTreeSet<IBig> = literals
            .filter(|x| *x >= IBig::ZERO && *x < power_of_two(48))
            .flat_map(|x| [&x + 1, x])
            .chain([IBig::ONE])
            .collect();
        let mut conditions = Vec::new();
        for (name, value, is_usize) in &numbers {
            for (other_name, other, _) in
                numbers.iter().filter(|(other, _, kind)| other != name && *kind && *is_usize)
            {
                conditions.push((format!("{name} <= {other_name}"), terms.at_most(*value, *other)));
                conditions.push((format!("{name} < {other_name}"), terms.less(*value, *other)));
                conditions.push((format!("{name} == {other_name}"), terms.equal(*value, *other)));
            }
            for limit in limits.iter().take(12) {
                let bound = terms.int(limit.clone());
                conditions.push((format!("{name} > {}", limit - 1), terms.at_most(bound, *value)));
                conditions.push((format!("{name} < {limit}"), terms.less(*value, bound)));
            }
        }
        conditions
    }

    /// The check itself, if it stands in the outermost function and speaks only of parameters.
    fn own_words(&self, open: &Open) -> Option<String> {
        let (origin, function) =
            (&open.obligation.origin, self.program.function(self.task.function));
        let words = origin.text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let names: Vec<&str> = words
            .filter(|word| function.variables.iter().any(|x| x.name == *word && !word.is_empty()))
            .collect();
        let is_local = |name: &&str| {
            function.variables[function.parameter_count..].iter().any(|x| x.name == *name)
        };
        (origin.spans.len() == 1 && !names.is_empty() && !names.iter().any(is_local))
            .then(|| origin.text.clone())
    }
}

fn located(message: String, origin: &Origin) -> Diagnostic {
    let here =
        if origin.text.is_empty() { "here".into() } else { format!("here: {}", origin.text) };
    let labels =
        std::iter::once(here).chain(std::iter::repeat_n("in this call".into(), MAX_CALLS_SHOWN));
    Diagnostic {
        labels: origin.spans.iter().copied().zip(labels).collect(),
        ..Diagnostic::new(message)
    }
}

pub fn unsatisfiable(function: &Function, is_certain: bool) -> Diagnostic {
    let message = match is_certain {
        true => format!("no input satisfies the `requires` of `{}`", function.name),
        false => format!("no input was found that satisfies the `requires` of `{}`", function.name),
    };
    let clauses = function.requires.iter().map(|clause| (clause.value.span, String::new()));
    let error = Diagnostic { labels: clauses.collect(), ..Diagnostic::new(message) };
    error.note("anything follows from a `requires` that nothing satisfies, so one must be shown to be possible")
}

/// For code under a secret condition, which runs whether or not that holds.
pub fn unsafe_either_way(duty: Duty, origin: &Origin) -> Diagnostic {
    located(format!("not proved that {} whichever way a secret goes", duty.statement()), origin)
        .note("both sides of a condition on a secret run, so indices and loops cannot rely on it")
        .help("test the public condition in an `if` of its own, outside the secret one")
}
