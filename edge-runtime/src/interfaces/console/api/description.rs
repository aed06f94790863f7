//! The OpenAPI description, which is read off the handlers' own types.

use std::sync::Arc;

use axum::{
    Extension, Json,
    body::Body,
    extract::{Path, Query, State},
    http::{HeaderMap, HeaderName, StatusCode},
    response::IntoResponse,
    routing::MethodRouter,
};
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};

use super::{super::Console, Reply, SESSION, Undoable, routes};

type Served = MethodRouter<Arc<Console>>;

pub(super) struct Route {
    name: &'static str,
    method: &'static str,
    pub path: &'static str,
    summary: &'static str,
    pub handler: Served,
    describe: fn(&mut Value, &mut SchemaGenerator),
}

impl Route {
    pub fn new<H: Signature<T>, T>(
        [name, method, path, summary]: [&'static str; 4],
        serve: fn(H) -> Served,
        handler: H,
    ) -> Self {
        Self { name, method, path, summary, handler: serve(handler), describe: H::describe }
    }
}

pub async fn describe() -> Json<Value> {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut schemas = settings.with(|each| each.definitions_path = "/components/schemas".into()).into_generator();
    let mut paths = json!({});
    for Route { name, method, path, summary, describe, .. } in routes::all() {
        let ids = path.split('/').filter_map(|step| step.strip_prefix('{')?.strip_suffix('}'));
        let ids = ids.map(|id| json!({ "name": id, "in": "path", "required": true, "schema": { "type": "integer" } }));
        let operation = &mut paths[path][method];
        *operation = json!({
            "operationId": name,
            "summary": summary.trim(),
            "parameters": Vec::from_iter(ids),
            "responses": { "default": { "$ref": "#/components/responses/Refused" } },
        });
        if path == SESSION {
            operation["security"] = json!([]);
        }
        describe(operation, &mut schemas);
    }
    let error = json!({ "type": "object", "required": ["error"], "properties": { "error": { "type": "string" } } });
    let password = "Any user name, and the password from `edge-runtime setup`. Not needed until there is one.";
    Json(json!({
        "openapi": "3.1.0",
        "info": { "title": "Twinsight station", "version": "1" },
        "security": [{ "password": [] }, {}],
        "paths": paths,
        "components": {
            "securitySchemes": { "password": { "type": "http", "scheme": "basic", "description": password } },
            "responses": { "Refused": { "description": "Why not", "content": { "application/json": { "schema": error } } } },
            "schemas": schemas.take_definitions(true),
        },
    }))
}

/// A handler that takes the arguments `T`.
pub(super) trait Signature<T> {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator);
}

macro_rules! signatures {
    ($(($($argument:ident)*))*) => {$(
        impl<H: FnOnce($($argument),*) -> F, F: Future<Output: Answer>, $($argument: Argument),*> Signature<($($argument,)*)> for H {
            fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
                $($argument::describe(operation);)*
                F::Output::describe(&mut operation["responses"], schemas);
            }
        }
    )*};
}
signatures!(() (A) (A B) (A B C));

/// What a handler takes from a request.
pub(super) trait Argument {
    fn describe(_operation: &mut Value) {}
}

impl<T> Argument for State<T> {}
impl<T> Argument for Path<T> {}
impl<T> Argument for Extension<T> {}
impl<T> Argument for Option<Extension<T>> {}
impl Argument for HeaderMap {}

/// It is written out in place, since a type may need fewer fields when it is read than it has when it is written.
fn as_read<T: JsonSchema>() -> Value {
    SchemaSettings::draft2020_12()
        .with(|each| each.inline_subschemas = true)
        .into_generator()
        .subschema_for::<T>()
        .into()
}

impl<T: JsonSchema> Argument for Json<T> {
    fn describe(operation: &mut Value) {
        operation["requestBody"] =
            json!({ "required": true, "content": { "application/json": { "schema": as_read::<T>() } } });
    }
}

impl Argument for Body {
    fn describe(operation: &mut Value) {
        operation["requestBody"] = json!({ "required": true, "content": { "application/octet-stream": {} } });
    }
}

impl<T: JsonSchema> Argument for Query<T> {
    fn describe(operation: &mut Value) {
        let (Some(parameters), all) = (operation["parameters"].as_array_mut(), as_read::<T>()) else { return };
        for (name, schema) in all["properties"].as_object().into_iter().flatten() {
            let required = all["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            parameters.push(json!({ "name": name, "in": "query", "required": required, "schema": schema }));
        }
    }
}

/// What a handler gives back.
pub trait Answer: IntoResponse {
    fn describe(responses: &mut Value, schemas: &mut SchemaGenerator);
}

pub(super) fn describe_content(responses: &mut Value, media_type: &str, content: Value) {
    responses["200"] = json!({ "description": "OK", "content": { media_type: content } });
}

impl Answer for StatusCode {
    fn describe(responses: &mut Value, _: &mut SchemaGenerator) {
        responses["204"] = json!({ "description": "Done" });
    }
}

impl<T: JsonSchema + serde::Serialize> Answer for Json<T> {
    fn describe(responses: &mut Value, schemas: &mut SchemaGenerator) {
        describe_content(responses, "application/json", json!({ "schema": schemas.subschema_for::<T>() }));
    }
}

impl<T: Answer> Answer for Reply<T> {
    fn describe(responses: &mut Value, schemas: &mut SchemaGenerator) {
        T::describe(responses, schemas);
    }
}

impl<T: Answer> Answer for ([(HeaderName, String); 1], T) {
    fn describe(responses: &mut Value, schemas: &mut SchemaGenerator) {
        T::describe(responses, schemas);
    }
}

impl<T: Answer> Answer for (Undoable, T) {
    fn describe(responses: &mut Value, schemas: &mut SchemaGenerator) {
        T::describe(responses, schemas);
        let status = if responses["200"].is_null() { "204" } else { "200" };
        let header = json!({ "description": "The change's id, if it can be undone", "schema": { "type": "integer" } });
        responses[status]["headers"]["Twinsight-Change"] = header;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn the_manual_lists_the_routes_that_are_described_and_no_other() {
        let Json(description) = describe().now_or_never().unwrap();
        let of_path = |(path, item): (&String, &Value)| {
            let route = |method: &String| format!("{} {}", method.to_uppercase(), path.trim_start_matches("/api/v1/"));
            Vec::from_iter(item.as_object().unwrap().keys().map(route))
        };
        let described = BTreeSet::from_iter(description["paths"].as_object().unwrap().iter().flat_map(of_path));
        let manual = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/api.md")).lines();
        let quoted = manual.filter(|line| line.starts_with('|')).flat_map(|line| line.split('`').skip(1).step_by(2));
        let listed = BTreeSet::from_iter(quoted.filter(|text| text.contains(' ')).map(str::to_owned));
        assert_eq!(Vec::from_iter(described.symmetric_difference(&listed)), [] as [&String; 0]);
        assert_eq!(described.len(), routes::all().len());
    }
}
