//! Finds what each loop changes. The first run supposes that it changes everything, and each later
//! one keeps only what the last found different at the end of an iteration.

use cycloid_checker::source::{Changed, Changes, Run, SourceLoop};
use cycloid_checker::{Contents, Refusal};
use cycloid_ir::{Length, Type};
use cycloid_kernel::{BOOL, Term, Terms};
use std::collections::BTreeSet;
use std::ops::Range;

const MAX_ROUNDS: usize = 24;
/// A longer array is taken as one thing.
const MAX_ELEMENTS: u64 = 1024;

/// A loop's site, a slot, and an offset in it.
type Byte = (u64, usize, i64);

pub fn settle(
    terms: &mut Terms,
    mut run_with: impl FnMut(&mut Terms, &Changes) -> Result<Run, Refusal>,
) -> Result<(Run, Changes), Refusal> {
    let (mut changes, mut not_bits) = (Changes::new(), BTreeSet::new());
    let mut ambiguous = BTreeSet::new();
    for _ in 0..MAX_ROUNDS {
        let run = run_with(terms, &changes).or_else(|_| {
            // What was a bit on entry to a loop need not be so once other loops change less.
            changes.values_mut().flatten().for_each(|changed| changed.is_bit = false);
            run_with(terms, &changes)
        })?;
        let (mut found, mut widened) = (Changes::new(), Vec::new());
        for each in &run.loops {
            let changed = changed_by(terms, each, &not_bits, &mut widened);
            // A contract's loop can be run several times at one site, among other variables.
            let is_ambiguous = found.insert(each.site, changed).is_some();
            ambiguous.extend(is_ambiguous.then_some(each.site));
        }
        found.retain(|site, _| !ambiguous.contains(site));
        if found == changes && widened.is_empty() {
            return Ok((run, changes));
        }
        // One loop's bit may rest on another's, so none is given up until all have been found,
        // and then the rest are found again.
        if found == changes {
            not_bits.extend(widened);
            found.values_mut().flatten().for_each(|changed| changed.is_bit = false);
        }
        changes = found;
    }
    Ok((run_with(terms, &changes)?, changes))
}

fn changed_by(
    terms: &mut Terms,
    each: &SourceLoop,
    not_bits: &BTreeSet<Byte>,
    widened: &mut Vec<Byte>,
) -> Vec<Changed> {
    let mut changed = Vec::new();
    let pairs = each.head.slots.iter().zip(&each.back.slots).enumerate();
    for (slot, (head, back)) in
        pairs.filter(|(_, (a, b))| !each.back.path.is_dead() && a.contents != b.contents)
    {
        if let Contents::Whole(_) = *head.contents {
            changed.push(Changed { slot, bytes: None, is_bit: false });
            continue;
        }
        let mut leaves = Vec::new();
        list_leaves(&head.ty, 0, None, &mut leaves);
        for chunk in head.contents.common_ranges(terms, &back.contents) {
            let mut last_array = None;
            for (bytes, leaf) in cut(&chunk, &leaves) {
                let [before, after] = [head, back].map(|x| x.contents.read(terms, bytes.clone()));
                if before == after {
                    last_array = None;
                    continue;
                }
                let (is_bool, array) =
                    leaf.map_or((false, None), |leaf| (leaf.is_bool, leaf.array));
                match changed.last_mut() {
                    Some(Changed { bytes: Some(last), .. })
                        if array.is_some() && array == last_array =>
                    {
                        last.end = bytes.end
                    }
                    _ => {
                        let key = (each.site, slot, bytes.start);
                        let (was_bit, starts_as_bit) = bit_status(terms, each, slot, &bytes);
                        if was_bit && !after.is_some_and(|after| is_bit(terms, after)) {
                            widened.push(key);
                        }
                        let is_bit = is_bool && starts_as_bit && !not_bits.contains(&key);
                        changed.push(Changed { slot, bytes: Some(bytes), is_bit });
                    }
                }
                last_array = array.filter(|_| !is_bool);
            }
        }
    }
    changed
}

/// Whether this run took a byte to stay 0 or 1, and whether it is so when the loop is entered.
fn bit_status(
    terms: &mut Terms,
    each: &SourceLoop,
    slot: usize,
    bytes: &Range<i64>,
) -> (bool, bool) {
    let was_bit = each.carried.iter().any(|x| {
        x.changed.is_bit && x.changed.slot == slot && x.changed.bytes.as_ref() == Some(bytes)
    });
    let at_head =
        each.head.slots[slot].contents.read(terms, bytes.clone()).filter(|x| terms.width(*x) == 8);
    let on_entry = at_head.map(|value| each.on_entry(terms, value));
    (was_bit, on_entry.is_some_and(|value| is_bit(terms, value)))
}

fn is_bit(terms: &mut Terms, value: Term) -> bool {
    let low = terms.without_leading_zeros(value);
    terms.sort(low) == BOOL
}

struct Leaf {
    bytes: Range<i64>,
    is_bool: bool,
    /// Where the array of plain words that it belongs to starts.
    array: Option<i64>,
}

fn list_leaves(ty: &Type, start: i64, array: Option<i64>, leaves: &mut Vec<Leaf>) {
    let size = ty.size().unwrap_or(0) as i64;
    let mut elements = |element: &Type, count: u64| {
        let (each, array) = (size / count.max(1) as i64, array.or(Some(start)));
        (0..count as i64)
            .for_each(|index| list_leaves(element, start + index * each, array, leaves));
    };
    match ty.bare() {
        Type::Array { element, length: Length::Fixed(count) } if *count <= MAX_ELEMENTS => {
            elements(element, *count)
        }
        // The compiler holds the halves apart, and may see that one of them does not change.
        Type::Word { bits: 128, .. } => elements(&Type::Word { bits: 64, signed: false }, 2),
        Type::Field(field) => {
            elements(&Type::Word { bits: 64, signed: false }, field.words().into())
        }
        Type::Vector { lane, lanes } => elements(lane, (*lanes).into()),
        Type::Struct(layout) => {
            let array = array.filter(|_| !ty.has_public_part());
            layout
                .fields
                .iter()
                .for_each(|x| list_leaves(&x.ty, start + x.offset as i64, array, leaves));
        }
        other => leaves.push(Leaf {
            bytes: start..start + size,
            is_bool: matches!(other, Type::Bool),
            array,
        }),
    }
}

/// The parts of a range in each leaf, and in the padding between them.
fn cut<'a>(range: &Range<i64>, leaves: &'a [Leaf]) -> Vec<(Range<i64>, Option<&'a Leaf>)> {
    let (mut parts, mut at) = (Vec::new(), range.start);
    let first = leaves.partition_point(|leaf| leaf.bytes.end <= range.start);
    for leaf in leaves[first..].iter().take_while(|leaf| leaf.bytes.start < range.end) {
        let end = leaf.bytes.end.min(range.end);
        parts.extend([(at..leaf.bytes.start, None), (at.max(leaf.bytes.start)..end, Some(leaf))]);
        at = end;
    }
    parts.push((at..range.end, None));
    parts.retain(|(bytes, _)| !bytes.is_empty());
    parts
}
