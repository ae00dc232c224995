//! The memory and the registers that hold an export's inputs while it is timed.

use super::inputs::Values;
use crate::native::{padded, word_of};
use cycloid_ir::{Function, Node, Place, Role, Root, walk_computed};

const ALIGNMENT: usize = 64;

pub struct Arguments<'p> {
    function: &'p Function,
    /// For each reference: its memory, and where in that it starts.
    buffers: Vec<Option<(Vec<u8>, usize)>>,
    words: Vec<u64>,
    /// The indices of the `&mut` parameters that its `requires` speaks of.
    fragile: Vec<usize>,
}

impl<'p> Arguments<'p> {
    pub fn new(function: &'p Function, values: &Values) -> Self {
        let buffers = function.parameters().iter().zip(values).map(|(parameter, value)| {
            let memory = vec![0; value.len() + ALIGNMENT];
            let start = memory.as_ptr().align_offset(ALIGNMENT);
            parameter.role.is_reference().then_some((memory, start))
        });
        let words = padded(&vec![0; values.len()]);
        let mut read = Vec::new();
        for clause in &function.requires {
            walk_computed(clause, &mut |node| {
                if let Node::Place(Place { root: Root::Variable(id), .. }) = node {
                    read.push(id.0 as usize);
                }
            });
        }
        let is_fragile =
            |x: &usize| function.variables[*x].role == Role::Mutable && read.contains(x);
        let fragile = (0..values.len()).filter(is_fragile).collect();
        let mut arguments = Arguments { function, buffers: buffers.collect(), words, fragile };
        arguments.load(values);
        arguments
    }

    pub fn load(&mut self, values: &Values) {
        values.iter().enumerate().for_each(|(index, value)| self.set(index, value));
    }

    fn set(&mut self, index: usize, value: &[u8]) {
        self.words[index] = match &mut self.buffers[index] {
            Some((memory, start)) => {
                memory[*start..][..value.len()].copy_from_slice(value);
                memory[*start..].as_mut_ptr() as u64
            }
            None => word_of(value),
        };
    }

    /// Puts back what a call may have changed so that the next would not be admitted.
    pub fn restore(&mut self, values: &Values) {
        for at in 0..self.fragile.len() {
            self.set(self.fragile[at], &values[self.fragile[at]]);
        }
    }

    /// Whether there is anything to put back.
    pub fn is_fragile(&self) -> bool {
        !self.fragile.is_empty()
    }

    pub fn restored(&mut self, values: &Values) -> &[u64] {
        self.restore(values);
        &self.words
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The size of the longest argument whose length is not fixed, unless that is zero.
    pub fn longest(&self) -> Option<usize> {
        let buffers = self.function.parameters().iter().zip(&self.buffers);
        let sizes = buffers.filter(|(x, _)| x.ty.size().is_none()).flat_map(|(_, buffer)| buffer);
        sizes.map(|(memory, _)| memory.len() - ALIGNMENT).max().filter(|size| *size > 0)
    }
}
