//! Inputs that an export admits.

use cycloid_ir::interp::{Input, Interpreter};
use cycloid_ir::{Features, Function, FunctionId, Program, Type, Variable};
use fastrand::Rng;

const POOL: usize = 16;
const ATTEMPTS: usize = 4 * POOL;
const MOST_BYTES: u64 = 1 << 26;
const MOST_TRIED_LENGTHS: u64 = 64;

/// The bytes of each parameter.
pub type Values = Vec<Vec<u8>>;

/// The first two are compared with each other, and so are the last two.
#[derive(Clone, Copy)]
pub enum Secrets {
    Fixed,
    Random,
    Sparse,
    Dense,
}

impl Secrets {
    pub const ALL: [Self; 4] = [Self::Fixed, Self::Random, Self::Sparse, Self::Dense];

    pub fn byte(self, random: &mut Rng) -> u8 {
        let [a, b, c, ..] = random.u32(..).to_le_bytes();
        match self {
            Self::Fixed => 0,
            Self::Random => a,
            Self::Sparse => a & b & c,
            Self::Dense => a | b | c,
        }
    }
}

pub struct Maker<'p> {
    id: FunctionId,
    function: &'p Function,
    interpreter: Interpreter<'p>,
    random: Rng,
    /// The values of scalar parameters that have these names.
    pub fixed: &'p [(String, u64)],
}

impl<'p> Maker<'p> {
    pub fn new(program: &'p Program, id: FunctionId) -> Self {
        let interpreter = Interpreter::new(program, Features::NONE);
        Maker {
            id,
            function: program.function(id),
            interpreter,
            random: Rng::with_seed(0),
            fixed: &[],
        }
    }

    /// Inputs for each of these lengths that it admits, or else for one below the first.
    pub fn bases(&mut self, lengths: &[u64]) -> Result<Vec<(Option<u64>, Values)>, &'static str> {
        let tried = match self.takes_lengths() {
            true => lengths.iter().copied().map(Some).collect(),
            false => vec![None],
        };
        let mut bases =
            Vec::from_iter(tried.into_iter().filter_map(|x| Some((x, self.base(x.unwrap_or(0))?))));
        if bases.is_empty() {
            let mut shorter = (0..lengths[0].min(MOST_TRIED_LENGTHS)).rev();
            let small = shorter.find_map(|length| Some((Some(length), self.base(length)?)));
            bases.push(small.ok_or("no input that was tried meets its `requires`")?);
        }
        Ok(bases)
    }

    fn takes_lengths(&self) -> bool {
        self.function.parameters().iter().any(|parameter| parameter.ty.size().is_none())
    }

    /// Inputs in which each `usize` is `length`, or failing that each that no array's size needs is zero.
    fn base(&mut self, length: u64) -> Option<Values> {
        let parameters = self.function.parameters();
        let scalar = |parameter: &Variable| {
            let fixed = self.fixed.iter().rfind(|(name, _)| *name == parameter.name);
            let usual = if let Type::Usize = parameter.ty.bare() { length } else { 0 };
            let number = fixed.map_or(usual, |(_, number)| *number);
            let number = if let Type::Bool = parameter.ty.bare() { number.min(1) } else { number };
            let bytes = number.to_le_bytes().into_iter().filter(|_| !parameter.role.is_reference());
            bytes
                .chain(std::iter::repeat(0))
                .take(parameter.ty.size().unwrap_or(0) as usize)
                .collect()
        };
        let mut values: Values = parameters.iter().map(scalar).collect();
        let sizes = self.sizes(&values).filter(|sizes| {
            sizes.iter().fold(0, |sum, size| size.saturating_add(sum)) <= MOST_BYTES
        })?;
        values.iter_mut().zip(&sizes).for_each(|(value, size)| value.resize(*size as usize, 0));
        for index in 0..values.len() {
            if self.admits(&values) {
                break;
            }
            let mut other = values.clone();
            other[index].fill(0);
            if self.sizes(&other).as_ref() == Some(&sizes) {
                values = other;
            }
        }
        // A struct's invariant may rule out zero, as for a cipher's number of rounds.
        let has_struct = parameters.iter().any(|x| matches!(x.ty.bare(), Type::Struct(_)));
        let mut counts = 0..=if has_struct { MOST_TRIED_LENGTHS as u8 } else { 0 };
        let counted =
            counts.find_map(|x| Some(self.counted(values.clone(), x)).filter(|x| self.admits(x)));
        counted.or_else(|| {
            (0..ATTEMPTS).find_map(|_| {
                Some(self.varied(values.clone(), Secrets::Sparse)).filter(|x| self.admits(x))
            })
        })
    }

    /// With this in each `usize` that is behind a reference.
    fn counted(&self, mut values: Values, count: u8) -> Values {
        let parameters = values.iter_mut().zip(self.function.parameters());
        for (value, parameter) in parameters.filter(|(_, x)| x.role.is_reference()) {
            each_part(&parameter.ty, value, &mut |ty, bytes| {
                if let Type::Usize = ty.bare() {
                    bytes[0] = count;
                }
            });
        }
        values
    }

    /// Admitted inputs that differ from `base` in their secrets alone. `None` if there are none.
    pub fn pool(&mut self, base: &Values, kind: Secrets) -> Option<Vec<Values>> {
        if let Secrets::Fixed = kind {
            return Some(vec![base.clone(); POOL]);
        }
        let tries = Vec::from_iter((0..ATTEMPTS).map(|_| self.varied(base.clone(), kind)));
        let admitted = tries.into_iter().filter(|values| values != base && self.admits(values));
        let found = Vec::from_iter(admitted.take(POOL));
        (!found.is_empty()).then(|| found.into_iter().cycle().take(POOL).collect())
    }

    fn varied(&mut self, mut values: Values, kind: Secrets) -> Values {
        for (value, parameter) in values.iter_mut().zip(self.function.parameters()) {
            vary(&parameter.ty, value, &mut || kind.byte(&mut self.random));
        }
        values
    }

    fn sizes(&mut self, values: &Values) -> Option<Vec<u64>> {
        self.interpreter.parameter_sizes(self.id, &inputs(values))
    }

    fn admits(&mut self, values: &Values) -> bool {
        self.interpreter.admits(self.id, &inputs(values))
    }
}

fn inputs(values: &Values) -> Vec<Input> {
    values.iter().cloned().map(Input::Bytes).collect()
}

/// Replaces the secret parts of a value. An element stays below its modulus.
fn vary(ty: &Type, bytes: &mut [u8], next: &mut dyn FnMut() -> u8) {
    each_part(ty, bytes, &mut |ty, bytes| match ty {
        Type::Public(_) | Type::Usize => {}
        Type::Bool => bytes.fill(next() & 1),
        Type::Field(field) => bytes[..(field.ring.bits() as usize - 1) / 8].fill_with(&mut *next),
        _ => bytes.fill_with(&mut *next),
    })
}

fn each_part(ty: &Type, bytes: &mut [u8], visit: &mut dyn FnMut(&Type, &mut [u8])) {
    match ty {
        Type::Array { element, .. } => {
            let size = element.size().map_or(bytes.len(), |size| size as usize).max(1);
            bytes.chunks_mut(size).for_each(|one| each_part(element, one, visit))
        }
        Type::Struct(layout) => {
            for field in &layout.fields {
                let own =
                    &mut bytes[field.offset as usize..][..field.ty.size().unwrap_or(0) as usize];
                each_part(&field.ty, own, visit);
            }
        }
        _ => visit(ty, bytes),
    }
}
