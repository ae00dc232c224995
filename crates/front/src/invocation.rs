//! Evaluates a function's name and its arguments, given as text.

use crate::body::{Builder, Form, Scope, Value};
use crate::failure::{Res, counted, error, refuse};
use crate::make;
use crate::modules::{Modules, ROOT};
use crate::syntax::ast::{Expr, ExprKind};
use crate::types::Ty;
use crate::world::{Instance, World};
use cycloid_ir::interp::Input;
use cycloid_ir::{self as ir, FunctionId, SourceFile, Span};

/// For each of the core function's parameters, its argument's type and value, unless that is `_`.
pub type Given = Vec<Option<(ir::Type, Input)>>;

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

    pub fn evaluate<'a>(&'a self, world: &mut World<'a>) -> Res<(FunctionId, Given)> {
        let span = self.function.span;
        let ExprKind::Path(path) = &self.function.kind else {
            return refuse("expected the name of a function", span);
        };
        let scope = Scope { module: ROOT, names: Vec::new() };
        world.solve(&scope, span, |builder| {
            let (instance, arguments) = builder.instance_named(path, &self.arguments)?;
            Ok((instance.id, evaluate_arguments(builder, &instance, arguments, span)?))
        })
    }
}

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
            return Ok(Some((ty.lower(), Input::Bytes(Vec::new()))));
        };
        let bytes = ty.size().map(|size| Input::Bytes(make::to_bytes(&bits, size)));
        Ok(Some((ty.lower(), bytes.unwrap_or(Input::Int(bits)))))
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
