//! Calls written as JSON, `[name, ...arguments]`, checked against the table's signatures.

use std::sync::LazyLock;

use codex_pair_calls::{PARTS, Shape, Signature, Types, Value};
use serde_json::Value as Json;

static TABLE: LazyLock<Vec<Signature>> =
    LazyLock::new(|| PARTS.iter().flat_map(|(_, signatures)| signatures(&mut Types::default())).collect());

/// The name and the flat values. Options go by name, and what is optional may be left out.
pub(crate) fn flatten(call: &Json) -> (String, Vec<Value>) {
    let [Json::String(name), args @ ..] = &call.as_array().expect("a call is an array")[..] else {
        panic!("a call starts with its name")
    };
    let signature = TABLE.iter().find(|call| call.name == name).unwrap_or_else(|| panic!("no call {name}"));
    let params: Vec<_> =
        signature.params.iter().filter(|(_, shape)| !matches!(shape, Shape::Context)).collect();
    assert!(args.len() <= params.len(), "too many arguments in {call}");
    let mut values = Vec::new();
    for (at, (param, shape)) in params.into_iter().enumerate() {
        push(&mut values, param, shape, args.get(at).unwrap_or(&Json::Null));
    }
    (name.clone(), values)
}

fn push(values: &mut Vec<Value>, name: &str, shape: &Shape, arg: &Json) {
    match (shape, arg) {
        (Shape::Context, _) => {}
        (Shape::Object(fields), _) => {
            for key in arg.as_object().into_iter().flat_map(|object| object.keys()) {
                assert!(fields.iter().any(|(field, _)| field == key), "{name} has no option {key}");
            }
            fields.iter().for_each(|(field, shape)| push(values, field, shape, &arg[field]));
        }
        (Shape::Optional(_), Json::Null) => values.push(Value::Null),
        (_, Json::Null) => panic!("{name} is missing"),
        (_, Json::Bool(flag)) => values.push(Value::Number(u8::from(*flag).into())),
        (_, Json::Number(number)) => values.push(Value::Number(number.as_f64().unwrap_or_default())),
        (_, Json::String(text)) => values.push(text.clone().into()),
        (_, nested) => values.push(nested.to_string().into()),
    }
}
