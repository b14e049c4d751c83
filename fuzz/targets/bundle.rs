//! Runs the full audit on an untrusted bundle.
#![no_main]

use construe_protocol::audit::{Grade, TrustAssessment, audit_bundle, build_transcript};
use construe_protocol::bundle::Bundle;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(bundle) = Bundle::parse(file) else { return };
    assert_ne!(audit_bundle(&bundle, &TrustAssessment::for_file(), None).grade, Grade::Verified);
    build_transcript(&bundle);
    assert_eq!(Bundle::parse(bundle.to_json().as_bytes()).unwrap(), bundle);
});
