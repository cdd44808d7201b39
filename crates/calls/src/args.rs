//! A call's arguments. The facade has checked them, so a mismatch here is our own bug, and panics.

use codex_pair_core::json::Json;

/// One argument. A boolean crosses as 0 or 1, and anything nested as JSON text.
#[derive(Clone, Debug)]
pub enum Value {
    /// `null` or `undefined`.
    Null,
    /// A number or a boolean.
    Number(f64),
    /// A string, in which a lone surrogate has become U+FFFD.
    Text(String),
    /// A `Uint8Array`, or the UTF-8 of a long string.
    Bytes(Vec<u8>),
}

/// The arguments of one call, by position.
#[derive(Debug, Default)]
pub struct Args(pub Vec<Value>);

#[allow(missing_docs, reason = "each is named after the type that it reads")]
impl Args {
    pub fn maybe_text(&self, at: usize) -> Option<&str> {
        match self.0.get(at)? {
            Value::Null => None,
            Value::Text(text) => Some(text),
            Value::Bytes(bytes) => str::from_utf8(bytes).ok().or_else(|| mismatch(at)),
            _ => mismatch(at),
        }
    }

    pub fn maybe_number(&self, at: usize) -> Option<f64> {
        match self.0.get(at)? {
            Value::Null => None,
            Value::Number(number) => Some(*number),
            _ => mismatch(at),
        }
    }

    pub fn maybe_json(&self, at: usize) -> Option<Json<'_>> {
        self.maybe_text(at).map(Json::trusted)
    }

    pub fn text(&self, at: usize) -> &str {
        self.maybe_text(at).unwrap_or_else(|| mismatch(at))
    }

    pub fn number(&self, at: usize) -> f64 {
        self.maybe_number(at).unwrap_or_else(|| mismatch(at))
    }

    pub fn json(&self, at: usize) -> Json<'_> {
        Json::trusted(self.text(at))
    }

    pub fn flag(&self, at: usize) -> bool {
        self.maybe_number(at) == Some(1.0)
    }

    /// Bytes, or the UTF-8 of a string.
    pub fn bytes(&self, at: usize) -> &[u8] {
        match self.0.get(at) {
            Some(Value::Bytes(bytes)) => bytes,
            _ => self.text(at).as_bytes(),
        }
    }
}

fn mismatch(at: usize) -> ! {
    panic!("argument {at} has the wrong type")
}
