//! The calls that are measured, and the versions of a program that they are measured on.

use super::Request;
use crate::bench::arguments::Arguments;
use crate::bench::inputs::{Maker, Values};
use crate::words::Words;
use crate::{Error, cpu, native};
use cycloid_checker::fields::Reach;
use cycloid_compiler::Options;
use cycloid_compiler::tuning::{Draft, Profile, Question, Tuning, Yardstick};
use cycloid_ir::{Features, Program};
use std::rc::Rc;

/// In operations: the longest call that is measured, and the same where a shorter one is too.
const LONGEST_CALL: u64 = 1 << 27;
const LONGEST_FURTHER_CALL: u64 = 1 << 22;

/// In instructions. The CPU overlaps enough of shorter calls for that to change which code is best.
const SHORT_CALL: u64 = 1000;

/// One variant of an export, and its inputs.
pub struct Call<'p> {
    pub name: &'p str,
    /// The export's index, and the variant's CPU.
    pub variant: (usize, Features),
    pub length: Option<u64>,
    /// Whether each call ends before the next begins.
    pub waits: bool,
    /// If not, it is only kept from getting slower.
    pub is_wanted: bool,
    pub values: Values,
    pub arguments: Arguments<'p>,
}

#[derive(Clone)]
pub struct Version {
    pub draft: Draft,
    /// One for each call.
    pub profiles: Rc<[Profile]>,
    pub questions: Rc<[Question]>,
    /// The answers that it was compiled with.
    pub answered: Rc<Tuning>,
}

impl Version {
    /// It has no profiles yet.
    pub fn new(program: &Program, options: &Options, by: Yardstick) -> Result<Self, Error> {
        let Words { program, questions, .. } = Words::new(program, Reach::Exports, options)?;
        let draft = Draft::new(&program, options, by).map_err(|x| Error::refused(&program, x))?;
        let mut answers = options.tuning.answers.clone();
        answers.retain(|key, _| questions.iter().any(|question| question.key() == *key));
        let answered = Rc::new(Tuning { answers, ..Tuning::default() });
        Ok(Version { draft, profiles: Rc::new([]), questions: questions.into(), answered })
    }

    /// `None` if it lacks one of the variants.
    pub fn profiled(self, calls: &[Call]) -> Option<Self> {
        let profile =
            |x: &Call| self.draft.profile(x.variant, x.arguments.words(), 2 * LONGEST_CALL);
        Some(Version { profiles: calls.iter().map(profile).collect::<Option<_>>()?, ..self })
    }

    /// What makes a build give this code.
    pub fn tuning(&self) -> Tuning {
        Tuning { answers: self.answered.answers.clone(), routines: self.draft.choices() }
    }
}

/// The calls of every variant that can be measured, and why each export that has none does not.
pub fn calls<'p>(
    program: &'p Program,
    draft: &Draft,
    (request, by): (&Request, Yardstick),
) -> (Vec<Call<'p>>, Vec<String>) {
    let (mut calls, mut left_out, is_timed) = (Vec::new(), Vec::new(), by == Yardstick::Clock);
    for (export, (name, id)) in program.exports.iter().enumerate() {
        let (function, before) = (program.function(*id), calls.len());
        let is_asked_for = request.exports.is_empty() || request.exports.contains(name);
        let mut maker = Maker::new(program, *id);
        maker.fixed = &request.fixed;
        let bases = if !native::is_callable(function) {
            Err("it passes 128 bits by value")
        } else if is_timed && function.calls_out {
            Err("it calls an `extern fn`; try `--model`")
        } else {
            maker.bases(&request.lengths)
        };
        let mut cpus = draft.variants(export);
        cpus.retain(|needs| !is_timed || cpu::host().contains(*needs));
        for &cpu in &cpus {
            let mut fuel = LONGEST_CALL;
            for (length, values) in bases.iter().flatten() {
                let (arguments, variant) = (|| Arguments::new(function, values), (export, cpu));
                let Some(profile) = draft.profile(variant, arguments().words(), fuel) else {
                    break;
                };
                let is_wanted = is_asked_for && (!is_timed || cpus.last() == Some(&cpu));
                let is_short = is_timed && draft.instructions(&profile) < SHORT_CALL;
                for waits in [false].into_iter().chain(is_short.then_some(true)) {
                    let (length, values, arguments) = (*length, values.clone(), arguments());
                    calls.push(Call { name, variant, length, waits, is_wanted, values, arguments });
                }
                fuel = LONGEST_FURTHER_CALL;
            }
        }
        if is_asked_for && !calls[before..].iter().any(|call| call.is_wanted) {
            let why = bases.err().unwrap_or("a call takes too long; try a smaller `--length`");
            left_out.push(format!("{name}: {why}"));
        }
    }
    (calls, left_out)
}
