//! What a hook remembers between its runs: JSON values under keys, in a scope of a named store.
//!
//! Each key is one file with a lease of its own, and every change is one rename through that lease's
//! fence. So readers need no lock, and a kill leaves the old value or the new.

mod backlog;
mod expiry;
mod head;
mod home;
mod layout;
mod listing;
mod scope;
mod slot;

pub use self::layout::{FORMAT, split_session};
pub use self::listing::LiveKey;
pub use self::scope::{Options, Store};
