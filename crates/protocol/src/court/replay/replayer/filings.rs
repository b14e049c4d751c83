//! Replays the opening of a case and its submissions.

use alloy_primitives::keccak256;
use alloy_sol_types::SolValue;

use super::{JOB_STAGE_DURATION, Replayer};
use crate::court::replay::readings::TaskProgress;
use crate::court::replay::{FiledExhibit, Submission};
use crate::court::{
    APPEAL_BOND_COUNT, CaseLogEntry, Claim, CourtError, DisputedVerdict, Exhibit, FilingKind, MarketFilingRules,
    Pleading, Role, SLOTS_PER_SUBMISSION, TaskKind,
};

impl Replayer<'_> {
    pub(super) fn apply_opening(&mut self, entry: &CaseLogEntry, text: &[u8]) -> Result<(), CourtError> {
        let (case, details) = (self.case, self.state.details);
        let small = [details.verdict_outcome, details.is_early.into(), details.outcome_count, details.executor_count];
        let params = (
            [case.id, case.market_id],
            case.stake,
            [case.window, details.verdict_at],
            small.map(u32::from),
            case.respondent,
            u32::from(case.claimed_outcome),
        );
        self.compare("Hash of the market, verdict, stake and window", keccak256(params.abi_encode()), entry.digest);
        self.compare("Claimant", entry.actor, case.claimant);
        if let Some(DisputedVerdict { terms, judgment, .. }) = self.verdict {
            self.compare("Outcomes", terms.outcomes.len(), details.outcome_count.into());
            self.compare("The verdict under dispute", judgment.verdict.outcome, details.verdict_outcome);
            let window_end = details.verdict_at.saturating_add(terms.dispute_window);
            self.compare("Filed within the dispute window", true, entry.time <= window_end);
            self.evidence_deadline = window_end.max(entry.time.saturating_add(case.window));
        } else {
            let claim = Claim::decode(text)?;
            self.compare("Claim", &claim.text, &case.claim);
            self.replay.claim = Some(claim);
        }
        Ok(())
    }

    pub(super) fn apply_pleading(&mut self, entry: &CaseLogEntry, pleading: Pleading) -> Option<()> {
        let (role, details) = (Role::try_from(u8::try_from(entry.slot).ok()?).ok()?, self.state.details);
        let rules = self.verdict.map(|DisputedVerdict { terms, dossier, judgment, .. }| {
            MarketFilingRules::new(terms, dossier, judgment, details.verdict_outcome, details.is_early)
        });
        let kind =
            rules.as_ref().map_or(FilingKind::TwoParty(role), |rules| FilingKind::Market { rules, result: entry.code });
        let error = pleading.find_errors(kind).first().map(ToString::to_string);
        let subject = format!("First error in submission {}", details.submission_count + 1);
        self.compare(subject, "none", error.as_deref().unwrap_or("none"));

        let to_filed = |exhibit: Exhibit| FiledExhibit {
            is_unlisted: rules.as_ref().is_some_and(|rules| rules.find_source_error(0, &exhibit.url).is_some()),
            exhibit,
            ..FiledExhibit::default()
        };
        let mut exhibits: Vec<_> = pleading.exhibits.into_iter().map(to_filed).collect();
        for index in pleading.challenged_entries {
            let cited = self.verdict?.dossier.entries.get(usize::from(index))?;
            let exhibit = Exhibit { url: cited.source.clone(), passage: cited.text.clone() };
            exhibits.push(FiledExhibit { exhibit, challenged_entry: Some(index), ..FiledExhibit::default() });
        }

        self.has_dropped_snapshot = false;
        self.payout_inputs.answered |= role == Role::Respondent;
        let mut bond = self.case.stake;
        if role == Role::Appellant {
            self.payout_inputs.appellant =
                Some(if entry.actor == self.case.claimant { Role::Claimant } else { Role::Respondent });
            self.evidence_deadline = entry.time.saturating_add(self.case.window);
            bond *= u128::from(if rules.is_some() { APPEAL_BOND_COUNT } else { 1 });
        }
        let jobs_start_at = if rules.is_some() { self.evidence_deadline } else { entry.time };
        self.min_deadline = jobs_start_at.saturating_add(JOB_STAGE_DURATION);
        let (party, time, result) = (entry.actor, entry.time, rules.map(|_| entry.code));
        let submission = Submission {
            party,
            role: Some(role),
            result,
            bond,
            time,
            statement: pleading.statement,
            exhibits,
            payout: None,
            reward_weight: 0,
        };
        self.add_submission(submission, entry.code)
    }

    pub(super) fn add_submission(&mut self, submission: Submission, code: u8) -> Option<()> {
        if submission.exhibits.len() > SLOTS_PER_SUBMISSION as usize || self.is_prepared {
            return None;
        }
        let slots = self.state.add_submission(submission, code);
        self.tasks.extend(slots.into_iter().map(|slot| ((TaskKind::Snapshot as u8, slot), TaskProgress::default())));
        Some(())
    }
}
