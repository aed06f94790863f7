//! Every refusal is a status and `{"error": "why"}`.

use std::{fmt::Display, io};

use axum::{
    Json,
    body::to_bytes,
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::json;

use crate::base::Error;

#[derive(Debug)]
pub struct Failure {
    pub status: StatusCode,
    message: String,
    header: Option<(HeaderName, String)>,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string(), header: None }
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    pub fn with(self, header: HeaderName, value: impl Display) -> Self {
        Self { header: Some((header, value.to_string())), ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::NoSuchClass(_) | Error::NoSuchId { .. } => StatusCode::NOT_FOUND,
            Error::NameTaken(_) | Error::Refused(_) => StatusCode::CONFLICT,
            Error::BadName { .. } | Error::BadBackup(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Error::Doubted(_) => StatusCode::PRECONDITION_REQUIRED,
            Error::Locked(_) => StatusCode::LOCKED,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::internal(format_args!("a temporary file cannot be used: {error}"))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, self.header.map(|header| [header]), Json(json!({ "error": self.message }))).into_response()
    }
}

/// Gives axum's own refusals, which are plain text or empty, the same form.
pub async fn as_json(response: Response) -> Response {
    let (status, json) = (response.status(), HeaderValue::from_static("application/json"));
    if !status.is_client_error() || response.headers().get(header::CONTENT_TYPE) == Some(&json) {
        return response;
    }
    let text = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let reason = if text.is_empty() { status.canonical_reason().unwrap_or_default().as_bytes() } else { &text };
    Failure::new(status, String::from_utf8_lossy(reason)).into_response()
}
