//! A bundle as a JSON file.

use std::fmt;

use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::{Bundle, JournalRecord};
use crate::deployment::Backend;
use crate::ipfs::{Cid, sha256, to_raw_cid};
use crate::json_size::{MAX_TREE_BYTES, is_tree_too_large};
use crate::releases::get_rules;
use crate::terms::Terms;
use crate::version::Protocol;

/// The maximum size of a bundle file.
pub const MAX_BYTES: usize = 16 << 20;
const VERSION_KEY: &str = "construeBundle";
/// The suffix for a duplicate key, so that the duplicate is retained and matches no known field.
const REPEATED: &str = " (repeated)";

/// Why a file could not be read as a bundle.
#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    /// It is over [`MAX_BYTES`].
    #[error("a bundle is at most {MAX_BYTES} bytes")]
    TooLarge,
    /// It has more JSON values than any market's bundle.
    #[error("this is not a bundle: its JSON values would take more than {} MiB of memory", MAX_TREE_BYTES >> 20)]
    TooManyValues,
    /// It is not JSON.
    #[error("this is not a bundle: it is not JSON in UTF-8 ({0})")]
    NotJson(#[from] serde_json::Error),
    /// It is some other JSON.
    #[error("this is not a bundle: it has no \"{VERSION_KEY}\" version")]
    NoVersion,
    /// It has this unknown format version.
    #[error("this bundle has format {0}, and this release reads formats 1 and 2")]
    OtherVersion(u64),
}

impl Bundle {
    /// Parses a bundle file. An absent or malformed part becomes `None`, and the rest can still be audited.
    pub fn parse(file: &[u8]) -> Result<Self, BundleError> {
        fn parse_part<T: DeserializeOwned>(root: &Value, key: &str) -> Option<T> {
            serde_json::from_value(root.get(key)?.clone()).ok()
        }
        if file.len() > MAX_BYTES {
            return Err(BundleError::TooLarge);
        }
        if is_tree_too_large(file) {
            return Err(BundleError::TooManyValues);
        }
        let WithRepeats(root) = &serde_json::from_slice(file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file))?;
        let version: u64 = parse_part(root, VERSION_KEY).ok_or(BundleError::NoVersion)?;
        let protocol = Protocol::try_from(version).map_err(|_| BundleError::OtherVersion(version))?;
        let mut bundle = Self {
            rules: get_rules(protocol),
            unchecked_path: None,
            resolution: parse_part(root, "resolution"),
            market_id: parse_part(root, "marketId"),
            deployment: parse_part(root, "deployment"),
            executors: parse_part(root, "executors"),
            code: parse_part(root, "code"),
            state: parse_part(root, "state"),
            terms: parse_part(root, "terms")
                .filter(|terms: &Terms| terms.schedule.is_some() || protocol == Protocol::V1),
            journal: parse_part(root, "journal"),
            disputes: parse_part(root, "disputes"),
            framework: parse_part(root, "framework"),
        };
        bundle.remove_incomplete_parts();
        bundle.unchecked_path = bundle.find_unused_part().or_else(|| {
            let mut parsed = serde_json::to_value(&bundle).ok()?;
            parsed[VERSION_KEY] = version.into();
            // A part that could not be read is reported as missing by the checks that need it.
            let is_read = |(key, _): &(&String, &Value)| parsed.get(key).is_none_or(|part| !part.is_null());
            find_extra_member(root.as_object()?.iter().filter(is_read), &parsed)
        });
        Ok(bundle)
    }

    /// Serializes the bundle in its canonical form.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Versioned<'a> {
            construe_bundle: Protocol,
            #[serde(flatten)]
            bundle: &'a Bundle,
        }
        let versioned = Versioned { construe_bundle: self.rules.protocol, bundle: self };
        serde_json::to_string_pretty(&versioned).expect("every key is a string") + "\n"
    }

    /// Computes the CID of [`Bundle::to_json`] as one raw block. It may differ from that of the parsed file.
    pub fn compute_cid(&self) -> Cid {
        to_raw_cid(sha256(self.to_json().as_bytes()))
    }

    /// Removes each part that lacks a field which only an older format may omit.
    fn remove_incomplete_parts(&mut self) {
        if !self.rules.has_rounds {
            return;
        }
        let is_incomplete = |JournalRecord { step, .. }: &JournalRecord| {
            step.seat.is_none() || (step.kind.is_answer() && step.model.is_empty())
        };
        self.journal.take_if(|journal| journal.iter().any(is_incomplete));
        self.disputes.take_if(|disputes| disputes.lacks_current_field());
        self.terms.take_if(|terms| terms.schedule.is_none());
        // A deployment has only one of the two oracles, and no `FeeProbe`.
        let required_count = self.rules.builds.len() - 2;
        self.deployment.take_if(|origin| origin.list_contracts().len() < required_count);
    }

    /// A part that the format allows, but that no check of this bundle reads.
    fn find_unused_part(&self) -> Option<String> {
        if let Some(index) =
            self.journal.iter().flatten().position(|record| record.text.is_some() && record.hex.is_some())
        {
            return Some(format!("journal.{index}.hex"));
        }
        let origin = self.deployment?;
        if self.executors.is_some() && origin.backend == Backend::Ritual {
            return Some("executors".to_owned());
        }
        let contracts = origin.list_contracts();
        let name = self.code.as_ref()?.keys().find(|name| contracts.iter().all(|(known, _)| known != name))?;
        Some(format!("code.{name}"))
    }
}

/// Returns the path of the first value in `file` that is absent or different in `parsed`.
fn find_extra_value(file: &Value, parsed: &Value) -> Option<String> {
    match (file, parsed) {
        (Value::Object(members), Value::Object(_)) => find_extra_member(members.iter(), parsed),
        (Value::Array(items), Value::Array(_)) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some(join_path(&index, &find_extra_value(item, &parsed[index])?))),
        (Value::String(text), Value::String(hex)) if hex.starts_with("0x") && hex.eq_ignore_ascii_case(text) => None,
        _ => (file != parsed).then(String::new),
    }
}

fn find_extra_member<'a>(mut members: impl Iterator<Item = (&'a String, &'a Value)>, parsed: &Value) -> Option<String> {
    members.find_map(|(key, value)| match key.ends_with(REPEATED) {
        true => Some(key.clone()),
        false => Some(join_path(key, &find_extra_value(value, &parsed[key])?)),
    })
}

fn join_path(head: &dyn fmt::Display, rest: &str) -> String {
    if rest.is_empty() { head.to_string() } else { format!("{head}.{rest}") }
}

/// A JSON value that retains duplicate keys under another name. `Value` would keep only the last.
struct WithRepeats(Value);

impl<'de> Deserialize<'de> for WithRepeats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(WithRepeatsVisitor).map(Self)
    }
}

struct WithRepeatsVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $scalar:ty),+) => {
        $(fn $method<E: de::Error>(self, value: $scalar) -> Result<Value, E> {
            Ok(value.into())
        })+
    };
}

impl<'de> Visitor<'de> for WithRepeatsVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(WithRepeats(item)) = sequence.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some((key, WithRepeats(value))) = map.next_entry::<String, _>()? {
            if let Some(earlier) = members.insert(key.clone(), value) {
                members.insert(key + REPEATED, earlier);
            }
        }
        Ok(members.into())
    }
}
