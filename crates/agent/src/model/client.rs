//! The connection to an OpenAI-compatible server, shared by all jobs.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use construe_client::chat::{Reply, find_rejected_parameter, remove_parameter};
use reqwest::Method;
use serde_json::{Value, json};

use super::catalog::{Catalog, CatalogEntry};
use super::schema::SchemaBuilder;
use crate::http::{ApiClient, HttpError, HttpErrorKind, SetupError, retry_with_backoff, with_timeout};

const DEFAULT_COMPLETION_TIMEOUT: Duration = Duration::from_secs(120);
const CATALOG_TIMEOUT: Duration = Duration::from_secs(10);
const COMPLETIONS_PATH: &str = "/chat/completions";
const MAX_IDS_IN_ERROR: usize = 10;

/// A client for the chat completions API.
pub struct ModelClient {
    api: ApiClient,
    pub(crate) schemas: SchemaBuilder,
    aliases: HashMap<String, String>,
    completion_timeout: Duration,
    catalog: Mutex<Arc<Catalog>>,
    /// For each model ID, the parameters whose removal made a rejected request succeed.
    rejected_parameters: Mutex<HashMap<String, BTreeSet<&'static str>>>,
}

impl ModelClient {
    /// Creates a client for the server at `url`, the part before `/chat/completions`.
    ///
    /// With `constrained`, every reply must match a JSON schema of the valid choices, so the model needs no tool
    /// calling.
    pub fn new(url: &str, api_key: Option<&str>, constrained: bool) -> Result<Self, SetupError> {
        Ok(Self {
            api: ApiClient::new("the model server", url, COMPLETIONS_PATH, api_key)?,
            schemas: SchemaBuilder { constrained },
            aliases: HashMap::new(),
            completion_timeout: DEFAULT_COMPLETION_TIMEOUT,
            catalog: Mutex::default(),
            rejected_parameters: Mutex::default(),
        })
    }

    /// Sets pairs of a model name and the ID to send in its place.
    pub fn with_aliases(self, aliases: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { aliases: aliases.into_iter().collect(), ..self }
    }

    /// Sets the timeout of one attempt at a completion. `None` keeps the current one.
    pub fn with_completion_timeout(self, timeout: Option<Duration>) -> Self {
        Self { completion_timeout: timeout.unwrap_or(self.completion_timeout), ..self }
    }

    /// Whether replies are constrained to a schema.
    pub fn is_constrained(&self) -> bool {
        self.schemas.constrained
    }

    /// Returns the server's ID for the model `name`, and its catalog entry if it has one.
    pub(super) async fn resolve_model(&self, name: &str) -> (String, Option<CatalogEntry>) {
        let name = self.aliases.get(name).map_or(name, String::as_str);
        let entry = self.get_catalog(name).await.find_entry(name).cloned();
        (entry.as_ref().map_or(name, |entry| &entry.id).to_owned(), entry)
    }

    /// Fails if the server has a catalog without the model `name`, and rejects a short completion on it.
    ///
    /// The completion is needed because llama.cpp, for one, accepts names that it does not list.
    pub(crate) async fn check_model(&self, name: &str) -> Result<(), SetupError> {
        let id = self.aliases.get(name).map_or(name, String::as_str);
        let catalog = self.get_catalog(id).await;
        if catalog.entries.is_empty() || catalog.find_entry(id).is_some() {
            return Ok(());
        }
        let mut request = json!({ "model": id, "messages": [{ "role": "user", "content": "Hi" }], "max_tokens": 16 });
        match self.complete(&mut request).await {
            Err(error) if matches!(error.status(), Some(400 | 404 | 422)) => Err(SetupError::UnknownModel {
                name: name.to_owned(),
                cause: error.detail().to_owned(),
                listed_ids: catalog.entries.iter().take(MAX_IDS_IN_ERROR).map(|entry| entry.id.clone()).collect(),
            }),
            _ => Ok(()),
        }
    }

    /// Whether the server lists its models and `name` is none of them. Such a server may still answer, as llama.cpp
    /// does with whichever model it has loaded. An alias is the operator's word that the server runs `name`.
    pub(crate) async fn lacks_model(&self, name: &str) -> bool {
        if self.aliases.contains_key(name) {
            return false;
        }
        let catalog = self.get_catalog(name).await;
        !catalog.entries.is_empty() && !catalog.has_model(name)
    }

    /// Fetches the catalog unless the cached one has the model `name`, since a server can gain a model or recover from
    /// an error. It is empty until the server has returned one.
    async fn get_catalog(&self, name: &str) -> Arc<Catalog> {
        let lock = || self.catalog.lock().unwrap_or_else(PoisonError::into_inner);
        if !lock().has_model(name) {
            let request = self.api.send(self.api.build_request(Method::GET, "/models"));
            if let Ok(catalog) = with_timeout(CATALOG_TIMEOUT, request).await {
                *lock() = Arc::new(catalog);
            }
        }
        lock().clone()
    }

    /// Sends `request`, and removes from it the optional parameters that the server rejects. Returns the reply and
    /// the response body.
    pub(super) async fn complete(&self, request: &mut Value) -> Result<(Reply, Value), HttpError> {
        let id = request["model"].as_str().unwrap_or_default().to_owned();
        let lock = || self.rejected_parameters.lock().unwrap_or_else(PoisonError::into_inner);
        let mut rejected = lock().get(&id).cloned().unwrap_or_default();
        // A server that rejects a seed above 31 bits may accept those of other jobs.
        let has_large_seed = request["seed"].as_u64().is_some_and(|seed| i32::try_from(seed).is_err());
        loop {
            rejected.iter().for_each(|parameter| remove_parameter(request, parameter));
            let attempts = retry_with_backoff(|| with_timeout(self.completion_timeout, self.send_completion(request)));
            match attempts.await.map_err(|kind| self.api.build_error(kind)) {
                Ok(response) => {
                    rejected.retain(|parameter| !(has_large_seed && *parameter == "seed"));
                    lock().entry(id).or_default().extend(rejected);
                    return Ok(response);
                }
                Err(error) => {
                    let parameter =
                        error.status().and_then(|status| find_rejected_parameter(request, status, error.detail()));
                    rejected.insert(parameter.ok_or(error)?)
                }
            };
        }
    }

    async fn send_completion(&self, request: &Value) -> Result<(Reply, Value), HttpErrorKind> {
        let body: Value = self.api.send(self.api.build_request(Method::POST, COMPLETIONS_PATH).json(request)).await?;
        let [prompt_tokens, completion_tokens] =
            ["prompt_tokens", "completion_tokens"].map(|name| body["usage"][name].as_u64().unwrap_or(0));
        tracing::debug!(event = "completion", prompt_tokens, completion_tokens, "received a completion");
        Ok((Reply::parse(&body)?, body))
    }
}
