//! What may cross between Cycloid and C, in an export or an `extern fn`.

use crate::failure::{Res, error, refuse};
use crate::syntax::ast::{self, Item};
use crate::types::Ty;
use crate::world::Instance;
use cycloid_ir::*;

pub fn check_export(instance: &Instance, span: Span) -> Res<()> {
    let name = &instance.name;
    if let [(cause, why), calls @ ..] = &instance.ghostly[..] {
        let failure = error(format!("`{name}` cannot be compiled"), *cause, why)
            .note("`int`, `forall` and `spec fn` are for constants, contracts and tests only");
        return calls.iter().fold(failure, |failure, (at, text)| failure.label(*at, text)).fail();
    }
    let refusal = match instance.kind {
        FunctionKind::Code => None,
        FunctionKind::Extern => Some("is defined elsewhere"),
        _ => Some("is for proofs only"),
    };
    if let Some(why) = refusal {
        return refuse(format!("`{name}` {why}, and cannot be exported"), span);
    }
    check_signature(instance, span)?;
    // An export may be for one architecture alone: the compiler refuses it for the other.
    let Some(need) = instance.needs.iter().find(|need| need.on.admits(need.features)) else {
        return Ok(());
    };
    let features = need.features.names().join(" + ");
    error(format!("this instruction needs `{features}`"), need.instruction, "")
        .label(span, "this reaches it on CPUs that may lack that")
        .help(format!("use it only under `variant {name} for {features} {{ … }}`"))
        .fail()
}

fn check_signature(instance: &Instance, span: Span) -> Res<()> {
    let is_extern = instance.kind == FunctionKind::Extern;
    let what = if is_extern { "an `extern fn`" } else { "an export" };
    let is_scalar = |ty: &Ty| ty.bare().is_word() || *ty.bare() == Ty::Bool;
    for parameter in &instance.parameters {
        if !is_scalar(&parameter.ty) && !parameter.role.is_reference() {
            return error(format!("{what} takes only scalars by value"), parameter.span, "")
                .help(format!("take a reference: `&{}`", parameter.ty))
                .fail();
        }
        if is_extern && parameter.role == Role::Scratch && parameter.ty.has_elements() {
            return error(
                "the scratch space of an `extern fn` cannot hold elements",
                parameter.span,
                "",
            )
            .note("it is left with arbitrary bytes")
            .help("lend words instead")
            .fail();
        }
        if let Some(field) = free_layout_in(&parameter.ty.lower(), is_extern) {
            let cannot_pin = field.ring.binary || field.lanes.is_some();
            let pin = if cannot_pin { "" } else { ", or pin it, as in `GF(p, canonical)`" };
            let hide = if is_extern { "" } else { ", or keep it in an `opaque struct`" };
            let label = "the compiler chooses its layout";
            return error(format!("C cannot see `{field}`"), parameter.span, label)
                .help(format!("pass bytes{hide}{pin}"))
                .fail();
        }
    }
    if !is_scalar(&instance.result) && !instance.result.bare().is_unit() {
        return error(format!("{what} returns a scalar or nothing"), span, "")
            .help(format!("add a parameter `out: &mut {}`", instance.result))
            .fail();
    }
    Ok(())
}

/// A type of elements in this one whose layout is not pinned.
fn free_layout_in(ty: &Type, even_if_opaque: bool) -> Option<&FieldType> {
    match ty.bare() {
        Type::Field(field) if field.layout == FieldLayout::Free || field.lanes.is_some() => {
            Some(field)
        }
        Type::Array { element, .. } => free_layout_in(element, even_if_opaque),
        Type::Struct(layout) if even_if_opaque || !layout.opaque => {
            layout.fields.iter().find_map(|field| free_layout_in(&field.ty, even_if_opaque))
        }
        _ => None,
    }
}

/// `None` unless it is an `extern fn`.
pub fn linkage_of(
    item: &Item,
    source: &ast::Function,
    instance: &Instance,
) -> Res<Option<Linkage>> {
    if instance.kind != FunctionKind::Extern {
        return Ok(None);
    }
    if !item.generic_parameters().is_empty() {
        return refuse(
            "an `extern fn` cannot be generic, or have `const` parameters",
            item.name.span,
        );
    }
    check_signature(instance, item.name.span)?;
    let ast::Name { text, span } = source.attributes.link_name.as_ref().unwrap_or(&item.name);
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_';
    if !text.starts_with(is_letter) || !text.chars().all(|c| is_letter(c) || c.is_ascii_digit()) {
        return error("this is not a C symbol", *span, "expected ASCII letters, digits and `_`")
            .fail();
    }
    Ok(Some(Linkage {
        symbol: text.clone(),
        constant_time: source.attributes.has("constant_time"),
    }))
}
