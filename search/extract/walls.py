"""Pages that stand in place of the real one: bot challenges, log-in pages, consent walls and empty JavaScript shells.

Such a page must have both the typical wording or markup, and almost no other content. So an article with a cookie
banner or a log-in box, or one that explains such things, is still an article.
"""

import re
from collections.abc import Iterable

from search.causes import JAVASCRIPT_SHELL, Cause
from search.extract.blocks import HEADINGS, HIDING, Block, Element, joined, names
from search.extract.markup import Markup
from search.extract.text import tidy
from search.model import Page

_CHALLENGE = Cause("bot_challenge", "It is a bot challenge, shown in place of the page.")
_LOGIN = Cause("login_page", "It is a log-in page.")
_CONSENT = Cause("consent_wall", "It is a cookie consent wall, shown in place of the page.")

_LONGEST_WALL = 5000
_LONGEST_CHALLENGE = 900
_OTHER_TEXT = 80  # Characters that a wall may have apart from its subject.


def _phrases(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


_SEGMENTS = re.compile(r"\s+[-–—|·•:»]+\s+|:\s+")
_CHALLENGE_TITLE = _phrases(
    r"just a moment|one moment,? please|one more step|attention required|(nur )?einen moment( bitte)?|un instant",
    r"pardon our interruption|ddos-guard|bot (check|verification)|robot check"
    r"|human verification|security check(point)?",
    r"access (to this page has been )?denied|zugriff verweigert|captcha|please wait|sicherheits(über)?prüfung",
)
_CHALLENGE_REQUEST = _phrases(
    r"checking (your browser|if the site connection)|making sure you.re not a bot|please stand by, while we",
    r"(please )?(verify|verifying|confirm|prove) (that )?you( a|.)re (a )?(human|not a (ro)?bot)",
    r"are you a (ro)?bot|are you (a )?human|i.m not a robot|press (&|and) hold|sorry, you have been blocked",
    r"(please )?complete the (security check|captcha|challenge)|enable javascript and cookies to continue",
    r"(our systems|we)( have|.ve)? detected unusual (traffic|activity)|request unsuccessful. incapsula",
    r"please enable js and disable any ad blocker|you don.t have permission to access .* on this server",
    r"(bitte )?bestätigen sie, dass sie (ein mensch|kein ro?bot)|sind sie ein mensch|ihr browser wird (über|ge)prüft",
    r"(vérifiez|confirmez|nous vérifions) que vous êtes (un )?humain|(verifica|confirma) que eres (un )?humano",
)
_CHALLENGE_CODE = re.compile(
    rb"_cf_chl_opt|cf-browser-verification|challenge-(form|running)"
    rb"|captcha-delivery\.com|px-captcha|_Incapsula_Resource"
    rb"|anubis_challenge|awswaf|g-recaptcha|h-captcha|cf-turnstile|/cdn-cgi/challenge-platform/h/"
)
_LOGIN_TITLE = _phrases(
    r"(please |member |user |subscriber |account )?(log|sign)[ -]?(in|on)( required| page| to .*| or .*| with .*)?",
    r"authentication required|welcome back|members only"
    r"|(bitte )?(anmelden|einloggen)( bei .*)?|anmeldung( erforderlich)?",
    r"connexion|se connecter|identifiez-vous|iniciar sesión|accedi|entrar|inloggen|logga in|zaloguj się|вход|войти",
    r"登录|ログイン|로그인",
)
_LOGIN_REQUEST = _phrases(
    r"(please |you (must|need to|have to) )(be )?(log|sign)(ged|ed)?[ -]?in"
    r"|(log|sign) ?in to (continue|view|see|access)",
    r"bitte (melden|loggen) sie sich|sie müssen (sich anmelden|angemeldet sein)|veuillez vous connecter",
)
_LOGIN_WORDS = _phrases(
    r"(log|sign)(ged|ed|ing)?[ -]?(in|up|on)|passwor|account|regist|user ?name|e-?mail|remember|subscri|member|session",
    r"anmeld|melden|konto|connect|mot de passe|contraseña|©|terms|privacy",
)
_CONSENT_TITLE = _phrases(
    r"before you (continue|go)\b.*|(we (value|respect|care about) )?your privacy( choices| matters| is important.*)?",
    r"(cookie |privacy )?consent( required)?|(we use|this (web)?site uses|accept) cookies|cookies|cookie ?wall",
    r"(cookie|privacy) (settings|preferences|choices|notice)|bevor sie (fortfahren|zu .* weitergehen)",
    r"(cookie|datenschutz|privatsphäre)-?einstellungen|wir (verwenden|nutzen) cookies"
    r"|(ihre )?(zustimmung|einwilligung)",
    r"ihre privatsphäre.*|wir (respektieren|schätzen) ihre privatsphäre|avant de continuer|antes de continuar",
)
_CONSENT_REQUEST = _phrases(
    r"\bwe(,? and our (\d+ )?\w+)?,? (use|store|process)\b[^.]{0,80}(cookies|device|personal data)",
    r"this (web)?site uses cookies|\bwir\b[^.]{0,80}(cookies|tracking)|mit werbung (und tracking|weiterlesen)",
    r"nous[^.]{0,40} utilisons des cookies|(utilizamos|usamos|utilizziamo|gebruiken) (i )?cookie",
)
_CONSENT_WORDS = _phrases(
    r"cookie|consent|privacy|partners|personal(i[sz]ed| data)|advertis|\bads\b|tracking|accept|reject|settings|choice",
    r"zustimm|einwillig|datenschutz|werbung|widerruf|einstellungen|données|privacidad|toestemming|©",
)
_ACCEPT = _phrases(
    r"(yes,? )?(i )?(accept|agree|allow|consent)|got it|ok\b|(alle[sn]? |cookies )?(akzeptieren|zustimmen|annehmen)",
    r"einverstanden|ich stimme zu|(tout |j.)accepte|acept|accett|aceit|akkoord|godkänn|mit werbung",
)
_COOKIE_WORDS = (
    "cookie",
    "ciastecz",
    "eväste",
    "kakor",
    "informasjonskaps",
    "çerez",
    "süti",
    "куки",
    "クッキー",
    "쿠키",
)
_COOKIES = _phrases(*_COOKIE_WORDS)
_CONSENT_BOX = _phrases(r"cookie|consent|gdpr|\bcmp|onetrust|didomi")
_SCRIPT_REQUEST = _phrases(
    r"(enable|activate|turn on|requires?|needs?|without|aktivieren sie|activer|activa|habilit\w+) javascript",
    r"javascript (is |must be |ist |wird |muss )?(required|disabled|enabled|not |(de)?aktivier|benötigt|erforderlich)",
)
_LOADING = _phrases(r"(loading|please wait|lädt|wird geladen|chargement|cargando)\b.{0,20}")
_MOUNT_POINTS = {"root", "app", "__next", "__nuxt", "___gatsby", "react-root", "app-root", "application", "svelte"}


def why_wall(markup: Markup, page: Page) -> str | None:
    size = sum(len(block.text) for block in markup.content)
    if size > _LONGEST_WALL:
        return None
    if size < _LONGEST_CHALLENGE and _is_challenge(markup, page):
        return _CHALLENGE()
    if _is_login(markup):
        return _LOGIN()
    if _is_consent_wall(markup):
        return _CONSENT()
    if size < _LONGEST_CHALLENGE and _is_shell(markup):
        return JAVASCRIPT_SHELL()
    return None


def _is_challenge(markup: Markup, page: Page) -> bool:
    if page.header("cf-mitigated") == "challenge":
        return True
    sentences = (sentence for block in markup.content for sentence in re.split(r"(?<=[.!?]) ", block.text))
    asks = any(map(_CHALLENGE_REQUEST.match, sentences))
    titled = _is_titled(markup, _CHALLENGE_TITLE) or bool(_CHALLENGE_REQUEST.match(markup.title))
    if not (asks or titled) and markup.blocks:
        return False
    coded = bool(_CHALLENGE_CODE.search(page.body))
    is_bare = sum(block.is_link for block in markup.blocks) < 3 and not markup.article
    rest = _other_content(markup.content, _CHALLENGE_REQUEST)
    if asks:
        leads = any(_CHALLENGE_REQUEST.match(block.text) for block in markup.content[:2])
        return (titled and (coded or is_bare)) or (is_bare and leads and (coded or rest < _OTHER_TEXT))
    return is_bare and ((coded and (titled or not markup.blocks)) or (titled and not rest))


def _is_login(markup: Markup) -> bool:
    fields = [field for field in markup.root.iter("input") if field.get("type", "").lower() == "password"]
    titled = _is_titled(markup, _LOGIN_TITLE)
    asks = any(_LOGIN_REQUEST.match(block.text) for block in markup.content)
    if not fields and not (titled and (asks or markup.root.find(".//form") is not None)):
        return False
    forms = {form for field in fields for form in field.iterancestors("form") if len("".join(form.itertext())) < 2000}
    outside = _outside(markup.content, forms)
    # Without this, a short page on how to log in would turn into a wall through the site's search or log-in box.
    places = {block.element for block in markup.blocks if block.chrome}
    in_margin = all(_is_in_margin(field, places) for field in fields or markup.root.iter("form"))
    if asks and titled and not fields:
        return _other_content(outside, _LOGIN_WORDS) < _OTHER_TEXT and len(joined(outside)) < 300
    if in_margin:
        return False
    if titled:
        return _other_content(outside, _LOGIN_WORDS) < 2 * _OTHER_TEXT and len(joined(outside)) < 800
    if asks:
        return not _other_content(outside, _LOGIN_WORDS) and len(joined(outside)) < 400
    lines = [block for block in outside if block.element.tag not in HEADINGS]
    is_brief = len(outside) - len(lines) < 2 and len(joined(lines)) < 2 * _OTHER_TEXT and not markup.article
    return bool(forms) and is_brief and all(_LOGIN_WORDS.search(block.text) for block in lines)


def _is_in_margin(element: Element, places: set[Element]) -> bool:
    lineage = (element, *element.iterancestors())
    return any(part in places or part.tag in ("nav", "aside", "header", "footer") for part in lineage)


def _is_consent_wall(markup: Markup) -> bool:
    text = joined(markup.blocks)[: 2 * _LONGEST_WALL]
    if not any(map(text.lower().__contains__, (*_COOKIE_WORDS, "consent", "tracking", "partner"))):
        return False
    buttons = [control for control in markup.root.iter("button", "input", "a") if _accepts(control)]
    asks = bool(_CONSENT_REQUEST.search(text))
    if not buttons and not asks:
        return _is_bare_question(markup)
    boxes = {box for button in buttons for box in _consent_boxes(button)}
    outside = _outside(markup.content, boxes)
    if boxes and not outside:
        return True
    rest = _other_content(outside, _CONSENT_WORDS)
    if _is_titled(markup, _CONSENT_TITLE, outside):
        is_banner = boxes and _other_content(outside, None) > _OTHER_TEXT
        return not is_banner and rest < 3 * _OTHER_TEXT and (bool(buttons) or (not rest and len(text) < 600))
    is_request = bool(buttons) and asks and not boxes and not rest and sum(block.is_link for block in outside) < 5
    return is_request or (not boxes and _is_bare_question(markup))


def _is_bare_question(markup: Markup) -> bool:
    """In any language: a few lines on cookies, a button to press, and no site around them."""
    fields = [field.get("type", "text").lower() for field in markup.root.iter("input")]
    has_button = "submit" in fields or markup.root.find(".//button") is not None
    if not has_button or {"text", "search"} & set(fields) or markup.article or markup.root.find(".//pre") is not None:
        return False
    if any(block.chrome for block in markup.blocks) or sum(block.is_link for block in markup.blocks) > 3:
        return False
    size = _other_content(markup.blocks, None)
    return 0 < size < _LONGEST_CHALLENGE and _other_content(markup.blocks, _COOKIES) < size / 2


def _accepts(control: Element) -> bool:
    label = tidy(control.get("value", "") if control.tag == "input" else "".join(control.itertext()))
    is_plain_link = control.tag == "a" and len(label.split()) > 3
    return len(label) < 50 and not is_plain_link and bool(_ACCEPT.match(label))


def _consent_boxes(button: Element) -> Iterable[Element]:
    """The banner around a button: what is named for it, or else the nearest element that speaks of consent."""
    ancestors = [element for element in button.iterancestors() if element.tag not in ("html", "body", "main")]
    named = [element for element in ancestors if _CONSENT_BOX.search(names(element))]
    return named or [element for element in ancestors if _CONSENT_REQUEST.search(tidy("".join(element.itertext())))][:1]


def _is_shell(markup: Markup) -> bool:
    if "refresh" in markup.meta or _shows(markup, "frame", "iframe"):
        return False
    notices = [tidy("".join(element.itertext())) for element in markup.root.iter("noscript")]
    is_notice = [bool(_SCRIPT_REQUEST.search(block.text) or _LOADING.fullmatch(block.text)) for block in markup.content]
    rest = [
        block for block, notice in zip(markup.content, is_notice, strict=True) if not notice or len(block.text) > 200
    ]
    asks = any(map(_SCRIPT_REQUEST.search, notices)) or any(is_notice)
    has_scripts = markup.root.find(".//script") is not None
    mount_points = unfilled_mount_points(markup.root)
    if mount_points and has_scripts:
        # A few bare words in the element that a script will fill say "loading", in whatever language.
        rest = [block for block in rest if block.element not in mount_points]
        return not rest or (asks and len(joined(rest)) < _OTHER_TEXT / 2)
    if rest:
        return False
    return asks or (has_scripts and next(markup.root.iter("a", "area"), None) is None and not _shows(markup, "img"))


def unfilled_mount_points(root: Element) -> list[Element]:
    """The elements that a script is to fill. Until then they hold a few words at most."""
    return [
        element
        for element in root.iter("div", "main", "app-root")
        if (element.get("id") in _MOUNT_POINTS or element.tag == "app-root")
        and len("".join(element.itertext()).strip()) < 30
    ]


def _shows(markup: Markup, *tags: str) -> bool:
    """Trackers put a hidden frame or a pixel into shells too."""
    return any(
        next(element.iterancestors("noscript"), None) is None and not HIDING.search(element.get("style", ""))
        for element in markup.root.iter(*tags)
    )


def _is_titled(markup: Markup, titles: re.Pattern[str], blocks: list[Block] | None = None) -> bool:
    headings = [block.text for block in (markup.content if blocks is None else blocks) if block.element.tag in HEADINGS]
    return any(titles.fullmatch(part.strip(" .…!?")) for part in (*_SEGMENTS.split(markup.title), *headings[:1]))


def _outside(blocks: list[Block], boxes: set[Element]) -> list[Block]:
    return [block for block in blocks if boxes.isdisjoint(block.lineage)]


def _other_content(blocks: list[Block], subject: re.Pattern[str] | None) -> int:
    """The characters in paragraphs on any other subject."""
    paragraphs = (block for block in blocks if block.element.tag not in HEADINGS and block.element.tag != "button")
    texts = (block.text for block in paragraphs if not block.is_link and len(block.text) > 20)
    return sum(len(text) for text in texts if not (subject and subject.search(text)))
