//! A call's outcome as one JSON text. A value that is [`RawText`] follows that text, after a NUL, which JSON never has.

use codex_pair_core::format::json::to_text;
use codex_pair_core::sys::{Details, Result};
use serde::Serialize;
use ts_rs::TS;

/// How a call ended. This only declares the type: [`seal`] writes the text.
#[derive(TS)]
#[ts(optional_fields)]
#[expect(dead_code, reason = "only its type is used")]
pub struct Envelope {
    #[ts(type = "any")]
    value: (),
    error: Option<(String, Details)>,
    /// The errors that a best-effort function went on after.
    log: Option<Vec<String>>,
    /// The errors to report on stderr although the call went on.
    warnings: Option<Vec<String>>,
}

/// A large string, which crosses as it is. Escaping it for JSON and back would cost more than reading it did.
#[derive(TS)]
pub(crate) struct RawText(pub(crate) String);

/// A call's value, ready to cross.
pub(crate) enum Encoded {
    Json(String),
    Raw(String),
}

/// A type that a call can return.
pub(crate) trait Encode {
    fn encode(self) -> Encoded;
}

impl<T: Serialize> Encode for T {
    fn encode(self) -> Encoded {
        Encoded::Json(to_text(&self))
    }
}

impl Encode for RawText {
    fn encode(self) -> Encoded {
        Encoded::Raw(self.0)
    }
}

/// The value is encoded already, so it is pasted in. Serde would parse it again.
pub(crate) fn seal(outcome: Result<Encoded>, log: &[String], warnings: &[String]) -> String {
    let (value, error, raw) = match &outcome {
        Ok(Encoded::Json(value)) if log.is_empty() && warnings.is_empty() => {
            return [r#"{"value":"#, value, "}"].concat();
        }
        Ok(Encoded::Json(value)) => (value.as_str(), None, None),
        Ok(Encoded::Raw(text)) => ("null", None, Some(text)),
        Err(error) => ("null", Some((error.to_string(), error.details().clone())), None),
    };
    let (error, log, warnings) = (to_text(&error), to_text(log), to_text(warnings));
    let json = format!(r#"{{"value":{value},"error":{error},"log":{log},"warnings":{warnings}}}"#);
    match raw {
        Some(text) => [&json, "\0", text].concat(),
        None => json,
    }
}
