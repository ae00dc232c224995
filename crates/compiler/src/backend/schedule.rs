//! Chooses the order of each block: it tries a few, and keeps the one that should run fastest.

use super::estimate::estimate;
use super::flags::{FlagMoves, allocate_flags, merge_comparisons};
use super::graph::{Context, Graph};
use super::interleave::interleave;
use super::liveness::Liveness;
use super::machine::{Block, Instruction, Processor, Routine, Value, Values};
use super::order::{Strategy, order};

/// How far ahead list scheduling looks for independent work, in each try.
const WINDOWS: [usize; 3] = [8, 28, 96];

/// With `plain`, it only allocates the flags.
pub fn schedule<O: Clone + PartialEq + FlagMoves>(
    routine: &mut Routine<O>,
    processor: &Processor,
    plain: bool,
) {
    let liveness = Liveness::new(routine);
    for (block, live_out) in routine.blocks.iter_mut().zip(&liveness.live_out) {
        if plain {
            let written = std::mem::take(&mut block.instructions);
            block.instructions = allocate_flags(written, &mut routine.values);
            continue;
        }
        let tries = [Strategy::Written, Strategy::Demanded]
            .map(|strategy| attempt(block, live_out, &mut routine.values, processor, strategy));
        let [written, demanded] = tries;
        block.instructions = if demanded.0 < written.0 { demanded.1 } else { written.1 };
        merge_comparisons(&mut block.instructions);
    }
}

/// The best schedule that starts from this strategy's order, after its cost.
fn attempt<O: Clone + FlagMoves>(
    block: &Block<O>,
    live_out: &[Value],
    values: &mut Values,
    processor: &Processor,
    strategy: Strategy,
) -> (u32, Vec<Instruction<O>>) {
    let escaping = live_out.iter().copied().chain(block.arguments());
    let context = Context { values, processor, live_out: escaping.collect() };
    let graph = Graph::new(&block.instructions, &context);
    let ordered = pick(&block.instructions, &graph.flatten(&order(&graph, &context, strategy)));
    let live_out = context.live_out;
    let ordered = allocate_flags(ordered, values);

    let context = Context { values, processor, live_out };
    let graph = Graph::new(&ordered, &context);
    let mut best: Vec<usize> = (0..ordered.len()).collect();
    let mut least = estimate(&ordered, &best, &context);
    for window in WINDOWS {
        let indices = graph.flatten(&interleave(&graph, &context, window));
        let cost = estimate(&ordered, &indices, &context);
        if cost < least {
            (least, best) = (cost, indices);
        }
        if window >= graph.nodes.len() {
            break;
        }
    }
    (least, pick(&ordered, &best))
}

fn pick<O: Clone>(instructions: &[Instruction<O>], indices: &[usize]) -> Vec<Instruction<O>> {
    indices.iter().map(|index| instructions[*index].clone()).collect()
}
