//! `iamgate serve`: the admission server.

mod deadline;
mod lanes;
mod metrics;
mod routes;
mod tls;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use iamgate_core::Admission;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use self::deadline::{Deadline, REQUEST_TIME};
use self::routes::Server;
use self::tls::Certificate;
use crate::output;
use crate::output::Outcome;
use crate::settings::SettingsOptions;

#[derive(Args)]
#[group(id = "serve")]
pub struct Options {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443")]
    listen: SocketAddr,
    /// The certificate chain, as PEM; it is reloaded when it changes. Without one, only loopback is served
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Allow everything, and give what would have been denied as warnings
    #[arg(long)]
    audit_only: bool,
    /// Honour the annotation iamgate/ignore, which anyone who can write an object can set
    #[arg(long)]
    allow_suppressions: bool,
    /// Connections beyond this are closed at once
    #[arg(long, value_name = "N", default_value = "1000", value_parser = clap::value_parser!(u16).range(1..))]
    max_connections: u16,
    /// How long to go on serving after SIGTERM, while a Service stops sending requests here
    #[arg(long, value_name = "SECONDS", default_value = "0")]
    shutdown_delay: u16,
    #[command(flatten)]
    settings: SettingsOptions,
}

pub fn run(args: &Options) -> Result<Outcome> {
    let request = args.settings.load(&[])?;
    request.ensure_cluster_exists(&[]).map_err(anyhow::Error::msg)?;
    let mut admission = Admission::new(request);
    (admission.audit_only, admission.allow_suppressions) = (args.audit_only, args.allow_suppressions);
    let files = args.tls_cert.clone().zip(args.tls_key.clone());
    ensure!(
        files.is_some() || args.listen.ip().is_loopback(),
        "listening on {} needs --tls-cert and --tls-key",
        args.listen
    );
    let certificate = files.map(|(chain, key)| Certificate::load(chain, key)).transpose()?;

    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    runtime.block_on(serve(args, Arc::new(Server::new(admission)?), certificate))?;
    runtime.shutdown_background();
    Ok(Outcome::Passed)
}

async fn serve(args: &Options, server: Arc<Server>, certificate: Option<Arc<Certificate>>) -> Result<()> {
    let listener =
        TcpListener::bind(args.listen).await.with_context(|| format!("cannot listen on {}", args.listen))?;
    let terminated = termination()?;
    let stopping = async {
        terminated.await;
        server.draining.store(true, Ordering::Relaxed);
        output::log("draining");
        sleep(Duration::from_secs(args.shutdown_delay.into())).await;
    };
    tokio::pin!(stopping);
    certificate.clone().map(|certificate| tokio::spawn(certificate.watch()));
    output::log(&format!(
        "listening on {}://{}",
        if certificate.is_some() { "https" } else { "http" },
        listener.local_addr()?
    ));

    let (places, connections) =
        (Arc::new(Semaphore::new(args.max_connections.into())), GracefulShutdown::new());
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stopping => break,
        };
        let Ok((stream, _)) = accepted else {
            // Out of file descriptors, most likely. Deadlines will free some.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let Ok(place) = places.clone().try_acquire_owned() else {
            server.metrics.refused("connections");
            continue;
        };
        let connection = connect(stream, certificate.clone(), server.clone(), connections.watcher());
        tokio::spawn(async move { (connection.await, place) });
    }
    drop(listener);
    _ = timeout(2 * REQUEST_TIME, connections.shutdown()).await;
    Ok(())
}

async fn connect(
    stream: TcpStream,
    certificate: Option<Arc<Certificate>>,
    server: Arc<Server>,
    watcher: Watcher,
) {
    _ = stream.set_nodelay(true);
    let Some(certificate) = certificate else { return converse(stream, server, watcher).await };
    match timeout(REQUEST_TIME, certificate.acceptor().accept(stream)).await {
        Ok(Ok(stream)) => converse(stream, server, watcher).await,
        _ => server.metrics.refused("handshake"),
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    server: Arc<Server>,
    watcher: Watcher,
) {
    let (stream, answered) = Deadline::new(stream);
    let service = service_fn(move |request| {
        let (server, answered) = (server.clone(), answered.clone());
        async move {
            let response = server.answer(request).await;
            answered.store(true, Ordering::Relaxed);
            Ok::<_, std::convert::Infallible>(response)
        }
    });
    // A client that breaks off is its own concern.
    _ = watcher
        .watch(http1::Builder::new().max_buf_size(64 << 10).serve_connection(TokioIo::new(stream), service))
        .await;
}

/// The handlers are in place when this returns.
#[cfg(unix)]
fn termination() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn termination() -> Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
