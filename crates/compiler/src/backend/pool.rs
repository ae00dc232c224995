//! The module's tables, and after them the constants that its code needs.

use crate::output::{Datum, Item, Place, Reference, Referent, Routine};
use crate::ssa::{Data, DataId};
use cycloid_isa::Field;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

pub struct Pool {
    pub data: Vec<Data>,
    constants: FxHashMap<Vec<u8>, DataId>,
}

impl Pool {
    pub fn new(data: Vec<Data>) -> Self {
        Self { data, constants: FxHashMap::default() }
    }

    pub fn constant(&mut self, bytes: &[u8]) -> DataId {
        *self.constants.entry(bytes.to_vec()).or_insert_with(|| {
            self.data.push(Data { name: String::new(), bytes: bytes.to_vec() });
            DataId(self.data.len() as u32 - 1)
        })
    }

    /// Puts the constants of x86-64 code in one table, since each costs an object some 140 bytes.
    pub fn gather(&mut self, routines: &mut [Routine]) {
        let items = routines.iter_mut().flat_map(|routine| &mut routine.items);
        let mut uses = Vec::from_iter(items.filter_map(|item| {
            let Item::Instruction(instruction) = item else { return None };
            let Some(Place::Linked(reference)) = &mut instruction.place else { return None };
            Some((self.constant_of(reference)?, reference))
        }));
        // The longest go first, so that each is aligned.
        uses.sort_by_key(|(id, _)| (Reverse(self.data[id.0 as usize].bytes.len()), *id));
        let (mut bytes, mut starts) = (Vec::new(), FxHashMap::default());
        for (id, reference) in &mut uses {
            reference.addend += *starts.entry(*id).or_insert_with(|| {
                let (start, own) = (bytes.len(), &self.data[id.0 as usize].bytes);
                bytes.extend(own);
                bytes.resize(start + own.len().next_power_of_two(), 0);
                start as i64
            });
        }
        if !uses.is_empty() {
            let table = Datum::Table(self.constant(&bytes));
            uses.into_iter().for_each(|(_, reference)| reference.to = Referent::Datum(table));
        }
    }

    fn constant_of(&self, reference: &Reference) -> Option<DataId> {
        let (&Referent::Datum(Datum::Table(id)), Field::Distance) =
            (&reference.to, reference.field)
        else {
            return None;
        };
        (self.constants.get(&self.data[id.0 as usize].bytes) == Some(&id)).then_some(id)
    }
}
