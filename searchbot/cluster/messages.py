"""What the coordinator and its workers say to each other, as versioned JSON."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from search.model import Lease, Outcome

# Raise it with any change to these messages, to the values of search.model in them, or to the keys in Redis.
VERSION = 2

T = TypeVar("T")


class MalformedError(ValueError):
    """The message says what is wrong, and quotes nothing."""


class VersionError(MalformedError):
    def __init__(self, version: int) -> None:
        super().__init__(f"it has protocol version {version}, and not {VERSION}")
        self.version = version


class Message(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", allow_inf_nan=False)

    version: int = VERSION

    def encode(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self)


class Plan(Message):
    """The run that the coordinator has started, with the digests of its crawl rules."""

    run: str
    name: str
    rules: dict[str, str]


class Report(Message):
    """A worker's heartbeat. Leases are named by their tokens."""

    id: Annotated[str, Field(pattern=r"^\w+$")]
    name: str
    beat: int = 0
    run: str = ""  # The run whose rules it has agreed to.
    sources: list[str] = []
    capacity: int = 0  # The most leases that it will hold.
    limits: dict[str, int] = {}  # The leases that keep a server busy, for those it has asked lately.
    holds: set[int] = set()
    stalled: set[int] = set()  # Those that have long been waiting for the worker itself, and not for a server.
    is_leaving: bool = False
    fetched: int = 0
    rate: float = 0.0


class Job(Message):
    type: Literal["job"] = "job"
    lease: Lease


class Recall(Message):
    """These leases are to be given back, unless their fetch has begun."""

    type: Literal["recall"] = "recall"
    tokens: list[int]


class Done(Message):
    type: Literal["outcome"] = "outcome"
    outcome: Outcome
    worker: str = ""

    @field_validator("outcome")
    @classmethod
    def _can_be_stored(cls, outcome: Outcome) -> Outcome:
        bands = outcome.fingerprint.bands if outcome.fingerprint else ()
        if any(not -(2**63) <= number < 2**63 for number in (outcome.status or 0, *bands)):
            raise ValueError("a number is too large")
        return outcome


class Returned(Message):
    type: Literal["return"] = "return"
    worker: str
    tokens: list[int]


class _Envelope(BaseModel):
    version: int


PLAN = TypeAdapter(Plan)
REPORT = TypeAdapter(Report)
JOB = TypeAdapter(Job)
TO_COORDINATOR: TypeAdapter[Done | Returned] = TypeAdapter(Annotated[Done | Returned, Field(discriminator="type")])


def decode(kind: TypeAdapter[T], data: bytes) -> T:
    try:
        if (version := _Envelope.model_validate_json(data).version) != VERSION:
            raise VersionError(version)
        return kind.validate_json(data, strict=True)
    except ValidationError as errors:
        first = errors.errors()[0]
        place = ".".join(map(str, first["loc"]))[:100]
        raise MalformedError(f"{first['type'].replace('_', ' ')}{place and f' at {place}'}") from None
