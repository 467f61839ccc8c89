"""What each kind of table holds, and the names that people give its columns."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

_LONGEST_NAME = 200  # a cell that is tried as a name may hold a whole review


def plain(name: str) -> str:
    """A name without case, accents, punctuation, a unit in brackets, a type ("user.$oid") or a word said twice."""
    bare = re.sub(r"(?<=\w)\s*(\((?!id\)).*\)|\[.*\]|:(token|float)|\.\$\w+)\s*$", "", name[:_LONGEST_NAME].casefold())
    bare = re.sub(r"^author[._/](?!u?u?id$)[a-z]+id$", "author's id", bare)
    return re.sub(r"^(\D{3,})\1", r"\1", "".join(filter(str.isalnum, unicodedata.normalize("NFKD", bare))))


_PEOPLE = (
    "customer|cust|reviewer|rater|member|account|client|reader|visitor|viewer|voter|buyer|person|profile|player"
    "|student|critic|respondent|benutzer|nutzer|kunde|kunden|utilisateur|usuario|cliente|utente|gebruiker"
)
_THINGS = (
    "movie|film|product|prod|book|business|restaurant|hotel|song|track|game|app|anime|show|article|recipe|beer|wine"
    "|joke|listing|artikel|produkt|produit|producto|articulo|prodotto|produto"
)
# These are rated too, but as often they describe the item or the review: a song's artist, a reviewer's place.
_ATTRIBUTES = "album|artist|course|place|video"
_ANYTHING = f"{_THINGS}|{_ATTRIBUTES}|content"
_BOOKS = "(id)?book.*|isbn.*|title"


def _ids(nouns: str) -> str:
    return f"({nouns})(id|uuid|key|no|nr|number|code|idx|index)|id({nouns})"


# Best first. Two columns that fit the same pattern are an ambiguity, which the user is asked about.
_NAMES: Mapping[str, Sequence[str]] = {
    "user": [_ids("user"), "users?|uid", _ids(_PEOPLE), "username", _PEOPLE, f"({_PEOPLE})name", "login|email"],
    "item": [
        _ids("item"),
        "items?|iid",
        _ids(_ANYTHING),
        "(product)?asin|isbn|(lineitem|variant)?sku|stockcode",
        "parentasin|isbn1[03]|imdbid|tconst|gmapid",
        f"(item|{_THINGS})(handle|slug|ref)",
        _THINGS,
        f"(item|{_THINGS})(name|title)",
        f"(item|{_THINGS})(url|link)",
        f"title|({_ATTRIBUTES})(name|title)?",
    ],
    "rating": [
        "ratings?|(user|my|your)rating",  # beside a user's rating, a plain one may be the item's average
        f"stars?|overall|(star|overall|item|{_ANYTHING})rating|rating(value|score|stars)"
        "|reviewscore|bewertung|sterne|valoracion|calificacion|puntuacion|valutazione",
        "(user)?score",
        "rate|vote|grade|liked?|thumbs?(up)?|votedup|(is)?recommended|preference|nota|voto",
        "note|value",
    ],
    "time": [
        "(unix|rating|event)?timestamp(ms|utc)?|unix(review)?time|epoch|ts",
        "datetime|(rated|reviewed)(at|on)?|(rating|review|event)(date)?time",
        "(rating|review)?date|daterated|datum|fecha|zeitstempel",
        "(created|submitted|posted)(at|on|date|time|utc)?|(date|time|timestamp)(created|added)",
        "time|zeit|at",
        "(last)?(updated|modified)(at|on)?|day|when",
    ],
    # "verified" is not among them: taken unasked, it would silence every rating without a purchase.
    "trust": ["trust"],
    "title": [
        "title",
        f"(item|{_ANYTHING})(title|name)|titel|titre|titulo",
        "name",
        f"label|{_ANYTHING}",
        "description",
    ],
    "fake": ["(is)?fake", "(is)?(spam|spammer|fraud|shill|attacker|bot|filtered)", "label|verdict"],
    "weight": ["weights?", "trust"],
    "event": [
        "(event|action|interaction|behaviou?r|activity|feedback)(type|name|kind)|events?|ereignis|evento",
        "action|interaction|behaviou?r|activity|verb|aktion|accion",
        "(transaction|order|financial)(type|status)",
        "type|kind",
        "status",
    ],
    "count": [
        "counts?|(event|play|listen|view|click|purchase|visit)counts?",
        "(line|order|item|lineitem)?(quantity|qty)(ordered|sold)?|menge|anzahl|quantite|cantidad|quantita|quantidade",
        "(n|num|total)?(plays|listens|views|clicks|purchases|visits|events|units)|freq(uency)?|cnt|n",
        "(is)?(click(ed)?|viewed|watched|purchased|bought|converted)|label",  # 0 where an item was only shown
    ],
    "against": ["against", "(is)?(returned|refunded|cancell?ed|disliked)"],
    "event_weight": ["eventweight"],
}

# An author is the reviewer, unless books are rated. "authorsid" is what `plain` makes of "author.forumid".
_AUTHORS = [_ids("author"), "authorsid", "author", "authorname"]

ID_ROLES = ("user", "item")


@dataclass(frozen=True)
class Layout:
    """One kind of table. Without a header its columns are `needed`, in that order."""

    content: str
    needed: tuple[str, ...]
    optional: tuple[str, ...] = ()
    ignores_unnamed: bool = True  # whether further columns without a name leave the order beyond doubt
    file_names: str = ""  # how its file is called in an archive or a folder
    own_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # in place of a role's usual ones
    usual: tuple[str, ...] = ()  # the optional roles that follow the needed ones where there is no header

    @property
    def leading(self) -> tuple[str, ...]:
        """The roles by which a header is known, and which come first without one."""
        return self.needed + self.usual

    @property
    def cells(self) -> str:
        """The role of the values in a users x items table or matrix."""
        return "count" if "count" in self.optional else "rating"

    @property
    def roles(self) -> tuple[str, ...]:
        return self.needed + self.optional

    def candidates(self, role: str, names: Sequence[str]) -> list[int]:
        """The columns whose plain names fit a role best."""
        usual = (each for name in _NAMES[role] for each in (name, f"reviews?(?!title)({name})"))  # "reviews.username"
        fitting = _fitting(self.own_names.get(role, usual), names)
        if role == "user" and not fitting:
            of_books = any(re.fullmatch(_BOOKS, names[at]) for at in self.candidates("item", names))
            return [] if of_books else _fitting(_AUTHORS, names)
        return fitting


def _fitting(patterns: Iterable[str], names: Sequence[str]) -> list[int]:
    for pattern in patterns:
        if fitting := [at for at, name in enumerate(names) if re.fullmatch(pattern, name)]:
            return fitting
    return []


def user_likeness(ids: pl.Series) -> int:
    """Above 0 where most ids are spelled like people's, and below where like things'. The farther, the surer."""
    people, things = rf"(?i)@.+\.|^(u|user|{_PEOPLE})[\W_]?\d", rf"(?i)^(i|p|item|sku|{_THINGS})[\W_]?\d"
    for pattern, lean in ((people, 2), (things, -2)):
        if ids.str.contains(pattern).sum() > 0.9 * len(ids):
            return lean
    lengths = ids.str.len_bytes().unique()
    return -int(len(lengths) == 1 and 10 <= lengths[0] <= 14 and ids.str.contains(r"^[0-9A-Z\-]+$").all())  # a code


RATINGS = Layout("ratings", ("user", "item", "rating"), ("time", "trust"), file_names=r"u\.data|ratings?\..*")
_LOGGED_ITEMS = [*_NAMES["item"], _ids("page|post|venue|poi|location|news|doc|document|job"), "page(path|url)?|url"]
EVENTS = Layout(
    "events",
    ("user", "item"),
    ("time", "event", "count", "rating", "trust", "against", "event_weight"),
    file_names=r"(events?|interactions?|clicks|purchases|transactions)\..*",
    own_names={
        "user": [*_NAMES["user"], _ids("userpseudo|anonymous|distinct|fullvisitor|cookie|device"), "session(id)?"],
        "item": _LOGGED_ITEMS,
        "time": [*_NAMES["time"], "(invoice|order|purchase|transaction|event)(date)?(time)?(?<=date|time)"],
        "rating": [*_NAMES["rating"][:2], "liked|thumbs?(up)?"],  # in a log, a score or a value is seldom a rating
    },
)
_ITEM_OR_ID = {"item": [*_NAMES["item"], "id"]}
_ITEM_FILES = r"u\.item|(movies|items|titles|products|catalog(ue)?)\..*"
TITLES = Layout("titles", ("item", "title"), file_names=_ITEM_FILES, own_names=_ITEM_OR_ID)
# In a catalogue a plain id is the item's, and comes before an artist's or a link.
_IN_CATALOGUE = [*_NAMES["item"][:2], _ids(_THINGS), *_NAMES["item"][3:5], "id", *_LOGGED_ITEMS, "handle|slug"]
ITEMS = Layout(
    "items", ("item",), ("title",), file_names=_ITEM_FILES, own_names={"item": _IN_CATALOGUE}, usual=("title",)
)
PAIRS = Layout("pairs", ("user", "item"), file_names=r"pairs\..*")
PROFILE = Layout("ratings", ("item", "rating"), ("user",), ignores_unnamed=False, own_names=_ITEM_OR_ID)
PROFILE_OF_EVENTS = Layout(
    "events",
    ("item",),
    ("user", "event", "count", "rating", "against"),
    ignores_unnamed=False,
    own_names={**EVENTS.own_names, "item": [*_LOGGED_ITEMS, "id"]},
    usual=("count",),
)
LABELS = Layout(
    "labels",
    ("user", "fake"),
    ("item", "time"),
    ignores_unnamed=False,
    file_names=r"labels\..*",
    # An item or a time narrows a verdict, so a ticket's title or an account's created_at must not be taken for one.
    own_names={
        "user": [*_NAMES["user"], *_AUTHORS, "id"],
        "item": _NAMES["item"][:-1],
        "time": ["(cleared|valid)?(until|upto|through)", "time|timestamp|datetime|date"],
    },
)
WEIGHTS = Layout("weights", ("user", "item", "weight"), ignores_unnamed=False, file_names=r"weights\..*")
