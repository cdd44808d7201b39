//! One error type, with the codes and wording that Node gives its own file errors.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use ts_rs::TS;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        /// What went wrong: JavaScript's `error.code`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        pub enum Code { $(#[doc = $meaning] #[serde(rename = $name)] $variant,)* }

        const CODES: &[(Code, &str, &str)] = &[$((Code::$variant, $name, $meaning),)*];
    };
}

codes! {
    Access "EACCES" "permission denied",
    Again "EAGAIN" "resource temporarily unavailable",
    BadDescriptor "EBADF" "bad file descriptor",
    Busy "EBUSY" "resource busy or locked",
    CrossDevice "EXDEV" "cross-device link not permitted",
    Exists "EEXIST" "file already exists",
    IllegalSequence "EILSEQ" "a name that is not UTF-8",
    Interrupted "EINTR" "interrupted system call",
    Invalid "EINVAL" "invalid argument",
    Io "EIO" "i/o error",
    IsFolder "EISDIR" "illegal operation on a directory",
    Loop "ELOOP" "too many symbolic links encountered",
    NameTooLong "ENAMETOOLONG" "name too long",
    NoAddress "ENXIO" "no such device or address",
    NoDevice "ENODEV" "no such device",
    NoLocks "ENOLCK" "no locks available",
    NoMemory "ENOMEM" "not enough memory",
    NoProcess "ESRCH" "no such process",
    NoSpace "ENOSPC" "no space left on device",
    NotEmpty "ENOTEMPTY" "directory not empty",
    NotFolder "ENOTDIR" "not a directory",
    NotFound "ENOENT" "no such file or directory",
    NotImplemented "ENOSYS" "function not implemented",
    NotTerminal "ENOTTY" "inappropriate ioctl for device",
    NotPermitted "EPERM" "operation not permitted",
    ProcessFiles "EMFILE" "too many open files",
    Quota "EDQUOT" "disk quota exceeded",
    ReadOnly "EROFS" "read-only file system",
    Stale "ESTALE" "stale file handle",
    SystemFiles "ENFILE" "file table overflow",
    TextBusy "ETXTBSY" "text file is busy",
    TimedOut "ETIMEDOUT" "connection timed out",
    TooLarge "EFBIG" "file too large",
    TooManyLinks "EMLINK" "too many links",
    Unsupported "ENOTSUP" "operation not supported",
    Aborted "ABORT_ERR" "the operation was aborted",
    BadArgument "ERR_INVALID_ARG_VALUE" "wrong argument",
    BadJson "EBADJSON" "not valid JSON",
    Changed "ECOMPROMISED" "another program kept changing the file, and nothing was written",
    Compromised "ECOMPROMISED" "the lock was lost before the commit, and nothing was written",
    Deadlock "EDEADLK" "the wait could never end",
    Evicted "ECANCELED" "another process evicted this one's claim",
    Inexact "ERANGE" "a number would lose its digits",
    LockTimeout "ELOCKTIMEOUT" "timed out waiting for a lock",
    Unknown "UNKNOWN" "unknown error",
}

impl Code {
    /// The spelling that JavaScript sees, such as `ENOENT`.
    pub fn name(self) -> &'static str {
        CODES[self as usize].1
    }

    /// The code with that spelling.
    pub fn from_name(name: &str) -> Self {
        CODES.iter().find(|row| row.1 == name).map_or(Self::Unknown, |row| row.0)
    }

    /// Whether nothing can be at the path, as opposed to something that could not be reached.
    pub fn means_absent(self) -> bool {
        matches!(self, Self::NotFound | Self::NotFolder | Self::NameTooLong)
    }
}

/// A failure, with what a person needs to act on it.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

/// The parts of an [`Error`], which become the properties of JavaScript's.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Details {
    #[ts(type = "string")]
    code: Code,
    #[serde(skip)]
    cause: Cow<'static, str>,
    /// The system call that failed, if one did.
    pub syscall: Option<&'static str>,
    path: Option<String>,
    line: Option<u64>,
    column: Option<u64>,
}

impl Error {
    /// An error with a cause in our own words.
    pub fn new(code: Code, cause: &str) -> Self {
        let mut error = Self::from(code);
        error.0.cause = cause.to_owned().into();
        error
    }

    /// A failed system call.
    pub fn system(code: Code, syscall: &'static str, path: &str) -> Self {
        let mut error = Self::from(code).at(path);
        error.0.syscall = Some(syscall);
        error
    }

    /// A cloned repository can ship links, so none is written through.
    pub(crate) fn link_refused(path: &str) -> Self {
        Self::new(Code::Loop, "refusing to write through a symbolic link").at(path)
    }

    /// Names the file that the error is about.
    pub fn at(mut self, path: &str) -> Self {
        self.0.path = Some(path.to_owned());
        self
    }

    /// Adds the line and column of a syntax error.
    pub fn on_line(mut self, line: u64, column: u64) -> Self {
        (self.0.line, self.0.column) = (Some(line), Some(column));
        self
    }

    /// What went wrong.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// What went wrong in words, without the code or the path.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// Puts a subject before the cause: "`subject` is not valid JSON".
    pub fn about(mut self, subject: &str) -> Self {
        self.0.cause = format!("{subject} is {}", self.0.cause).into();
        self
    }

    /// All but the message.
    pub fn details(&self) -> &Details {
        &self.0
    }

    /// Whether the file was reached, and its content or kind is what is wrong with it.
    pub fn means_damaged(&self) -> bool {
        self.0.syscall.is_none() && matches!(self.code(), Code::BadJson | Code::TooLarge | Code::Invalid)
    }
}

impl From<Code> for Error {
    fn from(code: Code) -> Self {
        let cause = CODES[code as usize].2.into();
        Self(Box::new(Details { code, cause, syscall: None, path: None, line: None, column: None }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.code().name(), self.cause())?;
        match (self.0.syscall, &self.0.path) {
            (Some(syscall), Some(path)) => write!(out, ", {syscall} '{path}'"),
            (None, Some(path)) => write!(out, ": '{path}'"),
            (_, None) => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// Turns "nothing is there" into `None`, and keeps every other error.
pub fn if_present<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.code().means_absent() => Ok(None),
        Err(error) => Err(error),
    }
}

/// Whether `outcome` is a failure with this code.
pub(crate) fn failed_with<T>(outcome: &Result<T>, code: Code) -> bool {
    matches!(outcome, Err(error) if error.code() == code)
}
