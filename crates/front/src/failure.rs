//! Errors, and help in wording them.

use cycloid_ir::{Diagnostic, Span};

pub type Res<T> = Result<T, Failure>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub diagnostic: Box<Diagnostic>,
    /// Whether it only says that something is not inferred yet, so that any other error is better.
    pub is_pending: bool,
}

pub fn error(message: impl Into<String>, span: Span, label: impl Into<String>) -> Failure {
    Diagnostic::new(message).label(span, label).into()
}

/// An error that needs no label.
pub fn refuse<T>(message: impl Into<String>, span: Span) -> Res<T> {
    error(message, span, "").fail()
}

pub fn pending(span: Span) -> Failure {
    let failure = error("cannot infer this type", span, "its uses do not decide it")
        .help("name the type, as in `let x: u32x4 = …` or `from_le::<u64>(…)`");
    Failure { is_pending: true, ..failure }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic: Box::new(diagnostic), is_pending: false }
    }
}

impl Failure {
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.diagnostic.labels.push((span, text.into()));
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.diagnostic.notes.push(text.into());
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.diagnostic.help = Some(text.into());
        self
    }

    pub fn fail<T>(self) -> Res<T> {
        Err(self)
    }
}

/// Adds the known name that is nearest to the one written, if any is near.
pub fn suggest<'n>(failure: Failure, name: &str, known: impl Iterator<Item = &'n str>) -> Failure {
    let distance = |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
    let nearest = known.filter(|other| *other != name).map(|other| (distance(other), other)).min();
    match nearest {
        Some((distance, other)) if distance <= name.len() / 3 => {
            failure.help(format!("did you mean `{other}`?"))
        }
        _ => failure,
    }
}

/// `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
