//! Circuits for vectors of elements: in a radix that suits vectors, or else one lane at a time.

mod limbs;
mod radix;
mod serial;

pub use radix::Radix;

use crate::Machine;
use crate::arithmetic::Arithmetic;
use crate::chains::{self, Link};
use crate::explain::Account;
use crate::graph::{Graph, Term, Vertex};
use crate::library::Library;
use crate::planner::MAX_INLINE_COST;
use cycloid_checker::fields::{
    Circuit, Form, Formula, Node, Port, Routine, Spread, Step, Storage, Work,
};
use cycloid_ir::{Features, FieldLayout, FieldType};
use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use radix::{Body, Terms};

/// With more limbs the registers overflow, and so does the time for a proof.
const MOST_ROWS: u32 = 10;

/// A radix for a vector's field, if that multiplies its lanes more cheaply than words do.
pub fn radix_for(vector: &FieldType, machine: Machine, scalar_cost: u32) -> Option<Radix> {
    if vector.ring.binary || vector.layout != FieldLayout::Free || vector.rows() > MOST_ROWS {
        return None;
    }
    let at_once = if machine.may_have(Features::AVX2) { 4 } else { 2 };
    let (radix, cost) = Radix::cheapest(&vector.ring.modulus, vector.rows())?;
    (cost < scalar_cost * at_once.min(vector.lanes?)).then_some(radix)
}

struct Planner<'a> {
    formula: &'a Formula,
    lanes: u32,
    scalar: &'a dyn Arithmetic,
    storage: &'a Storage,
    library: &'a mut Library,
    circuit: Circuit,
    /// That of each of the circuit's values.
    forms: Vec<Form>,
    cost: u32,
    account: Account,
}

pub fn plan(
    formula: &Formula,
    (scalar, radix): (&dyn Arithmetic, Option<&Radix>),
    storage: &Storage,
    library: &mut Library,
) -> (Circuit, Account) {
    let forms = Vec::from_iter(formula.inputs.iter().map(|x| formula.port(*x, true, storage).0));
    let circuit = Circuit { inputs: forms.clone(), ..Circuit::default() };
    let (lanes, account) = (formula.field.lanes.unwrap_or(1), Account::default());
    let mut planner =
        Planner { formula, lanes, scalar, storage, library, circuit, forms, cost: 0, account };
    planner.circuit.outputs = match radix {
        Some(radix) => planner.in_radix(radix),
        None => planner.lane_by_lane(),
    };
    (planner.circuit, planner.account)
}

impl Planner<'_> {
    fn step(&mut self, work: Work, form: Form, scale: &UBig) -> usize {
        self.circuit.steps.push(Step { work, equals: Vec::new(), scale: scale.clone() });
        self.forms.push(form);
        self.forms.len() - 1
    }

    fn routine(&mut self, inputs: Vec<Form>, terms: &Terms, body: &Body) -> usize {
        let (ring, output) = (self.formula.field.ring.clone(), body.output.clone());
        let routine = Routine { ring, inputs, output, divisor: UBig::ONE, terms: terms.to_vec() };
        self.library.shared(routine, &body.text, body.cost)
    }

    fn call(&mut self, operands: Vec<usize>, terms: &Terms, body: Body) -> usize {
        let routine =
            self.routine(operands.iter().map(|x| self.forms[*x].clone()).collect(), terms, &body);
        let how = if body.reduces { vec!["carries"] } else { Vec::new() };
        let bound = match body.output.spread {
            Some(Spread { most, .. }) => format!("limbs of at most {} bits", most.ilog2() + 1),
            None => "in whole words".into(),
        };
        self.account.note_sum(self.forms.len(), terms, &operands, &how, &bound);
        self.cost += body.cost;
        self.step(Work::Call { routine, operands }, body.output, &UBig::ONE)
    }

    fn in_radix(&mut self, radix: &Radix) -> Vec<usize> {
        let (formula, graph) = (self.formula, Graph::new(self.formula, true));
        let outputs = Vec::from_iter(formula.outputs.iter().map(|(node, _)| graph.of_node[*node]));
        let mut values = vec![0; graph.vertices.len()];
        for (vertex, terms) in graph.gathered(&outputs).iter().enumerate() {
            let Some(terms) = terms else { continue };
            let steps = self.circuit.steps.len();
            values[vertex] = match &graph.vertices[vertex] {
                Vertex::Input(index) if self.forms[*index].spread.is_some() => *index,
                Vertex::Input(index) => self.split(radix, *index, radix.stored()),
                Vertex::Pow(base, exponent) => self.power(radix, values[*base], exponent),
                _ => {
                    let most =
                        if outputs.contains(&vertex) { radix.stored() } else { radix.loose() };
                    self.sum(radix, terms, &values, most)
                }
            };
            if let Some(last) = self.circuit.steps[steps..].last_mut() {
                last.equals = graph.nodes_of(vertex);
            }
        }
        if !self.library.style.inlines.unwrap_or(self.cost <= MAX_INLINE_COST) {
            self.library.call_all(&mut self.circuit);
        }
        let ports = formula.outputs.iter().map(|(_, port)| *port);
        outputs.iter().zip(ports).map(|(x, port)| self.output(radix, values[*x], port)).collect()
    }

    fn split(&mut self, radix: &Radix, value: usize, most: u64) -> usize {
        let body = radix.split(self.lanes, &self.forms[value], most);
        self.call(vec![value], &[(IBig::ONE, vec![0])], body)
    }

    fn sum(&mut self, radix: &Radix, terms: &[Term], values: &[usize], most: u64) -> usize {
        let (modulus, inputs) = (&self.formula.field.ring.modulus, self.circuit.inputs.len());
        let mut operands = Vec::new();
        let mut term = |(coefficient, factors): &Term| {
            let mut factors = Vec::from_iter(factors.iter().map(|vertex| values[*vertex]));
            // A stored factor may not change from one time to the next, and so goes second.
            factors.sort_by_key(|value| (*value < inputs, *value));
            for factor in &mut factors {
                *factor = operands.iter().position(|known| known == factor).unwrap_or_else(|| {
                    operands.push(*factor);
                    operands.len() - 1
                });
            }
            let is_negative = modulus - coefficient < *coefficient;
            (IBig::from(coefficient.clone()) - modulus * u8::from(is_negative), factors)
        };
        let terms = Vec::from_iter(terms.iter().map(&mut term));
        let forms = Vec::from_iter(operands.iter().map(|value| self.forms[*value].clone()));
        self.call(operands, &terms, radix.sum(self.lanes, &forms, &terms, most))
    }

    fn power(&mut self, radix: &Radix, base: usize, exponent: &UBig) -> usize {
        let [square, product] = [1, 2].map(|count| {
            let inputs = vec![radix.form(self.lanes, radix.loose()); count];
            let terms = [(IBig::ONE, vec![0, count - 1])];
            let body = radix.sum(self.lanes, &inputs, &terms, radix.stored());
            let routine = self.routine(inputs, &terms, &body);
            self.library.called(routine)
        });
        let (chain, form) = (chains::shortest(exponent), radix.form(self.lanes, radix.stored()));
        let mut powers = vec![base];
        for &Link { from, squarings, times } in &chain.links {
            let (mut power, mut step) =
                (powers[from], |work| self.step(work, form.clone(), &UBig::ONE));
            if squarings > 0 {
                power =
                    step(Work::Repeat { routine: square, start: power, times: squarings as u16 });
            }
            if let Some(times) = times {
                power = step(Work::Call { routine: product, operands: vec![power, powers[times]] });
            }
            powers.push(power);
        }
        self.account.note_power(self.forms.len() - 1, base, exponent, &chain);
        self.forms.len() - 1
    }

    /// What leaves the radix is packed into words, and each lane is then reduced alone.
    fn output(&mut self, radix: &Radix, value: usize, port: Port) -> usize {
        if port == Port::Element {
            return value;
        }
        let body = radix.pack(self.lanes, &self.forms[value]);
        let bits = body.output.bound.bit_len() as u32 - 1;
        let packed = self.call(vec![value], &[(IBig::ONE, vec![0])], body);
        let (inputs, nodes) = (vec![Port::Number(bits)], vec![Node::Input(0)]);
        let reduction = Formula { inputs, nodes, outputs: vec![(0, port)], ..self.formula.clone() };
        let steps = self.circuit.steps.len();
        let reduced = self.in_each_lane(&reduction, vec![packed]).0[0];
        self.circuit.steps[steps..].iter_mut().for_each(|step| step.equals.clear());
        match port {
            Port::Reduced => self.split(radix, reduced, Spread::carried(radix.bits).most),
            _ => reduced,
        }
    }
}
