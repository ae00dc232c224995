//! Which bits a loop may change, and the registers that carry them round.

use super::chunks::divide;
use super::*;
use std::ops::Range;

/// Bits of a cell that a loop may change.
type Written = (CellId, Range<u32>);

impl Lowering<'_, '_> {
    /// In order, and without overlap.
    pub(super) fn written(&self, stmt: &ir::Stmt) -> Vec<Written> {
        let writes = effects::writes(self.unit.program, stmt);
        let is_outer = |place: &&&ir::Place| !matches!(place.root, ir::Root::Variable(id) if writes.declared.contains(&id));
        let mut all: Vec<Written> =
            writes.places.iter().filter(is_outer).filter_map(|place| self.extent(place)).collect();
        all.extend(writes.returns.then(|| (self.frame().alive, 0..8)));
        all.sort_by_key(|(cell, range)| (*cell, range.start));
        all.dedup_by(|(cell, range), (earlier_cell, earlier)| {
            let overlap = cell == earlier_cell && range.start < earlier.end;
            if overlap {
                earlier.end = earlier.end.max(range.end);
            }
            overlap
        });
        all
    }

    /// The bits in registers that a place may be, whatever its offset turns out to be.
    fn extent(&self, place: &ir::Place) -> Option<Written> {
        let Reference { root: Root::Cell(cell), offset } = self.binding(place.root)? else {
            return None;
        };
        let literal = match &place.offset.kind {
            ir::ExprKind::Literal(offset) => u64::try_from(offset).ok(),
            _ => None,
        };
        let exact =
            literal.zip(place.ty.size()).map(|(start, size)| start..start.saturating_add(size));
        let size = u64::from(self.state[cell.0].width() / 8);
        let bytes = match (self.builder.known(offset), exact.or(place.array.clone())) {
            (Some(base), Some(range)) => {
                base.saturating_add(range.start)..base.saturating_add(range.end)
            }
            _ => 0..size,
        };
        let bits = bytes.start.min(size) as u32 * 8..bytes.end.min(size) as u32 * 8;
        (!bits.is_empty()).then_some((cell, bits))
    }

    fn carrier_key(&self, id: StmtId, (cell, range): &Written) -> (StmtId, Declaration, u32) {
        (id, (self.cells[cell.0].function, self.cells[cell.0].name.variable), range.start)
    }

    fn present_layout(&self, (cell, range): &Written) -> Vec<Type> {
        let ty = &self.cells[cell.0].variable.ty;
        let layout = self.builder.layout_like(ty, range.clone(), &self.state[cell.0]);
        layout.into_iter().map(|(_, ty)| ty).collect()
    }

    /// The parts of cells that the head's parameters hold.
    pub(super) fn carriers(
        &self,
        stmt: &ir::Stmt,
        written: &[Written],
    ) -> Vec<(CellId, u32, Type)> {
        let selected = effects::writes(self.unit.program, stmt).selected;
        let selected: Vec<Written> =
            selected.iter().filter_map(|place| self.extent(place)).collect();
        // What is chosen whole from a table, again and again, is best in vectors.
        let guess = |part: &Written| match selected.contains(part) {
            true => divide(part.1.clone(), |_, left| self.builder.widest(left))
                .into_iter()
                .map(|(_, ty)| ty)
                .collect(),
            false => self.present_layout(part),
        };
        let mut parts = Vec::new();
        for part @ (cell, range) in written {
            let fits = |types: &&Vec<Type>| {
                types.iter().map(|ty| ty.bits()).sum::<u32>() == range.end - range.start
            };
            let learnt = self.carriers.get(&self.carrier_key(stmt.id, part)).filter(fits).cloned();
            let mut at = range.start;
            for ty in learnt.unwrap_or_else(|| guess(part)) {
                parts.push((*cell, at, ty));
                at += ty.bits();
            }
        }
        parts
    }

    /// Notes, the first time only, how an iteration leaves its variables. Says if that is news.
    pub(super) fn learn_carriers(
        &mut self,
        stmt: &ir::Stmt,
        written: &[Written],
        used: &[(CellId, u32, Type)],
    ) -> bool {
        for part in written {
            let (key, layout) = (self.carrier_key(stmt.id, part), self.present_layout(part));
            self.carriers.entry(key).or_insert(layout);
        }
        self.carriers(stmt, written) != used
    }
}
