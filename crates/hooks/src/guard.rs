//! One small JSON file for each session, through which two hooks talk to each other.
//!
//! The files lie in the temporary folder, where any user may have been first.

use std::fmt::Write;

use codex_pair_core::fs::{self, SweepOptions, WriteOptions};
use codex_pair_core::host::Kind;
use codex_pair_core::json::{Json, Raw};
use codex_pair_core::{Code, Error, Io, Result, hash, path};

use crate::pick_from;

const FOLDER_NAME: &str = "dev-team-verify-guard";
const SUFFIX: &str = ".json";
const MAX_NAME_BYTES: usize = 255;
const MAX_AGE_MS: f64 = 4.0 * 3_600_000.0;

/// The CRC-32 of `text`, in decimal. The tables of crc32fast would add 18 KB of WASM, to hash a path.
pub fn cksum(text: &str) -> String {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    (!text.bytes().fold(u32::MAX, |crc, byte| (0..8).fold(crc ^ u32::from(byte), shift))).to_string()
}

/// The folder of all sessions' files.
pub fn folder(temp: &str) -> String {
    path::join(temp, FOLDER_NAME)
}

/// The file of a session. A hash stands for a key that cannot be a file's name.
pub fn file_path(temp: &str, key: &str) -> String {
    let name = [key, SUFFIX].concat();
    let is_plain =
        if temp.starts_with('/') { !name.contains(['/', '\0']) } else { path::is_plain_name(&name) };
    let fits = is_plain && name.len() <= MAX_NAME_BYTES;
    path::join(&folder(temp), &if fits { name } else { hash::hex(key.as_bytes()) + SUFFIX })
}

/// The object in `file`, or an empty one.
pub async fn read(io: &Io, file: &str) -> Raw {
    let state = pick_from(io, file, |state| state.is_object().then(|| state.to_raw())).await;
    state.unwrap_or_else(|| Raw("{}".to_owned()))
}

/// Makes it safe for user `uid` to lock and write `file`.
pub async fn prepare(io: &Io, file: &str, uid: Option<u32>) -> Result<()> {
    let folder = path::parent(file).unwrap_or(file);
    if path::name(folder) == FOLDER_NAME {
        fs::make_private_dir(io, folder, uid).await?;
    } else {
        // The mode of a folder that the caller chose, which may be `/tmp` itself, is not ours to change.
        io.make_dirs(folder, 0o700).await?;
    }
    if is_link(io, file).await? {
        io.unlink(file).await?;
    }
    Ok(())
}

/// Replaces the state in `file`, and clears stale files beside it.
pub async fn write(io: &Io, file: &str, state: &str, uid: Option<u32>) -> Result<()> {
    // What we write, we must be able to read again.
    let line = ascii_line(Json::parse(state).map_err(|error| error.at(file))?);
    if line.len() as u64 > codex_pair_core::MAX_FILE_BYTES {
        return Err(Error::from(Code::TooLarge).at(file));
    }
    prepare(io, file, uid).await?;
    io.hide(sweep(io, path::parent(file).unwrap_or(file), SweepOptions::default()).await);
    let options = WriteOptions { mode: Some(0o600), ..WriteOptions::default() };
    fs::write_atomic(io, file, line.as_bytes(), options).await
}

/// Removes every stale file in `folder`, and tells how many.
pub async fn purge(io: &Io, folder: &str) -> Result<usize> {
    if path::name(folder) == FOLDER_NAME && is_link(io, folder).await? {
        return Err(Error::new(Code::Loop, "refusing to delete through a symbolic link").at(folder));
    }
    let unbounded = SweepOptions { max_entries: usize::MAX, max_removals: usize::MAX, ..Default::default() };
    sweep(io, folder, unbounded).await
}

async fn sweep(io: &Io, folder: &str, bounds: SweepOptions<'_>) -> Result<usize> {
    let options = SweepOptions { max_age_ms: Some(MAX_AGE_MS), suffixes: Some(&[SUFFIX]), ..bounds };
    Ok(fs::sweep(io, folder, options).await?.removed)
}

async fn is_link(io: &Io, path: &str) -> Result<bool> {
    Ok(io.lstat(path).await?.is_some_and(|stat| stat.kind == Kind::Link))
}

/// The Python hooks read the file in their locale's encoding, so only ASCII is safe.
fn ascii_line(state: Json<'_>) -> String {
    let mut line = String::with_capacity(state.text().len() + 1);
    for unit in state.text().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..=b'~') => line.push(byte.into()),
            _ => _ = write!(line, "\\u{unit:04x}"),
        }
    }
    line + "\n"
}
