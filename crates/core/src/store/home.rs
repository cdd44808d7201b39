//! Root in another user's home folder, as under `sudo`.

use crate::sys::{Access, Io, Kind, Result, path};

/// Makes the missing folders from `home` down to `dir`, and gives them to the owner of `home`.
/// Other programs keep their files there too, and could not write to a `~/.local` of root's.
pub(super) async fn create_for_owner(io: &Io, home: &str, dir: &str) -> Result<()> {
    let Some(below) = dir.strip_prefix(home).and_then(|rest| rest.strip_prefix('/')) else { return Ok(()) };
    let Some(owner) = io.stat(home).await?.filter(|stat| stat.uid != 0) else { return Ok(()) };
    let mut folder = home.to_owned();
    for name in below.split('/') {
        // A link may lead out of the home folder, and nothing is given away out there.
        if io.stat(&folder).await?.is_none_or(|parent| parent.uid != owner.uid) {
            break;
        }
        folder = path::join(&folder, name);
        if io.create_dir(&folder, 0o700).await? {
            let made = io.open(&folder, Access::Read, 0).await?;
            let (opened, named) = (made.stat(io).await?, io.lstat(&folder).await?);
            if named.is_some_and(|named| named.kind == Kind::Folder && named.inode == opened.inode) {
                io.log_err(made.set_owner(io, owner.uid, owner.gid).await);
            }
        }
    }
    Ok(())
}
