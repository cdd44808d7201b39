//! SHA-256 in hexadecimal, as Node's `createHash` gives it.

use sha2::{Digest, Sha256};

/// All 64 digits.
pub fn hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The first 16 digits.
pub fn short_hex(bytes: &[u8]) -> String {
    hex(bytes)[..16].to_owned()
}
