//! Calling functions from outside: arguments as text, and the interpreter's options.

use cycloid_front::{from_text, load_call};
use cycloid_ir::interp::{Input, Interpreter, Outcome, Output, Reason};
use cycloid_ir::{Features, FunctionId};

const SOURCE: &str = "
    const SEVEN: u8 = 7;
    #[in_place(out, a)]
    fn add(out: &mut [u8; 2 * n], a: &[u8; 2 * n], n: usize, by: u8) -> u8 requires by > 0 {
        for i in 0..2 * n { out[i] = a[i] + by; }
        1
    }
    variant add for avx2 { 2 }
    fn first<T>(all: &[T]) -> T { all[0] }
";
const ADD: FunctionId = FunctionId(0);

fn given_for(function: &str, arguments: &[&str]) -> Result<Vec<Option<Input>>, String> {
    let arguments: Vec<String> = arguments.iter().map(|text| text.to_string()).collect();
    let call = load_call("main.cyc", &|_| Ok(SOURCE.into()), function, &arguments);
    let call = call.map_err(|refusal| refusal.diagnostics[0].message.clone())?;
    Ok(call.given.into_iter().map(|argument| Some(argument?.1)).collect())
}

fn bytes(all: &[u8]) -> Input {
    Input::Bytes(all.into())
}

fn int(number: u64) -> Input {
    Input::Int(number.into())
}

#[test]
fn arguments_are_evaluated_in_the_files_scope() {
    let given = given_for("add", &["_", "b\"abcd\"", "_", "SEVEN + 1"]);
    assert_eq!(given, Ok(vec![None, Some(bytes(b"abcd")), None, Some(bytes(&[8]))]));
    assert_eq!(given_for("first::<u16>", &["[1]"]), Ok(vec![Some(bytes(&[1, 0])), None]));
}

#[test]
fn wrong_arguments_are_refused() {
    let cases: [(&str, &[&str], &str); 3] = [
        ("add", &["_"], "takes 4 arguments"),
        ("add", &["_", "_", "_", "true"], "mismatched types"),
        ("sub", &[], "cannot find function"),
    ];
    for (function, arguments, wanted) in cases {
        assert!(given_for(function, arguments).unwrap_err().contains(wanted), "{wanted}");
    }
}

#[test]
fn only_inputs_that_meet_the_signature_are_admitted() {
    let program = from_text(SOURCE).unwrap();
    let mut interpreter = Interpreter::new(&program, Features::NONE);
    let good = vec![Input::SameAs(1), bytes(&[1, 2]), int(1), int(3)];
    assert_eq!(interpreter.parameter_sizes(ADD, &good), Some(vec![2, 2, 8, 1]));
    assert!(interpreter.admits(ADD, &good));
    assert!(!interpreter.admits(ADD, &[bytes(&[0]), bytes(&[1, 2]), int(1), int(3)]));
    assert_eq!(interpreter.call(ADD, good).unwrap().references[1], [4, 5]);
    let stop = interpreter.call(ADD, vec![bytes(&[]), bytes(&[]), int(0), int(0)]).unwrap_err();
    assert_eq!(stop.reason, Reason::OwnRequires);
}

#[test]
fn the_options_decide_what_runs() {
    let program = from_text(SOURCE).unwrap();
    let run = |interpreter: &mut Interpreter| {
        let outcome = interpreter.call(ADD, vec![bytes(&[0, 0]), bytes(&[1, 2]), int(1), int(3)]);
        outcome.map(|outcome| outcome.result.unwrap()).map_err(|stop| stop.reason)
    };
    let mut assigned = Vec::new();
    let mut interpreter = Interpreter::new(&program, Features::AVX2);
    assert_eq!(run(&mut interpreter), Ok(Output::Bytes(vec![2])));
    interpreter.body = Some(0);
    interpreter.trace = Some(Box::new(|assignment| assigned.push(assignment.value.clone())));
    assert_eq!(run(&mut interpreter), Ok(Output::Bytes(vec![1])));
    interpreter.step_limit = 3;
    assert_eq!(run(&mut interpreter), Err(Reason::OutOfSteps));
    let outcome = Outcome { references: vec![vec![0, 0]], result: Some(Output::Bytes(vec![9])) };
    interpreter.hook = Some(Box::new(move |_, _| Some(outcome.clone())));
    assert_eq!(run(&mut interpreter), Ok(Output::Bytes(vec![9])));
    drop(interpreter);
    assert!(assigned.contains(&Output::Bytes(vec![5])));
}
