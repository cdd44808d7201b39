//! The file primitives of `codex-pair-state/fs`.

mod append;
mod atomic;
pub mod diagnostic;
pub mod document;
mod in_place;
pub mod json_lines;
mod line_file;
pub mod payload;
mod private;
mod snapshot;
mod stderr;
mod sweep;

pub use append::{AppendOptions, append_line};
pub use atomic::{WriteOptions, write_atomic, write_if_unchanged};
pub(crate) use line_file::{Appender, Lock, Rotation};
pub use private::create_private_dir;
pub use snapshot::{Snapshot, retry_while_changed};
pub use stderr::shows_transient_error;
pub(crate) use sweep::by_age;
pub use sweep::{SweepCursors, SweepOptions, Swept, sweep};
