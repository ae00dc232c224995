//! Runs machine code on symbols, against a finished run of its source.
//!
//! Whatever the code must not do becomes an obligation: a plain fault is one whose goal is false,
//! so that it is accepted only where it is proved never to be reached.

mod advice;
pub(crate) mod audit;
mod cpu;
mod entry;
mod externs;
mod flow;
mod loops;
mod regions;
mod routines;
mod state;
mod system;
mod wipe;

pub use advice::*;
pub(crate) use entry::check_dispatcher;
pub use entry::{Compared, compare_export};
pub use regions::inside;
pub use routines::compare_routine;
pub use state::{Location, MachineState, Region};
pub use system::feature_oracle;

use crate::object::{Object, Site};
use crate::public::Public;
use crate::source::Run;
use crate::{Duty, Obligation, Origin, Path, Refusal};
use cycloid_ir::Features;
use cycloid_isa::{Abi, Instruction, Machine, Register};
use cycloid_kernel::{Sort, Term, Terms};
use regions::Layout;
use std::collections::BTreeMap;
use std::rc::Rc;

type Step<T = ()> = Result<T, Refusal>;

#[derive(Clone, Copy)]
struct Decoded {
    instruction: Instruction,
    /// What its relative field points at.
    relocated: Option<Site>,
}

struct Runner<'a> {
    terms: &'a mut Terms,
    object: &'a Object<'a>,
    abi: &'static Abi,
    advisor: &'a mut dyn Advisor,
    /// The source's run. Obligations about the machine are added to its claims.
    run: &'a mut Run,
    public: Public,
    cpu: Features,
    layout: Layout,
    /// Set for a dispatcher.
    dispatch: Option<cpu::Dispatch>,
    /// Set under `#[wipe]`.
    wipe: Option<wipe::Wipe>,
    state: MachineState,
    at: Site,
    decoded: BTreeMap<Site, Decoded>,
    loops_of: BTreeMap<Site, Rc<BTreeMap<Site, Site>>>,
    routines: Vec<flow::Routine>,
    /// The calls that lead here, outermost first.
    callers: Vec<Activation>,
    /// The source loops that the machine is inside.
    open_loops: Vec<usize>,
    /// No loop or opaque call whose symbols start below this may be reached any more.
    horizon: u32,
    /// How many of the source's opaque calls have been matched.
    calls_made: usize,
    next_symbol: u32,
    instructions_run: u64,
    loops_run: Vec<Option<(MachineState, MachineState)>>,
}

impl Runner<'_> {
    fn fresh(&mut self, sort: Sort) -> Term {
        self.next_symbol += 1;
        self.terms.symbol(self.next_symbol - 1, sort)
    }

    fn fresh_public(&mut self, bits: u32) -> Term {
        let symbol = self.fresh_harmless(bits);
        self.public.insert(symbol);
        symbol
    }

    /// How many facts hold here: inside a loop, none that rest on its having ended.
    fn known(&self) -> usize {
        self.open_loops.last().map_or(self.run.claims.facts.len(), |x| self.run.loops[*x].facts.end)
    }

    fn demand(&mut self, duty: Duty, goal: Term) {
        self.demand_on(&self.state.path.clone(), duty, goal, "");
    }

    fn demand_on(&mut self, path: &Path, duty: Duty, goal: Term, subject: &str) {
        if goal == Term::TRUE {
            return;
        }
        let mut text = format!("at {}", self.object.name(self.at));
        if let Some(decoded) = self.decoded.get(&self.at) {
            text += &format!(": `{}`", decoded.instruction);
        }
        if !subject.is_empty() {
            text += &format!(", for {subject}");
        }
        let (known, path, origin) =
            (self.known(), path.clone(), Origin { spans: Vec::new(), text });
        self.run.claims.add(Obligation { duty, known, path, goal, origin });
    }

    fn fault(&mut self, duty: Duty) {
        self.demand(duty, Term::FALSE);
    }

    fn demand_public(&mut self, duty: Duty, value: Term) {
        if !self.public.contains(self.terms, value) {
            self.fault(duty);
        }
    }

    fn stack_register(&self) -> Register {
        Register::General(self.abi.stack_pointer)
    }

    fn demand_usable(&mut self, register: Register) {
        if Some(register) == self.abi.platform.map(Register::General) {
            self.fault(Duty::PlatformRegister);
        }
    }

    fn refuse<T>(&self, why: impl std::fmt::Display) -> Step<T> {
        Err(Refusal::malformed(format!("at {}: {why}", self.object.name(self.at))))
    }
}

impl Machine for Runner<'_> {
    fn terms(&mut self) -> &mut Terms {
        self.terms
    }

    fn read(&mut self, register: Register) -> Term {
        self.demand_usable(register);
        self.state.registers[&register]
    }

    fn write(&mut self, register: Register, value: Term) {
        self.demand_usable(register);
        let old = self.state.registers.insert(register, value).expect("every register has a value");
        assert_eq!(self.terms.sort(old), self.terms.sort(value));
        if register == self.stack_register() {
            self.move_stack_pointer();
        }
    }

    fn load(&mut self, address: Term, bytes: u32, align: u32) -> Term {
        let value = match self.access(address, bytes, align, false) {
            Some((Region::Word, _)) => self.load_word(),
            Some((region, at)) => self.contents(region).load(self.terms, &at, bytes),
            None => None,
        };
        value.unwrap_or_else(|| self.undefined(8 * bytes))
    }

    fn store(&mut self, address: Term, value: Term, align: u32) {
        match self.access(address, self.terms.width(value) / 8, align, true) {
            Some((Region::Word, _)) => self.store_word(value),
            Some((region, at)) => {
                self.note_store(region, &at, Some(value));
                self.state.region_mut(region).store(self.terms, &at, value)
            }
            None => {}
        }
    }

    fn relative_address(&mut self) -> Term {
        match self.decoded[&self.at].relocated {
            Some(site) => self.address_of(site),
            None => self.fresh_public(64),
        }
    }

    fn undefined(&mut self, bits: u32) -> Term {
        self.fresh(Sort::Bits(bits))
    }

    fn leak(&mut self, operand: Term) {
        self.demand_public(Duty::PublicOperand, operand);
    }

    fn require(&mut self, holds: Term) {
        self.demand(Duty::NoFault, holds);
    }

    fn require_multiple(&mut self, address: Term, of: u32) {
        let goal = self.is_multiple(address, of);
        self.demand(Duty::Aligned, goal);
    }

    fn cpuid(&mut self, leaf: Term, subleaf: Term) -> [Term; 4] {
        self.identify(leaf, subleaf)
    }

    fn xgetbv(&mut self, _register: Term) -> Term {
        self.dispatch
            .as_ref()
            .map(|dispatch| dispatch.enabled)
            .unwrap_or_else(|| self.undefined(64))
    }
}
