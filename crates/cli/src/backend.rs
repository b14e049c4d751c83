//! The value parser of `--backend`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use construe_protocol::deployment::Backend;

pub fn build_parser() -> impl TypedValueParser<Value = Backend> {
    let to_backend = |name: String| if name == "ritual" { Backend::Ritual } else { Backend::Operator };
    PossibleValuesParser::new(["ritual", "operator"]).map(to_backend)
}
