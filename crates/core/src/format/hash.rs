//! SHA-256 in hexadecimal, as Node's `createHash` gives it.

use sha2::{Digest, Sha256};

/// The hash of `parts` with a NUL between each two.
pub fn hex_of_parts(parts: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for (index, part) in parts.iter().enumerate() {
        if index > 0 {
            hasher.update([0]);
        }
        hasher.update(part);
    }
    let mut hex = String::with_capacity(64);
    for byte in hasher.finalize() {
        hex.extend([byte >> 4, byte & 15].map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])));
    }
    hex
}

/// All 64 digits.
pub fn hex(bytes: &[u8]) -> String {
    hex_of_parts(&[bytes])
}

/// The first 16 digits.
pub fn short_hex(bytes: &[u8]) -> String {
    let mut hex = hex(bytes);
    hex.truncate(16);
    hex
}
