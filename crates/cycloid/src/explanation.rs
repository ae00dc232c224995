//! What `build --explain` prints.

use crate::render;
use cycloid_fields::{Account, Choice};
use cycloid_ir::Program;
use serde::Serialize;
use std::fmt;

#[derive(Debug, Default, Serialize)]
pub struct Explanation(Vec<Field>);

#[derive(Debug, Serialize)]
struct Field {
    field: String,
    representation: String,
    formulas: Vec<Formula>,
}

#[derive(Debug, Serialize)]
struct Formula {
    /// `file:line`.
    at: String,
    #[serde(flatten)]
    account: Account,
}

impl Explanation {
    pub fn new(program: &Program, choices: Vec<Choice>) -> Self {
        let formula =
            |(span, account)| Formula { at: render::line_of(&program.files, span), account };
        let field = |Choice { field, representation, formulas }| Field {
            field: field.to_string(),
            representation,
            formulas: formulas.into_iter().map(formula).collect(),
        };
        Explanation(choices.into_iter().map(field).collect())
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return writeln!(f, "No field arithmetic is compiled.\n");
        }
        for Field { field, representation, formulas } in &self.0 {
            writeln!(f, "{field}: {representation}")?;
            for Formula { at, account } in formulas.iter().filter(|x| !x.account.steps.is_empty()) {
                let Account { multiplications, squarings, additions, reductions, .. } = account;
                writeln!(
                    f,
                    "  {at}: multiplications {multiplications}, squarings {squarings}, \
                     by constants {}, additions {additions}, reductions {reductions}",
                    account.constant_multiplications
                )?;
                account.steps.iter().try_for_each(|step| writeln!(f, "    {step}"))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
