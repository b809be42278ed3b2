"""searchbot add"""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from search import vertical as verticals
from search.errors import InputError, SearchbotError
from search.scope import Scope
from search.vertical import Vertical
from searchbot.adding import editing, folders, naming, seeds
from searchbot.adding.plan import Placement, SourcePlan
from searchbot.console import Name, note, say

_SHOWN_ITEMS = 6


class SourceKind(StrEnum):
    SITE = "site"
    NEWS = "news"


def command(
    name: Name,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="URL", help="Pages, feeds, sitemaps or folders; or OPML or text files of URLs."),
    ] = None,
    kind: Annotated[
        SourceKind | None,
        typer.Option(case_sensitive=False, help="site: all visible text. news: articles only.", show_default="picked"),
    ] = None,
    open_web: Annotated[
        bool, typer.Option("--open-web", help="Make the URLs the seeds of one source that follows links anywhere.")
    ] = False,
    delay: Annotated[
        float | None,
        typer.Option(min=0, max=86400, metavar="SECONDS", help="Least time between requests; 0 for your own server."),
    ] = None,
) -> None:
    """Write or extend a vertical, and find each site's feeds and sitemaps.

    With no URL it makes an empty vertical, for `searchbot import`.

    Example: searchbot add news https://www.newsatonce.example/ subscriptions.opml
    """
    if "://" in name:
        raise InputError(f"The vertical's name comes first, as in: searchbot add news {name}")
    path = verticals.path_of(name)
    vertical = verticals.load(name) if path.exists() else verticals.parse("", path)
    on_disk = [argument for argument in arguments or [] if folders.is_folder(argument)]
    wanted, bad_lines = seeds.read(argument for argument in arguments or [] if argument not in on_disk)
    plan, warnings = SourcePlan(vertical, kind.value if kind else None, delay), []
    if not wanted and (bad_lines or open_web or (not on_disk and (kind or delay is not None))):
        raise InputError("\n".join(bad_lines) or f"Those options need a URL, as in: searchbot add {name} URL")
    if open_web:
        plan.seed_open_web(wanted)
    else:
        paced = vertical if delay is None else vertical.model_copy(update={"delay": delay})
        warnings = _place(plan, paced, wanted, even_unreached=kind is not None)
    plan.placements += folders.placements(vertical, on_disk, [each.source for each in plan.placements])
    is_written = (plan.placements or not wanted) and editing.save(path, plan.placements)
    for placement in plan.placements:
        _show(placement)
    sys.stdout.flush()
    for problem in (*bad_lines, *warnings):  # Last, where a long list of sources does not push them out of sight.
        note(problem)
    if wanted and not plan.placements:
        raise SearchbotError("Nothing was added. To add a URL that cannot be read now, give --kind site or news.")
    say(f"Wrote {path}." if is_written else f"{path} is unchanged.")
    say(f"Next: searchbot crawl {name}" if arguments or vertical.sources else f"Next: searchbot import {name} FILE")
    if bad_lines:
        raise typer.Exit(InputError.exit_code)


def _place(plan: SourcePlan, vertical: Vertical, wanted: list[seeds.Seed], *, even_unreached: bool) -> list[str]:
    """Returns a sentence for each URL that could not be read."""
    from searchbot.adding.survey import survey

    scope, new, warnings = Scope(vertical), [], []
    for seed in wanted:
        if plan.has(seed.url):
            plan.label(plan.keep(seed.url), seed.title, seed.tags)
        elif refusal := scope.blocks(seed.url):
            warnings.append(f"{seed.url} is not added. {refusal.reason}")
        else:
            new.append(seed)
    for seed, found in zip(new, survey(vertical, [seed.url for seed in new], note), strict=True):
        if found.problem and not even_unreached:
            warnings.append(f"{found.url} is not added. {found.problem}")
            continue
        if warning := found.problem or found.warning:
            warnings.append(f"{found.url} is added, but could not be read. {warning}")
        plan.label(plan.add(found), seed.title or naming.source_title(found), seed.tags)
    return warnings


def _show(placement: Placement) -> None:
    state = "new source" if placement.is_new else "extended" if placement.added else "already there"
    say(f"{placement.source}: {state}")
    for key, value in placement.added.items():
        items = value if isinstance(value, list) else [value]
        for position, item in enumerate(items[:_SHOWN_ITEMS]):
            say(f"  {'' if position else key:<13}{item}")
        if len(items) > _SHOWN_ITEMS:
            say(f"  {'':<13}and {len(items) - _SHOWN_ITEMS:,} more")
    if placement.titles:
        say("  It would collect, for example:")
    for title in placement.titles:
        say(f"    {' '.join(title.split())[:110]}")
    if placement.left_out:
        say(f"  Entries of its feeds that lie outside its scope, and are left out: {placement.left_out}")
    say()
