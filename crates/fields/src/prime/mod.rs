//! Arithmetic modulo an odd number, in saturated 64-bit limbs.

mod barrett;
mod cores;
mod folding;
mod montgomery;
mod numbers;
mod products;
mod sharing;
mod words;
mod writer;

use crate::Machine;
use crate::arithmetic::{Arithmetic, Recipe, Representation, Written};
use crate::style::FieldStyle;
use cores::{Chains, Cores};
use cycloid_ir::{FieldLayout, FieldType};
use dashu_int::UBig;
use folding::Folding;
use montgomery::Montgomery;
use numbers::{limbs_for, radix};

/// Up to this multiple of the modulus, conditional subtractions reduce as well as anything.
const FEW_MULTIPLES: u8 = 16;

enum Method {
    Folding(Folding),
    Montgomery(Montgomery),
    Barrett,
}

pub struct Modular {
    cores: Cores,
    method: Method,
    representation: Representation,
}

pub fn is_fast(machine: Machine) -> bool {
    machine.may_have(Cores::of(machine.architecture).fast_cpu)
}

/// The method that multiplies stored elements most cheaply, and its cost. If it is `beside_vectors`,
/// it stores them with no factor, as they do.
pub fn choose(
    field: &FieldType,
    (machine, style): (Machine, FieldStyle),
    is_plain: bool,
    beside_vectors: bool,
) -> (Modular, u32) {
    let (modulus, mut cores) = (&field.ring.modulus, Cores::of(machine.architecture));
    if is_plain || machine.cpu.is_some() && machine.may_have(cores.fast_cpu) {
        cores.plain.shares_products = false;
    }
    if is_plain {
        let mut plain =
            Modular::new(field, cores, Method::Montgomery(Montgomery::new(modulus, false)));
        let Representation { tight, loose, small, gathers, .. } = &mut plain.representation;
        (*tight, *loose, *small, *gathers) = (modulus.clone(), modulus.clone(), UBig::ONE, false);
        plain.representation.has_carries = false;
        return (plain, 0);
    }
    let tuned = if is_fast(machine) { &mut cores.fast } else { &mut cores.plain };
    tuned.interleaves = style.interleaves;
    tuned.chains = match style.products {
        "rows" => Chains::One,
        "columns" => Chains::Broken,
        _ => tuned.chains,
    };
    let montgomery = || Method::Montgomery(Montgomery::new(modulus, true));
    let mut methods = Vec::from_iter((!beside_vectors).then(montgomery));
    if field.layout != FieldLayout::Montgomery {
        methods.extend(Folding::new(modulus).map(Method::Folding));
        methods.push(Method::Barrett);
    }
    if methods.iter().any(|method| method.name() == style.method) {
        methods.retain(|method| method.name() == style.method);
    }
    let cost = |candidate: &Modular| {
        let representation = &candidate.representation;
        let below = if field.layout == FieldLayout::Free { &representation.tight } else { modulus };
        let recipe = representation.product(2, below);
        // A second product takes the radix out again.
        let products =
            if field.layout == FieldLayout::Canonical { 1 + recipe.divisions as u32 } else { 1 };
        products * candidate.write(&recipe, true).cost
    };
    let candidates = methods.into_iter().map(|method| Modular::new(field, cores, method));
    let costed = candidates.map(|candidate| (cost(&candidate), candidate));
    let (cost, mut best) = costed.min_by_key(|(cost, _)| *cost).expect("some suit any odd modulus");
    if style.is_eager {
        let Representation { tight, loose, gathers, .. } = &mut best.representation;
        (*tight, *loose, *gathers) = (modulus.clone(), modulus.clone(), false);
    }
    (best, cost)
}

impl Method {
    fn name(&self) -> &'static str {
        match self {
            Method::Folding(_) => "folding",
            Method::Montgomery(_) => "montgomery",
            Method::Barrett => "barrett",
        }
    }
}

impl Modular {
    fn new(field: &FieldType, cores: Cores, method: Method) -> Self {
        let (modulus, end) = (&field.ring.modulus, radix(field.limbs() as usize));
        let multiples = (&end / modulus).min(FEW_MULTIPLES.into());
        let (mut tight, mut loose, mut small) =
            (modulus.clone(), modulus * &multiples, FEW_MULTIPLES.into());
        let reduction = match &method {
            Method::Folding(Folding { bits, excess, .. }) => {
                small = u32::MAX.into();
                if bits % 64 != 0 {
                    let slack = (excess << 32).min(modulus >> 4);
                    (tight, loose) = ((UBig::ONE << *bits) + slack, end.clone());
                }
                if limbs_for(excess) == 1 { "pseudo-Mersenne" } else { "Solinas" }
            }
            Method::Montgomery(_) => {
                tight *= if multiples >= 4u8.into() { 2u8 } else { 1 };
                "Montgomery"
            }
            Method::Barrett => "Barrett",
        };
        let representation = Representation {
            ring: field.ring.clone(),
            limbs: field.limbs(),
            radix: if let Method::Montgomery(_) = method { end } else { UBig::ONE },
            tight,
            loose,
            small,
            gathers: true,
            has_carries: true,
            fast_cpu: cores.fast_cpu,
            description: format!("{} saturated 64-bit limbs, {reduction} reduction", field.limbs()),
        };
        Modular { cores, method, representation }
    }

    fn modulus(&self) -> &UBig {
        &self.representation.ring.modulus
    }
}

impl Arithmetic for Modular {
    fn representation(&self) -> &Representation {
        &self.representation
    }

    fn write(&self, recipe: &Recipe, is_fast: bool) -> Written {
        writer::write(self, recipe, is_fast)
    }

    fn helpers(&self) -> String {
        if self.cores.plain.shares_products { sharing::HELPER.into() } else { String::new() }
    }
}
