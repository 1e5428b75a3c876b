//! Requests that are not model calls, such as for what is left of a plan.

use std::future::pending;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};

use super::{Providers, Stage};
use crate::watched::Watched;

/// What an address answers with. One that has no page answers 404.
#[derive(Clone, Debug)]
pub enum Page {
    /// This text, with status 200.
    Body(String),
    /// A redirect to this path.
    Redirect(&'static str),
    /// Nothing, ever.
    Silence,
}

/// One request for a page.
#[derive(Clone, Debug)]
pub struct Lookup {
    /// Its path.
    pub path: String,
    /// Its header `Authorization`.
    pub authorization: String,
    /// Its header `User-Agent`.
    pub user_agent: String,
}

impl Providers {
    /// Sets what `path` answers with from now on.
    pub fn publish(&self, path: &str, page: Page) {
        self.stage.update(|stage| stage.pages.insert(path.into(), page));
    }

    /// Every request for a page so far.
    pub fn lookups(&self) -> Vec<Lookup> {
        self.stage.read().lookups.clone()
    }
}

pub(super) async fn answer(State(stage): State<Arc<Watched<Stage>>>, uri: Uri, headers: HeaderMap) -> Response {
    let [authorization, user_agent] = [header::AUTHORIZATION, header::USER_AGENT]
        .map(|name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned());
    let page = stage.update(|stage| {
        stage.lookups.push(Lookup { path: uri.path().into(), authorization, user_agent });
        stage.pages.get(uri.path()).cloned()
    });
    match page {
        Some(Page::Body(body)) => body.into_response(),
        Some(Page::Redirect(path)) => Redirect::temporary(path).into_response(),
        Some(Page::Silence) => pending().await,
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
