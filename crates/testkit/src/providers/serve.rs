//! The HTTP side: takes a request in, lets it through the gates, and plays its reply or fault.

use std::future::pending;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::sleep;

use super::wire::Wire;
use super::{Fault, Outcome, Reply, Request, Stage};
use crate::watched::Watched;

const PIECES: u32 = 4;
const DRIP_INTERVAL: Duration = Duration::from_millis(50);

pub(super) fn router(stage: Arc<Watched<Stage>>) -> Router {
    let route = |wire| post(move |stage, provider, body| answer(wire, stage, provider, body));
    Router::new()
        .route("/{provider}/v1/chat/completions", route(Wire::Completions))
        .route("/{provider}/v1/messages", route(Wire::Messages))
        .fallback(super::lookup::answer)
        .layer(DefaultBodyLimit::disable())
        .with_state(stage)
}

/// A request being served. The server drops it when the client hangs up, which is how that is seen.
struct Serving {
    stage: Arc<Watched<Stage>>,
    id: usize,
    outcome: Outcome,
}

impl Serving {
    fn end(mut self, outcome: Outcome) {
        self.outcome = outcome;
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.stage.update(|stage| {
            stage.held.remove(&self.id);
            let request = &mut stage.requests[self.id];
            request.outcome = self.outcome.clone();
            request.ended = Some(Instant::now());
        });
    }
}

async fn answer(
    wire: Wire,
    State(stage): State<Arc<Watched<Stage>>>,
    Path(provider): Path<String>,
    Json(body): Json<Value>,
) -> Response {
    let request = Request::read(provider, &body);
    let (release, released) = oneshot::channel();
    let id = stage.update(|stage| stage.admit(request, release));
    let serving = Serving { stage, id, outcome: Outcome::Closed };
    let given = released.await.ok();
    let (reply, stream) = serving.stage.update(|stage| stage.plan(id, given));

    match reply.fault.clone() {
        Some(ref fault @ Fault::Status { code, ref message, retry_after }) => {
            serving.end(Outcome::Failed(fault.clone()));
            let status = StatusCode::from_u16(code).expect("a scripted status has three digits");
            let headers = AppendHeaders(retry_after.map(|seconds| (header::RETRY_AFTER, seconds)));
            (status, headers, Json(json!({ "error": { "message": message } }))).into_response()
        }
        _ => ([(header::CONTENT_TYPE, "text/event-stream")], play(wire, reply, stream, serving)).into_response(),
    }
}

fn play(wire: Wire, reply: Reply, stream: Duration, serving: Serving) -> Body {
    let hang_up = || Err(io::Error::from(io::ErrorKind::ConnectionReset));
    Body::from_stream(async_stream::stream! {
        let id = serving.id;
        if reply.fault == Some(Fault::Reset) {
            serving.end(Outcome::Failed(Fault::Reset));
            yield hang_up();
            return;
        }
        yield Ok(wire.start());
        match reply.fault {
            Some(Fault::Empty) => {
                serving.end(Outcome::Failed(Fault::Empty));
                yield Ok(wire.finish(&Reply::default(), id));
                return;
            }
            Some(Fault::Stall) => pending().await,
            Some(ref fault @ (Fault::Drip | Fault::Loop)) => for drop in 0_u64.. {
                let text = if *fault == Fault::Drip { " " } else { "Let me check the file once more. " };
                yield Ok(wire.text(text, drop == 0));
                sleep(DRIP_INTERVAL).await;
            },
            _ => sleep(reply.delay).await,
        }
        let letters: Vec<char> = reply.text.chars().collect();
        let size = letters.len().div_ceil(PIECES as usize).max(1);
        for (piece, sent) in letters.chunks(size).zip(1..) {
            yield Ok(wire.text(&String::from_iter(piece), sent == 1));
            sleep(stream / PIECES).await;
            match reply.fault {
                Some(Fault::Freeze) if sent == PIECES / 2 => pending().await,
                Some(Fault::Cut) if sent == PIECES / 2 => {
                    serving.end(Outcome::Failed(Fault::Cut));
                    yield hang_up();
                    return;
                }
                _ => {}
            }
        }
        // Recorded first, so that the client's next request never finds this one still in flight.
        serving.end(Outcome::Answered { usage: reply.usage, last: reply.calls.is_empty() });
        yield Ok(wire.finish(&reply, id));
    })
}
