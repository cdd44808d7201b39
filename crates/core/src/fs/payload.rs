//! A hook's input, handed to a child process in a private file because it is too large for an argument.

use serde::Serialize;
use ts_rs::TS;

use super::sweep::{SweepCursors, SweepOptions, sweep_matching};
use crate::sys::{Access, Durability, Io, Result, path};

const SUFFIX: &str = ".payload";
const MAX_AGE_MS: f64 = 3_600_000.0;
const SWEEP_PROBABILITY: f64 = 1.0 / 16.0;

/// Writes `text` to a new file in `folder` that only its owner can read, and gives the path.
pub async fn stage(io: &Io, folder: &str, text: &[u8], cursors: &SweepCursors) -> Result<String> {
    io.create_dir_all(folder, 0o700, Durability::Cached).await?;
    let path = path::join(folder, &format!("{}-{:08x}{:08x}{SUFFIX}", io.now(), io.random(), io.random()));
    let written = io.open(&path, Access::Create, 0o600).await?.write_all(io, text).await;
    if written.is_err() {
        io.log_err(io.unlink(&path).await);
    }
    let options = SweepOptions {
        max_age_ms: Some(MAX_AGE_MS),
        probability: SWEEP_PROBABILITY,
        ..SweepOptions::default()
    };
    io.log_err(sweep_matching(io, folder, options, cursors, is_staged).await);
    written.map(|_| path)
}

/// Whether `name` is one that [`stage`] makes. The caller's folder may hold other `*.payload` files.
fn is_staged(name: &str) -> bool {
    let parts = name.strip_suffix(SUFFIX).and_then(|stem| stem.split_once('-'));
    parts.is_some_and(|(time, random)| {
        time.parse::<u64>().is_ok() && random.len() == 16 && u64::from_str_radix(random, 16).is_ok()
    })
}

/// What can happen to a staged file.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Damage {
    /// It is gone.
    Missing,
    /// It has another size.
    Partial,
}

/// What has happened to a staged file of `bytes` bytes, or `None` if it is intact.
pub async fn probe(io: &Io, path: &str, bytes: u64) -> Option<Damage> {
    match io.log_err(io.stat(path).await).flatten() {
        Some(stat) => (stat.size != bytes).then_some(Damage::Partial),
        None => Some(Damage::Missing),
    }
}
