//! Connections: how many there may be, and when a silent one is closed.

use std::{
    collections::HashMap,
    net::{IpAddr, SocketAddr},
    sync::{Arc, Weak},
    time::Duration,
};

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use socket2::SockRef;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
};
use tokio_rustls::TlsAcceptor;

/// Far below the limit on open files, so that the library and the camera can always be opened.
const MAX_CONNECTIONS: usize = 192;
const MAX_CONNECTIONS_OF_A_CLIENT: usize = 64;
/// For a request's head to arrive, and for a client to take any of its answer.
pub const PATIENCE: Duration = Duration::from_secs(30);
const BUFFER_BYTES: usize = 64 << 10;
const TLS_HANDSHAKE: u8 = 22;
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// A connection's two ends.
#[derive(Clone, Copy)]
pub struct Ends {
    pub client: IpAddr,
    pub board: SocketAddr,
    pub is_encrypted: bool,
}

pub async fn serve(listener: TcpListener, tls: Option<TlsAcceptor>, routes: Router) {
    // Each connection holds its client's token, so a token's holders are that client's connections.
    let mut clients: HashMap<IpAddr, Weak<()>> = HashMap::new();
    loop {
        let Ok((stream, client)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        let Ok(board) = stream.local_addr() else { continue };
        let ends = Ends { client: client.ip().to_canonical(), board, is_encrypted: false };
        clients.retain(|_, token| token.strong_count() > 0);
        let (all, own) =
            (clients.values().map(Weak::strong_count).sum::<usize>(), clients.entry(ends.client).or_default());
        if all < MAX_CONNECTIONS && own.strong_count() < MAX_CONNECTIONS_OF_A_CLIENT {
            let (token, routes) = (own.upgrade().unwrap_or_default(), routes.clone());
            *own = Arc::downgrade(&token);
            tokio::spawn(attend(stream, tls.clone(), ends, routes, token));
        }
    }
}

async fn attend(stream: TcpStream, tls: Option<TlsAcceptor>, ends: Ends, routes: Router, _token: Arc<()>) {
    stream.set_nodelay(true).ok();
    // Or the kernel would keep megabytes for each stalled viewer.
    SockRef::from(&stream).set_send_buffer_size(2 * BUFFER_BYTES).ok();
    #[cfg(target_os = "linux")]
    SockRef::from(&stream).set_tcp_user_timeout(Some(PATIENCE)).ok();
    let mut first = [0];
    if !matches!(tokio::time::timeout(PATIENCE, stream.peek(&mut first)).await, Ok(Ok(1))) {
        return;
    }
    // Plain HTTP to a console that speaks HTTPS is only told where to go.
    let Some(tls) = tls.filter(|_| first == [TLS_HANDSHAKE]) else { return converse(stream, ends, routes).await };
    if let Ok(Ok(stream)) = tokio::time::timeout(PATIENCE, tls.accept(stream)).await {
        converse(stream, Ends { is_encrypted: true, ..ends }, routes).await;
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, ends: Ends, routes: Router) {
    let service = TowerToHyperService::new(Router::new().fallback_service(routes).layer(Extension(ends)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(BUFFER_BYTES);
    http.serve_connection(TokioIo::new(stream), service).await.ok();
}
