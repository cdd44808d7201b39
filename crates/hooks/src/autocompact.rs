//! Whether the agent has been told when to compact its context.

use codex_pair_core::Io;
use codex_pair_core::json::{Json, Object, Raw, ToJson};
use codex_pair_core::path::below;

use crate::pick_from;

const KEY: &str = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE";

/// The number that `raw` spells, if it is 1 to 100 in plain digits.
pub fn percent(raw: &str) -> Option<u32> {
    raw.parse().ok().filter(|&percent| percent <= 100 && !raw.starts_with(['0', '+']))
}

/// The value that counts and the name of its source, or `None` if no source has the key.
pub struct Detection(Option<(Raw, &'static str)>);

impl ToJson for Detection {
    fn write_json(&self, out: &mut String) {
        let (raw, source) = self.0.as_ref().map(|(raw, source)| (Json::trusted(&raw.0), source)).unzip();
        let status = match raw {
            None => "absent",
            Some(raw) if raw.string().is_some_and(|raw| percent(&raw).is_some()) => "configured",
            Some(_) => "invalid",
        };
        Object::new().with("status", &status).with("raw", &raw).with("source", &source).write_json(out);
    }
}

/// Asks each source in order of precedence. The first that has the key decides, even with a bad value.
pub async fn detect(io: &Io, variable: Option<Json<'_>>, project: &str, user_settings: &str) -> Detection {
    if let Some(raw) = variable {
        return Detection(Some((raw.to_raw(), "process env")));
    }
    let in_project = |name| (name, below(project, &[".claude", name]));
    let user = ("user settings.json", user_settings.to_owned());
    for (source, path) in [in_project("settings.local.json"), in_project("settings.json"), user] {
        let raw = pick_from(io, &path, |settings| Some(settings.get("env")?.get(KEY)?.to_raw())).await;
        if let Some(raw) = raw {
            return Detection(Some((raw, source)));
        }
    }
    Detection(None)
}
