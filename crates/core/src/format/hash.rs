//! SHA-256 in hexadecimal, as Node's `createHash` gives it.

use sha2::{Digest, Sha256};

use crate::sys::{Io, Op};

/// From here on, Node's hash is faster than ours on WASM by more than it takes to ask for it.
const LONG_BYTES: usize = 8192;

/// [`hex`], by the host if that is faster.
pub async fn hex_of_long(io: &Io, bytes: &[u8]) -> String {
    if bytes.len() >= LONG_BYTES
        && !io.is_native()
        && let Ok(reply) = io.perform_once(Op::Sha256 { bytes }).await
        && let Ok(hex) = String::from_utf8(reply.bytes())
    {
        return hex;
    }
    hex(bytes)
}

/// All 64 digits.
pub fn hex(bytes: &[u8]) -> String {
    let mut hex = String::with_capacity(64);
    for byte in Sha256::digest(bytes) {
        hex.extend([byte >> 4, byte & 15].map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])));
    }
    hex
}

/// The first 16 digits.
pub fn short_hex(bytes: &[u8]) -> String {
    let mut hex = hex(bytes);
    hex.truncate(16);
    hex
}
