//! A formula with its common parts shared, and its sums of products gathered.

use cycloid_checker::fields::{Formula, Node};
use cycloid_kernel::{Ring, RingOp};
use dashu_int::UBig;
use dashu_int::ops::BitTest;
use rustc_hash::FxHashMap;

/// Powers with exponents of at most so many bits become products, which may be shared.
const SHARED_POWER_BITS: usize = 4;
const MAX_TERMS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Vertex {
    Input(usize),
    Constant(UBig),
    Add(usize, usize),
    Sub(usize, usize),
    Multiple(UBig, usize),
    Mul(usize, usize),
    Pow(usize, UBig),
}

/// A coefficient times at most two vertices. With two, the coefficient is 1 or -1.
pub type Term = (UBig, Vec<usize>);

pub struct Graph<'a> {
    ring: &'a Ring,
    pub vertices: Vec<Vertex>,
    places: FxHashMap<Vertex, usize>,
    /// The vertex of each of the formula's nodes.
    pub of_node: Vec<usize>,
    uses: Vec<usize>,
}

impl Vertex {
    /// The vertices that must be computed first, once it has been gathered into these terms.
    pub fn needs(&self, terms: &[Term]) -> Vec<usize> {
        match self {
            Vertex::Pow(base, _) => vec![*base],
            _ => terms.iter().flat_map(|(_, factors)| factors.clone()).collect(),
        }
    }

    fn operands(&self) -> Vec<usize> {
        match self {
            Vertex::Input(_) | Vertex::Constant(_) => Vec::new(),
            Vertex::Multiple(_, a) | Vertex::Pow(a, _) => vec![*a],
            Vertex::Add(a, b) | Vertex::Sub(a, b) | Vertex::Mul(a, b) => vec![*a, *b],
        }
    }
}

impl<'a> Graph<'a> {
    pub fn new(formula: &'a Formula, gathers: bool) -> Self {
        let (vertices, places, of_node, uses) = Default::default();
        let mut graph = Graph { ring: &formula.field.ring, vertices, places, of_node, uses };
        for node in &formula.nodes {
            let of = |operand: &usize| graph.of_node[*operand];
            let vertex = match node {
                Node::Input(index) => graph.place(Vertex::Input(*index)),
                Node::Constant(number) => graph.place(Vertex::Constant(number.clone())),
                Node::Add(a, b) => graph.apply(RingOp::Add, of(a), of(b)),
                Node::Sub(a, b) => graph.apply(RingOp::Sub, of(a), of(b)),
                Node::Mul(a, b) => graph.apply(RingOp::Mul, of(a), of(b)),
                Node::Pow(a, exponent) => graph.power(of(a), exponent),
            };
            graph.of_node.push(vertex);
        }
        graph.uses = vec![0; graph.vertices.len()];
        // An output is never gathered into another's terms.
        formula.outputs.iter().for_each(|(node, _)| graph.uses[graph.of_node[*node]] += 2);
        for (index, vertex) in graph.vertices.iter().enumerate().rev() {
            if graph.uses[index] > 0 {
                vertex
                    .operands()
                    .into_iter()
                    .for_each(|operand| graph.uses[operand] += if gathers { 1 } else { 2 });
            }
        }
        graph
    }

    fn place(&mut self, vertex: Vertex) -> usize {
        *self.places.entry(vertex).or_insert_with_key(|vertex| {
            self.vertices.push(vertex.clone());
            self.vertices.len() - 1
        })
    }

    fn constant(&self, vertex: usize) -> Option<UBig> {
        if let Vertex::Constant(number) = &self.vertices[vertex] {
            Some(number.clone())
        } else {
            None
        }
    }

    fn apply(&mut self, op: RingOp, a: usize, b: usize) -> usize {
        let vertex = match (op, self.constant(a), self.constant(b)) {
            (_, Some(a), Some(b)) => Vertex::Constant(self.ring.apply(op, &a, &b)),
            (RingOp::Mul, Some(factor), _) if factor.is_one() => return b,
            (RingOp::Mul, Some(factor), _) => Vertex::Multiple(factor, b),
            (RingOp::Mul, _, Some(_)) => return self.apply(op, b, a),
            (RingOp::Mul, ..) => Vertex::Mul(a.min(b), a.max(b)),
            (RingOp::Add, ..) => Vertex::Add(a.min(b), a.max(b)),
            _ => Vertex::Sub(a, b),
        };
        self.place(vertex)
    }

    fn power(&mut self, base: usize, exponent: &UBig) -> usize {
        if let Some(base) = self.constant(base).or(exponent.is_zero().then_some(UBig::ONE)) {
            return self.place(Vertex::Constant(self.ring.apply(RingOp::Pow, &base, exponent)));
        }
        if exponent.bit_len() > SHARED_POWER_BITS {
            return self.place(Vertex::Pow(base, exponent.clone()));
        }
        (0..exponent.bit_len() - 1).rev().fold(base, |power, bit| {
            let square = self.apply(RingOp::Mul, power, power);
            if exponent.bit(bit) { self.apply(RingOp::Mul, square, base) } else { square }
        })
    }

    /// The formula's nodes that a vertex stands for.
    pub fn nodes_of(&self, vertex: usize) -> Vec<usize> {
        (0..self.of_node.len()).filter(|node| self.of_node[*node] == vertex).collect()
    }

    pub fn products(&self) -> usize {
        let live = self.vertices.iter().zip(&self.uses).filter(|(_, uses)| **uses > 0);
        live.filter(|(vertex, _)| matches!(vertex, Vertex::Mul(..))).count()
    }

    /// For each vertex that is to be computed: its terms, which take in what only it uses.
    pub fn gathered(&self, outputs: &[usize]) -> Vec<Option<Vec<Term>>> {
        let mut all = vec![None; self.vertices.len()];
        outputs.iter().for_each(|output| all[*output] = Some(Vec::new()));
        for index in (0..all.len()).rev() {
            if all[index].is_some() && !matches!(self.vertices[index], Vertex::Input(_)) {
                let terms = self.terms(index);
                let needed = self.vertices[index].needs(&terms);
                needed.into_iter().for_each(|vertex| all[vertex] = Some(Vec::new()));
                all[index] = Some(terms);
            }
        }
        all
    }

    fn terms(&self, root: usize) -> Vec<Term> {
        let negated = |k: &UBig| self.ring.apply(RingOp::Sub, &UBig::ZERO, k);
        let (mut terms, mut pending) = (Vec::new(), vec![(UBig::ONE, root)]);
        while let Some((k, index)) = pending.pop() {
            let is_own = index == root || self.uses[index] == 1;
            let opens = is_own && (k.is_one() || negated(&k).is_one());
            let has_room = terms.len() + pending.len() + 2 <= MAX_TERMS;
            match &self.vertices[index] {
                Vertex::Constant(number) => terms.push((self.ring.mul(&k, number), Vec::new())),
                Vertex::Multiple(factor, of) if is_own => {
                    pending.push((self.ring.mul(&k, factor), *of))
                }
                Vertex::Add(a, b) if opens && has_room => {
                    pending.extend([(k.clone(), *b), (k, *a)])
                }
                Vertex::Sub(a, b) if opens && has_room => {
                    pending.extend([(negated(&k), *b), (k, *a)])
                }
                Vertex::Mul(a, b) if opens => terms.push((k, vec![*a, *b])),
                _ => terms.push((k, vec![index])),
            }
        }
        terms.retain(|(coefficient, _)| !coefficient.is_zero());
        terms
    }
}
