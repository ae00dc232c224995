//! `cycloid run`: one call in the interpreter.

use crate::{Error, call, render};
use cycloid_compiler::secrecy::is_built_in;
use cycloid_front::Invocation;
use cycloid_ir::interp::{Assignment, Interpreter, Output, Reason, format_value};
use cycloid_ir::{Features, Program, Root, Type};

/// Gives each `&mut` parameter and the result, as a name and a value in source syntax.
/// `trace` is given one line for each assignment.
pub fn run(
    invocation: &Invocation,
    cpu: Features,
    trace: Option<&dyn Fn(&str)>,
) -> Result<Vec<(String, String)>, Error> {
    let Invocation { program, function, .. } = invocation;
    let bad_call = |why| Error::BadCall { files: program.files.clone(), diagnostics: vec![why] };
    let inputs = call::inputs(invocation).map_err(bad_call)?;
    let mut interpreter = Interpreter::new(program, cpu);
    if let Some(trace) = trace {
        interpreter.trace = Some(Box::new(move |assignment| {
            describe(program, assignment).iter().for_each(|line| trace(line));
        }));
    }
    let outcome = interpreter.call(*function, inputs).map_err(|stop| match &stop.reason {
        Reason::BadInput(why) => Error::Usage(why.clone()),
        _ => Error::refused(program, vec![stop.diagnostic(program)]),
    })?;
    let function = program.function(*function);
    let written = function.parameters().iter().zip(&outcome.references);
    let written = written
        .filter(|(parameter, _)| parameter.role.is_mutable())
        .map(|(parameter, bytes)| (parameter.name.clone(), format_value(&parameter.ty, bytes)));
    let result = function.result.zip(outcome.result.as_ref());
    let result =
        result.map(|(id, value)| ("result".into(), show(&function.variable(id).ty, value)));
    Ok(written.chain(result).collect())
}

fn show(ty: &Type, value: &Output) -> String {
    match value {
        Output::Bytes(bytes) => format_value(ty, bytes),
        Output::Int(number) => number.to_string(),
    }
}

/// Nothing for a temporary, or inside a built-in operation.
fn describe(program: &Program, assignment: &Assignment) -> Option<String> {
    let Assignment { place, offset, value, depth, .. } = assignment;
    let Root::Variable(id) = place.root else { return None };
    let function = program.function(assignment.function);
    let variable = function.variable(id);
    let name = if function.result == Some(id) { "result" } else { &variable.name };
    let length = match value {
        Output::Bytes(bytes) => bytes.len() as u64,
        Output::Int(_) => 0,
    };
    (!name.is_empty() && !is_built_in(program, place.span)).then(|| {
        let (at, indent) = (render::line_of(&program.files, place.span), "  ".repeat(*depth));
        let part = part_of(&variable.ty, *offset, length, &place.ty);
        format!("{at}: {indent}{name}{part} = {}", show(&place.ty, value))
    })
}

/// The indices and fields that lead to a `part` of `length` bytes at `offset`.
fn part_of(whole: &Type, offset: u64, length: u64, part: &Type) -> String {
    let is_list = matches!(part.bare(), Type::Array { .. });
    let same = |ty: &Type| ty.bare().to_string() == part.bare().to_string();
    match whole.bare() {
        _ if offset == 0 && same(whole) => String::new(),
        Type::Array { element, .. } | Type::Vector { lane: element, .. } => match element.size() {
            Some(size @ 1..) if length > size || is_list && length == size && !same(element) => {
                format!("[{}..{}]", offset / size, (offset + length) / size)
            }
            Some(size @ 1..) => {
                format!("[{}]{}", offset / size, part_of(element, offset % size, length, part))
            }
            _ => format!(" (at byte {offset})"),
        },
        Type::Struct(layout) => {
            let field = layout.fields.iter().rfind(|field| field.offset <= offset);
            field.map_or_else(String::new, |field| {
                format!(
                    ".{}{}",
                    field.name,
                    part_of(&field.ty, offset - field.offset, length, part)
                )
            })
        }
        _ => String::new(),
    }
}
