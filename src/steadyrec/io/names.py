"""What each kind of table holds, and the names that people give its columns."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

_LONGEST_NAME = 200  # a cell that is tried as a name may hold a whole review


def plain(name: str) -> str:
    """A name without case, accents, punctuation, a unit in brackets or a type ("user_id:token", "user.$oid")."""
    bare = re.sub(r"(?<=\w)\s*(\((?!id\)).*\)|\[.*\]|:(token|float)|\.\$\w+)\s*$", "", name[:_LONGEST_NAME].casefold())
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", bare)))


_PEOPLE = (
    "customer|cust|reviewer|rater|member|account|author|client|reader|visitor|viewer|voter|buyer|person|profile|player"
    "|student|critic|respondent|benutzer|nutzer|kunde|kunden|utilisateur|usuario|cliente|utente|gebruiker"
)
_THINGS = (
    "movie|film|product|prod|book|business|restaurant|hotel|place|song|track|album|artist|game|app|anime|show|video"
    "|article|recipe|beer|wine|joke|course|listing|content|artikel|produkt|produit|producto|articulo|prodotto|produto"
)


def _ids(nouns: str) -> str:
    return f"({nouns})(id|uuid|key|no|nr|number|code|idx|index)|id({nouns})"


# Best first. Two columns that fit the same pattern are an ambiguity, which the user is asked about.
_NAMES: Mapping[str, Sequence[str]] = {
    "user": [_ids("user"), "users?|uid", _ids(_PEOPLE), _PEOPLE, f"(user|{_PEOPLE})name", "login|email"],
    "item": [
        _ids("item"),
        "items?|iid",
        _ids(_THINGS),
        "(product)?asin|isbn|sku",
        "parentasin|isbn1[03]|imdbid|tconst|gmapid",
        _THINGS,
        f"(item|{_THINGS})(name|title)",
        "title",
    ],
    "rating": [
        "ratings?",
        f"stars?|overall|(star|user|review|overall|my|your|item|{_THINGS})rating|rating(value|score|stars)"
        "|review(score|stars|overall)|bewertung|sterne|valoracion|calificacion|puntuacion|valutazione",
        "(user)?score",
        "rate|vote|grade|liked?|thumbs?(up)?|votedup|(is)?recommended|preference|nota|voto",
        "note|value",
    ],
    "time": [
        "(unix|rating|review|event)?timestamp(ms|utc)?|unix(review)?time|epoch|ts",
        "datetime|(rated|reviewed)(at|on)?|(rating|review|event)(date)?time",
        "(rating|review)?date|daterated|datum|fecha|zeitstempel",
        "(created|submitted|posted)(at|on|date|time|utc)?|date(created|added)|timecreated",
        "time|zeit",
        "(last)?(updated|modified)(at|on)?|day|when",
    ],
    # "verified" is not among them: taken unasked, it would silence every rating without a purchase.
    "trust": ["trust"],
    "title": ["title", f"(item|{_THINGS})(title|name)|titel|titre|titulo", "name", f"label|{_THINGS}"],
    "fake": ["(is)?fake", "(is)?(spam|spammer|fraud|shill|attacker|bot|filtered)", "label|verdict"],
    "weight": ["weights?", "trust"],
}

ID_ROLES = ("user", "item")


@dataclass(frozen=True)
class Layout:
    """One kind of table. Without a header its columns are `needed`, then `unnamed`, in that order."""

    content: str
    needed: tuple[str, ...]
    optional: tuple[str, ...] = ()
    unnamed: tuple[str, ...] = ()
    ignores_unnamed: bool = True  # whether further columns without a name leave the order beyond doubt
    file_names: str = ""  # how its file is called in an archive or a folder
    other_names: Mapping[str, str] = field(default_factory=dict)

    @property
    def roles(self) -> tuple[str, ...]:
        return self.needed + self.optional

    def candidates(self, role: str, names: Sequence[str]) -> list[int]:
        """The columns whose plain names fit a role best."""
        for pattern in (*_NAMES[role], self.other_names.get(role)):
            if pattern and (fitting := [at for at, name in enumerate(names) if re.fullmatch(pattern, name)]):
                return fitting
        return []


RATINGS = Layout(
    "ratings", ("user", "item", "rating"), ("time", "trust"), ("time",), file_names=r"u\.data|ratings?\..*"
)
TITLES = Layout(
    "titles", ("item", "title"), file_names=r"u\.item|(movies|items|titles|products)\..*", other_names={"item": "id"}
)
PAIRS = Layout("pairs", ("user", "item"), file_names=r"pairs\..*")
PROFILE = Layout("ratings", ("item", "rating"), ("user",), ignores_unnamed=False, other_names={"item": "id"})
LABELS = Layout(
    "labels",
    ("user", "fake"),
    ("item", "time"),
    ignores_unnamed=False,
    file_names=r"labels\..*",
    other_names={"user": "id"},
)
WEIGHTS = Layout("weights", ("user", "item", "weight"), ignores_unnamed=False, file_names=r"weights\..*")
