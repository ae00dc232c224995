//! Terms as text, for messages and traces.

use crate::values::nearest;
use cycloid_kernel::{Op, Term, Terms};
use dashu_int::IBig;
use dashu_int::ops::BitTest;

/// No more operands of one term are shown.
const MAX_OPERANDS: usize = 12;
const MAX_DEPTH: usize = 16;

/// The term, as deep as fits in about `limit` bytes. What is left out is shown as `#` and a number.
pub fn show(terms: &Terms, term: Term, limit: usize) -> String {
    let mut best = String::new();
    for depth in 1..=MAX_DEPTH {
        let text = text(terms, term, depth);
        if depth > 1 && (text.len() > limit || text == best) {
            break;
        }
        best = text;
    }
    best
}

fn text(terms: &Terms, term: Term, depth: usize) -> String {
    let (operands, width) = (terms.operands(term), terms.width(term));
    if depth == 0 && !operands.is_empty() {
        return format!("#{}", term.index());
    }
    let inner = |term: Term| text(terms, term, depth.saturating_sub(1));
    let list = |separator: &str| {
        let shown = operands.iter().take(MAX_OPERANDS).map(|operand| inner(*operand));
        let rest = (operands.len() > MAX_OPERANDS).then(|| "…".to_string());
        shown.chain(rest).collect::<Vec<_>>().join(separator)
    };
    let infix = |operator: &str| format!("({})", list(&format!(" {operator} ")));
    match terms.op(term) {
        Op::Literal(value) if width == 1 => value.is_one().to_string(),
        Op::Literal(value) if value.bit_len() > 256 => format!("#{}", term.index()),
        Op::Literal(value) if width > 0 => format!("{}:{width}", number(value)),
        Op::Literal(value) => number(value),
        Op::Symbol(id) => format!("s{id}"),
        Op::Bound(level) => format!("v{level}"),
        Op::Slice { low } => format!("{}[{low}..{}]", inner(operands[0]), low + width),
        Op::Xor if operands.len() == 2 && operands[1] == Term::TRUE => {
            format!("!{}", text(terms, operands[0], depth))
        }
        Op::Join => format!("{{{}}}", list(", ")),
        Op::And => infix("&"),
        Op::Or => infix("|"),
        Op::Xor => infix("^"),
        Op::Product => infix("*"),
        Op::Quotient => infix("/"),
        Op::ShiftLeft => infix("<<"),
        Op::ShiftRight => infix(">>"),
        Op::Equal => infix("=="),
        Op::Below => infix("<"),
        Op::Power => infix("**"),
        Op::NonNegative => format!("({} >= 0)", inner(operands[0])),
        Op::Unsigned => format!("U({})", list("")),
        Op::Byte => format!("{}[{}]", inner(operands[0]), inner(operands[1])),
        Op::Sum => sum(terms, term, inner),
        Op::Forall { level, .. } => format!("(forall v{level}: {})", list("")),
        Op::Ring(op, _) => format!("{op:?}({})", list(", ")),
        Op::Witness => format!("witness{}", term.index()),
        Op::Apply(function) => match terms.definition(*function) {
            Some(definition) => format!("{}({})", definition.name, list(", ")),
            None => format!("f{function}({})", list(", ")),
        },
        op => format!("{}({})", format!("{op:?}").to_lowercase(), list(", ")),
    }
}

fn sum(terms: &Terms, term: Term, inner: impl Fn(Term) -> String) -> String {
    let signed =
        |literal: Term| nearest(terms.value(literal).unwrap_or(&IBig::ZERO), terms.sort(term));
    let operands = terms.operands(term);
    let multiples = operands[1..].chunks(2).take(MAX_OPERANDS).map(|pair| match signed(pair[0]) {
        factor if factor.is_one() => inner(pair[1]),
        factor if factor == IBig::NEG_ONE => format!("-{}", inner(pair[1])),
        factor => format!("{}*{}", number(&factor), inner(pair[1])),
    });
    let rest = (operands.len() / 2 > MAX_OPERANDS).then(|| "…".to_string());
    let constant = Some(signed(operands[0])).filter(|value| !value.is_zero());
    let parts: Vec<String> = multiples.chain(rest).chain(constant.as_ref().map(number)).collect();
    format!("({})", parts.join(" + ").replace("+ -", "- "))
}

fn number(value: &IBig) -> String {
    if value.bit_len() > 16 { format!("{value:#x}") } else { value.to_string() }
}
