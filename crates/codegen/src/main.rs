//! Writes the JavaScript side of the call table: wrappers, their types, the constants, and a hash of it all.

use std::path::PathBuf;
use std::{env, fs, io};

use codex_pair_calls::{Envelope, PARTS, Shape, Signature, Types, constants, ops};
use codex_pair_core::format::hash;
use codex_pair_core::sys::Op;
use heck::{ToLowerCamelCase, ToUpperCamelCase};

const HEADER: &str = "// Generated from crates/calls by the build.\n";
const JSON_TEXT: &str = "export type JsonText = string & { readonly isJson: true };\n";
/// Most calls pass their arguments on as they are, and stand in the table by name: a function each takes V8 longer.
const WRAP: &str = "function wrap(call, table) {
  for (const method of Object.keys(table)) {
    const name = table[method];
    if (typeof name === \"string\") table[method] = (...args) => call(name, args);
  }
  return table;
}
";

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).expect("the first argument is the folder to write to"));
    let mut types = Types::default();
    let (mut wrappers, mut declarations) = (WRAP.to_owned(), JSON_TEXT.to_owned());
    for (part, signatures) in PARTS {
        let (signatures, interface) = (signatures(&mut types), format!("{part}_calls").to_upper_camel_case());
        let (functions, methods): (String, String) = signatures.iter().map(wrap).unzip();
        wrappers += &format!("export const {part}Calls = (call) => wrap(call, {{\n{functions}}});\n");
        declarations += &format!("export interface {interface} {{\n{methods}}}\n");
        declarations +=
            &format!("export function {part}Calls(call: (name: string, args: any[]) => any): {interface};\n");
    }
    let unpackers: String =
        ops::layouts().iter().enumerate().map(|(kind, (name, fields))| unpack(kind, name, fields)).collect();
    wrappers +=
        &format!("export function unpackOp(reader) {{\n  switch (reader.number()) {{\n{unpackers}  }}\n}}\n");
    declarations += "export function unpackOp(reader: Record<\"number\" | \"flag\" | \"text\" | \"bytes\", () => unknown>): Op;\n";
    types.name::<Envelope>();
    types.name::<Op>();
    declarations.extend(types.0.values().map(|declaration| format!("export {declaration}\n")));
    let mut values: String = constants()
        .iter()
        .map(|(name, value)| format!("export const {name} = {};\n", value.text()))
        .collect();
    let table = hash::short_hex([&*wrappers, &declarations, &values].concat().as_bytes());
    values += &format!("export const TABLE_HASH = \"{table}\";\n");

    fs::create_dir_all(&folder)?;
    let files = [("calls.js", wrappers), ("calls.d.ts", declarations), ("constants.js", values)];
    files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), [HEADER, text].concat()))
}

/// A call's function, and its type.
fn wrap(Signature { name, params, result }: &Signature) -> (String, String) {
    let names = passed(params).map(|(name, _)| name).collect::<Vec<_>>().join(", ");
    let (method, values) = (name.to_lower_camel_case(), flatten("", params));
    let function = if names == values {
        format!("  {method}: \"{name}\",\n")
    } else {
        format!("  {method}: ({names}) => call(\"{name}\", [{values}]),\n")
    };
    (function, format!("  {method}({}): {result};\n", typed(params)))
}

fn passed<'a>(fields: &'a [(&str, Shape)]) -> impl Iterator<Item = (String, &'a Shape)> {
    let passed = fields.iter().filter(|(_, shape)| !matches!(shape, Shape::Context));
    passed.map(|(name, shape)| (name.to_lower_camel_case(), shape))
}

/// `name: type` for each field. An optional one has to be named too, so that a misspelt one is missed.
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

/// The case of one op.
fn unpack(kind: usize, name: &str, fields: &[(&str, &str)]) -> String {
    let fields: String = fields.iter().map(|(name, reader)| format!(", {name}: reader.{reader}()")).collect();
    format!("    case {kind}: return {{ op: \"{}\"{fields} }};\n", name.to_lower_camel_case())
}
