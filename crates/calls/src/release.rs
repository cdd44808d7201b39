//! The calls that end the locks which a thread keeps between calls, for `/lock` and for the store's updates.

use codex_pair_core::sys::Io;

use crate::table::calls;
use crate::thread::Thread;

calls! {
    fn release_lock(io: &Io, thread: &Thread, id: u64) -> bool {
        match thread.locks.take(id) {
            Some(guard) => guard.release(io).await?,
            None => true,
        }
    }
    fn release_all_locks(io: &Io, thread: &Thread) -> () {
        for (_, guard) in thread.locks.take_all() {
            io.log_err(guard.release(io).await);
        }
    }
    fn mark_locks_exiting(io: &Io, thread: &Thread) -> () {
        for (id, mut guard) in thread.locks.take_all() {
            io.log_err(guard.mark_exiting(io).await);
            thread.locks.put_back(id, guard);
        }
    }
}
