"""The frame of every report: one HTML page that loads nothing and runs nothing.

A report's template extends `page.html`, fills its blocks `title`, `lead` and `body`, and imports `macros.html`.
Rules of its own go in the block `style`: the page's security policy forbids `style=` attributes.
"""

import base64
import functools
import hashlib
import math
from datetime import datetime
from importlib.metadata import version
from typing import Any

import jinja2

from steadyrec.io.problems import counted

_MISSING = "\N{EN DASH}"


def render(template: str, **context: Any) -> str:
    """Fill a template of report/templates. All text in `context` is escaped; only `Chart.svg` gives markup."""
    return _environment().get_template(template).render(**context)


def shown(value: object, spec: str = "") -> str:
    """A value as people read it. `spec` is a format such as ".1%"."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return _MISSING
    if spec:
        return format(value, spec)
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:z,.2f}"
        case datetime():
            return f"{value.day} {value:%b %Y}"
    return str(value)


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("steadyrec.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": shown, "counted": counted, "digest": _digest}
    environment.globals["version"] = version("steadyrec")
    return environment
