"""The fields that a vertical declares."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from search.extract.fields import field_value
from tests.extract.bodies import framed, news, reading
from tests.site import prose


@pytest.mark.parametrize(
    ("kind", "value", "language", "expected"),
    [
        ("keyword", " Sport\n", None, "Sport"),
        ("keyword", ["Sport", "", "Local  news", "Sport"], None, ["Sport", "Local news"]),
        ("keyword", (False, 7), None, ["false", "7"]),
        ("keyword", [" ", None], None, None),
        ("text", ["One", "two"], None, "One\ntwo"),
        ("number", 0, None, 0),
        ("number", Decimal("1.299"), "de", 1.299),
        ("number", ["12", "15"], None, 12),
        ("number", "from $1,299.50 a year", None, 1299.5),
        ("number", "1.299,50 €", None, 1299.5),
        ("number", "1\u202f299,5", "fr", 1299.5),
        ("number", "CHF 1'299.-", "de-CH", 1299),
        ("number", "1.299 €", "de", 1299),
        ("number", "1.299", None, 1.299),
        ("number", "1,299", None, 1299),
        ("number", "0.125", "de", 0.125),
        ("number", "19,99", None, 19.99),
        ("number", "1,234,567", "de", 1234567),
        ("number", "-$4.50", None, -4.5),
        ("number", "A-4", None, 4),
        ("number", "1e-3", None, 0.001),
        ("date", date(2031, 3, 4), None, "2031-03-04"),
        ("date", datetime(2026, 3, 4, 9, tzinfo=UTC), None, "2026-03-04T09:00:00+00:00"),
        ("date", "Wed, 04 Mar 2026 00:30:00 CEST", None, "2026-03-04T00:30:00+02:00"),
        ("date", "04.03.2026", None, "2026-03-04"),
        ("date", "04/03/2026", "en-GB", "2026-03-04"),
        ("date", "Jusqu'au 4 mars 2026", "fr", "2026-03-04"),
    ],
)
def test_a_value_takes_its_declared_type(kind, value, language, expected):
    assert field_value(kind, value, language) == expected


@pytest.mark.parametrize(
    ("kind", "value", "problem"),
    [
        *(("number", value, "not a number") for value in ("on request", "1.2.10", float("nan"), 10**400, True)),
        ("date", "04/03/2026", "ambiguous"),
        ("date", "soon", "not a date"),
        ("keyword", {"a": 1}, "nested"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_value_of_another_type_is_refused(kind, value, problem):
    with pytest.raises(ValueError, match=problem):
        field_value(kind, value)


@pytest.mark.parametrize("read", [reading, news])
def test_a_field_comes_from_its_selector_else_from_the_meta_tags_of_its_name(read):
    head = (
        '<meta name=Desk content=Old><meta name=keywords content="tides, ferries"><meta name=stock content=many>'
        "<meta property=region content=North><meta property=region content=West><meta name=other content=x>"
    )
    body = f'<h1>Ferries</h1><p class=kicker>Sport</p><p>{prose(1)}</p><b data-until="2031-05-01">£1,200</b>'
    kinds = dict.fromkeys(("desk", "keywords", "region", "absent"), "keyword")
    found = read(
        framed(body, head=head),
        lease={"is_entry": True},
        fields=kinds | {"price": "number", "stock": "number", "until": "date"},
        select={"desk": ".kicker", "region": ".gone", "price": "b", "until": "b::attr(data-until)"},
    )
    assert found.document.fields == {
        "desk": "Sport",
        "keywords": ["tides", "ferries"],
        "region": ["North", "West"],
        "price": 1200,
        "until": "2031-05-01",
    }
    assert found.warnings == ['The field "stock" is left empty where its value is not a number.']
