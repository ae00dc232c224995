//! Says why an audit failed: where, and for a leak, how the secret gets there.

use super::Prover;
use super::inference::Open;
use crate::atlas::instruction_at;
use cycloid_checker::Duty;
use cycloid_checker::audit::Case;
use cycloid_checker::object::Site;
use cycloid_checker::source::Run;
use cycloid_ir::{Diagnostic, Role};
use cycloid_isa::{Control, Instruction};
use cycloid_kernel::{Op, Term, Terms};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// How many steps are shown at each end of a long way.
const STEPS_SHOWN: usize = 5;

/// What a run did with its values.
#[derive(Default)]
pub struct Trail {
    pub writes: Vec<(Site, Term)>,
    /// Each symbol that stands for something forgotten, with a term that went into it.
    pub sources: Vec<(Term, Term)>,
    /// What each of some obligations leaks.
    pub leaks: FxHashMap<usize, Term>,
}

pub struct Story<'a> {
    pub prover: &'a Prover<'a>,
    pub case: &'a Case,
    pub run: &'a Run,
    pub trail: &'a Trail,
}

impl Story<'_> {
    pub fn tell(&self, terms: &mut Terms, open: &Open) -> Diagnostic {
        let (duty, function) = (open.obligation.duty, self.prover.subject.function());
        let mut error = *duty.refusal(&open.obligation.origin).diagnostic;
        if duty == Duty::Known {
            error.message = "not proved: it may reach code that the checker cannot follow".into();
        }
        if let Some((plain, named)) = open.site.and_then(|site| self.jump(site)) {
            error.notes.iter_mut().for_each(|note| *note = note.replace(&plain, &named));
        }
        if error.labels.is_empty() {
            error = error.label(function.span, "in the code of this");
        }
        error.notes.extend(
            open.site.and_then(self.prover.lines).map(|line| format!("which comes from {line}")),
        );
        let parameters = function.parameters();
        for (own, first) in parameters
            .iter()
            .zip(&self.case.overlap.0)
            .enumerate()
            .filter(|(at, x)| at != x.1)
            .map(|x| x.1)
        {
            error = error.note(format!(
                "when `{}` starts where `{}` does",
                own.name, parameters[*first].name
            ));
        }
        let leaked = open.index.and_then(|index| self.trail.leaks.get(&index));
        error = match leaked {
            Some(leaked) => self.with_way(terms, error, *leaked),
            None => self.with_inputs(terms, error, open),
        };
        error.help = self.help(open);
        error
    }

    fn help(&self, open: &Open) -> Option<String> {
        Some(match open.obligation.duty {
            Duty::PublicOperand => {
                let text = self.instruction(open.site?)?.to_string();
                let mnemonic = text.split(' ').next().filter(|x| !x.contains("div"))?;
                format!("the vendor does not list `{mnemonic}` as constant-time; if you know that it is, give `--assume-timing {mnemonic}`")
            }
            Duty::PublicOutput => "take `public` off its type, and `declassify` it in the caller".into(),
            Duty::InBounds | Duty::LoopEnds => "if the code needs more of its arguments, say so in their lengths or in a `requires`".into(),
            Duty::Ensures | Duty::BodyAgrees | Duty::Reduced if open.follows_loop => {
                "of what a loop with no constant bound computes, only its counters are known".into()
            }
            _ => return None,
        })
    }

    fn instruction(&self, site: Site) -> Option<Instruction> {
        instruction_at(&self.prover.subject.foreign.object, site)
    }

    /// The text of a branch, and the same with its target named.
    fn jump(&self, site: Site) -> Option<(String, String)> {
        let (object, instruction) = (&self.prover.subject.foreign.object, self.instruction(site)?);
        let Control::Branch { distance } = instruction.control() else { return None };
        let (plain, after) = (instruction.to_string(), site.plus(instruction.length() as i64));
        object.relocations.range(site..after).next().is_none().then_some(())?;
        let start = plain.rsplit_once(' ')?.0.trim_end_matches(" short");
        let named = format!("{start} {}", object.name(after.plus(distance)));
        Some((plain, named))
    }

    /// The symbols of each parameter's value.
    fn inputs(&self, terms: &mut Terms) -> Vec<(usize, Term)> {
        let mut inputs = Vec::new();
        for (index, parameter) in self.run.parameters.iter().enumerate() {
            let value = self.run.start.slots[parameter.slot].contents.all(terms);
            let inside = terms.subterms(value.as_slice(), |_| true).into_iter();
            inputs.extend(
                inside.filter(|x| matches!(terms.op(*x), Op::Symbol(_))).map(|x| (index, x)),
            );
        }
        inputs
    }

    /// Adds the shortest way from a secret parameter to what is leaked.
    fn with_way(&self, terms: &mut Terms, error: Diagnostic, leaked: Term) -> Diagnostic {
        let secrets = self
            .inputs(terms)
            .into_iter()
            .rev()
            .filter(|(_, x)| !self.run.public_symbols.contains(x));
        let secrets = FxHashMap::from_iter(secrets.map(|(index, symbol)| (symbol, index)));
        let carried = self.run.loops.iter().flat_map(|each| &each.carried);
        let carried = carried.flat_map(|x| [(x.symbol, x.on_entry), (x.symbol, x.next)]);
        let mut sources: FxHashMap<Term, Vec<Term>> = FxHashMap::default();
        for (symbol, source) in self.trail.sources.iter().copied().chain(carried) {
            sources.entry(symbol).or_default().push(source);
        }
        let (mut users, mut pending) =
            (FxHashMap::from_iter([(leaked, leaked)]), VecDeque::from([leaked]));
        let found = std::iter::from_fn(|| {
            let term = pending.pop_front()?;
            for &part in terms.operands(term).iter().chain(sources.get(&term).into_iter().flatten())
            {
                users.entry(part).or_insert_with(|| (pending.push_back(part), term).1);
            }
            Some(term)
        })
        .find(|term| secrets.contains_key(term));
        let Some(secret) = found else {
            return error.note(
                "it depends on something that the caller does not give, which is taken to be secret: \
                 a register or stack that was not set, the upper bits of a narrow argument, or writable data",
            );
        };
        let mut makers = FxHashMap::default();
        for &(site, value) in self.trail.writes.iter().rev() {
            makers.extend(terms.pieces(value).into_iter().chain([value]).map(|part| (part, site)));
        }
        let way = std::iter::successors(Some(secret), |x| (*x != leaked).then(|| users[x]));
        let mut sites = Vec::from_iter(way.skip(1).filter_map(|term| makers.get(&term).copied()));
        sites.dedup();
        let mut steps = Vec::from_iter(sites.into_iter().map(Some));
        if steps.len() > 2 * STEPS_SHOWN + 1 {
            steps.splice(STEPS_SHOWN..steps.len() - STEPS_SHOWN, [None]);
        }
        let parameter = &self.prover.subject.function().parameters()[secrets[&secret]];
        let mut text = format!("the secret comes from `{}`", parameter.name);
        text += if steps.is_empty() { "" } else { ", by way of" };
        for step in steps {
            text += &step.map_or("\n  …".into(), |site| self.describe(site));
        }
        error.label(parameter.span, "this is secret").note(text)
    }

    fn describe(&self, site: Site) -> String {
        let name = self.prover.subject.foreign.object.name(site);
        let line = (self.prover.lines)(site).map_or(String::new(), |line| format!(" ({line})"));
        let text = self.instruction(site).map_or(String::new(), |own| format!(": `{own}`"));
        format!("\n  {name}{text}{line}")
    }

    /// Adds the inputs that break the claim, if the search's do. After a loop, its invariants may
    /// allow a state that never comes about.
    fn with_inputs(&self, terms: &mut Terms, error: Diagnostic, open: &Open) -> Diagnostic {
        let Some(model) = &open.model else { return error };
        let all = [&open.hypotheses[..], &[terms.not(open.obligation.goal)]].concat();
        let mut symbols = terms.subterms(&all, |_| true);
        symbols.retain(|x| matches!(terms.op(*x), Op::Symbol(_)) && terms.width(*x) > 0);
        let value = |x: &Term| {
            (*x, terms.bits(terms.width(*x), model.number(*x).cloned().unwrap_or_default()))
        };
        let values = Vec::from_iter(symbols.iter().map(value));
        let (mut shown, parameters) = (Vec::new(), self.prover.subject.function().parameters());
        for (variable, parameter) in parameters.iter().zip(&self.run.parameters) {
            let value = self.run.start.slots[parameter.slot].contents.all(terms);
            let value = value.map(|value| terms.substitute(value, &values));
            shown.extend(value.and_then(|x| terms.value(x)).map(|number| match variable.role {
                Role::ImpliedLength => {
                    format!("{}.len() = {number}", variable.name.trim_end_matches("_len"))
                }
                role if role.is_reference() => format!("int({}) = {number:#x}", variable.name),
                _ => format!("{} = {number}", variable.name),
            }));
        }
        if shown.is_empty() || !all.iter().all(|x| terms.substitute(*x, &values) == Term::TRUE) {
            return error;
        }
        let verb = if open.follows_loop || open.site.is_some() { "may fail" } else { "is false" };
        error.note(format!("it {verb} if, on entry, {}", shown.join(", ")))
    }
}
