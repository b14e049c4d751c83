use construe_agent::{AgentError, Agents, JobLog, Prompt, Task, TaskOutput};
use construe_protocol::judging::dossier::{Dossier, DossierEntry};
use construe_protocol::judging::prompt::build_initial_judge_messages;
use serde_json::{Value, json};

use crate::mock_server::*;
use crate::research::{FACT, PAGE, build_terms};

fn build_dossier() -> Dossier {
    let entry = DossierEntry {
        id: "e1".into(),
        subject: "Pedri".into(),
        tier: 1,
        text: FACT.into(),
        source: PAGE.into(),
        date: None,
    };
    Dossier { entries: vec![entry] }
}

pub async fn run_judge(agents: &Agents, dossier: &Dossier, seat: u64) -> Result<TaskOutput, AgentError> {
    let prompt = Prompt::Chat(build_initial_judge_messages(&build_terms(), "Weigh it.", dossier));
    agents.run(&Task { prompt, model: "named/model".into(), max_tokens: 900, seed: 7, seat }, &JobLog::default()).await
}

#[tokio::test]
async fn sends_the_contracts_messages_unchanged_and_returns_the_raw_answer() {
    let server = MockServer::start().await;
    server
        .set_responses(COMPLETIONS, [reply_message(json!({ "content": "```json\n{}\n```", "reasoning": "Thought." }))]);
    let output = run_judge(&server.create_agents(false), &build_dossier(), 0).await.unwrap();
    assert_eq!((output.answer.as_str(), output.trace.reasoning.as_str()), ("```json\n{}\n```", "Thought."));

    let request = &server.get_requests(COMPLETIONS)[0];
    let messages: Value =
        serde_json::from_str(&build_initial_judge_messages(&build_terms(), "Weigh it.", &build_dossier())).unwrap();
    let expected = json!({
        "model": "named/model", "messages": messages, "temperature": 0, "seed": 7, "max_tokens": 900,
        "reasoning_effort": "medium",
    });
    assert_eq!(request.body, expected);
    assert_eq!(request.headers["authorization"], "Bearer secret-key");
}

#[tokio::test]
async fn a_framework_with_a_rule_for_the_no_evidence_entry_gets_a_model() {
    let server = MockServer::start().await;
    server.set_responses(COMPLETIONS, [reply_text("{}")]);
    let mut dossier = build_dossier();
    dossier.entries[0].id = "no-evidence".into();
    let prompt =
        Prompt::Chat(build_initial_judge_messages(&build_terms(), "Rule No on the no-evidence entry.", &dossier));
    let task = Task { prompt, model: "named/model".into(), max_tokens: 900, seed: 7, seat: 0 };
    assert_eq!(server.create_agents(false).run(&task, &JobLog::default()).await.unwrap().answer, "{}");
}

#[tokio::test]
async fn assigns_models_to_seats_round_robin() {
    let server = MockServer::start().await;
    server.set_responses(COMPLETIONS, [reply_text("{}")]);
    let agents = Agents { models: ["a", "b", "c"].map(String::from).into(), ..server.create_agents(false) };
    for seat in 4..8 {
        run_judge(&agents, &build_dossier(), seat).await.unwrap();
    }
    let requested: Value =
        server.get_requests(COMPLETIONS).iter().map(|request| request.body["model"].clone()).collect();
    assert_eq!(requested, json!(["b", "c", "a", "b"]));
}

#[tokio::test]
async fn retries_each_form_of_transient_error() {
    let server = MockServer::start().await;
    let replies = [
        reply_json(
            200,
            json!({ "choices": [{ "message": { "content": "{" }, "error": { "code": 502, "message": "Cut" } }] }),
        ),
        reply_json(429, json!({ "error": { "code": 429, "message": "Rate limit exceeded" } })),
        reply_json(503, json!({ "error": { "code": 503, "message": "Loading model", "type": "unavailable_error" } })),
        reply_text("{}"),
    ];
    server.set_responses(COMPLETIONS, replies);
    assert_eq!(run_judge(&server.create_agents(false), &build_dossier(), 0).await.unwrap().answer, "{}");
    assert_eq!(server.get_requests(COMPLETIONS).len(), 4);
}

#[tokio::test]
async fn distinguishes_an_outage_from_a_rejection_and_omits_the_servers_message() {
    for (code, http, requests, is_outage) in
        [(500, 500, 6, true), (401, 401, 1, true), (402, 200, 1, true), (400, 400, 2, true), (413, 413, 1, false)]
    {
        let server = MockServer::start().await;
        server.set_responses(
            COMPLETIONS,
            [reply_json(http, json!({ "error": { "code": code, "message": "About secret-key of account 7" } }))],
        );
        let error = run_judge(&server.create_agents(false), &build_dossier(), 0).await.unwrap_err();
        assert_eq!((server.get_requests(COMPLETIONS).len(), error.is_outage()), (requests, is_outage), "{code}");
        assert_eq!(error.to_string(), format!("the model server answered with HTTP {code}"));
        assert!(error.to_detailed_string().ends_with("About [the key] of account 7"), "{code}");
    }
}

#[tokio::test]
async fn omits_reasoning_effort_for_a_model_that_cannot_reason() {
    let server = MockServer::start().await;
    server.set_responses(
        COMPLETIONS,
        [
            reply_json(400, json!({ "error": { "message": "does not support thinking" } })),
            reply_text("{}"),
            reply_text(" "),
        ],
    );
    run_judge(&server.create_agents(false), &build_dossier(), 0).await.unwrap();
    assert_eq!(server.get_requests(COMPLETIONS)[1].body.get("reasoning_effort"), None);
    assert!(matches!(run_judge(&server.create_agents(false), &build_dossier(), 0).await, Err(AgentError::EmptyAnswer)));
}

#[tokio::test]
async fn constrained_mode_fixes_the_format_but_not_the_outcome() {
    let server = MockServer::start().await;
    server.set_responses(COMPLETIONS, [reply_text("{}")]);
    run_judge(&server.create_agents(true), &build_dossier(), 0).await.unwrap();
    let request = &server.get_requests(COMPLETIONS)[0].body;
    let fields = &request["response_format"]["json_schema"]["schema"]["anyOf"][0]["properties"];
    assert_eq!(fields["outcome"], json!({ "type": "integer", "minimum": 0, "maximum": 2 }));
    assert_eq!(
        [&fields["quote"]["enum"], &fields["citations"]["items"]["enum"]],
        [&json!([FACT]), &json!(["dossier://e1"])]
    );
}
