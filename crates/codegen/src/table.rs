//! Writes the JavaScript side of the call table: wrappers, their types, the constants, and a hash of it all.

use std::path::Path;
use std::{fs, io};

use codex_pair_calls::{Envelope, PARTS, Shape, Signature, Types, constants};
use codex_pair_core::format::hash;
use codex_pair_core::sys::Op;
use heck::{ToLowerCamelCase, ToUpperCamelCase};

const HEADER: &str = "// Generated from crates/calls by the build.\n";
const JSON_TEXT: &str = "export type JsonText = string & { readonly isJson: true };\n";

pub fn write(folder: &Path) -> io::Result<()> {
    let mut types = Types::default();
    let (mut wrappers, mut declarations) = (String::new(), JSON_TEXT.to_owned());
    for (part, signatures) in PARTS {
        let (signatures, interface) = (signatures(&mut types), format!("{part}_calls").to_upper_camel_case());
        let (functions, methods): (String, String) = signatures.iter().map(wrap).unzip();
        wrappers += &format!("export const {part}Calls = (call) => ({{\n{functions}}});\n");
        declarations += &format!("export interface {interface} {{\n{methods}}}\n");
        declarations +=
            &format!("export function {part}Calls(call: (name: string, args: any[]) => any): {interface};\n");
    }
    types.name::<Envelope>();
    types.name::<Op>();
    declarations.extend(types.0.values().map(|declaration| format!("export {declaration}\n")));
    let mut values: String = constants()
        .iter()
        .map(|(name, value)| format!("export const {name} = {};\n", value.text()))
        .collect();
    let table = hash::short_hex([&*wrappers, &declarations, &values].concat().as_bytes());
    values += &format!("export const TABLE_HASH = \"{table}\";\n");

    fs::create_dir_all(folder)?;
    let files = [("calls.js", wrappers), ("calls.d.ts", declarations), ("constants.js", values)];
    files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), [HEADER, text].concat()))
}

/// A call's function, and its type.
fn wrap(Signature { name, params, result }: &Signature) -> (String, String) {
    let names = passed(params).map(|(name, _)| name).collect::<Vec<_>>().join(", ");
    let (method, values) = (name.to_lower_camel_case(), flatten("", params));
    let function = format!("  {method}: ({names}) => call(\"{name}\", [{values}]),\n");
    (function, format!("  {method}({}): {result};\n", typed(params)))
}

fn passed<'a>(fields: &'a [(&str, Shape)]) -> impl Iterator<Item = (String, &'a Shape)> {
    let passed = fields.iter().filter(|(_, shape)| !matches!(shape, Shape::Context));
    passed.map(|(name, shape)| (name.to_lower_camel_case(), shape))
}

/// `name: type` for each field. Optional ones must be named too, so that `tsc` catches a misspelt name.
fn typed(fields: &[(&str, Shape)]) -> String {
    passed(fields).map(|(name, shape)| format!("{name}: {}", type_of(shape))).collect::<Vec<_>>().join(", ")
}

fn type_of(shape: &Shape) -> String {
    match shape {
        Shape::Context => unreachable!("context is not passed"),
        Shape::Value(name) => name.clone(),
        Shape::Strings => "readonly string[]".to_owned(),
        Shape::Optional(inner) => type_of(inner) + " | null | undefined",
        Shape::Object(fields) => format!("{{ {} }}", typed(fields)),
    }
}

/// The expressions that make the flat list of values.
fn flatten(prefix: &str, fields: &[(&str, Shape)]) -> String {
    let value = |(name, shape): (String, &Shape)| match shape {
        Shape::Object(fields) => flatten(&format!("{prefix}{name}."), fields),
        _ if type_of(shape).starts_with("readonly") => {
            format!("{prefix}{name} && JSON.stringify({prefix}{name})")
        }
        _ => format!("{prefix}{name}"),
    };
    passed(fields).map(value).collect::<Vec<_>>().join(", ")
}
