//! The C header. It is trusted: a caller that keeps to it meets what the proofs assume.

mod names;
mod types;

use crate::{Report, Row};
use cycloid_ir::*;
use names::{CPP_RESERVED, Names, is_listed};
use std::collections::BTreeSet;
use types::Types;

/// The header for a file called `name`, whose symbols begin with `prefix`, and whose object has
/// had this verdict.
pub fn header(program: &Program, name: &str, prefix: &str, proved: &Report) -> String {
    let symbols: Vec<_> =
        program.exports.iter().map(|(name, _)| format!("{prefix}{name}")).collect();
    let mut types = Types::new(prefix, Names::avoiding(&symbols));
    let functions = || program.exports.iter().map(|(_, id)| program.function(*id));
    // Structs take their names first, so that no parameter hides one.
    functions().flat_map(Function::parameters).for_each(|parameter| types.define(&parameter.ty));
    let prototypes: String = (functions().zip(&symbols))
        .map(|(function, symbol)| {
            let rows = Vec::from_iter(proved.rows.iter().filter(|row| row.name == *symbol));
            comment(&[description(program, function), describe_code(&rows)].concat())
                + &prototype(&mut types, function, symbol, proved.target.system())
        })
        .collect();
    let title = format!("{name}.h: made by Cycloid from {name}.cyc, for {}.", proved.target);
    let title = comment(&[title + " Do not edit."]);
    let guard = names::guard(&format!("{prefix}{name}"));
    let structs = types.definitions();
    format!(
        "{title}#ifndef {guard}\n#define {guard}\n\n\
         #include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\n\
         {structs}#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n\
         {prototypes}#ifdef __cplusplus\n}}\n#endif\n\n#endif\n"
    )
}

fn prototype(types: &mut Types, function: &Function, symbol: &str, system: System) -> String {
    let mut names = types.names.clone();
    let parameters = function.parameters().iter().map(|parameter| {
        let name = names.fresh(&parameter.name);
        match parameter.role {
            Role::Value | Role::ImpliedLength => types.declare(&parameter.ty, &name),
            Role::Shared => format!("const {}", types.declare_reference(&parameter.ty, &name)),
            _ => types.declare_reference(&parameter.ty, &name),
        }
    });
    let list = parameters.collect::<Vec<_>>().join(", ");
    let list = if list.is_empty() { "void" } else { &list };
    let other = types.names.fresh(symbol);
    let declare = |name: &str| match function.result {
        Some(result) => types.declare(&function.variable(result).ty, &format!("{name}({list})")),
        None => format!("void {name}({list})"),
    };
    // A symbol that the language reserves is declared under another name.
    let (plain, aliased) = (declare(symbol), declare(&other));
    let renamed = match system {
        System::Linux => format!("{aliased} __asm__(\"{symbol}\");"),
        System::MacOs => format!("{aliased} __asm__(\"_{symbol}\");"),
        System::Windows => format!(
            "#ifdef _MSC_VER\n#pragma comment(linker, \"/alternatename:{other}={symbol}\")\n\
             {aliased};\n#else\n{aliased} __asm__(\"{symbol}\");\n#endif"
        ),
    };
    if is_listed(CPP_RESERVED, symbol) {
        format!("#ifdef __cplusplus\n{renamed}\n#else\n{plain};\n#endif\n\n")
    } else if names::is_reserved(symbol) {
        format!("{renamed}\n\n")
    } else {
        format!("{plain};\n\n")
    }
}

/// The documentation, then all that a caller must see to and may rely on.
fn description(program: &Program, function: &Function) -> Vec<String> {
    let mut lines = function.docs.clone();
    if !lines.is_empty() && function.parameter_count > 0 {
        lines.push(String::new());
    }
    lines.extend(function.parameters().iter().map(describe_parameter));
    let mut pinned = BTreeSet::new();
    function.parameters().iter().for_each(|parameter| find_pinned(&parameter.ty, &mut pinned));
    lines.extend(pinned.into_iter().flat_map(describe_layout));
    for (a, b) in &function.in_place {
        let (a, b) = (&function.variable(*a).name, &function.variable(*b).name);
        lines.push(format!("`{a}` may start at the same address as `{b}`."));
    }
    let references = || function.parameters().iter().filter(|p| p.role.is_reference());
    let otherwise = if function.in_place.is_empty() { "" } else { " otherwise" };
    for written in references().filter(|p| p.role.is_mutable() && references().count() > 1) {
        lines.push(format!("`{}` must not{otherwise} overlap another argument.", written.name));
    }
    if function.result.is_some_and(|result| function.variable(result).ty.is_public()) {
        lines.push("The result is public.".into());
    }
    let externs =
        Vec::from_iter(externs_called(program, function).into_iter().map(|x| format!("`{x}`")));
    if !externs.is_empty() {
        lines.push(format!("Calls {}, which the linker must find.", externs.join(", ")));
    }
    let text = |clause: &Computed| source_text(program, clause.value.span);
    lines.extend(function.requires.iter().map(|clause| format!("Requires: {}", text(clause))));
    lines.extend(function.ensures.iter().map(|clause| format!("Ensures: {}", text(clause))));
    lines
}

/// What the object's code for one export needs and leaves.
fn describe_code(rows: &[&Row]) -> Vec<String> {
    let Some(most) = rows.iter().map(|row| row.stack_bytes).max() else { return Vec::new() };
    let mut lines = vec![format!("Uses at most {most} bytes of stack.")];
    if rows.iter().any(|row| row.calls_out) {
        lines.push("That stack bound leaves out the code that it calls elsewhere.".into());
    }
    lines.push(match rows.iter().all(|row| row.wipes) {
        true => "Leaves no secret in dead stack or scratch registers.".into(),
        false => "Does not wipe dead stack or scratch registers.".into(),
    });
    for Row { name, symbol, cpu, .. } in rows {
        if symbol != name {
            lines.push(format!("Its variant for {cpu} has the symbol `{symbol}`."));
        } else if !Architecture::of(*cpu).baseline().contains(*cpu) {
            lines.push(format!("Runs only on a CPU with {cpu}."));
        }
    }
    lines
}

fn externs_called<'a>(program: &'a Program, function: &Function) -> BTreeSet<&'a str> {
    let (mut reached, mut symbols) = (callees(function), BTreeSet::new());
    while let Some(callee) = reached.pop_last().map(|id| program.function(id)) {
        match &callee.linkage {
            Some(linkage) => drop(symbols.insert(linkage.symbol.as_str())),
            None if callee.calls_out => reached.extend(callees(callee)),
            None => {}
        }
    }
    symbols
}

fn describe_parameter(parameter: &Variable) -> String {
    let ty = parameter.ty.bare();
    let role = match parameter.role {
        Role::Value | Role::Ghost => "",
        Role::ImpliedLength => ", the number of elements before it",
        Role::Shared => ", read",
        Role::Mutable => ", read and written",
        Role::Output => ", written; need not be initialised",
        Role::Scratch => ", scratch space",
    };
    let secrecy = if parameter.ty.is_public() { "public" } else { "secret" };
    format!("{}: {secrecy} {ty}{role}", parameter.name)
}

fn find_pinned<'a>(ty: &'a Type, found: &mut BTreeSet<&'a FieldType>) {
    match ty.bare() {
        Type::Field(field) if field.layout != FieldLayout::Free => drop(found.insert(field)),
        Type::Array { element, .. } => find_pinned(element, found),
        Type::Struct(layout) if !layout.opaque => {
            layout.fields.iter().for_each(|field| find_pinned(&field.ty, found))
        }
        _ => {}
    }
}

fn describe_layout(field: &FieldType) -> [String; 2] {
    let limbs = field.limbs();
    let stored = match field.layout {
        FieldLayout::Montgomery => format!("x * 2^{}", 64 * limbs),
        _ => "x".into(),
    };
    [
        format!("An element x of {field} is stored as"),
        format!(
            "  {stored}, in uint64_t[{limbs}], lowest first. Inputs must be fully reduced; so is what is written."
        ),
    ]
}

fn source_text(program: &Program, span: Span) -> String {
    let text = &program.files[span.file as usize].text[span.start as usize..span.end as usize];
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A comment that no text can end, nest or continue.
fn comment(lines: &[String]) -> String {
    let safe = |line: &String| {
        let mut text = String::new();
        for c in line.chars() {
            if matches!(
                (text.chars().last(), c),
                (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
            ) {
                text.push(' ');
            }
            let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            text.push(if c.is_control() || reorders { ' ' } else { c });
        }
        text
    };
    match lines {
        [] => String::new(),
        [line] => format!("/* {} */\n", safe(line).trim()),
        _ => {
            let row = |line| format!(" * {}", safe(line)).trim_end().to_owned() + "\n";
            format!("/*\n{} */\n", lines.iter().map(row).collect::<String>())
        }
    }
}
