//! Reading sources and objects, and writing files so that none is ever seen half written.

use crate::{Error, library};
use cycloid_front::{Invocation, Reader, Refusal};
use cycloid_ir::Program;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Far above any real source, object or proof, and keeps an endless stream from filling memory.
const LARGEST_FILE: u64 = 256 << 20;

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    File::open(path).and_then(read_bytes).map_err(|error| unreadable(path, &error))
}

pub fn read_text(path: &Path) -> Result<String, Error> {
    File::open(path).and_then(text_from).map_err(|error| unreadable(path, &error))
}

/// Elaborates a source file and the modules that it uses.
pub fn load(path: &Path) -> Result<Program, Error> {
    with_sources(path, |path, reader| Ok(cycloid_front::load(path, reader)?))
}

/// Like [`load`], and prepares a call of one function.
pub fn load_call(path: &Path, function: &str, arguments: &[String]) -> Result<Invocation, Error> {
    with_sources(path, |path, reader| {
        cycloid_front::load_call(path, reader, function, arguments).map_err(|refusal| {
            let Refusal { files, diagnostics } = refusal;
            let bad_call = |_| Error::BadCall { files, diagnostics };
            cycloid_front::load(path, reader).map_or_else(Error::from, bad_call)
        })
    })
}

/// `NAME`, for `NAME.cyc` or `std::NAME`.
pub fn name_of(path: &Path) -> String {
    match library::name_in(path) {
        Some(library::WHOLE) => "cycloid".into(),
        Some(name) => name.into(),
        None => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
    }
}

/// Writes all of a file or nothing.
pub fn write(path: &Path, bytes: Vec<u8>) -> Result<(), Error> {
    let name = path.file_name().ok_or_else(|| io::Error::other("it names no file"));
    let written = name.and_then(|name| replace(&folder_of(path), &[(name, bytes)]));
    written.map_err(|error| unwritable(path, &error))
}

/// Writes every file or, as far as the system allows, none.
pub fn write_all(directory: &Path, files: &[(String, Vec<u8>)]) -> Result<(), Error> {
    replace(directory, files).map_err(|error| unwritable(directory, &error))
}

/// Fails unless files can be made beside this one.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    tempfile::tempdir_in(folder_of(path)).map(drop).map_err(|error| unwritable(path, &error))
}

fn folder_of(path: &Path) -> PathBuf {
    Path::new(".").join(path.with_file_name(""))
}

/// Writes the files aside, and then renames them in order. Each keeps the permissions that it had.
fn replace(directory: &Path, files: &[(impl AsRef<Path>, Vec<u8>)]) -> io::Result<()> {
    let mut names = files.iter().map(|(name, _)| name.as_ref());
    if let Some(name) = names.find(|name| directory.join(name).is_dir()) {
        return Err(io::Error::other(format!("`{}` is a directory", name.display())));
    }
    fs::create_dir_all(directory)?;
    let (staging, mut moves) = (tempfile::tempdir_in(directory)?, Vec::new());
    for (index, (name, bytes)) in files.iter().enumerate() {
        let (staged, path) = (staging.path().join(index.to_string()), directory.join(name));
        fs::create_dir_all(folder_of(&path))?;
        let mut file = File::create(&staged)?;
        if let Ok(old) = fs::metadata(&path) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        moves.push((staged, path));
    }
    moves.into_iter().try_for_each(|(staged, path)| fs::rename(staged, path))
}

/// A main file that cannot be read is wrong usage; a missing module is a fault of the program.
fn with_sources<T>(
    path: &Path,
    elaborate: impl FnOnce(&str, Reader) -> Result<T, Error>,
) -> Result<T, Error> {
    let main = path.to_string_lossy();
    let text = read_source(path).map_err(|error| unreadable(path, &error))?;
    let reader = |wanted: &str| match wanted == main {
        true => Ok(text.clone()),
        false => read_source(Path::new(wanted)).map_err(|error| error.to_string()),
    };
    elaborate(&main, &reader)
}

fn read_source(path: &Path) -> io::Result<String> {
    if let Some(name) = library::name_in(path) {
        return library::source(name).map(String::from).map_err(io::Error::other);
    }
    text_from(File::open(path)?)
}

pub(crate) fn text_from(from: impl Read) -> io::Result<String> {
    String::from_utf8(read_bytes(from)?).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = before.split(|byte| *byte == b'\n').count();
        io::Error::other(format!("line {line} is not UTF-8 text; save the file as UTF-8"))
    })
}

fn read_bytes(from: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(io::Error::other(format!("it is larger than {} MiB", LARGEST_FILE >> 20)));
    }
    Ok(bytes)
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::Usage(format!("cannot write to `{}`: {error}", path.display()))
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::Usage(format!("cannot read `{}`: {error}", path.display()))
}
