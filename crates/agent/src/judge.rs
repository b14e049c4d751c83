//! Runs one inference on the messages that a contract built, without changing them.

use construe_protocol::judging::dossier::NO_EVIDENCE_ID;
use construe_protocol::judging::prompt::sections::{MissingSectionError, extract_lines, extract_section};
use construe_protocol::report::JobTrace;
use serde_json::{Value, json};

use crate::model::Model;
use crate::model::schema::{SchemaBuilder, build_object_schema, build_response_format};
use crate::{AgentError, TaskOutput};

const AGENT: &str = "judge";
const MAX_RATIONALE_CHARS: usize = 400;

/// Sends `messages`, a JSON array, and returns the model's answer without validating it.
pub async fn run(model: &Model<'_>, messages: &str) -> Result<TaskOutput, AgentError> {
    let (messages, prompt) = parse_messages(messages)?;
    messages.iter().for_each(|message| model.log.record(AGENT, "message", message));
    let fields = JudgePromptFields::parse(&prompt).ok();
    // A framework that names the no-evidence entry has its own rule for it, such as that silence means No.
    let has_no_evidence_rule = messages.iter().any(|message| {
        message["role"] == "system" && message["content"].as_str().is_some_and(|text| text.contains(NO_EVIDENCE_ID))
    });
    // A model could rule from memory and quote a notice, which the harness would accept.
    if let Some(fields) = fields.as_ref().filter(|fields| fields.has_only_notices() && !has_no_evidence_rule) {
        return fields.build_abstention("The dossier holds no evidence");
    }

    let mut request = json!({ "messages": messages, "reasoning_effort": "medium" });
    if let Some(fields) = fields.filter(|_| model.schemas().constrained) {
        request["response_format"] = build_response_format(&fields.build_schema(model.schemas()));
    }
    let reply = model.complete(AGENT, request).await?;
    if reply.text.trim().is_empty() {
        return Err(AgentError::EmptyAnswer);
    }
    let trace = JobTrace { model: Some(model.id.to_owned()), reasoning: reply.reasoning, ..JobTrace::default() };
    Ok(TaskOutput { answer: reply.text, trace })
}

/// Returns the unresolvable verdict on `messages`, without asking a model. `cause` starts its rationale.
pub fn abstain(messages: &str, cause: &str) -> Result<TaskOutput, AgentError> {
    JudgePromptFields::parse(&parse_messages(messages)?.1)?.build_abstention(cause)
}

/// Returns the elements of `messages`, a JSON array, and the content of the last one.
pub fn parse_messages(messages: &str) -> Result<(Vec<Value>, String), AgentError> {
    let messages: Vec<Value> = serde_json::from_str(messages).map_err(|_| AgentError::InvalidMessages)?;
    let prompt = messages.last().and_then(|message| message["content"].as_str()).map(str::to_owned);
    Ok((messages, prompt.ok_or(AgentError::InvalidMessages)?))
}

/// The parts of a market's judge prompt that determine the valid answers.
struct JudgePromptFields {
    unresolvable_index: usize,
    subjects: Vec<String>,
    citation_prefix: String,
    /// Each entry's id and text.
    entries: Vec<(String, String)>,
}

impl JudgePromptFields {
    fn parse(prompt: &str) -> Result<Self, MissingSectionError> {
        let parse_entry = |line: &String| {
            let mut fields = line.splitn(5, " | ");
            Some((fields.next()?.to_owned(), fields.nth(3)?.to_owned()))
        };
        Ok(Self {
            unresolvable_index: extract_lines(prompt, "outcomes")?.len() - 1,
            subjects: extract_lines(prompt, "subjects")?,
            citation_prefix: extract_section(prompt, "citation_prefix")?,
            entries: extract_lines(prompt, "dossier")?.iter().filter_map(parse_entry).collect(),
        })
    }

    fn has_only_notices(&self) -> bool {
        self.entries.iter().all(|(id, _)| id.starts_with(NO_EVIDENCE_ID))
    }

    /// The harness requires a citation, so the first entry is cited.
    fn build_abstention(&self, cause: &str) -> Result<TaskOutput, AgentError> {
        let (id, text) = self.entries.first().ok_or(MissingSectionError("dossier"))?;
        let reasoning = format!("{cause}, so no outcome can be supported. No model was asked.");
        let answer = json!({
            "outcome": self.unresolvable_index,
            "confidence_bps": 10_000,
            "driving_tier": 3,
            "subject_ref": self.subjects[0],
            "citations": [format!("{}{id}", self.citation_prefix)],
            "rationale": reasoning,
            "quote": if id.starts_with(NO_EVIDENCE_ID) { text.as_str() } else { "" },
        });
        Ok(TaskOutput { answer: answer.to_string(), trace: JobTrace { reasoning, ..JobTrace::default() } })
    }

    /// Has one alternative per entry, so that the quote always belongs to the citation.
    fn build_schema(&self, schemas: SchemaBuilder) -> Value {
        let build_alternative = |(id, text): &(String, String)| {
            build_object_schema([
                ("citations", schemas.array(schemas.one_of([format!("{}{id}", self.citation_prefix)]), 1, 1)),
                ("confidence_bps", schemas.integer(0, 10_000)),
                ("driving_tier", schemas.integer(1, 3)),
                ("outcome", schemas.integer(0, self.unresolvable_index)),
                ("quote", schemas.one_of([text])),
                ("rationale", schemas.string(MAX_RATIONALE_CHARS)),
                ("subject_ref", schemas.one_of(&self.subjects)),
            ])
        };
        json!({ "anyOf": self.entries.iter().map(build_alternative).collect::<Value>() })
    }
}
