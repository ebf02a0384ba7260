//! What each path answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, StatusCode};
use iamgate_core::{Admission, AdmissionRequest, Verdict};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::metrics::Metrics;

/// The API server takes objects of up to 3 MiB, and a review holds two.
const LARGEST_BODY: usize = 8 << 20;
/// Bodies up to this size never wait for larger ones, for memory or for a thread.
const SMALL_BODY: usize = 64 << 10;
/// How many large bodies are held at once.
const LARGE_BODIES: usize = 8;
const BODY_TIME: Duration = Duration::from_secs(3);

type Response = hyper::Response<Full<Bytes>>;
type Handler = fn(&Server, &[u8]) -> Result<Value, Refusal>;

pub struct Server {
    admission: Admission,
    large_bodies: Arc<Semaphore>,
    pub metrics: Metrics,
    pub draining: AtomicBool,
}

/// Why a request gets no verdict: the status, the label in the metrics, and the message.
struct Refusal(StatusCode, &'static str, String);

impl Refusal {
    fn malformed(why: impl std::fmt::Display) -> Self {
        Self(StatusCode::BAD_REQUEST, "malformed", format!("malformed request: {why}"))
    }

    fn oversized() -> Self {
        Self(
            StatusCode::PAYLOAD_TOO_LARGE,
            "oversized",
            format!("a body may have at most {} MiB", LARGEST_BODY >> 20),
        )
    }
}

impl Server {
    pub fn new(admission: Admission) -> Self {
        let large_bodies = Arc::new(Semaphore::new(LARGE_BODIES));
        Self { admission, large_bodies, metrics: Metrics::default(), draining: AtomicBool::new(false) }
    }

    pub async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response {
        let text =
            |status, text: &str| respond(status, "text/plain; version=0.0.4; charset=utf-8", text.into());
        let handler: Handler = match (request.method(), request.uri().path()) {
            (&Method::POST, "/validate") => Self::validate,
            (&Method::POST, "/check") => Self::check,
            (_, "/validate" | "/check") => return text(StatusCode::METHOD_NOT_ALLOWED, "use POST\n"),
            (_, "/readyz") if self.draining.load(Ordering::Relaxed) => {
                return text(StatusCode::SERVICE_UNAVAILABLE, "draining\n");
            }
            (_, "/healthz" | "/readyz") => return text(StatusCode::OK, "ok\n"),
            (_, "/metrics") => return text(StatusCode::OK, &self.metrics.text()),
            _ => {
                return text(
                    StatusCode::NOT_FOUND,
                    "the paths are /validate, /check, /healthz, /readyz and /metrics\n",
                );
            }
        };
        let (status, reply) = match self.clone().handle(request.into_body(), handler).await {
            Ok(reply) => (StatusCode::OK, reply),
            Err(Refusal(status, reason, message)) => {
                self.metrics.refused(reason);
                // Kyverno does not take a bad status for a failure, so the body must say it too.
                (
                    status,
                    json!({"allowed": false, "code": status.as_u16(), "message": message, "warnings": []}),
                )
            }
        };
        respond(status, "application/json", reply.to_string())
    }

    async fn handle(self: Arc<Self>, mut body: Incoming, handler: Handler) -> Result<Value, Refusal> {
        let (mut bytes, mut place) = (Vec::new(), None);
        let read = async {
            while bytes.len() as u64 + body.size_hint().lower() <= LARGEST_BODY as u64 {
                let Some(frame) = body.frame().await else { return Ok(()) };
                bytes.extend_from_slice(&frame.map_err(Refusal::malformed)?.into_data().unwrap_or_default());
                if bytes.len() > SMALL_BODY && place.is_none() {
                    place = self.large_bodies.clone().acquire_owned().await.ok();
                }
            }
            Err(Refusal::oversized())
        };
        let late = |_| {
            Refusal(
                StatusCode::REQUEST_TIMEOUT,
                "stalled",
                format!("the body was not read in {} s", BODY_TIME.as_secs()),
            )
        };
        tokio::time::timeout(BODY_TIME, read).await.map_err(late)??;
        let Some(place) = place else { return handler(&self, &bytes) };
        let done = tokio::task::spawn_blocking(move || (handler(&self, &bytes), place).0).await;
        done.map_err(|_| Refusal(StatusCode::INTERNAL_SERVER_ERROR, "failed", "the check failed".into()))?
    }

    fn validate(&self, body: &[u8]) -> Result<Value, Refusal> {
        #[derive(Deserialize)]
        struct Review {
            request: AdmissionRequest,
        }
        let Review { request } = serde_json::from_slice(body).map_err(Refusal::malformed)?;
        let uid = request.uid().ok_or_else(|| Refusal::malformed("it has no `request.uid`"))?;
        let verdict = self.review(&request, Vec::new())?;
        let mut response = json!({"uid": uid, "allowed": verdict.allowed});
        if !verdict.allowed {
            response["status"] =
                json!({"code": verdict.code, "reason": "Forbidden", "message": verdict.message});
        }
        if !verdict.findings.is_empty() {
            (response["auditAnnotations"], response["warnings"]) =
                (json!(verdict.audit_annotations()), verdict.warnings.into());
        }
        Ok(Value::from_iter([
            ("apiVersion", "admission.k8s.io/v1".into()),
            ("kind", "AdmissionReview".into()),
            ("response", response),
        ]))
    }

    /// Takes the fields of an admission request, and `related` beside them.
    fn check(&self, body: &[u8]) -> Result<Value, Refusal> {
        #[derive(Deserialize)]
        struct Beside {
            related: Option<Vec<Value>>,
        }
        let request = serde_json::from_slice(body).map_err(Refusal::malformed)?;
        let Beside { related } = serde_json::from_slice(body).map_err(Refusal::malformed)?;
        Ok(json!(self.review(&request, related.unwrap_or_default())?))
    }

    fn review(&self, request: &AdmissionRequest, related: Vec<Value>) -> Result<Verdict, Refusal> {
        if !request.is_whole() {
            return Err(Refusal::malformed("it has no `object`"));
        }
        let start = Instant::now();
        let verdict = self.admission.review(request, |_| related);
        self.metrics.reviewed(&verdict, start.elapsed());
        Ok(verdict)
    }
}

fn respond(status: StatusCode, content_type: &'static str, body: String) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
