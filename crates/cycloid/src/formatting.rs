//! `cycloid fmt`, on files, folders and standard input.

use crate::{Error, files};
use cycloid_ir::{Diagnostic, SourceFile, Span};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// The name that stands for standard input.
const INPUT: &str = "-";

#[derive(Default)]
pub struct Formatted {
    /// The files that were rewritten.
    pub changed: Vec<String>,
    /// The layout of standard input.
    pub text: Option<String>,
}

/// Rewrites the files that are not in the layout, or else refuses them. If any is refused, none
/// is written.
pub fn format(paths: &[PathBuf], only_checks: bool) -> Result<Formatted, Error> {
    let mut sources = Vec::new();
    for path in paths {
        find(path, &mut sources).map_err(|error| files::unreadable(path, &error))?;
    }
    let (mut files, mut diagnostics, mut layouts) = (Vec::new(), Vec::new(), Vec::new());
    for (file, path) in (0..).zip(sources) {
        let is_input = path == Path::new(INPUT);
        let text = match is_input {
            true => files::text_from(io::stdin()).map_err(|x| files::unreadable(&path, &x))?,
            false => files::read_text(&path)?,
        };
        match cycloid_format::format(&text) {
            Ok(layout) if layout != text && only_checks => {
                diagnostics.push(difference(file, &text, &layout))
            }
            Ok(layout) if layout != text || (is_input && !only_checks) => {
                layouts.push((path.clone(), layout))
            }
            Ok(_) => {}
            Err(mut error) => {
                error.labels.iter_mut().for_each(|(span, _)| span.file = file);
                if error.labels.is_empty() {
                    error.labels.push((Span { file, start: 0, end: 0 }, String::new()));
                }
                diagnostics.push(*error);
            }
        }
        files.push(SourceFile { path: path.display().to_string(), text });
    }
    if !diagnostics.is_empty() {
        return Err(Error::Refused { files, diagnostics });
    }
    let mut formatted = Formatted::default();
    for (path, layout) in layouts {
        if path == Path::new(INPUT) {
            formatted.text = Some(layout);
        } else {
            let real = writable(&path).map_err(|error| files::unwritable(&path, &error))?;
            files::write(&real, layout.into_bytes())?;
            formatted.changed.push(path.display().to_string());
        }
    }
    Ok(formatted)
}

/// A file, or the sources in a folder at any depth. Links in a folder are not followed.
fn find(path: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    if !path.is_dir() {
        found.push(path.into());
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (path, kind) = (entry.path(), entry.file_type()?);
        if kind.is_dir() || (kind.is_file() && path.extension() == Some("cyc".as_ref())) {
            find(&path, found)?;
        }
    }
    Ok(())
}

fn difference(file: u32, text: &str, layout: &str) -> Diagnostic {
    let same = text.bytes().zip(layout.bytes()).take_while(|(a, b)| a == b).count() as u32;
    Diagnostic::new("this file is not in the standard layout")
        .label(Span { file, start: same, end: same }, "it first differs here")
        .help("`cycloid fmt` rewrites it")
}

/// The file itself, so that symbolic links to it are kept.
fn writable(path: &Path) -> io::Result<PathBuf> {
    match fs::metadata(path)?.permissions().readonly() {
        true => Err(io::Error::other("it is read-only")),
        false => path.canonicalize(),
    }
}
