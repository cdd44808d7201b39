//! What the native host does differently on Windows. Errors get the codes that libuv gives them.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use codex_pair_core::sys::{Access, Code, Entry};
use windows_sys::Win32::Foundation::{self as win, INVALID_HANDLE_VALUE, LocalFree, WAIT_TIMEOUT};
use windows_sys::Win32::Security::Authorization::{GetSecurityInfo, SE_FILE_OBJECT, SetSecurityInfo};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetSecurityDescriptorControl, PROTECTED_DACL_SECURITY_INFORMATION,
    SE_DACL_PROTECTED, UNPROTECTED_DACL_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_SHARE_DELETE,
    FILE_SHARE_READ, FILE_SHARE_WRITE, FILE_WRITE_ATTRIBUTES, GetFileInformationByHandle, READ_CONTROL,
    ReOpenFile, WRITE_DAC,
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
    // With this flag a folder opens too, as on other systems, and the core checks what it has opened.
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

pub fn list(path: &str) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if let Ok(name) = entry.file_name().into_string() {
            entries.push(Entry { name, kind: super::kind_of(entry.file_type()?) });
        }
    }
    Ok(entries)
}

/// Another handle to the same file, since a handle has only the rights that it was opened with.
#[allow(unsafe_code)]
fn reopen(file: &File, access: u32) -> io::Result<File> {
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: `file` is open for the whole call.
    let handle = unsafe { ReOpenFile(file.as_raw_handle(), access, sharing, 0) };
    if handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is valid, and nothing else owns it.
    Ok(unsafe { File::from_raw_handle(handle) })
}

pub fn flush(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Copies the access control list. Where there is none, or the owner may not set one, as on many shares, the
/// file keeps that of its folder.
pub fn copy_attributes(from: &str, to: &File) -> io::Result<()> {
    let copied = (File::options().access_mode(READ_CONTROL).open(from))
        .and_then(|from| copy_acl(&from, &reopen(to, READ_CONTROL | WRITE_DAC)?));
    copied.or_else(|error| match code_of(error.raw_os_error().unwrap_or(0)) {
        Code::Unsupported | Code::NotPermitted | Code::IsFolder => Ok(()),
        _ => Err(error),
    })
}

#[allow(unsafe_code)]
fn copy_acl(from: &File, to: &File) -> io::Result<()> {
    let check = |status| if status == win::ERROR_SUCCESS { Ok(()) } else { Err(failure(status)) };
    let (from, to, what) = (from.as_raw_handle(), to.as_raw_handle(), DACL_SECURITY_INFORMATION);
    let (mut list, mut descriptor, mut control, mut revision) = (null_mut(), null_mut(), 0, 0);
    // SAFETY: both files are open throughout, and `list` points into `descriptor`, which is freed last.
    unsafe {
        let (list_out, descriptor_out) = (&raw mut list, &raw mut descriptor);
        check(GetSecurityInfo(
            from,
            SE_FILE_OBJECT,
            what,
            null_mut(),
            null_mut(),
            list_out,
            null_mut(),
            descriptor_out,
        ))?;
        GetSecurityDescriptorControl(descriptor, &raw mut control, &raw mut revision);
        // A protected list takes no entries from its folder, which is how a file is made private.
        let inheritance = match control & SE_DACL_PROTECTED {
            0 => UNPROTECTED_DACL_SECURITY_INFORMATION,
            _ => PROTECTED_DACL_SECURITY_INFORMATION,
        };
        let status =
            SetSecurityInfo(to, SE_FILE_OBJECT, what | inheritance, null_mut(), null_mut(), list, null());
        LocalFree(descriptor);
        check(status)
    }
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    let (mut permissions, read_only) = (file.metadata()?.permissions(), mode & 0o200 == 0);
    if permissions.readonly() == read_only {
        return Ok(());
    }
    permissions.set_readonly(read_only);
    reopen(file, FILE_WRITE_ATTRIBUTES)?.set_permissions(permissions)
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

/// Reading a file's index takes a handle. One that asks for no access blocks no other program.
pub fn stat(path: &str, follow: bool) -> io::Result<(Metadata, u64)> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | if follow { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT };
    file_stat(&File::options().access_mode(0).custom_flags(flags).open(path)?)
}

/// The file's index stands for its inode. Stable Rust has no method for it.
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
