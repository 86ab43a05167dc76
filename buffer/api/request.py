"""How an operation is declared. Every interface reads its parameters from that declaration."""

from __future__ import annotations

from buffer.caller import CONFIRMED, EVIDENCE, PERSON, UNKNOWN
from buffer.records import Place, Signature
from buffer.typed import Generic, TypedDict, TypeVar, dataclass_transform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, NotRequired, Self

    from buffer.cli.command import Option
    from buffer.records import Foreign

A = TypeVar("A", covariant=True)
# What a caller may do. LOCAL is the home's own socket; tokens get READ or WRITE.
READ, WRITE, LOCAL = 0, 1, 2
MOST_HITS = 100
REQUIRED = object()


class Field:
    """Text is stripped unless it is `verbatim`. A `checked_later` value is left to its handler."""

    def __init__(
        self,
        default: object,
        option: Option | None = None,
        *,
        between: tuple[int, int] | None = None,
        verbatim: bool = False,
        may_be_empty: bool = False,
        checked_later: bool = False,
    ) -> None:
        self.default = default
        self.option = option
        self.between = between
        self.verbatim = verbatim
        self.must_be_filled = default is REQUIRED and not may_be_empty
        self.checked_later = checked_later


def field(default: object, option: Option | None = None, **rules: Any) -> Any:
    """A parameter with more to say than its default, such as its option on the command line."""
    return Field(default, option, **rules)


def hits(default: int = 10) -> Any:
    return Field(default, between=(1, MOST_HITS))


@dataclass_transform(kw_only_default=True)
class Parameters:
    """Each annotation is one. Without a default it is required, and as text it may not be empty."""

    fields: ClassVar[dict[str, Field]] = {}

    def __init_subclass__(cls) -> None:
        inherited = (vars(base).get("fields", {}) for base in reversed(cls.__mro__))
        cls.fields = {name: each for fields in inherited for name, each in fields.items()}
        for name, annotation in cls.__annotations__.items():
            if not annotation.startswith("ClassVar"):
                given = vars(cls).get(name, REQUIRED)
                cls.fields[name] = given if isinstance(given, Field) else Field(given)
                setattr(cls, name, cls.fields[name].default)

    def __init__(self, /, **given: object) -> None:
        vars(self).update(given)

    @property
    def params(self) -> Foreign:
        """What was given, as it travels."""
        return {name: value for name, value in vars(self).items() if name != "caller"}

    def but(self, **changes: object) -> Self:
        twin = type(self)()
        vars(twin).update(vars(self), **changes)
        return twin


class Caller:
    """`person` is set by Engram's own command line, page and bot, never from a caller's field."""

    def __init__(self, name: str = "", *, person: bool = False, access: int = LOCAL) -> None:
        self.agent = PERSON if person else name[:100] or UNKNOWN
        self.person = person
        self.access = access

    @property
    def is_agent(self) -> bool:
        """As against a person, or a script that cannot be told from one of theirs."""
        return not self.person and self.agent != UNKNOWN

    @property
    def signature(self) -> Signature:
        """For the body of an event that this caller causes."""
        from buffer import policy

        return {
            "agent": policy.mask(self.agent)[0],
            "trust": CONFIRMED if self.person else EVIDENCE,
        }

    @property
    def erasers_signature(self) -> Signature:
        """For a purge or a redaction, which a script may make as if it were the person."""
        return self.signature | ({} if self.person or self.is_agent else {"scripted": True})


class Placed(Parameters):
    here: Place | None = None  # the project around the caller's working directory


class Request(Placed, Generic[A]):
    """Served at `POST /v1/<route>`, and answered with an `A`."""

    route: ClassVar[str]
    access: ClassVar[int] = LOCAL
    by_meaning: ClassVar[bool] = False  # whether it waits for the model
    keeps_others: ClassVar[bool] = False  # whether undeclared parameters go to its handler
    caller = Caller()  # the service sets it

    asker: str = ""  # the agent's name, since `agent` is a filter
    cwd: str = ""  # the caller's working directory, which tells its checkout and branch
    glance: bool = False  # a person's look in passing, which leaves no trace


class Pending(TypedDict):
    spool: int
    index: int
    embedding: int


class Remarks(TypedDict):
    """What the answer to a read says about its own completeness."""

    notices: NotRequired[list[str]]
    pending: NotRequired[Pending]
    model: NotRequired[str]  # its state, for a read by meaning


class Nothing(TypedDict):
    pass


class Outcome(TypedDict):
    """Of a change to one memory."""

    id: str
    status: str
    note: NotRequired[str]


class Naming(Parameters):
    """A memory, by `id` or as the `last` one that was written on purpose."""

    id: str = ""
    last: bool = False


class Ruling(Naming):
    """`seen`, from `history` or `review`, has the change refused if the memory has moved on."""

    seen: str = ""
