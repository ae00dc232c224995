//! Spares a search that has been made before.
//!
//! A key is a digest of all that the search can see, so what is recalled is what it would find. It
//! leaves out what an edit elsewhere would change: places in files, and the numbers of statements,
//! scopes and sections. The checker judges a recalled proof like any other.

use crate::session::Settings;
use cycloid_checker::object::{Object, Site};
use cycloid_checker::source::{Run, State};
use cycloid_checker::{Claims, Contents, Obligation};
use cycloid_hints::{Carried, Declassified, Routine};
use cycloid_isa::Interface;
use cycloid_kernel::{Computation, Definition, Op, Terms};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Whoever has asked for proofs.
pub trait Host: Send + Sync {
    /// What was saved under a key by this same prover, if it is intact.
    fn load(&self, key: u64) -> Option<Vec<u8>>;
    fn save(&self, key: u64, bytes: &[u8]);
    /// There are this many more things to prove.
    fn expect(&self, count: usize);
    /// One of them is done.
    fn finish(&self, name: &str);
}

#[derive(Default)]
pub struct Key(DefaultHasher);

impl Settings {
    /// What `search` gives, or gave for the same key. A failure is kept only if `keeps_failure`, and
    /// then comes back with no reason.
    pub(crate) fn recall<S, T: Serialize + DeserializeOwned, E>(
        &self,
        state: &mut S,
        (describe, keeps_failure): (impl FnOnce(&S, &mut Key), bool),
        search: impl FnOnce(&mut S) -> Result<T, E>,
    ) -> Result<T, Option<E>> {
        let Some(host) = &self.host else { return search(state).map_err(Some) };
        let mut key = Key::default();
        key.add((self.ignores_counterexamples, self.leaves_gaps, keeps_failure));
        describe(state, &mut key);
        let key = key.0.finish();
        match host.load(key).and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
            Some(Some(known)) => return Ok(known),
            Some(None) if keeps_failure => return Err(None),
            _ => {}
        }
        let found = search(state);
        if found.is_ok() || keeps_failure {
            host.save(key, &postcard::to_stdvec(&found.as_ref().ok()).expect("it is plain data"));
        }
        found.map_err(Some)
    }

    pub(crate) fn expect(&self, count: usize) {
        self.host.iter().for_each(|host| host.expect(count));
    }

    pub(crate) fn finish(&self, name: &str) {
        self.host.iter().for_each(|host| host.finish(name));
    }
}

impl Key {
    pub fn add(&mut self, part: impl Hash) {
        part.hash(&mut self.0);
    }

    /// For what has no hash of its own.
    pub fn add_shown(&mut self, part: impl Debug) {
        self.add(format!("{part:?}"));
    }

    /// Searches go by the age of terms, so all count, in their order.
    pub fn add_claims(&mut self, terms: &Terms, claims: &Claims) {
        let mut applied = BTreeSet::new();
        for term in terms.iter() {
            let parts = |x: Computation| (x.operation, x.operands, x.low, x.high);
            self.add((terms.fingerprint(term), terms.origin(term).map(parts)));
            if let Op::Apply(function) = terms.op(term) {
                applied.insert(*function);
            }
        }
        for definition in applied.into_iter().filter_map(|function| terms.definition(function)) {
            let Definition { name: _, parameters, result, body, requires, ensures, extents } =
                definition;
            self.add((parameters, result, body, requires, ensures, extents));
        }
        self.add(&claims.facts);
        for Obligation { duty, known, path, goal, origin: _ } in &claims.obligations {
            self.add((duty, known, &path.0, goal));
        }
    }

    pub fn add_run(&mut self, terms: &Terms, run: &Run) {
        self.add_claims(terms, &run.claims);
        self.add((run.assumed, run.result, &run.public_symbols, &run.stale_symbols));
        run.parameters.iter().for_each(|parameter| self.add((parameter.slot, parameter.size)));
        run.declassified.iter().for_each(|each| self.add(each.value));
        [&run.start, &run.end].into_iter().for_each(|state| self.add_state(state));
        for each in &run.loops {
            self.add((each.parent, each.twin, &each.symbols, &each.facts, each.needs_measure));
            self.add_shown((&each.carried, each.rounds));
            [&each.head, &each.back].into_iter().for_each(|state| self.add_state(state));
        }
    }

    fn add_state(&mut self, state: &State) {
        self.add((&state.path.0, state.slots.len()));
        for slot in &state.slots {
            self.add((slot.variable, slot.ty.size(), slot.writable, slot.predicated));
            match &*slot.contents {
                Contents::Whole(value) => self.add(value),
                Contents::Chunks(chunks) => self.add(chunks),
            }
        }
    }

    /// Adds the sections that `entry` may reach without entering one of the `opaque` routines, and
    /// gives them.
    pub fn add_code(&mut self, object: &Object, entry: Site, opaque: &[Site]) -> Vec<usize> {
        self.add((object.target.name(), entry.offset));
        let (mut reached, mut next) = (vec![entry.section], 0);
        while let Some(&section) = reached.get(next) {
            next += 1;
            let is_word = object.word == Some(section);
            self.add((object.code.get(&section), object.data.get(&section), is_word));
            let whole = Site { section, offset: 0 }..Site { section, offset: i64::MAX };
            for (at, (field, to)) in object.relocations.range(whole) {
                let callee = opaque.iter().position(|site| site.section == to.section);
                if callee.is_none() && !reached.contains(&to.section) {
                    reached.push(to.section);
                }
                let index = reached.iter().position(|own| *own == to.section);
                let import = object.imports.iter().find(|(site, _)| site.section == to.section);
                self.add((at.offset, callee, index, to.offset, import.map(|(_, name)| name)));
                self.add_shown(field);
            }
        }
        reached
    }

    pub fn add_interface(&mut self, interface: &Interface) {
        let Interface {
            is_total,
            parameters,
            result,
            spoilt,
            stack_bytes,
            unwiped_bytes,
            alignment,
            ..
        } = interface;
        self.add_shown((
            is_total,
            parameters,
            result,
            spoilt,
            stack_bytes,
            unwiped_bytes,
            alignment,
        ));
    }

    pub fn add_hints(&mut self, routine: &Routine) {
        let Routine { frame_bytes, homes, arrays, loops, declassified } = routine;
        self.add((frame_bytes, arrays));
        homes.iter().for_each(|(name, offset)| self.add((name.variable, offset)));
        for (position, each) in loops {
            for Carried { name, offset, bits, location } in &each.carried {
                self.add_shown((name.variable, offset, bits, location));
            }
            for (Carried { name, offset, location, .. }, scale) in &each.pointers {
                self.add_shown((name.variable, offset, location, scale));
            }
            self.add_shown((position, each.rounds));
        }
        for Declassified { position, offset, bits, location, .. } in declassified {
            self.add_shown((position, offset, bits, location));
        }
    }
}
