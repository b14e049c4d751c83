//! `construe dispute`: opens, joins or appeals the case against a market's verdict.

mod file;
mod pages;

use std::path::PathBuf;

use alloy_primitives::{B256, U256};
use construe_client::audit::guard::{AuditGuardError, require_audit};
use construe_client::native::signer::SignerError;
use construe_client::rpc::Rpc;
use construe_protocol::abi::Court::CaseJoined;
use construe_protocol::amount;
use construe_protocol::court::{MarketFilingRules, Pleading, Role, get_result_label};
use construe_protocol::deployment::Deployment;
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::releases;
use construe_protocol::resolution::{Round, replay_rounds};
use serde_json::json;

use self::file::{SubmissionError, SubmissionFile};
use crate::agents::{AgentConfigError, create_page_reader};
use crate::filing::{FilingContext, FilingContextError};
use crate::input::{self, InputError};
use crate::output::{self, FormatArgs, OutputError};
use crate::target::{SignerArgs, TargetArgs, TargetError};

const NATIVE_DECIMALS: u8 = 18;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "MARKET_ID")]
    market_id: u64,
    /// A JSON file with `result`, `statement`, `exhibits` (each a `url` and a `passage`) and `challengedEntries`
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// Check the file and print the cost, without a key and without sending
    #[arg(long)]
    dry_run: bool,
    /// Allow the submission to be an appeal, which takes two bonds
    #[arg(long)]
    appeal: bool,
    /// File without first looking for the passages and the challenged entries on their pages
    #[arg(long)]
    skip_page_check: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum DisputeError {
    #[error("{path} was not filed: {cause}")]
    Submission { path: PathBuf, cause: SubmissionError },
    #[error("{0:?} is the verdict itself; only a submission that joins an open case can ask for it")]
    SameAsVerdict(String),
    #[error(
        "case {case_id} has been heard, so this would be an appeal, for a bond of {bond}; pass --appeal to file it"
    )]
    AppealNotAllowed { case_id: u64, bond: String },
    #[error("nothing was filed: {}. Correct the file, or pass --skip-page-check", .0.join("; "))]
    Contradicted(Vec<String>),
    #[error("the node did not send the answer behind the verdict of market {0}")]
    MissingVerdict(u64),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Context(#[from] FilingContextError),
    #[error(transparent)]
    Audit(#[from] AuditGuardError),
    #[error(transparent)]
    Reader(#[from] AgentConfigError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error(transparent)]
    Output(#[from] OutputError),
}

/// A valid submission, and the verdict that accepts it.
struct Submission {
    context: FilingContext,
    dossier: Dossier,
    result: u8,
    pleading: Pleading,
}

impl Args {
    pub async fn run(self) -> Result<(), DisputeError> {
        let file: SubmissionFile = input::read_json(&self.path)?;
        let deployment = self.target.load_deployment().await?;
        let submission = self.validate_file(file, &deployment).await?;
        // The dossier's URLs are fetched only after the audit, because a node could forge them.
        require_audit(&deployment, &[&submission.context.page.market]).await?;
        if !self.skip_page_check {
            submission.check_pages(&deployment).await?;
        }
        let (mut case_id, mut transaction) = (submission.context.window.case_id, None);
        if !self.dry_run {
            let signer = self.sender.connect_signer(&deployment).await?;
            let call = submission.context.build_call(submission.result, &submission.pleading);
            let receipt = signer.execute_call(&call).await?;
            case_id = receipt.find_event::<CaseJoined>(call.target()).map(|joined| joined.caseId.saturating_to());
            transaction = Some(receipt.transaction_hash);
        }
        Ok(submission.print(&deployment, self.format, case_id, transaction)?)
    }

    async fn validate_file(&self, file: SubmissionFile, deployment: &Deployment) -> Result<Submission, DisputeError> {
        let context = FilingContext::fetch(&Rpc::new(&deployment.rpcs), deployment, self.market_id).await?;
        let (market, window) = (&context.page.market, &context.window);
        let rounds = replay_rounds(releases::get_rules(deployment.protocol), &market.terms, &context.page.journal);
        let parse_verdict = |round: &Round| Some((round.merged.clone()?.dossier, round.get_lead_judgment()?));
        let (dossier, judgment) =
            rounds.last().and_then(parse_verdict).ok_or(DisputeError::MissingVerdict(market.id))?;
        let verdict = &market.resolution;
        let rules = MarketFilingRules::new(&market.terms, &dossier, &judgment, verdict.outcome, verdict.is_early);
        let (result, pleading) = file
            .validate(&market.terms, &dossier, &rules)
            .map_err(|cause| DisputeError::Submission { path: self.path.clone(), cause })?;
        if result == verdict.outcome && !window.accepts_defence() {
            return Err(DisputeError::SameAsVerdict(market.get_outcome_label(result).to_owned()));
        }
        if window.role == Role::Appellant && !self.appeal && !self.dry_run {
            let bond = deployment.collateral.format_with_symbol(context.get_deposit());
            return Err(DisputeError::AppealNotAllowed { case_id: window.case_id.unwrap_or_default(), bond });
        }
        Ok(Submission { context, dossier, result, pleading })
    }
}

impl Submission {
    async fn check_pages(&self, deployment: &Deployment) -> Result<(), DisputeError> {
        let reader = create_page_reader(deployment.devnet.as_ref().map(|devnet| devnet.source_mirror.as_str()))?;
        let findings = pages::check_pages(&reader, &self.pleading, &self.dossier).await;
        findings.warnings.iter().for_each(|warning| output::print_note(format_args!("warning: {warning}")));
        if findings.contradictions.is_empty() {
            Ok(())
        } else {
            Err(DisputeError::Contradicted(findings.contradictions))
        }
    }

    /// `transaction` is `None` in a dry run.
    fn print(
        &self,
        deployment: &Deployment,
        format: FormatArgs,
        case_id: Option<u64>,
        transaction: Option<B256>,
    ) -> Result<(), OutputError> {
        let Self { context, dossier, result, pleading } = self;
        let label = get_result_label(&context.page.market.terms, *result);
        let bond = deployment.collateral.format_exact(context.get_deposit());
        let fee = amount::format_exact(U256::from(context.compute_fee(pleading)), NATIVE_DECIMALS);
        let (action, past_tense) = match context.window.role {
            Role::Claimant => ("open", "opened"),
            Role::Respondent => ("join", "joined"),
            Role::Appellant => ("appeal", "appealed"),
        };
        if format.json {
            let entries = pleading.challenged_entries.iter().map(|index| &dossier.entries[usize::from(*index)].id);
            return output::print_json(&json!({
                "action": action,
                "marketId": context.page.market.id.to_string(),
                "caseId": case_id.map(|id| id.to_string()),
                "result": label,
                "bond": bond,
                "fee": fee,
                "statement": pleading.statement,
                "exhibits": pleading.exhibits,
                "challengedEntries": entries.collect::<Vec<_>>(),
                "transaction": transaction,
            }));
        }
        let verb = if transaction.is_some() { past_tense.to_owned() } else { format!("would {action}") };
        let case = case_id.map_or("a case".to_owned(), |id| format!("case {id}"));
        let ending = transaction.map_or("nothing was sent".to_owned(), |hash| format!("transaction {hash}"));
        output::print_text(format_args!(
            "{verb} {case} on market {}, for {label:?}\nbond {bond} {}, lost if you lose; court fee {fee} {}, not returned\n{ending}",
            context.page.market.id, deployment.collateral.symbol, deployment.native_symbol
        ))
    }
}
