//! SHA-256 in hexadecimal, as Node's `createHash` gives it.

pub use codex_pair_pure::hash::{hex, short_hex};

use crate::sys::{Io, Op};

/// On WASM, longer input goes to Node's own hash, which is faster by more than the call costs.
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
