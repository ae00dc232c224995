/// Made by Cycloid from library.cyc. Do not edit.
#[rustfmt::skip]
#[allow(unused, nonstandard_style, clashing_extern_declarations, missing_docs, unsafe_code)]
#[allow(clippy::all, clippy::pedantic, rustdoc::all)]
mod cycloid_library {
    #[derive(Clone)]
    #[repr(C)]
    pub struct Sha256Context {
        words: [u64; 14],
    }
    impl Drop for Sha256Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 14]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Sha256Context>() == 112);
    const _: () = ::core::assert!(::core::mem::align_of::<Sha256Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct Sha384Context {
        words: [u64; 26],
    }
    impl Drop for Sha384Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 26]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Sha384Context>() == 208);
    const _: () = ::core::assert!(::core::mem::align_of::<Sha384Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct Sha512Context {
        words: [u64; 26],
    }
    impl Drop for Sha512Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 26]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Sha512Context>() == 208);
    const _: () = ::core::assert!(::core::mem::align_of::<Sha512Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct Poly1305Context {
        words: [u64; 10],
    }
    impl Drop for Poly1305Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 10]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Poly1305Context>() == 80);
    const _: () = ::core::assert!(::core::mem::align_of::<Poly1305Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct Sha3_224Context {
        words: [u64; 44],
    }
    impl Drop for Sha3_224Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 44]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Sha3_224Context>() == 352);
    const _: () = ::core::assert!(::core::mem::align_of::<Sha3_224Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct Sha3_256Context {
        words: [u64; 43],
    }
    impl Drop for Sha3_256Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 43]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Sha3_256Context>() == 344);
    const _: () = ::core::assert!(::core::mem::align_of::<Sha3_256Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct Sha3_384Context {
        words: [u64; 39],
    }
    impl Drop for Sha3_384Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 39]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Sha3_384Context>() == 312);
    const _: () = ::core::assert!(::core::mem::align_of::<Sha3_384Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct Sha3_512Context {
        words: [u64; 35],
    }
    impl Drop for Sha3_512Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 35]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Sha3_512Context>() == 280);
    const _: () = ::core::assert!(::core::mem::align_of::<Sha3_512Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct Shake128Context {
        words: [u64; 47],
    }
    impl Drop for Shake128Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 47]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Shake128Context>() == 376);
    const _: () = ::core::assert!(::core::mem::align_of::<Shake128Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct Shake256Context {
        words: [u64; 43],
    }
    impl Drop for Shake256Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 43]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Shake256Context>() == 344);
    const _: () = ::core::assert!(::core::mem::align_of::<Shake256Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct HmacSha256Context {
        words: [u64; 19],
    }
    impl Drop for HmacSha256Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 19]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<HmacSha256Context>() == 152);
    const _: () = ::core::assert!(::core::mem::align_of::<HmacSha256Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct HmacSha384Context {
        words: [u64; 35],
    }
    impl Drop for HmacSha384Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 35]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<HmacSha384Context>() == 280);
    const _: () = ::core::assert!(::core::mem::align_of::<HmacSha384Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct HmacSha512Context {
        words: [u64; 35],
    }
    impl Drop for HmacSha512Context {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 35]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<HmacSha512Context>() == 280);
    const _: () = ::core::assert!(::core::mem::align_of::<HmacSha512Context>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct AesKey {
        words: [u64; 62],
    }
    impl Drop for AesKey {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 62]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<AesKey>() == 496);
    const _: () = ::core::assert!(::core::mem::align_of::<AesKey>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct AesGcmKey {
        words: [u64; 157],
    }
    impl Drop for AesGcmKey {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 157]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<AesGcmKey>() == 1256);
    const _: () = ::core::assert!(::core::mem::align_of::<AesGcmKey>() == 8);

    #[derive(Clone)]
    #[repr(C)]
    pub struct Ed25519Key {
        words: [u8; 96],
    }
    impl Drop for Ed25519Key {
        fn drop(&mut self) {
            unsafe { ::core::ptr::write_volatile(&mut self.words, [0; 96]) }
        }
    }
    const _: () = ::core::assert!(::core::mem::size_of::<Ed25519Key>() == 96);
    const _: () = ::core::assert!(::core::mem::align_of::<Ed25519Key>() == 1);

    /// SHA-256 of a message.
    #[inline]
    #[track_caller]
    pub fn sha256(digest: &mut [u8; 32], message: &[u8]) {
        let _n1 = message.len();
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _result = unsafe { raw::sha256(_m0.0, _m1.0, message_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha256_init() -> Sha256Context {
        let mut context: Sha256Context = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut context);
        let _result = unsafe { raw::sha256_init(_m0.0) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn sha256_update(context: &mut Sha256Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::sha256_update(_m0.0, _m1.0, data_len) };
    }

    /// The digest of all that the context has been given. False if that was 2^55 blocks or more.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn sha256_final(digest: &mut [u8; 32], context: &Sha256Context) -> bool {
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::sha256_final(_m0.0, _m1.0) };
        _result & 1 == 1
    }

    /// SHA-384 of a message.
    #[inline]
    #[track_caller]
    pub fn sha384(digest: &mut [u8; 48], message: &[u8]) {
        let _n1 = message.len();
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _result = unsafe { raw::sha384(_m0.0, _m1.0, message_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha384_init() -> Sha384Context {
        let mut context: Sha384Context = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut context);
        let _result = unsafe { raw::sha384_init(_m0.0) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn sha384_update(context: &mut Sha384Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::sha384_update(_m0.0, _m1.0, data_len) };
    }

    /// The digest of all that the context has been given. False if that was 2^55 blocks or more.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn sha384_final(digest: &mut [u8; 48], context: &Sha384Context) -> bool {
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::sha384_final(_m0.0, _m1.0) };
        _result & 1 == 1
    }

    /// SHA-512 of a message.
    #[inline]
    #[track_caller]
    pub fn sha512(digest: &mut [u8; 64], message: &[u8]) {
        let _n1 = message.len();
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _result = unsafe { raw::sha512(_m0.0, _m1.0, message_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha512_init() -> Sha512Context {
        let mut context: Sha512Context = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut context);
        let _result = unsafe { raw::sha512_init(_m0.0) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn sha512_update(context: &mut Sha512Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::sha512_update(_m0.0, _m1.0, data_len) };
    }

    /// The digest of all that the context has been given. False if that was 2^55 blocks or more.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn sha512_final(digest: &mut [u8; 64], context: &Sha512Context) -> bool {
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::sha512_final(_m0.0, _m1.0) };
        _result & 1 == 1
    }

    /// Encrypts or decrypts `n` bytes. False, with `out` as it was, if the block counter would wrap.
    ///
    /// Its time may depend on what is public in `counter`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    /// - `input.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn chacha20_xor(out: &mut [u8], input: &[u8], key: &[u8; 32], nonce: &[u8; 12], counter: u32) -> bool {
        let _n0 = out.len();
        let _n1 = input.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::shared(input);
        let n = _n0;
        let _m3 = checks::shared(key);
        let _m4 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`chacha20_xor` requires that `out.len() == n`");
        checks::demand((_n1 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`chacha20_xor` requires that `input.len() == n`");
        let _result = unsafe { raw::chacha20_xor(_m0.0, _m1.0, n, _m3.0, _m4.0, counter) };
        _result & 1 == 1
    }

    /// Encrypts or decrypts `n` bytes. False, with `out` as it was, if the block counter would wrap.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// Its time may depend on what is public in `counter`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn chacha20_xor_in_place(out: &mut [u8], key: &[u8; 32], nonce: &[u8; 12], counter: u32) -> bool {
        let _n0 = out.len();
        let _m0 = checks::unique(out);
        let n = _n0;
        let _m3 = checks::shared(key);
        let _m4 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`chacha20_xor_in_place` requires that `out.len() == n`");
        let _result = unsafe { raw::chacha20_xor(_m0.0, _m0.0, n, _m3.0, _m4.0, counter) };
        _result & 1 == 1
    }

    /// The same, with a nonce of 24 bytes.
    ///
    /// Its time may depend on what is public in `counter`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    /// - `input.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn xchacha20_xor(out: &mut [u8], input: &[u8], key: &[u8; 32], nonce: &[u8; 24], counter: u32) -> bool {
        let _n0 = out.len();
        let _n1 = input.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::shared(input);
        let n = _n0;
        let _m3 = checks::shared(key);
        let _m4 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`xchacha20_xor` requires that `out.len() == n`");
        checks::demand((_n1 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`xchacha20_xor` requires that `input.len() == n`");
        let _result = unsafe { raw::xchacha20_xor(_m0.0, _m1.0, n, _m3.0, _m4.0, counter) };
        _result & 1 == 1
    }

    /// The same, with a nonce of 24 bytes.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// Its time may depend on what is public in `counter`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn xchacha20_xor_in_place(out: &mut [u8], key: &[u8; 32], nonce: &[u8; 24], counter: u32) -> bool {
        let _n0 = out.len();
        let _m0 = checks::unique(out);
        let n = _n0;
        let _m3 = checks::shared(key);
        let _m4 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`xchacha20_xor_in_place` requires that `out.len() == n`");
        let _result = unsafe { raw::xchacha20_xor(_m0.0, _m0.0, n, _m3.0, _m4.0, counter) };
        _result & 1 == 1
    }

    /// The one-time authenticator of a message.
    #[inline]
    #[track_caller]
    pub fn poly1305(tag: &mut [u8; 16], message: &[u8], key: &[u8; 32]) {
        let _n1 = message.len();
        let _m0 = checks::unique(tag);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _m3 = checks::shared(key);
        let _result = unsafe { raw::poly1305(_m0.0, _m1.0, message_len, _m3.0) };
    }

    #[inline]
    #[track_caller]
    pub fn poly1305_init(key: &[u8; 32]) -> Poly1305Context {
        let mut context: Poly1305Context = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut context);
        let _m1 = checks::shared(key);
        let _result = unsafe { raw::poly1305_init(_m0.0, _m1.0) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn poly1305_update(context: &mut Poly1305Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::poly1305_update(_m0.0, _m1.0, data_len) };
    }

    #[inline]
    #[track_caller]
    pub fn poly1305_final(tag: &mut [u8; 16], context: &Poly1305Context) {
        let _m0 = checks::unique(tag);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::poly1305_final(_m0.0, _m1.0) };
    }

    /// Encrypts `n` bytes, and authenticates them and `aad`. False, with nothing written, past 256 GiB.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    /// - `input.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn chacha20poly1305_seal(out: &mut [u8], tag: &mut [u8; 16], input: &[u8], aad: &[u8], key: &[u8; 32], nonce: &[u8; 12]) -> bool {
        let _n0 = out.len();
        let _n2 = input.len();
        let _n4 = aad.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::unique(tag);
        let _m2 = checks::shared(input);
        let n = _n0;
        let _m4 = checks::shared(aad);
        let aad_len = _n4;
        let _m6 = checks::shared(key);
        let _m7 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`chacha20poly1305_seal` requires that `out.len() == n`");
        checks::demand((_n2 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`chacha20poly1305_seal` requires that `input.len() == n`");
        let _result = unsafe { raw::chacha20poly1305_seal(_m0.0, _m1.0, _m2.0, n, _m4.0, aad_len, _m6.0, _m7.0) };
        _result & 1 == 1
    }

    /// Encrypts `n` bytes, and authenticates them and `aad`. False, with nothing written, past 256 GiB.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn chacha20poly1305_seal_in_place(out: &mut [u8], tag: &mut [u8; 16], aad: &[u8], key: &[u8; 32], nonce: &[u8; 12]) -> bool {
        let _n0 = out.len();
        let _n4 = aad.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::unique(tag);
        let n = _n0;
        let _m4 = checks::shared(aad);
        let aad_len = _n4;
        let _m6 = checks::shared(key);
        let _m7 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`chacha20poly1305_seal_in_place` requires that `out.len() == n`");
        let _result = unsafe { raw::chacha20poly1305_seal(_m0.0, _m1.0, _m0.0, n, _m4.0, aad_len, _m6.0, _m7.0) };
        _result & 1 == 1
    }

    /// Decrypts `n` bytes if the tag is theirs and `aad`'s. If not, it is false, and writes nothing.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    /// - `input.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn chacha20poly1305_open(out: &mut [u8], input: &[u8], tag: &[u8; 16], aad: &[u8], key: &[u8; 32], nonce: &[u8; 12]) -> bool {
        let _n0 = out.len();
        let _n1 = input.len();
        let _n4 = aad.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::shared(input);
        let n = _n0;
        let _m3 = checks::shared(tag);
        let _m4 = checks::shared(aad);
        let aad_len = _n4;
        let _m6 = checks::shared(key);
        let _m7 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`chacha20poly1305_open` requires that `out.len() == n`");
        checks::demand((_n1 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`chacha20poly1305_open` requires that `input.len() == n`");
        checks::probe::<12288>();
        let _result = unsafe { raw::chacha20poly1305_open(_m0.0, _m1.0, n, _m3.0, _m4.0, aad_len, _m6.0, _m7.0) };
        _result & 1 == 1
    }

    /// Decrypts `n` bytes if the tag is theirs and `aad`'s. If not, it is false, and writes nothing.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn chacha20poly1305_open_in_place(out: &mut [u8], tag: &[u8; 16], aad: &[u8], key: &[u8; 32], nonce: &[u8; 12]) -> bool {
        let _n0 = out.len();
        let _n4 = aad.len();
        let _m0 = checks::unique(out);
        let n = _n0;
        let _m3 = checks::shared(tag);
        let _m4 = checks::shared(aad);
        let aad_len = _n4;
        let _m6 = checks::shared(key);
        let _m7 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`chacha20poly1305_open_in_place` requires that `out.len() == n`");
        checks::probe::<12288>();
        let _result = unsafe { raw::chacha20poly1305_open(_m0.0, _m0.0, n, _m3.0, _m4.0, aad_len, _m6.0, _m7.0) };
        _result & 1 == 1
    }

    /// The same as `chacha20poly1305_seal`, with a nonce of 24 bytes.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    /// - `input.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn xchacha20poly1305_seal(out: &mut [u8], tag: &mut [u8; 16], input: &[u8], aad: &[u8], key: &[u8; 32], nonce: &[u8; 24]) -> bool {
        let _n0 = out.len();
        let _n2 = input.len();
        let _n4 = aad.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::unique(tag);
        let _m2 = checks::shared(input);
        let n = _n0;
        let _m4 = checks::shared(aad);
        let aad_len = _n4;
        let _m6 = checks::shared(key);
        let _m7 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`xchacha20poly1305_seal` requires that `out.len() == n`");
        checks::demand((_n2 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`xchacha20poly1305_seal` requires that `input.len() == n`");
        let _result = unsafe { raw::xchacha20poly1305_seal(_m0.0, _m1.0, _m2.0, n, _m4.0, aad_len, _m6.0, _m7.0) };
        _result & 1 == 1
    }

    /// The same as `chacha20poly1305_seal`, with a nonce of 24 bytes.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn xchacha20poly1305_seal_in_place(out: &mut [u8], tag: &mut [u8; 16], aad: &[u8], key: &[u8; 32], nonce: &[u8; 24]) -> bool {
        let _n0 = out.len();
        let _n4 = aad.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::unique(tag);
        let n = _n0;
        let _m4 = checks::shared(aad);
        let aad_len = _n4;
        let _m6 = checks::shared(key);
        let _m7 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`xchacha20poly1305_seal_in_place` requires that `out.len() == n`");
        let _result = unsafe { raw::xchacha20poly1305_seal(_m0.0, _m1.0, _m0.0, n, _m4.0, aad_len, _m6.0, _m7.0) };
        _result & 1 == 1
    }

    /// The same as `chacha20poly1305_open`, with a nonce of 24 bytes.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    /// - `input.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn xchacha20poly1305_open(out: &mut [u8], input: &[u8], tag: &[u8; 16], aad: &[u8], key: &[u8; 32], nonce: &[u8; 24]) -> bool {
        let _n0 = out.len();
        let _n1 = input.len();
        let _n4 = aad.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::shared(input);
        let n = _n0;
        let _m3 = checks::shared(tag);
        let _m4 = checks::shared(aad);
        let aad_len = _n4;
        let _m6 = checks::shared(key);
        let _m7 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`xchacha20poly1305_open` requires that `out.len() == n`");
        checks::demand((_n1 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`xchacha20poly1305_open` requires that `input.len() == n`");
        checks::probe::<12288>();
        let _result = unsafe { raw::xchacha20poly1305_open(_m0.0, _m1.0, n, _m3.0, _m4.0, aad_len, _m6.0, _m7.0) };
        _result & 1 == 1
    }

    /// The same as `chacha20poly1305_open`, with a nonce of 24 bytes.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn xchacha20poly1305_open_in_place(out: &mut [u8], tag: &[u8; 16], aad: &[u8], key: &[u8; 32], nonce: &[u8; 24]) -> bool {
        let _n0 = out.len();
        let _n4 = aad.len();
        let _m0 = checks::unique(out);
        let n = _n0;
        let _m3 = checks::shared(tag);
        let _m4 = checks::shared(aad);
        let aad_len = _n4;
        let _m6 = checks::shared(key);
        let _m7 = checks::shared(nonce);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`xchacha20poly1305_open_in_place` requires that `out.len() == n`");
        checks::probe::<12288>();
        let _result = unsafe { raw::xchacha20poly1305_open(_m0.0, _m0.0, n, _m3.0, _m4.0, aad_len, _m6.0, _m7.0) };
        _result & 1 == 1
    }

    /// SHA3-224 of a message.
    #[inline]
    #[track_caller]
    pub fn sha3_224(digest: &mut [u8; 28], message: &[u8]) {
        let _n1 = message.len();
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _result = unsafe { raw::sha3_224(_m0.0, _m1.0, message_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha3_224_init() -> Sha3_224Context {
        let mut context: Sha3_224Context = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut context);
        let _result = unsafe { raw::sha3_224_init(_m0.0) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn sha3_224_update(context: &mut Sha3_224Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::sha3_224_update(_m0.0, _m1.0, data_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha3_224_final(digest: &mut [u8; 28], context: &Sha3_224Context) {
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::sha3_224_final(_m0.0, _m1.0) };
    }

    /// SHA3-256 of a message.
    #[inline]
    #[track_caller]
    pub fn sha3_256(digest: &mut [u8; 32], message: &[u8]) {
        let _n1 = message.len();
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _result = unsafe { raw::sha3_256(_m0.0, _m1.0, message_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha3_256_init() -> Sha3_256Context {
        let mut context: Sha3_256Context = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut context);
        let _result = unsafe { raw::sha3_256_init(_m0.0) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn sha3_256_update(context: &mut Sha3_256Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::sha3_256_update(_m0.0, _m1.0, data_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha3_256_final(digest: &mut [u8; 32], context: &Sha3_256Context) {
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::sha3_256_final(_m0.0, _m1.0) };
    }

    /// SHA3-384 of a message.
    #[inline]
    #[track_caller]
    pub fn sha3_384(digest: &mut [u8; 48], message: &[u8]) {
        let _n1 = message.len();
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _result = unsafe { raw::sha3_384(_m0.0, _m1.0, message_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha3_384_init() -> Sha3_384Context {
        let mut context: Sha3_384Context = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut context);
        let _result = unsafe { raw::sha3_384_init(_m0.0) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn sha3_384_update(context: &mut Sha3_384Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::sha3_384_update(_m0.0, _m1.0, data_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha3_384_final(digest: &mut [u8; 48], context: &Sha3_384Context) {
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::sha3_384_final(_m0.0, _m1.0) };
    }

    /// SHA3-512 of a message.
    #[inline]
    #[track_caller]
    pub fn sha3_512(digest: &mut [u8; 64], message: &[u8]) {
        let _n1 = message.len();
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _result = unsafe { raw::sha3_512(_m0.0, _m1.0, message_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha3_512_init() -> Sha3_512Context {
        let mut context: Sha3_512Context = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut context);
        let _result = unsafe { raw::sha3_512_init(_m0.0) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn sha3_512_update(context: &mut Sha3_512Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::sha3_512_update(_m0.0, _m1.0, data_len) };
    }

    #[inline]
    #[track_caller]
    pub fn sha3_512_final(digest: &mut [u8; 64], context: &Sha3_512Context) {
        let _m0 = checks::unique(digest);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::sha3_512_final(_m0.0, _m1.0) };
    }

    /// As many bytes of SHAKE128 of a message as `out` holds.
    #[inline]
    #[track_caller]
    pub fn shake128(out: &mut [u8], message: &[u8]) {
        let _n0 = out.len();
        let _n2 = message.len();
        let _m0 = checks::unique(out);
        let out_len = _n0;
        let _m2 = checks::shared(message);
        let message_len = _n2;
        let _result = unsafe { raw::shake128(_m0.0, out_len, _m2.0, message_len) };
    }

    #[inline]
    #[track_caller]
    pub fn shake128_init() -> Shake128Context {
        let mut context: Shake128Context = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut context);
        let _result = unsafe { raw::shake128_init(_m0.0) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn shake128_update(context: &mut Shake128Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::shake128_update(_m0.0, _m1.0, data_len) };
    }

    #[inline]
    #[track_caller]
    pub fn shake128_final(out: &mut [u8], context: &Shake128Context) {
        let _n0 = out.len();
        let _m0 = checks::unique(out);
        let out_len = _n0;
        let _m2 = checks::shared(context);
        let _result = unsafe { raw::shake128_final(_m0.0, out_len, _m2.0) };
    }

    /// As many bytes of SHAKE256 of a message as `out` holds.
    #[inline]
    #[track_caller]
    pub fn shake256(out: &mut [u8], message: &[u8]) {
        let _n0 = out.len();
        let _n2 = message.len();
        let _m0 = checks::unique(out);
        let out_len = _n0;
        let _m2 = checks::shared(message);
        let message_len = _n2;
        let _result = unsafe { raw::shake256(_m0.0, out_len, _m2.0, message_len) };
    }

    #[inline]
    #[track_caller]
    pub fn shake256_init() -> Shake256Context {
        let mut context: Shake256Context = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut context);
        let _result = unsafe { raw::shake256_init(_m0.0) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn shake256_update(context: &mut Shake256Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::shake256_update(_m0.0, _m1.0, data_len) };
    }

    #[inline]
    #[track_caller]
    pub fn shake256_final(out: &mut [u8], context: &Shake256Context) {
        let _n0 = out.len();
        let _m0 = checks::unique(out);
        let out_len = _n0;
        let _m2 = checks::shared(context);
        let _result = unsafe { raw::shake256_final(_m0.0, out_len, _m2.0) };
    }

    /// HMAC-SHA-256 of a message, with a key of any length.
    #[inline]
    #[track_caller]
    pub fn hmac_sha256(tag: &mut [u8; 32], message: &[u8], key: &[u8]) {
        let _n1 = message.len();
        let _n3 = key.len();
        let _m0 = checks::unique(tag);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _m3 = checks::shared(key);
        let key_len = _n3;
        let _result = unsafe { raw::hmac_sha256(_m0.0, _m1.0, message_len, _m3.0, key_len) };
    }

    #[inline]
    #[track_caller]
    pub fn hmac_sha256_init(key: &[u8]) -> HmacSha256Context {
        let mut context: HmacSha256Context = unsafe { ::core::mem::zeroed() };
        let _n1 = key.len();
        let _m0 = checks::unique(&mut context);
        let _m1 = checks::shared(key);
        let key_len = _n1;
        let _result = unsafe { raw::hmac_sha256_init(_m0.0, _m1.0, key_len) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn hmac_sha256_update(context: &mut HmacSha256Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::hmac_sha256_update(_m0.0, _m1.0, data_len) };
    }

    /// The tag of all that the context has been given. False if that was too long for the hash.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn hmac_sha256_final(tag: &mut [u8; 32], context: &HmacSha256Context) -> bool {
        let _m0 = checks::unique(tag);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::hmac_sha256_final(_m0.0, _m1.0) };
        _result & 1 == 1
    }

    /// HKDF with SHA-256. False, with `out` as it was, if that holds more than 255 digests.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn hkdf_sha256(out: &mut [u8], secret: &[u8], salt: &[u8], info: &[u8]) -> bool {
        let _n0 = out.len();
        let _n2 = secret.len();
        let _n4 = salt.len();
        let _n6 = info.len();
        let _m0 = checks::unique(out);
        let out_len = _n0;
        let _m2 = checks::shared(secret);
        let secret_len = _n2;
        let _m4 = checks::shared(salt);
        let salt_len = _n4;
        let _m6 = checks::shared(info);
        let info_len = _n6;
        let _result = unsafe { raw::hkdf_sha256(_m0.0, out_len, _m2.0, secret_len, _m4.0, salt_len, _m6.0, info_len) };
        _result & 1 == 1
    }

    /// HMAC-SHA-384 of a message, with a key of any length.
    #[inline]
    #[track_caller]
    pub fn hmac_sha384(tag: &mut [u8; 48], message: &[u8], key: &[u8]) {
        let _n1 = message.len();
        let _n3 = key.len();
        let _m0 = checks::unique(tag);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _m3 = checks::shared(key);
        let key_len = _n3;
        let _result = unsafe { raw::hmac_sha384(_m0.0, _m1.0, message_len, _m3.0, key_len) };
    }

    #[inline]
    #[track_caller]
    pub fn hmac_sha384_init(key: &[u8]) -> HmacSha384Context {
        let mut context: HmacSha384Context = unsafe { ::core::mem::zeroed() };
        let _n1 = key.len();
        let _m0 = checks::unique(&mut context);
        let _m1 = checks::shared(key);
        let key_len = _n1;
        let _result = unsafe { raw::hmac_sha384_init(_m0.0, _m1.0, key_len) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn hmac_sha384_update(context: &mut HmacSha384Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::hmac_sha384_update(_m0.0, _m1.0, data_len) };
    }

    /// The tag of all that the context has been given. False if that was too long for the hash.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn hmac_sha384_final(tag: &mut [u8; 48], context: &HmacSha384Context) -> bool {
        let _m0 = checks::unique(tag);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::hmac_sha384_final(_m0.0, _m1.0) };
        _result & 1 == 1
    }

    /// HKDF with SHA-384. False, with `out` as it was, if that holds more than 255 digests.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn hkdf_sha384(out: &mut [u8], secret: &[u8], salt: &[u8], info: &[u8]) -> bool {
        let _n0 = out.len();
        let _n2 = secret.len();
        let _n4 = salt.len();
        let _n6 = info.len();
        let _m0 = checks::unique(out);
        let out_len = _n0;
        let _m2 = checks::shared(secret);
        let secret_len = _n2;
        let _m4 = checks::shared(salt);
        let salt_len = _n4;
        let _m6 = checks::shared(info);
        let info_len = _n6;
        checks::probe::<8192>();
        let _result = unsafe { raw::hkdf_sha384(_m0.0, out_len, _m2.0, secret_len, _m4.0, salt_len, _m6.0, info_len) };
        _result & 1 == 1
    }

    /// HMAC-SHA-512 of a message, with a key of any length.
    #[inline]
    #[track_caller]
    pub fn hmac_sha512(tag: &mut [u8; 64], message: &[u8], key: &[u8]) {
        let _n1 = message.len();
        let _n3 = key.len();
        let _m0 = checks::unique(tag);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _m3 = checks::shared(key);
        let key_len = _n3;
        let _result = unsafe { raw::hmac_sha512(_m0.0, _m1.0, message_len, _m3.0, key_len) };
    }

    #[inline]
    #[track_caller]
    pub fn hmac_sha512_init(key: &[u8]) -> HmacSha512Context {
        let mut context: HmacSha512Context = unsafe { ::core::mem::zeroed() };
        let _n1 = key.len();
        let _m0 = checks::unique(&mut context);
        let _m1 = checks::shared(key);
        let key_len = _n1;
        let _result = unsafe { raw::hmac_sha512_init(_m0.0, _m1.0, key_len) };
        context
    }

    #[inline]
    #[track_caller]
    pub fn hmac_sha512_update(context: &mut HmacSha512Context, data: &[u8]) {
        let _n1 = data.len();
        let _m0 = checks::unique(context);
        let _m1 = checks::shared(data);
        let data_len = _n1;
        let _result = unsafe { raw::hmac_sha512_update(_m0.0, _m1.0, data_len) };
    }

    /// The tag of all that the context has been given. False if that was too long for the hash.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn hmac_sha512_final(tag: &mut [u8; 64], context: &HmacSha512Context) -> bool {
        let _m0 = checks::unique(tag);
        let _m1 = checks::shared(context);
        let _result = unsafe { raw::hmac_sha512_final(_m0.0, _m1.0) };
        _result & 1 == 1
    }

    /// HKDF with SHA-512. False, with `out` as it was, if that holds more than 255 digests.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn hkdf_sha512(out: &mut [u8], secret: &[u8], salt: &[u8], info: &[u8]) -> bool {
        let _n0 = out.len();
        let _n2 = secret.len();
        let _n4 = salt.len();
        let _n6 = info.len();
        let _m0 = checks::unique(out);
        let out_len = _n0;
        let _m2 = checks::shared(secret);
        let secret_len = _n2;
        let _m4 = checks::shared(salt);
        let salt_len = _n4;
        let _m6 = checks::shared(info);
        let info_len = _n6;
        checks::probe::<8192>();
        let _result = unsafe { raw::hkdf_sha512(_m0.0, out_len, _m2.0, secret_len, _m4.0, salt_len, _m6.0, info_len) };
        _result & 1 == 1
    }

    /// Expands a key of 128 bits.
    #[inline]
    #[track_caller]
    pub fn aes128_init(bytes: &[u8; 16]) -> AesKey {
        let mut key: AesKey = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut key);
        let _m1 = checks::shared(bytes);
        let _result = unsafe { raw::aes128_init(_m0.0, _m1.0) };
        key
    }

    /// Expands a key of 192 bits.
    #[inline]
    #[track_caller]
    pub fn aes192_init(bytes: &[u8; 24]) -> AesKey {
        let mut key: AesKey = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut key);
        let _m1 = checks::shared(bytes);
        let _result = unsafe { raw::aes192_init(_m0.0, _m1.0) };
        key
    }

    /// Expands a key of 256 bits.
    #[inline]
    #[track_caller]
    pub fn aes256_init(bytes: &[u8; 32]) -> AesKey {
        let mut key: AesKey = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut key);
        let _m1 = checks::shared(bytes);
        let _result = unsafe { raw::aes256_init(_m0.0, _m1.0) };
        key
    }

    /// Section 6.1: encrypts `n` blocks, each by itself.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == 16 * n`
    /// - `input.len() == 16 * n`
    #[inline]
    #[track_caller]
    pub fn aes_ecb_encrypt(out: &mut [u8], input: &[u8], key: &AesKey) {
        let _n0 = out.len();
        let _n1 = input.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::shared(input);
        let n = _n0 / 16;
        let _m3 = checks::shared(key);
        checks::demand((_n0 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_ecb_encrypt` requires that `out.len() == 16 * n`");
        checks::demand((_n1 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_ecb_encrypt` requires that `input.len() == 16 * n`");
        let _result = unsafe { raw::aes_ecb_encrypt(_m0.0, _m1.0, n, _m3.0) };
    }

    /// Section 6.1: encrypts `n` blocks, each by itself.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == 16 * n`
    #[inline]
    #[track_caller]
    pub fn aes_ecb_encrypt_in_place(out: &mut [u8], key: &AesKey) {
        let _n0 = out.len();
        let _m0 = checks::unique(out);
        let n = _n0 / 16;
        let _m3 = checks::shared(key);
        checks::demand((_n0 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_ecb_encrypt_in_place` requires that `out.len() == 16 * n`");
        let _result = unsafe { raw::aes_ecb_encrypt(_m0.0, _m0.0, n, _m3.0) };
    }

    /// Decrypts `n` blocks, each by itself.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == 16 * n`
    /// - `input.len() == 16 * n`
    #[inline]
    #[track_caller]
    pub fn aes_ecb_decrypt(out: &mut [u8], input: &[u8], key: &AesKey) {
        let _n0 = out.len();
        let _n1 = input.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::shared(input);
        let n = _n0 / 16;
        let _m3 = checks::shared(key);
        checks::demand((_n0 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_ecb_decrypt` requires that `out.len() == 16 * n`");
        checks::demand((_n1 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_ecb_decrypt` requires that `input.len() == 16 * n`");
        let _result = unsafe { raw::aes_ecb_decrypt(_m0.0, _m1.0, n, _m3.0) };
    }

    /// Decrypts `n` blocks, each by itself.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == 16 * n`
    #[inline]
    #[track_caller]
    pub fn aes_ecb_decrypt_in_place(out: &mut [u8], key: &AesKey) {
        let _n0 = out.len();
        let _m0 = checks::unique(out);
        let n = _n0 / 16;
        let _m3 = checks::shared(key);
        checks::demand((_n0 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_ecb_decrypt_in_place` requires that `out.len() == 16 * n`");
        let _result = unsafe { raw::aes_ecb_decrypt(_m0.0, _m0.0, n, _m3.0) };
    }

    /// Encrypts `n` blocks in a chain.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == 16 * n`
    /// - `input.len() == 16 * n`
    #[inline]
    #[track_caller]
    pub fn aes_cbc_encrypt(out: &mut [u8], input: &[u8], key: &AesKey, iv: &[u8; 16]) {
        let _n0 = out.len();
        let _n1 = input.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::shared(input);
        let n = _n0 / 16;
        let _m3 = checks::shared(key);
        let _m4 = checks::shared(iv);
        checks::demand((_n0 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_cbc_encrypt` requires that `out.len() == 16 * n`");
        checks::demand((_n1 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_cbc_encrypt` requires that `input.len() == 16 * n`");
        let _result = unsafe { raw::aes_cbc_encrypt(_m0.0, _m1.0, n, _m3.0, _m4.0) };
    }

    /// Encrypts `n` blocks in a chain.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == 16 * n`
    #[inline]
    #[track_caller]
    pub fn aes_cbc_encrypt_in_place(out: &mut [u8], key: &AesKey, iv: &[u8; 16]) {
        let _n0 = out.len();
        let _m0 = checks::unique(out);
        let n = _n0 / 16;
        let _m3 = checks::shared(key);
        let _m4 = checks::shared(iv);
        checks::demand((_n0 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_cbc_encrypt_in_place` requires that `out.len() == 16 * n`");
        let _result = unsafe { raw::aes_cbc_encrypt(_m0.0, _m0.0, n, _m3.0, _m4.0) };
    }

    /// Decrypts a chain of `n` blocks.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == 16 * n`
    /// - `input.len() == 16 * n`
    #[inline]
    #[track_caller]
    pub fn aes_cbc_decrypt(out: &mut [u8], input: &[u8], key: &AesKey, iv: &[u8; 16]) {
        let _n0 = out.len();
        let _n1 = input.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::shared(input);
        let n = _n0 / 16;
        let _m3 = checks::shared(key);
        let _m4 = checks::shared(iv);
        checks::demand((_n0 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_cbc_decrypt` requires that `out.len() == 16 * n`");
        checks::demand((_n1 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_cbc_decrypt` requires that `input.len() == 16 * n`");
        let _result = unsafe { raw::aes_cbc_decrypt(_m0.0, _m1.0, n, _m3.0, _m4.0) };
    }

    /// Decrypts a chain of `n` blocks.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == 16 * n`
    #[inline]
    #[track_caller]
    pub fn aes_cbc_decrypt_in_place(out: &mut [u8], key: &AesKey, iv: &[u8; 16]) {
        let _n0 = out.len();
        let _m0 = checks::unique(out);
        let n = _n0 / 16;
        let _m3 = checks::shared(key);
        let _m4 = checks::shared(iv);
        checks::demand((_n0 as i128) == checks::count(checks::exact((16i128).checked_mul(checks::exact(i128::try_from((n as u128)).ok())))), "`aes_cbc_decrypt_in_place` requires that `out.len() == 16 * n`");
        let _result = unsafe { raw::aes_cbc_decrypt(_m0.0, _m0.0, n, _m3.0, _m4.0) };
    }

    /// Encrypts or decrypts `n` bytes. The last 32 bits of the counter block count, big-endian, from
    /// those of `first`. False, with `out` as it was, if they would wrap.
    ///
    /// Its time may depend on what is public in `first`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    /// - `input.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn aes_ctr_xor(out: &mut [u8], input: &[u8], key: &AesKey, first: &[u8; 16]) -> bool {
        let _n0 = out.len();
        let _n1 = input.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::shared(input);
        let n = _n0;
        let _m3 = checks::shared(key);
        let _m4 = checks::shared(first);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`aes_ctr_xor` requires that `out.len() == n`");
        checks::demand((_n1 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`aes_ctr_xor` requires that `input.len() == n`");
        let _result = unsafe { raw::aes_ctr_xor(_m0.0, _m1.0, n, _m3.0, _m4.0) };
        _result & 1 == 1
    }

    /// Encrypts or decrypts `n` bytes. The last 32 bits of the counter block count, big-endian, from
    /// those of `first`. False, with `out` as it was, if they would wrap.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// Its time may depend on what is public in `first`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn aes_ctr_xor_in_place(out: &mut [u8], key: &AesKey, first: &[u8; 16]) -> bool {
        let _n0 = out.len();
        let _m0 = checks::unique(out);
        let n = _n0;
        let _m3 = checks::shared(key);
        let _m4 = checks::shared(first);
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`aes_ctr_xor_in_place` requires that `out.len() == n`");
        let _result = unsafe { raw::aes_ctr_xor(_m0.0, _m0.0, n, _m3.0, _m4.0) };
        _result & 1 == 1
    }

    /// Makes a key for GCM of an expanded one.
    #[inline]
    #[track_caller]
    pub fn aes_gcm_init(key: &AesKey) -> AesGcmKey {
        let mut gcm: AesGcmKey = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut gcm);
        let _m1 = checks::shared(key);
        let _result = unsafe { raw::aes_gcm_init(_m0.0, _m1.0) };
        gcm
    }

    /// Encrypts `n` bytes, and authenticates them and `aad`. An IV of 12 bytes is the usual one, and
    /// the fastest. False, with nothing written, if the IV is empty or `n` is past 2^36 - 32.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    /// - `input.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn aes_gcm_seal(out: &mut [u8], tag: &mut [u8; 16], input: &[u8], aad: &[u8], key: &AesGcmKey, iv: &[u8]) -> bool {
        let _n0 = out.len();
        let _n2 = input.len();
        let _n4 = aad.len();
        let _n7 = iv.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::unique(tag);
        let _m2 = checks::shared(input);
        let n = _n0;
        let _m4 = checks::shared(aad);
        let aad_len = _n4;
        let _m6 = checks::shared(key);
        let _m7 = checks::shared(iv);
        let iv_len = _n7;
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`aes_gcm_seal` requires that `out.len() == n`");
        checks::demand((_n2 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`aes_gcm_seal` requires that `input.len() == n`");
        let _result = unsafe { raw::aes_gcm_seal(_m0.0, _m1.0, _m2.0, n, _m4.0, aad_len, _m6.0, _m7.0, iv_len) };
        _result & 1 == 1
    }

    /// Encrypts `n` bytes, and authenticates them and `aad`. An IV of 12 bytes is the usual one, and
    /// the fastest. False, with nothing written, if the IV is empty or `n` is past 2^36 - 32.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn aes_gcm_seal_in_place(out: &mut [u8], tag: &mut [u8; 16], aad: &[u8], key: &AesGcmKey, iv: &[u8]) -> bool {
        let _n0 = out.len();
        let _n4 = aad.len();
        let _n7 = iv.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::unique(tag);
        let n = _n0;
        let _m4 = checks::shared(aad);
        let aad_len = _n4;
        let _m6 = checks::shared(key);
        let _m7 = checks::shared(iv);
        let iv_len = _n7;
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`aes_gcm_seal_in_place` requires that `out.len() == n`");
        let _result = unsafe { raw::aes_gcm_seal(_m0.0, _m1.0, _m0.0, n, _m4.0, aad_len, _m6.0, _m7.0, iv_len) };
        _result & 1 == 1
    }

    /// Decrypts `n` bytes if the tag is theirs and `aad`'s. If not, it is false, and writes nothing.
    /// The tag may be cut to 4, 8 or 12 to 15 bytes. The protocol must fix its length, never the sender.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    /// - `input.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn aes_gcm_open(out: &mut [u8], input: &[u8], tag: &[u8], aad: &[u8], key: &AesGcmKey, iv: &[u8]) -> bool {
        let _n0 = out.len();
        let _n1 = input.len();
        let _n3 = tag.len();
        let _n5 = aad.len();
        let _n8 = iv.len();
        let _m0 = checks::unique(out);
        let _m1 = checks::shared(input);
        let n = _n0;
        let _m3 = checks::shared(tag);
        let tag_len = _n3;
        let _m5 = checks::shared(aad);
        let aad_len = _n5;
        let _m7 = checks::shared(key);
        let _m8 = checks::shared(iv);
        let iv_len = _n8;
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`aes_gcm_open` requires that `out.len() == n`");
        checks::demand((_n1 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`aes_gcm_open` requires that `input.len() == n`");
        let _result = unsafe { raw::aes_gcm_open(_m0.0, _m1.0, n, _m3.0, tag_len, _m5.0, aad_len, _m7.0, _m8.0, iv_len) };
        _result & 1 == 1
    }

    /// Decrypts `n` bytes if the tag is theirs and `aad`'s. If not, it is false, and writes nothing.
    /// The tag may be cut to 4, 8 or 12 to 15 bytes. The protocol must fix its length, never the sender.
    ///
    /// On entry, `out` holds `input`.
    ///
    /// # Panics
    ///
    /// It requires that:
    /// - `out.len() == n`
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn aes_gcm_open_in_place(out: &mut [u8], tag: &[u8], aad: &[u8], key: &AesGcmKey, iv: &[u8]) -> bool {
        let _n0 = out.len();
        let _n3 = tag.len();
        let _n5 = aad.len();
        let _n8 = iv.len();
        let _m0 = checks::unique(out);
        let n = _n0;
        let _m3 = checks::shared(tag);
        let tag_len = _n3;
        let _m5 = checks::shared(aad);
        let aad_len = _n5;
        let _m7 = checks::shared(key);
        let _m8 = checks::shared(iv);
        let iv_len = _n8;
        checks::demand((_n0 as i128) == checks::count(checks::exact(i128::try_from((n as u128)).ok())), "`aes_gcm_open_in_place` requires that `out.len() == n`");
        let _result = unsafe { raw::aes_gcm_open(_m0.0, _m0.0, n, _m3.0, tag_len, _m5.0, aad_len, _m7.0, _m8.0, iv_len) };
        _result & 1 == 1
    }

    /// The secret that is shared with a peer. False if that is all zeros, as for a point of small order.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn x25519(secret: &mut [u8; 32], private: &[u8; 32], peer: &[u8; 32]) -> bool {
        let _m0 = checks::unique(secret);
        let _m1 = checks::shared(private);
        let _m2 = checks::shared(peer);
        let _result = unsafe { raw::x25519(_m0.0, _m1.0, _m2.0) };
        _result & 1 == 1
    }

    /// The public key of a private one.
    #[inline]
    #[track_caller]
    pub fn x25519_public_key(key: &mut [u8; 32], private: &[u8; 32]) {
        let _m0 = checks::unique(key);
        let _m1 = checks::shared(private);
        let _result = unsafe { raw::x25519_public_key(_m0.0, _m1.0) };
    }

    /// Prepares a private key for signing.
    #[inline]
    #[track_caller]
    pub fn ed25519_init(private: &[u8; 32]) -> Ed25519Key {
        let mut key: Ed25519Key = unsafe { ::core::mem::zeroed() };
        let _m0 = checks::unique(&mut key);
        let _m1 = checks::shared(private);
        let _result = unsafe { raw::ed25519_init(_m0.0, _m1.0) };
        key
    }

    /// The public key of a prepared one.
    #[inline]
    #[track_caller]
    pub fn ed25519_public_key(public_key: &mut [u8; 32], key: &Ed25519Key) {
        let _m0 = checks::unique(public_key);
        let _m1 = checks::shared(key);
        let _result = unsafe { raw::ed25519_public_key(_m0.0, _m1.0) };
    }

    /// Signs a message.
    #[inline]
    #[track_caller]
    pub fn ed25519_sign(signature: &mut [u8; 64], message: &[u8], key: &Ed25519Key) {
        let _n1 = message.len();
        let _m0 = checks::unique(signature);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _m3 = checks::shared(key);
        let _result = unsafe { raw::ed25519_sign(_m0.0, _m1.0, message_len, _m3.0) };
    }

    /// Whether this is the key's signature of the message. Encodings that are not canonical are refused.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn ed25519_verify(signature: &[u8; 64], message: &[u8], public_key: &[u8; 32]) -> bool {
        let _n1 = message.len();
        let _m0 = checks::shared(signature);
        let _m1 = checks::shared(message);
        let message_len = _n1;
        let _m3 = checks::shared(public_key);
        checks::probe::<12288>();
        let _result = unsafe { raw::ed25519_verify(_m0.0, _m1.0, message_len, _m3.0) };
        _result & 1 == 1
    }

    /// The public key of a private one. False if that is zero, or not below the order.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn p256_public_key(key: &mut [u8; 65], private: &[u8; 32]) -> bool {
        let _m0 = checks::unique(key);
        let _m1 = checks::shared(private);
        let _result = unsafe { raw::p256_public_key(_m0.0, _m1.0) };
        _result & 1 == 1
    }

    /// Whether this is a point of the curve other than infinity.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn p256_validate(key: &[u8; 65]) -> bool {
        let _m0 = checks::shared(key);
        let _result = unsafe { raw::p256_validate(_m0.0) };
        _result & 1 == 1
    }

    /// The compressed form of a key. False if the key is not valid.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn p256_compress(short: &mut [u8; 33], p: &[u8; 65]) -> bool {
        let _m0 = checks::unique(short);
        let _m1 = checks::shared(p);
        let _result = unsafe { raw::p256_compress(_m0.0, _m1.0) };
        _result & 1 == 1
    }

    /// The key that has this compressed form. False if no valid one has.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn p256_decompress(key: &mut [u8; 65], short: &[u8; 33]) -> bool {
        let _m0 = checks::unique(key);
        let _m1 = checks::shared(short);
        let _result = unsafe { raw::p256_decompress(_m0.0, _m1.0) };
        _result & 1 == 1
    }

    /// The sum of two points. Infinity is all zeros. False if either is not on the curve.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn p256_add(sum: &mut [u8; 65], p: &[u8; 65], q: &[u8; 65]) -> bool {
        let _m0 = checks::unique(sum);
        let _m1 = checks::shared(p);
        let _m2 = checks::shared(q);
        let _result = unsafe { raw::p256_add(_m0.0, _m1.0, _m2.0) };
        _result & 1 == 1
    }

    /// Any number times a point. Infinity is all zeros. False if the point is not on the curve.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn p256_multiply(product: &mut [u8; 65], k: &[u8; 32], p: &[u8; 65]) -> bool {
        let _m0 = checks::unique(product);
        let _m1 = checks::shared(k);
        let _m2 = checks::shared(p);
        checks::probe::<8192>();
        let _result = unsafe { raw::p256_multiply(_m0.0, _m1.0, _m2.0) };
        _result & 1 == 1
    }

    /// The secret that is shared with a peer. False if either key is not valid.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn p256_ecdh(secret: &mut [u8; 32], private: &[u8; 32], peer: &[u8; 65]) -> bool {
        let _m0 = checks::unique(secret);
        let _m1 = checks::shared(private);
        let _m2 = checks::shared(peer);
        checks::probe::<8192>();
        let _result = unsafe { raw::p256_ecdh(_m0.0, _m1.0, _m2.0) };
        _result & 1 == 1
    }

    /// Signs a digest. The nonce must be secret, and serve no other. False if it or the key is not valid.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn p256_ecdsa_sign(signature: &mut [u8; 64], digest: &[u8], private: &[u8; 32], nonce: &[u8; 32]) -> bool {
        let _n1 = digest.len();
        let _m0 = checks::unique(signature);
        let _m1 = checks::shared(digest);
        let digest_len = _n1;
        let _m3 = checks::shared(private);
        let _m4 = checks::shared(nonce);
        let _result = unsafe { raw::p256_ecdsa_sign(_m0.0, _m1.0, digest_len, _m3.0, _m4.0) };
        _result & 1 == 1
    }

    /// Signs a digest, with the nonce that RFC 6979 gives. False if the key is not valid.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn p256_ecdsa_sign_deterministic(signature: &mut [u8; 64], digest: &[u8; 32], private: &[u8; 32]) -> bool {
        let _m0 = checks::unique(signature);
        let _m1 = checks::shared(digest);
        let _m2 = checks::shared(private);
        let _result = unsafe { raw::p256_ecdsa_sign_deterministic(_m0.0, _m1.0, _m2.0) };
        _result & 1 == 1
    }

    /// Whether the key is valid, and this is its signature of a digest.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn p256_ecdsa_verify(signature: &[u8; 64], digest: &[u8], key: &[u8; 65]) -> bool {
        let _n1 = digest.len();
        let _m0 = checks::shared(signature);
        let _m1 = checks::shared(digest);
        let digest_len = _n1;
        let _m3 = checks::shared(key);
        checks::probe::<8192>();
        let _result = unsafe { raw::p256_ecdsa_verify(_m0.0, _m1.0, digest_len, _m3.0) };
        _result & 1 == 1
    }

    mod raw {
        unsafe extern "C" {
            #[link_name = "cycloid_crypto_sha256"]
            pub fn sha256(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha256_init"]
            pub fn sha256_init(_: *mut u8);
            #[link_name = "cycloid_crypto_sha256_update"]
            pub fn sha256_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha256_final"]
            pub fn sha256_final(_: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_sha384"]
            pub fn sha384(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha384_init"]
            pub fn sha384_init(_: *mut u8);
            #[link_name = "cycloid_crypto_sha384_update"]
            pub fn sha384_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha384_final"]
            pub fn sha384_final(_: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_sha512"]
            pub fn sha512(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha512_init"]
            pub fn sha512_init(_: *mut u8);
            #[link_name = "cycloid_crypto_sha512_update"]
            pub fn sha512_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha512_final"]
            pub fn sha512_final(_: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_chacha20_xor"]
            pub fn chacha20_xor(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: *mut u8, _: u32) -> u8;
            #[link_name = "cycloid_crypto_xchacha20_xor"]
            pub fn xchacha20_xor(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: *mut u8, _: u32) -> u8;
            #[link_name = "cycloid_crypto_poly1305"]
            pub fn poly1305(_: *mut u8, _: *mut u8, _: usize, _: *mut u8);
            #[link_name = "cycloid_crypto_poly1305_init"]
            pub fn poly1305_init(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_poly1305_update"]
            pub fn poly1305_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_poly1305_final"]
            pub fn poly1305_final(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_chacha20poly1305_seal"]
            pub fn chacha20poly1305_seal(_: *mut u8, _: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_chacha20poly1305_open"]
            pub fn chacha20poly1305_open(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_xchacha20poly1305_seal"]
            pub fn xchacha20poly1305_seal(_: *mut u8, _: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_xchacha20poly1305_open"]
            pub fn xchacha20poly1305_open(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_sha3_224"]
            pub fn sha3_224(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha3_224_init"]
            pub fn sha3_224_init(_: *mut u8);
            #[link_name = "cycloid_crypto_sha3_224_update"]
            pub fn sha3_224_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha3_224_final"]
            pub fn sha3_224_final(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_sha3_256"]
            pub fn sha3_256(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha3_256_init"]
            pub fn sha3_256_init(_: *mut u8);
            #[link_name = "cycloid_crypto_sha3_256_update"]
            pub fn sha3_256_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha3_256_final"]
            pub fn sha3_256_final(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_sha3_384"]
            pub fn sha3_384(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha3_384_init"]
            pub fn sha3_384_init(_: *mut u8);
            #[link_name = "cycloid_crypto_sha3_384_update"]
            pub fn sha3_384_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha3_384_final"]
            pub fn sha3_384_final(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_sha3_512"]
            pub fn sha3_512(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha3_512_init"]
            pub fn sha3_512_init(_: *mut u8);
            #[link_name = "cycloid_crypto_sha3_512_update"]
            pub fn sha3_512_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_sha3_512_final"]
            pub fn sha3_512_final(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_shake128"]
            pub fn shake128(_: *mut u8, _: usize, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_shake128_init"]
            pub fn shake128_init(_: *mut u8);
            #[link_name = "cycloid_crypto_shake128_update"]
            pub fn shake128_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_shake128_final"]
            pub fn shake128_final(_: *mut u8, _: usize, _: *mut u8);
            #[link_name = "cycloid_crypto_shake256"]
            pub fn shake256(_: *mut u8, _: usize, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_shake256_init"]
            pub fn shake256_init(_: *mut u8);
            #[link_name = "cycloid_crypto_shake256_update"]
            pub fn shake256_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_shake256_final"]
            pub fn shake256_final(_: *mut u8, _: usize, _: *mut u8);
            #[link_name = "cycloid_crypto_hmac_sha256"]
            pub fn hmac_sha256(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_hmac_sha256_init"]
            pub fn hmac_sha256_init(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_hmac_sha256_update"]
            pub fn hmac_sha256_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_hmac_sha256_final"]
            pub fn hmac_sha256_final(_: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_hkdf_sha256"]
            pub fn hkdf_sha256(_: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: usize) -> u8;
            #[link_name = "cycloid_crypto_hmac_sha384"]
            pub fn hmac_sha384(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_hmac_sha384_init"]
            pub fn hmac_sha384_init(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_hmac_sha384_update"]
            pub fn hmac_sha384_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_hmac_sha384_final"]
            pub fn hmac_sha384_final(_: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_hkdf_sha384"]
            pub fn hkdf_sha384(_: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: usize) -> u8;
            #[link_name = "cycloid_crypto_hmac_sha512"]
            pub fn hmac_sha512(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_hmac_sha512_init"]
            pub fn hmac_sha512_init(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_hmac_sha512_update"]
            pub fn hmac_sha512_update(_: *mut u8, _: *mut u8, _: usize);
            #[link_name = "cycloid_crypto_hmac_sha512_final"]
            pub fn hmac_sha512_final(_: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_hkdf_sha512"]
            pub fn hkdf_sha512(_: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: usize) -> u8;
            #[link_name = "cycloid_crypto_aes128_init"]
            pub fn aes128_init(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_aes192_init"]
            pub fn aes192_init(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_aes256_init"]
            pub fn aes256_init(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_aes_ecb_encrypt"]
            pub fn aes_ecb_encrypt(_: *mut u8, _: *mut u8, _: usize, _: *mut u8);
            #[link_name = "cycloid_crypto_aes_ecb_decrypt"]
            pub fn aes_ecb_decrypt(_: *mut u8, _: *mut u8, _: usize, _: *mut u8);
            #[link_name = "cycloid_crypto_aes_cbc_encrypt"]
            pub fn aes_cbc_encrypt(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_aes_cbc_decrypt"]
            pub fn aes_cbc_decrypt(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_aes_ctr_xor"]
            pub fn aes_ctr_xor(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_aes_gcm_init"]
            pub fn aes_gcm_init(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_aes_gcm_seal"]
            pub fn aes_gcm_seal(_: *mut u8, _: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: *mut u8, _: usize) -> u8;
            #[link_name = "cycloid_crypto_aes_gcm_open"]
            pub fn aes_gcm_open(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: usize, _: *mut u8, _: *mut u8, _: usize) -> u8;
            #[link_name = "cycloid_crypto_x25519"]
            pub fn x25519(_: *mut u8, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_x25519_public_key"]
            pub fn x25519_public_key(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_ed25519_init"]
            pub fn ed25519_init(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_ed25519_public_key"]
            pub fn ed25519_public_key(_: *mut u8, _: *mut u8);
            #[link_name = "cycloid_crypto_ed25519_sign"]
            pub fn ed25519_sign(_: *mut u8, _: *mut u8, _: usize, _: *mut u8);
            #[link_name = "cycloid_crypto_ed25519_verify"]
            pub fn ed25519_verify(_: *mut u8, _: *mut u8, _: usize, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_p256_public_key"]
            pub fn p256_public_key(_: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_p256_validate"]
            pub fn p256_validate(_: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_p256_compress"]
            pub fn p256_compress(_: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_p256_decompress"]
            pub fn p256_decompress(_: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_p256_add"]
            pub fn p256_add(_: *mut u8, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_p256_multiply"]
            pub fn p256_multiply(_: *mut u8, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_p256_ecdh"]
            pub fn p256_ecdh(_: *mut u8, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_p256_ecdsa_sign"]
            pub fn p256_ecdsa_sign(_: *mut u8, _: *mut u8, _: usize, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_p256_ecdsa_sign_deterministic"]
            pub fn p256_ecdsa_sign_deterministic(_: *mut u8, _: *mut u8, _: *mut u8) -> u8;
            #[link_name = "cycloid_crypto_p256_ecdsa_verify"]
            pub fn p256_ecdsa_verify(_: *mut u8, _: *mut u8, _: usize, _: *mut u8) -> u8;
        }
    }

    mod checks {
        const _: () = ::core::assert!(usize::BITS == 64, "Cycloid's code is for 64-bit targets");

        /// The address and the size of an argument.
        pub type Memory = (*mut u8, usize);

        #[inline(always)]
        pub fn shared<T: ?Sized>(value: &T) -> Memory {
            (value as *const T as *mut u8, ::core::mem::size_of_val(value))
        }

        #[inline(always)]
        pub fn unique<T: ?Sized>(value: &mut T) -> Memory {
            let size = ::core::mem::size_of_val(value);
            (value as *mut T as *mut u8, size)
        }

        /// Some of its bytes, which must not be padding; none if they are out of range.
        #[inline(always)]
        pub unsafe fn part<'a>((start, size): Memory, at: u128, count: usize) -> &'a [u8] {
            match at + count as u128 <= size as u128 {
                true => unsafe { ::core::slice::from_raw_parts(start.add(at as usize), count) },
                false => &[],
            }
        }

        #[inline(always)]
        pub fn word(bytes: &[u8]) -> u128 {
            bytes.iter().rev().fold(0, |high, low| high << 8 | *low as u128)
        }

        /// Whether one little-endian number is below another.
        #[inline(always)]
        pub fn below(a: &[u8], b: &[u8]) -> u128 {
            let limb = |bytes: &[u8], at: usize| word(bytes.chunks(8).nth(at).unwrap_or(&[]));
            let limbs = 0..a.len().max(b.len()).div_ceil(8);
            limbs.fold(0, |borrow, at| limb(a, at).wrapping_sub(limb(b, at) + borrow) >> 127)
        }

        #[inline(always)]
        pub fn signed(word: u128, bits: u32) -> i128 {
            (word << (128 - bits)) as i128 >> (128 - bits)
        }

        #[inline(always)]
        pub fn select(condition: u128, then: u128, otherwise: u128) -> u128 {
            otherwise ^ (then ^ otherwise) & ::core::hint::black_box(condition.wrapping_neg())
        }

        #[inline(always)]
        #[track_caller]
        pub fn exact(number: Option<i128>) -> i128 {
            number.expect("an argument is out of range")
        }

        #[inline(always)]
        #[track_caller]
        pub fn count(number: i128) -> i128 {
            exact((number >= 0).then_some(number))
        }

        #[inline(always)]
        pub fn power(base: i128, exponent: i128) -> Option<i128> {
            base.checked_pow(u32::try_from(exponent.max(0)).ok()?)
        }

        #[inline(always)]
        #[track_caller]
        pub fn demand(holds: bool, message: &str) {
            ::core::assert!(holds, "{}", message);
        }

        /// Has Rust probe the stack, so that a large frame cannot jump over its guard page.
        #[inline(never)]
        pub fn probe<const BYTES: usize>() {
            ::core::hint::black_box(&mut ::core::mem::MaybeUninit::<[u8; BYTES]>::uninit());
        }
    }
}

#[allow(unused_imports)]
pub use self::cycloid_library::*;
