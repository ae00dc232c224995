//! A routine's way in and way out.

use super::memory::Stream;
use super::signature::{Passing, Signature};
use super::*;
use crate::builder::{Source, UNKNOWN};
use crate::ssa::{Base, Convention, Region, Routine, Terminator};
use cycloid_isa::Abi;

/// In bytes. A larger reference of an export is never held in registers.
const LARGEST_HELD: u64 = 256;

pub(super) struct Attempt {
    /// Of no use unless the other two are empty.
    pub routine: Routine,
    pub to_memory: Vec<Declaration>,
    pub missing: Vec<ContextId>,
}

impl<'a, 'u> Lowering<'a, 'u> {
    /// Lowers an export if `scope` is the first, and otherwise an internal routine.
    pub(super) fn attempt(
        unit: &'u mut Unit<'a>,
        in_memory: &'u FxHashSet<Declaration>,
        context: ContextId,
        scope: ScopeId,
        symbol: String,
    ) -> Step<Attempt> {
        let mut builder = Builder::new(symbol, Convention::Internal, unit.cpu, unit.plain);
        let function = unit.program.function(unit.contexts[context].function);
        (builder.span, builder.routine.span) = (function.span, function.span);
        builder.start_block(&[]);
        let mut this = Self {
            unit,
            in_memory,
            builder,
            scope,
            cells: Vec::new(),
            state: Vec::new(),
            reachable: true,
            frames: Vec::new(),
            arms: Vec::new(),
            targets: Vec::new(),
            loop_depth: 0,
            prefer_vectors: false,
            steps: 0,
            wishes: Vec::new(),
            missing: Vec::new(),
            homes: Vec::new(),
            slots: FxHashMap::default(),
            scratch: FxHashMap::default(),
            named_scopes: FxHashSet::default(),
            reread: FxHashSet::default(),
            unrolled: FxHashMap::default(),
            carriers: FxHashMap::default(),
        };
        let results =
            if scope == ScopeId(0) { this.export(context)? } else { this.internal(context)? };
        this.builder.terminate(Terminator::Return(results));
        let mut routine = this.builder.routine;
        let function = this.unit.program.function(this.unit.contexts[context].function);
        // Without an interface, a frame is known to be clean only if every path has cleared it.
        let is_apart = function.inline == cycloid_ir::Inline::Never
            && routine.interface.is_some()
            && routine.can_wipe(Abi::of(this.unit.target()));
        routine.wipes = function.wipes && (scope == ScopeId(0) || is_apart);
        this.homes.iter().for_each(|(slot, name)| routine.slots[slot.index()].holds.push(*name));
        let to_memory = this.wishes.iter().filter_map(|wish| wish.otherwise_in_memory).collect();
        Ok(Attempt { routine, to_memory, missing: this.missing })
    }

    fn export(&mut self, context: ContextId) -> Step<Vec<Value>> {
        let id = self.unit.contexts[context].function;
        let function = self.unit.program.function(id);
        let (mut pairs, mut received) = (Vec::new(), Vec::new());
        for parameter in function.parameters() {
            let types = if parameter.role.is_reference() {
                vec![Type::POINTER]
            } else {
                self.c_types(parameter)?
            };
            pairs.extend((types.len() == 2).then(|| self.builder.routine.parameters().len()));
            received.push(self.receive(types));
        }
        self.builder.routine.convention = Convention::C { pairs };
        let references = self.enter_with(context, &received, None)?;
        let result = self.run_to_end()?;
        let results = match function.result.map(|id| function.variable(id)) {
            Some(variable) => {
                self.c_words(variable, &result, Abi::of(self.unit.target()).extends_results)?
            }
            None => Vec::new(),
        };
        let stores: Vec<_> =
            references.into_iter().flat_map(|(cell, to)| self.changes(cell, to)).collect();
        stores.into_iter().for_each(|(address, value)| self.builder.store(address, value));
        Ok(results)
    }

    fn internal(&mut self, context: ContextId) -> Step<Vec<Value>> {
        let function = self.unit.program.function(self.unit.contexts[context].function);
        let signature = Signature::of(function, &self.builder).expect("its caller found one");
        let id = self.unit.contexts[context].function;
        self.builder.routine.interface =
            (!self.unit.plain).then(|| signature.interface(id, self.unit.cpu, self.scope));
        let mut received = Vec::new();
        for (parameter, passing) in function.parameters().iter().zip(&signature.parameters) {
            received.push(match passing {
                Passing::Registers(layout) => self.receive(layout.iter().map(|(_, ty)| *ty)),
                Passing::Pointer if parameter.role.is_reference() => self.receive([Type::POINTER]),
                Passing::Pointer => {
                    let position = self.builder.routine.parameters().len();
                    let base = Base::Pointer(self.builder.parameter(Type::POINTER, UNKNOWN));
                    let size = parameter.ty.size().unwrap_or(0);
                    self.builder.routine.fixed_sizes.push((position, size));
                    Bits::memory(Address::new(base, Region::ReadOnly), size as u32 * 8)
                }
            });
        }
        let pointer = matches!(signature.result, Passing::Pointer)
            .then(|| self.builder.parameter(Type::POINTER, UNKNOWN));
        self.enter_with(context, &received, Some(&signature))?;
        let result = self.run_to_end()?;
        if let Passing::Registers(layout) = &signature.result {
            return Ok(self.builder.gather_all(&result, layout));
        }
        if let Some(pointer) = pointer {
            let to =
                Address::new(Base::Pointer(pointer), Region::Lent(function.parameter_count as u32));
            self.write_memory(to, Stream::Bits(result), None);
        }
        Ok(Vec::new())
    }

    fn receive(&mut self, types: impl IntoIterator<Item = Type>) -> Bits {
        let values: Vec<_> =
            types.into_iter().map(|ty| self.builder.parameter(ty, UNKNOWN)).collect();
        let bits = self.builder.join(&values);
        bits.resized(bits.width().next_multiple_of(8))
    }

    /// Starts the routine's own call. Gives the references that it holds in registers.
    fn enter_with(
        &mut self,
        context: ContextId,
        received: &[Bits],
        internal: Option<&Signature>,
    ) -> Step<Vec<(CellId, Address)>> {
        let function_id = self.unit.contexts[context].function;
        let function = self.unit.program.function(function_id);
        let parameters = || (0..).map(VariableId).zip(received).enumerate();
        let (mut cells, mut held) = (vec![None; received.len()], Vec::new());
        let is_pointed_to = |index: usize| {
            function.parameters()[index].role.is_reference()
                && internal
                    .is_none_or(|signature| matches!(signature.parameters[index], Passing::Pointer))
        };
        for (index, (id, bits)) in parameters().filter(|(index, _)| is_pointed_to(*index)) {
            let (pointer, variable) = (self.builder.gather(bits), function.variable(id));
            let address = Address::new(Base::Pointer(pointer), region(function, id));
            let position =
                self.builder.routine.parameters().iter().position(|value| *value == pointer);
            self.builder.routine.fixed_sizes.extend(position.zip(variable.ty.size()));
            let alone = !function.in_place.iter().any(|(a, b)| *a == id || *b == id);
            let holds =
                internal.is_none() && !self.unit.plain && alone && variable.role.is_mutable();
            let size = variable.ty.size().filter(|size| (1..=LARGEST_HELD).contains(size));
            let size = size.filter(|_| holds && !self.belongs_in_memory((function_id, id)));
            let cell = self.new_cell(function_id, id, size.is_none().then_some(address));
            if let Some(size) = size {
                // Loading can wait, since nothing is written there until the routine ends.
                self.state[cell.0] = Rc::new(Bits::memory(address, size as u32 * 8));
                held.push((cell, address));
            }
            cells[index] = Some(cell);
        }
        self.enter(context);
        for (index, (id, bits)) in parameters() {
            match (cells[index], bits.only_piece().map(|piece| &piece.source)) {
                (Some(cell), _) => self.bind(id, cell),
                (None, Some(Source::Memory(copy))) if self.belongs_in_memory((function_id, id)) => {
                    let cell = self.new_cell(function_id, id, Some(*copy));
                    self.bind(id, cell);
                }
                (None, _) => {
                    let cell = self.make(id)?;
                    self.initialise(cell, bits.clone());
                }
            }
        }
        Ok(held)
    }

    fn run_to_end(&mut self) -> Step<Bits> {
        let result = self.run_body()?;
        if self.reachable {
            return Ok(result);
        }
        let message = format!("`{}` never returns", self.function().name);
        Err(Diagnostic::new(message)
            .label(self.function().span, "every path through it loops for ever"))
    }

    /// What must be written back of a reference that was held in registers, and where.
    fn changes(&mut self, cell: CellId, to: Address) -> Vec<(Address, Value)> {
        let (Cell { function, name, variable, .. }, now) =
            (&self.cells[cell.0], self.state[cell.0].clone());
        if !self.reread.contains(&cell) {
            let otherwise_in_memory = Some((*function, name.variable));
            self.wishes.push(Wish { origins: UNKNOWN, otherwise_in_memory });
        }
        let before = Bits::memory(to, now.width());
        let changed = self.builder.differences(&variable.ty, &[&now, &before]);
        let addresses = changed.iter().map(|(at, _)| to.plus(at / 8));
        addresses.zip(self.builder.gather_all(&now, &changed)).collect()
    }
}

/// Parameters that may overlap, even by way of others, share the region of the first.
fn region(function: &ir::Function, id: VariableId) -> Region {
    let mut group = vec![id];
    let outside = |group: &[VariableId]| {
        let crosses = |(a, b): &&(VariableId, VariableId)| group.contains(a) != group.contains(b);
        function.in_place.iter().find(crosses).map(|(a, b)| if group.contains(a) { *b } else { *a })
    };
    while let Some(other) = outside(&group) {
        group.push(other);
    }
    let is_written = group.iter().any(|id| function.variable(*id).role.is_mutable());
    let first = group.iter().min().unwrap_or(&id);
    if is_written { Region::Lent(first.0) } else { Region::ReadOnly }
}
