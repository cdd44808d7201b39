//! A *witness* is a claim file that its holder keeps locked, so that others can see that it lives.
//!
//! The kernel releases that lock when the holder dies, which works across sandboxes and reused pids. A holder
//! first checks that its lock shows, and only then marks the file as a witness, by writing its platform into it.
//! A free witness proves death only on the same kernel: a container's virtual machine, or WSL, shares folders
//! with its host, but not locks.

use std::sync::{Arc, Weak};

use crate::sys::{Access, Domain, File, Handle, Io, Op};

/// Each witness uses a file descriptor, and a long-lived process may hold many locks.
const MAX_WITNESSES: usize = 64;

/// A file that shows its holder to be alive, until this is dropped.
pub struct Witness {
    file: File,
    token: Arc<()>,
    _counted: Arc<()>,
}

impl Witness {
    /// How to open a new claim: `Hold` if it can become a witness, else `Create`.
    pub(crate) fn access(io: &Io) -> Access {
        let is_full = Arc::strong_count(&io.caller.witnesses) > MAX_WITNESSES;
        if supports_witnesses(io) && !is_full { Access::Hold } else { Access::Create }
    }

    /// Makes a witness of a file that was opened with [`Access::Hold`], or gives it back if its lock does not show.
    pub(crate) async fn confirm(io: &Io, file: File, path: &str) -> Result<Self, File> {
        if is_held(io, path).await == Some(true) {
            Ok(Self { file, token: Arc::default(), _counted: io.caller.witnesses.clone() })
        } else {
            Err(file)
        }
    }

    /// For [`Io::note_claim`].
    pub(crate) fn handle_and_token(&self) -> (Handle, Weak<()>) {
        (self.file.handle, Arc::downgrade(&self.token))
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }
}

/// On Linux, `node:fs` cannot lock, and without a boot id we cannot know that a holder has our kernel.
fn supports_witnesses(io: &Io) -> bool {
    match &*io.identity().platform {
        "linux" => io.is_native() && io.me().domain.boot != 0,
        _ => true,
    }
}

/// Whether the witness at `path` is held. `None` if that cannot be known from here.
pub(super) async fn ask(io: &Io, path: &str, platform: &str, domain: Domain) -> Option<bool> {
    let ours = io.me().domain;
    if platform != io.identity().platform || domain.boot != ours.boot || !supports_witnesses(io) {
        return None;
    }
    // Without a boot id, another host name may be another machine on a shared folder, whose locks do not show here.
    is_held(io, path).await.filter(|&held| held || ours.boot != 0 || domain.host == ours.host)
}

async fn is_held(io: &Io, path: &str) -> Option<bool> {
    io.perform(Op::IsHeld { path }, path).await.ok().map(|reply| reply.count() == 1)
}
