"""A JSON Schema of the documents, for completion and checks in editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from ringwright.model.objects import API_VERSIONS
from ringwright.specs.base import Effect, Model
from ringwright.specs.documents import SPECS, Metadata


class _Generator(GenerateJsonSchema):
    """Describes what the reader takes, which is more than the models hold: `"3"`, an unquoted `1.10`, `null`."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return {**super().int_schema(schema), "type": ["integer", "string"], "pattern": "^[-+]?[0-9]+$"}

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["boolean", "string"], "pattern": "^([Tt]rue|TRUE|[Ff]alse|FALSE)$"}

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["string", "number", "boolean"]}

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().model_schema(schema)
        model: type[Model] = schema["cls"]
        for name, field in model.model_fields.items():
            entry = result["properties"][field.alias or name]
            notes = [f"It {mark.value}." for mark in field.metadata if isinstance(mark, Effect)]
            if description := " ".join(filter(None, [field.description, *notes])):
                entry["description"] = description
            if not field.is_required():
                _allow_null(entry)
        return result


def _allow_null(entry: JsonSchemaValue) -> None:
    if "$ref" in entry:
        entry["anyOf"] = [{"$ref": entry.pop("$ref")}, {"type": "null"}]
    if "enum" in entry:
        entry["enum"] = [*entry["enum"], None]
    if "type" in entry:
        entry["type"] = [*([entry["type"]] if isinstance(entry["type"], str) else entry["type"]), "null"]


def document_schema() -> dict[str, Any]:
    models: list[type[Model]] = [*SPECS.values(), Metadata]
    references, definitions = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_Generator
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A document for Ringwright",
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": {"type": "string", "examples": list(SPECS)}},
        "allOf": [
            {
                "if": {"required": ["kind"], "properties": {"kind": {"const": kind}}},
                "then": {
                    "required": ["metadata", "spec"],
                    "additionalProperties": False,
                    "properties": {
                        "apiVersion": {"const": API_VERSIONS[kind]},
                        "kind": True,
                        "metadata": references[Metadata, "validation"],
                        "spec": references[model, "validation"],
                        "status": {"type": ["object", "null"]},
                    },
                },
            }
            for kind, model in SPECS.items()
        ],
        **definitions,
    }
