//! A server's list of models, which maps the name in a market to the server's ID.

use serde::Deserialize;

/// The response of `GET /models`.
#[derive(Default, Deserialize)]
pub struct Catalog {
    #[serde(rename = "data")]
    pub entries: Vec<CatalogEntry>,
}

/// One model. Only `id` is standard; the other fields are OpenRouter's.
#[derive(Clone, Deserialize)]
pub struct CatalogEntry {
    pub id: String,
    hugging_face_id: Option<String>,
    canonical_slug: Option<String>,
    supported_parameters: Option<Vec<String>>,
}

impl Catalog {
    /// Whether the server lists `name`. OpenRouter does not list routing variants, such as `:nitro`.
    pub fn has_model(&self, name: &str) -> bool {
        let base_name = name.split_once(':').map_or(name, |(base_name, _)| base_name);
        self.find_entry(name).is_some() || self.find_entry(base_name).is_some_and(CatalogEntry::is_routed)
    }

    /// Finds the entry whose ID is `name`, or else the only entry that matches `name` under the first rule that has
    /// exactly one match.
    pub fn find_entry(&self, name: &str) -> Option<&CatalogEntry> {
        let has_repository =
            |entry: &CatalogEntry| entry.hugging_face_id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(name));
        let has_base_name = |entry: &CatalogEntry| {
            get_base_name(entry.id.trim_end_matches(":latest")).eq_ignore_ascii_case(get_base_name(name))
        };
        let rules: [&dyn Fn(&CatalogEntry) -> bool; 4] = [
            &|entry| entry.id == name,
            &|entry| has_repository(entry) && has_base_name(entry),
            // An ID with a colon is a variant, such as `:free`.
            &|entry| has_repository(entry) && !entry.id.contains(':'),
            &has_base_name,
        ];
        rules.into_iter().find_map(|rule| {
            let mut matches = self.entries.iter().filter(|entry| rule(entry));
            matches.next().filter(|_| matches.next().is_none())
        })
    }
}

impl CatalogEntry {
    /// Whether the server is OpenRouter, which routes each request to one of several providers.
    pub fn is_routed(&self) -> bool {
        self.canonical_slug.is_some()
    }

    /// Whether the entry lists its parameters, and `parameter` is not among them.
    pub fn lacks_parameter(&self, parameter: &str) -> bool {
        // `reasoning_effort` is shorthand for `reasoning.effort`.
        let is_match = |name: &String| name == parameter || (name == "reasoning" && parameter == "reasoning_effort");
        self.supported_parameters.as_ref().is_some_and(|names| !names.iter().any(is_match))
    }
}

/// Returns `id` without the organization prefix.
fn get_base_name(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}
