//! JSON schemas for model output.

use serde::Serialize;
use serde_json::{Map, Value, json};

/// Builds schemas, with bounds and enumerations only if `constrained` is set.
///
/// Hosted models reject some of those keywords. Every reply is validated in code in either mode.
#[derive(Clone, Copy)]
pub struct SchemaBuilder {
    pub constrained: bool,
}

impl SchemaBuilder {
    pub fn string(self, max_chars: usize) -> Value {
        self.add_constraints(json!({ "type": "string" }), [("minLength", json!(1)), ("maxLength", json!(max_chars))])
    }

    pub fn one_of(self, choices: impl IntoIterator<Item = impl Serialize>) -> Value {
        let choices: Vec<_> = choices.into_iter().collect();
        self.add_constraints(json!({ "type": "string" }), (!choices.is_empty()).then(|| ("enum", json!(choices))))
    }

    pub fn array(self, item: Value, min_items: usize, max_items: usize) -> Value {
        let bounds = [("minItems", json!(min_items.min(max_items))), ("maxItems", json!(max_items))];
        self.add_constraints(json!({ "type": "array", "items": item }), bounds)
    }

    pub fn integer(self, min: usize, max: usize) -> Value {
        self.add_constraints(json!({ "type": "integer" }), [("minimum", json!(min)), ("maximum", json!(max))])
    }

    fn add_constraints(self, mut schema: Value, constraints: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
        for (keyword, value) in constraints.into_iter().filter(|_| self.constrained) {
            schema[keyword] = value;
        }
        schema
    }
}

/// Returns the schema of an object with exactly these `fields`.
pub fn build_object_schema<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let required = fields.each_ref().map(|(name, _)| *name).to_vec();
    let properties: Map<_, _> = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// Returns a `response_format` in the nested form, the only one that llama.cpp accepts.
pub fn build_response_format(schema: &Value) -> Value {
    json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": schema } })
}

/// Converts `value` to the types that `schema` declares, where the conversion is unambiguous.
///
/// Tool-call parsers of model servers often return numbers, arrays and objects as strings. Null members are removed.
pub fn coerce_to_schema(value: Value, schema: &Value) -> Value {
    match (schema["type"].as_str().unwrap_or_default(), value) {
        ("string", Value::Number(number)) => number.to_string().into(),
        ("string", Value::String(text)) => {
            let is_match = |choice: &&Value| choice.as_str().is_some_and(|choice| choice.eq_ignore_ascii_case(&text));
            let choices = schema["enum"].as_array().filter(|choices| !choices.contains(&json!(text)));
            choices.and_then(|choices| choices.iter().find(is_match)).cloned().unwrap_or(Value::String(text))
        }
        (kind @ ("integer" | "boolean" | "array" | "object"), Value::String(text)) => {
            let json = if kind == "boolean" { text.to_ascii_lowercase() } else { text.clone() };
            match serde_json::from_str(&json) {
                Ok(parsed) => coerce_to_schema(parsed, schema),
                Err(_) if kind == "array" && !text.trim().is_empty() && !text.starts_with('[') => json!([text]),
                Err(_) => Value::String(text),
            }
        }
        ("integer", Value::Number(number)) => match number.as_f64() {
            Some(float) if number.is_f64() && float.fract() == 0.0 => json!(float as i64),
            _ => Value::Number(number),
        },
        ("array", Value::Array(items)) => {
            items.into_iter().map(|item| coerce_to_schema(item, &schema["items"])).collect()
        }
        ("array", item @ Value::Object(_)) => json!([coerce_to_schema(item, &schema["items"])]),
        ("object", Value::Object(members)) => {
            let coerce_member = |(key, member): (String, Value)| {
                let member = coerce_to_schema(member, &schema["properties"][&key]);
                (!member.is_null()).then_some((key, member))
            };
            Value::Object(members.into_iter().filter_map(coerce_member).collect())
        }
        (_, value) => value,
    }
}
