//! What serde needs in order to write the bytes that `JSON.stringify` would.

use serde::{Serialize, Serializer};
use ts_rs::TS;

use super::value::{Json, JsonBuf};

/// `value` as JSON text.
pub fn to_json(value: &(impl Serialize + ?Sized)) -> JsonBuf {
    JsonBuf(serde_json::value::to_raw_value(value).expect("our own types are JSON"))
}

/// Like [`to_json`], as a plain `String`.
pub fn to_text(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("our own types are JSON")
}

/// An object whose keys keep their spelling, which serde's maps cannot do.
pub fn object<'a>(members: impl IntoIterator<Item = (Json<'a>, impl Serialize)>) -> JsonBuf {
    Json::trusted(&object_of(members.into_iter().map(|(key, value)| (key.text(), to_text(&value))))).to_buf()
}

/// The text of an object, from the JSON texts of its keys and values.
pub fn object_of<'a>(members: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>) -> String {
    let mut text = String::from("{");
    for (position, (key, value)) in members.into_iter().enumerate() {
        text.extend([if position == 0 { "" } else { "," }, key, ":", value.as_ref()]);
    }
    text + "}"
}

/// The text of an array, from the JSON texts of its items.
pub fn array_of<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    ["[", &Vec::from_iter(items).join(","), "]"].concat()
}

/// A number that is stored as `600000`, where serde would write `600000.0`.
#[derive(Clone, Copy, Debug, PartialEq, TS)]
pub struct JsNumber(pub f64);

impl Serialize for JsNumber {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if whole as f64 == self.0 { whole.serialize(serializer) } else { self.0.serialize(serializer) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_no_needless_digits() {
        let numbers = [0.0, 600_000.0, 2.5, -0.0001, f64::NAN].map(JsNumber);
        assert_eq!(to_json(&numbers).text(), "[0,600000,2.5,-0.0001,null]");
    }
}
