//! Turns a formula into a circuit. It follows each value's bound, so that it reduces only where it
//! must, and the multiple of its true value that it holds, so that it converts only where it must.

mod powers;

use crate::arithmetic::{Arithmetic, Recipe, Representation};
use crate::explain::Account;
use crate::graph::{Graph, Term, Vertex};
use crate::library::Library;
use crate::order;
use cycloid_checker::fields::{Circuit, Form, Formula, Step, Storage, Work};
use dashu_int::ops::RemEuclid;
use dashu_int::{IBig, UBig};

/// A formula that costs more than this calls its routines, and so stays in the instruction cache.
pub const MAX_INLINE_COST: u32 = 1800;

#[derive(Clone)]
struct Value {
    index: usize,
    form: Form,
    scale: UBig,
}

/// A coefficient times at most two values.
type Monomial = (UBig, Vec<Value>);

struct Planner<'a> {
    arithmetic: &'a dyn Arithmetic,
    representation: &'a Representation,
    library: &'a mut Library,
    factor: &'a UBig,
    circuit: Circuit,
    cost: u32,
    account: Account,
}

pub fn plan(
    formula: &Formula,
    arithmetic: &dyn Arithmetic,
    storage: &Storage,
    library: &mut Library,
) -> (Circuit, Account) {
    let representation = arithmetic.representation();
    let graph = Graph::new(formula, representation.gathers && !library.style.sums_apart);
    let (circuit, account) = Default::default();
    let mut planner = Planner {
        arithmetic,
        representation,
        library,
        factor: &storage.factor,
        circuit,
        cost: 0,
        account,
    };
    let inputs =
        Vec::from_iter(formula.inputs.iter().map(|port| formula.port(*port, true, storage)));
    planner.circuit.inputs = inputs.iter().map(|(form, _)| form.clone()).collect();
    let outputs = formula
        .outputs
        .iter()
        .map(|(node, port)| (graph.of_node[*node], formula.port(*port, false, storage)));
    let outputs = Vec::from_iter(outputs);
    let gathered = graph.gathered(&Vec::from_iter(outputs.iter().map(|(vertex, _)| *vertex)));
    let mut values: Vec<Option<Value>> = vec![None; gathered.len()];
    let manner = planner.library.style.manner;
    let order = match representation.has_carries || manner > 0 {
        true => order::overlapping(&graph.vertices, &gathered, manner),
        false => (0..gathered.len()).collect(),
    };
    for vertex in order {
        let Some(terms) = &gathered[vertex] else { continue };
        let wanted = outputs.iter().filter(|(output, _)| *output == vertex).map(|(_, port)| port);
        let wanted = wanted.min_by_key(|(form, _)| &form.bound);
        let value = |operand: &usize| values[*operand].clone().expect("operands come first");
        let steps = planner.circuit.steps.len();
        let made = match &graph.vertices[vertex] {
            Vertex::Input(index) => {
                let (form, scale) = inputs[*index].clone();
                planner.input(
                    Value { index: *index, form, scale },
                    wanted,
                    graph.products() > inputs.len(),
                )
            }
            Vertex::Pow(base, exponent) => planner.power(value(base), exponent),
            _ => {
                let monomial =
                    |(k, factors): &Term| (k.clone(), factors.iter().map(value).collect());
                planner.sum(terms.iter().map(monomial).collect(), wanted)
            }
        };
        if let Some(last) = planner.circuit.steps[steps..].last_mut() {
            last.equals = graph.nodes_of(vertex);
        }
        values[vertex] = Some(made);
    }
    for (vertex, (form, scale)) in &outputs {
        let value = planner.convert(
            values[*vertex].clone().expect("outputs are computed"),
            scale,
            &form.bound,
        );
        planner.circuit.outputs.push(value.index);
    }
    planner.finish()
}

impl Planner<'_> {
    fn times(&self, a: &UBig, b: &UBig) -> UBig {
        self.representation.ring.mul(a, b)
    }

    fn over(&self, a: &UBig, b: &UBig) -> UBig {
        let ring = &self.representation.ring;
        self.times(a, &ring.inverse(&ring.reduce(b.clone())).expect("a scale is a power of two"))
    }

    /// The scale that a product keeps.
    fn working_scale(&self) -> UBig {
        self.representation.ring.reduce(self.representation.radix.clone())
    }

    fn is_montgomery(&self) -> bool {
        !self.representation.radix.is_one()
    }

    /// A coefficient as the small number that it is congruent to, if there is one.
    fn small(&self, coefficient: &UBig) -> Option<IBig> {
        let Representation { ring, small, .. } = self.representation;
        let opposite = ring.apply(cycloid_kernel::RingOp::Sub, &UBig::ZERO, coefficient);
        match opposite < *coefficient {
            true => (opposite <= *small).then(|| -IBig::from(opposite)),
            false => (coefficient <= small).then(|| coefficient.clone().into()),
        }
    }

    fn step(&mut self, work: Work, form: Form, scale: UBig) -> Value {
        let index = self.circuit.inputs.len() + self.circuit.steps.len();
        self.circuit.steps.push(Step { work, equals: Vec::new(), scale: scale.clone() });
        Value { index, form, scale }
    }

    /// One routine's sum of terms, whose result holds `scale` times what it stands for.
    fn compute(
        &mut self,
        terms: &[Monomial],
        divisions: usize,
        below: &UBig,
        scale: UBig,
    ) -> Value {
        let (mut operands, mut inputs) = (Vec::new(), Vec::new());
        let mut input = |value: &Value| {
            operands.iter().position(|known| *known == value.index).unwrap_or_else(|| {
                operands.push(value.index);
                inputs.push(value.form.clone());
                inputs.len() - 1
            })
        };
        let term = |(k, factors): &Monomial| {
            (self.small(k).unwrap_or(k.clone().into()), factors.iter().map(&mut input).collect())
        };
        let terms = terms.iter().map(term).collect();
        let recipe = Recipe { inputs, terms, divisions, is_halved: false, below: below.clone() };
        self.follow(recipe, operands, scale)
    }

    fn follow(&mut self, recipe: Recipe, operands: Vec<usize>, scale: UBig) -> Value {
        let entry = self.library.routine(self.arithmetic, recipe.clone());
        self.cost += entry.cost;
        let value = self.step(
            Work::Call { routine: entry.routine, operands: operands.clone() },
            entry.output.clone(),
            scale,
        );
        let bound = self.representation.describe(&entry.output.bound);
        match recipe.is_halved {
            true => self.account.note_half(value.index, operands[0], &bound),
            false => self.account.note_sum(
                value.index,
                &recipe.terms,
                &operands,
                &entry.reductions,
                &bound,
            ),
        }
        value
    }

    /// The same element, at this scale and below this bound.
    fn convert(&mut self, value: Value, scale: &UBig, below: &UBig) -> Value {
        if value.scale != *scale {
            let factor = self.times(&self.over(scale, &value.scale), &self.representation.radix);
            self.compute(&[(factor, vec![value])], 1, below, scale.clone())
        } else if value.form.limbs != self.representation.limbs || value.form.bound > *below {
            self.compute(&[(UBig::ONE, vec![value])], 0, below, scale.clone())
        } else {
            value
        }
    }

    /// Brings a number of any size within the bounds of an operand.
    fn input(&mut self, mut value: Value, wanted: Option<&(Form, UBig)>, converts: bool) -> Value {
        let Representation { limbs, tight, loose, radix, .. } = self.representation;
        let (below, is_wild) =
            (wanted.map_or(tight, |(form, _)| &form.bound), value.form.bound > *loose);
        if !self.is_montgomery() {
            return if is_wild { self.convert(value, &UBig::ONE, below) } else { value };
        }
        if value.form.limbs > *limbs {
            let divisions = value.form.limbs.div_ceil(*limbs) as usize;
            let scale = self.over(&value.scale, &radix.pow(divisions));
            value = self.compute(&[(UBig::ONE, vec![value])], divisions, tight, scale);
        }
        let scale =
            wanted.filter(|_| !converts).map_or(self.working_scale(), |(_, scale)| scale.clone());
        if is_wild || converts && value.scale != scale {
            let factor = self.times(&self.over(&scale, &value.scale), radix);
            return self.compute(&[(factor, vec![value])], 1, below, scale);
        }
        value
    }

    /// Half of a small odd number takes a shift and a sum, in place of a whole product.
    fn with_halves(&mut self, (coefficient, factors): Monomial) -> Vec<Monomial> {
        let Representation { ring, loose, has_carries, .. } = self.representation;
        let twice = self.times(&coefficient, &2u8.into());
        let (true, [value], None, Some(odd)) =
            (has_carries, &factors[..], self.small(&coefficient), self.small(&twice))
        else {
            return vec![(coefficient, factors)];
        };
        let (inputs, terms) = (vec![value.form.clone()], vec![(IBig::ONE, vec![0])]);
        let recipe = Recipe { inputs, terms, divisions: 0, is_halved: true, below: loose.clone() };
        let half = self.follow(recipe, vec![value.index], value.scale.clone());
        let element = |x: IBig| x.rem_euclid(IBig::from(ring.modulus.clone()));
        let parts = [(element(&odd / 2), factors), (element(odd.signum()), vec![half])];
        parts.into_iter().filter(|(coefficient, _)| !coefficient.is_zero()).collect()
    }

    fn sum(&mut self, terms: Vec<Monomial>, wanted: Option<&(Form, UBig)>) -> Value {
        let Representation { tight, loose, .. } = self.representation;
        let terms = Vec::from_iter(terms.into_iter().flat_map(|term| self.with_halves(term)));
        let is_product = |(k, factors): &Monomial| {
            factors.len() == 2 || factors.len() == 1 && self.small(k).is_none()
        };
        let (products, mut linear): (Vec<_>, Vec<_>) = terms.iter().cloned().partition(is_product);
        let below = |otherwise| wanted.map_or(otherwise, |(form, _)| &form.bound);
        if !self.is_montgomery() {
            let is_scaled = |(k, factors): &Monomial| {
                !factors.is_empty() && self.small(k).is_none_or(|k| k.pow(2) > 256.into())
            };
            let grows = !products.is_empty() || terms.iter().any(is_scaled);
            return self.compute(&terms, 0, below(if grows { tight } else { loose }), UBig::ONE);
        }
        let preferred = wanted.map_or(self.factor, |(_, scale)| scale);
        if !products.is_empty() {
            let value = self.products(
                products,
                if linear.is_empty() { below(tight) } else { tight },
                preferred,
            );
            if linear.is_empty() {
                return value;
            }
            linear.insert(0, (UBig::ONE, vec![value]));
        }
        let scales =
            Vec::from_iter(linear.iter().flat_map(|(_, factors)| factors).map(|x| &x.scale));
        let scale =
            if scales.is_empty() || scales.contains(&preferred) { preferred } else { scales[0] }
                .clone();
        for (coefficient, factors) in &mut linear {
            match factors.first_mut() {
                Some(value) if value.scale != scale => {
                    *value = self.convert(value.clone(), &scale, tight)
                }
                Some(_) => {}
                None => *coefficient = self.times(coefficient, &scale),
            }
        }
        self.compute(&linear, 0, below(loose), scale)
    }

    /// A sum of products with one Montgomery reduction.
    fn products(&mut self, mut terms: Vec<Monomial>, below: &UBig, preferred: &UBig) -> Value {
        let Representation { radix, tight, .. } = self.representation;
        let full = terms.iter().find(|(_, factors)| factors.len() == 2);
        let undivided = full
            .map_or(self.times(preferred, radix), |(_, x)| self.times(&x[0].scale, &x[1].scale));
        for (coefficient, factors) in &mut terms {
            let missing = self.over(&undivided, &factors[0].scale);
            match factors.get_mut(1) {
                Some(value) if value.scale != missing => {
                    *value = self.convert(value.clone(), &missing, tight)
                }
                Some(_) => {}
                None => *coefficient = self.times(coefficient, &missing),
            }
        }
        self.compute(&terms, 1, below, self.over(&undivided, radix))
    }

    fn finish(mut self) -> (Circuit, Account) {
        // Beside a long power, the other steps take no time to speak of.
        let is_power = |step: &Step| !matches!(step.work, Work::Call { .. });
        let is_long = self.cost > MAX_INLINE_COST || self.circuit.steps.iter().any(is_power);
        if !self.library.style.inlines.unwrap_or(!is_long || self.circuit.steps.len() <= 1) {
            self.library.call_all(&mut self.circuit);
        }
        (self.circuit, self.account)
    }
}
