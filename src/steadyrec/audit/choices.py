"""From the names, tables and objects that users give to the models and attacks of an audit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from steadyrec.audit.adaptive import Adaptive, Attacker
from steadyrec.audit.external import PythonModel, checked_model, is_factory
from steadyrec.audit.models import AuditedModel, OwnModel
from steadyrec.audit.program import Program, command_version, parse_command
from steadyrec.audit.settings import AuditSettings
from steadyrec.data import Ratings
from steadyrec.defences.base import Defence
from steadyrec.errors import SettingsError
from steadyrec.models.base import Recommender
from steadyrec.parallel.fingerprints import fingerprint
from steadyrec.parallel.jobs import reason
from steadyrec.recommend.fitting import check_takes
from steadyrec.registry import DEFENCES, MODELS, Choice, imported, name_and_options
from steadyrec.simulation import find_attack

DEFAULT_MODELS = ("hardened", "bayes-mf", "item-knn")
_DEFAULT_EVENT_MODELS = ("hardened", "bayes-mf")

_DRIP, _SOFT = {"pace": "drip"}, {"pace": "drip", "target_shift": 1.0}
# Crude ones that work on undefended models, and disguised ones that get past defences.
_USUAL_ATTACKS: tuple[Mapping[str, Any], ...] = (
    *({"name": name} for name in ("average", "bandwagon", "love-hate", "exposure", "segment")),
    *({"name": name, **_DRIP} for name in ("mimic", "copy", "power-user")),
    {"name": "blend", "lift": 1.2, "spread": 1.0, "user_shift": 0.4},
    {"name": "copy", **_SOFT},
    {"name": "tailored", "originals": "audience", "lift": 2.0, "spread": 1.0},
    {"name": "tailored", "originals": "audience", "lift": 1.25, "spread": 1.0, "noise": 0.5},
    *({"name": name} for name in ("framing", "community", "change")),
)
_FURTHER_ATTACKS: tuple[Mapping[str, Any], ...] = (
    *({"name": name} for name in ("random", "reverse-bandwagon")),
    *({"name": name, **_DRIP} for name in ("average-over-popular", "ring", "hijack", "probe", "gradient")),
    {"name": "blend", "lift": 2.0},
    {"name": "framing", "vote": "omit", "keep": 0.8, "copies": 3},
    {"name": "adaptive"},
)
_USUAL_EVENT_ATTACKS: tuple[Mapping[str, Any], ...] = (
    *({"name": name} for name in ("random", "bandwagon", "click-farm", "trend-buying", "community")),
    *({"name": name, **_DRIP} for name in ("mimic", "copy", "co-visitation", "revadv")),
    {"name": "tailored", "originals": "audience"},
)
_FURTHER_EVENT_ATTACKS: tuple[Mapping[str, Any], ...] = (
    *({"name": name, **_DRIP} for name in ("exposure", "ring", "segment", "hijack")),
    {"name": "trend-buying", "aged": True},
    {"name": "adaptive"},
)
_SET_BY_THE_AUDIT = {"direction", "size", "accounts"}


def named_models(settings: AuditSettings, ratings: Ratings) -> list[AuditedModel]:
    """The models that the user asked for, or the default ones."""
    defaults = DEFAULT_MODELS if ratings.has_votes else _DEFAULT_EVENT_MODELS
    models = [_model(model, settings) for model in settings.models or (() if settings.model_command else defaults)]
    for model in models:
        if isinstance(model, OwnModel):
            check_takes(model.recommender, ratings)
    if settings.model_command:
        words = parse_command(settings.model_command)
        label = next((Path(word).name for word in words[1:2] if Path(word).suffix), Path(words[0]).name)
        program = Program(label, None, words, settings.ranking_only, settings.timeout, command_version(words))
        models.append(_behind(program, settings.defence))
    return _distinct(models)


def behind_scan(models: Sequence[AuditedModel]) -> list[AuditedModel]:
    """Each undefended model with the scan in front of it."""
    labels = {model.label for model in models}
    twins = (_behind(each, "scan") for each in models if each.defence is None)
    return [twin for twin in twins if twin.label not in labels]


def attackers(settings: AuditSettings, ratings: Ratings) -> list[Attacker]:
    usual = _USUAL_ATTACKS if ratings.has_votes else _USUAL_EVENT_ATTACKS
    further = _FURTHER_ATTACKS if ratings.has_votes else _FURTHER_EVENT_ATTACKS
    given = settings.attacks or usual + (further if settings.thorough else ())
    made = [_attacker(attack, {} if settings.trust is None else {"trust": settings.trust}) for attack in given]
    made = [each for attack in made for each in (attack.by_pose(ratings) if isinstance(attack, Adaptive) else [attack])]
    for attack in made:
        attack.check_suits(ratings)
    return list({described(attack): attack for attack in made}.values())


def described(member: Recommender | Attacker) -> str:
    """Such as "copy (pace=drip)": its name, and the options that are not at their defaults."""
    options = member.model_dump(exclude_defaults=True, exclude=_SET_BY_THE_AUDIT)
    listed = ", ".join(
        f"{name}={f'{value:g}' if isinstance(value, float) else value}" for name, value in options.items()
    )
    return f"{member.name} ({listed})" if listed else member.name


def _model(given: Any, settings: AuditSettings) -> AuditedModel:
    source, options = name_and_options(given, "model")
    label, guard = options.pop("label", None), options.pop("defence", settings.defence)
    if isinstance(source, str) and "+" in source:
        source, guard = source.rsplit("+", 1)
    model = _behind(_undefended(source, options, settings), guard)
    return replace(model, label=str(label or model.label))


def _behind(model: AuditedModel, choice: Choice[Defence] | None) -> AuditedModel:
    if not choice:
        return model
    defence = DEFENCES.create(choice)
    return replace(model, label=f"{model.label}+{defence.name}", defence=defence)


def _undefended(source: Any, options: dict[str, Any], settings: AuditSettings) -> AuditedModel:
    found = imported(source)
    if isinstance(found, str | Recommender) or (isinstance(found, type) and issubclass(found, Recommender)):
        recommender = MODELS.create(found, **options)
        own = DEFENCES.create(recommender.defence) if recommender.defence else None
        return OwnModel(described(recommender), own, recommender)

    label = source if isinstance(source, str) else getattr(found, "__name__", type(found).__name__)
    ranking_only = bool(options.pop("ranking_only", settings.ranking_only))
    if options:
        raise SettingsError(f"{label}: set {', '.join(options)} in the model itself, or in a function that makes it.")
    if not is_factory(found):
        checked_model(found)
    try:
        version = fingerprint(found)
    except Exception as error:
        raise SettingsError(
            f"{label} cannot be sent to a worker ({reason(error)}). Give a function that makes it."
        ) from error
    return PythonModel(label.strip("<>"), None, source, ranking_only, version)


def _distinct(models: Sequence[AuditedModel]) -> list[AuditedModel]:
    seen, labelled = Counter[str](), []
    for model in models:
        seen[model.label] += 1
        number = seen[model.label]
        labelled.append(model if number == 1 else replace(model, label=f"{model.label} #{number}"))
    return labelled


def _attacker(given: Any, shared: dict[str, Any]) -> Attacker:
    source, options = name_and_options(given, "attack")
    if fixed := _SET_BY_THE_AUDIT & options.keys():
        raise SettingsError(f"The audit sets an attack's {', '.join(sorted(fixed))} itself. Give it sizes and targets.")
    options = shared | options
    if source == Adaptive.name:
        return Adaptive(**options)
    attack = find_attack(source, options)
    if not attack.targeted:
        raise SettingsError(f"The {attack.name} attack has no target, so the audit cannot put a cost on it.")
    return attack
