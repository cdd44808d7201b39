//! What the codex-pair plugin does around our state. No other module knows its formats.
//!
//! The plugin owns them and changes them between versions. We read the records of 0.18 and of the versions
//! after 0.19, report any other shape as not understood, and trust the log over what a rule predicts.

pub(crate) mod context;
pub(crate) mod entry;
pub(crate) mod gate;
mod glob;
pub(crate) mod mistake;
pub(crate) mod records;
pub(crate) mod rules;

pub use entry::FAILED_VERDICTS;

/// Whether this value of `CODEX_PAIR_DISABLED` switches the hooks off.
pub(crate) fn is_disabled_by(variable: Option<&str>) -> bool {
    variable == Some("1")
}
