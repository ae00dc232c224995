//! Follows each numeral back through the writes to its array, and cuts it wherever another starts or
//! ends, until all are sums over the same few segments.

use super::bridges::{Builder, gather};
use super::links::{Link, links};
use super::numerals::{IN_TWO_PARTS, Piece, has_numerals, is_numeral};
use crate::definitions::applied_body;
use cycloid_kernel::{Op, Rule, Term, nearest_sum};

/// So many words or fewer are taken one by one.
const MAX_WORDS: u64 = 32;

#[derive(Default)]
struct Segments {
    seen: Vec<Term>,
    /// Those of arrays that have no write left to undo.
    uncut: Vec<Piece>,
    /// Those that nothing defines.
    leaves: Vec<Piece>,
    /// Arrays, and places in them.
    ends: Vec<(Term, Term)>,
    links: Vec<Link>,
}

impl Builder<'_> {
    /// Gives the numerals that the formulas have, or are spelt in.
    pub(super) fn spell_numerals(&mut self, formulas: &[Term], goal: Term) -> Vec<Term> {
        let mut numerals = gather(self.terms, formulas, is_numeral);
        let Some(first) = numerals.first().map(|term| self.numeral(*term)) else { return numerals };
        let mut segments = Segments { links: links(self.terms, self.facts), ..Segments::default() };
        for term in numerals.clone() {
            let piece = self.numeral(term);
            self.follow(piece, &mut segments);
        }
        let mut speaking = formulas.to_vec();
        speaking.retain(|formula| *formula == goal || has_numerals(self.terms, *formula));
        self.follow_loads(&speaking, first.word_bytes, &mut segments);
        // A congruence is proved by finding its modulus as a factor, so that stays whole.
        let quotients = gather(self.terms, &[goal], |terms, x| *terms.op(x) == Op::Quotient);
        let moduli = Vec::from_iter(quotients.iter().map(|x| self.terms.operands(*x)[1]));
        let (ends, others) = (segments.ends.clone(), segments.uncut.len());
        self.follow_loads(formulas, first.word_bytes, &mut segments);
        segments.uncut[..others].reverse();
        while let Some(piece) = segments.uncut.pop() {
            let mut places = ends.clone();
            places.retain(|(array, _)| *array == piece.array);
            let may_cut = is_numeral(self.terms, piece.term) && !moduli.contains(&piece.term);
            if !may_cut || !places.iter().any(|x| self.cut(piece, x.1, &mut segments).is_some()) {
                self.identify(piece, &mut segments);
            }
        }
        self.split_words(&self.formulas(formulas), first.word_bytes);
        let leaves = segments.leaves.iter().map(|leaf| leaf.term);
        numerals.extend(leaves.filter(|leaf| is_numeral(self.terms, *leaf)));
        numerals.sort_unstable();
        numerals.dedup();
        numerals
    }

    fn follow_loads(&mut self, formulas: &[Term], word_bytes: u32, segments: &mut Segments) {
        for byte in gather(self.terms, formulas, |terms, x| *terms.op(x) == Op::Byte) {
            if let Some(word) = self.word_of(byte, word_bytes) {
                self.follow(word, segments);
            }
        }
    }

    fn is_no_later(&mut self, first: Term, second: Term) -> bool {
        let [first, second] = [first, second].map(|place| nearest_sum(self.terms, place));
        self.is_at_most(first, second)
    }

    /// Defines a piece by others, down to those that may need cutting.
    fn follow(&mut self, piece: Piece, segments: &mut Segments) {
        if segments.seen.contains(&piece.term) {
            return;
        }
        segments.seen.push(piece.term);
        let (none, is_numeral) = (self.terms.bits(64, 0), is_numeral(self.terms, piece.term));
        if is_numeral && self.terms.small_value(piece.count).is_some_and(|x| x <= MAX_WORDS) {
            self.take_last_word(piece, segments);
        } else if self.is_no_later(piece.count, none) {
            let empty = self.terms.with_operands(piece.term, &[piece.array, piece.start, none]);
            self.replace(piece, Piece { term: empty, count: none, ..piece }, segments);
        } else if self
            .undo_write(piece, segments)
            .or_else(|| self.follow_link(piece, segments))
            .is_none()
        {
            let end = self.end(piece);
            segments.ends.extend([(piece.array, piece.start), (piece.array, end)]);
            segments.uncut.push(piece);
        }
    }

    fn take_last_word(&mut self, piece: Piece, segments: &mut Segments) -> Option<()> {
        let body = applied_body(self.terms, piece.term)?;
        self.add(piece.term, body, Rule::Unfold { body: true }, &[piece.term])?;
        for rest in gather(self.terms, &[body], is_numeral) {
            let rest = self.numeral(rest);
            self.follow(rest, segments);
        }
        self.follow_loads(&[body], piece.word_bytes, segments);
        Some(())
    }

    fn undo_write(&mut self, piece: Piece, segments: &mut Segments) -> Option<()> {
        let (array, start) = match *self.terms.operands(piece.array) {
            [before, at, count, source] if *self.terms.op(piece.array) == Op::Write => {
                let (end, past) = (self.end(piece), self.terms.add(at, count));
                if self.is_no_later(end, at) || self.is_no_later(past, piece.start) {
                    (before, piece.start)
                } else if self.is_no_later(at, piece.start) && self.is_no_later(end, past) {
                    (source, self.terms.sub(piece.start, at))
                } else {
                    return [at, past].into_iter().find_map(|x| self.cut(piece, x, segments));
                }
            }
            [condition, then, otherwise] if *self.terms.op(piece.array) == Op::Select => {
                let holds = self.truth(condition)?;
                let other = self.moved(piece, if holds { then } else { otherwise }, piece.start);
                let fact = if holds { condition } else { self.terms.not(condition) };
                self.given(fact, |this| this.equate(piece, other))?;
                self.follow_any(other, segments);
                return Some(());
            }
            _ => return None,
        };
        let other = self.moved(piece, array, start);
        self.replace(piece, other, segments)
    }

    fn follow_link(&mut self, piece: Piece, segments: &mut Segments) -> Option<()> {
        let (end, mut links) = (self.end(piece), segments.links.clone());
        links.retain(|link| link.array == piece.array);
        for &Link { fact, ends: [from, to], source, distance, .. } in &links {
            if from.is_none_or(|from| self.is_no_later(from, piece.start))
                && to.is_none_or(|to| self.is_no_later(end, to))
            {
                let start = self.terms.add(piece.start, distance);
                let other = self.moved(piece, source, start);
                if self.given(fact, |this| this.equate(piece, other)).is_some() {
                    self.follow_any(other, segments);
                    return Some(());
                }
            }
        }
        let mut places = links.iter().flat_map(|link| link.ends).flatten();
        places.find_map(|place| self.cut(piece, place, segments))
    }

    fn replace(&mut self, piece: Piece, other: Piece, segments: &mut Segments) -> Option<()> {
        self.equate(piece, other)?;
        self.follow_any(other, segments);
        Some(())
    }

    /// A word that was moved may no longer be a load.
    fn follow_any(&mut self, piece: Piece, segments: &mut Segments) {
        if is_numeral(self.terms, piece.term) {
            self.follow(piece, segments);
        } else {
            self.follow_loads(&[piece.term], piece.word_bytes, segments);
        }
    }

    /// Cuts a numeral at a place that is inside it, and is not known to be one of its ends.
    fn cut(&mut self, piece: Piece, place: Term, segments: &mut Segments) -> Option<()> {
        let (end, offset) = (self.end(piece), self.terms.sub(place, piece.start));
        let words = self.in_words(offset, piece.word_bytes)?;
        let is_inside = is_numeral(self.terms, piece.term)
            && self.is_no_later(piece.start, place)
            && self.is_no_later(place, end)
            && !self.is_no_later(place, piece.start)
            && !self.is_no_later(end, place);
        is_inside.then_some(())?;
        let known = self.bridges.len();
        match self.law(IN_TWO_PARTS, piece.term, &[words]) {
            Some(law) => self.take_law(law, piece.term, true)?,
            // The laws' own proofs have only the definition.
            None => self.take_one_step(piece, words)?,
        }
        let formulas = Vec::from_iter(self.bridges[known..].iter().map(|bridge| bridge.formula));
        for part in gather(self.terms, &formulas, is_numeral) {
            let part = self.numeral(part);
            self.follow(part, segments);
        }
        self.follow_loads(&formulas, piece.word_bytes, segments);
        Some(())
    }

    fn take_one_step(&mut self, piece: Piece, words: Term) -> Option<()> {
        (self.terms.add_constant(words, 1) == piece.count).then_some(())?;
        self.unfold(piece.term).map(drop)
    }

    /// Finds an earlier leaf that has the same bytes, or else makes this a leaf.
    fn identify(&mut self, piece: Piece, segments: &mut Segments) {
        let mut others = segments.leaves.clone();
        others.retain(|other| {
            self.terms.op(other.term) == self.terms.op(piece.term)
                && (other.array, other.word_bytes) == (piece.array, piece.word_bytes)
        });
        others.sort_by_key(|other| other.start != piece.start);
        let is_known = others.into_iter().any(|other| {
            let mut same = |a, b| self.is_no_later(a, b) && self.is_no_later(b, a);
            same(piece.count, other.count)
                && same(piece.start, other.start)
                && self.equate(piece, other).is_some()
        });
        segments.leaves.extend((!is_known).then_some(piece));
    }
}
