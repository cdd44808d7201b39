//! One small JSON file for each session, through which two hooks talk to each other.
//!
//! The files lie in the temporary folder, where any user may have been first.

use std::fmt::Write;

use codex_pair_core::format::{Json, JsonBuf, hash, json};
use codex_pair_core::fs::{self, SweepCursors, SweepOptions, WriteOptions};
use codex_pair_core::lock::Fence;
use codex_pair_core::sys::{Code, Durability, Error, Io, Kind, MAX_FILE_BYTES, Result, path};

const FOLDER_NAME: &str = "dev-team-verify-guard";
const SUFFIX: &str = ".json";
const MAX_NAME_BYTES: usize = 255;
const MAX_AGE_MS: f64 = 4.0 * 3_600_000.0;

/// The CRC-32 of `text`, in decimal.
pub fn cksum(text: &str) -> String {
    crc32fast::hash(text.as_bytes()).to_string()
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
pub async fn read(io: &Io, file: &str) -> JsonBuf {
    let state = json::read_or_log(io, file).await.filter(|state| state.as_json().is_object());
    state.unwrap_or_else(|| Json::trusted("{}").to_buf())
}

/// Makes it safe for user `uid` to lock and write `file`.
pub async fn prepare(io: &Io, file: &str, uid: Option<u32>) -> Result<()> {
    let folder = path::parent(file).unwrap_or(file);
    if path::name(folder) == FOLDER_NAME {
        fs::create_private_dir(io, folder, uid).await?;
    } else {
        // The mode of a folder that the caller chose, which may be `/tmp` itself, is not ours to change.
        io.create_dir_all(folder, 0o700, Durability::Cached).await?;
    }
    if is_link(io, file).await? {
        io.unlink(file).await?;
    }
    Ok(())
}

/// Replaces the state in `file`, and clears stale files beside it if its folder is ours.
pub async fn write(
    io: &Io,
    file: &str,
    state: &str,
    own_folder: &str,
    uid: Option<u32>,
    fence: Option<Fence<'_>>,
    cursors: &SweepCursors,
) -> Result<()> {
    // What we write, we must be able to read again.
    let line = ascii_line(Json::parse(state).map_err(|error| error.at(file))?);
    if line.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::from(Code::TooLarge).at(file));
    }
    prepare(io, file, uid).await?;
    if path::parent(file) == Some(own_folder) {
        io.log_err(sweep(io, own_folder, SweepOptions::default(), cursors).await);
    }
    let options = WriteOptions { mode: Some(0o600), fence, ..WriteOptions::UNFLUSHED };
    fs::write_atomic(io, file, line.as_bytes(), options).await
}

/// Removes every stale file in `folder`, and tells how many.
pub async fn purge(io: &Io, folder: &str) -> Result<usize> {
    if path::name(folder) == FOLDER_NAME && is_link(io, folder).await? {
        return Err(Error::new(Code::Loop, "refusing to delete through a symbolic link").at(folder));
    }
    let unbounded =
        SweepOptions { max_entries: Some(usize::MAX), max_removals: usize::MAX, ..Default::default() };
    sweep(io, folder, unbounded, &SweepCursors::default()).await
}

async fn sweep(io: &Io, folder: &str, bounds: SweepOptions, cursors: &SweepCursors) -> Result<usize> {
    let options =
        SweepOptions { max_age_ms: Some(MAX_AGE_MS), suffixes: Some(vec![SUFFIX.into()]), ..bounds };
    Ok(fs::sweep(io, folder, options, cursors).await?.removed)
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
