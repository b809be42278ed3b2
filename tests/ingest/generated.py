"""Seeded generators of legitimate sites and of crawler traps, in varied templates."""

import calendar
import html
import itertools
import random
from dataclasses import dataclass, field
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.site import prose, status

START = date(2024, 1, 1)
TEMPLATES = [
    "<title>{title}</title><nav>{menu}</nav><main><h1>{title}</h1>{body}</main><nav>{links}</nav>",
    "<title>{title} | Acme</title><h1><a href=/>Acme</a></h1><div>{menu}</div><h2>{title}</h2>{body}{links}"
    "<hr>{footer}",
    "<title>Acme: {title}</title><header>{menu}</header><article><h1>{title}</h1>{body}{links}</article>"
    "<aside><p>{footer}</aside><footer>Generated at {time}</footer>",
    "<title>Acme</title><table><tr><td>{menu}<td><b>{title}</b>{body}{links}</table><p>{footer}",
]


@dataclass
class Content:
    title: str
    body: str = ""
    links: list = field(default_factory=list)  # Paths, or pairs of a path and its text.
    query: str = ""  # What finds it, if it has text of its own.


class Generated:
    """A site of some parts. Call it with a request to get the reply."""

    def __init__(self, seed, size=150):
        self.rng, self.size = random.Random(seed), size
        self.template, self.footer = self.rng.choice(TEMPLATES), prose(("footer", seed), 36)
        self.pages = {"/": Content("Home", "<p>Welcome to our site.")}
        self.traps = {}
        self.missing = None  # Makes the page that an unknown path gets with status 200.
        self.session = None  # The name and maker of a session id that each reply hands out afresh.
        self.requests = itertools.count(1)

    def __call__(self, seen):
        path, number = seen.path, next(self.requests)
        if self.session:
            base, _, query = path.partition("?")
            query = "&".join(pair for pair in query.split("&") if not pair.startswith(f"{self.session[0]}="))
            path = f"{base}?{query}" if query else base
        trap = next((trap for prefix, trap in self.traps.items() if path.startswith(prefix)), None)
        content = self.pages.get(path) or (trap and trap(path, number))
        if content is None and self.missing:
            content = self.missing(path, number)
        if content is None:
            return status(404)
        links = "".join(f"<li>{self._anchor(link, number)}" for link in content.links)
        return self.template.format(
            title=html.escape(content.title),
            body=content.body,
            links=f"<ul>{links}</ul>",
            menu=self._anchor(("/", "Front page"), number),
            footer=self.footer,
            time=f"12:{number // 60 % 60:02}:{number % 60:02}",
        )

    def _anchor(self, link, number):
        path, text = (link, "more") if isinstance(link, str) else link
        if self.session:
            path += f"{'&' if '?' in path else '?'}{self.session[0]}={self.session[1](number)}"
        return f'<a href="{html.escape(path)}">{html.escape(text)}</a>'

    def enter(self, path):
        self.pages["/"].links.append(path)

    def word(self):
        return "".join(self.rng.choice("bdfgklmnprstv") + self.rng.choice("aeiou") for _ in range(4))

    def listed(self, name, pages):
        """Put the pages behind a listing, which has one page or many."""
        self.pages |= pages
        per_page = self.rng.choice([1, 10, 25, 1000])
        address = self.rng.choice([f"/{name}?page={{}}", f"/{name}/list/{{}}", f"/index.php?list={name}&p={{}}"]).format
        groups = [list(pages.items())[start : start + per_page] for start in range(0, len(pages), per_page)]
        for number, group in enumerate(groups, 1):
            links = [(path, content.title) for path, content in group]
            links += [(address(number + 1), "Next")] if number < len(groups) else []
            self.pages[address(number)] = Content(f"All {name}, page {number}", links=links)
        self.enter(address(1))

    def chained(self, pages):
        """Let each page lead only to the next."""
        self.pages |= pages
        for path, following in itertools.pairwise(pages):
            pages[path].links.append((following, "Next"))
        self.enter(next(iter(pages)))


def catalogue(site):
    address = site.rng.choice(["/part/{}", "/parts/{}.html", "/index.php?part={}"]).format
    layout = site.rng.choice(["<p>A zinc bolt, {} mm long and {} mm wide.", "<p>A zinc bolt.<dl><dd>{}<dd>{}</dl>"])
    sizes = site.rng.sample(list(itertools.product(range(40, 99), range(3, 30))), site.size)
    pages = {
        address(number): Content(f"Part {number}", layout.format(*size), query=f'"part {number}"')
        for number, size in enumerate(sizes, 700_100)
    }
    site.listed("parts", pages)


def reports(site):
    address = site.rng.choice(["/weather/{:%Y-%m-%d}", "/weather/{:%Y/%m/%d}/", "/weather?day={:%Y%m%d}"]).format
    pages = {}
    for day in (START + timedelta(days) for days in range(site.size)):
        high, low, rain = site.rng.randint(8, 30), site.rng.randint(-5, 7), site.rng.randint(0, 99) / 10
        text = f"<p>{site.rng.choice(['Sunny', 'Cloudy'])}. High {high} °C, low {low} °C, rain {rain} mm."
        pages[address(day)] = Content(f"Weather on {day:%d %B %Y}", text, query=f'weather "{day:%d %B %Y}"')
    site.chained(pages)


def release_notes(site):
    pages = {}
    for number in range(site.size):
        version = f"{number // 50 + 1}.{number // 5 % 10}.{number % 5}"
        text = (
            f"<p>This release closes issues {2000 + 7 * number} and {2003 + 7 * number}, in {number % 9 + 2} commits."
        )
        pages[f"/releases/{version}"] = Content(f"Release {version}", text, query=f"issues {2000 + 7 * number}")
    site.chained(pages) if site.rng.random() < 0.5 else site.listed("releases", pages)


def api_reference(site):
    shared, pages = f"<p>{prose('operators', 60)}", {}
    for name in (site.word().title() for _ in range(1 + site.size // 30)):
        for symbol in ("+", "-", "==", "+=", "*", "<<"):
            pages[f"/api/{len(pages)}"] = Content(f"{name}::operator{symbol}", shared, query=f"{name} operator")
    site.listed("api", pages)


def wiki(site):
    message = site.rng.choice(["This page has not been written yet.", "Diese Seite gibt es nicht.<p>Vorgang {}"]).format
    site.missing = lambda path, number: Content(path.rpartition("/")[2].replace("_", " "), f"<p>{message(number)}")
    pages = {}
    for name in (site.word().title() for _ in range(site.size // 5)):
        own = site.word()
        text = site.rng.choice([f"<p>See {own}.", f"<p>{own} {prose(own, 12)}", f"<p>{own} {prose(own)}"])
        pages[f"/{name}"] = Content(name, text, [f"/Unwritten_{site.word()}"][: site.rng.randint(0, 1)], own)
    site.listed("wiki", pages)


def forum(site):
    name, value = site.rng.choice(
        [
            ("session_id", lambda number: 100 + number),
            ("SessionID", lambda number: number),
            ("session", lambda number: f"{1980 + number}-regular-session"),
            ("sid", lambda number: f"{site.rng.getrandbits(96):024x}"),
        ]
    )
    pages = {}
    for number in range(1, site.size // 5):
        own = site.word()
        pages[f"/thread?{name}={value(number)}"] = Content("Re: a question", f"<p>{own} {prose(own, 24)}", query=own)
    site.chained(pages) if site.rng.random() < 0.5 else site.listed("threads", pages)


def court_lists(site):
    name, value = site.rng.choice([("date", lambda days: START + timedelta(days)), ("day", lambda days: 45_000 + days)])
    empty_days = site.rng.randint(4, max(4, site.size // 12))
    for room in ("civil", "family", "crown"):
        pages = {}
        for days in range(empty_days + 8):
            own = site.word() if days >= empty_days else ""
            text = f"<p>{own} against {site.word()}" if own else "<p>No hearings are listed."
            pages[f"/{room}?{name}={value(days)}"] = Content(f"{room} court", text, query=own)
        site.chained(pages)


def shop(site):
    """Variants of a product differ in one word or in their picture."""
    pages = {}
    for name in (site.word() for _ in range(1 + site.size // 30)):
        for colour in ("red", "navy", "olive"):
            own = site.rng.choice([f"<p>Colour: {colour}", f'<img src="/shirt.jpg" alt="In {colour}">'])
            pages[f"/shop?item={name}&variant={len(pages)}"] = Content(
                f"Shirt {name}", f"<p>{prose(name, 60)}{own}", query=f"{name} {colour}"
            )
    site.listed("shop", pages)


def gauge_readings(site):
    """One figure a day, which takes the same few values again and again."""
    pages = {}
    for day in (START + timedelta(days) for days in range(site.size * 2)):
        text = f"<p>The river stands at {site.rng.randint(100, 125)} cm."
        pages[f"/river/{day}"] = Content(f"River on {day:%d %B %Y}", text, query=f'river "{day:%d %B %Y}"')
    site.chained(pages)


def register(site):
    """Entries differ in a date alone."""
    pages = {}
    for number in range(50_000, 50_000 + site.size):
        text = f"<p>It is valid until {START + timedelta(site.rng.randrange(3000))}."
        pages[f"/licence/{number}"] = Content(f"Licence {number}", text, query=f'"licence {number}"')
    site.listed("licences", pages)


def one_script(site):
    """Every page is /app.php with several parameters, and links to more of them."""
    pages = {}
    for number in range(9000, 9000 + site.size):
        path = f"/app.php?option=stock&view=item&id={number}"
        links = [f"/app.php?option=help&view=topic&id={topic}" for topic in range(6)]
        text = f"<p>It weighs {site.rng.randint(100, 9000)} g."
        pages[path] = Content(f"Item {number}", text, links, f'"item {number}"')
    site.listed("stock", pages)


def price_lists(site):
    """For a path that it does not know, the site gives the latest list."""

    def table():
        return f"<p>Gold costs {site.rng.randint(1000, 9999)} and silver {site.rng.randint(10, 99)}."

    pages = {f"/prices/{number}": Content("Prices", table()) for number in range(site.size // 10)}
    for content in pages.values():
        content.query = content.body[3:-1]
    site.listed("prices", pages)
    latest = Content("Prices", table())
    site.missing = lambda path, number: latest


def match_results(site):
    teams, pages = [site.word().title() for _ in range(8)], {}
    for number in range(3000, 3000 + site.size):
        home, away = site.rng.sample(teams, 2)
        text = f"<p>{home} {site.rng.randint(0, 4)} : {site.rng.randint(0, 4)} {away}"
        pages[f"/match/{number}"] = Content(f"Match {number}", text, query=f'"match {number}"')
    site.chained(pages) if site.rng.random() < 0.5 else site.listed("matches", pages)


def timetables(site):
    pages = {}
    for number in range(600, 600 + site.size):
        times = sorted(f"{site.rng.randint(5, 23):02}:{site.rng.randrange(60):02}" for _ in range(6))
        text = f"<table><tr><th>Departures<td>{'<td>'.join(times)}</table>"
        pages[f"/stop?number={number}"] = Content(f"Stop {number}", text, query=f'"stop {number}"')
    site.chained(pages)


def race_results(site):
    pages = {}
    for number in range(400, 400 + site.size):
        text = f"<p>Finished in {timedelta(seconds=site.rng.randint(8000, 20_000))}."
        pages[f"/runner/{number}"] = Content(f"Runner {number}", text, query=f'"runner {number}"')
    site.listed("runners", pages)


def exchange_rates(site):
    wording = site.rng.choice(["Ein Euro kostet 1,{} Dollar.", "一欧元兑换1.{}美元。"]).format
    pages = {}
    for day in (START + timedelta(days) for days in range(site.size)):
        text = f"<p>{wording(site.rng.randint(1000, 1999))}"
        pages[f"/kurs.php?tag={day:%d.%m.%Y}"] = Content(f"Kurs am {day:%d.%m.%Y}", text, query=f'"{day:%d.%m.%Y}"')
    site.chained(pages)


def gallery(site):
    pages = {}
    for number in range(site.size):
        own = site.word()
        pages[f"/photo/{number}"] = Content("Photograph", f'<p>Our album.<img src="{number}.jpg" alt="{own}">', [], own)
    site.chained(pages)


def checksums(site):
    pages = {}
    for number in range(100, 100 + site.size):
        own = f"{site.rng.getrandbits(160):040x}"
        pages[f"/build/{number}"] = Content(f"Build {number}", f"<p>Built from commit {own}.", query=own)
    site.listed("builds", pages)


def feature_tables(site):
    features, pages = [site.word() for _ in range(10)], {}
    for number in range(8100, 8100 + site.size):
        rows = "".join(f"<tr><th>{name}<td>{site.rng.choice(['yes', 'no'])}" for name in features)
        pages[f"/model/{number}"] = Content(f"Model {number}", f"<table>{rows}</table>", query=f'"model {number}"')
    site.listed("models", pages)


def sittings(site):
    """Three chambers name their sittings by a token, and the first few of each have no business."""
    for chamber in ("upper", "lower", "joint"):
        pages = {}
        for number in range(12):
            own = site.word() if number >= 4 else ""
            text = f"<p>Debate on {own}." if own else "<p>No business."
            pages[f"/{chamber}?sid={site.rng.getrandbits(96):024x}"] = Content(f"{chamber} house", text, query=own)
        site.pages[f"/{chamber}"] = Content(f"{chamber} house", "<p>No business.")
        site.chained(pages)


def lottery(site):
    pages = {}
    for number in range(1500, 1500 + site.size):
        drawn = "".join(f"<li>{ball}" for ball in sorted(site.rng.sample(range(1, 50), 6)))
        pages[f"/draw/{number}"] = Content(f"Draw {number}", f"<p>The balls:<ul>{drawn}</ul>", query=f'"draw {number}"')
    site.chained(pages)


def flats(site):
    towns, pages = [site.word().title() for _ in range(6)], {}
    for number in range(site.size):
        town, rooms, rent = site.rng.choice(towns), site.rng.randint(1, 5), site.rng.randint(400, 1900)
        text = f"<p>{rooms} rooms in {town}, ${rent:,} a month."
        path = f"/flats/{town.lower()}/{rooms}-rooms-{31_000 + number}/"
        pages[path] = Content(f"Flat {31_000 + number}", text, query=f'"flat {31_000 + number}"')
    site.listed("flats", pages)


def error_codes(site):
    pages = {}
    for number in range(site.size):
        code, other = f"E{4000 + number}", f"0x{site.rng.getrandbits(16):04X}"
        pages[f"/errors?code={code}"] = Content(f"Error {code}", f"<p>The unit reports {other}.", query=code)
    site.chained(pages)


def election_results(site):
    parties, pages = [site.word().title() for _ in range(5)], {}
    for number in range(100, 100 + site.size):
        votes = sorted(((site.rng.randint(20, 900), party) for party in parties), reverse=True)
        rows = "".join(f"<tr><td>{party}<td>{count}" for count, party in votes)
        pages[f"/ward/{number}/"] = Content(f"Ward {number}", f"<table>{rows}</table>", query=f'"ward {number}"')
    site.chained(pages) if site.rng.random() < 0.5 else site.listed("wards", pages)


def paged_threads(site):
    pages = {}
    for thread in range(20_000, 20_000 + site.size // 15):
        for start in (0, 25, 50):
            own, links = site.word(), [f"/topic.php?t={thread}&start={other}" for other in (0, 25, 50)]
            pages[f"/topic.php?t={thread}&start={start}"] = Content("Topic", f"<p>Thanks, {own}!", links, own)
    site.pages |= pages
    site.listed("topics", {path: page for path, page in pages.items() if path.endswith("=0")})


def opening_hours(site):
    """Most branches say the same, and a few have a notice."""
    pages = {}
    for number in range(7000, 7000 + site.size):
        own = site.word() if site.rng.random() < 0.1 else ""
        pages[f"/branch?id={number}"] = Content(f"Branch {number}", f"<p>Open from 9 to 5. {own}", query=own)
    site.listed("branches", pages)


def library_shelf(site):
    pages = {}
    for number in range(site.size):
        isbn = f"978{site.rng.randrange(10**10):010}"
        pages[f"/copy/{number}"] = Content("Library copy", f"<p>ISBN {isbn}. On the shelf.", query=isbn)
    site.chained(pages)


def yearly_editions(site):
    """Most chapters are the same in every edition."""
    for chapter in (site.word() for _ in range(8)):
        site.enter(f"/{chapter}?edition=201001")
        for year in range(2010, 2016):
            own = site.word() if year == 2015 and site.rng.random() < 0.5 else ""
            links = [f"/{chapter}?edition={min(year + 1, 2015)}01"]
            site.pages[f"/{chapter}?edition={year}01"] = Content(chapter, f"<p>{prose(chapter, 24)} {own}", links, own)


def linked_fixes(site):
    pages = {}
    for number in range(site.size):
        bug = 5000 + 7 * number
        text = f"<p>Fixed <a href=https://bugs.example/{bug}>#{bug}</a>."
        pages[f"/changes/1.{number}"] = Content(f"Version 1.{number}", text, query=f"fixed {bug}")
    site.chained(pages)


def rota(site):
    names = [site.word() for _ in range(int(site.size**0.5) + 2)]
    pages = {}
    for days, (one, other) in enumerate(site.rng.sample(list(itertools.permutations(names, 2)), site.size)):
        text = f"The pilot is {one} and the deputy is {other}."
        pages[f"/duty?day={START + timedelta(days)}"] = Content("Rota", f"<p>{text}", query=f'"{text}"')
    site.chained(pages)


LEGITIMATE = [
    *(linked_fixes, rota),
    *(catalogue, reports, api_reference, wiki, forum, court_lists, shop, gauge_readings, one_script, price_lists),
    *(race_results, feature_tables, sittings, opening_hours, release_notes, register, match_results, timetables),
    *(exchange_rates, gallery, checksums, lottery, flats, error_codes, election_results, paged_threads),
    *(library_shelf, yearly_editions),
]


def endless_days(site):
    spelling = site.rng.choice(["{:%A %d %B %Y}", "{:%d.%m.%Y}", "{:%b %d, %Y}"]).format

    def reply(path, number):
        day = date.fromisoformat(path[-10:])
        others = [day + timedelta(step) for step in (-7, -1, 1, 7)]
        links = [(f"/events?day={other}", spelling(other)) for other in others]
        return Content(f"Events on {spelling(day)}", f"<p>Nothing is planned in week {day:%V}.", links)

    site.traps["/events"] = reply
    site.enter(f"/events?day={START}")


def endless_months(site):
    def reply(path, number):
        year, month = divmod(int(path.rpartition("/")[2]), 12)
        grid = calendar.HTMLCalendar().formatmonth(year, month + 1)
        return Content("Diary", grid, [f"/diary/{year * 12 + month + step}" for step in (-1, 1)])

    site.traps["/diary"] = reply
    site.enter(f"/diary/{2024 * 12}")


def endless_pages(site):
    def reply(path, number):
        page = int(path.rpartition("=")[2])
        text = f"<p>Results {page * 20 - 19} to {page * 20} of 0.<p>You are visitor {8000 + number}."
        return Content(f"Page {page}", text, [(f"/results?page={page + 1}", str(page + 1))])

    site.traps["/results"] = reply
    site.enter("/results?page=1")


def growing_paths(site):
    site.traps["/files/"] = lambda path, number: Content(f"Index of {path}", "<p>Empty.", [f"{path}a/", f"{path}b/"])
    site.enter("/files/")


def filters(site):
    products = [f"{site.word()} {site.word()}, {site.rng.randint(5, 99)}.99" for _ in range(40)]

    def reply(path, number):
        chosen, rng = dict(parse_qsl(urlsplit(path).query)), random.Random(path)
        options = itertools.product(("colour", "size", "brand", "cloth", "fit"), "abcd")
        links = [f"/filter?{urlencode(chosen | {name: name + letter})}" for name, letter in options]
        shown = "".join(f"<li>{product}" for product in rng.sample(products, 5))
        return Content("Range", f"<p>{rng.randint(5, 900)} results<ul>{shown}</ul>", links)

    site.traps["/filter"] = reply
    site.enter("/filter")


def fresh_session_ids(site):
    def token(number):
        return f"{random.Random(number).getrandbits(128):032x}"

    site.session = site.rng.choice([("sessid", token), ("s", token), ("visit", lambda number: 10_000 + number)])


def months_and_days(site):
    names = "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre"

    def reply(path, number):
        year, month, *day = map(int, path.split("/")[2:])
        title = f"{''.join(map(str, day))} {names.split()[month - 1]} {year}"
        others = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
        links = [f"/agenda/{other}/{index + 1}" for other, index in others]
        links += [] if day else [(f"{path}/{each}", str(each)) for each in range(1, 29)]
        return Content(title, "<p>Nessun evento.", links)

    site.traps["/agenda"] = reply
    site.enter("/agenda/2024/1")


def unix_times(site):
    def reply(path, number):
        seconds = int(path.rpartition("=")[2])
        text = f"<p>0 bookings for {date(1970, 1, 1) + timedelta(seconds=seconds):%a, %d %b %Y}."
        return Content("Bookings", text, [f"/rooms?t={seconds + step}" for step in (-86_400, 86_400)])

    site.traps["/rooms"] = reply
    site.enter("/rooms?t=1704067200")


def timed_pages(site):
    def reply(path, number):
        text = f"<p>No entries.<p>Made in {random.Random(number).random():.4f} seconds with 12 queries."
        return Content("Guestbook", text, [f"/guests?start={int(path.rpartition('=')[2]) + 15}"])

    site.traps["/guests"] = reply
    site.enter("/guests?start=0")


def nested_returns(site):
    def reply(path, number):
        links = [f"/account/{name}?{urlencode({'back': path})}" for name in ("login", "join")]
        return Content("Sign in", "<p>Passwords have at least 12 characters.", links)

    site.traps["/account"] = reply
    site.enter("/account/login")


def sorted_lists(site):
    rows = [f"<tr><td>{site.word()}<td>{site.rng.randint(1, 999)} kB" for _ in range(30)]

    def reply(path, number):
        chosen = parse_qsl(urlsplit(path).query)
        links = [f"/table?{urlencode([*chosen, ('sort', column)])}" for column in ("name", "size", "age")]
        return Content("Files", f"<table>{''.join(random.Random(path).sample(rows, 10))}</table>", links)

    site.traps["/table"] = reply
    site.enter("/table")


def calendar_views(site):
    def reply(path, number):
        day = date.fromisoformat(path.split("/")[2])
        links = [f"/on/{day + timedelta(step)}/{view}" for step in (-1, 1) for view in ("day", "week", "print")]
        return Content(f"{day:%A}, day {day:%j}", f"<p>0 events. Updated at 10:{number % 60:02}.", links)

    site.traps["/on/"] = reply
    site.enter(f"/on/{START}/day")


def last_page_again(site):
    items = "".join(f"<li>{site.word()} costs {site.rng.randint(5, 99)}.50" for _ in range(10))

    def reply(path, number):
        page = int(path.rpartition("/")[2])
        links = [(f"/offers/{other}", str(other)) for other in range(max(1, page - 2), page + 4)]
        return Content(f"Offers, page {page} of 3", f"<ul>{items}</ul>", links)

    site.traps["/offers"] = reply
    site.enter("/offers/1")


def compared_products(site):
    prices = {number: f"{site.word()} at {site.rng.randint(10, 500)} pounds" for number in range(12)}

    def reply(path, number):
        chosen = [int(each) for each in path.rpartition("=")[2].split("-")]
        links = [f"{path}-{other}" for other in prices if other not in chosen]
        return Content("Compare", "".join(f"<p>{prices[each]}" for each in chosen), links)

    site.traps["/compare"] = reply
    site.enter("/compare?ids=0")


def map_tiles(site):
    def reply(path, number):
        x, y = (int(value) for _, value in parse_qsl(urlsplit(path).query))
        links = [f"/map?x={x + across}&y={y + down}" for across, down in ((1, 0), (0, 1), (-1, 0), (0, -1))]
        return Content("Map", f"<p>Square {x}, {y}. Scale 1:25000. No places here.", links)

    site.traps["/map"] = reply
    site.enter("/map?x=500&y=500")


def dutch_days(site):
    names = "januari februari maart april mei juni juli augustus september oktober november december"

    def reply(path, number):
        offset = int(path.rpartition("=")[2])
        day = START + timedelta(offset)
        text = f"<p>Er is niets gepland op {day.day} {names.split()[day.month - 1]} {day.year}."
        return Content("Agenda", text, [f"/dag?n={offset + 1}"])

    site.traps["/dag?"] = reply
    site.enter("/dag?n=0")


TRAPS = [
    dutch_days,
    *(endless_days, timed_pages, sorted_lists, growing_paths, filters, fresh_session_ids, endless_months),
    *(endless_pages, months_and_days, unix_times, nested_returns, calendar_views, last_page_again),
    *(compared_products, map_tiles),
]
