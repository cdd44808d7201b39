//! A folder of one user in a place that all users share.

use crate::sys::{Access, Code, Durability, Error, Io, Result};

/// Makes a folder in a shared place, such as the temporary folder, that only user `uid` can write.
pub async fn create_private_dir(io: &Io, folder: &str, uid: Option<u32>) -> Result<()> {
    let (false, Some(uid)) = (io.create_real_dir(folder, 0o700, Durability::Cached).await?, uid) else {
        return Ok(());
    };
    let opened = io.open(folder, Access::Read, 0).await?;
    let stat = opened.stat(io).await?;
    if stat.uid != uid {
        return Err(Error::new(Code::Access, "the folder belongs to another user").at(folder));
    }
    if stat.mode & 0o022 == 0 { Ok(()) } else { opened.set_mode(io, 0o700).await }
}
