//! Loads and stores, and where they may fall.

use super::Auditor;
use crate::machine::Region;
use crate::machine::regions::fits_window;
use crate::object::Site;
use crate::{Address, Contents, Duty, Merge};
use cycloid_isa::Machine;
use cycloid_kernel::{Op, Sort, Term};

/// How many choices between regions one address may hold.
const MAX_CHOICES: usize = 4;

impl Auditor<'_> {
    pub(super) fn address_of(&mut self, site: Site) -> Term {
        let (region, table) =
            (Region::Data(site.section), self.runner.object.data.get(&site.section));
        if let Some((bytes, _)) = table.filter(|_| !self.runner.layout.bases.contains_key(&region))
        {
            let size = self.runner.terms.int(bytes.len());
            self.place(region, size);
        }
        self.runner.address_of(site)
    }

    pub(super) fn load_from(&mut self, address: Term, bytes: u32, align: u32) -> Term {
        let size = self.runner.terms.int(bytes);
        let values = self.each_way(address, |this, address| {
            let reached = this.reach(address, size, align, false);
            let value = reached.and_then(|(region, at)| this.held(region, &at, bytes));
            value.unwrap_or_else(|| this.undefined(8 * bytes))
        });
        let choose =
            |(_, others), (holds, own)| (holds, self.runner.terms.select(holds, own, others));
        values.into_iter().reduce(choose).expect("there is a way").1
    }

    /// `None` if it could be anything.
    fn held(&mut self, region: Region, at: &Address, bytes: u32) -> Option<Term> {
        if let Region::Data(section) = region {
            // An entry has eight bytes, so this load is of all of it.
            if let Some(&site) = self.foreign.entries.get(&section).filter(|_| bytes == 8) {
                let address =
                    self.addresses.get(&site).copied().unwrap_or_else(|| self.address_of(site));
                return Some(*self.addresses.entry(site).or_insert(address));
            }
            self.foreign.is_settled(section, at.window.clone()).then_some(())?;
        }
        match &*self.runner.contents(region) {
            Contents::Whole(array) if self.manner.forgets && !self.is_public(*array) => {
                Some(self.forgotten(&[*array], Sort::Bits(8 * bytes)))
            }
            contents => contents.load(self.runner.terms, at, bytes),
        }
    }

    pub(super) fn store_at(&mut self, address: Term, value: Term, align: u32) {
        let size = self.runner.terms.int(self.runner.terms.width(value) / 8);
        self.each_way(address, |this, address| {
            let Some((region, at)) = this.reach(address, size, align, true) else { return };
            let fixed =
                this.runner.state.memory[&region].fixed_offset(this.runner.terms, at.offset);
            if fixed.is_some() || !this.manner.forgets || this.is_public(value) {
                this.runner.state.region_mut(region).store(this.runner.terms, &at, value);
            } else {
                this.spoil(region, &at, &[value]);
            }
        });
    }

    /// Forgets all that a store there may have changed, to something made of `sources`.
    pub(super) fn spoil(&mut self, region: Region, at: &Address, sources: &[Term]) {
        if let Contents::Whole(array) = *self.runner.state.memory[&region] {
            let junk = self.forgotten(&[sources, &[array]].concat(), Sort::Bytes);
            *self.runner.state.region_mut(region) = Contents::Whole(junk);
        } else {
            let junk =
                self.forgotten(sources, Sort::Bits(8 * (at.window.end - at.window.start) as u32));
            self.runner.state.region_mut(region).write(self.runner.terms, at.window.start, junk);
        }
    }

    /// Does something for each of an address's [`Self::ways`], where that is the way.
    pub(super) fn each_way<T>(
        &mut self,
        address: Term,
        mut work: impl FnMut(&mut Self, Term) -> T,
    ) -> Vec<(Term, T)> {
        let ways = self.ways(address, 0);
        if let [(holds, only)] = ways[..] {
            return vec![(holds, work(self, only))];
        }
        Vec::from_iter(ways.into_iter().map(|(holds, address)| {
            let before = self.runner.state.clone();
            self.runner.state.path = before.path.and(self.runner.terms, holds);
            let outcome = work(self, address);
            let after = std::mem::replace(&mut self.runner.state, before.clone());
            self.runner.state.memory = after.select(self.runner.terms, holds, before).memory;
            (holds, outcome)
        }))
    }

    /// An address may be chosen from several regions. Gives conditions of which just one holds, and
    /// what the address is under each.
    pub(super) fn ways(&mut self, address: Term, choices: usize) -> Vec<(Term, Term)> {
        let is_open = choices < MAX_CHOICES && self.runner.locate(address).is_none();
        let (terms, bases) = (&*self.runner.terms, &self.runner.layout.regions);
        let is_pointer =
            |x: &Term| terms.operands(*x).iter().chain([x]).any(|x| bases.contains_key(x));
        let is_cut_from_one = |arm: &Term| terms.operands(*arm).iter().any(is_pointer);
        let chooses = |x: &Term| {
            *terms.op(*x) == Op::Select && terms.operands(*x)[1..].iter().any(is_cut_from_one)
        };
        let Some(choice) = terms.subterms(&[address], |_| is_open).into_iter().find(chooses) else {
            return vec![(Term::TRUE, address)];
        };
        let (condition, mut ways) = (terms.operands(choice)[0], Vec::new());
        for outcome in [Term::TRUE, Term::FALSE] {
            let holds = self.runner.terms.equal(condition, outcome);
            let address = self.runner.terms.substitute(address, &[(condition, outcome)]);
            for (inner, address) in self.ways(address, choices + 1) {
                ways.push((self.runner.terms.and(holds, inner), address));
            }
        }
        ways
    }

    /// Demands that `size` bytes at an address may be touched. `None` if they plainly may not.
    pub(super) fn reach(
        &mut self,
        address: Term,
        size: Term,
        align: u32,
        writes: bool,
    ) -> Option<(Region, Address)> {
        let placed = self.runner.locate(address).and_then(|(region, offset)| {
            Some((region, Address { offset, window: self.window(region, [offset, size], writes)? }))
        });
        let Some((region, at)) = placed else {
            self.runner.fault(Duty::InBounds);
            return None;
        };
        let goal = self.runner.is_aligned(self.alignment(region), at.offset, align);
        self.runner.demand(Duty::Aligned, goal);
        Some((region, at))
    }

    /// An argument is aligned as its type is in C.
    pub(super) fn alignment(&self, region: Region) -> (u64, u64) {
        match region {
            Region::Argument(slot) => (self.runner.run.start.slots[slot].ty.align(), 0),
            _ => self.runner.alignment(region),
        }
    }

    /// Demands that an access lies in its region, and gives some bytes that it stays inside.
    fn window(
        &mut self,
        region: Region,
        [offset, size]: [Term; 2],
        writes: bool,
    ) -> Option<std::ops::Range<i64>> {
        let runner = &mut self.runner;
        let whole = match region {
            Region::Stack => {
                runner.live_stack(region).start.max(self.floor)..runner.live_stack(region).end
            }
            Region::Data(section) if !writes => 0..runner.object.data[&section].0.len() as i64,
            Region::Argument(slot) => {
                let goal = runner.fits_argument(slot, offset, size, writes);
                runner.demand(Duty::InBounds, goal);
                match &*runner.state.memory[&region] {
                    Contents::Whole(_) => return Some(0..0),
                    chunks => 0..chunks.end(runner.terms),
                }
            }
            _ => return None,
        };
        let window = match [offset, size].map(|x| runner.terms.small_value(x)) {
            [Some(start), Some(size)] => start as i64..(start as i64).checked_add_unsigned(size)?,
            _ if writes => {
                self.ask(|guide, view| guide.window(view, (region, whole.clone()), [offset, size]))?
            }
            _ => whole.clone(),
        };
        if window.is_empty() || window.start < whole.start || window.end > whole.end {
            return None;
        }
        let goal = fits_window(self.runner.terms, offset, size, &window);
        self.runner.demand(Duty::InBounds, goal);
        if region == Region::Stack {
            self.runner.note_depth(region, window.start);
        }
        Some(window)
    }
}
