//! A call's outcome as one JSON text.

use codex_pair_core::format::json::to_text;
use codex_pair_core::sys::{Details, Result};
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

/// The value is JSON already, so it is pasted in. Serde would parse it again.
pub(crate) fn seal(outcome: Result<String>, log: &[String], warnings: &[String]) -> String {
    let (value, error) = match outcome {
        Ok(value) if log.is_empty() && warnings.is_empty() => return [r#"{"value":"#, &value, "}"].concat(),
        Ok(value) => (value, None),
        Err(error) => ("null".to_owned(), Some((error.to_string(), error.details().clone()))),
    };
    let (error, log, warnings) = (to_text(&error), to_text(log), to_text(warnings));
    format!(r#"{{"value":{value},"error":{error},"log":{log},"warnings":{warnings}}}"#)
}
