//! Goals that say that gates give what a small constant table holds, as a bitsliced S-box does.
//! Each read of the table is shown equal to a tree of selections, which SAT can see into.

use crate::search::PLACEHOLDER;
use crate::shapes::has_gates;
use crate::wiring::whole;
use crate::{Solver, sat};
use cycloid_kernel::{INDEX, Op, Rule, Shape, Term, Terms, Theorem};

const MAX_INDEX_BITS: u32 = 8;
const SAT_STEPS: u64 = 30_000_000;

/// A clause of `goal` and the negations of some of `facts`, if one side of it is reads of tables,
/// the other gates, and it holds.
pub fn prove(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
) -> Option<Theorem> {
    let sides = sides(terms, goal)?;
    from_like_facts(solver, terms, facts, goal).or_else(|| read_by_read(solver, terms, goal, sides))
}

/// The reads, and then the gates.
fn sides(terms: &Terms, equation: Term) -> Option<[Term; 2]> {
    let (Op::Equal, &[a, b]) = (terms.op(equation), terms.operands(equation)) else { return None };
    [[a, b], [b, a]].into_iter().find(|[reads, gates]| {
        let pieces = terms.pieces(*reads);
        pieces.iter().all(|piece| index_bits(terms, *piece).is_some()) && has_gates(terms, *gates)
    })
}

/// A lemma about one lane may have said it all, in another order.
fn from_like_facts(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
) -> Option<Theorem> {
    let alike = Vec::from_iter(facts.iter().filter(|fact| sides(terms, **fact).is_some()));
    let clause = Vec::from_iter(alike.into_iter().map(|fact| terms.not(*fact)).chain([goal]));
    let equations = facts.iter().chain([&goal]).filter_map(|equation| sides(terms, *equation));
    let frontier = Vec::from_iter(equations.flat_map(|[_, gates]| terms.pieces(gates)));
    by_sat(solver, terms, (&clause, &[]), &frontier)
}

fn by_sat(
    solver: &mut Solver,
    terms: &mut Terms,
    (clause, premises): (&[Term], &[Theorem]),
    frontier: &[Term],
) -> Option<Theorem> {
    let shape = Shape { frontier, ..Shape::default() };
    match sat::prove_clause(solver, terms, sat::Query { clause, premises, shape, steps: SAT_STEPS })
    {
        sat::Outcome::Proved(theorem) => Some(theorem),
        _ => None,
    }
}

fn read_by_read(
    solver: &mut Solver,
    terms: &mut Terms,
    goal: Term,
    [reads, gates]: [Term; 2],
) -> Option<Theorem> {
    let (mut steps, mut parts) = (Vec::new(), Vec::new());
    for (read, computed) in terms.lanes(reads, 8).into_iter().zip(terms.lanes(gates, 8)) {
        let premises = [as_selections(solver, terms, read)?];
        let clause = [terms.equal(read, computed)];
        let frontier = [whole(terms, index_bits(terms, read)?)];
        steps.push(by_sat(solver, terms, (&clause, &premises), &frontier)?);
        parts.extend(clause);
    }
    let cuts = Vec::from_iter((8..terms.width(reads)).step_by(8));
    if !cuts.is_empty() {
        let (all, same) =
            (terms.all(&parts), solver.axiom(terms, Rule::Piecewise(cuts), &[reads, gates])?);
        steps.push(solver.axiom(terms, Rule::Gate, &[&[all], &parts[..]].concat())?);
        steps.push(same);
        let (equivalence, denial) = (solver.clause(same)[0], terms.not(goal));
        steps.push(solver.axiom(terms, Rule::Gate, &[equivalence, all, denial])?);
    }
    solver.derive(terms, Rule::Resolve, &steps, &[goal])
}

/// The index of a read of a constant table, if it is only a few bits.
fn index_bits(terms: &Terms, read: Term) -> Option<Term> {
    let (Op::Byte, &[table, index]) = (terms.op(read), terms.operands(read)) else { return None };
    let is_constant =
        *terms.op(table) == Op::Array && terms.value(terms.operands(table)[0]).is_some();
    let [bits, zeros] = terms.pieces(index)[..] else { return None };
    let is_narrow = terms.width(bits) <= MAX_INDEX_BITS && terms.small_value(zeros) == Some(0);
    (is_constant && is_narrow).then_some(bits)
}

/// That a read equals its tree. The indices are listed once for a table, however often it is read.
fn as_selections(solver: &mut Solver, terms: &mut Terms, read: Term) -> Option<Theorem> {
    let (table, bits) = (terms.operands(read)[0], index_bits(terms, read)?);
    let (place, width) = (terms.symbol(PLACEHOLDER, INDEX), terms.width(bits));
    let low = terms.slice(place, 0, width);
    let index = terms.resize(low, 64);
    let (entry, tree) = (terms.byte(table, index), tree(terms, table, low));
    let same = terms.equal(entry, tree);
    let always = terms.forall(place, same)?;
    let witness = terms.witness(always)?;
    let [failing, wanted] = [terms.slice(witness, 0, width), bits].map(|x| terms.resize(x, 64));
    let steps = [
        solver.axiom(terms, Rule::Exhaust(1 << width), &[same, place, failing])?,
        solver.axiom(terms, Rule::Witness, &[always])?,
        solver.axiom(terms, Rule::Instance, &[always, wanted])?,
    ];
    let instance = terms.instance(always, wanted)?;
    solver.derive(terms, Rule::Resolve, &steps, &[instance])
}

fn tree(terms: &mut Terms, table: Term, index: Term) -> Term {
    let start = terms.bits(64, 0);
    let entries = terms.load(table, start, 1 << terms.width(index));
    terms.lanes(index, 1).into_iter().rev().fold(entries, |entries, bit| {
        let halves = terms.lanes(entries, terms.width(entries) / 2);
        terms.select(bit, halves[1], halves[0])
    })
}
