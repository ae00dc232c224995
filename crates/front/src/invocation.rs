//! Turns a function's name and its arguments, given as text, into inputs for the interpreter.

use crate::body::{Builder, Form, Scope, Value};
use crate::failure::{Res, counted, error};
use crate::modules::{Modules, ROOT};
use crate::syntax::ast::{Expr, ExprKind};
use crate::types::{Length, Ty};
use crate::world::{Instance, Parameter, World};
use crate::{inspect, make};
use cycloid_ir::interp::{Input, Interpreter};
use cycloid_ir::{self as ir, Features, FunctionId, SourceFile, Span, VariableId};

const MAX_ZEROS: u64 = 1 << 28;

pub struct Request {
    function: Expr,
    arguments: Vec<Expr>,
}

impl Request {
    pub fn parse(modules: &mut Modules, function: &str, arguments: &[String]) -> Res<Self> {
        let mut parse = |path: String, text: &str| {
            modules.files.push(SourceFile { path, text: text.into() });
            crate::syntax::parse_expression(modules.files.len() as u32 - 1, text)
        };
        let function = parse("<function>".into(), function)?;
        let numbered = arguments.iter().zip(1..);
        let arguments = numbered.map(|(text, number)| parse(format!("<argument {number}>"), text));
        Ok(Self { function, arguments: arguments.collect::<Res<_>>()? })
    }

    pub fn evaluate<'a>(&'a self, world: &mut World<'a>) -> Res<(FunctionId, Vec<Input>)> {
        let span = self.function.span;
        let ExprKind::Path(path) = &self.function.kind else {
            return error("expected the name of a function", span, "").fail();
        };
        let scope = Scope { module: ROOT, names: Vec::new() };
        let (instance, given) = world.solve(&scope, span, |builder| {
            let (instance, arguments) = builder.instance_named(path, &self.arguments)?;
            let given = evaluate_arguments(builder, &instance, arguments, span)?;
            Ok((instance, given))
        })?;
        let inputs = complete(&world.program, &instance, given, span)?;
        Ok((instance.id, inputs))
    }
}

/// For each of the core function's parameters, its type and its value if one is given.
type Given = Vec<Option<(Ty, Input)>>;

/// The length of a `&[T]` may be given after it, or left out.
fn evaluate_arguments<'a>(
    builder: &mut Builder<'_, 'a>,
    instance: &Instance,
    arguments: Vec<&'a Expr>,
    span: Span,
) -> Res<Given> {
    let count = instance.parameters.len();
    let slices = instance.parameters.iter().filter(|parameter| parameter.is_slice).count();
    let has_lengths = arguments.len() == count + slices;
    if !has_lengths && arguments.len() != count {
        let message = format!("`{}` takes {}", instance.name, counted(count, "argument"));
        return error(message, span, format!("called with {}", arguments.len())).fail();
    }
    let mut arguments = arguments.into_iter();
    let mut evaluate = |argument: Option<&'a Expr>, ty: &Ty| -> Res<_> {
        let argument = match argument {
            None | Some(Expr { kind: ExprKind::Wildcard, .. }) => return Ok(None),
            Some(Expr { kind: ExprKind::Borrow { of, .. }, .. }) => of,
            Some(other) => other,
        };
        let Value { ty, form, .. } = builder.constant(argument, &ty.expectation())?;
        let Form::Bits(ir::Expr { kind: ir::ExprKind::Literal(bits), .. }) = form else {
            return Ok(Some((ty, Input::Bytes(Vec::new()))));
        };
        let bytes = ty.size().map(|size| Input::Bytes(make::to_bytes(&bits, size)));
        Ok(Some((ty, bytes.unwrap_or(Input::Int(bits)))))
    };
    let mut given = Vec::new();
    for parameter in &instance.parameters {
        given.push(evaluate(arguments.next(), &parameter.ty)?);
        if parameter.is_slice {
            given.push(evaluate(has_lengths.then(|| arguments.next()).flatten(), &Ty::Usize)?);
        }
    }
    Ok(given)
}

fn complete(
    program: &ir::Program,
    instance: &Instance,
    mut given: Given,
    span: Span,
) -> Res<Vec<Input>> {
    for Parameter { variable, ty, .. } in &instance.parameters {
        if let Some((actual, _)) = given[variable.0 as usize].clone() {
            infer_lengths(ty, &actual, &mut given);
        }
    }
    let or_zero =
        |one: &Option<(Ty, Input)>| one.clone().map_or(Input::Int(0.into()), |(_, is)| is);
    let mut inputs: Vec<Input> = given.iter().map(or_zero).collect();
    let sizes = Interpreter::new(program, Features::NONE).parameter_sizes(instance.id, &inputs);
    let Some(sizes) = sizes.filter(|sizes| sizes.iter().all(|size| *size <= MAX_ZEROS)) else {
        return error("these arguments make an array's length negative or too large", span, "")
            .fail();
    };
    let parameters = program.function(instance.id).parameters();
    for (((input, given), size), parameter) in
        inputs.iter_mut().zip(given).zip(sizes).zip(parameters)
    {
        match (given, &*input) {
            (Some((ty, _)), Input::Bytes(bytes)) if bytes.len() as u64 != size => {
                let message = format!("the argument for `{}` has the wrong length", parameter.name);
                let label = format!("this needs {size} bytes, and is given a `{ty}`");
                return error(message, parameter.span, label).fail();
            }
            (None, _) if parameter.ty.size().is_some() || parameter.role.is_reference() => {
                *input = Input::Bytes(vec![0; size as usize]);
            }
            _ => {}
        }
    }
    Ok(inputs)
}

/// Where a length depends on one missing parameter, gives that the least value that reaches it.
fn infer_lengths(declared: &Ty, actual: &Ty, given: &mut Given) {
    let (Ty::Array(element, length), Ty::Array(inner, Length::Fixed(wanted))) =
        (declared.bare(), actual)
    else {
        return;
    };
    infer_lengths(element, inner, given);
    let Length::RunTime(count) = length else { return };
    let is_read = |index: &usize| inspect::reads(&count.value, &|id| id.0 as usize == *index);
    let missing: Vec<usize> =
        (0..given.len()).filter(|i| given[*i].is_none()).filter(is_read).collect();
    let [unknown] = missing[..] else { return };
    let span = count.value.span;
    let reaches = |guess: u64| {
        let length =
            inspect::substitute(&count.value, &|id: VariableId| match &given[id.0 as usize] {
                Some((_, Input::Bytes(bytes))) => Some(make::from_bytes(bytes, span)),
                _ => Some(make::word(guess, span)),
            });
        make::small_value(&length).is_some_and(|length| length >= *wanted)
    };
    let mut least = 0;
    for bit in (0..32).rev() {
        if !reaches(least + (1 << bit) - 1) {
            least += 1 << bit;
        }
    }
    given[unknown] = Some((Ty::Usize, Input::Int(least.into())));
}
