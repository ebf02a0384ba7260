//! What each path answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::{Method, Request, StatusCode};
use iamgate_core::{Admission, AdmissionRequest, Verdict};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};

use super::lanes::{Lanes, SMALL_BODY};
use super::metrics::Metrics;

/// The API server takes objects of up to 3 MiB, and a review holds two.
const LARGEST_BODY: usize = 8 << 20;
/// The answer repeats it, and is held until the client takes it. The API server sends a UUID.
const LONGEST_UID: usize = 1024;
/// These count from the start of a request: to get room for its body, to send that, to get a turn, and
/// to be answered. The last is within the 5 s that the API server waits.
const ROOM_TIME: Duration = Duration::from_secs(2);
const BODY_TIME: Duration = Duration::from_secs(3);
const TURN_TIME: Duration = Duration::from_secs(3);
const ANSWER_TIME: Duration = Duration::from_millis(4500);

type Response = hyper::Response<Full<Bytes>>;
type Handler = fn(&Server, &[u8]) -> Result<Value, Refusal>;

pub struct Server {
    admission: Admission,
    lanes: Lanes,
    pub metrics: Metrics,
    pub draining: AtomicBool,
}

/// Why a request gets no verdict: the status, the label in the metrics, and the message.
struct Refusal(StatusCode, &'static str, String);

impl Refusal {
    fn malformed(why: impl std::fmt::Display) -> Self {
        Self(StatusCode::BAD_REQUEST, "malformed", format!("malformed request: {:.300}", why.to_string()))
    }

    fn busy() -> Self {
        let message = "iamgate is busy with other reviews of this size; try again";
        Self(StatusCode::SERVICE_UNAVAILABLE, "busy", message.into())
    }

    fn stalled() -> Self {
        let message = format!("the body was not read in {} s", BODY_TIME.as_secs());
        Self(StatusCode::REQUEST_TIMEOUT, "stalled", message)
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
    pub fn new(admission: Admission) -> anyhow::Result<Self> {
        Ok(Self {
            admission,
            lanes: Lanes::new()?,
            metrics: Metrics::default(),
            draining: AtomicBool::new(false),
        })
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
        let mut response = respond(status, "application/json", reply.to_string());
        if status == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }

    async fn handle(self: Arc<Self>, body: Incoming, handler: Handler) -> Result<Value, Refusal> {
        let start = Instant::now();
        let (bytes, room) = self.read(body, start).await?;
        let turn = self.lanes.choose(&bytes).turn();
        let turn = timeout_at(start + TURN_TIME, turn).await.map_err(|_| Refusal::busy())?;
        let server = self.clone();
        let review = turn.run(move || {
            let reply = handler(&server, &bytes);
            drop((bytes, room));
            reply
        });
        let reply = timeout_at(start + ANSWER_TIME, review).await.map_err(|_| Refusal::busy())?;
        reply
            .ok_or_else(|| Refusal(StatusCode::INTERNAL_SERVER_ERROR, "failed", "the check failed".into()))?
    }

    /// The whole body and, unless it is small, the room that it takes.
    async fn read(
        &self,
        mut body: Incoming,
        start: Instant,
    ) -> Result<(Vec<u8>, Option<OwnedSemaphorePermit>), Refusal> {
        let length = match body.size_hint().exact() {
            Some(stated) if stated > LARGEST_BODY as u64 => return Err(Refusal::oversized()),
            Some(stated) => stated as usize,
            None => LARGEST_BODY,
        };
        let (mut bytes, mut room) = (Vec::new(), None);
        while let Some(frame) =
            timeout_at(start + BODY_TIME, body.frame()).await.map_err(|_| Refusal::stalled())?
        {
            let data = frame.map_err(Refusal::malformed)?.into_data().unwrap_or_default();
            let received = bytes.len() + data.len();
            if received > LARGEST_BODY {
                return Err(Refusal::oversized());
            }
            if received > SMALL_BODY && room.is_none() {
                let Ok(granted) = timeout_at(start + ROOM_TIME, self.lanes.room(length)).await else {
                    // A client that is still sending would see a broken connection, and not the answer.
                    let discard = async { while let Some(Ok(_)) = body.frame().await {} };
                    _ = timeout_at(start + ANSWER_TIME, discard).await;
                    return Err(Refusal::busy());
                };
                room = Some(granted);
                bytes.reserve_exact(length - bytes.len());
            }
            bytes.extend_from_slice(&data);
        }
        Ok((bytes, room))
    }

    fn validate(&self, body: &[u8]) -> Result<Value, Refusal> {
        #[derive(Deserialize)]
        struct Review {
            request: AdmissionRequest,
        }
        let Review { request } = serde_json::from_slice(body).map_err(Refusal::malformed)?;
        let uid = request.uid().ok_or_else(|| Refusal::malformed("it has no `request.uid`"))?;
        if uid.len() > LONGEST_UID {
            return Err(Refusal::malformed("its `request.uid` is too long"));
        }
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
        struct Beside<'a> {
            #[serde(borrow)]
            related: Option<&'a RawValue>,
        }
        let request = serde_json::from_slice(body).map_err(Refusal::malformed)?;
        let Beside { related } = serde_json::from_slice(body).map_err(Refusal::malformed)?;
        // Related objects only ever warn, so the verdict stands without them.
        let related = match related.filter(|_| Admission::cost(body) <= Admission::GREATEST_COST) {
            Some(related) => serde_json::from_str(related.get()).map_err(Refusal::malformed)?,
            None => Vec::new(),
        };
        Ok(json!(self.review(&request, related)?))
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
