//! This machine's CPU, and the values of `--cpu` and `--target`.

use cycloid_compiler::Cpus;
use cycloid_ir::Features;

const TARGET: &str = "x86_64-linux";
const FUTURE_TARGETS: [&str; 4] =
    ["aarch64-linux", "x86_64-macos", "aarch64-macos", "x86_64-windows"];

const ARM_ONLY: Features =
    Features::ARM.with(Features::NEON).with(Features::SHA512).with(Features::SHA3);

/// Whether some x86-64 CPU could have these features.
pub fn suits_x86(features: Features) -> bool {
    features.without(ARM_ONLY) == features
}

/// These features, their architecture, and all that they imply.
pub fn complete(features: Features) -> Features {
    features.with(if suits_x86(features) { Features::X86 } else { Features::ARM }).closed()
}

/// The features of this machine's CPU; none if it is not an x86-64.
#[cfg(target_arch = "x86_64")]
pub fn host() -> Features {
    use std::arch::is_x86_feature_detected as has;
    let found = [
        (Features::SSSE3, has!("ssse3")),
        (Features::AVX2, has!("avx2") && has!("avx") && has!("sse4.1")),
        (Features::BMI2, has!("bmi1") && has!("bmi2")),
        (Features::ADX, has!("adx")),
        (Features::AES, has!("aes")),
        (Features::CLMUL, has!("pclmulqdq")),
        (Features::SHA256, has!("sha")),
        (Features::VAES, has!("vaes") && has!("vpclmulqdq")),
    ];
    found.iter().fold(Features::X86, |known, &(feature, present)| {
        let more = known.with(feature);
        if present && more.closed() == more { more } else { known }
    })
}

/// The features of this machine's CPU; none if it is not an x86-64.
#[cfg(not(target_arch = "x86_64"))]
pub fn host() -> Features {
    Features::NONE
}

/// The value of `--cpu`.
pub fn parse(text: &str) -> Result<Cpus, String> {
    let features = match text {
        "all" => return Ok(Cpus::All),
        "baseline" => Features::NONE,
        "native" if host() == Features::NONE => return Err("this machine is not an x86-64".into()),
        "native" => host(),
        _ => text.split(',').try_fold(Features::NONE, |known, name| {
            parse_feature(name.trim()).map(|feature| known.with(feature))
        })?,
    };
    Ok(Cpus::Exactly(complete(features)))
}

fn parse_feature(name: &str) -> Result<Features, String> {
    Features::named(name).filter(|feature| suits_x86(*feature)).ok_or_else(|| {
        let known = Features::NAMED.iter().filter(|(_, f)| suits_x86(*f) && *f != Features::X86);
        let known = known.map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        format!(
            "`{name}` is not a feature of x86-64; use all, baseline, native, or some of: {known}"
        )
    })
}

/// The value of `--target`.
pub fn parse_target(text: &str) -> Result<String, String> {
    match text {
        TARGET => Ok(text.into()),
        _ if FUTURE_TARGETS.contains(&text) => {
            Err(format!("it is not supported yet; use {TARGET}"))
        }
        _ => Err(format!("there is no such target; use {TARGET}")),
    }
}
