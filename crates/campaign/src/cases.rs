//! Random and edge inputs for a function, and what the interpreter makes of them.

use cycloid_ir::interp::{Input, Interpreter, Outcome};
use cycloid_ir::{Features, FunctionId, Program, Type};
use fastrand::Rng;

pub struct Case {
    pub inputs: Vec<Input>,
    pub expected: Outcome,
}

/// Those of `count` random cases that the function admits. No `usize` exceeds `longest`.
pub fn cases(
    program: &Program,
    function: FunctionId,
    cpu: Features,
    count: usize,
    longest: u64,
) -> Result<Vec<Case>, String> {
    let mut random = Rng::with_seed(0);
    let mut interpreter = Interpreter::new(program, cpu);
    let mut cases = Vec::new();
    for _ in 0..count {
        let inputs = inputs(&mut random, &mut interpreter, program, function, longest);
        if let Some(inputs) = inputs.filter(|inputs| interpreter.admits(function, inputs)) {
            interpreter.contracts = false;
            let expected = interpreter.call(function, inputs.clone());
            interpreter.contracts = true;
            let expected = expected.map_err(|stop| stop.diagnostic(program).message)?;
            cases.push(Case { inputs, expected });
        }
    }
    if cases.is_empty() { Err("no input is admitted".into()) } else { Ok(cases) }
}

fn inputs(
    random: &mut Rng,
    interpreter: &mut Interpreter,
    program: &Program,
    id: FunctionId,
    longest: u64,
) -> Option<Vec<Input>> {
    let function = program.function(id);
    let value = |ty: &Type| match ty.bare() {
        Type::Usize => length(random, longest).to_le_bytes().to_vec(),
        Type::Bool => vec![random.u8(..2)],
        other => bytes(random, other.size().unwrap_or(0) as usize),
    };
    let types = function.parameters().iter().map(|parameter| &parameter.ty);
    let mut inputs: Vec<Input> = types.map(value).map(Input::Bytes).collect();
    let sizes = interpreter.parameter_sizes(id, &inputs)?;
    // Buffers that are nearly or wholly alike reach the rare side of comparisons.
    let common = bytes(random, sizes.iter().copied().max().unwrap_or(0) as usize);
    for (index, parameter) in function.parameters().iter().enumerate() {
        if parameter.role.is_reference() {
            let size = sizes[index] as usize;
            let mut buffer =
                if random.bool() { common[..size].to_vec() } else { bytes(random, size) };
            if size > 0 && random.u32(..3) == 0 {
                buffer[random.usize(..size)] ^= 1 << random.u32(..8);
            }
            inputs[index] = Input::Bytes(buffer);
        }
    }
    if let Some((out, source)) = random.choice(&function.in_place).filter(|_| random.bool()) {
        inputs[source.0 as usize] = Input::SameAs(out.0 as usize);
    }
    Some(inputs)
}

fn length(random: &mut Rng, longest: u64) -> u64 {
    match random.u32(..4) {
        0 => random.u64(..3),
        1 => (1 << random.u32(..=longest.ilog2())) + random.u64(..3) - 1,
        _ => random.u64(..=longest),
    }
    .min(longest)
}

fn bytes(random: &mut Rng, size: usize) -> Vec<u8> {
    let mut bytes: Vec<u8> = (0..size).map(|_| random.u8(..)).collect();
    match random.u32(..6) {
        0 => bytes.fill(random.u8(..19).wrapping_sub(1)),
        1 | 2 => {
            for word in bytes.chunks_mut(1 << random.u32(..5)) {
                word.fill(if random.bool() { 0 } else { 0xff });
                word[0] ^= random.u8(..2) * random.u8(..4);
                word[word.len() - 1] ^= random.u8(..2) << 7;
            }
        }
        3 => bytes[random.usize(..=size)..].fill(random.u8(..18)),
        _ => {}
    }
    bytes
}
