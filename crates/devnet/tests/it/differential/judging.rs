use std::collections::BTreeSet;

use alloy_primitives::{Bytes, U256, keccak256};
use alloy_sol_types::{SolError, SolValue};
use construe_protocol::abi::{Harness, Prompts};
use construe_protocol::judging::budgets::{Budgets, DossierLimits};
use construe_protocol::judging::dossier::{Dossier, DossierEntry, DossierError, NO_EVIDENCE_ID};
use construe_protocol::judging::harness::{Verdict, VerdictError, read_verdict};
use construe_protocol::judging::merge::{MergedDossier, merge_dossiers};
use construe_protocol::judging::prompt::{
    PartSizes, Retry, SeatRequest, TermsValidationError, TextError, build_judge_messages, build_research_prompt,
    check_terms,
};
use construe_protocol::terms::Terms;
use rand::RngExt;
use rand::rngs::StdRng;

use super::{ChainFixture, generate_cases, inputs};

fn to_abi_budgets(budgets: &Budgets) -> Prompts::Budgets {
    Prompts::Budgets {
        agentPrompt: budgets.agent_prompt,
        messages: budgets.messages,
        maxMarket: budgets.max_market,
        minDossier: budgets.min_dossier,
        maxDossier: budgets.max_dossier,
        entry: budgets.entry,
    }
}

#[tokio::test]
async fn the_harness_agrees_on_dossiers_and_answers() {
    let chain = ChainFixture::start().await;
    let (mut dossier_codes, mut verdict_codes) = (BTreeSet::new(), BTreeSet::new());
    for (seed, mut rng) in generate_cases() {
        let (terms, limits) = (inputs::generate_terms(&mut rng), inputs::pick_dossier_limits(&mut rng));
        let text = inputs::generate_dossier(&mut rng, &terms, 1.0);
        let expected = Dossier::check(&terms, &text, limits).err().map_or(0, DossierError::code);
        let call = Harness::checkDossierCall {
            terms: (&terms).into(),
            dossier: text.into(),
            limits: Harness::DossierLimits { total: limits.total, entry: limits.entry },
        };
        let actual = chain.call(chain.contracts.harness, &call).await.expect("the harness never reverts");
        assert_eq!(actual.errorCode, expected, "dossier of case {seed}");
        dossier_codes.insert(expected);

        let (evidence, MergedDossier { dossier, .. }) =
            generate_merged_dossier(&chain, &mut rng, &terms, limits, None).await;
        let answer = inputs::generate_answer(&mut rng, &terms, &dossier);
        let (code, verdict) = match read_verdict(&terms, &dossier, &answer) {
            Ok(judgment) => (0, judgment.verdict),
            Err(fault) => (fault.code(), Verdict::default()),
        };
        let call = Harness::readVerdictCall { terms: (&terms).into(), evidence, answer: answer.into() };
        let actual = chain.call(chain.contracts.harness, &call).await.expect("the harness never reverts");
        assert_eq!(
            (actual.errorCode, keccak256(actual.verdict.abi_encode())),
            (code, verdict.compute_digest()),
            "case {seed}"
        );
        verdict_codes.insert(code);
    }
    assert_eq!(dossier_codes.len(), DossierError::ALL.len() + 1, "every dossier fault is covered: {dossier_codes:?}");
    assert_eq!(verdict_codes.len(), VerdictError::ALL.len() + 1, "every verdict fault is covered: {verdict_codes:?}");
}

#[tokio::test]
async fn prompts_agree_byte_for_byte() {
    let chain = ChainFixture::start().await;
    let prompts = chain.contracts.prompts;
    let mut error_codes = BTreeSet::new();
    for (seed, mut rng) in generate_cases() {
        let (terms, budgets) = (inputs::generate_terms(&mut rng), inputs::pick_budgets(&mut rng));
        let [investigator, schema, judge] = [(); 3].map(|()| inputs::generate_text(&mut rng, 120, 0.1));

        let judge_bytes = rng.random_range(0..7_000);
        let early_at = rng.random_bool(0.3).then(|| rng.random_range(1..u32::MAX));
        let call = Prompts::getDossierLimitsCall {
            terms: (&terms).into(),
            judgeBytes: U256::from(judge_bytes),
            budgets: to_abi_budgets(&budgets),
            isEarly: false,
        };
        let (actual, expected) =
            (chain.call(prompts, &call).await.unwrap(), budgets.get_dossier_limits(&terms, judge_bytes));
        assert_eq!(DossierLimits { total: actual.total, entry: actual.entry }, expected, "limits of case {seed}");

        let limits = inputs::pick_dossier_limits(&mut rng);
        let researcher = rng.random_range(0..2);
        let call = Prompts::buildResearchPromptCall {
            researcher: U256::from(researcher),
            terms: (&terms).into(),
            investigator: investigator.clone().into_bytes().into(),
            schema: schema.clone().into_bytes().into(),
            limits: Prompts::DossierLimits { total: limits.total, entry: limits.entry },
        };
        let expected = build_research_prompt(&terms, &investigator, &schema, limits, researcher);
        assert_eq!(chain.call(prompts, &call).await, Ok(expected), "research prompt of case {seed}");

        let (evidence, MergedDossier { dossier, .. }) =
            generate_merged_dossier(&chain, &mut rng, &terms, limits, None).await;
        let seat = rng.random_range(0..5);
        let (malformed_count, last_error) = (rng.random_range(0..3), inputs::pick(&mut rng, VerdictError::ALL));
        let retry = (malformed_count > 0).then_some(Retry { malformed_count, last_error });
        let expected = build_judge_messages(&terms, &judge, &dossier, SeatRequest { seat, early_at, retry });
        serde_json::from_str::<[serde_json::Value; 2]>(&expected).expect("two messages");
        let call = Prompts::judgeMessagesCall {
            terms: (&terms).into(),
            judge: judge.into_bytes().into(),
            evidence,
            earlyAt: early_at.unwrap_or(0),
            request: Prompts::SeatRequest { seat, malformedCount: malformed_count, lastError: last_error.code() },
        };
        assert_eq!(chain.call(prompts, &call).await, Ok(expected), "messages of case {seed}");

        let mut terms = terms;
        (0..rng.random_range(0..3)).for_each(|_| inputs::corrupt_terms(&mut rng, &mut terms));
        let [investigator, schema, judge] = [5_000, 2_500, 5_200].map(|max| rng.random_range(0..max));
        let problem = check_terms(&terms, PartSizes { investigator, schema, judge }, &budgets).into_iter().next();
        let call = Prompts::checkTermsCall {
            terms: (&terms).into(),
            framework: Prompts::PartSizes { investigator, schema, judge },
            budgets: to_abi_budgets(&budgets),
        };
        assert_eq!(
            chain.call(prompts, &call).await.err(),
            problem.as_ref().map(encode_revert_data),
            "{seed}: {problem:?}"
        );
        if let Some(TermsValidationError::BadText { cause, .. }) = problem {
            error_codes.insert(get_text_error_code(cause));
        }
    }
    assert_eq!(error_codes.len(), 10, "every text error that a Rust string can have is covered: {error_codes:?}");
}

#[tokio::test]
async fn merges_agree_over_three_rounds() {
    let chain = ChainFixture::start().await;
    let mut carried_count = 0;
    for (_, mut rng) in generate_cases().take(150) {
        let (terms, limits) = (inputs::generate_terms(&mut rng), inputs::pick_dossier_limits(&mut rng));
        let mut previous = None;
        for _ in 0..3 {
            let (evidence, merged) = generate_merged_dossier(&chain, &mut rng, &terms, limits, previous).await;
            assert!(merged.dossier.measure_size() <= limits.total.into());
            carried_count += merged.origins.iter().filter(|origin| origin.was_cited).count();
            previous = Some((evidence, merged));
        }
    }
    assert!(carried_count > 100, "{carried_count}");
}

/// Merges two overlapping dossiers with a random part of the `previous` round's, and asserts that the chain agrees.
async fn generate_merged_dossier(
    chain: &ChainFixture,
    rng: &mut StdRng,
    terms: &Terms,
    limits: DossierLimits,
    previous: Option<(Bytes, MergedDossier)>,
) -> (Bytes, MergedDossier) {
    let (previous_evidence, previous) = previous.unwrap_or_default();
    let mut dossiers = [(); 2].map(|()| generate_accepted_dossier(rng, terms, limits).1);
    for index in 0..2 {
        let mut dossier = dossiers[index].clone();
        let known = [&previous.dossier.entries[..], &dossiers[1 - index].entries].concat();
        for entry in &mut dossier.entries {
            let dates =
                [None, None, Some("2027-01-05"), Some("2027-12-31T10:00Z"), Some("2027-00-10"), Some("unknown")];
            entry.date = inputs::pick(rng, &dates).map(str::to_owned);
            if rng.random_bool(0.3) {
                *entry = DossierEntry { id: entry.id.clone(), ..known[rng.random_range(0..known.len())].clone() };
            }
        }
        if rng.random_bool(0.2) {
            dossier.entries[0].id = NO_EVIDENCE_ID.to_owned();
        }
        if Dossier::check(terms, &serde_json::to_vec(&dossier).unwrap(), limits).is_ok() {
            dossiers[index] = dossier;
        }
    }

    let mut evidence = [previous_evidence, Bytes::new(), Bytes::new()];
    for (dossier, stored) in dossiers.iter_mut().zip(&mut evidence[1..]) {
        let text = serde_json::to_vec(dossier).unwrap();
        *dossier = Dossier::parse(&text).unwrap();
        let limits = Harness::DossierLimits { total: limits.total, entry: limits.entry };
        let call = Harness::checkDossierCall { terms: terms.into(), dossier: text.into(), limits };
        *stored = chain.call(chain.contracts.harness, &call).await.unwrap().evidence;
    }
    let cited_mask: u32 = rng.random();
    let carried = previous.list_carried_entries((0..32).filter(|index| cited_mask >> index & 1 == 1));
    let merged = merge_dossiers(&carried, dossiers.each_ref(), limits.total);
    let call = Harness::mergeDossiersCall {
        evidence,
        citedMask: U256::from(cited_mask),
        totalBytes: U256::from(limits.total),
    };
    let stored = chain.call(chain.contracts.harness, &call).await.unwrap();
    assert_eq!(keccak256(&stored), merged.compute_digest(), "{dossiers:?}");
    (stored, merged)
}

pub fn generate_accepted_dossier(rng: &mut StdRng, terms: &Terms, limits: DossierLimits) -> (Vec<u8>, Dossier) {
    loop {
        let text = inputs::generate_dossier(rng, terms, 0.0);
        if let Ok(dossier) = Dossier::check(terms, &text, limits) {
            return (text, dossier);
        }
    }
}

fn encode_revert_data(problem: &TermsValidationError) -> Vec<u8> {
    let to_u256 = U256::from::<usize>;
    match problem.clone() {
        TermsValidationError::BadText { field, index, cause: flaw } => {
            Prompts::BadText { field: field as u8, index: to_u256(index), cause: get_text_error_code(flaw) }
                .abi_encode()
        }
        TermsValidationError::BadCount { field, count, allowed } => {
            let (min, max) = allowed.into_inner();
            Prompts::BadCount { field: field as u8, count: to_u256(count), min: to_u256(min), max: to_u256(max) }
                .abi_encode()
        }
        TermsValidationError::OverBudget { excess_bytes } => {
            Prompts::OverBudget { excessBytes: to_u256(excess_bytes) }.abi_encode()
        }
    }
}

pub fn get_text_error_code(error: TextError) -> u8 {
    match error {
        TextError::Empty => 1,
        TextError::TooLong { .. } => 2,
        TextError::ControlCharacter => 4,
        TextError::SecretName => 5,
        TextError::Padded => 6,
        TextError::Repeated => 7,
        TextError::Misleading => 8,
        TextError::Separator => 9,
        TextError::NotSourcePrefix(_) => 10,
        TextError::InvisibleCharacter(_) => 11,
    }
}
