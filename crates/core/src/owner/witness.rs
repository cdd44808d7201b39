//! The kernel as a witness that a holder lives.
//!
//! A holder keeps its claim open in a way that others can see, and only then says so, by writing its
//! platform into the file. The kernel closes the file when the holder dies, whatever its host is called
//! and whichever pids it sees. That proves something on one kernel only: a container's virtual machine,
//! or WSL, shares folders with its host, but no locks.

use std::sync::Arc;

use crate::sys::{Access, Domain, File, Io, Op};

/// Each takes a descriptor, and a busy host has few to spare.
const MAX_WITNESSES: usize = 64;

/// A file that shows its holder to be alive, until this is dropped.
pub struct Witness {
    file: File,
    _counted: Arc<()>,
}

impl Witness {
    /// How to create a claim: so that it can become a witness, if this thread could have one more.
    pub(crate) fn access(io: &Io) -> Access {
        let is_full = Arc::strong_count(&io.caller.witnesses) > MAX_WITNESSES;
        if can_testify(io) && !is_full { Access::Hold } else { Access::Create }
    }

    /// Makes a witness of a file that was opened with [`Access::Hold`], or gives it back if that does not show.
    pub(crate) async fn confirm(io: &Io, file: File, path: &str) -> Result<Self, File> {
        if is_held(io, path).await == Some(true) {
            Ok(Self { file, _counted: io.caller.witnesses.clone() })
        } else {
            Err(file)
        }
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }
}

/// On Linux, `node:fs` cannot lock, and only a boot id tells one kernel from another.
fn can_testify(io: &Io) -> bool {
    match &*io.identity().platform {
        "linux" => io.is_native() && io.me().domain.boot != 0,
        _ => true,
    }
}

/// Whether the witness at `path` is held, if its holder in `domain` has the kernel that we have.
pub(super) async fn ask(io: &Io, path: &str, platform: &str, domain: Domain) -> Option<bool> {
    let ours = io.me().domain;
    if platform != io.identity().platform || domain.boot != ours.boot || !can_testify(io) {
        return None;
    }
    // Without a boot id, another host name may be another machine on a shared folder, whose locks do not show here.
    is_held(io, path).await.filter(|&held| held || ours.boot != 0 || domain.host == ours.host)
}

async fn is_held(io: &Io, path: &str) -> Option<bool> {
    io.perform(Op::IsHeld { path }, path).await.ok().map(|reply| reply.count() == 1)
}
