//! What `cycloid fmt` does with files. The layout has its own tests, in its crate.

use crate::support::Scratch;
use serde_json::json;

const MESSY: &str = "\u{feff}fn f( )->u8{1}// é\r\n";
const TIDY: &str = "fn f() -> u8 {\n    1\n} // é\n";

#[test]
fn files_in_folders_are_checked_and_rewritten() {
    let scratch = Scratch::with_source(TIDY);
    scratch.write("a/b.cyc", MESSY);
    scratch.write("a/notes.txt", MESSY);
    scratch.command("fmt --check .").fails(1, "b.cyc:1:1");
    assert_eq!(scratch.read("a/b.cyc"), MESSY.as_bytes());
    assert_eq!(scratch.command("fmt a main.cyc --json").json()["changed"], json!(["a/b.cyc"]));
    assert_eq!(
        [scratch.read("a/b.cyc"), scratch.read("a/notes.txt")],
        [TIDY, MESSY].map(str::as_bytes)
    );
    assert_eq!(scratch.command("fmt --check .").quietly(), "");
}

#[test]
fn nothing_is_written_if_a_file_has_a_syntax_error() {
    let scratch = Scratch::with_source(MESSY);
    scratch.write("wrong.cyc", "\nfn (");
    scratch.command("fmt main.cyc wrong.cyc").fails(1, "wrong.cyc:2:4");
    scratch.command("fmt main.cyc absent.cyc").fails(2, "cannot read `absent.cyc`");
    assert_eq!(scratch.read("main.cyc"), MESSY.as_bytes());
}

#[test]
fn standard_input_goes_to_standard_output() {
    let line = format!("'{}' fmt - < main.cyc", env!("CARGO_BIN_EXE_cycloid"));
    for source in [MESSY, TIDY] {
        assert_eq!(Scratch::with_source(source).execute("sh", &["-c", &line]).quietly(), TIDY);
    }
}

#[test]
#[cfg(unix)]
fn a_file_keeps_its_links_and_permissions_and_a_read_only_one_is_left() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::with_source(MESSY);
    let path = scratch.path("main.cyc");
    symlink(&path, scratch.path("link.cyc")).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o440)).unwrap();
    scratch.command("fmt link.cyc").fails(2, "it is read-only");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    scratch.command("fmt link.cyc").quietly();
    assert_eq!(scratch.read("main.cyc"), TIDY.as_bytes());
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(scratch.list(""), ["link.cyc", "main.cyc"]);
}
