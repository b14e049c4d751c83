//! Parses the input as an archive, and as a manifest, a schema and a dossier separated by zero bytes.
#![no_main]

use construe_protocol::framework::{Draft, Framework, MANIFEST, shipped};
use construe_protocol::judging::budgets::Budgets;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(framework) = Framework::from_canonical(input) {
        framework.find_errors(&Budgets::RITUAL);
    }
    if let Ok(draft) = Draft::import(input) {
        draft.find_errors(&Budgets::RITUAL);
    }
    let [manifest, schema, dossier] = input.splitn(4, |byte| *byte == 0).collect::<Vec<_>>()[..] else { return };
    let template = shipped::TEMPLATE.to_draft();
    let mut draft = Draft::default();
    for name in ["investigator.md", "judge.md"] {
        draft.add_file(name, template.files()[name].as_bytes());
    }
    draft.add_file(MANIFEST, manifest);
    draft.add_file("schemas/dossierV1.json", schema);
    draft.find_errors(&Budgets::RITUAL);
    if let (Ok(framework), Ok(dossier)) = (draft.pack(), serde_json::from_slice(dossier)) {
        let _ = framework.find_schema_violations(&dossier);
    }
});
