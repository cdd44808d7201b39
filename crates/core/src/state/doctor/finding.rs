//! One thing that is wrong: where, why, and what cures it.

use super::files::Role;
use crate::json::{Object, ToJson};

/// What `doctor --fix` does about a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Repair {
    /// Moves what lies in the place of such a file or folder to `state/set-aside/`.
    SetAside(Role),
    /// Keeps the log there as well, and goes on with its whole entries.
    CleanLog,
    ClearFailures,
    FreeLock,
    RemoveLeftover,
}

/// One thing that is wrong.
#[derive(Debug)]
pub struct Finding {
    pub(super) kind: &'static str,
    pub(super) path: Option<String>,
    pub(super) cause: String,
    pub(super) cure: &'static str,
    /// The subcommand that carries out the cure, if one does.
    pub(super) command: Option<&'static str>,
    pub(super) repair: Option<Repair>,
    /// Where the repair put the old file.
    pub(super) kept_at: Option<String>,
    /// Why the repair failed.
    pub(super) error: Option<String>,
}

impl Finding {
    /// A finding that a person must act on.
    pub(super) fn new(kind: &'static str, path: Option<&str>, cause: &str, cure: &'static str) -> Self {
        let (path, cause) = (path.map(str::to_owned), cause.to_owned());
        Self { kind, path, cause, cure, command: None, repair: None, kept_at: None, error: None }
    }

    /// A finding that `doctor --fix` mends.
    pub(super) fn fixable(kind: &'static str, path: &str, cause: &str, repair: Repair) -> Self {
        let cure = match repair {
            Repair::SetAside(_) => "Set it aside.",
            Repair::CleanLog => "Set it aside, and go on with its whole entries.",
            Repair::ClearFailures => "Clear the count.",
            Repair::FreeLock | Repair::RemoveLeftover => "Remove it.",
        };
        Self { repair: Some(repair), ..Self::new(kind, Some(path), cause, cure).by_running("doctor --fix") }
    }

    pub(super) fn by_running(self, command: &'static str) -> Self {
        Self { command: Some(command), ..self }
    }
}

impl ToJson for Finding {
    fn write_json(&self, out: &mut String) {
        Object::new()
            .with("kind", &self.kind)
            .with("path", &self.path)
            .with("cause", &self.cause)
            .with("cure", &self.cure)
            .with("command", &self.command)
            .with("fixable", &self.repair.is_some())
            .with_some("keptAt", self.kept_at.as_ref())
            .with_some("error", self.error.as_ref())
            .write_json(out);
    }
}
