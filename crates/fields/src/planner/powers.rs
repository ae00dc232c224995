//! The steps of a power, by its addition chain.

use super::{Planner, Value};
use crate::chains::{self, Link};
use crate::library::Entry;
use cycloid_checker::fields::{Form, Work};
use dashu_int::UBig;

/// A squaring that costs more than this is called from the loops of a power, and not inlined.
const MAX_INLINE_SQUARE_COST: u32 = 130;
/// A shorter run of squarings is not worth a copy of its own.
const MIN_INLINE_SQUARINGS: usize = 32;
/// A power with more links than this runs them from a table.
const MAX_WRITTEN_LINKS: usize = 16;

impl Planner<'_> {
    /// The routine for a square or a product of tight values.
    fn multiplier(&mut self, inputs: usize) -> Entry {
        let recipe = self.representation.product(inputs, &self.representation.tight);
        self.library.routine(self.arithmetic, recipe)
    }

    pub(super) fn power(&mut self, base: Value, exponent: &UBig) -> Value {
        let (chain, scale) = (chains::shortest(exponent), self.working_scale());
        let base = self.convert(base, &scale, &self.representation.tight);
        let (square, product) = (self.multiplier(1), self.multiplier(2));
        let form = Form::scalar(self.representation.limbs, self.representation.tight.clone());
        let (unary, binary) =
            (self.library.called(square.routine), self.library.called(product.routine));
        let inlines = self.library.style.inlines.unwrap_or(square.cost <= MAX_INLINE_SQUARE_COST);
        let repeated = if inlines { square.routine } else { unary };
        let (mut powers, mut links) = (vec![base.index], &chain.links[..]);
        while let Some(&Link { from, squarings, times }) = links.first() {
            let mut power = powers[from];
            let tabled = links.iter().take_while(|link| link.times.is_some()).count();
            let mut step = |work| self.step(work, form.clone(), scale.clone()).index;
            if powers.len() > chain.table && tabled > MAX_WRITTEN_LINKS {
                power = step(from_table(&links[..tabled], &powers, power, [repeated, binary]));
                powers.extend(vec![power; tabled]);
                links = &links[tabled..];
                continue;
            }
            if squarings > 3 {
                let routine = if squarings >= MIN_INLINE_SQUARINGS { repeated } else { unary };
                power = step(Work::Repeat { routine, start: power, times: squarings as u16 });
            } else {
                (0..squarings).for_each(|_| {
                    power = step(Work::Call { routine: unary, operands: vec![power] })
                });
            }
            if let Some(times) = times {
                power = step(Work::Call { routine: binary, operands: vec![power, powers[times]] });
            }
            powers.push(power);
            links = &links[1..];
        }
        let index = *powers.last().expect("it starts with the base");
        self.account.note_power(index, base.index, exponent, &chain);
        Value { index, form, scale }
    }
}

/// One step for a run of links, each of which multiplies by one of the `powers`.
fn from_table(links: &[Link], powers: &[usize], start: usize, [unary, binary]: [usize; 2]) -> Work {
    let mut table = Vec::from_iter(links.iter().flat_map(|link| link.times));
    table.sort_unstable();
    table.dedup();
    let entry = |link: &Link| {
        (link.squarings as u16, table.partition_point(|x| Some(*x) < link.times) as u16)
    };
    let links = links.iter().map(entry).collect();
    Work::Chain { unary, binary, start, table: table.iter().map(|x| powers[*x]).collect(), links }
}
