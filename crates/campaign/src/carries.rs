//! Leaves out each carry of some field arithmetic in turn, in its source and in its object.

use crate::Failure;
use crate::log::Verdicts;
use crate::mutants::Subject;
use crate::mutation::Mutant;
use cycloid::native::Image;
use cycloid_checker::fields::{Implementation, Reach};
use cycloid_compiler::{Options, compile};
use cycloid_ir::Target;
use fastrand::Rng;

/// Each takes three references to four limbs, the first of them for its result.
pub const SOURCES: [&str; 3] = [
    "type F = GF(2**256 - 2**224 + 2**192 + 2**96 - 1, montgomery);
     export fn f(z: &mut F, x: &F, y: &F) { z = x + y; }",
    "type F = GF(2**255 - 19, canonical);
     export fn f(z: &mut F, x: &F, y: &F) { z = x**2; }",
    "type F = GF(2**256 - 2**224 + 2**192 + 2**96 - 1, montgomery);
     export fn f(z: &mut F, x: &F, y: &F) { z = x * y; }",
];

const RANDOM_TESTS: usize = 1_000_000;
const REFUSED: &str = "refused";

enum Omission {
    /// The routines' code, with one carry replaced by `false`.
    InSource(Implementation, String),
    InObject(Mutant),
}

pub struct Campaign {
    subjects: Vec<Subject>,
    omissions: Vec<(usize, Omission)>,
}

impl Campaign {
    pub fn new(sources: &[&str]) -> Result<Self, Failure> {
        let subjects = sources.iter().map(|source| Subject::build(source, Target::X86Linux));
        let (subjects, mut omissions) = (subjects.collect::<Result<Vec<_>, _>>()?, Vec::new());
        for (index, subject) in subjects.iter().enumerate() {
            let in_object = subject.mutator.without_each_carry().map(Omission::InObject);
            omissions.extend(in_source(&subject.fields).chain(in_object).map(|x| (index, x)));
        }
        Ok(Campaign { subjects, omissions })
    }

    pub fn count(&self) -> u64 {
        self.omissions.len() as u64
    }

    /// On the first line, what the proofs and what random tests make of one omission.
    pub fn trial(&self, number: u64) -> String {
        let (subject, omission) = &self.omissions[number as usize];
        let subject = &self.subjects[*subject];
        let (place, object, is_refused, description) = match omission {
            Omission::InSource(fields, line) => {
                let words =
                    fields.link(&subject.source, Reach::Exports).expect("only a body changed");
                let object =
                    compile(&words, &Options::default()).expect("it compiled before").object;
                let routines = fields.routines_program().expect("only a body changed");
                ("source", object, cycloid_prover::prove_source(&routines).is_err(), line)
            }
            Omission::InObject(Mutant { object, description }) => {
                ("object", object.clone(), !subject.is_ever_accepted(object), description)
            }
        };
        let tests = if differs(subject, &object) { "shown by" } else { "missed by" };
        let outcome = if is_refused { REFUSED } else { "accepted" };
        format!("{outcome}: in the {place}, and {tests} a million random tests\n{description}")
    }
}

pub fn all_are_refused(verdicts: &Verdicts) -> bool {
    !verdicts.is_empty() && verdicts.keys().all(|verdict| verdict.starts_with(REFUSED))
}

fn in_source(fields: &Implementation) -> impl Iterator<Item = Omission> {
    let lines: Vec<&str> = fields.code.lines().collect();
    (0..lines.len()).filter_map(move |index| {
        let (call, carry) = lines[index].rsplit_once(", ")?;
        let carries = (call.contains("addc(") || call.contains("subb(")) && carry != "false);";
        let line = Some(format!("{call}, false);")).filter(|_| carries)?;
        let code = [&lines[..index], &[line.as_str()], &lines[index + 1..]].concat().join("\n");
        Some(Omission::InSource(Implementation { code, ..fields.clone() }, lines[index].into()))
    })
}

/// Whether random inputs tell any variant that this CPU runs from the original's.
fn differs(subject: &Subject, object: &[u8]) -> bool {
    let images =
        [&subject.object[..], object].map(|object| Image::load(object).expect("it loaded before"));
    let mut runnable =
        subject.hints.entries.iter().filter(|entry| cycloid::cpu::host().contains(entry.cpu));
    runnable.any(|entry| {
        let mut random = Rng::with_seed(0);
        (0..RANDOM_TESTS).any(|_| {
            // Two bits short, so that it is reduced.
            let [x, y] = [0; 2].map(|_| [0, 0, 0, 2].map(|spare| random.u64(..) >> spare));
            let [before, after] = images.each_ref().map(|image| {
                let mut z = [0u64; 4];
                image.call_with_words(
                    &entry.symbol,
                    &[z.as_mut_ptr() as u64, x.as_ptr() as u64, y.as_ptr() as u64],
                );
                z
            });
            before != after
        })
    })
}
