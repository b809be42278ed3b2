import pytest

from search.model import Verdict
from tests.extract.bodies import framed, news, reading
from tests.site import prose

LOGIN = (
    "<form><label>Email</label><input name=e><label>Password</label>"
    '<input type="password"><button>Log in</button></form>'
)
BANNER = (
    '<div id="cookie-notice"><h2>We value your privacy</h2><p>We use cookies on this site.</p>'
    "<button>Accept all</button></div>"
)
PLEA = "<noscript>You need to enable JavaScript to run this app.</noscript>"
SHORT = "<h1>Opening hours</h1><p>We open at nine and close at five.</p>"

WALLS = [
    (
        "challenge",
        "<title>Just a moment...</title><meta name=robots content=noindex><script>window._cf_chl_opt={}</script>",
    ),
    (
        "challenge",
        "<title>daily.example</title><h1>Checking your browser before accessing daily.example</h1>"
        "<p>Please allow up to 5 seconds.</p>",
    ),
    (
        "challenge",
        framed(
            "<h1>Are you a robot?</h1><p>Please verify you are a human to continue.</p><div class=g-recaptcha></div>",
            "Security check",
        ),
    ),
    (
        "challenge",
        "<title>Attention Required! | Cloudflare</title><h1>One more step</h1>"
        "<p>Please complete the security check to access daily.example</p>",
    ),
    (
        "log-in",
        framed(f"<h1>Sign in</h1>{LOGIN}<p>No account yet? Register for free today.</p>", "Sign in - Daily Example"),
    ),
    ("log-in", framed(f"<h1>Harbour reopens</h1><p>Please log in to read this article.</p>{LOGIN}", "Harbour reopens")),
    ("log-in", f"<title>Anmelden</title><p>Bitte melden Sie sich an, um fortzufahren.</p>{LOGIN}"),
    ("log-in", f"<title>Kirjaudu</title><h1>Kirjaudu sisään</h1>{LOGIN}"),
    ("log-in", framed(f"<h1>For our readers</h1><p>You need an account to see this page.</p>{LOGIN}")),
    ("consent", framed(BANNER)),
    ("consent", f"<title>Harbour reopens</title>{BANNER}"),
    (
        "consent",
        "<title>Before you continue</title><h1>Before you continue</h1>"
        "<p>We and our 214 partners use cookies and data to"
        " deliver our services.</p><ul><li>Measure how our services are used</li></ul>"
        "<form><input type=submit value='I agree'></form>",
    ),
    (
        "consent",
        framed(
            "<main><h1>Willkommen</h1><p>Wir und unsere Partner verwenden Cookies und Tracking für Werbung.</p>"
            "<p>Sie können Ihre Einwilligung jederzeit widerrufen.</p><button>Akzeptieren und weiter</button></main>"
        ),
    ),
    ("consent", "<title>Daily</title><p>Aby kontynuować, zaakceptuj pliki cookie.</p><button>Zgoda</button>"),
    ("consent", "<h1>Hei!</h1><p>Käytämme evästeitä mainontaan.</p><form><input type=submit value=Hyväksy></form>"),
    ("JavaScript", f'<title>App</title>{PLEA}<div id="root"></div><script src="a.js"></script>'),
    ("JavaScript", framed('<div id="app">Loading…</div><script src="a.js"></script>')),
    ("JavaScript", '<noscript><iframe src="/tags"></iframe></noscript><div id="root"></div><script></script>'),
    ("JavaScript", '<noscript><img src="/pixel"></noscript><div id="view"></div><script></script>'),
    ("JavaScript", "<title>Daily</title><p>Please enable JavaScript to view this site.</p>"),
]

REAL = [
    framed(SHORT + BANNER),
    framed(SHORT + LOGIN),
    framed(SHORT + PLEA + '<div id="app"></div><script src="a.js"></script>'),
    framed(f"<h1>Contact</h1><p>Write to us.</p><form><div class=g-recaptcha></div></form>{BANNER}"),
    framed(
        f"<h1>Log in</h1><p>Enter your user name and password, then press Log in.</p><aside>{LOGIN}</aside>", "Log in"
    ),
    framed(
        f"<h1>Cookies</h1><p>A cookie is a small value that the server sets. The client"
        f" sends each cookie back with later requests.</p>{BANNER}",
        "Cookies",
    ),
    framed(
        "<h1>Cookie policy</h1><p>We use cookies to keep you logged in. You can accept or reject them.</p>",
        "Cookie policy",
    ),
    "<title>Challenges</title><h1>Challenges</h1>"
    "<p>A page that says “Checking your browser” asks you to verify you are human.</p>",
    "<title>Access denied</title><h1>Access denied</h1>"
    "<p>The server gives this error if the role lacks the right to read the table.</p>",
    framed(
        "<h1>Requirements</h1><p>The editor requires JavaScript and a recent browser.</p><script src=a.js></script>"
    ),
    framed(f"<h1>Just a moment</h1><p>{prose(1)}</p>", "Just a moment"),
]


@pytest.mark.parametrize(("name", "body"), WALLS, ids=[name for name, _ in WALLS])
@pytest.mark.parametrize("read", [reading, news])
def test_a_wall_is_an_obstacle_that_is_named(read, name, body):
    found = read(body, lease={"is_entry": True})
    assert (found.verdict, name in found.reason) == (Verdict.OBSTACLE, True)
    assert found.document is not None


@pytest.mark.parametrize("body", REAL, ids=range(len(REAL)))
def test_a_real_page_with_a_banner_a_box_or_such_a_subject_stays(body):
    assert reading(body).verdict is Verdict.DOCUMENT


def links(template):
    return "".join(template.format(n=n, text=prose(n, 12)) for n in range(120))


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("<p>" + "cheap watches buy cheap watches online best watches " * 30, "keyword-stuffed"),
        (
            "<p>" + "casino poker bonus slots jackpot roulette loans pills cheap free best online win money bet " * 30,
            "keyword-stuffed",
        ),
        (links('<a href="https://site{n}.example/">best offer {n}</a> '), "link farm"),
        (2 * links('<a href="/offer{n}">cheap casino pills {n}</a> '), "link farm"),
        ("<p>buy cheap watches</p>" * 200, "keyword-stuffed"),
        ("<p>" + "seo " * 400, "keyword-stuffed"),
    ],
    ids=range(6),
)
def test_spam_is_rejected_only_on_the_open_web(body, name):
    assert name in reading(body, include=["*"]).reason
    assert reading(body, include=["*"]).nofollow
    assert reading(body).verdict is Verdict.DOCUMENT


@pytest.mark.parametrize(
    "template",
    [
        '<li><a href="/{n}">Chapter {n} of the manual in module index</a></li>',
        '<li><a href="https://site{n}.example/">Site</a> {text}</li>',
        "<table><tr><td>Ferry departure number {n}<td>harbour terminal</table>",
    ],
)
def test_an_index_a_directory_and_a_table_are_not_spam(template):
    assert reading(links(template), include=["*"]).verdict is Verdict.DOCUMENT
