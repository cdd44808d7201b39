//! The native host: one system call for each `Op`, answered at once. Only a sleep suspends.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::fs::{self, File, FileType, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::{SystemTime, UNIX_EPOCH};

use codex_pair_core::Code;
use codex_pair_core::host::{Access, Answer, Entry, Handle, Host, Kind, Op, Reply, Stat};
use fs2::FileExt;

/// The host of one call.
#[derive(Default)]
pub struct NativeHost(Mutex<State>);

#[derive(Default)]
struct State {
    /// By handle. A closed file leaves a gap for the next.
    files: Vec<Option<Open>>,
    wanted_sleep_ms: u64,
    /// The answer to that sleep, once it is over.
    woken: Option<Answer>,
}

struct Open {
    file: File,
    locked: bool,
    closes_late: bool,
}

impl Drop for Open {
    fn drop(&mut self) {
        // Closing is not enough: a child between `fork` and `exec` shares the lock.
        if self.locked {
            drop(FileExt::unlock(&self.file));
        }
    }
}

impl NativeHost {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wanted_sleep_ms(&self) -> u64 {
        self.state().wanted_sleep_ms
    }

    pub fn wake(&self, aborted: bool) {
        self.state().woken = Some(if aborted { Err(Code::Aborted) } else { Ok(Reply::Done) });
    }
}

impl Host for NativeHost {
    fn perform(&self, ops: &[Op<'_>]) -> Poll<Vec<Answer>> {
        let mut state = self.state();
        if let [Op::Sleep { ms }] = *ops {
            state.wanted_sleep_ms = ms;
            return state.woken.take().map_or(Poll::Pending, |answer| Poll::Ready(vec![answer]));
        }
        Poll::Ready(ops.iter().map(|&op| state.perform(op).map_err(|error| code_of(&error))).collect())
    }

    fn close(&self, file: Handle) {
        if let Some(open) = self.state().files[file as usize].take().filter(|open| open.closes_late) {
            // Where no thread can be had, the closure is dropped here, and the file with it.
            drop(std::thread::Builder::new().spawn(move || drop(open)));
        }
    }

    fn allow_late_close(&self, file: Handle) {
        self.state().open(file).closes_late = true;
    }

    fn has_kernel_locks(&self) -> bool {
        true
    }

    fn now(&self) -> u64 {
        epoch_ms(SystemTime::now()) as u64
    }

    fn random(&self) -> u32 {
        // The standard library keys each of these differently, from a seed that the system gave it.
        RandomState::new().hash_one(()) as u32
    }
}

impl State {
    fn open(&mut self, handle: Handle) -> &mut Open {
        self.files[handle as usize].as_mut().expect("the core uses only open files")
    }

    fn file(&self, handle: Handle) -> &File {
        &self.files[handle as usize].as_ref().expect("the core uses only open files").file
    }

    fn insert(&mut self, file: File) -> Handle {
        let gap = self.files.iter().position(Option::is_none).unwrap_or_else(|| {
            self.files.push(None);
            self.files.len() - 1
        });
        self.files[gap] = Some(Open { file, locked: false, closes_late: false });
        gap as Handle
    }

    fn perform(&mut self, op: Op<'_>) -> io::Result<Reply> {
        let done = |()| Reply::Done;
        match op {
            Op::Open { path, access, mode } => {
                open(path, access, mode).map(|file| Reply::Opened(self.insert(file)))
            }
            Op::Read { file, offset, len } => os::read_at(self.file(file), offset, len).map(Reply::Bytes),
            Op::Write { file, bytes } => self.file(file).write(bytes).map(|count| Reply::Count(count as u64)),
            Op::Copy { file, offset, len, to } => {
                copy(self.file(file), offset, len, self.file(to)).map(Reply::Count)
            }
            Op::Truncate { file, len } => os::truncate(self.file(file), len).map(done),
            Op::Flush { file } => self.file(file).sync_all().map(done),
            Op::SetMode { file, mode } => os::set_mode(self.file(file), mode).map(done),
            Op::SetOwner { file, uid, gid } => os::set_owner(self.file(file), uid, gid).map(done),
            Op::TryLock { file, shared } => {
                try_lock(self.open(file), shared).map(|got| Reply::Count(got.into()))
            }
            Op::FileStat { file } => os::file_stat(self.file(file)).map(stat),
            Op::Stat { path, follow } => os::stat(path, follow).map(stat),
            Op::List { path } => list(path).map(Reply::Entries),
            Op::ReadLink { path } => {
                fs::read_link(path).map(|to| Reply::Bytes(to.into_os_string().into_encoded_bytes()))
            }
            Op::Rename { from, to } => fs::rename(from, to).map(done),
            Op::Link { from, to } => fs::hard_link(from, to).map(done),
            Op::Unlink { path } => fs::remove_file(path).map(done),
            Op::MakeDir { path, mode } => os::make_dir(path, mode).map(done),
            Op::RemoveDir { path } => fs::remove_dir(path).map(done),
            Op::Probe { pid } => os::probe(pid).map(done),
            Op::Sleep { .. } => unreachable!("a sleep is never one of several ops"),
        }
    }
}

fn open(path: &str, access: Access, mode: u32) -> io::Result<File> {
    let mut options = File::options();
    match access {
        Access::Read => options.read(true),
        Access::Create => options.write(true).create_new(true),
        Access::Append => options.read(true).append(true).create(true),
        Access::Overwrite => options.write(true),
    };
    os::open(&mut options, path, access, mode)
}

/// An error after part of the range was copied is left for the next op to meet, as with a short write.
fn copy(mut from: &File, offset: u64, len: u64, mut to: &File) -> io::Result<u64> {
    from.seek(SeekFrom::Start(offset))?;
    let start = to.stream_position()?;
    io::copy(&mut from.take(len), &mut to).or_else(|error| match to.stream_position()? - start {
        0 => Err(error),
        copied => Ok(copied),
    })
}

fn try_lock(open: &mut Open, shared: bool) -> io::Result<bool> {
    // Called by trait, because `File` has methods of the same names.
    let outcome =
        if shared { FileExt::try_lock_shared(&open.file) } else { FileExt::try_lock_exclusive(&open.file) };
    match outcome {
        Ok(()) => open.locked = true,
        Err(error) if error.raw_os_error() != fs2::lock_contended_error().raw_os_error() => {
            return Err(error);
        }
        Err(_) => {}
    }
    Ok(open.locked)
}

fn list(path: &str) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        // Where the listing does not tell the kind, it takes an `lstat`, and the name may be gone by then.
        if let Ok(file_type) = entry.file_type() {
            entries.push(Entry {
                name: entry.file_name().to_string_lossy().into_owned(),
                kind: kind_of(file_type),
            });
        }
    }
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        link if link.is_symlink() => Kind::Link,
        folder if folder.is_dir() => Kind::Folder,
        file if file.is_file() => Kind::File,
        _ => Kind::Special,
    }
}

fn stat((metadata, inode): (Metadata, u64)) -> Reply {
    let (mode, uid, gid) = os::ownership(&metadata);
    let modified_ms = metadata.modified().map_or(0.0, epoch_ms);
    Reply::Stat(Stat {
        kind: kind_of(metadata.file_type()),
        size: metadata.len(),
        modified_ms,
        inode,
        mode,
        uid,
        gid,
    })
}

fn epoch_ms(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).map_or(0.0, |since| since.as_secs_f64() * 1000.0)
}

fn code_of(error: &io::Error) -> Code {
    // The one error that has no number is a NUL in a path, where nothing can be.
    error.raw_os_error().map_or(Code::NotFound, os::code_of)
}
