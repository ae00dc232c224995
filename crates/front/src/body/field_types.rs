//! `GF(…)`, `Mod(…)` and `GF2(…)`.

use super::Builder;
use crate::failure::{Res, error, refuse};
use crate::syntax::ast;
use crate::types::Ty;
use cycloid_ir::{FieldLayout, FieldType, Span};
use cycloid_kernel::Ring;
use dashu_int::UBig;
use dashu_int::ops::BitTest;
use std::sync::Arc;

const MAX_MODULUS_BITS: usize = 1024;
const MAX_DEGREE: usize = 576;
/// What testing a modulus counts towards the limit on a program's size, for each of its bits.
const WORK_PER_BIT: u64 = 8;

impl<'a> Builder<'_, 'a> {
    pub(super) fn field_type(
        &mut self,
        name: &str,
        arguments: &'a [ast::Expr],
        span: Span,
    ) -> Res<Ty> {
        let (ring, layout) = match (name, arguments) {
            ("GF2", _) => (self.binary_ring(arguments, span)?, FieldLayout::Free),
            (_, [modulus]) => (self.odd_ring(modulus)?, FieldLayout::Free),
            (_, [modulus, layout]) => (self.odd_ring(modulus)?, pinned_layout(layout)?),
            _ => {
                let label = format!("as in `{name}(101)` or `{name}(101, montgomery)`");
                return error(format!("`{name}` takes a modulus, and maybe a layout"), span, label)
                    .fail();
            }
        };
        let is_field = name != "Mod";
        if is_field {
            self.check_is_field(&ring, span)?;
        }
        let (factor, radix) = self.world.factors.get(&ring).cloned().unwrap_or((UBig::ONE, 64));
        match FieldType::new(ring, is_field, layout, (&factor, radix)) {
            Some(field) => Ok(Ty::Element(Arc::new(field))),
            None => refuse("the factor chosen for this type has no inverse", span),
        }
    }

    fn odd_ring(&mut self, expr: &'a ast::Expr) -> Res<Ring> {
        let number = self.constant_integer(expr)?;
        if number.bit_len() > MAX_MODULUS_BITS {
            let label = format!("this has {}", number.bit_len());
            let message = format!("a modulus has at most {MAX_MODULUS_BITS} bits");
            return error(message, expr.span, label).fail();
        }
        match UBig::try_from(number.clone()) {
            Ok(modulus) if modulus.bit(0) && !modulus.is_one() => {
                Ok(Ring { binary: false, modulus })
            }
            _ => error("a modulus is odd, and at least 3", expr.span, format!("this is {number}"))
                .fail(),
        }
    }

    fn binary_ring(&mut self, exponents: &'a [ast::Expr], span: Span) -> Res<Ring> {
        let mut modulus = UBig::ZERO;
        for expr in exponents {
            match usize::try_from(self.constant_integer(expr)?) {
                Ok(exponent) if modulus.bit(exponent) => {
                    return refuse("this exponent is given twice", expr.span);
                }
                Ok(exponent @ ..=MAX_DEGREE) => modulus.set_bit(exponent),
                _ => {
                    let message = format!("an exponent of `GF2` is from 0 to {MAX_DEGREE}");
                    return refuse(message, expr.span);
                }
            }
        }
        if modulus.bit_len() <= 2 {
            return error(
                "`GF2` takes the exponents of a polynomial of degree 2 or more",
                span,
                "",
            )
            .help("for x^8 + x^4 + x^3 + x + 1, write `GF2(8, 4, 3, 1, 0)`")
            .fail();
        }
        Ok(Ring { binary: true, modulus })
    }

    fn check_is_field(&mut self, ring: &Ring, span: Span) -> Res<()> {
        if !self.world.fields.contains_key(ring) {
            self.world.spend(WORK_PER_BIT * u64::from(ring.bits()), span)?;
            self.world.fields.insert(ring.clone(), crate::moduli::is_field(ring));
        }
        match (self.world.fields[ring], ring.binary) {
            (true, _) => Ok(()),
            (false, true) => error("this polynomial is not irreducible", span, "")
                .note("list every exponent, the degree and 0 included")
                .fail(),
            (false, false) => error("this modulus is not prime", span, "")
                .help("`Mod(…)` takes any odd modulus")
                .fail(),
        }
    }
}

fn pinned_layout(expr: &ast::Expr) -> Res<FieldLayout> {
    match expr.as_name() {
        Some("canonical") => Ok(FieldLayout::Canonical),
        Some("montgomery") => Ok(FieldLayout::Montgomery),
        _ => error("unknown layout", expr.span, "expected `canonical` or `montgomery`").fail(),
    }
}
