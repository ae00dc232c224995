//! The oracle notices each way in which code can misbehave.

use cycloid_campaign::oracle::{Effort, Oracle};
use cycloid_compiler::{Cpus, Options};
use cycloid_ir::Features;
use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

const SOURCE: &str = "export fn f(out: &mut [u8; 1], x: u8) -> u8 { out[0] = x; x }";
/// `mov [rdi], sil; mov eax, esi; ret`
const RIGHT: [u8; 6] = [0x40, 0x88, 0x37, 0x89, 0xf0, 0xc3];

fn object_of(code: &[u8]) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let text = object.section_id(StandardSection::Text);
    let value = object.append_section_data(text, code, 16);
    object.add_symbol(Symbol {
        name: b"f".into(),
        value,
        size: code.len() as u64,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(text),
        flags: SymbolFlags::None,
    });
    object.write().unwrap()
}

#[test]
fn each_kind_of_misbehaviour_is_noticed() {
    let program = cycloid_front::from_text(SOURCE).unwrap();
    let options = Options { cpus: Cpus::Exactly(Features::X86), ..Options::default() };
    let hints = cycloid_compiler::compile(&program, &options).unwrap().hints;
    let oracle = Oracle::new(&program, &hints, Effort { cases: 16, longest: 1 }).unwrap();
    assert_eq!(oracle.judge(&program, &object_of(&RIGHT)), Ok(()));
    let faults: [(&str, &[u8], &str); 8] = [
        ("mov al, [rdi + 1]", &[0x8a, 0x47, 0x01], "crashes"),
        ("mov al, [rdi - 1]", &[0x8a, 0x47, 0xff], "crashes"),
        ("xor ebx, ebx", &[0x31, 0xdb], "spoils a saved register"),
        ("inc r15", &[0x49, 0xff, 0xc7], "spoils a saved register"),
        ("inc byte [rsp + 64]", &[0xfe, 0x44, 0x24, 0x40], "writes outside"),
        ("jmp $", &[0xeb, 0xfe], "does not return"),
        ("inc esi", &[0xff, 0xc6], "memory is wrong"),
        ("mov [rdi], sil; ret", &[0x40, 0x88, 0x37, 0xc3], "result is wrong"),
    ];
    for (text, first, why) in faults {
        let said = oracle.judge(&program, &object_of(&[first, &RIGHT].concat())).unwrap_err();
        assert!(said.contains(why), "{text}: {said}");
    }
}
