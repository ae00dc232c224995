//! Random programs that are valid by construction: well typed, safe, and free of leaks.

mod control;
mod expressions;
pub mod formulas;
mod functions;
mod statements;
mod types;

use fastrand::Rng;
use types::{Structure, Type, Variable, Word};

/// The source text of the program with this seed. It exports one function, `f`.
pub fn program(seed: u64) -> String {
    let mut text = Generator::new(seed).program();
    if seed % 10 == 9 {
        text = text.replace("#[noinline]", "#[noinline]\n#[wipe]");
    }
    if seed % 5 == 4 { text.replace("export fn", "#[wipe]\nexport fn") } else { text }
}

#[derive(Clone, Default)]
struct Generator {
    random: Rng,
    /// The program favours a few types, so that its values meet without casts.
    words: Vec<Word>,
    vectors: Vec<Type>,
    structures: Vec<Structure>,
    tables: Vec<Variable>,
    helpers: Vec<functions::Helper>,
    names: usize,
    /// Whether to write the same computation in other words, as a variant does.
    respell: bool,
    function: Function,
    scope: Scope,
}

/// What holds throughout the function being written.
#[derive(Clone, Default)]
struct Function {
    lines: Vec<String>,
    result: Option<Type>,
    /// How many more statements it may have.
    budget: usize,
    /// All of such a function counts as standing under a secret.
    returns_on_secrets: bool,
    /// Whether it may have loops and exits that are decided at run time.
    run_time_control: bool,
    /// Whether it has something that may not stand under a secret.
    needs_public_path: bool,
}

/// What holds from here to the end of the block.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    counters: Vec<Counter>,
    depth: usize,
    under_secret: bool,
    loops: usize,
    in_while: bool,
}

/// A `usize` that is known to be below its bound, which is the run-time length `n` if `None`.
#[derive(Clone)]
struct Counter {
    name: String,
    bound: Option<usize>,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut generator = Generator { random: Rng::with_seed(seed), ..Default::default() };
        for _ in 0..generator.random.usize(1..4) {
            let word = generator.any_word();
            generator.words.push(word);
        }
        for _ in 0..generator.pick(&[0, 0, 0, 1, 1, 2]) {
            let lane = generator.narrow_word();
            let bits = generator.pick(&[32, 64, 128, 128, 128, 256, 256, 512]);
            generator.vectors.push(Type::Vector(lane, (bits / lane.bits).clamp(1, 32) as usize));
        }
        generator
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// One of the variables in scope that `wanted` accepts, most often a recent one.
    fn variable(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let found: Vec<&Variable> = self.scope.variables.iter().filter(|v| wanted(v)).collect();
        let last = found.len().checked_sub(1)?;
        Some(found[self.random.usize(..=last).max(self.random.usize(..=last))].clone())
    }

    fn line(&mut self, text: String) {
        self.function.lines.push("    ".repeat(self.scope.depth + 1) + &text);
    }

    fn any_word(&mut self) -> Word {
        Word { bits: self.pick(&[8, 8, 16, 32, 32, 32, 64, 64, 64, 128]), signed: self.chance(25) }
    }

    fn word_type(&mut self) -> Word {
        if self.chance(10) { self.any_word() } else { self.pick(&self.words.clone()) }
    }

    /// Of at most 64 bits.
    fn narrow_word(&mut self) -> Word {
        let word = self.word_type();
        Word { bits: word.bits.min(64), ..word }
    }

    fn array_type(&mut self) -> Type {
        Type::Array(self.word_type(), self.pick(&[1, 2, 3, 4, 4, 5, 8, 8, 12, 16]))
    }

    fn value_type(&mut self) -> Type {
        match self.random.u32(..10) {
            0 => Type::Bool,
            1 => self.array_type(),
            2..6 if !self.vectors.is_empty() => self.pick(&self.vectors.clone()),
            _ => Type::Word(self.word_type()),
        }
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}
