//! The compiler's hints, by places in the object.

use crate::cache::Key;
use cycloid_checker::object::{Object, Site};
use cycloid_hints::{self as hints, Hints, Routine};
use cycloid_ir::Program;
use cycloid_isa::Instruction;
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Default)]
pub struct Atlas<'a> {
    pub routines: BTreeMap<Site, &'a Routine>,
    pub loops: BTreeMap<Site, &'a hints::Loop>,
    pub declassified: BTreeMap<Site, Vec<&'a hints::Declassified>>,
    /// Where the arrays of the program's constants lie, by section.
    pub tables: BTreeMap<usize, Vec<Range<i64>>>,
}

impl<'a> Atlas<'a> {
    pub fn new(program: &Program, object: &Object, hints: &'a Hints) -> Self {
        let mut atlas = Atlas::default();
        let labels = object.labels.iter().map(|(site, name)| (name, site)).chain(&object.globals);
        let entries: BTreeMap<Site, &Routine> =
            labels.filter_map(|(name, site)| Some((*site, hints.routines.get(name)?))).collect();
        entries.into_iter().for_each(|(entry, routine)| atlas.add_routine(object, entry, routine));
        for (section, (bytes, _)) in &object.data {
            for constant in program.constants.iter().filter(|constant| !constant.bytes.is_empty()) {
                for start in memchr::memmem::find_iter(bytes, &constant.bytes) {
                    let tables = atlas.tables.entry(*section).or_default();
                    tables.extend(shifted(&constant.ty.outermost_arrays(), start as i64));
                }
            }
        }
        atlas
    }

    /// Hints name places by how many instructions come before them.
    fn add_routine(&mut self, object: &Object, entry: Site, routine: &'a Routine) {
        let declassified = routine.declassified.iter().map(|each| each.position);
        let last = routine.loops.keys().copied().chain(declassified).max();
        let next = |site: &Site| Some(site.plus(instruction_at(object, *site)?.length() as i64));
        let sites = std::iter::successors(Some(entry), next);
        let sites = Vec::from_iter(sites.take(last.map_or(0, |last| last as usize + 1)));
        let site = |position: u32| sites.get(position as usize).copied();
        self.loops.extend(routine.loops.iter().filter_map(|(at, each)| Some((site(*at)?, each))));
        for (at, each) in routine.declassified.iter().filter_map(|x| Some((site(x.position)?, x))) {
            self.declassified.entry(at).or_default().push(each);
        }
        self.routines.insert(entry, routine);
    }

    /// Adds what is known of one section.
    pub fn describe(&self, section: usize, key: &mut Key) {
        key.add(self.tables.get(&section));
        let whole = Site { section, offset: 0 }..Site { section, offset: i64::MAX };
        self.routines.range(whole).for_each(|(_, routine)| key.add_hints(routine));
    }
}

pub fn instruction_at(object: &Object, site: Site) -> Option<Instruction> {
    let bytes = object.code.get(&site.section)?.get(usize::try_from(site.offset).ok()?..)?;
    Instruction::decode(object.target.architecture(), bytes).ok()
}

pub fn shifted(ranges: &[Range<u64>], by: i64) -> impl Iterator<Item = Range<i64>> {
    ranges.iter().map(move |range| range.start as i64 + by..range.end as i64 + by)
}
