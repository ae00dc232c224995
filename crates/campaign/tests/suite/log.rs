//! Campaigns go on where they stopped.

use cycloid_campaign::log;

#[test]
fn a_second_run_does_only_what_the_log_lacks() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("log");
    std::fs::write(&path, "0\told\n7\tout of range\n2\tcut sho").unwrap();
    let first = log::run(0..3, Some(&path), |_| "new\nwith detail".into()).unwrap();
    assert_eq!(log::summary(&first), "     2  new  [1, 2]\n     1  old  [0]\n");
    assert_eq!(log::run(0..3, Some(&path), |_| "again".into()).unwrap(), first);
}

#[test]
fn a_panic_is_a_verdict() {
    let verdicts = log::run(4..5, None, |number| panic!("at {number}")).unwrap();
    assert_eq!(verdicts["panic: at 4"], [4]);
}

#[test]
fn another_file_is_left_alone() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("notes");
    std::fs::write(&path, "some\nnotes").unwrap();
    assert!(log::run(0..1, Some(&path), |_| String::new()).is_err());
    assert_eq!(std::fs::read_to_string(path).unwrap(), "some\nnotes");
}
