//! The subset of JSON Schema that frameworks may use.

use construe_protocol::framework::{Schema, shipped};
use serde_json::{Value, json};

fn list_violations(schema: &Value, value: &Value) -> Vec<String> {
    Schema::parse(&schema.to_string()).unwrap().find_violations(value).iter().map(ToString::to_string).collect()
}

#[test]
fn each_keyword_accepts_valid_and_rejects_invalid_values() {
    let cases = [
        (json!({"type": "integer"}), json!(2.0), json!(2.5), "dossier must be of type integer"),
        (json!({"enum": [1, "a"]}), json!(1.0), json!("1"), "dossier must be one of [1,\"a\"]"),
        (json!({"const": null}), json!(null), json!(0), "dossier must be null"),
        (json!({"required": ["a"]}), json!({"a": null}), json!({}), "dossier.a is missing"),
        (
            json!({"properties": {"a": {}}, "additionalProperties": false}),
            json!({"a": 1}),
            json!({"b": 1}),
            "dossier.b is not allowed",
        ),
        (json!({"items": {"maximum": 2}}), json!([2, "9"]), json!([1, 3]), "dossier[1] has 3 where maximum is 2"),
        (json!({"minimum": -1}), json!(-1), json!(-1.5), "dossier has -1.5 where minimum is -1"),
        (json!({"minItems": 1}), json!([0]), json!([]), "dossier has 0 where minItems is 1"),
        (json!({"maxItems": 1}), json!([0]), json!([0, 0]), "dossier has 2 where maxItems is 1"),
        (json!({"minLength": 2}), json!("ab"), json!("é"), "dossier has 1 where minLength is 2"),
        (json!({"maxLength": 2}), json!("é🎲"), json!("abc"), "dossier has 3 where maxLength is 2"),
        (json!({"contains": {"const": 1}}), json!([2, 1]), json!([2]), "dossier has no item that matches \"contains\""),
    ];
    for (schema, valid, invalid, message) in cases {
        assert_eq!(list_violations(&schema, &valid), [""; 0], "{schema}");
        assert_eq!(list_violations(&schema, &invalid), [message]);
    }
}

#[test]
fn unsupported_schemas_are_rejected() {
    let schemas = [
        r#"{"pattern": "^a"}"#,
        r##"{"items": {"$ref": "#"}}"##,
        r#"{"properties": {"a": {"oneOf": []}}}"#,
        r#"{"items": []}"#,
        r#"{"additionalProperties": {"type": "string"}}"#,
        r#"{"type": "text"}"#,
        r#"{"maxItems": 1, "maxItems": 2}"#,
        "[]",
        &r#"{"items":"#.repeat(5_000),
    ];
    for schema in schemas {
        assert!(Schema::parse(schema).is_err(), "{schema}");
    }
}

#[test]
fn a_shipped_schema_constrains_the_dossier() {
    let framework = shipped::FOOTBALL_STATISTICS.to_framework();
    let dossier = |tier: u8| {
        let text = "Pedri played 2,871 minutes.";
        json!({"entries": [{"id": "e1", "subject": "Pedri", "tier": tier, "text": text, "source": "https://a.example"}]})
    };
    assert_eq!(framework.find_schema_violations(&dossier(1)), Ok(vec![]));
    assert_eq!(framework.find_schema_violations(&dossier(4)).unwrap()[0].path, "dossier.entries[0].tier");
}
