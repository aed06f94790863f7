//! Who may do what. Every request passes [`guard`].

mod guesses;
mod names;
mod password;
mod sessions;

use std::{
    net::IpAddr,
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use axum::{
    Extension,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header, request::Parts, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use base64ct::{Base64, Encoding};
use guesses::Guesses;
pub use names::{every_name, host_name, urls};
pub use password::Password;
use sessions::Sessions;
use tokio::sync::{Semaphore, watch};

use super::{
    Console, Failure, Shared, api, failure, in_turn, lock, page,
    server::{Ends, PATIENCE},
};

/// For every body but a backup.
const MAX_BODY_BYTES: usize = 256 << 10;
const PROTECTIONS: [(&str, &str); 5] = [
    ("content-security-policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];
const PROXY_HEADERS: [&str; 3] = ["forwarded", "x-forwarded-for", "x-real-ip"];

pub struct Access {
    data: PathBuf,
    names: names::Names,
    password: watch::Sender<Option<Password>>,
    /// Whether there has been one. A proxy's requests come from the board too, and cannot be told from its own.
    has_had_password: AtomicBool,
    sessions: Mutex<Sessions>,
    guesses: Mutex<Guesses>,
    /// One guess is checked at a time, which bounds argon2's memory.
    guess_turn: Arc<Semaphore>,
}

/// Marks a request from the board itself, which needs no login until there is a password.
#[derive(Clone, Copy)]
pub struct Local;

impl Access {
    pub fn new(data: PathBuf, password: Option<Password>, other_names: &[String]) -> Self {
        Self {
            data,
            names: names::Names::new(other_names),
            has_had_password: password.is_some().into(),
            password: watch::Sender::new(password),
            sessions: Mutex::default(),
            guesses: Mutex::default(),
            guess_turn: Arc::new(Semaphore::new(1)),
        }
    }

    /// Takes up what `setup` has stored. A file that is gone or damaged lets nobody in. *Blocking*.
    pub fn follow_password(&self) {
        let stored = Password::read(&self.data);
        self.has_had_password.fetch_or(!matches!(stored, Ok(None)), Ordering::SeqCst);
        let stored = stored.ok().flatten();
        if *self.password.borrow() != stored {
            self.password.send_replace(stored);
        }
    }

    /// Ends when the password changes, and with it every login.
    pub fn revocation(&self) -> impl Future<Output = ()> + use<> {
        let mut password = self.password.subscribe();
        async move { drop(password.changed().await) }
    }

    fn password(&self) -> Result<Password, Failure> {
        let unset = || unauthorised("no password is set: run `edge-runtime setup` on the board");
        self.password.borrow().clone().ok_or_else(unset)
    }

    /// The cookie that ends a session.
    pub fn log_out(&self, ends: Ends, headers: &HeaderMap) -> String {
        lock(&self.sessions).close(ends, headers)
    }
}

/// The cookie of a new session.
pub async fn log_in(console: &Arc<Console>, ends: Ends, guess: String) -> Result<String, Failure> {
    let password = check_guess(console, ends.client, guess).await?;
    lock(&console.access.sessions).open(ends, password, Instant::now()).map_err(Failure::internal)
}

async fn check_guess(console: &Arc<Console>, client: IpAddr, guess: String) -> Result<Password, Failure> {
    let (password, shared) = (console.access.password()?, console.clone());
    let check = move || match lock(&shared.access.guesses).check(client, &guess, &password, Instant::now()) {
        Ok(true) => Ok(password),
        Ok(false) => Err(unauthorised("the password is wrong")),
        Err(wait) => {
            let seconds = wait.as_secs() + 1;
            let message = format!("too many wrong passwords; try again in {seconds} s");
            Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, message).with(header::RETRY_AFTER, seconds))
        }
    };
    in_turn(&console.access.guess_turn, check).await
}

pub async fn guard(State(console): Shared, Extension(ends): Extension<Ends>, request: Request, next: Next) -> Response {
    // A challenge would make a browser put its own dialog over the console's.
    let wants_challenge = !request.headers().contains_key(header::REFERER);
    let mut response = match admit(&console, ends, request).await {
        Ok(request) => failure::as_json(next.run(request).await).await,
        Err(failure) => failure.into_response(),
    };
    let is_challenged = wants_challenge && response.status() == StatusCode::UNAUTHORIZED;
    let challenge = is_challenged.then_some(("www-authenticate", "Basic realm=\"Twinsight\", charset=\"UTF-8\""));
    for (name, value) in PROTECTIONS.into_iter().chain(challenge) {
        response.headers_mut().insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}

async fn admit(console: &Arc<Console>, ends: Ends, request: Request) -> Result<Request, Failure> {
    let (mut head, body) = request.into_parts();
    let host = text(&head.headers, "host").and_then(|host| host.parse::<Authority>().ok());
    // This keeps out web pages that point their own name at the board.
    let Some(host) = host.filter(|host| console.access.names.include(host.host())) else {
        let reason = "that is not one of this board's names; use its address, or add the name to console.names";
        return Err(Failure::new(StatusCode::FORBIDDEN, reason));
    };
    if console.is_encrypted && !ends.is_encrypted {
        // A browser is sent on. A script must fail, or it would go on sending the password in clear.
        let (url, is_page) = (format!("https://{host}/"), head.uri.path() == "/");
        let status = if is_page { StatusCode::SEE_OTHER } else { StatusCode::FORBIDDEN };
        return Err(
            Failure::new(status, format!("this console speaks only HTTPS, at {url}")).with(header::LOCATION, url)
        );
    }
    if ![Method::GET, Method::HEAD].contains(&head.method) && !is_same_origin(&head.headers, &host) {
        return Err(Failure::new(StatusCode::FORBIDDEN, "a page from another origin may change nothing"));
    }
    let is_relayed = PROXY_HEADERS.iter().any(|&name| head.headers.contains_key(name));
    let is_local = ends.client.is_loopback() && names::is_loopback(host.host()) && !is_relayed;
    if is_local && !console.access.has_had_password.load(Ordering::SeqCst) {
        head.extensions.insert(Local);
    } else if !page::is_served(head.uri.path()) && head.uri.path() != api::SESSION {
        authenticate(console, ends, &head).await?;
    }
    let body = if api::UPLOADS.contains(&head.uri.path()) { body } else { read_whole(body).await? };
    Ok(Request::from_parts(head, body))
}

/// Scripts send neither header.
fn is_same_origin(headers: &HeaderMap, host: &Authority) -> bool {
    let is_own = |origin: &HeaderValue| {
        ["http", "https"]
            .iter()
            .any(|scheme| origin.as_bytes().eq_ignore_ascii_case(format!("{scheme}://{host}").as_bytes()))
    };
    headers.get_all(header::ORIGIN).iter().all(is_own)
        && headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin" || site == "none")
}

async fn authenticate(console: &Arc<Console>, ends: Ends, head: &Parts) -> Result<(), Failure> {
    let password = console.access.password()?;
    if lock(&console.access.sessions).admits(ends, &head.headers, &password, Instant::now()) {
        return Ok(());
    }
    let guess = basic_password(&head.headers).ok_or(unauthorised("log in, or send the password by HTTP Basic"))?;
    check_guess(console, ends.client, guess).await.map(drop)
}

fn basic_password(headers: &HeaderMap) -> Option<String> {
    let (scheme, encoded) = text(headers, "authorization")?.split_once(' ')?;
    let decoded = Base64::decode_vec(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    // Some clients, Python's `requests` among them, send Latin-1.
    let pair =
        String::from_utf8(decoded).unwrap_or_else(|error| error.into_bytes().into_iter().map(char::from).collect());
    Some(pair.split_once(':')?.1.to_owned())
}

async fn read_whole(body: Body) -> Result<Body, Failure> {
    match tokio::time::timeout(PATIENCE, to_bytes(body, MAX_BODY_BYTES)).await {
        Ok(Ok(bytes)) => Ok(bytes.into()),
        Ok(Err(_)) => {
            Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the limit is {} KiB", MAX_BODY_BYTES >> 10)))
        }
        Err(_) => Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "the request's body did not arrive in time")),
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn unauthorised(reason: &str) -> Failure {
    Failure::new(StatusCode::UNAUTHORIZED, reason)
}
