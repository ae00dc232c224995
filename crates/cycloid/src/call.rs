//! Fills in the arguments of `cycloid run` that are given as `_`.

use cycloid_front::{Given, Invocation, substitute};
use cycloid_ir::interp::{Input, Interpreter};
use cycloid_ir::{
    Diagnostic, Expr, ExprKind, Features, Length, Root, Type, Variable, VariableId, Width,
};
use dashu_int::{IBig, UBig};

const MOST_ZEROS: u64 = 1 << 28;

/// Lengths are what the other arguments imply, and all else that is missing is zeros.
pub fn inputs(invocation: &Invocation) -> Result<Vec<Input>, Diagnostic> {
    let Invocation { program, function, given } = invocation;
    let (parameters, mut known) = (program.function(*function).parameters(), given.clone());
    for (parameter, argument) in parameters.iter().zip(given) {
        if let Some((actual, _)) = argument {
            infer_lengths(parameters, &parameter.ty, actual, &mut known);
        }
    }
    let or_zero = |x: &Option<(Type, Input)>| x.clone().map_or(Input::Int(0.into()), |x| x.1);
    let mut inputs = Vec::from_iter(known.iter().map(or_zero));
    let sizes = Interpreter::new(program, Features::NONE).parameter_sizes(*function, &inputs);
    let Some(sizes) = sizes.filter(|sizes| sizes.iter().all(|size| *size <= MOST_ZEROS)) else {
        let message = "these arguments make an array's length negative or too large";
        return Err(Diagnostic::new(message).label(program.function(*function).span, ""));
    };
    for (index, (parameter, size)) in parameters.iter().zip(sizes).enumerate() {
        match &known[index] {
            Some((ty, Input::Bytes(bytes))) if bytes.len() as u64 != size => {
                let message = format!("the argument for `{}` has the wrong length", parameter.name);
                let label = format!("this needs {size} bytes, and is given a `{ty}`");
                return Err(Diagnostic::new(message).label(parameter.span, label));
            }
            None if parameter.ty.size().is_some() || parameter.role.is_reference() => {
                inputs[index] = Input::Bytes(vec![0; size as usize]);
            }
            _ => {}
        }
    }
    Ok(inputs)
}

/// Where a length depends on one missing parameter, gives that the least value that reaches it.
fn infer_lengths(parameters: &[Variable], declared: &Type, actual: &Type, known: &mut Given) {
    let (
        Type::Array { element, length },
        Type::Array { element: inner, length: Length::Fixed(wanted) },
    ) = (declared.bare(), actual)
    else {
        return;
    };
    infer_lengths(parameters, element, inner, known);
    let Length::RunTime { count, .. } = length else { return };
    let is_missing = |index: &usize| known[*index].is_none() && reads(count, *index);
    let [unknown] = Vec::from_iter((0..known.len()).filter(is_missing))[..] else { return };
    let reaches = |guess: u64| {
        let length = substitute(count, &|VariableId(index)| {
            let number: IBig = match &known[index as usize] {
                Some((_, Input::Bytes(bytes))) => UBig::from_le_bytes(bytes).into(),
                Some((_, Input::Int(number))) => number.clone(),
                _ => guess.into(),
            };
            let size = parameters[index as usize].ty.size();
            let width = size.map_or(Width::Int, |size| Width::Bits(8 * size.max(8) as u32));
            Some(Expr { kind: ExprKind::Literal(number), width, span: count.span })
        });
        matches!(length.kind, ExprKind::Literal(length) if length >= IBig::from(*wanted))
    };
    let mut least = 0;
    for bit in (0..32).rev() {
        if !reaches(least + (1 << bit) - 1) {
            least += 1 << bit;
        }
    }
    known[unknown] = Some((Type::Usize, Input::Int(least.into())));
}

fn reads(expr: &Expr, parameter: usize) -> bool {
    let root = Root::Variable(VariableId(parameter as u32));
    expr.any_part(&mut |part| matches!(&part.kind, ExprKind::Load(place) if place.root == root))
}
