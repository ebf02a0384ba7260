//! `iamgate serve` on loopback, a client for it, and the waPC host. The benchmark uses these too.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

pub struct Server {
    pub process: Child,
    pub address: String,
    /// As PEM.
    pub certificate: String,
    pub folder: tempfile::TempDir,
    log: BufReader<ChildStderr>,
}

impl Server {
    pub fn start(settings: &Value, flags: &[&str]) -> Self {
        Self::start_binary(env!("CARGO_BIN_EXE_iamgate").as_ref(), settings, flags)
    }

    pub fn start_binary(binary: &std::path::Path, settings: &Value, flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let certificate = issue(folder.path());
        std::fs::write(folder.path().join("settings.yaml"), settings.to_string()).unwrap();
        let mut process = Command::new(binary)
            .args(
                "serve --listen 127.0.0.1:0 --tls-cert tls.crt --tls-key tls.key --config settings.yaml"
                    .split(' '),
            )
            .args(flags)
            .current_dir(folder.path())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let log = BufReader::new(process.stderr.take().unwrap());
        let mut server = Self { process, address: String::new(), certificate, folder, log };
        let line = server.next_log();
        server.address =
            line.strip_prefix("listening on https://").unwrap_or_else(|| panic!("{line}")).into();
        server
    }

    /// Empty once the server has ended.
    pub fn next_log(&mut self) -> String {
        let mut line = String::new();
        self.log.read_line(&mut line).unwrap();
        line.trim().into()
    }

    pub fn connect(&self) -> Client {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(self.certificate.as_bytes()).unwrap()).unwrap();
        #[allow(deprecated, reason = "the server's own provider")]
        let builder =
            rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = builder
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        let tls = rustls::ClientConnection::new(Arc::new(config), "127.0.0.1".try_into().unwrap()).unwrap();
        let socket = TcpStream::connect(&self.address).unwrap();
        socket.set_nodelay(true).unwrap();
        // So that a server which never answers fails a test, and does not hang it.
        socket.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        Client(BufReader::new(rustls::StreamOwned::new(tls, socket)))
    }

    pub fn post(&self, path: &str, body: &Value) -> Value {
        let (status, reply) = self.connect().ask(&format!("POST {path}"), &body.to_string()).unwrap();
        assert_eq!(status, 200, "{reply}");
        serde_json::from_str(&reply).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Writes a new certificate and its key, and returns the certificate.
pub fn issue(folder: &std::path::Path) -> String {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    std::fs::write(folder.join("tls.key"), issued.signing_key.serialize_pem()).unwrap();
    std::fs::write(folder.join("tls.crt"), issued.cert.pem()).unwrap();
    issued.cert.pem()
}

pub struct Client(BufReader<rustls::StreamOwned<rustls::ClientConnection, TcpStream>>);

impl Client {
    pub fn send(&mut self, text: &str) -> Option<()> {
        self.0.get_mut().write_all(text.as_bytes()).and_then(|()| self.0.get_mut().flush()).ok()
    }

    /// The status and the body, or `None` if the server has closed the connection.
    pub fn receive(&mut self) -> Option<(u16, String)> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            let read = self.0.read_line(&mut head);
            assert!(
                !read.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock),
                "no answer"
            );
            read.ok().filter(|&length| length > 0)?;
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        self.0.read_exact(&mut body).ok()?;
        Some((head[9..12].parse().unwrap(), String::from_utf8(body).unwrap()))
    }

    pub fn ask(&mut self, target: &str, body: &str) -> Option<(u16, String)> {
        self.send(&(head(target, body.len()) + body))?;
        self.receive()
    }
}

pub fn head(target: &str, length: usize) -> String {
    format!("{target} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: {length}\r\n\r\n")
}

/// Runs `calls` through the Kubewarden policy; see `wasm/kubewarden/host`.
pub fn call_policy(calls: &[Value]) -> Vec<Value> {
    let variable = |name| std::env::var_os(name).expect("`cargo xtask` sets this");
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, calls.iter().map(|call| format!("{call}\n")).collect::<String>()).unwrap();
    let output = Command::new(variable("IAMGATE_POLICY_HOST"))
        .arg(variable("IAMGATE_POLICY"))
        .stdin(input.reopen().unwrap())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
}

pub fn iam(kind: &str, name: &str, spec: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "annotations": {"cnrm.cloud.google.com/project-id": "acme-prod"}});
    let mut object = json!({"apiVersion": "iam.cnrm.cloud.google.com/v1beta1", "kind": kind, "metadata": metadata, "spec": spec});
    if kind != "IAMServiceAccount" {
        object["metadata"]["annotations"] = json!({});
    }
    object
}

/// A grant on the account `checkout`.
pub fn grant(member: &str, role: &str) -> Value {
    iam(
        "IAMPolicyMember",
        "grant",
        json!({"member": member, "role": role, "resourceRef": {"kind": "IAMServiceAccount", "name": "checkout"}}),
    )
}

/// Grants on the project, with `members` for each of `roles`.
pub fn partial_policy(roles: impl IntoIterator<Item = String>, members: &Value) -> Value {
    let bindings: Value = roles.into_iter().map(|role| json!({"role": role, "members": members})).collect();
    let target = json!({"kind": "Project", "external": "projects/acme-prod"});
    iam("IAMPartialPolicy", "grants", json!({"resourceRef": target, "bindings": bindings}))
}

pub fn create(object: Value) -> Value {
    json!({"uid": "1", "operation": "CREATE", "namespace": "shop", "userInfo": {"username": "admin"}, "object": object, "oldObject": null})
}

pub fn review(request: &Value) -> Value {
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}
