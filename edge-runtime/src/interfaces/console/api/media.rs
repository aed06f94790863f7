//! Answers that are no plain JSON. Each says its type to the client and to the description.

use std::marker::PhantomData;

use axum::{
    Json,
    body::Bytes,
    http::header,
    response::{IntoResponse, Response},
};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};

use super::description::{Answer, describe_content};

macro_rules! media {
    ($($name:ident $media_type:literal $details:literal,)*) => {$(
        pub struct $name<T>(pub T);

        impl<T: IntoResponse> IntoResponse for $name<T> {
            fn into_response(self) -> Response {
                ([(header::CONTENT_TYPE, concat!($media_type, $details))], self.0).into_response()
            }
        }

        impl<T: IntoResponse> Answer for $name<T> {
            fn describe(responses: &mut Value, _: &mut SchemaGenerator) {
                describe_content(responses, $media_type, json!({}));
            }
        }
    )*};
}

media! {
    Csv "text/csv" "; charset=utf-8",
    Html "text/html" "; charset=utf-8",
    Jpeg "image/jpeg" "",
    Metrics "application/openmetrics-text" "; version=1.0.0; charset=utf-8",
    Sqlite "application/vnd.sqlite3" "",
    Svg "image/svg+xml" "",
    Zip "application/zip" "",
}

/// A `T` that is JSON already.
pub struct Encoded<T>(pub Bytes, pub PhantomData<T>);

impl<T> IntoResponse for Encoded<T> {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/json")], self.0).into_response()
    }
}

impl<T: JsonSchema + Serialize> Answer for Encoded<T> {
    fn describe(responses: &mut Value, schemas: &mut SchemaGenerator) {
        Json::<T>::describe(responses, schemas);
    }
}
