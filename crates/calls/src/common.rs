//! The calls that every backend has.

use codex_pair_core::owner;
use codex_pair_core::sys::Io;

use crate::table::calls;

calls! {
    fn identify(io: &Io, hostname: &str, platform: &str) -> () { owner::identify(io, hostname, platform).await }
    fn clean_up_after_panic(io: &Io) -> () { crate::panics::clean_up(io).await }
    #[cfg(feature = "conformance")]
    fn conformance(io: &Io, folder: &str) -> codex_pair_core::conformance::Conformance {
        codex_pair_core::conformance::run(io, folder).await
    }
}
