//! Calls of symbols that the object does not define. They match the source's calls of `extern`
//! functions one for one and in order, and then give the source's symbols as their outputs.

use super::regions::fits_window;
use super::{Location, Region, Runner, Step, feature_oracle};
use crate::source::{Given, Lent, OpaqueCall};
use crate::{Address, Contents, Duty, Obligation, Origin, Path};
use cycloid_isa::{Machine, Place, Register, STACK_ALIGNMENT};
use cycloid_kernel::Term;

/// No frame, table or argument of fixed size is as large.
const MAX_SHIFT: i64 = 1 << 32;

/// Where the machine keeps some memory that the source lends.
struct Placed<'c> {
    lent: &'c Lent,
    region: Region,
    /// An offset in the region, less that of the same byte in the source's variable.
    shift: i64,
    /// What its window holds after the call.
    after: Term,
}

impl Runner<'_> {
    pub(super) fn call_out(&mut self, symbol: &str) -> Step {
        let is_oracle = feature_oracle(self.object.target) == Some(symbol);
        let stack = self.stack_pointer();
        if let Some((dispatch, stack)) = self.dispatch.as_ref().filter(|_| is_oracle).zip(stack) {
            self.ask_system(dispatch.enabled, stack);
            return Ok(());
        }
        let Some((call, stack)) = self.next_call(symbol, false) else { return Ok(()) };
        let (values, stack_bytes) = self.outgoing_arguments(&call)?;
        self.give_up_stack(stack, stack_bytes, STACK_ALIGNMENT);
        self.exchange(call.arguments.iter().zip(values).collect())?;
        self.places(&Vec::from_iter(call.result.map(|result| self.terms.width(result))))?;
        self.come_back(call.result);
        Ok(())
    }

    /// Matches a call with the source's next, and gives that and the stack pointer.
    pub(super) fn next_call(
        &mut self,
        symbol: &str,
        is_in_object: bool,
    ) -> Option<(OpaqueCall, (Region, i64))> {
        let next = self.run.opaque_calls.get(self.calls_made).filter(|call| {
            (&*call.symbol, call.interface.is_some()) == (symbol, is_in_object)
                && call.open_loop == self.open_loops.last().copied()
                && call.symbols.start >= self.horizon
        });
        let Some((call, stack)) = next.cloned().zip(self.stack_pointer()) else {
            self.fault(Duty::CallMade);
            return None;
        };
        (self.calls_made, self.horizon) = (self.calls_made + 1, call.symbols.end);
        let (own, other) = (self.state.path.formula(self.terms), call.path.formula(self.terms));
        let together = self.terms.equal(own, other);
        self.demand_on(&Path::default(), Duty::CallMade, together, "");
        call.observed.iter().for_each(|term| self.demand_public(Duty::CallSecret, *term));
        Some((call, stack))
    }

    /// Demands that the callee finds the source's arguments, and writes the source's outputs.
    pub(super) fn exchange(&mut self, arguments: Vec<(&Given, Term)>) -> Step {
        let mut placed = Vec::new();
        for (argument, value) in arguments {
            placed.extend(self.match_argument(argument, value));
        }
        self.demand_same_sharing(&placed);
        for each in placed.iter().filter(|each| each.lent.is_written) {
            if let Location::Memory { region, bytes: window } = each.location() {
                self.note_store(region, &Address { offset: each.lent.offset, window }, None);
            }
            self.replace(&each.location(), each.after)?;
        }
        Ok(())
    }

    /// That the source makes no call that the machine has not.
    pub(super) fn demand_no_more_calls(&mut self) {
        for call in self.run.opaque_calls.clone().into_iter().skip(self.calls_made) {
            let origin = Origin { spans: Vec::new(), text: format!("for `{}`", call.symbol) };
            let (duty, known, path, goal) = (Duty::CallMade, call.known, call.path, Term::FALSE);
            self.run.claims.add(Obligation { duty, known, path, goal, origin });
        }
    }

    /// What the callee finds for each argument, and how many bytes of the stack those take.
    fn outgoing_arguments(&mut self, call: &OpaqueCall) -> Step<(Vec<Term>, i64)> {
        let widths = Vec::from_iter(call.arguments.iter().map(|argument| match argument {
            Given::Value(value, _) => self.terms.width(*value).next_multiple_of(8),
            _ => 64,
        }));
        let (mut values, mut stack_bytes) = (Vec::new(), self.abi.shadow_bytes);
        for (places, own) in self.places(&widths)?.into_iter().zip(widths) {
            let extends = self.abi.extends_arguments && matches!(places[0], Place::Register(_));
            let words = Vec::from_iter(places.into_iter().map(|place| match place {
                Place::Register(number) => self.read(Register::General(number)),
                Place::Stack(on_entry) => {
                    let offset = on_entry - self.abi.return_address_bytes();
                    let top = self.read(self.stack_register());
                    let address = self.terms.add_constant(top, offset);
                    stack_bytes = (offset + 1).next_multiple_of(8);
                    self.load(address, own.min(64) / 8, 1)
                }
            }));
            let whole = self.terms.join(&words);
            values.push(self.terms.slice(whole, 0, if extends { own.max(32) } else { own }));
        }
        Ok((values, stack_bytes as i64))
    }

    /// The callee owns its arguments on the stack, and all that lies below them.
    pub(super) fn give_up_stack(
        &mut self,
        (region, top): (Region, i64),
        argument_bytes: i64,
        align: u64,
    ) {
        let offset = self.terms.bits(64, top as u64);
        let is_aligned = self.is_aligned(self.alignment(region), offset, align as u32);
        self.demand(Duty::CallAligned, is_aligned);
        if top + argument_bytes > self.live_stack(region).end {
            self.fault(Duty::InBounds);
        }
        self.note_depth(region, top - self.abi.return_address_bytes() as i64);
        self.state.region_mut(region).forget(self.terms, i64::MIN..top + argument_bytes);
    }

    fn match_argument<'c>(&mut self, argument: &'c Given, value: Term) -> Option<Placed<'c>> {
        if let Given::Value(_, promoted) = argument {
            let expected = self.terms.slice(*promoted, 0, self.terms.width(value));
            let goal = self.terms.equal(value, expected);
            self.demand(Duty::CallArguments, goal);
            return None;
        }
        self.demand_public(Duty::PublicAddress, value);
        let Given::Lent(lent) = argument else { return None };
        let placed = self.match_memory(lent, value);
        if placed.is_none() {
            self.fault(Duty::CallArguments);
        }
        placed
    }

    /// Demands that a pointer leads to what the source lends. `None` if it plainly does not.
    /// Only live bytes are defined, so bytes that can be read lie in their region.
    fn match_memory<'c>(&mut self, lent: &'c Lent, pointer: Term) -> Option<Placed<'c>> {
        let (region, offset) =
            self.locate(pointer).filter(|(region, _)| *region != Region::Word)?;
        let [own, other] = [offset, lent.offset].map(|x| self.terms.linear(x).constant & u64::MAX);
        let shift = lent.window.as_ref().map_or(0, |_| own.wrapping_sub(other) as i64);
        let expected = lent
            .held(self.terms, &lent.before)
            .filter(|_| (-MAX_SHIFT..MAX_SHIFT).contains(&shift))?;
        let placed = Placed { lent, region, shift, after: lent.held(self.terms, &lent.after)? };
        let actual = match (placed.location(), &*self.contents(region)) {
            _ if lent.is_written && matches!(region, Region::Data(_)) => return None,
            (Location::Memory { bytes, .. }, contents) => contents.read(self.terms, bytes)?,
            (_, Contents::Whole(array)) => *array,
            _ => return None,
        };
        let shifted = self.terms.add_constant(lent.offset, shift);
        for (actual, expected) in [(offset, shifted), (actual, expected)] {
            let goal = self.terms.equal(actual, expected);
            self.demand(Duty::CallArguments, goal);
        }
        self.demand_lendable(&placed, offset);
        Some(placed)
    }

    fn demand_lendable(&mut self, &Placed { lent, region, .. }: &Placed, offset: Term) {
        let mut alignment = self.alignment(region);
        if let Region::Argument(slot) = region {
            let goal = self.fits_argument(slot, offset, lent.size, lent.is_written);
            self.demand(Duty::InBounds, goal);
            alignment = (self.run.start.slots[slot].ty.align(), 0);
        }
        if let Some(window) = &lent.window {
            let goal = fits_window(self.terms, lent.offset, lent.size, window);
            self.demand(Duty::InBounds, goal);
        }
        let is_aligned = self.is_aligned(alignment, offset, lent.align);
        self.demand(Duty::CallAligned, is_aligned);
    }

    /// Where either is written, two arguments overlap just as they do in the source, which is
    /// proved to keep the callee's overlap rule.
    fn demand_same_sharing(&mut self, placed: &[Placed]) {
        for (a, b) in placed.iter().flat_map(|a| placed.iter().map(move |b| (a, b))) {
            let is_alike = match (a.location(), b.location()) {
                _ if a.lent.target == b.lent.target => (a.region, a.shift) == (b.region, b.shift),
                _ if a.region != b.region => true,
                (Location::Memory { bytes: x, .. }, Location::Memory { bytes: y, .. }) => {
                    x.end <= y.start || y.end <= x.start
                }
                _ => false,
            };
            if a.lent.is_written && !is_alike {
                self.fault(Duty::CallOverlap);
            }
        }
    }

    /// Forgets every register that the callee need not restore.
    pub(super) fn come_back(&mut self, result: Option<Term>) {
        let abi = self.abi;
        let is_kept = |x| x == abi.stack_pointer || Some(x) == abi.platform;
        for (register, width) in abi.registers() {
            if !matches!(register, Register::General(x) if is_kept(x)) {
                self.spoil(register, abi.saved_bits(register)..width);
            }
        }
        let Some(result) = result else { return };
        let width = self.terms.width(result).min(64);
        for (word, number) in self.terms.lanes(result, width).into_iter().zip(abi.results) {
            let location =
                Location::Register { register: Register::General(number), bits: 0..width };
            self.state.write(self.terms, &location, word);
        }
    }
}

impl Placed<'_> {
    fn location(&self) -> Location {
        let Placed { lent, region, shift, .. } = *self;
        match &lent.window {
            Some(x) => Location::Memory { region, bytes: x.start + shift..x.end + shift },
            None => Location::Whole(region),
        }
    }
}
