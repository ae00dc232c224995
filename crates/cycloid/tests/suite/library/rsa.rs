//! `std::rsa`, beside RFC 8017 written out on another library's integers.

use super::random_bytes;
use crate::variants::{Argument::*, Variant, on_each_variant};
use crate::vectors::{read_vectors, records};
use dashu_int::UBig;
use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::{BitTest, Gcd};
use fastrand::Rng;
use sha2::{Digest, Sha256, Sha384, Sha512};
use std::collections::BTreeMap;

const HASHES: [usize; 3] = [256, 384, 512];
const E: u64 = 65537;

fn hash(bits: usize, message: &[u8]) -> Vec<u8> {
    match bits {
        256 => Sha256::digest(message).to_vec(),
        384 => Sha384::digest(message).to_vec(),
        _ => Sha512::digest(message).to_vec(),
    }
}

fn octets(number: &UBig, length: usize) -> Vec<u8> {
    super::sec1::big_endian(number, length).unwrap()
}

fn power(base: &UBig, exponent: &UBig, modulus: &UBig) -> UBig {
    ConstDivisor::new(modulus.clone()).reduce(base.clone()).pow(exponent).residue()
}

fn inverse(number: &UBig, modulus: &UBig) -> UBig {
    ConstDivisor::new(modulus.clone()).reduce(number.clone()).inv().unwrap().residue()
}

#[derive(Clone)]
struct Key {
    n: Vec<u8>,
    e: u64,
    private: Vec<u8>,
}

impl Key {
    fn new(p: &UBig, q: &UBig, e: u64) -> Self {
        let [dp, dq] = [p, q].map(|prime| inverse(&e.into(), &(prime - 1u8)));
        let h = p.max(q).bit_len().div_ceil(8);
        let private = [p, q, &dp, &dq, &inverse(q, p)].map(|part| octets(part, h)).concat();
        Key { n: (p * q).to_be_bytes().into(), e, private }
    }

    /// The top two bits of each prime are set, so the modulus has as many bits as both.
    fn random(bits: [usize; 2], e: u64, random: &mut Rng) -> Self {
        let [p, q] = bits.map(|bits| {
            loop {
                let noise = UBig::from_le_bytes(&random_bytes(random, bits / 8 + 1));
                let p = (noise % (UBig::ONE << bits)) | (UBig::from(3u8) << (bits - 2)) | UBig::ONE;
                let is_rough = (3..500u64).all(|small| &p % small != 0) && &p % e != 1;
                if is_rough && power(&2u8.into(), &(&p - 1u8), &p).is_one() {
                    break p;
                }
            }
        });
        Self::new(&p, &q, e)
    }

    /// Halving e d - 1 leads to a square root of one that shares a factor with n.
    fn recovered(n: &UBig, e: u64, d: &UBig) -> Self {
        let order = d * e - 1u8;
        let halvings = 1..=order.trailing_zeros().unwrap();
        let tries = (2..100u8).flat_map(|base| halvings.clone().map(move |count| (base, count)));
        let p = tries
            .map(|(base, count)| (power(&base.into(), &(&order >> count), n) + 1u8).gcd(n))
            .find(|factor| !factor.is_one() && factor != n)
            .unwrap();
        Self::new(&p, &(n / &p), e)
    }

    fn modulus(&self) -> UBig {
        UBig::from_be_bytes(&self.n)
    }

    fn opened(&self, signature: &[u8]) -> Vec<u8> {
        let number = power(&UBig::from_be_bytes(signature), &self.e.into(), &self.modulus());
        octets(&number, self.n.len())
    }
}

/// Calls the library with one key.
struct Rsa<'a, 'b>(&'a mut Variant<'b>, &'a Key);

impl Rsa<'_, '_> {
    fn space(&mut self) -> Vec<u8> {
        vec![0xa5; 8 * self.0.call("rsa_space", [Word(self.1.n.len() as u64)]) as usize]
    }

    /// Also checks that the space is cleared, and that a failure leaves zeros.
    fn output(&mut self, export: &str, input: &[u8], salt: Option<&[u8]>) -> Option<Vec<u8>> {
        let (key, mut space) = (self.1, self.space());
        let mut output = vec![0xa5; key.n.len()];
        let (out, input, room) = (Out(&mut output), In(input), Out(&mut space));
        let (n, e) = (InSlice(&key.n), Word(key.e));
        let (private, h) = (In(&key.private), Word(key.private.len() as u64 / 5));
        let result = match salt {
            Some(salt) => self.0.call(export, [out, input, InSlice(salt), n, e, private, h, room]),
            None if export == "rsa_public" => self.0.call(export, [out, input, n, e, room]),
            None => self.0.call(export, [out, input, n, e, private, h, room]),
        };
        assert!(space.iter().all(|byte| *byte == 0));
        assert!(result == 1 || output.iter().all(|byte| *byte == 0));
        (result == 1).then_some(output)
    }

    fn public(&mut self, input: &[u8]) -> Option<Vec<u8>> {
        self.output("rsa_public", input, None)
    }

    fn private(&mut self, input: &[u8]) -> Option<Vec<u8>> {
        self.output("rsa_private", input, None)
    }

    /// By PSS if there is a salt.
    fn sign(&mut self, digest: &[u8], salt: Option<&[u8]>) -> Option<Vec<u8>> {
        let scheme = salt.map_or("pkcs1", |_| "pss");
        self.output(&format!("rsa_{scheme}_sign_sha{}", 8 * digest.len()), digest, salt)
    }

    fn verify(&mut self, signature: &[u8], digest: &[u8], salt_len: Option<usize>) -> bool {
        let (scheme, mut space) = (salt_len.map_or("pkcs1", |_| "pss"), self.space());
        let export = &format!("rsa_{scheme}_verify_sha{}", 8 * digest.len());
        let (signature, digest, room) = (In(signature), In(digest), Out(&mut space));
        let (n, e) = (InSlice(&self.1.n), Word(self.1.e));
        1 == match salt_len {
            Some(len) => self.0.call(export, [signature, digest, Word(len as u64), n, e, room]),
            None => self.0.call(export, [signature, digest, n, e, room]),
        }
    }
}

/// A record of NIST's, with the fields of those before it that it does not replace.
struct Case<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Case<'a> {
    fn all(text: &'a str) -> Vec<Self> {
        let mut fields = BTreeMap::new();
        let case = |record: BTreeMap<&'a str, &'a str>| {
            fields.extend(record.clone());
            record.contains_key("S").then(|| Case(fields.clone()))
        };
        records(text).into_iter().filter_map(case).collect()
    }

    fn number(&self, name: &str) -> UBig {
        UBig::from_str_radix(self.0[name].trim(), 16).unwrap()
    }

    fn octets(&self, name: &str) -> Vec<u8> {
        octets(&self.number(name), self.0["n"].len() / 2)
    }

    fn e(&self) -> u64 {
        self.number("e").try_into().unwrap()
    }

    /// None for a hash that the library lacks. Every message has 128 octets, but for zeros in front.
    fn digest(&self) -> Option<Vec<u8>> {
        let bits = self.0["SHAAlg"]["SHA".len()..].parse().unwrap();
        HASHES.contains(&bits).then(|| hash(bits, &octets(&self.number("Msg"), 128)))
    }
}

#[test]
fn the_operations_meet_the_vectors_of_nist() {
    let Some(text) = read_vectors("rsa/RSASP1.fax") else { return };
    let cases = Case::all(&text);
    assert_eq!(cases.len(), 30);
    on_each_variant("rsa", |variant| {
        for case in &cases {
            let key = Key::new(&case.number("p"), &case.number("q"), case.e());
            let (mut rsa, message) = (Rsa(variant, &key), case.octets("EM"));
            let signature = (!case.0["S"].starts_with("FAIL")).then(|| case.octets("S"));
            assert_eq!(rsa.private(&message), signature);
            if let Some(signature) = signature {
                assert_eq!(rsa.public(&signature), Some(message));
            }
        }
    });
}

#[test]
fn signing_meets_the_vectors_of_nist() {
    let Some(text) = read_vectors("rsa/SigGen15_186-3.txt") else { return };
    let (mut keys, mut cases) = (BTreeMap::new(), Case::all(&text));
    cases.retain(|case| case.digest().is_some());
    assert_eq!(cases.len(), 90);
    on_each_variant("rsa", |variant| {
        for case in &cases {
            let recovered = || Key::recovered(&case.number("n"), case.e(), &case.number("d"));
            let key = keys.entry(case.0["n"]).or_insert_with(recovered);
            let signature = Rsa(variant, key).sign(&case.digest().unwrap(), None);
            assert_eq!(signature, Some(case.octets("S")));
        }
    });
}

#[test]
fn verification_meets_the_vectors_of_nist() {
    let Some(text) = read_vectors("rsa/SigVer15_186-3.rsp") else { return };
    let mut cases = Case::all(&text);
    cases.retain(|case| case.digest().is_some());
    assert_eq!(cases.len(), 162);
    on_each_variant("rsa", |variant| {
        for case in &cases {
            let key = Key { n: case.octets("n"), e: case.e(), private: Vec::new() };
            let (signature, digest) = (case.octets("S"), case.digest().unwrap());
            let is_valid = Rsa(variant, &key).verify(&signature, &digest, None);
            assert_eq!(is_valid, case.0["Result"] == "P");
        }
    });
}

/// Every length of the first octet, primes of unequal lengths, and the extremes of size and exponent.
fn keys(random: &mut Rng) -> Vec<Key> {
    let sizes = (512..=520).map(|bits| ([bits, 512], E));
    let sizes = sizes.chain([([40, 1000], 3), ([700, 390], u64::MAX - 58)]);
    let [p, q] = [2549u16, 8067].map(|gap| (UBig::ONE << 4096) - gap);
    sizes.map(|(bits, e)| Key::random(bits, e, random)).chain([Key::new(&p, &q, E)]).collect()
}

#[test]
fn the_operations_undo_each_other() {
    let random = &mut Rng::with_seed(0);
    let keys = keys(random);
    on_each_variant("rsa", |variant| {
        for key in &keys {
            let (mut rsa, n, k) = (Rsa(variant, key), key.modulus(), key.n.len());
            let any = UBig::from_be_bytes(&random_bytes(random, k)) % &n;
            for input in [UBig::ZERO, &n - 1u8, any].map(|number| octets(&number, k)) {
                let output = rsa.public(&input).unwrap();
                assert_eq!(output, key.opened(&input));
                assert_eq!(rsa.private(&output), Some(input));
            }
            assert_eq!((rsa.public(&key.n), rsa.private(&key.n)), (None, None));
        }
    });
}

/// EMSA-PSS-ENCODE, unless the salt is too long.
fn pss(digest: &[u8], salt: &[u8], key: &Key) -> Option<Vec<u8>> {
    let (em_bits, hash) = (key.modulus().bit_len() - 1, |x: &[u8]| hash(8 * digest.len(), x));
    let zeros = em_bits.div_ceil(8).checked_sub(salt.len() + digest.len() + 2)?;
    let h = hash(&[&[0; 8], digest, salt].concat());
    let mask = (0u32..).flat_map(|counter| hash(&[&h[..], &counter.to_be_bytes()].concat()));
    let db = [&vec![0; zeros][..], &[1], salt].concat().into_iter().zip(mask).map(|(a, b)| a ^ b);
    let em = UBig::from_be_bytes(&Vec::from_iter(db.chain(h.clone()).chain([0xbc])));
    Some(octets(&(em % (UBig::ONE << em_bits)), key.n.len()))
}

#[test]
fn pss_agrees_with_another_implementation() {
    let random = &mut Rng::with_seed(0);
    let keys = keys(random);
    on_each_variant("rsa", |variant| {
        for (key, size) in keys.iter().flat_map(|key| HASHES.map(|bits| (key, bits / 8))) {
            let (mut rsa, digest) = (Rsa(variant, key), random_bytes(random, size));
            let most = (key.modulus().bit_len() - 1).div_ceil(8) - size - 2;
            let short = [0, random.usize(..most)].into_iter().filter(|_| key.n.len() < 1024);
            for length in short.chain([most, most + 1]) {
                let salt = random_bytes(random, length);
                let signature = rsa.sign(&digest, Some(&salt));
                assert_eq!(signature.as_ref().map(|x| key.opened(x)), pss(&digest, &salt, key));
                if let Some(signature) = signature {
                    assert!(rsa.verify(&signature, &digest, Some(length)));
                    assert!(!rsa.verify(&signature, &digest, Some(length + 1)));
                    assert!(!rsa.verify(&signature, &digest, Some(usize::MAX)));
                }
            }
        }
    });
}

#[test]
fn a_wrong_bit_in_any_octet_of_an_encoding_is_refused() {
    let random = &mut Rng::with_seed(0);
    // The first octet of the second is one that PSS does not use.
    let keys = [[512, 512], [513, 512]].map(|bits| Key::random(bits, E, random));
    let (digest, salt) = (random_bytes(random, 32), random_bytes(random, 20));
    on_each_variant("rsa", |variant| {
        for (key, salt) in [(&keys[0], None), (&keys[0], Some(&*salt)), (&keys[1], Some(&*salt))] {
            let (mut rsa, length) = (Rsa(variant, key), salt.map(<[u8]>::len));
            let signature = rsa.sign(&digest, salt).unwrap();
            assert!(rsa.verify(&signature, &digest, length));
            assert!(!rsa.verify(&signature, &[0; 32], length));
            let em = key.opened(&signature);
            let flips = (0..8).map(|bit| (0, bit)).chain((1..em.len()).map(|at| (at, at % 8)));
            for (at, bit) in flips {
                let mut wrong = em.clone();
                wrong[at] ^= 1 << bit;
                let forged = rsa.private(&wrong);
                assert_eq!(forged.is_some(), wrong < key.n);
                assert!(forged.is_none_or(|forged| !rsa.verify(&forged, &digest, length)));
            }
        }
    });
}

#[test]
fn a_signature_plus_the_modulus_is_refused() {
    let key = Key::random([514, 512], E, &mut Rng::with_seed(0));
    on_each_variant("rsa", |variant| {
        for salt in [None, Some(&[][..])] {
            let mut rsa = Rsa(variant, &key);
            let signature = UBig::from_be_bytes(&rsa.sign(&[7; 32], salt).unwrap());
            let greater = octets(&(signature + key.modulus()), key.n.len());
            assert!(!rsa.verify(&greater, &[7; 32], salt.map(<[u8]>::len)));
        }
    });
}

#[test]
fn a_faulty_private_key_signs_nothing() {
    let key = Key::random([512, 512], E, &mut Rng::with_seed(0));
    let flipped = (0..5).map(|part| {
        let mut private = key.private.clone();
        private[64 * part + 30] ^= 4;
        private
    });
    let padded =
        |h: usize| key.private.chunks(64).flat_map(move |x| [&vec![0; h - 64], x].concat());
    let misshapen = [Vec::new(), vec![0; 320], vec![0xff; 315], padded(129).collect()];
    let faulty = Vec::from_iter(flipped.chain(misshapen));
    on_each_variant("rsa", |variant| {
        let widest = Key { private: padded(128).collect(), ..key.clone() };
        assert!(Rsa(variant, &widest).sign(&[7; 32], None).is_some());
        for private in faulty.iter().cloned() {
            let key = Key { private, ..key.clone() };
            let mut rsa = Rsa(variant, &key);
            assert_eq!(rsa.private(&[7; 128]), None);
            assert_eq!(rsa.sign(&[7; 32], None), None);
            assert_eq!(rsa.sign(&[7; 32], Some(&[1; 32])), None);
        }
    });
}

#[test]
fn a_bad_public_key_is_refused() {
    let random = &mut Rng::with_seed(0);
    let key = Key::random([512, 512], E, random);
    let even = (key.modulus() - 1u8).to_be_bytes().into();
    let moduli = [Vec::new(), vec![0xff; 1025], [&[0], &key.n[..]].concat(), even];
    let mut keys = Vec::from(moduli.map(|n| Key { n, ..key.clone() }));
    keys.extend([0, 1, 2, E + 1].map(|e| Key { e, ..key.clone() }));
    keys.extend([[512, 511], [512, 504]].map(|bits| Key::random(bits, E, random)));
    on_each_variant("rsa", |variant| {
        for key in &keys {
            let (mut rsa, zero) = (Rsa(variant, key), vec![0; key.n.len()]);
            assert_eq!((rsa.public(&zero), rsa.private(&zero)), (None, None));
            for salt in [None, Some(&[][..])] {
                assert_eq!(rsa.sign(&[7; 32], salt), None);
                assert!(!rsa.verify(&zero, &[7; 32], salt.map(<[u8]>::len)));
            }
        }
    });
}
