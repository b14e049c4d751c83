//! The model to ask. Nothing here is stored: on a shared origin, another site could read a key or replace an endpoint.

use construe_client::chat::{ChatClient, Endpoint, EndpointError};
use leptos::prelude::*;

use crate::components::{Field, Tone, notice, reactive_view, toggle_group, untrusted_text};
use crate::state::chain::try_get_chain;

const SIMULATED: &str = "simulated";
const OWN: &str = "own";

#[derive(Clone, Copy)]
pub(super) struct ModelForm {
    /// [`SIMULATED`] or [`OWN`].
    choice: RwSignal<String>,
    endpoint: RwSignal<String>,
    model: RwSignal<String>,
    api_key: RwSignal<String>,
    was_key_cleared: RwSignal<bool>,
}

impl ModelForm {
    pub fn new() -> Self {
        let form = Self {
            choice: RwSignal::new(if get_simulated_endpoint().is_some() { SIMULATED } else { OWN }.to_owned()),
            endpoint: RwSignal::default(),
            model: RwSignal::default(),
            api_key: RwSignal::default(),
            was_key_cleared: RwSignal::new(false),
        };
        Effect::new(move |previous_origin: Option<String>| {
            let origin = form.parse_endpoint().map(|endpoint| endpoint.get_origin().to_owned()).unwrap_or_default();
            if previous_origin.is_some_and(|previous| previous != origin) && !form.api_key.read_untracked().is_empty() {
                form.api_key.set(String::new());
                form.was_key_cleared.set(true);
            }
            origin
        });
        form
    }

    pub fn is_simulated(self) -> bool {
        self.choice.get() == SIMULATED
    }

    /// Returns the client and the name under which its results are shown, or the error in the inputs.
    pub fn create_client(self) -> Result<(ChatClient, String), String> {
        let (client, name) = match get_simulated_endpoint().filter(|_| self.is_simulated()) {
            Some(endpoint) => (ChatClient::new(endpoint, SIMULATED, ""), "the simulated judge, not a model".to_owned()),
            None => {
                let (endpoint, model) = (self.parse_endpoint().map_err(|error| error.to_string())?, self.model.get());
                (ChatClient::new(endpoint, &model, &self.api_key.get()), model.trim().to_owned())
            }
        };
        Ok((client.map_err(|error| error.to_string())?, name))
    }

    /// `market_model` is the model that the market's real judges use.
    pub fn render(self, market_model: &str) -> AnyView {
        let choices = [(SIMULATED, "Simulated judge"), (OWN, "Your own model")];
        let picker = get_simulated_endpoint().map(|_| {
            toggle_group(
                "row",
                "Judge",
                &choices,
                move || self.choice.get(),
                move |choice| self.choice.set(choice.to_owned()),
            )
        });
        let model_hint = format!("The market uses {market_model}.");
        let fields = reactive_view(move || match self.is_simulated() {
            true => {
                let text = "This devnet's judge is simulated: plain rules, with no model and no key.";
                view! { <p class="small muted">{text}</p> }.into_any()
            }
            false => untrack(|| self.render_fields(&model_hint)),
        });
        view! { <div class="stack tight">{picker}{fields}</div> }.into_any()
    }

    fn render_fields(self, model_hint: &str) -> AnyView {
        // An unfinished URL is reported when a run starts.
        let get_error = move || self.parse_endpoint().err().filter(|error| *error != EndpointError::NotUrl);
        let endpoint = Field::new("Endpoint", self.endpoint)
            .placeholder("https://api.openai.com/v1")
            .hint("Any OpenAI-compatible API, over https or on localhost.")
            .error(move || get_error().map(|error| error.to_string()));
        let api_key = Field::new("API key", self.api_key)
            .hint("Never stored, and sent only to this endpoint. Its provider bills you for each run.");
        let cleared_notice = reactive_view(move || {
            let is_shown = self.was_key_cleared.get() && self.api_key.read().is_empty();
            is_shown.then(|| {
                notice(Tone::Warn, untrusted_text("The key was cleared, because the endpoint is now another server."))
            })
        });
        view! {
            {endpoint.render_with_type("url")}
            <div class="fields">{Field::new("Model", self.model).hint(model_hint).render_text()}{api_key.render_with_type("password")}</div>
            {cleared_notice}
        }
        .into_any()
    }

    fn parse_endpoint(self) -> Result<Endpoint, EndpointError> {
        Endpoint::parse(&self.endpoint.read())
    }
}

/// A devnet serves its scripted model beside its demo pages.
fn get_simulated_endpoint() -> Option<Endpoint> {
    let base_url = try_get_chain()?.deployment.devnet.as_ref()?.source_mirror.strip_suffix("/sources")?;
    Endpoint::parse(&format!("{base_url}/scripted/0")).ok()
}
