"""The OpenAPI document as a page for people. FastAPI's own page would load its scripts from another site."""

from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"

_LIMITS = {"minimum": "at least", "maximum": "at most", "maxItems": "at most", "maxProperties": "at most"}
_PAGES = Environment(loader=PackageLoader("steadyrec.serve", "."), autoescape=True, undefined=StrictUndefined)

Schema = dict[str, Any]


class Field(NamedTuple):
    name: str
    place: str
    kind: str
    description: str


def reference_page(document: Schema) -> str:
    routes = [
        {"method": method.upper(), "path": path, **_described(operation, document["components"]["schemas"])}
        for path, operations in sorted(document["paths"].items(), reverse=True)
        for method, operation in operations.items()
    ]
    return _PAGES.get_template("reference.html").render(info=document["info"], routes=routes)


def _described(operation: Schema, named: dict[str, Schema]) -> Schema:
    fields = [
        Field(each["name"], each["in"], _kind(each["schema"], named), each.get("description", ""))
        for each in operation.get("parameters", ())
    ]
    for name, schema in _named(_json_of(operation.get("requestBody", {})), named).get("properties", {}).items():
        fields.append(Field(name, "JSON body", _kind(schema, named), schema.get("description", "")))
    reply = _json_of(operation["responses"].get("200", {}))
    return {
        "description": operation["description"],
        "needs_key": bool(operation.get("security")),
        "fields": fields,
        "reply": _kind(reply, named) if reply else "",
    }


def _json_of(message: Schema) -> Schema:
    return dict(message.get("content", {}).get("application/json", {}).get("schema", {}))


def _named(schema: Schema, named: dict[str, Schema]) -> Schema:
    return named[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _kind(schema: Schema, named: dict[str, Schema]) -> str:
    """A schema in a few words."""
    schema = _named(schema, named)
    if "properties" in schema:
        return "{" + ", ".join(f"{name}: {_kind(part, named)}" for name, part in schema["properties"].items()) + "}"
    if "anyOf" in schema:
        kind = " or ".join(_kind(part, named) for part in schema["anyOf"] if part.get("type") != "null")
    else:
        kind = f"[{_kind(schema['items'], named)}]" if "items" in schema else schema["type"]
    remarks = [f"{words} {schema[key]:,.0f}" for key, words in _LIMITS.items() if key in schema]
    remarks += [] if schema.get("default") is None else [f"default {schema['default']}"]
    return f"{kind} ({', '.join(remarks)})" if remarks else kind
