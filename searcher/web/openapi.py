"""JSON endpoints whose parameters and answers are types, and their OpenAPI description."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, get_type_hints

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from searcher.web.parameters import parameters
from searcher.web.responses import Failure, json_response

_FAILURES = {
    "4XX": "A bad query or parameter (400), no token (401), no such page (404), too many (429)",
    "503": "The index cannot be read",
}


class Endpoint(Route):
    """`answer(request, asked)` is described by its annotations and its docstring."""

    def __init__(self, path: str, answer: Callable[[Request, Any], object]) -> None:
        types = get_type_hints(answer)
        self.asked, self.answered, self.summary = types["asked"], types["return"], answer.__doc__

        async def respond(request: Request) -> Response:
            return json_response(answer(request, parameters(request, self.asked)))

        super().__init__(path, respond, name=answer.__name__)


def describe(endpoints: Sequence[Endpoint], title: str) -> dict[str, Any]:
    (failure, *answers), schemas = msgspec.json.schema_components(
        [Failure, *(endpoint.answered for endpoint in endpoints)],
        ref_template="#/components/schemas/{name}",
    )
    failures = {status: _response(text, failure) for status, text in _FAILURES.items()}
    paths = {
        endpoint.path: {
            "get": {
                "operationId": endpoint.name,
                "summary": endpoint.summary,
                "parameters": _parameters(endpoint.asked),
                "responses": {"200": _response("The answer", answer), **failures},
            }
        }
        for endpoint, answer in zip(endpoints, answers, strict=True)
    }
    token = {"type": "http", "scheme": "bearer", "description": "Needed for a private index"}
    return {
        "openapi": "3.1.0",
        "info": {"title": title, "version": version("firkin")},
        "servers": [{"url": "."}],
        "paths": paths,
        "security": [{}, {"token": []}],
        "components": {"schemas": schemas, "securitySchemes": {"token": token}},
    }


def _response(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _parameters(kind: type) -> list[dict[str, Any]]:
    schema = msgspec.json.schema_components([kind])[1][kind.__name__]
    return [
        {
            "name": name,
            "in": "query",
            "required": name in schema["required"],
            "description": field.pop("description"),
            "schema": field,
        }
        for name, field in schema["properties"].items()
    ]
