//! Compares a program's SSA with the interpreter on random inputs.

use crate::evaluator::Evaluator;
use cycloid_compiler::ssa::{Constant, Module, RoutineId};
use cycloid_ir::interp::{Input, Interpreter, Outcome, Output};
use cycloid_ir::{Function, FunctionId, Program, Type};
use fastrand::Rng;

/// Panics unless every variant of every export agrees on `rounds` inputs that it admits.
pub fn agrees(program: &Program, module: &Module, rounds: usize) {
    let mut rng = Rng::with_seed(1);
    for export in &module.exports {
        let function = program.function(export.function);
        for variant in &export.variants {
            let routine = &module.routines[variant.routine.index()];
            let mut interpreter = Interpreter::new(program, routine.cpu);
            for _ in 0..rounds {
                interpreter.contracts = true;
                let inputs = (0..10_000)
                    .find_map(|_| inputs(&mut interpreter, function, export.function, &mut rng));
                let inputs = inputs.expect("some input is admitted");
                interpreter.contracts = false;
                let expected =
                    interpreter.call(export.function, inputs.clone()).expect("the source runs");
                let found = run(module, variant.routine, function, &inputs);
                assert_eq!(found, expected, "{} on {inputs:?}\n{module}", routine.symbol);
            }
        }
    }
}

fn inputs(
    interpreter: &mut Interpreter,
    function: &Function,
    id: FunctionId,
    rng: &mut Rng,
) -> Option<Vec<Input>> {
    let by_value = function.parameters().iter().map(|parameter| match parameter.ty.bare() {
        Type::Usize => {
            let most = [4, 20, 70, 1200][rng.usize(..4)];
            Input::Bytes(rng.u64(..most).to_le_bytes().to_vec())
        }
        Type::Bool => Input::Bytes(vec![rng.bool().into()]),
        ty => Input::Bytes(bytes(ty.size().unwrap_or(0), rng)),
    });
    let mut inputs: Vec<Input> = by_value.collect();
    for (index, size) in interpreter.parameter_sizes(id, &inputs)?.into_iter().enumerate() {
        if function.variables[index].role.is_reference() {
            inputs[index] = Input::Bytes(bytes(size, rng));
        }
    }
    if let Some((first, second)) = rng.choice(&function.in_place).filter(|_| rng.bool()) {
        inputs[second.0 as usize] = Input::SameAs(first.0 as usize);
    }
    interpreter.admits(id, &inputs).then_some(inputs)
}

fn bytes(count: u64, rng: &mut Rng) -> Vec<u8> {
    let style = rng.u8(..7);
    let byte = |index: u64| match style {
        0 => [0, 0x7f, 0x80, 0xff, 0xff][rng.usize(..5)],
        1 => rng.u8(..4),
        // Small lengths, such as a struct's invariant may ask for.
        2 => rng.u8(..64) * u8::from(index.is_multiple_of(8)),
        _ => rng.u8(..),
    };
    (0..count).map(byte).collect()
}

fn run(module: &Module, routine: RoutineId, function: &Function, inputs: &[Input]) -> Outcome {
    let mut evaluator = Evaluator::new(module);
    let own =
        |input: &Input| if let Input::Bytes(bytes) = input { bytes.clone() } else { Vec::new() };
    let objects: Vec<u64> = inputs.iter().map(|input| evaluator.allocate(own(input))).collect();
    let pointer = |index: usize| {
        let owner = if let Input::SameAs(owner) = inputs[index] { owner } else { index };
        function.variables[index].role.is_reference().then_some(objects[owner])
    };
    let arguments = (0..inputs.len()).flat_map(|index| match pointer(index) {
        Some(pointer) => vec![Constant::from_word(pointer)],
        None => own(&inputs[index]).chunks(8).map(Constant::from_bytes).collect(),
    });
    let results = evaluator.call(routine, arguments.collect());
    let result = function.result.map(|id| {
        let bytes = results.iter().flat_map(|word| word.word().to_le_bytes());
        Output::Bytes(bytes.take(function.variable(id).ty.size().unwrap_or(0) as usize).collect())
    });
    let references = (0..inputs.len())
        .map(|index| pointer(index).map_or(Vec::new(), |at| evaluator.bytes(at).to_vec()));
    Outcome { references: references.collect(), result }
}
