//! What the native host does differently on Windows. Errors get the codes that libuv gives them.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};

use codex_pair_core::sys::{Access, Code};
use windows_sys::Win32::Foundation::{self as win, GENERIC_WRITE, INVALID_HANDLE_VALUE, WAIT_TIMEOUT};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetKernelObjectSecurity, SetKernelObjectSecurity,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_SHARE_DELETE,
    FILE_SHARE_READ, FILE_SHARE_WRITE, GetFileInformationByHandle, READ_CONTROL, ReOpenFile, WRITE_DAC,
};
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject};

/// Stands for `ESRCH`, which Windows has no number for.
const NO_PROCESS: u32 = win::ERROR_PROCESS_ABORTED;

fn failure(code: u32) -> io::Error {
    io::Error::from_raw_os_error(code as i32)
}

pub fn open(options: &mut OpenOptions, path: &str, access: Access, _mode: u32) -> io::Result<File> {
    if access == Access::Append && fs::symlink_metadata(path).is_ok_and(|found| found.is_symlink()) {
        return Err(failure(win::ERROR_CANT_RESOLVE_FILENAME));
    }
    // With this flag a folder opens too, and is then told from a file as on other systems.
    options.custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// An open that shares nothing fails while anyone has the file open. So a holder needs no lock, and is in nobody's way.
pub fn is_held(path: &str) -> io::Result<bool> {
    match File::options().read(true).share_mode(0).open(path) {
        Err(error) if error.raw_os_error() == Some(win::ERROR_SHARING_VIOLATION as i32) => Ok(true),
        outcome => outcome.map(|_| false),
    }
}

pub fn read_at(file: &File, offset: u64, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    let count = file.seek_read(&mut bytes, offset)?;
    bytes.truncate(count);
    Ok(bytes)
}

/// A handle that appends has no right to truncate, so this takes another to the same file.
#[allow(unsafe_code)]
pub fn truncate(file: &File, len: u64) -> io::Result<()> {
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: `file` is open for the whole call.
    let handle = unsafe { ReOpenFile(file.as_raw_handle(), GENERIC_WRITE, sharing, 0) };
    if handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is valid, and nothing else owns it.
    unsafe { File::from_raw_handle(handle) }.set_len(len)
}

pub fn flush(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Copies the list of who may do what. A file system without one has nothing to keep.
#[allow(unsafe_code)]
pub fn copy_attributes(from: &str, to: &str) -> io::Result<()> {
    let open = |path, access| File::options().access_mode(access).open(path);
    let copied = open(from, READ_CONTROL).and_then(|from| {
        let to = open(to, WRITE_DAC)?;
        let (from, to, list) = (from.as_raw_handle(), to.as_raw_handle(), DACL_SECURITY_INFORMATION);
        // A list holds 64 KB at most, and its descriptor has to be aligned.
        let (mut descriptor, mut needed) = (vec![0u64; 9000], 0);
        let (pointer, size) = (descriptor.as_mut_ptr().cast(), size_of_val(&descriptor[..]) as u32);
        // SAFETY: both files are open, and `pointer` is valid for `size` bytes, during both calls.
        let is_copied = unsafe {
            GetKernelObjectSecurity(from, list, pointer, size, &raw mut needed) == 0
                || SetKernelObjectSecurity(to, list, pointer) != 0
        };
        if is_copied { Ok(()) } else { Err(io::Error::last_os_error()) }
    });
    // Where the owner may not set a list, as on many shares, a file has that of its folder.
    copied.or_else(|error| match code_of(error.raw_os_error().unwrap_or(0)) {
        Code::Unsupported | Code::NotPermitted | Code::IsFolder => Ok(()),
        _ => Err(error),
    })
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    let mut permissions = file.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    file.set_permissions(permissions)
}

pub fn set_owner(_file: &File, _uid: u32, _gid: u32) -> io::Result<()> {
    Ok(())
}

pub fn create_dir(path: &str, _mode: u32) -> io::Result<()> {
    fs::create_dir(path)
}

#[allow(unsafe_code)]
pub fn probe(pid: u32) -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    let handle = unsafe { OpenProcess(PROCESS_SYNCHRONIZE, 0, pid) };
    if handle.is_null() {
        let error = io::Error::last_os_error();
        let unknown_pid = error.raw_os_error() == Some(win::ERROR_INVALID_PARAMETER as i32);
        return Err(if unknown_pid { failure(NO_PROCESS) } else { error });
    }
    // SAFETY: the handle is valid, and nothing else owns it.
    let process = unsafe { OwnedHandle::from_raw_handle(handle) };
    // SAFETY: `process` is open for the whole call.
    let running = unsafe { WaitForSingleObject(process.as_raw_handle(), 0) } == WAIT_TIMEOUT;
    if running { Ok(()) } else { Err(failure(NO_PROCESS)) }
}

/// Only a handle tells a file's index. One that asks for no access is in nobody's way.
pub fn stat(path: &str, follow: bool) -> io::Result<(Metadata, u64)> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | if follow { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT };
    file_stat(&File::options().access_mode(0).custom_flags(flags).open(path)?)
}

/// The file's index stands for its inode. Stable Rust does not tell it.
#[allow(unsafe_code)]
pub fn file_stat(file: &File) -> io::Result<(Metadata, u64)> {
    let mut info = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: `file` is open for the whole call, and `info` is the structure that it fills.
    if unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut info) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((file.metadata()?, u64::from(info.nFileIndexHigh) << 32 | u64::from(info.nFileIndexLow)))
}

/// Mode, owner and group.
pub fn ownership(metadata: &Metadata) -> (u32, u32, u32) {
    (if metadata.permissions().readonly() { 0o444 } else { 0o666 }, 0, 0)
}

pub fn code_of(error: i32) -> Code {
    match error as u32 {
        win::ERROR_ACCESS_DENIED | win::ERROR_PRIVILEGE_NOT_HELD | win::ERROR_DELETE_PENDING => {
            Code::NotPermitted
        }
        win::ERROR_ALREADY_EXISTS | win::ERROR_FILE_EXISTS => Code::Exists,
        win::ERROR_CANT_ACCESS_FILE | win::ERROR_ELEVATION_REQUIRED => Code::Access,
        win::ERROR_CANT_RESOLVE_FILENAME => Code::Loop,
        win::ERROR_CRC | win::ERROR_DISK_CORRUPT | win::ERROR_GEN_FAILURE | win::ERROR_IO_DEVICE => Code::Io,
        win::ERROR_DIR_NOT_EMPTY => Code::NotEmpty,
        win::ERROR_DIRECTORY => Code::NotFolder,
        win::ERROR_DISK_FULL | win::ERROR_HANDLE_DISK_FULL => Code::NoSpace,
        win::ERROR_FILE_NOT_FOUND | win::ERROR_PATH_NOT_FOUND | win::ERROR_INVALID_NAME => Code::NotFound,
        win::ERROR_BAD_PATHNAME | win::ERROR_INVALID_DRIVE => Code::NotFound,
        win::ERROR_FILENAME_EXCED_RANGE => Code::NameTooLong,
        win::ERROR_INVALID_FUNCTION => Code::IsFolder,
        win::ERROR_INVALID_HANDLE => Code::BadDescriptor,
        win::ERROR_INVALID_PARAMETER | win::ERROR_NOT_A_REPARSE_POINT => Code::Invalid,
        win::ERROR_LOCK_VIOLATION | win::ERROR_SHARING_VIOLATION => Code::Busy,
        win::ERROR_NOT_ENOUGH_MEMORY | win::ERROR_OUTOFMEMORY => Code::NoMemory,
        win::ERROR_NOT_SAME_DEVICE => Code::CrossDevice,
        win::ERROR_NOT_SUPPORTED => Code::Unsupported,
        win::ERROR_TOO_MANY_LINKS => Code::TooManyLinks,
        win::ERROR_TOO_MANY_OPEN_FILES => Code::ProcessFiles,
        win::ERROR_WRITE_PROTECT => Code::ReadOnly,
        NO_PROCESS => Code::NoProcess,
        _ => Code::Unknown,
    }
}
