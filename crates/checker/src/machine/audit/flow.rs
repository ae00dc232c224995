//! Control flow. States wait at instructions, those at one instruction are merged, and the first in
//! the graph's order runs next. Calls are followed.

use super::Auditor;
use super::graph::{Action, Graph, Node};
use crate::machine::{MachineState, Step};
use crate::object::Site;
use crate::{Duty, Obligation, Origin, Path};
use cycloid_isa::{Flow, Machine, Register};
use cycloid_kernel::Term;
use std::collections::BTreeMap;
use std::ops::Range;

const MAX_STEPS: u64 = 5_000_000;
/// Paths that are not merged may be very many.
const MAX_UNMERGED_STEPS: u64 = 100_000;
const MAX_OBLIGATIONS: usize = 50_000;
const MAX_DEPTH: usize = 64;

/// One call of a routine.
pub(super) struct Walk<'g> {
    pub graph: &'g Graph,
    /// By the rank of their next instruction.
    pub waiting: BTreeMap<usize, Vec<MachineState>>,
    returns: Vec<MachineState>,
    /// The stack pointer on entry, and the return address.
    expected: (Term, Term),
}

impl Auditor<'_> {
    pub(super) fn spend(&mut self) -> Step {
        let runner = &mut self.runner;
        runner.instructions_run += 1;
        let most = if self.manner.merges { MAX_STEPS } else { MAX_UNMERGED_STEPS };
        let has_many =
            runner.instructions_run > most || runner.run.claims.obligations.len() > MAX_OBLIGATIONS;
        if has_many || runner.terms.is_full() || runner.state.path.is_too_long() {
            return runner.refuse("the code is too large to check");
        }
        if self.depth > MAX_DEPTH {
            return runner.refuse("calls and loops nest too deeply; recursion is not accepted");
        }
        Ok(())
    }

    /// Runs the routine at `entry`, and leaves the state in which it returns.
    pub(super) fn run_routine(&mut self, entry: Site, return_address: Term) -> Step {
        let (graph, path) = (self.graph(entry)?, self.runner.state.path.clone());
        let expected = (self.runner.read(self.runner.stack_register()), return_address);
        let mut walk =
            Walk { graph: &graph, waiting: BTreeMap::new(), returns: Vec::new(), expected };
        let stranded = MachineState { path: Path::dead(), ..self.runner.state.clone() };
        self.go_to(&mut walk, entry);
        self.run_ranks(&mut walk, 0..graph.nodes.len())?;
        // Every path that entered has come here, or is one whose fault is to be disproved.
        self.runner.state =
            self.merge(walk.returns).map_or(stranded, |x| MachineState { path, ..x });
        Ok(())
    }

    /// Runs until no state waits at these ranks.
    pub(super) fn run_ranks(&mut self, walk: &mut Walk, ranks: Range<usize>) -> Step {
        self.depth += 1;
        while let Some((&rank, _)) = walk.waiting.range(ranks.clone()).next() {
            let Node { site, loop_end, .. } = walk.graph.nodes[rank];
            // States that came into the loop by the side may yet reach its head.
            loop_end.map_or(Ok(()), |end| self.run_ranks(walk, rank + 1..end))?;
            let mut states = walk.waiting.remove(&rank).expect("just found");
            if !self.manner.merges && states.len() > 1 {
                walk.waiting.insert(rank, states.split_off(1));
            }
            let Some(state) = self.merge(states) else { continue };
            (self.runner.state, self.runner.at) = (state, site);
            let cut = loop_end.map(|_| self.ask(|guide, view| guide.cut(view))).transpose()?;
            match cut.flatten().zip(loop_end) {
                Some((cut, end)) => self.run_cut(walk, rank..end, &cut)?,
                None => self.step(walk, rank)?,
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Takes the current state away to wait.
    pub(super) fn go_to(&mut self, walk: &mut Walk, site: Site) {
        let state = std::mem::take(&mut self.runner.state);
        if !state.path.is_dead() {
            walk.waiting.entry(walk.graph.ranks[&site]).or_default().push(state);
        }
    }

    /// Runs one instruction. The current state then waits elsewhere, or has ended.
    pub(super) fn step(&mut self, walk: &mut Walk, rank: usize) -> Step {
        let Node { site, ref action, length, successors: [next, target], .. } =
            walk.graph.nodes[rank];
        self.spend()?;
        self.findings.instructions.insert(site, length as u64);
        let mut jumps = if next.is_none() { Term::TRUE } else { Term::FALSE };
        match action {
            Action::Run(instruction) => {
                self.findings.needs = self.findings.needs.with(instruction.needs());
                if !self.runner.cpu.contains(instruction.needs()) {
                    self.runner.fault(Duty::CpuFeature);
                }
                match instruction.execute(self) {
                    Flow::Next | Flow::Jump { .. } => {}
                    Flow::Branch { taken, .. } => {
                        self.demand_public(Duty::PublicBranch, taken);
                        jumps = taken;
                    }
                    Flow::AlignStack(alignment) => self.align_stack(alignment),
                    Flow::Call { distance } => {
                        self.runner.pass_veneer();
                        self.call(self.runner.target(site, distance), next)?;
                    }
                    Flow::Return => {
                        self.runner.demand_return(walk.expected.0, walk.expected.1);
                        walk.returns.push(std::mem::take(&mut self.runner.state));
                    }
                }
            }
            Action::Call(callee) => self.call(*callee, next)?,
            Action::CallRegister(number) => {
                let address = self.read(Register::General(*number));
                match self.addresses.iter().find(|(_, own)| **own == address) {
                    Some((callee, _)) => self.call(*callee, next)?,
                    None => self.dead_end(&format!(
                        "at {}: it calls through a register",
                        self.runner.object.name(site)
                    )),
                }
            }
            Action::Jump => {}
            Action::Library(name) => {
                self.runner.at = self.came_from(walk, site);
                self.runner.demand_return(walk.expected.0, walk.expected.1);
                self.run_library(name);
                walk.returns.push(std::mem::take(&mut self.runner.state));
            }
            Action::Unknown(why) if self.runner.object.imports.contains_key(&site) => {
                self.runner.at = self.came_from(walk, site);
                self.dead_end(&format!("at {}: {why}", self.runner.object.name(self.runner.at)));
            }
            Action::Unknown(why) => self.dead_end(why),
        }
        self.note_sites();
        self.go_on(walk, jumps, [next, target]);
        Ok(())
    }

    fn go_on(&mut self, walk: &mut Walk, jumps: Term, [next, target]: [Option<Site>; 2]) {
        if let Some(target) = target.filter(|_| jumps != Term::FALSE) {
            let (unless, runner) = (self.runner.terms.not(jumps), &mut self.runner);
            let untaken = MachineState {
                path: runner.state.path.and(runner.terms, unless),
                ..runner.state.clone()
            };
            runner.state.path = runner.state.path.and(runner.terms, jumps);
            runner.pass_veneer();
            self.go_to(walk, target);
            self.runner.state = untaken;
        }
        next.into_iter().for_each(|next| self.go_to(walk, next));
    }

    /// For messages: an instruction that leads to an import.
    fn came_from(&self, walk: &Walk, import: Site) -> Site {
        let jump = walk.graph.nodes.iter().find(|node| node.successors[1] == Some(import));
        jump.map(|node| node.site).or(self.calls.last().copied()).unwrap_or(import)
    }

    /// The path must be one that is never taken.
    fn dead_end(&mut self, text: &str) {
        let path = std::mem::replace(&mut self.runner.state.path, Path::dead());
        let (known, origin) =
            (self.runner.known(), Origin { spans: Vec::new(), text: text.into() });
        self.runner.run.claims.add(Obligation {
            duty: Duty::Known,
            known,
            path,
            goal: Term::FALSE,
            origin,
        });
    }

    fn align_stack(&mut self, alignment: u64) {
        let register = self.runner.stack_register();
        let (old, mask) =
            (self.read(register), self.runner.terms.bits(64, alignment.wrapping_neg()));
        let rounded = self.runner.terms.and(old, mask);
        self.write(register, rounded);
    }

    fn call(&mut self, callee: Site, next: Option<Site>) -> Step {
        let (site, object) = (self.runner.at, self.runner.object);
        // A call of the next instruction pushes nothing on a shadow stack.
        if !object.imports.contains_key(&callee)
            && (next == Some(callee) || !self.graph(callee)?.may_return)
        {
            let (here, there) = (object.name(site), object.name(callee));
            self.dead_end(&format!("at {here}: it calls {there}, which is not seen to return"));
            return Ok(());
        }
        let runner = &mut self.runner;
        if runner.stack_pointer().is_none() {
            runner.fault(Duty::StackPointer);
            runner.state.path = Path::dead();
            return Ok(());
        }
        let register = runner.stack_register();
        let (before, (_, return_address)) = (runner.read(register), runner.leave_return_address());
        self.note_sites();
        self.calls.push(site);
        self.run_routine(callee, return_address)?;
        self.calls.pop();
        self.runner.at = site;
        self.runner.write(register, before);
        Ok(())
    }
}
