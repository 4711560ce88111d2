"""Answer recommendations over HTTP."""

import json
import logging
import socket
from importlib.metadata import version
from typing import Annotated, Any

from basketry.errors import BasketryError, missing_extra
from basketry.recommend.recommender import Recommender

try:
    import uvicorn
    from fastapi import FastAPI, Request, Response
    from fastapi.exceptions import RequestValidationError
    from pydantic import BaseModel, ConfigDict, Field
    from starlette.middleware.body_limit import RequestBodyLimitMiddleware
except ImportError:
    raise missing_extra("serve", "Serving a model") from None

MAX_BODY_BYTES = 1_000_000
MAX_ITEMS = 10_000
MAX_K = 100
MAX_REASONS = 10
_PROBLEMS_NAMED = 5

Items = Annotated[list[str | int], Field(max_length=MAX_ITEMS, fail_fast=True)]


class Question(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    items: Items = Field(description="The basket: item names or ids. It may be empty.")
    k: int = Field(default=10, ge=1, le=MAX_K, description="The number of items to recommend.")
    allow: Items | None = Field(default=None, description="Recommend only from these items.")
    deny: Items | None = Field(default=None, description="Never recommend these items.")
    reasons: int = Field(
        default=3, ge=0, le=MAX_REASONS, description="The most rules to give per item."
    )


class Rule(BaseModel):
    antecedent: list[Any]
    consequent: list[Any]
    count: int
    support: float
    confidence: float
    lift: float
    weight: float = Field(description="What the rule contributes to the score.")


class Recommendation(BaseModel):
    item: Any
    score: float
    popular: bool = Field(description="True if popularity alone put the item here.")
    because: list[Rule]


class Answer(BaseModel):
    recommendations: list[Recommendation]
    unknown: list[str | int] = Field(description="Items of the request that were skipped.")


class Refusal(BaseModel):
    detail: str


def create_app(model: Recommender) -> FastAPI:
    """An ASGI application that answers from `model`."""
    app = FastAPI(title="basketry", version=version("basketry"), redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    refusals: dict[int | str, dict[str, Any]] = {
        413: {"description": f"The body is over {MAX_BODY_BYTES:,} bytes."},
        422: {"description": "The request is not valid.", "model": Refusal},
    }
    _answer(model, Question(items=[]))  # loads the kernels, so that no request waits for them

    # An answer takes less time than a hand-over to a worker thread would, hence `async`.
    @app.post("/recommend", response_model=Answer, responses=refusals)
    async def recommend(question: Question) -> Response:
        """The best items for a basket, best first, each with the rules behind it."""
        return _json(_answer(model, question))

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is ready."""
        return {"status": "ok", "model": model.describe()}

    @app.exception_handler(RequestValidationError)
    async def refuse(_: Request, error: RequestValidationError) -> Response:
        # FastAPI's own answer repeats the input, and fails on input that JSON cannot hold.
        problems = error.errors()[:_PROBLEMS_NAMED]
        detail = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in problems)
        if any(isinstance(each.get("input"), bytes) for each in problems):
            detail = "Send the body as JSON, with the header Content-Type: application/json."
        return _json({"detail": detail}, 422)

    return app


def _answer(model: Recommender, question: Question) -> dict[str, Any]:
    find = model.vocabulary.find
    unknown: list[str | int] = []

    def known(items: list[str | int] | None) -> list[str | int] | None:
        unknown.extend(item for item in items or () if find(item) is None)
        return items and [item for item in dict.fromkeys(items) if find(item) is not None]

    basket, allow, deny = known(question.items), known(question.allow), known(question.deny)
    found = model.recommend(basket, question.k, allow=allow, deny=deny, reasons=question.reasons)
    return {
        "recommendations": [{**each, "because": list(map(vars, each.because))} for each in found],
        "unknown": list(dict.fromkeys(unknown)),
    }


def _json(content: dict[str, Any], status: int = 200) -> Response:
    return Response(json.dumps(content, default=str), status, media_type="application/json")


def serve(model: Recommender, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Answer requests until interrupted. Port 0 stands for any free port."""
    app = create_app(model)
    ipv6 = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ipv6 else socket.AF_INET
        )
    except (OSError, OverflowError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BasketryError(
            f"Cannot listen on {host}, port {port}: {reason}. Give another `port=` or `host=`."
        ) from None
    with listener:
        # Connections inherit this. Without it, each answer waits for a delayed acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://{f'[{host}]' if ipv6 else host}:{listener.getsockname()[1]}"
        logging.getLogger("basketry").info(f"Serving on {address} (documentation at /docs).")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
