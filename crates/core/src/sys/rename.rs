//! Moving a file over another.

use super::error::{Code, Error, Result};
use super::host::{Access, Kind, Op};
use super::io::Io;

/// While this lives, nothing else of the caller's thread runs between one op and the next.
pub(crate) struct Blocking<'a>(&'a Io);

impl Drop for Blocking<'_> {
    fn drop(&mut self) {
        self.0.host.set_blocking(false);
    }
}

impl Io {
    /// For the last look at a file and the rename over it, which must follow each other within microseconds.
    pub(crate) fn blocking(&self) -> Blocking<'_> {
        self.host.set_blocking(true);
        Blocking(self)
    }

    /// Moves a file over whatever file is at `to`. An error names `to`.
    pub async fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.rename_if(from, to, || async { Ok(()) }).await
    }

    /// Like [`rename`](Self::rename), but `check` has to pass right before each try, and its result lives through that try.
    /// On Windows the tries may go on for seconds, while the program that has the file open changes it.
    pub(crate) async fn rename_if<T, F: Future<Output = Result<T>>>(
        &self,
        from: &str,
        to: &str,
        check: impl Fn() -> F,
    ) -> Result<()> {
        let (op, mut failed, mut was_read_only) = (Op::Rename { from, to }, 0, false);
        let tries = async {
            loop {
                let checked = check().await?;
                let Err(code) = self.perform_once(op).await else { return Ok(()) };
                drop(checked);
                // Windows replaces no read-only file, where other systems ask only for a writable folder.
                if self.is_windows()
                    && code == Code::NotPermitted
                    && failed == 0
                    && self.is_read_only(to).await
                {
                    was_read_only = self.log_err(self.set_mode_at(to, 0o666).await).is_some();
                }
                if !self.wait_to_retry(code, op.syscall(), failed).await? {
                    return Err(Error::system(code, op.syscall(), to));
                }
                failed += 1;
            }
        };
        let outcome = tries.await;
        if was_read_only && outcome.is_err() {
            self.log_err(self.set_mode_at(to, 0o444).await);
        }
        outcome
    }

    async fn is_read_only(&self, path: &str) -> bool {
        matches!(self.lstat(path).await, Ok(Some(stat)) if stat.kind == Kind::File && stat.mode & 0o200 == 0)
    }

    async fn set_mode_at(&self, path: &str, mode: u32) -> Result<()> {
        self.open(path, Access::Read, 0).await?.set_mode(self, mode).await
    }
}
