"""What requests may hold and what replies do, with the limits. The OpenAPI document is made from these."""

from datetime import datetime
from typing import Annotated, Literal, TypedDict

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    Strict,
    StrictBool,
    StrictFloat,
    StrictInt,
    StringConstraints,
)

MOST_BODY_BYTES = 2**20
# A reply repeats the user's id in every row.
MOST_ID_CHARACTERS = 2000

# JSON Schema takes 5.0 for an integer.
_WHOLE = BeforeValidator(lambda value: int(value) if isinstance(value, float) and value.is_integer() else value)

IdText = Annotated[str, StringConstraints(max_length=MOST_ID_CHARACTERS)]
Id = IdText | StrictInt
Length = Annotated[int, Field(ge=1, le=1000, description="How many items to list.")]
ReasonCount = Annotated[int, Field(ge=1, le=100, description="How many ratings to list.")]
Candidates = Annotated[list[Id], Field(max_length=100_000, fail_fast=True)]


class Asked(BaseModel):
    # A misspelt `exclude` must not pass unseen.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class ListQuery(Asked):
    n: Length = 10
    only: list[str] = []
    """Choose among these items: only=1,2,3, or repeated."""
    exclude: list[str] = []
    """Leave these items out."""


class RecommendationQuery(ListQuery):
    include_seen: bool = False
    """List the user's own items too."""


class ExplanationQuery(Asked):
    item: IdText
    """The item to explain."""
    n: ReasonCount = 5


class Person(Asked):
    user: Id | None = None
    """A user, whose ratings from training count. With neither user nor profile, the reply is the fallback."""
    profile: Annotated[dict[str, StrictFloat | IdText], Field(max_length=10_000)] | None = None
    """Item to rating, or for a model of events to a count or a kind of event.

    These join the user's own, if one is named, for this request only.
    """


class RecommendationBody(Person):
    n: Annotated[Length, Strict(), _WHOLE] = 10
    only: Candidates | None = None
    """Choose among these items."""
    exclude: Candidates | None = None
    """Leave these items out."""
    include_seen: StrictBool = False
    """List the user's own items too."""


class ExplanationBody(Person):
    item: Id
    """The item to explain."""
    n: Annotated[ReasonCount, Strict(), _WHOLE] = 5


class Pair(TypedDict):
    user: Id
    item: Id


class PredictionBody(Asked):
    pairs: Annotated[list[Pair], Field(max_length=10_000, fail_fast=True)]
    """Objects with a user and an item."""


class Recommendation(BaseModel):
    user: str | None
    rank: int
    item: str
    score: float
    predicted_rating: float | None
    fallback: bool


class Prediction(BaseModel):
    user: str
    item: str
    predicted_rating: float
    fallback: bool


class Reason(BaseModel):
    rank: int
    item: str
    rating: float | None
    contribution: float


class SimilarItem(BaseModel):
    rank: int
    item: str
    similarity: float
    fallback: bool


class Rows[Row](BaseModel):
    items: list[Row]
    fallback: bool = Field(description="Whether a user or an item was unknown, so that a fallback was used.")


class Health(BaseModel):
    """Without the API key, where one is set, only `status` is shown."""

    status: Literal["ok", "degraded"] = Field(description="Degraded: the file is refused, and an older model serves.")
    error: str | None = Field(None, description="What is wrong with the file.")
    model: str | None = None
    defence: str | None = None
    version: int | None = Field(None, description="1 at the start, and one more with each swap.")
    modified: datetime | None = Field(None, description="When the file being served was written.")
    users: int | None = None
    items: int | None = None
    workers: int | None = None


class Problem(BaseModel):
    detail: str
