//! Finds the setting that says when the agent compacts its context.

use codex_pair_core::format::{Json, JsonBuf};
use codex_pair_core::fs::document;
use codex_pair_core::sys::Io;
use codex_pair_core::sys::path::below;
use serde::Serialize;
use ts_rs::TS;

/// The environment variable. A settings file can set it too, under `env`.
pub const KEY: &str = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE";

/// Parses `raw`, if it is a number from 1 to 100 in plain digits.
pub fn percent(raw: &str) -> Option<u32> {
    raw.parse().ok().filter(|&percent| percent <= 100 && !raw.starts_with(['0', '+']))
}

/// The value in effect, and where it was found.
#[derive(Serialize, TS)]
pub struct Detection {
    #[ts(type = r#""configured" | "invalid" | "absent""#)]
    status: &'static str,
    raw: Option<JsonBuf>,
    #[ts(type = r#""process env" | "settings.local.json" | "settings.json" | "user settings.json" | null"#)]
    source: Option<&'static str>,
}

/// Asks each source in order of precedence. The first that has the key decides, even with a bad value.
pub async fn detect(io: &Io, variable: Option<Json<'_>>, project: &str, user_settings: &str) -> Detection {
    let found = |raw: Json<'_>, source| {
        let is_valid = raw.string().is_some_and(|raw| percent(&raw).is_some());
        let status = if is_valid { "configured" } else { "invalid" };
        Detection { status, raw: Some(raw.to_buf()), source: Some(source) }
    };
    if let Some(raw) = variable {
        return found(raw, "process env");
    }
    let in_project = |name| (name, below(project, &[".claude", name]));
    let user = ("user settings.json", user_settings.to_owned());
    for (source, path) in [in_project("settings.local.json"), in_project("settings.json"), user] {
        let settings = document::read_or_log(io, &path).await;
        if let Some(raw) = settings.as_ref().and_then(|settings| settings.as_json().get("env")?.get(KEY)) {
            return found(raw, source);
        }
    }
    Detection { status: "absent", raw: None, source: None }
}
