//! The server's certificate, kept current with its files.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::{files, output};

pub struct Certificate {
    paths: [PathBuf; 2],
    /// What the files held at the start.
    first: [Vec<u8>; 2],
    config: RwLock<Arc<ServerConfig>>,
}

impl Certificate {
    pub fn load(chain: PathBuf, key: PathBuf) -> Result<Arc<Self>> {
        let paths = [chain, key];
        let first = read(&paths)?;
        Ok(Arc::new(Self { config: RwLock::new(configure(&paths, &first)?), paths, first }))
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        self.config.read().unwrap_or_else(PoisonError::into_inner).clone().into()
    }

    /// Compares the content, since the kubelet rotates a Secret by swapping a link above the files.
    pub async fn watch(self: Arc<Self>) {
        let mut seen = self.first.clone();
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let Some(content) = read(&self.paths).ok().filter(|content| *content != seen) else { continue };
            seen = content;
            match configure(&self.paths, &seen) {
                Ok(config) => {
                    *self.config.write().unwrap_or_else(PoisonError::into_inner) = config;
                    output::log("reloaded the certificate");
                }
                Err(error) => output::log(&format!("warning: keeping the old certificate: {error:#}")),
            }
        }
    }
}

fn read([chain, key]: &[PathBuf; 2]) -> Result<[Vec<u8>; 2]> {
    Ok([files::read(chain)?, files::read(key)?])
}

fn configure(paths: &[PathBuf; 2], [chain, key]: &[Vec<u8>; 2]) -> Result<Arc<ServerConfig>> {
    let [chain_path, key_path] = paths.each_ref().map(|path| path.display());
    let chain: Vec<_> = CertificateDer::pem_slice_iter(chain).collect::<Result<_, _>>().unwrap_or_default();
    ensure!(!chain.is_empty(), "{chain_path} holds no PEM certificate");
    // The parser's own error could quote the key.
    let key = PrivateKeyDer::from_pem_slice(key)
        .ok()
        .with_context(|| format!("{key_path} holds no PEM private key"))?;
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but aws-lc would double the build")]
    let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config =
        builder.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, key);
    Ok(Arc::new(config.with_context(|| format!("{key_path} is not the key of {chain_path}"))?))
}
