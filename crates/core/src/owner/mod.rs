//! Who made a file, and whether they still live.

mod evidence;
mod identity;
pub mod orphans;
mod procfs;
pub(crate) mod sibling;
mod tag;
pub mod temp;
mod verdict;
mod witness;

pub use evidence::is_gone;
pub(crate) use evidence::{Claimant, HeldBy};
pub use identity::identify;
pub(crate) use tag::Tag;
pub use temp::Content;
pub(crate) use temp::TempFile;
pub use verdict::Liveness;
pub(crate) use verdict::Verdict;
pub use witness::Witness;
