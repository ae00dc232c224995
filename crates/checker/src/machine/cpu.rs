//! What a dispatcher can learn of the CPU, and what it must do with it.
//!
//! The dispatchers' word names only features that the CPU has. That is so at first, when it is
//! zero; it is assumed at each load, and proved at each store.

use super::{MachineState, Runner};
use crate::object::{Site, WORD_BYTES};
use crate::{Duty, Path};
use cycloid_ir::{Architecture, Features};
use cycloid_isa::{Register, arm, x86};
use cycloid_kernel::Term;
use std::collections::BTreeMap;

/// The leaves and result registers of `cpuid` that are the same each time, on every core.
const STEADY: [(u32, usize); 4] = [(0, 0), (1, 2), (7, 1), (7, 2)];

pub(super) struct Dispatch {
    pub variants: BTreeMap<Site, Features>,
    pub on_entry: MachineState,
    pub steady: [Term; 4],
    /// What the system says that it has enabled: XCR0 on x86-64, and `AT_HWCAP` on AArch64.
    pub enabled: Term,
}

impl Runner<'_> {
    pub(super) fn variant_at(&self, site: Site) -> Option<Features> {
        self.dispatch.as_ref()?.variants.get(&site).copied()
    }

    pub(super) fn identify(&mut self, leaf: Term, subleaf: Term) -> [Term; 4] {
        // Of these leaves, only the last has subleaves.
        let leaf = self
            .terms
            .small_value(leaf)
            .filter(|leaf| *leaf < 7 || self.terms.small_value(subleaf) == Some(0));
        [0, 1, 2, 3].map(|register| {
            let index =
                STEADY.iter().position(|(x, y)| (Some(u64::from(*x)), *y) == (leaf, register));
            let steady =
                self.dispatch.as_ref().zip(index).map(|(dispatch, index)| dispatch.steady[index]);
            steady.unwrap_or_else(|| self.fresh_harmless(32))
        })
    }

    fn has(&mut self, features: Features) -> Term {
        let enabled = self.dispatch.as_ref().expect("a dispatcher").enabled;
        if !self.abi.architecture.admits(features) {
            return Term::FALSE;
        }
        if self.abi.architecture == Architecture::Arm {
            let wanted = arm::REPORTS.iter().filter(|(own, ..)| features.contains(*own));
            let bits = Vec::from_iter(wanted.map(|(_, bit, _)| self.terms.slice(enabled, *bit, 1)));
            return self.terms.all(&bits);
        }
        let leaves = BTreeMap::from([0, 1, 7].map(|leaf| {
            let operands = [leaf, 0].map(|value| self.terms.bits(32, value));
            (leaf, self.identify(operands[0], operands[1]))
        }));
        x86::has_feature(self.terms, features, &mut |leaf, _| leaves[&leaf], enabled)
    }

    fn word_is_true(&mut self, word: Term) -> Term {
        let parts = Features::NAMED.map(|(_, feature)| {
            let (is_named, has) = (self.terms.slice(word, feature.0.ilog2(), 1), self.has(feature));
            self.terms.implies(is_named, has)
        });
        self.terms.all(&parts)
    }

    pub(super) fn load_word(&mut self) -> Option<Term> {
        let word = self.fresh_public(8 * WORD_BYTES as u32);
        let fact = self.word_is_true(word);
        self.run.claims.facts.push(fact);
        Some(word)
    }

    pub(super) fn store_word(&mut self, word: Term) {
        self.demand_public(Duty::PublicOutput, word);
        let goal = self.word_is_true(word);
        self.demand(Duty::DispatchWord, goal);
    }

    /// Hands the current state over to a variant, which is checked on its own.
    pub(super) fn enter_variant(&mut self, needs: Features) {
        let can_run = self.has(needs);
        self.demand(Duty::DispatchTarget, can_run);
        let (abi, on_entry) = (self.abi, &self.dispatch.as_ref().expect("a dispatcher").on_entry);
        let passed = [abi.arguments, abi.link.as_slice(), &[abi.stack_pointer]].concat();
        let kept = |register| match register {
            Register::General(number) if passed.contains(&number) => 64,
            _ => abi.saved_bits(register),
        };
        let parts = abi.registers().filter(|(x, _)| kept(*x) > 0).map(|(x, _)| {
            let [now, before] = [&self.state, on_entry]
                .map(|state| self.terms.slice(state.registers[&x], 0, kept(x)));
            self.terms.equal(now, before)
        });
        let parts = Vec::from_iter(parts);
        let goal = self.terms.all(&parts);
        self.demand(Duty::DispatchArguments, goal);
        self.demand_wiped_stack(i64::MAX);
        self.demand_wiped_registers(kept);
        if !self.callers.is_empty() {
            self.fault(Duty::DispatchTarget);
        }
        self.state.path = Path::dead();
    }
}
