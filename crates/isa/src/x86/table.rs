//! The accepted forms. A form is accepted if its mnemonic has a meaning here, its operands are of
//! the kinds allowed, and the CPU features that it needs have names.

use super::arithmetic::{Arithmetic, Shift};
use super::scalar::Scalar;
use super::vector::Vector;
use super::{crypto, lanes};
use cycloid_ir::Features;
use cycloid_kernel::Terms;
use iced_x86::{Code, CpuidFeature, Mnemonic, OpCodeOperandKind};

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Scalar(Scalar),
    Vector(Vector),
}

#[derive(Clone, Copy)]
pub(super) struct Form {
    pub meaning: Meaning,
    pub needs: Features,
    pub constant_time: bool,
}

/// Every accepted form.
pub fn forms() -> impl Iterator<Item = Code> {
    Code::values().filter(|code| form(*code).is_some())
}

/// The features that a form needs beyond baseline x86-64, if it is accepted.
pub fn needs(code: Code) -> Option<Features> {
    form(code).map(|form| form.needs)
}

/// Whether a form is accepted, and may work on secrets.
pub fn is_constant_time(code: Code) -> bool {
    form(code).is_some_and(|form| form.constant_time)
}

pub(super) fn form(code: Code) -> Option<Form> {
    let mnemonic = code.mnemonic();
    if let Some(meaning) = repeated(code).map(Meaning::Scalar) {
        return Some(Form { meaning, needs: Features::NONE, constant_time: true });
    }
    let listed = scalar(mnemonic).map(Meaning::Scalar).or_else(|| {
        let vector = vector_arithmetic(mnemonic).or_else(|| vector_layout(mnemonic));
        vector.or_else(|| vector_cryptography(mnemonic)).map(Meaning::Vector)
    });
    let meaning = listed.filter(|_| has_allowed_operands(code))?;
    let mut features = code.cpuid_features().iter();
    let needs = features.try_fold(Features::NONE, |all, one| Some(all.with(feature(*one)?)))?;
    Some(Form { meaning, needs, constant_time: !timing_may_vary(mnemonic) })
}

/// The string instructions, which are accepted only after `rep`.
fn repeated(code: Code) -> Option<Scalar> {
    use Code::*;
    match code {
        Movsb_m8_m8 | Movsd_m32_m32 | Movsq_m64_m64 => Some(Scalar::Repeat { copies: true }),
        Stosb_m8_AL | Stosd_m32_EAX | Stosq_m64_RAX => Some(Scalar::Repeat { copies: false }),
        _ => None,
    }
}

fn feature(feature: CpuidFeature) -> Option<Features> {
    use CpuidFeature::*;
    Some(match feature {
        INTEL8086 | INTEL186 | INTEL386 | INTEL486 | X64 | CMOV | CPUID | MULTIBYTENOP => {
            Features::NONE
        }
        SSE | SSE2 => Features::NONE,
        // `endbr64` does nothing where it is unknown, and `xgetbv` requires its own bit.
        CET_IBT | XSAVE => Features::NONE,
        SSE3 | SSSE3 => Features::SSSE3,
        SSE4_1 | AVX | AVX2 => Features::AVX2,
        BMI1 | BMI2 => Features::BMI2,
        ADX => Features::ADX,
        AES => Features::AES,
        PCLMULQDQ => Features::CLMUL,
        SHA => Features::SHA256,
        VAES | VPCLMULQDQ => Features::VAES,
        _ => return None,
    })
}

fn has_allowed_operands(code: Code) -> bool {
    use {Code::*, OpCodeOperandKind::*};
    #[rustfmt::skip]
    const ALLOWED: &[OpCodeOperandKind] = &[
        r8_or_mem, r16_or_mem, r32_or_mem, r64_or_mem, mem,
        r8_reg, r16_reg, r32_reg, r64_reg, r32_rm, r64_rm, r32_vvvv, r64_vvvv,
        r8_opcode, r16_opcode, r32_opcode, r64_opcode, al, cl, ax, eax, rax,
        xmm_or_mem, xmm_reg, xmm_rm, xmm_vvvv, xmm_is4,
        ymm_or_mem, ymm_reg, ymm_rm, ymm_vvvv, ymm_is4,
        imm8, imm8_const_1, imm8sex16, imm8sex32, imm8sex64, imm16, imm32, imm32sex64, imm64,
        br64_1, br64_4,
    ];
    let kinds = code.op_code().op_kinds();
    let narrowed = match code.mnemonic() {
        Mnemonic::Jmp | Mnemonic::Call => matches!(kinds, [br64_1 | br64_4]),
        Mnemonic::Ret | Mnemonic::Leave => matches!(code, Retnq | Leaveq),
        Mnemonic::Push => matches!(code, Push_r64 | Push_rm64 | Pushq_imm8 | Pushq_imm32),
        Mnemonic::Pop => code == Pop_r64,
        Mnemonic::Rcl | Mnemonic::Rcr => kinds[1] == imm8_const_1,
        Mnemonic::Vpermilps => kinds[2] == imm8,
        Mnemonic::Bsf | Mnemonic::Bsr => kinds[0] != r16_reg,
        // At 16 bits these are undefined, or differ between vendors.
        Mnemonic::Movsxd => code == Movsxd_r64_rm32,
        Mnemonic::Bswap | Mnemonic::Shld | Mnemonic::Shrd => {
            !matches!(kinds[0], r16_opcode | r16_or_mem)
        }
        _ => true,
    };
    narrowed && code.op_code().mode64() && kinds.iter().all(|kind| ALLOWED.contains(kind))
}

/// The accepted mnemonics that are not known to be on Intel's list of Data Operand Independent Timing
/// Instructions of May 2026, as the Jasmin compiler and s2n-bignum record it. They leak what they
/// read. An instruction's legacy and VEX forms are taken to be alike.
fn timing_may_vary(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    #[rustfmt::skip]
    const UNLISTED: &[Mnemonic] = &[
        Div, Idiv, Cbw, Cwde, Cdqe, Cwd, Cdq, Xchg, Cmc, Sarx, Bzhi, Blsi, Blsr, Cpuid, Xgetbv,
        Shufps, Vshufps, Shufpd, Vshufpd, Pminsd, Vpminsd, Pmaxsd, Vpmaxsd,
        Paddsb, Vpaddsb, Paddsw, Vpaddsw, Paddusb, Vpaddusb, Paddusw, Vpaddusw,
        Psubsb, Vpsubsb, Psubsw, Vpsubsw, Psubusb, Vpsubusb, Psubusw, Vpsubusw, Psadbw, Vpsadbw,
        Bsf, Bsr, Rcl, Rcr, Movapd, Vmovapd, Movupd, Vmovupd, Movlhps, Vmovlhps, Movhlps, Vmovhlps,
        Movlps, Vmovlps, Movlpd, Vmovlpd, Movhps, Vmovhps, Movhpd, Vmovhpd,
        Andps, Vandps, Andpd, Vandpd, Andnps, Vandnps, Andnpd, Vandnpd,
        Orps, Vorps, Orpd, Vorpd, Xorpd, Vxorpd, Blendps, Vblendps, Blendpd, Vblendpd,
        Unpcklps, Vunpcklps, Unpcklpd, Vunpcklpd, Unpckhps, Vunpckhps, Unpckhpd, Vunpckhpd,
    ];
    UNLISTED.contains(&mnemonic)
}

fn scalar(mnemonic: Mnemonic) -> Option<Scalar> {
    use Mnemonic::*;
    Some(match mnemonic {
        Mov | Movzx => Scalar::Move,
        Movsx | Movsxd => Scalar::MoveSigned,
        Cbw => Scalar::WidenAccumulator(16),
        Cwde => Scalar::WidenAccumulator(32),
        Cdqe => Scalar::WidenAccumulator(64),
        Cwd => Scalar::SpreadSign(16),
        Cdq => Scalar::SpreadSign(32),
        Cqo => Scalar::SpreadSign(64),
        Lea => Scalar::Address,
        Xchg => Scalar::Exchange,
        Add => Scalar::Update(Arithmetic::Add),
        Adc => Scalar::Update(Arithmetic::AddWithCarry),
        Sub => Scalar::Update(Arithmetic::Subtract),
        Sbb => Scalar::Update(Arithmetic::SubtractWithBorrow),
        And => Scalar::Update(Arithmetic::Logic(Terms::and)),
        Or => Scalar::Update(Arithmetic::Logic(Terms::or)),
        Xor => Scalar::Update(Arithmetic::Logic(Terms::xor)),
        Andn => Scalar::Update(Arithmetic::Logic(lanes::and_not)),
        Cmp => Scalar::Compare(Arithmetic::Subtract),
        Test => Scalar::Compare(Arithmetic::Logic(Terms::and)),
        Inc => Scalar::Count(Arithmetic::Add),
        Dec => Scalar::Count(Arithmetic::Subtract),
        Adcx => Scalar::AddThrough(crate::Flag::Carry),
        Adox => Scalar::AddThrough(crate::Flag::Overflow),
        Neg => Scalar::Negate,
        Not => Scalar::Unary(Terms::not),
        Bswap => Scalar::Unary(Terms::swap_bytes),
        Shl => Scalar::Shift(Shift::Left),
        Shr => Scalar::Shift(Shift::Right),
        Sar => Scalar::Shift(Shift::RightSigned),
        Rol => Scalar::Shift(Shift::RotateLeft),
        Ror => Scalar::Shift(Shift::RotateRight),
        Shld => Scalar::Shift(Shift::DoubleLeft),
        Shrd => Scalar::Shift(Shift::DoubleRight),
        Shlx => Scalar::ShiftKeepingFlags(Terms::shift_left),
        Shrx => Scalar::ShiftKeepingFlags(Terms::shift_right),
        Sarx => Scalar::ShiftKeepingFlags(Terms::shift_right_signed),
        Rorx => Scalar::ShiftKeepingFlags(Terms::rotate_right),
        Mul => Scalar::Multiply { signed: false },
        Imul => Scalar::Multiply { signed: true },
        Mulx => Scalar::MultiplyKeepingFlags,
        Div => Scalar::Divide { signed: false },
        Idiv => Scalar::Divide { signed: true },
        Bt => Scalar::TestBit(None),
        Bts => Scalar::TestBit(Some(Terms::or)),
        Btr => Scalar::TestBit(Some(lanes::and_not)),
        Btc => Scalar::TestBit(Some(Terms::xor)),
        Bsf => Scalar::FindBit { highest: false },
        Bsr => Scalar::FindBit { highest: true },
        Rcl => Scalar::RotateWithCarry { leftwards: true },
        Rcr => Scalar::RotateWithCarry { leftwards: false },
        Bzhi => Scalar::ZeroHighBits,
        Blsi => Scalar::LowestBit { isolate: true },
        Blsr => Scalar::LowestBit { isolate: false },
        Seto | Setno | Setb | Setae | Sete | Setne | Setbe | Seta => Scalar::SetIf,
        Sets | Setns | Setl | Setge | Setle | Setg => Scalar::SetIf,
        Cmovo | Cmovno | Cmovb | Cmovae | Cmove | Cmovne | Cmovbe | Cmova => Scalar::MoveIf,
        Cmovs | Cmovns | Cmovl | Cmovge | Cmovle | Cmovg => Scalar::MoveIf,
        Jo | Jno | Jb | Jae | Je | Jne | Jbe | Ja => Scalar::JumpIf,
        Js | Jns | Jl | Jge | Jle | Jg => Scalar::JumpIf,
        Jrcxz => Scalar::JumpIfNoCount,
        Stc => Scalar::SetCarry(true),
        Clc => Scalar::SetCarry(false),
        Cmc => Scalar::FlipCarry,
        Push => Scalar::Push,
        Pop => Scalar::Pop,
        Leave => Scalar::Leave,
        Jmp => Scalar::Jump,
        Call => Scalar::Call,
        Ret => Scalar::Return,
        Nop | Endbr64 => Scalar::Nothing,
        Cpuid => Scalar::Cpuid,
        Xgetbv => Scalar::Xgetbv,
        _ => return None,
    })
}

fn vector_arithmetic(mnemonic: Mnemonic) -> Option<Vector> {
    use {Mnemonic::*, Vector::*, lanes::*};
    Some(match mnemonic {
        Pand | Vpand | Andps | Vandps | Andpd | Vandpd => Binary(128, Terms::and),
        Pandn | Vpandn | Andnps | Vandnps | Andnpd | Vandnpd => Binary(128, and_not),
        Por | Vpor | Orps | Vorps | Orpd | Vorpd => Binary(128, Terms::or),
        Pxor | Vpxor | Xorps | Vxorps | Xorpd | Vxorpd => Binary(128, Terms::xor),
        Paddb | Vpaddb => Binary(8, Terms::add),
        Paddw | Vpaddw => Binary(16, Terms::add),
        Paddd | Vpaddd => Binary(32, Terms::add),
        Paddq | Vpaddq => Binary(64, Terms::add),
        Psubb | Vpsubb => Binary(8, Terms::sub),
        Psubw | Vpsubw => Binary(16, Terms::sub),
        Psubd | Vpsubd => Binary(32, Terms::sub),
        Psubq | Vpsubq => Binary(64, Terms::sub),
        Paddsb | Vpaddsb => Binary(8, add_saturating::<SIGNED>),
        Paddsw | Vpaddsw => Binary(16, add_saturating::<SIGNED>),
        Paddusb | Vpaddusb => Binary(8, add_saturating::<UNSIGNED>),
        Paddusw | Vpaddusw => Binary(16, add_saturating::<UNSIGNED>),
        Psubsb | Vpsubsb => Binary(8, sub_saturating::<SIGNED>),
        Psubsw | Vpsubsw => Binary(16, sub_saturating::<SIGNED>),
        Psubusb | Vpsubusb => Binary(8, sub_saturating::<UNSIGNED>),
        Psubusw | Vpsubusw => Binary(16, sub_saturating::<UNSIGNED>),
        Pavgb | Vpavgb => Binary(8, average),
        Pavgw | Vpavgw => Binary(16, average),
        Pabsb | Vpabsb => Unary(8, magnitude),
        Pabsw | Vpabsw => Unary(16, magnitude),
        Pabsd | Vpabsd => Unary(32, magnitude),
        Psignb | Vpsignb => Binary(8, times_sign),
        Psignw | Vpsignw => Binary(16, times_sign),
        Psignd | Vpsignd => Binary(32, times_sign),
        Pmullw | Vpmullw => Binary(16, Terms::mul),
        Pmulld | Vpmulld => Binary(32, Terms::mul),
        Pmulhw | Vpmulhw => Binary(16, high_product::<SIGNED>),
        Pmulhuw | Vpmulhuw => Binary(16, high_product::<UNSIGNED>),
        Pmulhrsw | Vpmulhrsw => Binary(16, rounded_product),
        Pmuldq | Vpmuldq => Gathering(64, product_of_low_halves::<SIGNED>),
        Pmuludq | Vpmuludq => Gathering(64, product_of_low_halves::<UNSIGNED>),
        Pmaddwd | Vpmaddwd => Gathering(32, sum_of_products),
        Pmaddubsw | Vpmaddubsw => Gathering(16, saturated_sum_of_mixed_products),
        Psadbw | Vpsadbw => Gathering(64, sum_of_byte_distances),
        Pcmpeqb | Vpcmpeqb => Binary(8, equal_mask),
        Pcmpeqw | Vpcmpeqw => Binary(16, equal_mask),
        Pcmpeqd | Vpcmpeqd => Binary(32, equal_mask),
        Pcmpeqq | Vpcmpeqq => Binary(64, equal_mask),
        Pcmpgtb | Vpcmpgtb => Binary(8, above_mask::<SIGNED>),
        Pcmpgtw | Vpcmpgtw => Binary(16, above_mask::<SIGNED>),
        Pcmpgtd | Vpcmpgtd => Binary(32, above_mask::<SIGNED>),
        Vpcmpgtq => Binary(64, above_mask::<SIGNED>),
        Pminub | Vpminub => Binary(8, minimum::<UNSIGNED>),
        Pminuw | Vpminuw => Binary(16, minimum::<UNSIGNED>),
        Pminud | Vpminud => Binary(32, minimum::<UNSIGNED>),
        Pminsb | Vpminsb => Binary(8, minimum::<SIGNED>),
        Pminsw | Vpminsw => Binary(16, minimum::<SIGNED>),
        Pminsd | Vpminsd => Binary(32, minimum::<SIGNED>),
        Pmaxub | Vpmaxub => Binary(8, maximum::<UNSIGNED>),
        Pmaxuw | Vpmaxuw => Binary(16, maximum::<UNSIGNED>),
        Pmaxud | Vpmaxud => Binary(32, maximum::<UNSIGNED>),
        Pmaxsb | Vpmaxsb => Binary(8, maximum::<SIGNED>),
        Pmaxsw | Vpmaxsw => Binary(16, maximum::<SIGNED>),
        Pmaxsd | Vpmaxsd => Binary(32, maximum::<SIGNED>),
        Psllw | Vpsllw => ShiftAll(16, Terms::shift_left),
        Pslld | Vpslld => ShiftAll(32, Terms::shift_left),
        Psllq | Vpsllq => ShiftAll(64, Terms::shift_left),
        Psrlw | Vpsrlw => ShiftAll(16, Terms::shift_right),
        Psrld | Vpsrld => ShiftAll(32, Terms::shift_right),
        Psrlq | Vpsrlq => ShiftAll(64, Terms::shift_right),
        Psraw | Vpsraw => ShiftAll(16, Terms::shift_right_signed),
        Psrad | Vpsrad => ShiftAll(32, Terms::shift_right_signed),
        Vpsllvd => Binary(32, Terms::shift_left),
        Vpsllvq => Binary(64, Terms::shift_left),
        Vpsrlvd => Binary(32, Terms::shift_right),
        Vpsrlvq => Binary(64, Terms::shift_right),
        Vpsravd => Binary(32, Terms::shift_right_signed),
        Ptest | Vptest => TestBits,
        _ => return None,
    })
}

fn vector_layout(mnemonic: Mnemonic) -> Option<Vector> {
    use {Mnemonic::*, Vector::*, lanes::*};
    Some(match mnemonic {
        Movdqa | Vmovdqa | Movaps | Vmovaps | Movapd | Vmovapd => Move { aligned: true },
        Movdqu | Vmovdqu | Movups | Vmovups | Movupd | Vmovupd => Move { aligned: false },
        Lddqu | Vlddqu => Move { aligned: false },
        Movss | Vmovss => MoveLane { bits: 32, low: 0, clears: true },
        Movsd | Vmovsd => MoveLane { bits: 64, low: 0, clears: true },
        Movlps | Vmovlps | Movlpd | Vmovlpd => MoveLane { bits: 64, low: 0, clears: false },
        Movhps | Vmovhps | Movhpd | Vmovhpd => MoveLane { bits: 64, low: 64, clears: false },
        Movlhps | Vmovlhps => Binary(128, interleave::<64, LOW>),
        Movhlps | Vmovhlps => Binary(128, |terms, a, b| interleave::<64, HIGH>(terms, b, a)),
        Movd | Vmovd => MoveLow(32),
        Movq | Vmovq => MoveLow(64),
        Movsldup | Vmovsldup => Unary(64, repeat_half::<LOW>),
        Movshdup | Vmovshdup => Unary(64, repeat_half::<HIGH>),
        Pslldq | Vpslldq => UnaryWith(128, shift_bytes_left),
        Psrldq | Vpsrldq => UnaryWith(128, shift_bytes_right),
        Palignr | Vpalignr => BinaryWith(128, align_bytes),
        Packsswb | Vpacksswb => Pack { from: 16, signed: true },
        Packssdw | Vpackssdw => Pack { from: 32, signed: true },
        Packuswb | Vpackuswb => Pack { from: 16, signed: false },
        Packusdw | Vpackusdw => Pack { from: 32, signed: false },
        Punpcklbw | Vpunpcklbw => Binary(128, interleave::<8, LOW>),
        Punpcklwd | Vpunpcklwd => Binary(128, interleave::<16, LOW>),
        Punpckldq | Vpunpckldq | Unpcklps | Vunpcklps => Binary(128, interleave::<32, LOW>),
        Punpcklqdq | Vpunpcklqdq | Unpcklpd | Vunpcklpd => Binary(128, interleave::<64, LOW>),
        Punpckhbw | Vpunpckhbw => Binary(128, interleave::<8, HIGH>),
        Punpckhwd | Vpunpckhwd => Binary(128, interleave::<16, HIGH>),
        Punpckhdq | Vpunpckhdq | Unpckhps | Vunpckhps => Binary(128, interleave::<32, HIGH>),
        Punpckhqdq | Vpunpckhqdq | Unpckhpd | Vunpckhpd => Binary(128, interleave::<64, HIGH>),
        Pshufb | Vpshufb => Binary(128, shuffle_bytes),
        Pshufd | Vpshufd | Vpermilps => UnaryWith(128, shuffle_quarters),
        Pshuflw | Vpshuflw => UnaryWith(128, shuffle_half::<LOW>),
        Pshufhw | Vpshufhw => UnaryWith(128, shuffle_half::<HIGH>),
        Shufps | Vshufps => BinaryWith(128, shuffle_quarters_of_two),
        Shufpd | Vshufpd => ShuffleDoubles,
        Vpermq | Vpermpd => UnaryWith(256, shuffle_quarters),
        Vpermd | Vpermps => Binary(256, permute_words),
        Vperm2i128 | Vperm2f128 => BinaryWith(256, permute_halves),
        Pblendw | Vpblendw => Blend(16),
        Vpblendd | Blendps | Vblendps => Blend(32),
        Blendpd | Vblendpd => Blend(64),
        Vpblendvb => BlendBytes,
        Pinsrb | Vpinsrb => Insert(8),
        Pinsrw | Vpinsrw => Insert(16),
        Pinsrd | Vpinsrd => Insert(32),
        Pinsrq | Vpinsrq => Insert(64),
        Vinserti128 | Vinsertf128 => Insert(128),
        Pextrb | Vpextrb => Extract(8),
        Pextrw | Vpextrw => Extract(16),
        Pextrd | Vpextrd => Extract(32),
        Pextrq | Vpextrq => Extract(64),
        Vextracti128 | Vextractf128 => Extract(128),
        Vpbroadcastb => Broadcast(8),
        Vpbroadcastw => Broadcast(16),
        Vpbroadcastd | Vbroadcastss => Broadcast(32),
        Vpbroadcastq | Vbroadcastsd => Broadcast(64),
        Vbroadcasti128 | Vbroadcastf128 => Broadcast(128),
        Pmovzxbw | Vpmovzxbw => Widen { from: 8, to: 16, signed: false },
        Pmovzxbd | Vpmovzxbd => Widen { from: 8, to: 32, signed: false },
        Pmovzxbq | Vpmovzxbq => Widen { from: 8, to: 64, signed: false },
        Pmovzxwd | Vpmovzxwd => Widen { from: 16, to: 32, signed: false },
        Pmovzxwq | Vpmovzxwq => Widen { from: 16, to: 64, signed: false },
        Pmovzxdq | Vpmovzxdq => Widen { from: 32, to: 64, signed: false },
        Pmovsxbw | Vpmovsxbw => Widen { from: 8, to: 16, signed: true },
        Pmovsxbd | Vpmovsxbd => Widen { from: 8, to: 32, signed: true },
        Pmovsxbq | Vpmovsxbq => Widen { from: 8, to: 64, signed: true },
        Pmovsxwd | Vpmovsxwd => Widen { from: 16, to: 32, signed: true },
        Pmovsxwq | Vpmovsxwq => Widen { from: 16, to: 64, signed: true },
        Pmovsxdq | Vpmovsxdq => Widen { from: 32, to: 64, signed: true },
        Pmovmskb | Vpmovmskb => ByteSigns,
        Vzeroupper => ZeroUpper,
        _ => return None,
    })
}

fn vector_cryptography(mnemonic: Mnemonic) -> Option<Vector> {
    use {Mnemonic::*, Vector::*, crypto::*};
    Some(match mnemonic {
        Pclmulqdq | Vpclmulqdq => BinaryWith(128, carryless_product),
        Aesenc | Vaesenc => Binary(128, encrypt_round),
        Aesenclast | Vaesenclast => Binary(128, encrypt_last_round),
        Aesdec | Vaesdec => Binary(128, decrypt_round),
        Aesdeclast | Vaesdeclast => Binary(128, decrypt_last_round),
        Aesimc | Vaesimc => Unary(32, unmix_column),
        Aeskeygenassist | Vaeskeygenassist => UnaryWith(64, assist_key_schedule),
        Sha256msg1 => Binary(128, start_schedule::<32>),
        Sha256msg2 => Binary(128, finish_schedule),
        Sha256rnds2 => WithFirstRegister(sha256_rounds),
        _ => return None,
    })
}
