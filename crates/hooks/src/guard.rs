//! One small JSON file for each session, through which two hooks talk to each other.
//!
//! The files are in the shared temporary folder, where another user may have planted a folder or a link.

use std::fmt::Write;

use codex_pair_core::format::{Json, JsonBuf, hash, json, text};
use codex_pair_core::fs::{self, Snapshot, SweepCursors, SweepOptions, WriteOptions};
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

/// The file of a session. A key that cannot be a file name is replaced by its hash.
pub fn file_path(temp: &str, key: &str) -> String {
    let name = [key, SUFFIX].concat();
    let is_plain =
        if temp.starts_with('/') { !name.contains(['/', '\0']) } else { path::is_plain_name(&name) };
    let fits = is_plain && name.len() <= MAX_NAME_BYTES;
    path::join(&folder(temp), &if fits { name } else { hash::hex(key.as_bytes()) + SUFFIX })
}

/// The object in `file`, or an empty one.
pub async fn read(io: &Io, file: &str) -> JsonBuf {
    or_empty(json::read_or_log(io, file).await.filter(|state| state.as_json().is_object()))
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

/// Where a state is written, and by whom.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The state's file.
    pub file: &'a str,
    /// The temporary folder. Only a write into our own [`folder`] there clears stale files.
    pub temp: &'a str,
    /// The user, where files have one.
    pub uid: Option<u32>,
}

/// Replaces the state, and clears stale files beside it if its folder is ours.
pub async fn write(io: &Io, place: Place<'_>, state: &str, cursors: &SweepCursors) -> Result<()> {
    let line = ascii_line(Json::parse(state).map_err(|error| error.at(place.file))?, place.file)?;
    prepare(io, place.file, place.uid).await?;
    let outcome = fs::write_atomic(io, place.file, line.as_bytes(), write_options(None)).await;
    sweep_own_folder(io, place, cursors).await;
    outcome
}

/// Like [`read`], but waits for a Python hook that is half-way through writing the file in place.
pub async fn read_settled(io: &Io, file: &str) -> JsonBuf {
    let read = Snapshot::read_settled(io, file, MAX_FILE_BYTES, state_in).await;
    or_empty(io.log_err(read.and_then(|(_, state)| state).map_err(|error| error.at(file))).flatten())
}

/// Writes the result of an update that turned `before` into `after`. If a hook that takes no lock has written the
/// file meanwhile, the change is applied to its state, and the result is that merged state. It never fails.
pub async fn commit(
    io: &Io,
    place: Place<'_>,
    before: Json<'_>,
    after: &str,
    fence: Option<Fence<'_>>,
    cursors: &SweepCursors,
) -> Option<JsonBuf> {
    let (file, options) = (place.file, write_options(fence));
    let attempt = || async {
        let after = Json::parse(after)?;
        prepare(io, file, place.uid).await?;
        let (snapshot, theirs) = match Snapshot::read_settled(io, file, MAX_FILE_BYTES, state_in).await {
            // A file that is too large to read has no state to keep.
            Err(error) if error.means_damaged() => {
                return fs::write_atomic(io, file, ascii_line(after, file)?.as_bytes(), options)
                    .await
                    .map(|()| None);
            }
            read => read?,
        };
        let merged = match theirs.ok().flatten() {
            Some(theirs) => json::rebase(Some(before), after, theirs.as_json())?,
            None if before.text() != "{}" => {
                let cause = "another program removed, emptied or damaged the file, and nothing was written";
                return Err(Error::new(Code::Compromised, cause));
            }
            None => None,
        };
        let line = ascii_line(merged.as_ref().map_or(after, JsonBuf::as_json), file)?;
        fs::write_if_unchanged(io, file, line.as_bytes(), options, &snapshot).await.map(|()| merged)
    };
    match fs::retry_while_changed(io, attempt).await.map_err(|error| error.at(file)) {
        Ok(merged) => {
            sweep_own_folder(io, place, cursors).await;
            return merged;
        }
        Err(error) if matches!(error.code(), Code::Compromised | Code::Changed) => io.warn(&error),
        Err(error) => io.log(&error),
    }
    None
}

/// The object in a file, or `None` if the file is missing or has another value.
fn state_in(file: &Snapshot) -> Result<Option<JsonBuf>> {
    if !file.exists() {
        return Ok(None);
    }
    Json::parse(&text::decode(file.bytes())).map(|state| state.is_object().then(|| state.to_buf()))
}

fn or_empty(state: Option<JsonBuf>) -> JsonBuf {
    state.unwrap_or_else(|| Json::trusted("{}").to_buf())
}

fn write_options(fence: Option<Fence<'_>>) -> WriteOptions<'_> {
    WriteOptions { mode: Some(0o600), fence, ..WriteOptions::UNFLUSHED }
}

async fn sweep_own_folder(io: &Io, place: Place<'_>, cursors: &SweepCursors) {
    let own_folder = folder(place.temp);
    if path::parent(place.file) == Some(&own_folder) {
        io.log_err(sweep(io, &own_folder, SweepOptions::default(), cursors).await);
    }
}

/// Removes every stale file in `folder`, and returns how many.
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
fn ascii_line(state: Json<'_>, file: &str) -> Result<String> {
    let mut line = String::with_capacity(state.text().len() + 1);
    // A merged state has parts of another writer's text, which may span lines.
    for unit in
        state.text().encode_utf16().filter(|&unit| unit != u16::from(b'\n') && unit != u16::from(b'\r'))
    {
        match u8::try_from(unit) {
            Ok(byte @ ..=b'~') => line.push(byte.into()),
            _ => _ = write!(line, "\\u{unit:04x}"),
        }
    }
    line.push('\n');
    // What we write, we must be able to read again.
    if line.len() as u64 > MAX_FILE_BYTES { Err(Error::from(Code::TooLarge).at(file)) } else { Ok(line) }
}
