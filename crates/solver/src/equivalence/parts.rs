//! Proves two terms equal from the top down, where they are the same operation but for its width
//! or for operands that are equal in turn.

use super::Engine;
use super::claims::Claim;
use super::classes::Classes;
use super::scope::{Merge, Scope};
use super::sweep::Pass;
use crate::simulate::Simulation;
use crate::wiring::{sources, unsliced, whole};
use cycloid_kernel::{Op, Rule, Shape, Sort, Term};

const MAX_NESTING: u32 = 12;
/// Enough where both circuits have the same gates, or nearly.
const NARROWING_STEPS: u64 = 400_000;

impl Engine<'_> {
    pub(super) fn by_parts(
        &mut self,
        scope: &Scope,
        simulation: &mut Simulation,
        formula: Term,
        mut pair: [Term; 2],
        pass: Pass,
    ) -> Option<Claim> {
        if self.nesting == MAX_NESTING {
            return None;
        }
        if let (Op::Equal, &[a, b]) = (self.terms.op(formula), self.terms.operands(formula))
            && pair.iter().any(|side| *self.terms.op(*side) == Op::Join)
        {
            pair = if a > b { [a, b] } else { [b, a] };
        }
        self.nesting += 1;
        let claim = self
            .by_operands(scope, simulation, formula, pair, pass)
            .or_else(|| self.in_fewer_bits(scope, simulation, formula, pair, pass));
        self.nesting -= 1;
        claim
    }

    /// Each piece may need less than all of them at once.
    pub(super) fn by_pieces(
        &mut self,
        scope: &Scope,
        simulation: &mut Simulation,
        formula: Term,
        pass: Pass,
    ) -> Option<Claim> {
        let (Op::Equal, &[a, b]) = (self.terms.op(formula), self.terms.operands(formula)) else {
            return None;
        };
        if [a, b].iter().any(|side| *self.terms.op(*side) != Op::Join) {
            return None;
        }
        let pairs = self.terms.aligned_pieces(a.max(b), a.min(b));
        let (mut claims, mut ends) = (Vec::new(), vec![0]);
        for (ours, theirs) in pairs {
            simulation.run(self.terms, &[ours, theirs]);
            claims.push(self.prove_pair(scope, simulation, [ours, theirs], pass)?);
            ends.push(ends[ends.len() - 1] + self.terms.width(ours));
        }
        let rule = Rule::Piecewise(ends[1..ends.len() - 1].to_vec());
        let theorem = self.solver.derive(self.terms, rule, &[], &[a, b])?;
        let law = Claim::proved(*self.solver.clause(theorem).first()?, theorem);
        let all = self.terms.all(&claims.iter().map(|claim| claim.formula).collect::<Vec<_>>());
        let each =
            self.entail(all, &claims, Some(all).filter(|x| *self.terms.op(*x) == Op::And))?;
        self.entail(formula, &[law, each], None)
    }

    fn by_operands(
        &mut self,
        scope: &Scope,
        simulation: &mut Simulation,
        formula: Term,
        pair: [Term; 2],
        pass: Pass,
    ) -> Option<Claim> {
        let [(a, a_low), (b, b_low)] = pair.map(|side| unsliced(self.terms, side));
        let is_alike = self.terms.op(a) == self.terms.op(b)
            && self.terms.sort(a) == self.terms.sort(b)
            && a_low == b_low;
        let mut merges = Vec::new();
        for [from, to] in is_alike.then(|| self.matched_operands(simulation, a, b))?? {
            let equality = self.prove_pair(scope, simulation, [from, to], pass)?;
            merges.push((from, Merge { to, equality }));
        }
        let kept = [self.terms.operands(a), self.terms.operands(b)].concat();
        let (result, equality) = self.replace(formula, &merges, &kept)?;
        (result == Term::TRUE).then_some(equality)
    }

    /// The operands of `a` that `b` lacks, each with one of `b` that seems equal to it.
    fn matched_operands(
        &mut self,
        simulation: &mut Simulation,
        a: Term,
        b: Term,
    ) -> Option<Vec<[Term; 2]>> {
        use Op::*;
        let commutes = match self.terms.op(a) {
            Sum | Product | Equal | And | Or | Xor => true,
            Quotient | ShiftLeft | ShiftRight | Below | Byte | Select => false,
            _ => return None,
        };
        let [ours, mut theirs] = [a, b].map(|side| self.terms.operands(side).to_vec());
        if ours.len() != theirs.len() {
            return None;
        }
        simulation.run(self.terms, &[a, b]);
        let (mut unmatched, mut pairs) = (Vec::new(), Vec::new());
        for operand in ours {
            match theirs.iter().position(|other| commutes && *other == operand) {
                Some(place) => drop(theirs.remove(place)),
                None => unmatched.push(operand),
            }
        }
        for operand in unmatched {
            let mut signature = |x| (self.terms.sort(x), simulation.signature(self.terms, x));
            let (wanted, reach) = (signature(operand), if commutes { theirs.len() } else { 1 });
            let other =
                theirs.remove(theirs[..reach].iter().position(|x| signature(*x) == wanted)?);
            pairs.extend((other != operand).then_some([operand, other]));
        }
        Some(pairs)
    }

    /// The low bits of a sum or product are those of the same in fewer bits.
    fn in_fewer_bits(
        &mut self,
        scope: &Scope,
        simulation: &mut Simulation,
        formula: Term,
        pair: [Term; 2],
        pass: Pass,
    ) -> Option<Claim> {
        let words = pair.map(|side| whole(self.terms, side));
        let is_arithmetic = |word: &Term| matches!(self.terms.op(*word), Op::Sum | Op::Product);
        let has_product = words.iter().any(|word| *self.terms.op(*word) == Op::Product);
        let [a, b] = pair.map(|side| unsliced(self.terms, side).1);
        let is_wanted = words.iter().all(is_arithmetic) && a == b && (a == 0 || has_product);
        if !is_wanted {
            return None;
        }
        let (mut narrow, mut merges) = (pair, Vec::new());
        for side in &mut narrow {
            if let Some(merge) = self.narrowed(*side, a + self.terms.width(*side)) {
                merges.push((std::mem::replace(side, merge.to), merge));
            }
        }
        let kept = words.map(|word| self.terms.operands(word).to_vec()).concat();
        let (result, equality) = self.replace(formula, &merges, &kept)?;
        if result == Term::TRUE {
            return Some(equality);
        }
        simulation.run(self.terms, &narrow);
        let claim = self.prove_pair(scope, simulation, narrow, pass)?;
        self.entail(formula, &[claim, equality], None)
    }

    /// A slice of a product, as one of a narrower product that has been met.
    pub(super) fn in_known_product(&mut self, classes: &Classes, slice: Term) -> Option<Merge> {
        let (word, low) = unsliced(self.terms, slice);
        let high = low + self.terms.width(slice);
        let is_known = |bits: &u32| {
            *bits >= high
                && *self.terms.op(word) == Op::Product
                && self.cut_down(word, *bits).is_some_and(|(x, _)| classes.enrolled.contains(&x))
        };
        let bits = [64, 32, 16, 8].into_iter().find(is_known)?;
        self.narrowed(slice, bits)
    }

    /// The same sum or product in fewer bits, and the operands that it was made from.
    pub(super) fn cut_down(&mut self, word: Term, bits: u32) -> Option<(Term, Vec<Term>)> {
        if bits >= self.terms.width(word) {
            return None;
        }
        let (op, operands) = (self.terms.op(word).clone(), self.terms.operands(word).to_vec());
        let cut: Vec<Term> = operands.iter().map(|x| self.terms.slice(*x, 0, bits)).collect();
        Some((self.terms.build(&op, Sort::Bits(bits), &cut)?, cut))
    }

    /// A slice of a sum or product, as one of the same in fewer bits.
    fn narrowed(&mut self, slice: Term, bits: u32) -> Option<Merge> {
        let ((word, low), width) = (unsliced(self.terms, slice), self.terms.width(slice));
        let (narrow, cut) = self.cut_down(word, bits)?;
        let to = self.terms.slice(narrow, low, width);
        let frontier = sources(self.terms, self.terms.operands(word));
        let is_flat = [word, narrow].iter().all(|sum| *self.terms.op(*sum) == Op::Sum);
        let spellings = Vec::from_iter(is_flat.then(|| [&[narrow], &cut[..]].concat()));
        let shape = Shape { frontier: &frontier, spellings: &spellings };
        let formula = self.terms.equal(slice, to);
        Some(Merge { to, equality: self.blast(formula, &[], shape, NARROWING_STEPS).ok()? })
    }

    /// What a few merges make of a formula, not looking inside `kept`, and its equality to that.
    fn replace(
        &mut self,
        formula: Term,
        merges: &[(Term, Merge)],
        kept: &[Term],
    ) -> Option<(Term, Claim)> {
        merges.first()?;
        let unchanged = kept.iter().map(|term| (*term, *term));
        let pairs: Vec<_> = unchanged.chain(merges.iter().map(|(from, x)| (*from, x.to))).collect();
        let result =
            cycloid_kernel::rewritten(self.terms, formula, &pairs.iter().copied().collect());
        let operands = [formula].into_iter().chain(pairs.into_iter().flat_map(<[Term; 2]>::from));
        let theorem =
            self.solver.derive(self.terms, Rule::Rewrite, &[], &operands.collect::<Vec<_>>())?;
        let used: Vec<Claim> = merges.iter().map(|(_, merge)| merge.equality).collect();
        let equality = self.terms.equal(formula, result);
        Some((result, self.discharge(equality, theorem, &used)?))
    }
}
