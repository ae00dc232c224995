//! The order of a formula's steps. Each is a long chain of carries, and a core looks only a step
//! or two ahead, so a step had better not follow the one that it waits for.

use crate::graph::{Term, Vertex};

/// In about four instructions each: how long a step keeps the core busy, and how much later its
/// result is ready. They were measured on four limbs, where the order matters most.
const SUM: (u32, u32) = (3, 4);
const PRODUCT: (u32, u32) = (20, 20);
/// Steps from further on would only keep more values alive.
const LOOKAHEAD: usize = 32;
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

fn times(vertex: &Vertex, terms: &[Term]) -> (u32, u32) {
    let products = terms.iter().filter(|(_, factors)| factors.len() == 2).count() as u32;
    match (vertex, products) {
        (Vertex::Input(_), _) => (0, 0),
        (_, 0) => SUM,
        _ => (products * PRODUCT.0, PRODUCT.1),
    }
}

/// The vertices that have terms, operands first. Of those that can start soonest, each is the one
/// with the longest way to go.
///
/// Tuning tries other `manner`s than zero. They take the step that is written first or has been
/// ready longest, reckon with other delays, and leave more and more to chance.
pub fn overlapping(vertices: &[Vertex], gathered: &[Option<Vec<Term>>], manner: u32) -> Vec<usize> {
    let (preference, quarters, chance) =
        (manner % 3, [4, 1, 0, 8][manner as usize / 3 % 4], manner / 12);
    let mut waiting = Vec::from_iter((0..gathered.len()).filter(|at| gathered[*at].is_some()));
    let terms = |at: usize| gathered[at].as_deref().unwrap_or_default();
    let operands = |at: usize| vertices[at].needs(terms(at));
    let mut to_go = vec![0; gathered.len()];
    for &at in waiting.iter().rev() {
        let (busy, delay) = times(&vertices[at], terms(at));
        to_go[at] += busy + delay;
        operands(at).into_iter().for_each(|operand| to_go[operand] = to_go[operand].max(to_go[at]));
    }
    let (mut ready, mut now, mut order) = (vec![None; gathered.len()], 0, Vec::new());
    while !waiting.is_empty() {
        let choice = |(index, &at): (usize, &usize)| {
            let since = operands(at).iter().try_fold(0, |x: u32, y| Some(x.max(ready[*y]?)))?;
            let ranks = [-i64::from(to_go[at]), 8 * index as i64, since.into()];
            let noise = (at as u64 * 31 + u64::from(manner)).pow(2).wrapping_mul(MIXER) >> 40;
            let rank = ranks[preference as usize] + noise as i64 % i64::from(1 + 24 * chance);
            Some((since.max(now), rank, index))
        };
        let choices = waiting.iter().take(LOOKAHEAD).enumerate().filter_map(choice);
        let (start, _, index) = choices.min().expect("the first has its operands");
        let at = waiting.remove(index);
        let (busy, delay) = times(&vertices[at], terms(at));
        (now, ready[at]) = (start + busy, Some(start + busy + delay * quarters / 4));
        order.push(at);
    }
    order
}
