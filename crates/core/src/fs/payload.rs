//! A hook's input, handed to a child process in a private file because it is too large for an argument.

use super::{SweepOptions, sweep};
use crate::host::Access;
use crate::{Io, Result, path};

const SUFFIX: &str = ".payload";
const MAX_AGE_MS: f64 = 3_600_000.0;
const SWEEP_PROBABILITY: f64 = 1.0 / 16.0;

/// Writes `text` to a new file in `folder` that only its owner can read, and gives the path.
pub async fn stage(io: &Io, folder: &str, text: &[u8]) -> Result<String> {
    io.make_dirs(folder, 0o700).await?;
    let path = path::join(folder, &format!("{}-{:08x}{:08x}{SUFFIX}", io.now(), io.random(), io.random()));
    let written = io.open(&path, Access::Create, 0o600).await?.write_all(io, text).await;
    if written.is_err() {
        io.hide(io.unlink(&path).await);
    }
    let options = SweepOptions {
        max_age_ms: Some(MAX_AGE_MS),
        suffixes: Some(&[SUFFIX]),
        probability: SWEEP_PROBABILITY,
        ..SweepOptions::default()
    };
    io.hide(sweep(io, folder, options).await);
    written.map(|_| path)
}

/// What has happened to a staged file of `bytes` bytes, or `None` if it is intact.
pub async fn probe(io: &Io, path: &str, bytes: u64) -> Option<&'static str> {
    match io.hide(io.stat(path).await).flatten() {
        Some(stat) => (stat.size != bytes).then_some("partial"),
        None => Some("missing"),
    }
}
