//! The calls that JavaScript can make, by name. Both bindings run this table and know no call of their own.
//!
//! Arguments come as a flat list of [`Value`]s. The outcome goes back as one JSON text, the *envelope*:
//! `{"value":…}` or `{"error":{"code":…,"message":…}}`, with `"notes"` if errors were hidden on the way.

mod args;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "hooks")]
mod hooks;
#[cfg(feature = "primitives")]
mod primitives;
#[cfg(feature = "state")]
mod state;

use std::pin::Pin;

pub use args::{Args, Value};
use codex_pair_core::json::{Object, Raw, ToJson};
use codex_pair_core::{Error, Io, Result, owner};

/// A call under way, which ends in its envelope. Poll it as [`Host::perform`](codex_pair_core::host::Host::perform) says.
pub type Job = Pin<Box<dyn Future<Output = String> + Send>>;

type Body<'a> = Pin<Box<dyn Future<Output = Result<Raw>> + Send + 'a>>;

/// Defines `find` for one part of the table. Each body is a future of its own, because V8 compiles
/// WASM function by function, and a hook should pay only for the calls that it makes.
macro_rules! calls {
    (|$io:ident, $args:ident| $($(#[$only:meta])? $name:literal => $body:expr,)*) => {
        #[allow(clippy::semicolon_if_nothing_returned, reason = "a body's value is its call's, `()` too")]
        pub(crate) fn find<'a>(name: &str, $io: &'a Io, $args: &'a $crate::Args) -> Option<$crate::Body<'a>> {
            use codex_pair_core::json::ToJson;
            Some(match name {
                $($(#[$only])? $name => Box::pin(async move { Ok(ToJson::to_json(&$body)) }),)*
                _ => return None,
            })
        }
    };
}
#[allow(unused_imports, reason = "a build may have none of the parts")]
pub(crate) use calls;

calls! { |io, args|
    "identify" => owner::identify(io, args.text(0), args.flag(1)).await,
    #[cfg(feature = "conformance")]
    "conformance" => codex_pair_core::host::conformance::run(io, args.text(0)).await,
    "version" => env!("CARGO_PKG_VERSION"),
}

/// Begins the call `name`. An unknown name or a wrong argument is a bug in the facade, and panics.
pub fn start(name: String, io: Io, args: Args) -> Job {
    Box::pin(async move {
        let parts = [
            #[cfg(feature = "state")]
            state::find,
            #[cfg(feature = "primitives")]
            primitives::find,
            #[cfg(feature = "hooks")]
            hooks::find,
            #[cfg(feature = "cli")]
            cli::find,
            find as for<'a> fn(&str, &'a Io, &'a Args) -> Option<Body<'a>>,
        ];
        let body = parts.iter().find_map(|find| find(&name, &io, &args));
        let outcome = body.unwrap_or_else(|| panic!("there is no call named {name}")).await;
        let notes = io.take_notes();
        let envelope = match outcome {
            Ok(value) => Object::new().with("value", &value),
            Err(error) => Object::new().with("error", &describe(&error)),
        };
        envelope.with_some("notes", (!notes.is_empty()).then_some(notes)).to_json().0
    })
}

fn describe(error: &Error) -> Object {
    Object::new()
        .with("code", &error.code().name())
        .with("message", &error.to_string())
        .with_some("syscall", error.syscall())
        .with_some("path", error.path())
        .with_some("line", error.position().map(|(line, _)| line))
        .with_some("column", error.position().map(|(_, column)| column))
}
