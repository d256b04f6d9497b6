"""Holds every reply that any test receives to openapi.yaml."""

import functools
import json
import re

import jsonschema
import yaml

from daemon import ROOT

SPEC = yaml.safe_load((ROOT / "openapi.yaml").read_text())


def follow(node):
    if "$ref" not in node:
        return node
    return functools.reduce(dict.get, node["$ref"].split("/")[1:], SPEC)


def closed(schema):
    """The spec lets replies grow, but a member that it does not mention is a gap in it."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    shut = {"additionalProperties": False} if "properties" in schema else {}
    return {**shut, **{key: closed(value) for key, value in schema.items()}}


COMPONENTS = {"schemas": closed(SPEC["components"]["schemas"])}


def sample(value, depth=0):
    """The first few of each list, since validating a large reply would take seconds."""
    if isinstance(value, list):
        return [sample(item, depth + 1) for item in value[:12 if depth < 4 else 3]]
    if isinstance(value, dict):
        return {key: sample(item, depth + 1) for key, item in value.items()
                if depth < 6 or key not in ("left", "right")}
    return value


def validate(value, schema):
    validator = jsonschema.Draft202012Validator({**closed(schema), "components": COMPONENTS})
    validator.validate(sample(value))


def operation(method, path):
    kind = "V2Error" if re.match("/v2(/|$)", path) else "Problem"
    unrouted = {"responses": {"default": {"$ref": f"#/components/responses/{kind}"}}}
    for pattern, methods in SPEC["paths"].items():
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", pattern) + "/?", path):
            return methods.get(method.lower(), unrouted)
    return unrouted


def check_reply(method, path, reply):
    if method in ("HEAD", "OPTIONS"):
        return
    responses = operation(method, path)["responses"]
    response = follow(responses["default" if reply.status >= 400 else str(reply.status)])
    if "content" not in response:
        assert not reply.body
        return
    media_type = reply.headers.get_content_type()
    schema = response["content"][media_type].get("schema")
    if schema and media_type.endswith("json"):
        for line in reply.body.splitlines() if media_type.endswith("ndjson") else [reply.body]:
            validate(json.loads(line), schema)
