//! What kind of file a path names. Paths here are the caller's own, maybe relative, with `/` between parts.

use codex_pair_core::format::text;
use codex_pair_core::sys::{Access, Io, Result};

/// How far into a file a test marker is looked for.
const PROBE_CHARS: usize = 256 << 10;

/// The parts of `path`, last first.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').filter(|part| !matches!(*part, "" | "."))
}

fn name(path: &str) -> &str {
    parts(path).next().unwrap_or("")
}

/// The last part of `path` without its last extension. A leading or trailing dot does not start an extension.
pub fn stem(path: &str) -> &str {
    let name = name(path);
    match name.rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() && !extension.is_empty() => stem,
        _ => name,
    }
}

/// Whether the file is named `CLAUDE.md`, in any case.
pub fn is_claude_md(path: &str) -> bool {
    name(path).eq_ignore_ascii_case("claude.md")
}

/// The characters of `text`, less the CR of each CRLF, so that both line ends count the same.
fn characters(text: &str) -> impl Iterator<Item = char> {
    let is_kept = |&(at, character): &(usize, char)| character != '\r' || !text[at..].starts_with("\r\n");
    text.char_indices().filter(is_kept).map(|(_, character)| character)
}

/// How many characters the file holds.
pub async fn char_count(io: &Io, path: &str) -> Result<usize> {
    let (file, stat) = io.open_regular(path, Access::Read, 0).await?;
    Ok(characters(&text::decode(&file.read_all(io, &stat).await?)).count())
}

/// Whether `path` is a test. If its name does not decide that, `content` is searched, or else the file at `location`.
pub async fn is_test(io: &Io, path: &str, content: Option<&str>, location: Option<&str>) -> bool {
    if has_test_name(name(path)) || parts(path).skip(1).any(|folder| folder == "__tests__") {
        return true;
    }
    let stem = stem(path);
    let has_marker = match &*name(path)[stem.len()..].to_ascii_lowercase() {
        ".java" if ["Test", "Tests", "TestCase", "Spec"].iter().any(|end| stem.ends_with(end)) => {
            return true;
        }
        ".java" => has_java_annotation,
        ".cs" => has_csharp_attribute,
        _ => return false,
    };
    match (content, location) {
        (Some(content), _) => has_marker(content),
        (None, Some(location)) => {
            io.log_unless_absent(probe(io, location).await).is_some_and(|it| has_marker(&it))
        }
        (None, None) => false,
    }
}

fn has_test_name(name: &str) -> bool {
    let Some((stem, extension)) = name.rsplit_once('.').filter(|(_, end)| !end.is_empty()) else {
        return false;
    };
    let lower = stem.to_ascii_lowercase();
    let is_pytest = lower.len() > "test_".len() && (lower.starts_with("test_") || lower.ends_with("_test"));
    extension.eq_ignore_ascii_case("feature")
        || extension.eq_ignore_ascii_case("py") && is_pytest
        || [".steps", "Steps", "StepDefinitions"].iter().any(|end| stem.ends_with(end))
        || [".test", ".spec"].iter().any(|end| lower.ends_with(end))
}

fn has_csharp_attribute(source: &str) -> bool {
    const ENDS: [&str; 6] = ["Fact]", "Theory]", "Test]", "TestCase]", "TestMethod]", "TestClass]"];
    source.split('[').skip(1).any(|rest| ENDS.iter().any(|end| rest.starts_with(end)))
}

fn has_java_annotation(source: &str) -> bool {
    let mut names = source.split('@').skip(1).map(|rest| rest.split(|c| !is_word_character(c)).next());
    names.any(|name| matches!(name, Some("Test" | "ParameterizedTest" | "TestFactory")))
}

pub(crate) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

async fn probe(io: &Io, path: &str) -> Result<String> {
    let (file, stat) = io.open_regular(path, Access::Read, 0).await?;
    // No character, and no byte order mark, takes more than four bytes.
    let start = file.read_at(io, 0, stat.size.min(4 * (PROBE_CHARS as u64 + 1)) as usize).await?;
    Ok(characters(&text::decode(&start)).take(PROBE_CHARS).collect())
}
