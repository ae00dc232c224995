//! Conflict-driven clause learning that notes, for each clause it learns, why it follows.

use super::order::Order;
use super::trim::trim;
use cycloid_kernel::{Cnf, Lemma, Wire};
use std::ops::Range;

const CONFLICTS_PER_RESTART: u64 = 50;
const FIRST_FORGETTING: usize = 2000;
/// A learnt clause that spans no more decision levels is never forgotten.
const LASTING_SPAN: usize = 3;
const MAX_IMPLICATION_DEPTH: u32 = 24;
/// The reason for a decision.
const DECIDED: u32 = u32::MAX;

pub enum Answer {
    Refuted(Vec<Lemma>),
    /// A value for each variable. Gates that no assertion depends on have arbitrary ones.
    Satisfied(Vec<bool>),
    Unknown,
}

#[derive(Clone, Copy)]
struct Watch {
    clause: u32,
    /// Another wire of the clause. While it is true there is no need to look.
    blocker: Wire,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    None,
    /// In the clause being learnt, or implied by those that are.
    Covered,
    NotCovered,
    Explained,
}

struct Search {
    /// The wires of all clauses. The first two of each are watched.
    wires: Vec<Wire>,
    /// Where each clause is, by the number that the refutation knows it by.
    clauses: Vec<Range<u32>>,
    lemmas: Vec<Lemma>,
    /// Learnt clauses that may be forgotten, each with the number of levels that it spanned.
    forgettable: Vec<(usize, u32)>,
    watches: Vec<Vec<Watch>>,
    /// By wire.
    is_true: Vec<bool>,
    level: Vec<u32>,
    reason: Vec<u32>,
    last_value: Vec<bool>,
    marks: Vec<Mark>,
    marked: Vec<usize>,
    trail: Vec<Wire>,
    /// The length of the trail before each decision.
    decisions: Vec<usize>,
    propagated: usize,
    order: Order,
    steps: u64,
}

pub fn search(cnf: &Cnf, max_steps: u64) -> Answer {
    let mut search = Search::new(cnf.variables);
    let conflict = match search.load(cnf) {
        Some(conflict) => conflict,
        None => match search.run(max_steps) {
            Ok(conflict) => conflict,
            Err(answer) => return answer,
        },
    };
    search.add_lemma(Vec::new(), conflict);
    Answer::Refuted(trim(cnf.clauses.len(), search.lemmas))
}

impl Search {
    fn new(variables: usize) -> Self {
        Search {
            wires: Vec::new(),
            clauses: Vec::new(),
            lemmas: Vec::new(),
            forgettable: Vec::new(),
            watches: vec![Vec::new(); 2 * variables],
            is_true: vec![false; 2 * variables],
            level: vec![0; variables],
            reason: vec![DECIDED; variables],
            last_value: vec![false; variables],
            marks: vec![Mark::None; variables],
            marked: Vec::new(),
            trail: Vec::new(),
            decisions: Vec::new(),
            propagated: 0,
            order: Order::new(variables),
            steps: 0,
        }
    }

    /// Takes the assertions and the gates that they depend on. Gives a clause that already fails.
    fn load(&mut self, cnf: &Cnf) -> Option<u32> {
        let mut needed = vec![false; cnf.variables];
        let mut units = Vec::new();
        self.clauses = vec![0..0; cnf.clauses.len()];
        for (number, clause) in cnf.clauses.iter().enumerate().rev() {
            if number < cnf.definitions && !needed[clause[0].variable()] {
                continue;
            }
            let mut clause = clause.clone();
            clause.sort_unstable();
            clause.dedup();
            for wire in &clause {
                needed[wire.variable()] = true;
                self.order.bump(wire.variable());
            }
            self.clauses[number] = self.store(number as u32, &clause);
            if clause.len() < 2 {
                units.push((number as u32, clause.first().copied()));
            }
        }
        (0..cnf.variables).filter(|x| needed[*x]).for_each(|variable| self.order.insert(variable));
        for (number, unit) in units {
            match unit.filter(|wire| !self.holds(!*wire)) {
                None => return Some(number),
                Some(wire) if !self.holds(wire) => self.assign(wire, number),
                Some(_) => {}
            }
        }
        None
    }

    /// Gives a clause that fails with nothing decided, or else the answer.
    fn run(&mut self, max_steps: u64) -> Result<u32, Answer> {
        let (mut conflicts, mut restarts, mut room) = (0, 0, FIRST_FORGETTING);
        loop {
            if let Some(conflict) = self.propagate() {
                if self.decisions.is_empty() {
                    return Ok(conflict);
                }
                self.learn(conflict);
                conflicts += 1;
            } else if self.steps > max_steps {
                return Err(Answer::Unknown);
            } else if conflicts >= CONFLICTS_PER_RESTART * luby(restarts) {
                (conflicts, restarts) = (0, restarts + 1);
                self.backtrack(0);
                if self.forgettable.len() > room {
                    self.forget();
                    room += room / 8;
                }
            } else if !self.decide() {
                return Err(Answer::Satisfied(self.is_true.iter().step_by(2).copied().collect()));
            }
        }
    }

    fn holds(&self, wire: Wire) -> bool {
        self.is_true[wire.0 as usize]
    }

    fn range(&self, clause: u32) -> Range<usize> {
        let range = &self.clauses[clause as usize];
        range.start as usize..range.end as usize
    }

    fn store(&mut self, clause: u32, wires: &[Wire]) -> Range<u32> {
        if let [first, second, ..] = *wires {
            self.watches[first.0 as usize].push(Watch { clause, blocker: second });
            self.watches[second.0 as usize].push(Watch { clause, blocker: first });
        }
        let start = self.wires.len() as u32;
        self.wires.extend(wires);
        start..self.wires.len() as u32
    }

    fn assign(&mut self, wire: Wire, mut reason: u32) {
        // What holds for good gets a clause of its own, so that it is explained only once.
        if self.decisions.is_empty() && self.range(reason).len() > 1 {
            reason = self.add_lemma(vec![wire], reason);
        }
        self.is_true[wire.0 as usize] = true;
        self.level[wire.variable()] = self.decisions.len() as u32;
        self.reason[wire.variable()] = reason;
        self.trail.push(wire);
    }

    fn decide(&mut self) -> bool {
        while let Some(variable) = self.order.pop() {
            let wire = Wire(2 * variable as u32).negated_if(!self.last_value[variable]);
            if !self.holds(wire) && !self.holds(!wire) {
                self.decisions.push(self.trail.len());
                self.assign(wire, DECIDED);
                return true;
            }
        }
        false
    }

    fn backtrack(&mut self, level: usize) {
        let Some(&length) = self.decisions.get(level) else { return };
        for wire in self.trail.drain(length..) {
            self.is_true[wire.0 as usize] = false;
            self.last_value[wire.variable()] = !wire.is_negated();
            self.order.insert(wire.variable());
        }
        self.decisions.truncate(level);
        self.propagated = length;
    }

    /// Gives a clause that fails, if one turns up.
    fn propagate(&mut self) -> Option<u32> {
        while let Some(&wire) = self.trail.get(self.propagated) {
            self.propagated += 1;
            let mut watches = std::mem::take(&mut self.watches[(!wire).0 as usize]);
            self.steps += 1 + watches.len() as u64;
            let mut conflict = None;
            watches.retain_mut(|watch| {
                conflict.is_some()
                    || self.holds(watch.blocker)
                    || self.visit(!wire, watch, &mut conflict)
            });
            self.watches[(!wire).0 as usize] = watches;
            if conflict.is_some() {
                return conflict;
            }
        }
        None
    }

    /// Looks at a clause whose watched wire has `failed`. Says whether that wire stays watched.
    fn visit(&mut self, failed: Wire, watch: &mut Watch, conflict: &mut Option<u32>) -> bool {
        let range = self.range(watch.clause);
        let wires = &mut self.wires[range];
        if wires[0] == failed {
            wires.swap(0, 1);
        }
        watch.blocker = wires[0];
        if self.is_true[wires[0].0 as usize] {
            return true;
        }
        if let Some(open) = (2..wires.len()).find(|at| !self.is_true[(!wires[*at]).0 as usize]) {
            wires.swap(1, open);
            self.watches[wires[1].0 as usize].push(*watch);
            return false;
        }
        if self.holds(!watch.blocker) {
            *conflict = Some(watch.clause);
        } else {
            self.assign(watch.blocker, watch.clause);
        }
        true
    }

    fn mark(&mut self, variable: usize, mark: Mark) {
        self.marks[variable] = mark;
        self.marked.push(variable);
    }

    fn clear_marks(&mut self) {
        self.marked.drain(..).for_each(|variable| self.marks[variable] = Mark::None);
    }

    fn learn(&mut self, conflict: u32) {
        let (asserted, mut rest) = self.first_cut(conflict);
        rest.retain(|wire| !self.is_implied(wire.variable(), 0));
        self.clear_marks();
        rest.sort_by_key(|wire| std::cmp::Reverse(self.level[wire.variable()]));
        let level = |wire: &Wire| self.level[wire.variable()];
        let span = rest.chunk_by(|a, b| level(a) == level(b)).count();
        let back_to = rest.first().map_or(0, level);
        rest.insert(0, asserted);
        let number = self.add_lemma(rest, conflict);
        if span > LASTING_SPAN {
            self.forgettable.push((span, number));
        }
        self.backtrack(back_to as usize);
        self.assign(asserted, number);
        self.order.decay();
    }

    /// Resolves a conflict back to one wire of the present level. Gives it and the older ones.
    fn first_cut(&mut self, mut clause: u32) -> (Wire, Vec<Wire>) {
        let (mut older, mut open, mut at) = (Vec::new(), 0, self.trail.len());
        loop {
            for index in self.range(clause) {
                let (wire, variable) = (self.wires[index], self.wires[index].variable());
                if self.marks[variable] == Mark::None && self.level[variable] > 0 {
                    self.mark(variable, Mark::Covered);
                    self.order.bump(variable);
                    if self.level[variable] as usize == self.decisions.len() {
                        open += 1;
                    } else {
                        older.push(wire);
                    }
                }
            }
            at -= 1;
            while self.marks[self.trail[at].variable()] == Mark::None {
                at -= 1;
            }
            open -= 1;
            if open == 0 {
                return (!self.trail[at], older);
            }
            clause = self.reason[self.trail[at].variable()];
        }
    }

    /// Whether a variable's value follows from those of the covered ones.
    fn is_implied(&mut self, variable: usize, depth: u32) -> bool {
        let reason = self.reason[variable];
        if reason == DECIDED || depth > MAX_IMPLICATION_DEPTH {
            return false;
        }
        self.range(reason).all(|index| {
            let other = self.wires[index].variable();
            if other == variable || self.level[other] == 0 {
                return true;
            }
            if self.marks[other] == Mark::None {
                let implied = self.is_implied(other, depth + 1);
                self.mark(other, if implied { Mark::Covered } else { Mark::NotCovered });
            }
            self.marks[other] == Mark::Covered
        })
    }

    /// Adds a clause whose denial leads, by the reasons on the trail, to the failure of `conflict`.
    fn add_lemma(&mut self, wires: Vec<Wire>, conflict: u32) -> u32 {
        wires.iter().for_each(|wire| self.mark(wire.variable(), Mark::Explained));
        let (mut hints, mut pending) = (Vec::new(), vec![(conflict, self.range(conflict))]);
        while let Some((clause, unexplained)) = pending.last_mut() {
            let Some(index) = unexplained.next() else {
                hints.push(*clause);
                pending.pop();
                continue;
            };
            let variable = self.wires[index].variable();
            if self.marks[variable] == Mark::None {
                self.mark(variable, Mark::Explained);
                pending.push((self.reason[variable], self.range(self.reason[variable])));
            }
        }
        self.clear_marks();
        self.steps += 4 * hints.len() as u64;
        let number = self.clauses.len() as u32;
        let range = self.store(number, &wires);
        self.clauses.push(range);
        self.lemmas.push(Lemma { wires, hints });
        number
    }

    /// Stops watching the less promising half of the learnt clauses.
    fn forget(&mut self) {
        self.forgettable.sort_unstable_by_key(|(span, number)| (*span, u32::MAX - number));
        let mut forgotten = vec![false; self.clauses.len()];
        for (_, number) in self.forgettable.drain(self.forgettable.len() / 2..) {
            forgotten[number as usize] = true;
        }
        for watches in &mut self.watches {
            watches.retain(|watch| !forgotten[watch.clause as usize]);
        }
    }
}

/// 1, 1, 2, 1, 1, 2, 4, 1, …
fn luby(index: u64) -> u64 {
    let half = 1 << (index + 1).ilog2();
    if index + 2 == 2 * half { half } else { luby(index + 1 - half) }
}
