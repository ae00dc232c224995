//! Leaves out of a refutation the lemmas that it does not use.

use cycloid_kernel::Lemma;

/// The last lemma and those that it rests on, renumbered. They follow `given` clauses.
pub fn trim(given: usize, lemmas: Vec<Lemma>) -> Vec<Lemma> {
    let lemma_of = |hint: u32| (hint as usize).checked_sub(given);
    let mut needed = vec![false; lemmas.len()];
    for (index, lemma) in lemmas.iter().enumerate().rev() {
        needed[index] |= index + 1 == lemmas.len();
        if needed[index] {
            lemma
                .hints
                .iter()
                .filter_map(|hint| lemma_of(*hint))
                .for_each(|used| needed[used] = true);
        }
    }
    let (mut kept, mut numbers) = (Vec::new(), Vec::new());
    for (mut lemma, needed) in lemmas.into_iter().zip(needed) {
        numbers.push((given + kept.len()) as u32);
        if needed {
            for hint in &mut lemma.hints {
                *hint = lemma_of(*hint).map_or(*hint, |used| numbers[used]);
            }
            kept.push(lemma);
        }
    }
    kept
}
