//! Branches, loops, and ways out of them.

use super::types::{Type, Word};
use super::{Counter, Generator};

const MAX_DEPTH: usize = 3;
const MAX_NESTED_LOOPS: usize = 2;

impl Generator {
    /// Writes `head { … }`. What the body declares or changes in the scope ends with it.
    fn block(&mut self, head: String, body: impl FnOnce(&mut Self)) {
        self.line(head + " {");
        let outer = self.scope.clone();
        self.scope.depth += 1;
        body(self);
        self.scope = outer;
        self.line("}".into());
    }

    /// A few statements, of which the last has an effect if any can.
    fn body(&mut self) {
        let count = self.random.usize(1..4);
        self.statements(count);
        self.assignment();
    }

    /// Notes that something that may not stand under a secret is to be written, if it can be.
    pub fn claim_public_path(&mut self) -> Option<()> {
        let allowed = !self.scope.under_secret && self.function.run_time_control;
        allowed.then(|| self.function.needs_public_path = true)
    }

    fn has_room(&self) -> Option<()> {
        (self.scope.depth < MAX_DEPTH && self.function.budget > 0).then_some(())
    }

    pub fn branch(&mut self) -> Option<()> {
        self.has_room()?;
        let public = self.chance(45);
        let arm = |generator: &mut Self| {
            generator.scope.under_secret |= !public;
            generator.body();
        };
        let condition = self.condition(public, 1);
        self.block(format!("if {condition}"), arm);
        if self.chance(50) {
            self.function.lines.pop();
            self.block("} else".into(), arm);
        }
        Some(())
    }

    pub fn repetition(&mut self) -> Option<()> {
        self.has_room().filter(|_| self.scope.loops < MAX_NESTED_LOOPS)?;
        if self.function.run_time_control && self.chance(25) {
            self.while_loop();
        } else {
            self.counted_loop(Self::body);
        }
        Some(())
    }

    /// A loop's end, and the bound that its counter stays below.
    fn loop_end(&mut self) -> (String, Option<usize>) {
        let has_length = self.variable(|variable| matches!(variable.ty, Type::Buffer(_))).is_some();
        let bound = if self.scope.loops == 0 {
            self.pick(&[2, 3, 4, 4, 8, 12, 20])
        } else {
            self.pick(&[2, 3, 4])
        };
        match self.random.u32(..10) {
            0..6 if has_length && self.scope.counters.iter().all(|c| c.bound.is_some()) => {
                ("n".into(), None)
            }
            6..9 if self.function.run_time_control => {
                (format!("({})", self.run_time_number(bound + 1)), Some(bound))
            }
            _ => (bound.to_string(), Some(bound)),
        }
    }

    pub fn counted_loop(&mut self, body: impl FnOnce(&mut Self)) {
        let (name, start, (end, bound)) =
            (self.name("i"), self.pick(&[0, 0, 0, 1]), self.loop_end());
        let range = match self.random.u32(..6) {
            0 => format!("({start}..{end}).rev()"),
            1 => format!("({start}..{end}).step_by({})", self.random.u32(2..5)),
            _ => format!("{start}..{end}"),
        };
        match self.random.u32(..12) {
            0 if end.parse().is_ok_and(|count: usize| count <= 8) => self.line("#[unroll]".into()),
            choice @ (1 | 2) => self.line(format!("#[unroll({choice})]")),
            _ => {}
        }
        self.block(format!("for {name} in {range}"), |generator| {
            generator.scope.loops += 1;
            generator.scope.counters.push(Counter { name, bound });
            body(generator);
        });
    }

    /// The counter moves first, so that `continue` cannot skip it.
    fn while_loop(&mut self) {
        let (counter, name, (end, bound)) = (self.name("k"), self.name("i"), self.loop_end());
        let counts_down = self.chance(30);
        let (start, mut head, step) = match counts_down {
            true => (end, format!("while {counter} > 0"), format!("{counter} -= 1;")),
            false => {
                let step = format!("{counter} += {};", self.pick(&[1, 1, 2, 3]));
                ("0".into(), format!("while {counter} < {end}"), step)
            }
        };
        let mut first = [format!("let {name} = {counter};"), step];
        if counts_down {
            first.reverse();
        }
        if self.chance(20) {
            let word = Word::unsigned(8);
            head = format!("{head} && {} != 0", self.word(word, true, 1));
        }
        self.line(format!("let mut {counter}: usize = {start};"));
        self.block(head, |generator| {
            generator.scope.loops += 1;
            generator.scope.in_while = true;
            generator.scope.counters.push(Counter { name, bound });
            first.into_iter().for_each(|line| generator.line(line));
            generator.body();
        });
    }

    /// A `break`, `continue` or `return`, under a condition.
    pub fn exit(&mut self) -> Option<()> {
        let on_secret = self.function.returns_on_secrets && !self.scope.in_while;
        let leaves_loop = self.scope.loops > 0 && !on_secret && self.chance(80);
        if leaves_loop {
            self.claim_public_path()?;
        } else if !on_secret
            && (self.scope.under_secret || !self.function.run_time_control || self.chance(70))
        {
            return None;
        }
        let condition = self.condition(!on_secret, 1);
        self.block(format!("if {condition}"), |generator| {
            if generator.chance(30) {
                generator.assignment();
            }
            let statement = match generator.function.result {
                _ if leaves_loop => generator.pick(&["break;", "continue;"]).into(),
                Some(ty) => format!("return {};", generator.expression(ty, false, 1)),
                None => "return;".into(),
            };
            generator.line(statement);
        });
        Some(())
    }
}
