//! One piece of an object's code, and the two runs that compare it with its source.

use crate::Refusal;
use crate::machine::{Advisor, Compared, compare_export, compare_routine};
use crate::object::{Object, Site};
use crate::source::{Changes, Executor, Overlap, Purpose, Run};
use cycloid_ir::{Features, Function, Plan, Program};
use cycloid_isa::Interface;
use cycloid_kernel::Terms;

/// The code of an export for one CPU, or that of a routine.
pub struct Code<'a> {
    pub function: &'a Function,
    pub entry: Site,
    pub cpu: Features,
    pub plan: &'a Plan,
    /// Set for a routine.
    pub interface: Option<&'a Interface>,
    /// The routines that are compared with their own code.
    pub callees: Vec<&'a Interface>,
}

impl Run {
    /// The run that some code is compared with.
    pub fn of_code(
        terms: &mut Terms,
        program: &Program,
        code: &Code,
        overlap: &Overlap,
        changes: &Changes,
    ) -> Result<Run, Refusal> {
        let purpose = Purpose::Compile(code.cpu);
        let mut executor = Executor::new(terms, program, purpose, code.plan, changes);
        executor.callees = &code.callees;
        code.interface.into_iter().for_each(|interface| executor.be_routine(interface));
        executor.start(code.function, overlap)?;
        executor.body(code.function.body_for(code.cpu))?;
        if code.interface.is_some() {
            executor.end_routine();
        }
        Ok(executor.finish())
    }
}

impl Code<'_> {
    /// Adds to its source's run the obligations that it does the same.
    pub fn compare<'a>(
        &self,
        terms: &'a mut Terms,
        object: &'a Object<'a>,
        run: &'a mut Run,
        advisor: &'a mut dyn Advisor,
    ) -> Result<Compared, Refusal> {
        let Code { function, entry, cpu, .. } = *self;
        match self.interface {
            Some(own) => compare_routine(terms, object, (function, entry, own), run, advisor),
            None => compare_export(terms, object, (function, entry, cpu), run, advisor),
        }
    }
}
