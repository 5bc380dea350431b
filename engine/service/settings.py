"""What a server is started with, and the limits that it keeps."""

from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions

MOST_BYTES = 2**20
MOST_BATCH_BYTES = 16 * 2**20
MOST_EVENT_BYTES = 4 * 2**20
MOST_DEPTH = 20  # of a body's nesting
MOST_PROFILES = 10_000
MOST_ITEMS = 1_000  # recommended to one person
MOST_BATCH_ITEMS = 100_000  # recommended in one batch


@dataclass(frozen=True)
class ThreadSettings:
    """How many requests of each kind work at once.

    Each kind waits in a queue of its own, and together they stay below FastAPI's 40 threads, so that slow
    requests of one kind hold up no other.
    """

    ranking: int = 2  # all are short, and more threads would only contend for the interpreter
    batches: int = 1  # each may hold 16 MB of profiles and their results
    explanations: int = 8  # one may take seconds, and the short ones should pass it
    questions: int = 4
    visitors: int = 4
    store_reads: int = 8  # these two stay below the database's pool of 15 connections
    store_writes: int = 3  # they queue for one lock in the database anyway


THREADS = ThreadSettings()


@dataclass(frozen=True)
class BriefLimits:
    """A list within these takes a few milliseconds at most, and a thread would add to most by a third."""

    items: int = 50  # in the list
    most_bytes: int = 2**11  # of the body
    catalogue: int = 20_000  # items
    at_a_time: int = 4  # in one turn of the event loop, which accepts only one new connection in each


BRIEF = BriefLimits()


@dataclass(frozen=True)
class VisitorLimits:
    """Of the visitors' page. Each is several times what a person brings."""

    per_minute: int = 300  # requests from one address; a whole visit takes about 30
    most_bytes: int = 64 * 2**10  # of a body, and of the headers
    most_answers: int = 300
    longest_text: int = 300  # characters of one answer
    most_context: int = 50  # attributes
    most_suggestions: int = 30
    most_waiting: int = 200  # requests; more would wait for longer than a person does
    request_seconds: float = 10  # to send a whole request, which a poor mobile line does in 2
    reply_seconds: float = 60  # from then until the reply is written


VISITORS = VisitorLimits()


@dataclass(frozen=True)
class ServerSettings:
    source: str
    tables: "LoadOptions" = field(default_factory=dict)  # type: ignore[assignment]
    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    hosts: tuple[str, ...] = ()  # further names that the Host header may give
    origins: tuple[str, ...] = ()  # other sites whose pages may call
    store: str | None = field(default=None, repr=False)  # a path, or a URL that may hold a password
    variant: str | None = None  # the knowledge base that half of the people get
    keep_days: float | None = None
    public: bool = False  # anybody may use the visitors' page, and all else needs the token
    per_minute: int = VISITORS.per_minute

    @property
    def local(self) -> bool:
        """Whether only this machine can connect."""
        return is_loopback(self.host)


def as_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = as_address(host)
    return address.is_loopback if address else host.lower() == "localhost"
