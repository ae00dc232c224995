//! `rep movs` and `rep stos`. They go upward, since the ABI leaves the direction flag clear.

use super::step::{RAX, RCX, Step};
use crate::Register;

const RSI: Register = Register::General(6);
const RDI: Register = Register::General(7);
/// A longer or unknown count is left to the machine.
const MOST_SPELT_OUT: u64 = 1024;

impl Step<'_> {
    pub fn repeat(&mut self, copies: bool) {
        let each = self.decoded.memory_size().size() as u32;
        let [count, to, from] = [RCX, RDI, RSI].map(|register| self.machine.read(register));
        let filler = self.read_register(RAX, 8 * each);
        let number = self.terms().unsigned(count);
        let bytes = self.terms().scale(number, &each.into());
        match self.terms().small_value(count) {
            // It touches nothing, but is not known to take the same time at every address.
            Some(0) => {
                [to].into_iter().chain(copies.then_some(from)).for_each(|x| self.machine.leak(x))
            }
            Some(count @ ..=MOST_SPELT_OUT) => {
                for done in (0..count).map(|index| index * u64::from(each)) {
                    let [to, from] = [to, from].map(|start| self.terms().add_constant(start, done));
                    let value = if copies { self.machine.load(from, each, 1) } else { filler };
                    self.machine.store(to, value, 1);
                }
            }
            _ => self.machine.overwrite(to, copies.then_some(from), bytes),
        }
        let (distance, zero) = (self.terms().wrap(bytes, 64), self.terms().bits(64, 0));
        for (register, start) in [(RDI, to)].into_iter().chain(copies.then_some((RSI, from))) {
            let end = self.terms().add(start, distance);
            self.machine.write(register, end);
        }
        self.machine.write(RCX, zero);
    }
}
