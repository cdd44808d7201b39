//! The table as data, from which the build writes its JavaScript side.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

/// How a parameter looks in JavaScript.
pub enum Shape {
    /// It is not passed: the binding supplies it.
    Context,
    /// One value of this TypeScript type.
    Value(String),
    /// An array of strings, which crosses as JSON.
    Strings,
    /// One value, or `null`, or `undefined`.
    Optional(Box<Shape>),
    /// An object, whose fields cross one by one.
    Object(Vec<(&'static str, Shape)>),
}

impl Shape {
    pub(crate) fn value(typescript: &str) -> Self {
        Self::Value(typescript.to_owned())
    }
}

/// One call.
pub struct Signature {
    /// Its name in the table.
    pub name: &'static str,
    /// The names and shapes of its parameters.
    pub params: Vec<(&'static str, Shape)>,
    /// The TypeScript type of its result.
    pub result: String,
}

/// The TypeScript declarations of the types that were named so far, by name.
#[derive(Default)]
pub struct Types(pub BTreeMap<String, String>);

impl Types {
    /// Declares `T` and all that it holds, and gives its name.
    pub fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&config())
    }
}

impl TypeVisitor for Types {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        if T::output_path().is_some() && self.0.insert(T::ident(&config()), T::decl(&config())).is_none() {
            T::visit_dependencies(self);
        }
    }
}

fn config() -> Config {
    Config::new().with_large_int("number")
}
