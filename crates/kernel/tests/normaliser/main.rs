//! The normaliser and the blasting of terms, against a plain evaluator.

mod blasting;
mod forms;
mod generate;
mod plain;
mod soundness;
