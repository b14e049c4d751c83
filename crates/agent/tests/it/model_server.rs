//! The differences between OpenAI-compatible servers.

use construe_agent::{AgentError, Agents, JobLog, ModelError, Prompt, SetupError, Task, TaskOutput};
use serde_json::{Value, json};

use crate::mock_server::*;

const LISTED_MODEL: &str = "deepseek-ai/DeepSeek-V4-Flash-0731";

async fn run_chat(agents: &Agents, prompt: &str) -> Result<TaskOutput, AgentError> {
    let prompt = Prompt::Chat(json!([{ "role": "user", "content": prompt }]).to_string());
    let task = Task { prompt, model: LISTED_MODEL.into(), max_tokens: 900, seed: 7, seat: 0 };
    agents.run(&task, &JobLog::default()).await
}

async fn start_server(responses: impl IntoIterator<Item = MockResponse>) -> MockServer {
    let server = MockServer::start().await;
    server.set_responses(COMPLETIONS, responses);
    server
}

fn get_last_body(server: &MockServer) -> Value {
    server.get_requests(COMPLETIONS).pop().unwrap().body
}

#[tokio::test]
async fn separates_text_parts_from_reasoning_parts() {
    let thinking = json!({ "type": "thinking", "thinking": [{ "type": "text", "text": "Thought." }] });
    let content = json!([thinking, { "type": "text", "text": "{" }, { "type": "text", "text": "}" }]);
    let server = start_server([reply_message(json!({ "content": content }))]).await;
    let output = run_chat(&server.create_agents(false), "Rule.").await.unwrap();
    assert_eq!((output.answer.as_str(), output.trace.reasoning.as_str()), ("{}", "Thought."));
}

#[tokio::test]
async fn fails_on_a_truncated_or_filtered_reply_even_if_it_holds_json() {
    for (finish_reason, expected) in [
        ("length", ModelError::TruncatedReply(900)),
        ("MAX_TOKENS", ModelError::TruncatedReply(900)),
        ("content_filter", ModelError::Refused),
    ] {
        let server = start_server([reply_with_finish_reason(finish_reason, "A draft: {}")]).await;
        let error = run_chat(&server.create_agents(false), "Rule.").await.unwrap_err();
        assert!(matches!(&error, AgentError::Model(error) if *error == expected), "{error}");
    }
}

#[tokio::test]
async fn finds_the_message_in_each_form_of_error() {
    for (status, body) in [
        (401, json!([{ "error": { "code": 401, "message": "Bad key" } }])),
        (200, json!([{ "error": { "code": "401", "message": "Bad key" } }])),
        (401, json!({ "error": "Bad key" })),
        (401, json!({ "object": "error", "message": "Bad key" })),
        (401, json!({ "detail": "Bad key" })),
        (401, json!({ "errors": [{ "message": "Bad key" }] })),
        (401, json!({ "error": { "message": "Provider returned error", "metadata": { "raw": "Bad key" } } })),
    ] {
        let server = start_server([reply_json(status, body)]).await;
        let message = run_chat(&server.create_agents(false), "Rule.").await.unwrap_err().to_detailed_string();
        assert!(message.contains("HTTP 401") && message.ends_with("Bad key"), "{message}");
    }
}

#[tokio::test]
async fn omits_the_parameters_that_a_server_rejects_and_remembers_them() {
    let reject = |message: &str| reply_json(400, json!([{ "error": { "message": message } }]));
    let server = start_server([
        reject("Unknown name \"seed\": Cannot find field."),
        reject("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        reject("'temperature' does not support 0 with this model."),
        reply_text("{}"),
    ])
    .await;
    let agents = server.create_agents(false);
    for expected_request_count in [4, 5] {
        run_chat(&agents, "Rule.").await.unwrap();
        assert_eq!(server.get_requests(COMPLETIONS).len(), expected_request_count);
        let body = get_last_body(&server);
        let names: Vec<_> = body.as_object().unwrap().keys().collect();
        assert_eq!(names, ["max_completion_tokens", "messages", "model", "reasoning_effort"]);
    }
}

#[tokio::test]
async fn maps_a_listed_model_to_openrouters_id_and_requires_its_parameters() {
    let server = start_server([reply_text("{}")]).await;
    let build_entry = |id: &str| {
        let parameters = ["max_tokens", "seed", "temperature"];
        json!({ "id": id, "canonical_slug": id, "hugging_face_id": LISTED_MODEL, "supported_parameters": parameters })
    };
    let expected_id = "deepseek/deepseek-v4-flash-0731";
    let entries = [&format!("{expected_id}:free"), "other/tuned", expected_id].map(build_entry);
    server.set_responses("/v1/models", [reply_json(200, json!({ "data": entries }))]);
    let agents = server.create_agents(false);
    agents.check_models(&[LISTED_MODEL.into()]).await.unwrap();
    assert_eq!(run_chat(&agents, "Rule.").await.unwrap().trace.model.unwrap(), expected_id);

    let expected = json!({
        "model": expected_id, "messages": [{ "role": "user", "content": "Rule." }], "temperature": 0, "seed": 7,
        "max_tokens": 900, "provider": { "require_parameters": true },
    });
    assert_eq!(get_last_body(&server), expected);
    assert_eq!([COMPLETIONS, "/v1/models"].map(|path| server.get_requests(path).len()), [1, 1]);
}

#[tokio::test]
async fn the_startup_check_rejects_a_model_that_is_neither_listed_nor_accepted() {
    let server = start_server([reply_text("Hi"), reply_json(404, json!({ "error": "No such model" }))]).await;
    server.set_responses("/v1/models", [reply_json(200, json!({ "data": [{ "id": "qwen3:8b" }] }))]);
    let (mut agents, listed_models) = (server.create_agents(false), [LISTED_MODEL.to_owned()]);
    agents.check_models(&listed_models).await.unwrap();
    let error = agents.check_models(&listed_models).await.unwrap_err();
    assert!(matches!(&error, SetupError::UnknownModel { listed_ids, .. } if listed_ids == &["qwen3:8b"]), "{error}");

    agents.model_client = agents.model_client.with_aliases([(LISTED_MODEL.into(), "qwen3:8b".into())]);
    agents.check_models(&listed_models).await.unwrap();
}

#[tokio::test]
async fn the_catalog_is_fetched_again_until_it_has_the_model() {
    let server = start_server([reply_text("{}")]).await;
    let reply_catalog = |id: &str| reply_json(200, json!({ "data": [{ "id": id }] }));
    let billing_error = reply_json(403, json!({ "error": "Key limit exceeded" }));
    let expected_id = "deepseek/deepseek-v4-flash-0731";
    server.set_responses("/v1/models", [billing_error, reply_catalog("old-model"), reply_catalog(expected_id)]);
    let agents = server.create_agents(false);
    for expected in [LISTED_MODEL, LISTED_MODEL, expected_id, expected_id] {
        assert_eq!(run_chat(&agents, "Rule.").await.unwrap().trace.model.unwrap(), expected);
    }
    assert_eq!(server.get_requests("/v1/models").len(), 3);
}

#[tokio::test]
async fn fails_a_job_whose_prompt_the_server_truncated() {
    let prompt = "word ".repeat(4_000);
    for (fingerprint, token_counts, is_truncated) in [
        ("fp_ollama", [3_900, 3_900], true),
        ("proxy", [4_096, 4_096], true),
        ("proxy", [700, 700], true),
        ("fp_ollama", [4_010, 4_042], false),
        ("proxy", [4_096, 4_128], false),
        // A constant is not a count.
        ("proxy", [10, 10], false),
    ] {
        let build_reply = |count: u64| {
            let (choices, usage) = (json!([{ "message": { "content": "{}" } }]), json!({ "prompt_tokens": count }));
            reply_json(200, json!({ "choices": choices, "usage": usage, "system_fingerprint": fingerprint }))
        };
        let server = start_server(token_counts.map(build_reply)).await;
        let error = run_chat(&server.create_agents(false), &prompt).await.err().map(|error| error.to_string());
        let expected = is_truncated.then(|| ModelError::TruncatedPrompt(token_counts[0]).to_string());
        assert_eq!(error, expected, "{fingerprint} {token_counts:?}");
    }
}
