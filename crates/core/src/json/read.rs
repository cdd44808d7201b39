//! A checked view of JSON text.

use serde::de::IgnoredAny;
use serde_json::Deserializer;

use super::Raw;
use super::scan::{children, too_deep_at, unescape};
use crate::{Code, Error, Result};

/// How deep arrays and objects may nest in a file.
pub const MAX_DEPTH: usize = 128;

/// One valid JSON value, as its author spelled it.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    /// Checks `text`. An error is `EBADJSON`, with line and column.
    pub fn parse(text: &'a str) -> Result<Self> {
        Self::parse_within(text, MAX_DEPTH)
    }

    pub(crate) fn parse_within(text: &'a str, max_depth: usize) -> Result<Self> {
        if let Some(offset) = too_deep_at(text, max_depth) {
            return Err(syntax_error(&format!("nested deeper than {max_depth} levels"), text, offset));
        }
        match serde_json::from_str(text) {
            Ok(IgnoredAny) => Ok(Self(text.trim_ascii())),
            Err(error) => {
                let line_start: usize = text.split_inclusive('\n').take(error.line() - 1).map(str::len).sum();
                let offset =
                    if error.is_eof() { text.len() } else { (line_start + error.column()).saturating_sub(1) };
                let message = error.to_string();
                let cause = message.rsplit_once(" at line").map_or(&*message, |(cause, _)| cause);
                Err(syntax_error(&format!("not valid JSON ({cause})"), text, offset))
            }
        }
    }

    /// Text that `JSON.stringify` made, which needs no check.
    pub fn trusted(text: &'a str) -> Self {
        Self(text)
    }

    /// The value that `text` starts with, and what follows it.
    pub(crate) fn parse_first(text: &'a str) -> Option<(Self, &'a str)> {
        let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let (first, rest) = text.split_at(values.byte_offset());
        Some((Self(first.trim_ascii()), rest))
    }

    /// The original text.
    pub fn text(self) -> &'a str {
        self.0
    }

    /// An owned copy of the text.
    pub fn to_raw(self) -> Raw {
        Raw(self.0.to_owned())
    }

    /// Whether this is an object.
    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// Whether this is an array.
    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    /// Whether this is a string.
    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    /// Whether this is `null`.
    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    /// Whether JavaScript takes this for true.
    pub fn is_truthy(self) -> bool {
        !matches!(self.0, "null" | "false" | "\"\"") && self.rough_number() != Some(0.0)
    }

    /// The value of a number, if it is one and finite.
    pub fn number(self) -> Option<f64> {
        self.0.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// [`number`](Self::number), but past 15 digits the last bit may be off. That is enough for the state's
    /// counts and times, and keeps 14 KB of tables out of its WASM module.
    pub fn rough_number(self) -> Option<f64> {
        self.0.parse::<serde_json::Number>().ok()?.as_f64()
    }

    /// A string's content in WTF-8, which is equal exactly where the JavaScript strings are.
    pub fn string_bytes(self) -> Option<Vec<u8>> {
        self.is_string().then(|| unescape(self.0))
    }

    /// A string's content. A lone surrogate becomes replacement characters.
    pub fn string(self) -> Option<String> {
        self.string_bytes().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Whether this is the string `text`.
    pub fn is(self, text: &str) -> bool {
        if self.0.contains('\\') {
            return self.string_bytes().is_some_and(|bytes| bytes == text.as_bytes());
        }
        self.is_string() && &self.0[1..self.0.len() - 1] == text
    }

    /// Whether `===` holds between two scalars, however they are spelled.
    pub fn same_scalar(self, other: Self) -> bool {
        self.same_by(other, Self::number)
    }

    /// [`same_scalar`](Self::same_scalar), with numbers as [`rough_number`](Self::rough_number) reads them.
    pub fn roughly_same(self, other: Self) -> bool {
        self.same_by(other, Self::rough_number)
    }

    fn same_by(self, other: Self, number: fn(Self) -> Option<f64>) -> bool {
        match (number(self), self.string_bytes()) {
            (Some(ours), _) => number(other) == Some(ours),
            (_, Some(bytes)) => other.string_bytes() == Some(bytes),
            _ => !self.is_object() && !self.is_array() && self.0 == other.0,
        }
    }

    /// The items of an array. Anything else has none.
    pub fn items(self) -> Vec<Json<'a>> {
        if self.is_array() { children(self.0).map(Json).collect() } else { Vec::new() }
    }

    /// The members of an object. Anything else has none.
    pub fn members(self) -> Members<'a> {
        let mut members = Vec::new();
        let mut parts = children(if self.is_object() { self.0 } else { "{}" }).map(Json);
        while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
            members.push((key, value));
        }
        Members(members)
    }

    /// One member of an object. For several, [`members`](Self::members) reads the text only once.
    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.members().get(key)
    }
}

/// An object's keys and values, in the order of the text.
pub struct Members<'a>(pub Vec<(Json<'a>, Json<'a>)>);

impl<'a> Members<'a> {
    /// The value of `key`. Of repeated keys the last counts, as in JavaScript and Python.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.0.iter().rev().find(|(name, _)| name.is(key)).map(|&(_, value)| value)
    }

    /// The value of `key`, if it is a string.
    pub fn get_string(&self, key: &str) -> Option<Json<'a>> {
        self.get(key).filter(|value| value.is_string())
    }

    /// The value of `key`, if it is a number.
    pub fn get_number(&self, key: &str) -> Option<f64> {
        self.get(key)?.rough_number()
    }
}

/// `EBADJSON`, with the line and column of byte `offset` of `text`.
pub fn syntax_error(cause: &str, text: &str, offset: usize) -> Error {
    let before = crate::text::head(text, offset);
    let line = before.bytes().filter(|&byte| byte == b'\n').count() as u64 + 1;
    let column = before.chars().rev().take_while(|&c| c != '\n').count() as u64 + 1;
    Error::new(Code::BadJson, &format!("{cause} at line {line}, column {column}")).on_line(line, column)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_spelling() {
        let json = Json::parse(r#" {"2":1e21, "\ud83d":"\ud83d", "\u0061":1, "a":[1.0, {}]} "#).unwrap();
        assert_eq!(json.members().0.len(), 4);
        assert_eq!(json.get("2").unwrap().text(), "1e21");
        assert_eq!(
            json.get("a").unwrap().items().iter().map(|item| item.text()).collect::<Vec<_>>(),
            ["1.0", "{}"]
        );
    }

    #[test]
    fn strings_read_as_serde_json_reads_them() {
        let text = r#""a\"\\\/\b\f\n\r\t\u0041\u00e9\u65e5\ud83d\uded1é""#;
        assert_eq!(Json::parse(text).unwrap().string(), serde_json::from_str(text).ok());
        assert_eq!(Json::trusted(r#""\ud83d\u0041""#).string_bytes().unwrap(), b"\xed\xa0\xbdA");
    }

    #[test]
    fn a_rough_number_is_exact_for_counts_and_times() {
        for text in
            ["0", "-3", "2.0", "6e5", "2.5", "1798209912881", "9007199254740991", "1e400", "\"1\"", "[1]"]
        {
            assert_eq!(Json::trusted(text).rough_number(), Json::trusted(text).number(), "{text}");
        }
    }

    #[test]
    fn scalars_compare_as_in_javascript() {
        let same = |a, b| Json::trusted(a).same_scalar(Json::trusted(b));
        assert!(same("1.0", "1") && same(r#""\u00e9""#, r#""é""#) && same("null", "null"));
        assert!(!same(r#""\ud83d""#, r#""\ud83e""#) && !same("{}", "{}") && !same("1", r#""1""#));
    }

    #[test]
    fn an_error_counts_columns_in_characters() {
        let position = |text| Json::parse(text).unwrap_err().position().unwrap();
        assert_eq!(position("{\n  \"é\": 1,,\n}"), (2, 10));
        assert_eq!(position("{\"a\":\n"), (2, 1));
        assert_eq!(position(""), (1, 1));
    }

    #[test]
    fn nesting_is_limited_but_brackets_in_strings_do_not_count() {
        let nested = |depth| format!("{}\"[\\\"[\"{}", "[".repeat(depth), "]".repeat(depth));
        assert!(Json::parse(&nested(MAX_DEPTH)).is_ok());
        assert!(
            Json::parse(&nested(MAX_DEPTH + 1)).unwrap_err().cause().starts_with("nested deeper than 128")
        );
    }
}
