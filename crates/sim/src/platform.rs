//! What each platform does differently from the plain disk.

use codex_pair_core::sys::{Access, Answer, Code, Op, Reply};

use crate::World;
use crate::disk::Opener;

/// Performs `op` as the platform of process `task` would.
pub(crate) fn perform(world: &mut World, task: usize, op: Op<'_>) -> Answer {
    let place = world.tasks.0[task].place;
    let by = Opener { task, kernel: place.kernel };
    match op {
        Op::CopyAttributes { .. } if place.wasm && place.platform != "linux" => Err(Code::Unsupported),
        // `copyfile` creates a missing destination, and fails if the source is replaced while it opens it.
        Op::CopyAttributes { from, to } if place.copies_by_path => {
            if world.replaced.iter().any(|(path, writer)| path == from && *writer != task) {
                return Err(Code::BadDescriptor);
            }
            let path = &world.disk.opened_as(to).to_owned();
            let Reply::Opened(to) =
                world.disk.perform(by, Op::Open { path, access: Access::Append, mode: 0o666 })?
            else {
                unreachable!("an open gives a handle")
            };
            let answer = world.disk.perform(by, Op::CopyAttributes { from, to });
            world.disk.close(to);
            answer
        }
        Op::Rename { to, .. } => {
            let old = world.disk.permissions(to);
            let is_read_only = old.is_some_and(|(mode, _)| mode & 0o200 == 0);
            if place.platform == "win32" && (is_read_only || world.disk.is_open(to)) {
                return Err(Code::NotPermitted);
            }
            let reply = world.disk.perform(by, op)?;
            if old.is_some() {
                world.replaced.retain(|(path, _)| path != to);
                world.replaced.push((to.to_owned(), task));
            }
            Ok(reply)
        }
        // Windows hides a name for an instant while it is replaced. Here the next look always hits that instant.
        Op::Stat { path, .. } | Op::Open { path, access: Access::Read, .. } => {
            let was_replaced = |(name, writer): &mut (String, usize)| name == path && *writer != task;
            if world.replaced.extract_if(.., was_replaced).count() > 0 && place.platform == "win32" {
                return Err(Code::NotFound);
            }
            world.disk.perform(by, op)
        }
        Op::Truncate { file, .. } if place.platform == "win32" && world.disk.is_appending(file) => {
            Err(Code::NotPermitted)
        }
        _ => world.disk.perform(by, op),
    }
}
