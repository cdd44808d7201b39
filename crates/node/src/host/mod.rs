//! The native host: one system call for each `Op`, answered at once. Only what JavaScript answers suspends.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::fs::{self, File, FileType, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::task::Poll;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use codex_pair_core::sys::{Access, Answer, Code, Entry, Handle, Host, Kind, Op, Reply, Stat, locked};
use fs2::FileExt;
use slab::Slab;

/// The open files, by handle. A lock keeps its own from one call to the next.
static FILES: Mutex<Slab<Arc<Open>>> = Mutex::new(Slab::new());

struct Open {
    file: File,
    is_locked: AtomicBool,
    closes_late: AtomicBool,
}

impl Drop for Open {
    fn drop(&mut self) {
        // Closing is not enough: a child between `fork` and `exec` shares the lock.
        if *self.is_locked.get_mut() {
            drop(FileExt::unlock(&self.file));
        }
    }
}

fn opened(file: Handle) -> Arc<Open> {
    locked(&FILES)[file as usize].clone()
}

/// What a suspended call waits for.
pub enum Wait {
    Sleep { ms: u64 },
    ParseDate { text: String },
}

/// The host of one call.
#[derive(Default)]
pub struct NativeHost {
    pub wait: Mutex<Option<Wait>>,
    pub answer: Mutex<Option<Answer>>,
}

impl Host for NativeHost {
    fn perform(&self, ops: &[Op<'_>]) -> Poll<Vec<Answer>> {
        *locked(&self.wait) = Some(match *ops {
            [Op::Sleep { ms }] => Wait::Sleep { ms },
            [Op::ParseDate { text }] => Wait::ParseDate { text: text.to_owned() },
            _ => {
                return Poll::Ready(
                    ops.iter().map(|&op| perform(op).map_err(|error| code_of(&error))).collect(),
                );
            }
        });
        locked(&self.answer).take().map_or(Poll::Pending, |answer| Poll::Ready(vec![answer]))
    }

    fn close(&self, file: Handle) {
        let open = locked(&FILES).remove(file as usize);
        if open.closes_late.load(Relaxed) {
            // Where no thread can be had, the closure is dropped here, and the file with it.
            drop(std::thread::Builder::new().spawn(move || drop(open)));
        }
    }

    fn allow_late_close(&self, file: Handle) {
        opened(file).closes_late.store(true, Relaxed);
    }

    fn is_native(&self) -> bool {
        true
    }

    fn now(&self) -> u64 {
        epoch_ms(SystemTime::now()) as u64
    }

    fn monotonic(&self) -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_millis() as u64
    }

    fn random(&self) -> u32 {
        // The standard library keys each of these differently, from a seed that the system gave it.
        RandomState::new().hash_one(()) as u32
    }
}

fn perform(op: Op<'_>) -> io::Result<Reply> {
    let done = |()| Reply::Done;
    let path_bytes = |path: std::path::PathBuf| Reply::Bytes(path.into_os_string().into_encoded_bytes());
    match op {
        Op::Open { path, access, mode } => {
            let open =
                Open { file: open(path, access, mode)?, is_locked: false.into(), closes_late: false.into() };
            Ok(Reply::Opened(locked(&FILES).insert(open.into()) as Handle))
        }
        Op::Read { file, offset, len } => os::read_at(&opened(file).file, offset, len).map(Reply::Bytes),
        Op::Write { file, bytes } => {
            (&opened(file).file).write(bytes).map(|count| Reply::Count(count as u64))
        }
        Op::Copy { file, offset, len, to } => {
            copy(&opened(file).file, offset, len, &opened(to).file).map(Reply::Count)
        }
        Op::Truncate { file, len } => opened(file).file.set_len(len).map(done),
        Op::Flush { file } => os::flush(&opened(file).file).map(done),
        Op::SetMode { file, mode } => os::set_mode(&opened(file).file, mode).map(done),
        Op::SetOwner { file, uid, gid } => os::set_owner(&opened(file).file, uid, gid).map(done),
        Op::CopyAttributes { from, to } => os::copy_attributes(from, &opened(to).file).map(done),
        Op::TryLock { file, shared } => try_lock(&opened(file), shared).map(|got| Reply::Count(got.into())),
        Op::IsHeld { path } => os::is_held(path).map(|held| Reply::Count(held.into())),
        Op::Touch { path } => open(path, Access::Overwrite, 0)?.set_modified(SystemTime::now()).map(done),
        Op::SetModified { file, time } => {
            opened(file).file.set_modified(UNIX_EPOCH + Duration::from_millis(time)).map(done)
        }
        Op::FileStat { file } => os::file_stat(&opened(file).file).map(stat),
        Op::Stat { path, follow } => os::stat(path, follow).map(stat),
        Op::List { path } => list(path).map(Reply::Entries),
        Op::ReadLink { path } => fs::read_link(path).map(path_bytes),
        Op::RealPath { path } => dunce::canonicalize(path).map(path_bytes),
        Op::Rename { from, to } => fs::rename(from, to).map(done),
        Op::Link { from, to } => fs::hard_link(from, to).map(done),
        Op::Unlink { path } => fs::remove_file(path).map(done),
        Op::MakeDir { path, mode } => os::create_dir(path, mode).map(done),
        Op::RemoveDir { path } => fs::remove_dir(path).map(done),
        Op::Probe { pid } => os::probe(pid).map(done),
        Op::Sha256 { .. } => Err(io::ErrorKind::Unsupported.into()),
        Op::Sleep { .. } | Op::ParseDate { .. } => unreachable!("it is never one of several ops"),
    }
}

fn open(path: &str, access: Access, mode: u32) -> io::Result<File> {
    let mut options = File::options();
    match access {
        Access::Read => options.read(true),
        Access::Create | Access::Hold => options.write(true).create_new(true),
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

fn try_lock(open: &Open, shared: bool) -> io::Result<bool> {
    // Called by trait, because `File` has methods of the same names.
    let outcome =
        if shared { FileExt::try_lock_shared(&open.file) } else { FileExt::try_lock_exclusive(&open.file) };
    match outcome {
        Ok(()) => open.is_locked.store(true, Relaxed),
        Err(error) if error.raw_os_error() != fs2::lock_contended_error().raw_os_error() => {
            return Err(error);
        }
        Err(_) => {}
    }
    Ok(open.is_locked.load(Relaxed))
}

fn list(path: &str) -> io::Result<Vec<Entry>> {
    let mut entries = os::list(path)?;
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
