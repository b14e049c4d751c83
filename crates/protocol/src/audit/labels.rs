//! Display text for audit reports, shared by the app and the CLI.

use super::{CheckKind, CheckStatus, Grade, TrustLevel};

/// The disclaimer that accompanies every report.
pub const CAVEAT: &str =
    "These checks show that the procedure was followed, not that the evidence is true or the judgment right.";

impl CheckKind {
    /// The check's short name.
    pub fn title(self) -> &'static str {
        self.get_texts().0
    }

    /// What a pass means.
    pub fn description(self) -> &'static str {
        self.get_texts().1
    }

    /// The check's inputs and their sources.
    pub fn inputs(self) -> &'static str {
        self.get_texts().2
    }

    fn get_texts(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Framework => (
                "Framework",
                "The framework's bytes hash to the id in the market's terms, and to its CID.",
                "The archive, from an IPFS gateway or the registry; the terms.",
            ),
            Self::Terms => (
                "Market terms",
                "The question, rules and sources are those fixed when the market was created.",
                "The terms; their address in the Market's storage, which follows from their bytes.",
            ),
            Self::Journal => (
                "Journal",
                "No step of the resolution, and no answer, was added, dropped or changed.",
                "Every step and its text; the head of their hash chain in the Resolver's storage.",
            ),
            Self::Binding => (
                "Request binding",
                "Each investigation was started for this market, question, framework and list of sources.",
                "The terms; the binding in the journal.",
            ),
            Self::Dossier => (
                "Dossier",
                "Each dossier matches its CID, and was accepted or rejected as the rules say.",
                "The dossier's text and hash in the journal; the terms.",
            ),
            Self::Schema => (
                "Dossier schema",
                "The dossier keeps to the framework's own schema. The contracts do not enforce this.",
                "The latest round's dossiers; the schema in the framework.",
            ),
            Self::Sources => (
                "Sources",
                "Every entry of the dossier names a page that the market allows.",
                "The dossier that the judges last read; the allowlist in the terms.",
            ),
            Self::Prompt => (
                "Prompt hash",
                "Each judge was given exactly the framework's rules, this market and this dossier, with the fixed seed.",
                "judge.md, the terms and the dossier, assembled here; the prompt hash in the journal.",
            ),
            Self::Harness => (
                "Harness",
                "Reading each raw answer by the harness rules gives the verdict, or the refusal, on record.",
                "The raw answers and the verdict's hash in the journal; the verdict in the Resolver's storage.",
            ),
            Self::Citations => (
                "Citations and quote",
                "The verdict cites real entries, and a decisive one quotes one of them word for word.",
                "The raw answer; the dossier.",
            ),
            Self::Rounds => (
                "Rounds",
                "Each round opened in its time, merged its dossiers by the fixed rule, and named a winner only with \
                 enough judges and executors.",
                "The dossiers, answers and executors in the journal; the verdict in the Resolver's storage.",
            ),
            Self::Model => (
                "Model",
                "Each answer is on record as the market's model's. An operator states that itself; on Ritual the \
                 contract chooses the model.",
                "The model of each answer in the journal; the terms.",
            ),
            Self::Attestation => (
                "Executor",
                "On Ritual, each result came from an executor that its registry listed as attested when the job \
                 was booked; the hardware's own signature is not checked here. On an operator deployment, each came \
                 from an executor named at deployment, and nothing attests what it ran.",
                "The executor and workload that the oracle recorded in the journal.",
            ),
            Self::Disputes => (
                "Disputes",
                "Each case's prompts, quotes, tallies and payout follow from its minutes, and any change to the \
                 result follows from the cases and the vote.",
                "Every case's minutes and their head; the market's docket; the vote's tallies.",
            ),
            Self::Payout => (
                "Payout",
                "The market pays on the last ruling, or refunds if there was none.",
                "The result in the Market's storage; the verdict in the Resolver's; the docket in the Court's.",
            ),
            Self::Document => (
                "Resolution document",
                "The summary at the top of the bundle says what the rest of it shows.",
                "The bundle.",
            ),
            Self::Code => (
                "Contract code",
                "Each contract has the code of this release, and points at the others of this deployment.",
                "The code on chain; hashes compiled into this release; the deployment's addresses.",
            ),
            Self::Page => (
                "This page",
                "The terms, journal and verdict on this page are the ones that were audited.",
                "What the page read; what the audit read.",
            ),
            Self::Proofs => (
                "State proofs",
                "The code and storage that were audited lie under the state root of a header hashed here.",
                "The block's header and eth_getProof, from the first RPC host.",
            ),
            Self::Hosts => (
                "Second opinion",
                "Another RPC host has the same block or the same values, and none that answered disagrees.",
                "Every other RPC host, and the wallet's node.",
            ),
        }
    }
}

impl CheckStatus {
    /// The display name.
    pub fn label(self) -> &'static str {
        match self {
            Self::Passed => "Passed",
            Self::Unknown => "Unknown",
            Self::Failed => "Failed",
        }
    }
}

impl Grade {
    /// The display name.
    pub fn label(self) -> &'static str {
        match self {
            Self::Verified => "Verified",
            Self::Consistent => "Consistent",
            Self::Warned => "Passed with a warning",
            Self::Incomplete => "Incomplete",
            Self::Failed | Self::Mismatch => "Check failed",
        }
    }
}

impl TrustLevel {
    /// The display name.
    pub fn label(self) -> &'static str {
        match self {
            Self::File => "From a file",
            Self::Contradicted => "Contradicted",
            Self::SingleSource => "Read from one node",
            Self::CrossChecked => "Cross-checked",
            Self::Proven => "Proven",
        }
    }

    /// One sentence that explains the level.
    pub fn description(self) -> &'static str {
        match self {
            Self::File => "No chain was asked. A file can agree with itself and still be invented.",
            Self::Contradicted => "A proof failed or two hosts disagree, so at least one host is wrong.",
            Self::SingleSource => "The chain's facts rest on one RPC host's word.",
            Self::CrossChecked => "Two RPC hosts gave the same values at one block.",
            Self::Proven => "Merkle proofs lead to a header hashed here, and two RPC hosts agree on its hash.",
        }
    }
}
