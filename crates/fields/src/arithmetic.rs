//! What the planner asks of a way of computing in a ring.

use cycloid_checker::fields::Form;
use cycloid_ir::Features;
use cycloid_kernel::Ring;
use dashu_int::{IBig, UBig};

/// A routine to be written: the sum of some terms, over a power of the radix, reduced below a bound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub inputs: Vec<Form>,
    /// Each is a coefficient times at most two inputs. With two, the coefficient is 1 or -1.
    pub terms: Vec<(IBig, Vec<usize>)>,
    pub divisions: usize,
    /// Whether it is also divided by two.
    pub is_halved: bool,
    pub below: UBig,
}

/// The statements of a body whose parameters are `a0`, `a1`…, and whose value is the result's limbs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    pub text: String,
    /// The result is below this.
    pub bound: UBig,
    /// About how many instructions it takes.
    pub cost: u32,
    /// How it reduces, for `--explain`.
    pub reductions: Vec<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Representation {
    pub ring: Ring,
    pub limbs: u32,
    /// What each product is divided by: 1, or Montgomery's radix.
    pub radix: UBig,
    /// Products are reduced below this, and so is what a free layout stores.
    pub tight: UBig,
    /// Other values are reduced only when they might reach this.
    pub loose: UBig,
    /// A greater coefficient takes a full multiplication.
    pub small: UBig,
    /// Whether one routine may do several operations.
    pub gathers: bool,
    /// Whether its routines are chains of carries, which can halve and gain by their order.
    pub has_carries: bool,
    /// What a CPU needs to run the faster bodies.
    pub fast_cpu: Features,
    pub description: String,
}

impl Representation {
    /// The square of one input, or the product of two, with those and the result below a bound.
    pub fn product(&self, inputs: usize, below: &UBig) -> Recipe {
        Recipe {
            inputs: vec![Form::scalar(self.limbs, below.clone()); inputs],
            terms: vec![(IBig::ONE, vec![0, inputs - 1])],
            divisions: usize::from(!self.radix.is_one()),
            is_halved: false,
            below: below.clone(),
        }
    }
}

pub trait Arithmetic {
    fn representation(&self) -> &Representation;

    fn write(&self, recipe: &Recipe, is_fast: bool) -> Written;

    /// Private functions that the bodies call, with names that no other ring's have.
    fn helpers(&self) -> String {
        String::new()
    }
}
