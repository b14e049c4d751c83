//! Modifications that a user can apply to a local copy of a bundle, to see the audit fail.

use construe_protocol::bundle::Bundle;
use construe_protocol::market::StepKind;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tamper {
    Framework,
    Question,
    Dossier,
    Answer,
    Result,
}

impl Tamper {
    pub const ALL: [Self; 5] = [Self::Framework, Self::Question, Self::Dossier, Self::Answer, Self::Result];

    pub fn label(self) -> &'static str {
        match self {
            Self::Framework => "Edit the framework",
            Self::Question => "Edit the question",
            Self::Dossier => "Edit the evidence",
            Self::Answer => "Edit the answer",
            Self::Result => "Pay another outcome",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Framework => "one letter of judge.md is in the other case",
            Self::Question => "one letter of the question is in the other case",
            Self::Dossier => "one letter of the evidence is in the other case",
            Self::Answer => "one letter of the judge's rationale is in the other case",
            Self::Result => "the market pays on another outcome",
        }
    }

    /// Modifies `bundle`. Returns `None` if it lacks the part to modify.
    pub fn apply(self, bundle: &mut Bundle) -> Option<()> {
        const TAR_HEADER_BYTES: usize = 512;
        let (text, after) = match self {
            Self::Framework => {
                let archive = bundle.framework.as_mut()?;
                let mut bytes = archive.tarball.to_vec();
                let header = bytes.chunks(TAR_HEADER_BYTES).position(|block| block.starts_with(b"judge.md\0"))?;
                swap_case(bytes.get_mut((header + 1) * TAR_HEADER_BYTES..)?)?;
                archive.tarball = bytes.into();
                return Some(());
            }
            Self::Result => {
                let state = bundle.state.as_mut().filter(|state| state.is_final)?;
                state.result = u8::from(state.result == 0);
                return Some(());
            }
            Self::Question => (&mut bundle.terms.as_mut()?.question, ""),
            Self::Dossier => (find_last_text_mut(bundle, StepKind::DossierAccepted)?, "\"text\""),
            Self::Answer => (find_last_text_mut(bundle, StepKind::VerdictAccepted)?, "\"rationale\""),
        };
        let mut bytes = text.clone().into_bytes();
        swap_case(&mut bytes[text.find(after)? + after.len()..])?;
        *text = String::from_utf8(bytes).ok()?;
        Some(())
    }
}

fn find_last_text_mut(bundle: &mut Bundle, kind: StepKind) -> Option<&mut String> {
    bundle.journal.as_mut()?.iter_mut().rfind(|record| record.step.kind == kind)?.text.as_mut()
}

fn swap_case(bytes: &mut [u8]) -> Option<()> {
    bytes.iter_mut().find(|byte| byte.is_ascii_alphabetic()).map(|letter| *letter ^= b'a' ^ b'A')
}
