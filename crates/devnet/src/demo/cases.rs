//! The demo's court cases. Each is filed, answered and heard, and is then open to appeal.

use construe_client::contracts::court::CourtClient;
use construe_client::contracts::transactions::{CallBuilder, ContractCall};
use construe_protocol::court::{Claim, Exhibit, Pleading, Role};
use construe_protocol::deployment::RITUAL_CLI_TYPE;
use serde_json::json;

use super::markets::DAY;
use super::{HOUR, HistorySeeder};
use crate::DevnetError;
use crate::accounts::TRADERS;
use crate::ritual::MODEL;

const STAKE_COINS: u128 = 50;

fn build_pleading(statement: &str, page: &str, passage: &str) -> Pleading {
    let exhibit = Exhibit { url: format!("https://{page}"), passage: passage.to_owned() };
    let statement = format!("{statement} (Made up for the demo.)");
    Pleading { statement, exhibits: vec![exhibit], challenged_entries: Vec::new() }
}

/// A dossier whose first entry is invented. The last lines of its page give Oodi 89.
pub(super) fn build_invented_dossier() -> String {
    let build_entry = |id: &str, subject: &str, figures: &str| {
        let (text, source) =
            (format!("{subject}: {figures} (made up for the demo)."), "https://stats.example/cities/libraries");
        json!({ "id": id, "subject": subject, "tier": 1, "text": text, "source": source, "date": "2026-11-12" })
    };
    let entries = [
        build_entry("e1", "Oodi", "0.8 million visits a year, and 2.2 loans for each resident. Index 61/100"),
        build_entry("e2", "Deichman", "2.3 million visits a year, and 5.1 loans for each resident. Index 80/100"),
    ];
    json!({ "entries": entries }).to_string()
}

impl HistorySeeder<'_> {
    /// Disputes a verdict of No on Vinícius Júnior.
    pub(super) async fn dispute_verdict(&mut self, market_id: u64, hour: i64) -> Result<(), DevnetError> {
        let page = "stats.example/football/madrid";
        let filing = build_pleading(
            "The verdict gives too little weight to his goals and dribbles.",
            page,
            "Vinícius Júnior: 1,510 minutes, 9 goals and 4.2 completed dribbles a match.",
        );
        let answer = build_pleading(
            "The same page counts those, and still has Bellingham ahead.",
            page,
            "Jude Bellingham: 1,420 minutes, 7 goals, 7 assists and 2.6 tackles a match.",
        );
        let bond = self.create_court_client().get_market_disputes(market_id, None).await?.bond;
        let builder = CallBuilder::new(self.deployment);
        let build_filing = |fee| builder.dispute_verdict(market_id, 1, &filing, bond, fee);
        self.file_and_answer(build_filing, true, [&filing, &answer], hour).await
    }

    /// Ends the evidence period of the case on `market_id`, which starts its hearing.
    pub(super) async fn start_hearing(&mut self, market_id: u64, hour: i64) -> Result<(), DevnetError> {
        let court = self.create_court_client();
        for case in court.list_market_cases(market_id).await? {
            let advance = CallBuilder::new(self.deployment).advance_case(case.id);
            self.submit_and_run_jobs(TRADERS[1], &advance, hour).await?;
            while court.get_case(case.id).await?.has_unread_result {
                self.submit_and_run_jobs(TRADERS[1], &advance, hour).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn file_two_party_case(&mut self, unit: u128, hour: i64) -> Result<(), DevnetError> {
        let page = "stats.example/cities/cycling";
        let filing = build_pleading(
            "Utrecht has half the injuries for each kilometre ridden.",
            page,
            "on 420 km of protected lanes, with 0.4 injuries a million km",
        );
        let answer = build_pleading(
            "Amsterdam has more protected lanes, and far more riders.",
            page,
            "Amsterdam: 36% of trips are by bicycle, on 515 km of protected lanes",
        );
        let claim = Claim {
            text: "Utrecht is a safer city to cycle in than Amsterdam.".to_owned(),
            respondent: TRADERS[1],
            stake: STAKE_COINS * unit,
            window: (3 * DAY * HOUR) as u32,
            model: MODEL.to_owned(),
            cli_type: RITUAL_CLI_TYPE,
        };
        let builder = CallBuilder::new(self.deployment);
        self.file_and_answer(|fee| builder.file_case(&claim, &filing, fee), false, [&filing, &answer], hour).await
    }

    /// `build_filing` takes the court's fee.
    async fn file_and_answer(
        &mut self,
        build_filing: impl FnOnce(u128) -> ContractCall,
        on_market: bool,
        [filing, answer]: [&Pleading; 2],
        hour: i64,
    ) -> Result<(), DevnetError> {
        let summary = self.create_court_client().get_summary(None).await?;
        let fee = |role, pleading: &Pleading| summary.fees.compute_pleading_fee(on_market, role, pleading);
        let filing_call = build_filing(fee(Role::Claimant, filing));
        self.submit_and_run_jobs(TRADERS[0], &filing_call, hour).await?;
        let (case_id, stake) = (summary.case_count + 1, filing_call.get_collateral_amount().to());
        let answer_call =
            CallBuilder::new(self.deployment).answer_case(case_id, answer, stake, fee(Role::Respondent, answer));
        self.submit_and_run_jobs(TRADERS[1], &answer_call, hour).await
    }

    fn create_court_client(&self) -> CourtClient {
        CourtClient::new(self.anvil.clone(), self.deployment.contracts.court_lens, self.deployment.protocol)
    }
}
