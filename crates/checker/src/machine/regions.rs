//! Which memory an address falls in, and whether the code may touch it.

use super::{Region, Runner};
use crate::object::{Site, WORD_BYTES};
use crate::{Address, Contents, Duty};
use cycloid_isa::{Abi, Machine, STACK_ALIGNMENT};
use cycloid_kernel::{Term, Terms};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// No code may need a deeper stack than this.
const MAX_STACK_BYTES: i64 = 1 << 23;

#[derive(Default)]
pub(super) struct Layout {
    /// Each region's address is a public symbol.
    pub bases: BTreeMap<Region, Term>,
    pub regions: FxHashMap<Term, Region>,
    pub met: Vec<Region>,
    /// The sizes, as integers, of the parameters that point at each argument, and whether each may
    /// be written.
    pub extents: BTreeMap<usize, Vec<(Term, bool)>>,
    /// Where the return address and the arguments on the stack end.
    pub stack_end: i64,
    /// What the caller's stack pointer is a multiple of, once the residue is taken from it.
    pub entry_alignment: u64,
    pub entry_residue: u64,
    /// The offset from which the stack pointer is rounded down, and to a multiple of what.
    realigned: Option<(i64, u64)>,
    /// How far below the entry's stack pointer the code goes.
    pub stack_bytes: u64,
    data: BTreeMap<usize, Rc<Contents>>,
}

impl Layout {
    pub fn new(abi: &Abi) -> Self {
        let stack_end = abi.return_address_bytes() as i64;
        Layout { stack_end, entry_alignment: STACK_ALIGNMENT, ..Layout::default() }
    }
}

impl Runner<'_> {
    pub(super) fn base(&mut self, region: Region) -> Term {
        if !self.layout.bases.contains_key(&region) {
            let base = self.fresh_public(64);
            self.layout.bases.insert(region, base);
            self.layout.regions.insert(base, region);
            self.layout.met.push(region);
        }
        self.layout.bases[&region]
    }

    pub(super) fn address_of(&mut self, site: Site) -> Term {
        let base = match site.section {
            section if self.object.data.contains_key(&section) => self.base(Region::Data(section)),
            section if self.object.word == Some(section) => self.base(Region::Word),
            _ => self.fresh_public(64),
        };
        self.terms.add_constant(base, site.offset)
    }

    pub(super) fn contents(&mut self, region: Region) -> Rc<Contents> {
        let Region::Data(section) = region else { return self.state.memory[&region].clone() };
        let (bytes, terms) = (self.object.data[&section].0, &mut *self.terms);
        let load = || Rc::new(Contents::of_bytes(terms, bytes));
        self.layout.data.entry(section).or_insert_with(load).clone()
    }

    /// The region whose base an address is counted from, and the offset.
    pub(super) fn locate(&mut self, address: Term) -> Option<(Region, Term)> {
        let multiples = self.terms.linear(address).multiples;
        let mut bases = multiples.iter().filter(|(_, coefficient)| coefficient.is_one());
        let (base, region) =
            bases.find_map(|(base, _)| Some((*base, *self.layout.regions.get(base)?)))?;
        Some((region, self.terms.sub(address, base)))
    }

    /// Where the stack pointer is, if it is at a known place in the frame.
    pub(super) fn stack_pointer(&mut self) -> Option<(Region, i64)> {
        let (region, offset) = self.locate(self.state.registers[&self.stack_register()])?;
        let offset = self.terms.small_value(offset)? as i64;
        (region.is_stack() && (-MAX_STACK_BYTES..=0).contains(&offset)).then_some((region, offset))
    }

    /// The part of a stack region that nothing else may write, the stack pointer being where it is.
    pub(super) fn live_stack(&mut self, region: Region) -> Range<i64> {
        let end = if region == Region::Stack { self.layout.stack_end } else { 0 };
        match (self.stack_pointer(), self.layout.realigned) {
            (Some((current, offset)), _) if current == region => {
                offset - self.abi.red_zone as i64..end
            }
            (Some((Region::AlignedStack, _)), Some((floor, _))) => floor..end,
            _ => end..end,
        }
    }

    pub(super) fn move_stack_pointer(&mut self) {
        let Some((region, offset)) = self.stack_pointer() else {
            return self.fault(Duty::StackPointer);
        };
        self.note_depth(region, offset);
        for region in [Region::Stack, Region::AlignedStack] {
            let dead = i64::MIN..self.live_stack(region).start;
            self.state.region_mut(region).forget(self.terms, dead);
        }
    }

    pub(super) fn align_stack(&mut self, alignment: u64) {
        match self.stack_pointer() {
            Some((Region::Stack, floor))
                if *self.layout.realigned.get_or_insert((floor, alignment))
                    == (floor, alignment) =>
            {
                let base = self.base(Region::AlignedStack);
                self.write(self.stack_register(), base);
            }
            _ => self.fault(Duty::StackPointer),
        }
    }

    /// The least and the most that an offset may lie below the entry's stack pointer.
    fn depth(&self, region: Region, offset: i64) -> (u64, u64) {
        let realigned = self.layout.realigned.filter(|_| region == Region::AlignedStack);
        let (floor, alignment) = realigned.unwrap_or((0, 0));
        let least = floor.unsigned_abs() + offset.min(0).unsigned_abs();
        (least, least + alignment)
    }

    pub(super) fn note_depth(&mut self, region: Region, offset: i64) {
        let (_, depth) = self.depth(region, offset);
        self.layout.stack_bytes = self.layout.stack_bytes.max(depth);
        if self.abi.probe_bytes.is_some_and(|step| depth > self.state.touched + step) {
            self.fault(Duty::Probed);
        }
    }

    /// Demands that an access is safe and its address public. `None` if it plainly is not safe.
    pub(super) fn access(
        &mut self,
        address: Term,
        bytes: u32,
        align: u32,
        writes: bool,
    ) -> Option<(Region, Address)> {
        self.demand_public(Duty::PublicAddress, address);
        let placed = self.locate(address).and_then(|(region, offset)| {
            let window = self.bound(region, offset, bytes, writes)?;
            Some((region, Address { offset, window }))
        });
        match &placed {
            Some((region, at)) => {
                let goal = self.is_aligned(self.alignment(*region), at.offset, align);
                self.demand(Duty::Aligned, goal);
            }
            None => self.fault(Duty::InBounds),
        }
        placed
    }

    /// Demands that an access lies in its region, and gives its window.
    fn bound(
        &mut self,
        region: Region,
        offset: Term,
        bytes: u32,
        writes: bool,
    ) -> Option<Range<i64>> {
        let whole = match region {
            // A probe reads below the stack pointer, where it finds nothing defined.
            Region::Stack | Region::AlignedStack if self.may_probe(region) && !writes => {
                -MAX_STACK_BYTES..self.live_stack(region).end
            }
            Region::Stack | Region::AlignedStack => self.live_stack(region),
            Region::Data(_) if writes => return None,
            Region::Data(section) => 0..self.object.data[&section].0.len() as i64,
            Region::Word => {
                let is_whole =
                    self.terms.small_value(offset) == Some(0) && u64::from(bytes) == WORD_BYTES;
                return (is_whole && self.dispatch.is_some()).then_some(0..0);
            }
            Region::Argument(slot) => {
                let bytes = self.terms.int(bytes);
                let goal = self.fits_argument(slot, offset, bytes, writes);
                self.demand(Duty::InBounds, goal);
                match &*self.state.memory[&region] {
                    Contents::Whole(_) => return Some(0..0),
                    chunks => 0..chunks.end(self.terms),
                }
            }
        };
        let window = match self.terms.small_value(offset) {
            Some(start) => start as i64..(start as i64).checked_add(bytes.into())?,
            None => self.ask(|advisor, moment| advisor.window(moment, region, offset, bytes))?,
        };
        if window.is_empty() || window.start < whole.start || window.end > whole.end {
            return None;
        }
        let goal = inside(self.terms, offset, bytes, &window);
        self.demand(Duty::InBounds, goal);
        if region.is_stack() {
            self.note_depth(region, window.start);
            let (least, _) = self.depth(region, window.end - i64::from(bytes));
            self.state.touched = self.state.touched.max(least);
        }
        Some(window)
    }

    fn may_probe(&mut self, region: Region) -> bool {
        self.abi.probe_bytes.is_some() && self.stack_pointer().is_some_and(|(own, _)| own == region)
    }

    pub(super) fn fits_argument(
        &mut self,
        slot: usize,
        offset: Term,
        bytes: Term,
        writes: bool,
    ) -> Term {
        let extents =
            self.layout.extents[&slot].iter().filter(|(_, writable)| *writable || !writes);
        let ways: Vec<Term> =
            extents.map(|(size, _)| fits(self.terms, offset, bytes, *size)).collect();
        self.terms.any(&ways)
    }

    /// That an address is aligned, if it lies in the stack or a table.
    pub(super) fn is_multiple(&mut self, address: Term, of: u32) -> Term {
        let located = self.locate(address);
        located.map_or(Term::FALSE, |(region, at)| self.is_aligned(self.alignment(region), at, of))
    }

    /// A modulus, and what the region's address leaves when it is divided by that.
    pub(super) fn alignment(&self, region: Region) -> (u64, u64) {
        match region {
            Region::Stack => {
                let modulus = self.layout.entry_alignment;
                (modulus, modulus + self.layout.entry_residue - self.abi.return_address_bytes())
            }
            Region::AlignedStack => {
                (self.layout.realigned.map_or(1, |(_, alignment)| alignment), 0)
            }
            Region::Data(section) => (self.object.data[&section].1, 0),
            Region::Word => (WORD_BYTES, 0),
            Region::Argument(_) => (1, 0),
        }
    }

    pub(super) fn is_aligned(
        &mut self,
        (modulus, residue): (u64, u64),
        offset: Term,
        align: u32,
    ) -> Term {
        if align == 1 {
            return Term::TRUE;
        }
        let address = self.terms.add_constant(offset, residue);
        let low = self.terms.slice(address, 0, align.ilog2());
        if u64::from(align) <= modulus { self.terms.is_zero(low) } else { Term::FALSE }
    }
}

/// That an access of `bytes` bytes at `offset` lies inside a window.
pub fn inside(terms: &mut Terms, offset: Term, bytes: u32, window: &Range<i64>) -> Term {
    let bytes = terms.int(bytes);
    fits_window(terms, offset, bytes, window)
}

/// The same, where `bytes` is an integer.
pub(super) fn fits_window(
    terms: &mut Terms,
    offset: Term,
    bytes: Term,
    window: &Range<i64>,
) -> Term {
    let (index, size) =
        (terms.add_constant(offset, -window.start), terms.int(window.end - window.start));
    fits(terms, index, bytes, size)
}

/// `bytes` and `size` are integers.
fn fits(terms: &mut Terms, offset: Term, bytes: Term, size: Term) -> Term {
    let start = terms.unsigned(offset);
    let end = terms.add(start, bytes);
    terms.at_most(end, size)
}
