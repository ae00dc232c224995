//! The arbitrary inputs from which a run starts, in each overlap that a function permits.

use super::calls::{Passed, parameters};
use super::places::{Binding, Target};
use super::{Executor, Purpose, Step};
use crate::{Contents, Refusal};
use cycloid_ir::*;
use cycloid_kernel::{Sort, Term, power_of_two};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// An array in memory has fewer than two to this power bytes.
const ADDRESS_BITS: u32 = 56;
const MAX_IN_PLACE_PAIRS: usize = 8;

/// For each parameter, the first parameter that starts where it does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Overlap(pub Vec<usize>);

#[derive(Clone, Debug)]
pub struct Parameter {
    /// The slot of its value, or of its target.
    pub slot: usize,
    /// In bytes, as an integer.
    pub size: Term,
}

/// Every way in which a function's references may start at one address, none coming first.
pub fn overlaps(function: &Function) -> Result<Vec<Overlap>, Refusal> {
    let (pairs, count) = (&function.in_place, function.parameter_count);
    if pairs.len() > MAX_IN_PLACE_PAIRS {
        let message = format!("`in_place` may pair at most {MAX_IN_PLACE_PAIRS} parameters");
        return Err(Diagnostic::new(message).label(function.span, "in this function").into());
    }
    let mut cases = BTreeSet::new();
    for chosen in 0..1usize << pairs.len() {
        let mut first: Vec<usize> = (0..count).collect();
        for (_, (a, b)) in pairs.iter().enumerate().filter(|(bit, _)| chosen >> bit & 1 == 1) {
            let (a, b) = (first[a.0 as usize], first[b.0 as usize]);
            first.iter_mut().filter(|x| **x == a.max(b)).for_each(|x| *x = a.min(b));
        }
        let is_permitted =
            parameters(function).filter(|(_, x)| x.role.is_mutable()).all(|(a, _)| {
                let shares = |b: &VariableId| *b != a && first[b.0 as usize] == first[a.0 as usize];
                parameters(function)
                    .map(|(b, _)| b)
                    .filter(shares)
                    .all(|b| function.may_share(a, b))
            });
        cases.extend(is_permitted.then_some(Overlap(first)));
    }
    Ok(cases.into_iter().rev().collect())
}

impl<'a> Executor<'a> {
    /// Enters the outermost function with any inputs that its types and `requires` allow.
    pub(crate) fn start(&mut self, function: &'a Function, overlap: &Overlap) -> Step {
        let mut passed: Vec<Passed> = Vec::new();
        for (index, (id, parameter)) in parameters(function).enumerate() {
            let sharers =
                function.parameters().iter().zip(&overlap.0).filter(|(_, x)| **x == index);
            let sharers: Vec<&Variable> = sharers.map(|(sharer, _)| sharer).collect();
            passed.push(match passed.get(overlap.0[index]) {
                Some(Passed::Reference(shared)) => Passed::Reference(shared.clone()),
                _ if let Some(own) = self.own_interface => {
                    self.routine_input((function, own), overlap, id)
                }
                _ if parameter.role.is_reference() => Passed::Reference(self.input(id, &sharers)),
                _ => Passed::Value(self.input_value(&parameter.ty)),
            });
        }
        self.enter(function, function.span, passed);
        for (id, parameter) in parameters(function) {
            let Target::Slot(slot) = self.binding(Root::Variable(id)).target else {
                unreachable!()
            };
            let size = self.size(&parameter.ty);
            self.run.parameters.push(Parameter { slot, size });
            let is_predicated = self.scope().is_some_and(|scope| scope.predicated.contains(&id));
            self.state.slots[slot].predicated |= is_predicated;
        }
        for fact in self.sizes_are_sane() {
            self.learn(fact);
        }
        if self.purpose == Purpose::Prove {
            self.suppose_all(&function.requires)?;
            self.measure = function.decreases.as_ref().map(|x| self.claim(x)).transpose()?;
        } else if !self.own_interface.is_some_and(|own| own.is_total) {
            self.assume_all(&function.requires)?;
        }
        (self.run.start, self.run.assumed) = (self.state.clone(), self.run.claims.facts.len());
        Ok(())
    }

    pub(super) fn input_value(&mut self, ty: &Type) -> Option<Term> {
        let value = self.arbitrary(ty)?;
        if ty.is_public() {
            self.run.public_symbols.push(self.terms.without_leading_zeros(value));
        }
        Some(value)
    }

    /// The memory that these parameters share.
    fn input(&mut self, id: VariableId, sharers: &[&Variable]) -> Binding {
        let sizes: Option<Vec<u64>> = sharers.iter().map(|sharer| sharer.ty.size()).collect();
        let contents = match sizes.and_then(|sizes| sizes.into_iter().max()) {
            Some(size) => self.fixed_input(size, sharers),
            None => self.run_time_input(sharers),
        };
        let binding = self.push_slot(id, &sharers[0].ty, contents);
        let slot = self.state.slots.last_mut().expect("just pushed");
        slot.writable = sharers.iter().any(|sharer| sharer.role.is_mutable());
        binding
    }

    /// A symbol for each run of bytes that the same parameters label public.
    fn fixed_input(&mut self, size: u64, sharers: &[&Variable]) -> Contents {
        let labelled = Vec::from_iter(
            sharers.iter().flat_map(|x| x.ty.public_ranges().into_iter().map(|range| (*x, range))),
        );
        let seams = labelled.iter().flat_map(|(_, range)| [range.start, range.end]);
        let mut contents = Contents::default();
        for pair in Vec::from_iter(BTreeSet::from_iter(seams.chain([0, size]))).windows(2) {
            let (start, symbol) = (pair[0], self.fresh(Sort::Bits(8 * (pair[1] - pair[0]) as u32)));
            let covering = labelled.iter().filter(|(_, range)| range.contains(&start));
            let labellers = Vec::from_iter(covering.map(|(sharer, _)| *sharer));
            let is_in_output_array = |x: &&Variable| {
                x.role == Role::Output
                    && x.ty.outermost_arrays().iter().any(|array| array.contains(&start))
            };
            if labellers.iter().any(|x| is_read(x)) {
                self.run.public_symbols.push(symbol);
            } else if labellers.len() == sharers.len() && labellers.iter().all(is_in_output_array) {
                self.run.stale_symbols.push(symbol);
            }
            contents.write(self.terms, start as i64, symbol);
        }
        contents
    }

    fn run_time_input(&mut self, sharers: &[&Variable]) -> Contents {
        let symbol = self.fresh(Sort::Bytes);
        if sharers.iter().all(|x| x.ty.is_public() && x.role != Role::Scratch) {
            match sharers.iter().all(|x| is_read(x)) {
                true => self.run.public_symbols.push(symbol),
                false => self.run.stale_symbols.push(symbol),
            }
        }
        Contents::Whole(symbol)
    }

    /// A type's size in bytes, as an integer over the current function's parameters.
    pub(super) fn size(&mut self, ty: &Type) -> Term {
        let (Type::Array { element, length }, None) = (ty.bare(), ty.size()) else {
            return self.terms.int(ty.size().unwrap_or(0));
        };
        let (count, each) = (self.length(length), self.size(element));
        self.terms.mul(count, each)
    }

    fn length(&mut self, length: &Length) -> Term {
        match length {
            Length::Fixed(count) => self.terms.int(*count),
            Length::RunTime { count, .. } => self.eval(count),
        }
    }

    /// That the current function's arrays are ones that memory could hold.
    pub(super) fn sizes_are_sane(&mut self) -> Vec<Term> {
        let mut facts = Vec::new();
        for parameter in self.frame().function.parameters() {
            let (size, limit) =
                (self.size(&parameter.ty), self.terms.int(power_of_two(ADDRESS_BITS)));
            facts.push(self.terms.less(size, limit));
            let mut ty = &parameter.ty;
            while let Type::Array { element, length } = ty.bare() {
                let count = self.length(length);
                facts.push(self.terms.non_negative(count));
                ty = element;
            }
        }
        facts
    }
}

/// Whether a reference's target is an input, rather than whatever the memory last held.
fn is_read(parameter: &Variable) -> bool {
    matches!(parameter.role, Role::Shared | Role::Mutable)
}
