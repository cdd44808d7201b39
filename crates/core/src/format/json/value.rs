//! A checked view of JSON text.

use std::fmt;

use serde::de::{self, Deserializer as _, MapAccess};
use serde::{Deserialize, Serialize};
use serde_json::Deserializer;
use serde_json::value::RawValue;
use ts_rs::TS;

use super::scan::too_deep_at;
use crate::format::text;
use crate::sys::{Code, Error, Result};

/// How deep arrays and objects may nest in a file.
pub const MAX_DEPTH: usize = 128;

/// One valid JSON value, as its author spelled it.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, TS)]
#[ts(type = "any")]
pub struct Json<'a>(#[serde(borrow)] &'a RawValue);

/// An owned [`Json`], as `PathBuf` is to `Path`.
#[derive(Clone, Debug, Serialize, TS)]
#[ts(type = "any")]
pub struct JsonBuf(pub(super) Box<RawValue>);

impl JsonBuf {
    /// A view of it.
    pub fn as_json(&self) -> Json<'_> {
        Json(&self.0)
    }

    /// The original text.
    pub fn text(&self) -> &str {
        self.0.get()
    }
}

impl From<JsonBuf> for String {
    fn from(json: JsonBuf) -> Self {
        Box::<str>::from(json.0).into()
    }
}

impl PartialEq for JsonBuf {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl<'a> Json<'a> {
    /// Checks `text`. An error is `EBADJSON`, with line and column.
    pub fn parse(text: &'a str) -> Result<Self> {
        Self::parse_within(text, MAX_DEPTH)
    }

    pub(crate) fn parse_within(text: &'a str, max_depth: usize) -> Result<Self> {
        Self::check(text, max_depth).map_err(|(cause, offset)| syntax_error(&cause, text, offset))
    }

    /// The value, or else what is wrong and at which offset.
    pub(super) fn check(text: &'a str, max_depth: usize) -> Result<Self, (String, usize)> {
        if let Some(offset) = too_deep_at(text, max_depth) {
            return Err((format!("nested deeper than {max_depth} levels"), offset));
        }
        serde_json::from_str(text).map_err(|error| {
            let line_start: usize = text.split_inclusive('\n').take(error.line() - 1).map(str::len).sum();
            let offset =
                if error.is_eof() { text.len() } else { (line_start + error.column()).saturating_sub(1) };
            let message = error.to_string();
            let cause = message.rsplit_once(" at line").map_or(&*message, |(cause, _)| cause);
            (format!("not valid JSON ({cause})"), offset)
        })
    }

    /// Text that `JSON.stringify` or we ourselves made, at any depth. Anything else is a bug, and panics.
    pub fn trusted(text: &'a str) -> Self {
        serde_json::from_str(text).expect("the text is JSON")
    }

    /// The value that `text` starts with, and what follows it.
    pub(crate) fn parse_first(text: &'a str) -> Option<(Self, &'a str)> {
        let mut values = Deserializer::from_str(text).into_iter();
        Some((values.next()?.ok()?, &text[values.byte_offset()..]))
    }

    /// The original text.
    pub fn text(self) -> &'a str {
        self.0.get()
    }

    /// An owned copy.
    pub fn to_buf(self) -> JsonBuf {
        JsonBuf(self.0.to_owned())
    }

    /// Whether this is an object.
    pub fn is_object(self) -> bool {
        self.text().starts_with('{')
    }

    /// Whether this is an array.
    pub fn is_array(self) -> bool {
        self.text().starts_with('[')
    }

    /// Whether this is a string.
    pub fn is_string(self) -> bool {
        self.text().starts_with('"')
    }

    /// Whether this is `null`.
    pub fn is_null(self) -> bool {
        self.text() == "null"
    }

    /// Whether this is truthy in JavaScript.
    pub fn is_truthy(self) -> bool {
        !matches!(self.text(), "null" | "false" | "\"\"") && self.number() != Some(0.0)
    }

    /// The value of a number, if it is one and finite. Counts and times come out exact, but serde may
    /// round the last bit of a long fraction, so compare users' numbers with [`same_scalar`](Self::same_scalar).
    pub fn number(self) -> Option<f64> {
        let is_number = matches!(self.text().as_bytes()[0], b'-' | b'0'..=b'9');
        is_number.then(|| f64::deserialize(self.0).ok())?
    }

    /// A string's content in WTF-8, which is equal exactly where the JavaScript strings are.
    pub fn string_bytes(self) -> Option<Vec<u8>> {
        self.is_string().then(|| self.0.deserialize_bytes(StringBytes).ok())?
    }

    /// A string's content. A lone surrogate becomes replacement characters.
    pub fn string(self) -> Option<String> {
        self.string_bytes().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Whether this is the string `text`.
    pub fn is(self, text: &str) -> bool {
        if self.text().contains('\\') {
            return self.string_bytes().is_some_and(|bytes| bytes == text.as_bytes());
        }
        self.is_string() && &self.text()[1..self.text().len() - 1] == text
    }

    /// Whether `===` holds between two scalars, however they are spelled.
    pub fn same_scalar(self, other: Self) -> bool {
        let exact = |json: Self| json.text().parse().ok().filter(|number: &f64| number.is_finite());
        match (exact(self), self.string_bytes()) {
            (Some(ours), _) => exact(other) == Some(ours),
            (_, Some(bytes)) => other.string_bytes() == Some(bytes),
            _ => !self.is_object() && !self.is_array() && self.text() == other.text(),
        }
    }

    /// The items of an array. Anything else has none.
    pub fn items(self) -> Vec<Json<'a>> {
        self.is_array().then(|| Vec::deserialize(self.0).ok()).flatten().unwrap_or_default()
    }

    /// The members of an object. Anything else has none.
    pub fn members(self) -> Members<'a> {
        self.is_object()
            .then(|| self.0.deserialize_map(Members::default()).ok())
            .flatten()
            .unwrap_or_default()
    }

    /// One member of an object. For several, [`members`](Self::members) reads the text only once.
    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.members().get(key)
    }
}

/// An object's keys and values, in the order of the text.
#[derive(Default)]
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
        self.get(key)?.number()
    }
}

impl<'a> de::Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// Reads a string as bytes, because serde refuses a lone surrogate in a `String`.
struct StringBytes;

impl de::Visitor<'_> for StringBytes {
    type Value = Vec<u8>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }
}

/// `EBADJSON`, with the line and column of byte `offset` of `text`.
pub fn syntax_error(cause: &str, text: &str, offset: usize) -> Error {
    let before = text::head(text, offset);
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
    fn scalars_compare_as_in_javascript() {
        let same = |a, b| Json::trusted(a).same_scalar(Json::trusted(b));
        assert!(same("1.0", "1") && same(r#""\u00e9""#, r#""é""#) && same("null", "null"));
        assert!(same("0.3", "0.299999999999999988897769753748") && !same("0.3", "0.30000000000000004"));
        assert!(!same(r#""\ud83d""#, r#""\ud83e""#) && !same("{}", "{}") && !same("1", r#""1""#));
    }

    #[test]
    fn a_number_is_finite_and_a_time_is_exact() {
        let number = |text| Json::trusted(text).number();
        assert_eq!(
            ["1798566815123", "-0.5", "6048e5"].map(number),
            [1_798_566_815_123.0, -0.5, 6048e5].map(Some)
        );
        assert_eq!(["1e999", r#""1""#, "true", "[1]"].map(number), [None; 4]);
    }

    #[test]
    fn an_error_counts_columns_in_characters() {
        let is_at = |text, place| Json::parse(text).unwrap_err().cause().ends_with(place);
        assert!(is_at("{\n  \"é\": 1,,\n}", "line 2, column 10"));
        assert!(is_at("{\"a\":\n", "line 2, column 1"));
        assert!(is_at("", "line 1, column 1"));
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
