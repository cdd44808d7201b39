//! The table of calls that JavaScript can make. Both bindings run it, and know no call of their own.
//!
//! Arguments come as a flat list of [`Value`]s. The outcome goes back as one JSON text, the
//! [`Envelope`]. The build writes the other side, `js/generated/`, from [`PARTS`] and [`constants`].

#![cfg_attr(
    not(all(feature = "state", feature = "primitives")),
    allow(unused, reason = "a WASM module has one part")
)]

mod args;
#[cfg(feature = "cli")]
mod cli;
mod common;
#[cfg(all(feature = "hooks", feature = "cli"))]
mod constants;
#[cfg(feature = "primitives")]
mod document;
mod envelope;
#[cfg(feature = "primitives")]
mod fs;
#[cfg(feature = "hooks")]
mod hooks;
mod kept;
#[cfg(feature = "primitives")]
mod lock;
mod panics;
#[cfg(any(feature = "primitives", feature = "store"))]
mod release;
mod signature;
#[cfg(feature = "state")]
mod state;
#[cfg(feature = "store")]
mod store;
mod table;
mod thread;

use std::pin::Pin;
use std::sync::Arc;

use codex_pair_core::sys::{Host, Io};

use self::args::Args;
pub use self::args::Value;
#[cfg(all(feature = "hooks", feature = "cli"))]
pub use self::constants::constants;
pub use self::envelope::Envelope;
pub use self::signature::{Shape, Signature, Types};
pub use self::thread::Thread;

/// A call under way, which ends in its envelope. Poll it as [`Host::perform`] says.
pub type Job = Pin<Box<dyn Future<Output = String> + Send>>;

type Signatures = fn(&mut Types) -> Vec<Signature>;

macro_rules! parts {
    ($($(#[$only:meta])? $part:ident),*) => {
        /// Each part of the table, by name.
        pub const PARTS: &[(&str, Signatures)] = &[$($(#[$only])? (stringify!($part), $part::signatures)),*];
        const CALLS: &[&[table::Call]] = &[$($(#[$only])? $part::CALLS),*];
    };
}

parts! {
    #[cfg(feature = "state")] state,
    #[cfg(feature = "primitives")] lock,
    #[cfg(feature = "primitives")] fs,
    #[cfg(feature = "primitives")] document,
    #[cfg(any(feature = "primitives", feature = "store"))] release,
    #[cfg(feature = "store")] store,
    #[cfg(feature = "hooks")] hooks,
    #[cfg(feature = "cli")] cli,
    common
}

/// Begins the call `name`. An unknown name or a wrong argument is a bug in the build, and panics.
pub fn start(name: String, values: Vec<Value>, host: Arc<dyn Host>, thread: Arc<Thread>) -> Job {
    Box::pin(async move {
        let io = Io::new(host, thread.caller.clone());
        let (_, begin) =
            CALLS.iter().copied().flatten().find(|call| call.0 == name).expect("there is no such call");
        let call = begin(Args { io: &io, thread: &thread, values: values.iter().peekable() });
        let outcome = panics::watch(&io, call).await;
        envelope::seal(outcome, &io.take_log(), &io.take_warnings())
    })
}
