// Searchbot's search box for any site: <script src="https://search.example.org/widget.js" defer></script>
// The script tag may have data-source, data-tag, data-lang and data-theme. docs/widget.md describes them.
(() => {
  "use strict";

  const script = document.currentScript;
  if (customElements.get("searchbot-widget")) return;

  const TEXTS = {
    en: {
      search: "Search",
      terms: "Search terms",
      close: "Close",
      results: "Results",
      count: (n) => `${n.toLocaleString("en")} ${n === 1 ? "result" : "results"}`,
      none: (query) => `No results for “${query}”`,
      corrected: (query) => `Showing results for “${query}”`,
      partial: "No page has all of these words",
      all: "Show all results",
      pinned: "Pinned",
      control: "Ctrl",
      keys: [["↑↓", "choose"], ["↵", "open"], ["Esc", "close"]],
      unreachable: "The search cannot be reached. Check your connection and try again.",
      retry: "Try again",
      400: "This query cannot be searched.",
      401: "This search needs a password.",
      409: "There is nothing to search yet.",
    },
    de: {
      search: "Suchen",
      terms: "Suchbegriffe",
      close: "Schließen",
      results: "Treffer",
      count: (n) => `${n.toLocaleString("de")} Treffer`,
      none: (query) => `Keine Treffer für „${query}“`,
      corrected: (query) => `Treffer für „${query}“`,
      partial: "Keine Seite enthält alle diese Wörter",
      all: "Alle Treffer zeigen",
      pinned: "Empfohlen",
      control: "Strg",
      keys: [["↑↓", "auswählen"], ["↵", "öffnen"], ["Esc", "schließen"]],
      unreachable: "Die Suche ist nicht erreichbar. Prüfen Sie Ihre Verbindung und versuchen Sie es noch einmal.",
      retry: "Noch einmal versuchen",
      400: "Diese Anfrage lässt sich nicht suchen.",
      401: "Diese Suche braucht ein Passwort.",
      409: "Es gibt noch nichts zu durchsuchen.",
    },
  };

  const STYLE = `
    :host {
      --accent: var(--searchbot-accent, light-dark(#0f625d, #7fd0c6));
      --background: var(--searchbot-background, light-dark(#fff, #1d2221));
      --text: var(--searchbot-text, light-dark(#1e2222, #e4e6e1));
      --muted: var(--searchbot-muted, light-dark(#5e6462, #a0a8a5));
      --border: var(--searchbot-border, light-dark(#d9d6cd, #3a4241));
      --mark: var(--searchbot-mark, light-dark(#fbeab0, #54481c));
      --radius: var(--searchbot-radius, 12px);
      --font: var(--searchbot-font, system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif);
    }
    * { box-sizing: border-box; }
    [hidden] { display: none !important; }
    .opener, dialog { color-scheme: var(--scheme, light dark); background: var(--background); color: var(--text); font: 16px/1.45 var(--font); letter-spacing: normal; text-align: start; text-transform: none; }
    button { cursor: pointer; }
    :focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
    svg { flex: none; width: 1.15em; height: 1.15em; fill: none; stroke: var(--accent); stroke-linecap: round; stroke-width: 2.2; }
    kbd { padding: 1px 5px; border: 1px solid var(--border); border-radius: 4px; color: var(--muted); font: 12px var(--font); }
    mark { border-radius: 2px; background: var(--mark); color: inherit; }
    .opener { display: inline-flex; align-items: center; gap: 8px; min-height: 38px; padding: 0 12px; border: 1px solid var(--border); border-radius: var(--radius); font-size: 15px; }
    .opener:hover { border-color: var(--accent); }
    .opener kbd { margin-inline-start: 20px; }
    .floating { position: fixed; z-index: 1000; inset: auto 16px 16px auto; box-shadow: 0 4px 16px #0003; }
    dialog { width: min(var(--searchbot-width, 660px), 100vw - 32px); max-width: none; max-height: 78vh; margin: 10vh auto auto; padding: 0; border: 1px solid var(--border); border-radius: var(--radius); box-shadow: 0 20px 60px #0005; overflow: hidden; overflow-wrap: anywhere; }
    dialog[open] { display: flex; flex-direction: column; }
    dialog::backdrop { background: #10181799; }
    form { display: flex; align-items: center; gap: 12px; margin: 0; padding: 0 10px 0 18px; font-size: 18px; }
    input { flex: 1; width: 0; height: 58px; padding: 0; border: 0; background: none; color: inherit; font: inherit; }
    input:focus-visible { outline-color: transparent; }
    input::placeholder { color: var(--muted); }
    .plain { padding: 10px 8px; border: 0; border-radius: 6px; background: none; color: var(--accent); font: 14px var(--font); }
    [role=status] { margin: 0; color: var(--muted); font-size: 13px; }
    [role=status]:not(:empty) { padding: 10px 18px 4px; border-top: 1px solid var(--border); }
    [role=status].alone { padding-block: 36px; font-size: 15px; text-align: center; }
    .retry { align-self: center; margin: -24px 0 20px; }
    [role=listbox] { padding: 0 8px; overflow-y: auto; overscroll-behavior: contain; }
    [role=group] { margin-bottom: 6px; }
    [role=option] { display: block; padding: 8px 10px; border-radius: calc(var(--radius) * .66); color: inherit; text-decoration: none; scroll-margin: 8px; }
    [role=option] + [role=option] { margin-inline-start: 20px; padding-block: 5px; }
    [aria-selected=true] { background: color-mix(in srgb, var(--accent) 12%, transparent); box-shadow: inset 3px 0 var(--accent); outline: 1px solid transparent; }
    .title, .path { display: block; }
    .title { color: var(--accent); font-weight: 600; }
    .path { font-size: 14px; font-weight: 600; }
    .label { margin-inline-start: 8px; padding: 1px 6px; border: 1px solid var(--border); border-radius: 4px; color: var(--muted); font-size: 11px; vertical-align: 1px; white-space: nowrap; }
    .snippet { display: -webkit-box; overflow: hidden; color: var(--muted); font-size: 14px; -webkit-box-orient: vertical; -webkit-line-clamp: 2; }
    .snippet mark { color: var(--text); }
    footer { display: flex; gap: 14px; padding: 10px 18px; border-top: 1px solid var(--border); color: var(--muted); font-size: 13px; }
    footer a { margin-inline-start: auto; color: var(--accent); }
    @media (max-width: 600px), (max-height: 450px) {
      dialog { width: 100vw; height: 100dvh; max-height: none; margin: 0; border: 0; border-radius: 0; }
      footer { margin-top: auto; padding-block: 14px; }
      footer span, .opener kbd { display: none; }
    }
    @media print { .opener { display: none; } }
  `;

  const PAUSE = 80; // Milliseconds without a keystroke before the server is asked.
  const TIMEOUT = 10000;
  const READING_TIME = 1500; // An answer that stood so long was to a finished query.

  const language = [script.dataset.lang, document.documentElement.lang, ...navigator.languages]
    .map((code) => code?.slice(0, 2).toLowerCase())
    .find((code) => code in TEXTS) ?? "en";
  const texts = TEXTS[language];
  const filters = Object.fromEntries(["source", "tag"].filter((name) => script.dataset[name]).map((name) => [name, script.dataset[name]]));
  const address = (path, parameters) => new URL(parameters ? `${path}?${new URLSearchParams(parameters)}` : path, script.src);

  // Children that are strings become text nodes, so nothing crawled or typed is ever read as markup.
  function element(tag, attributes = {}, ...children) {
    const node = document.createElementNS(`http://www.w3.org/${["svg", "path"].includes(tag) ? "2000/svg" : "1999/xhtml"}`, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children.flat().filter(Boolean));
    return node;
  }

  const icon = () => element("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, element("path", { d: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0m-1.5 5 5 5" }));

  // The API counts in code points, and JavaScript in UTF-16 units.
  function markedSpans(text, spans) {
    const characters = Array.from(text);
    const slice = (start, end) => characters.slice(start, end).join("");
    let done = 0;
    const pieces = spans.flatMap(([start, end]) => (start < done ? [] : [slice(done, start), element("mark", {}, slice(start, (done = end)))]));
    return [...pieces, slice(done)];
  }

  // The API marks only snippets. In headings, mark where a word begins like one of the query's.
  function markedWords(text, query) {
    const words = query.match(/[\p{L}\p{N}]{2,}/gu)?.sort((a, b) => b.length - a.length);
    if (!words) return [text];
    const pieces = text.split(new RegExp(`(?<![\\p{L}\\p{N}])(${words.join("|")})`, "iu"));
    return pieces.map((piece, position) => (position % 2 ? element("mark", {}, piece) : piece));
  }

  class SearchWidget extends HTMLElement {
    #opener = element(
      "button",
      { type: "button", class: "opener", part: "button", lang: language, "aria-haspopup": "dialog", "aria-keyshortcuts": "/ Control+K Meta+K" },
      icon(),
      texts.search,
      element("kbd", { "aria-hidden": true }, /Mac|iP/.test(navigator.platform) ? "⌘ K" : `${texts.control} K`),
    );
    #input = element("input", {
      role: "combobox", "aria-label": texts.terms, "aria-controls": "results", "aria-autocomplete": "list", "aria-expanded": false,
      placeholder: texts.search, autocomplete: "off", autocapitalize: "none", spellcheck: false, enterkeyhint: "go", maxlength: 500, autofocus: "",
    });
    #closer = element("button", { type: "button", class: "plain" }, texts.close);
    #status = element("p", { role: "status" });
    #retry = element("button", { type: "button", class: "plain retry", hidden: "" }, texts.retry);
    #list = element("div", { id: "results", role: "listbox", "aria-label": texts.results, tabindex: -1, hidden: "" });
    #all = element("a", { hidden: "" }, texts.all);
    #form = element("form", { role: "search" }, icon(), this.#input, this.#closer);
    #dialog = element(
      "dialog",
      { "aria-label": texts.search, lang: language, part: "dialog" },
      this.#form, this.#status, this.#retry, this.#list,
      element("footer", {}, texts.keys.map(([key, meaning]) => element("span", { "aria-hidden": true }, element("kbd", {}, key), ` ${meaning}`)), this.#all),
    );
    #options = [];
    #chosen = -1;
    #timer;
    #request; // The AbortController of the one request whose answer is wanted.
    #shown; // The query whose answer is on the screen: { query, since, isCounted }.

    constructor() {
      super();
      const sheet = new CSSStyleSheet(); // Unlike a <style>, this passes the site's Content-Security-Policy.
      sheet.replaceSync(STYLE);
      this.attachShadow({ mode: "open" }).append(this.#opener, this.#dialog);
      this.shadowRoot.adoptedStyleSheets = [sheet];
      this.#listen();
    }

    place() {
      const hasOwnButton = document.querySelector("[data-searchbot]") !== null;
      const isInline = document.body.contains(script) && !hasOwnButton;
      this.#opener.hidden = hasOwnButton;
      this.#opener.classList.toggle("floating", !isInline);
      this.#applyTheme();
      if (isInline) script.after(this);
      else document.body.append(this);
    }

    open() {
      if (!this.isConnected) this.place(); // Sites that swap pages by script replace the body.
      this.#applyTheme();
      if (!this.#dialog.open) this.#dialog.showModal();
      this.#input.focus();
      this.#input.select();
    }

    #applyTheme() {
      this.style.setProperty("--scheme", ["light", "dark"].includes(script.dataset.theme) ? script.dataset.theme : "light dark");
    }

    #listen() {
      document.addEventListener("keydown", (event) => this.#onShortcut(event));
      document.addEventListener("click", (event) => {
        if (!event.target.closest?.("[data-searchbot]")) return;
        event.preventDefault();
        this.open();
      });
      addEventListener("pagehide", () => this.#count());
      this.#opener.addEventListener("click", () => this.open());
      this.#closer.addEventListener("click", () => this.#dialog.close());
      this.#retry.addEventListener("click", () => {
        this.#input.focus();
        this.#ask();
      });
      this.#all.addEventListener("click", () => (this.#shown.isCounted = true)); // The search page counts it.
      this.#dialog.addEventListener("close", () => this.#count());
      this.#dialog.addEventListener("mousedown", (event) => event.target === this.#dialog && this.#dialog.close());
      this.#dialog.addEventListener("keydown", (event) => this.#onKey(event));
      this.#input.addEventListener("input", () => this.#onInput());
      this.#form.addEventListener("submit", async (event) => {
        event.preventDefault();
        // Enter may come before the answer, and must not open a hit of an earlier query.
        if (this.#shown?.query === this.#input.value || (await this.#ask())) this.#options[this.#chosen]?.click();
        this.#count();
      });
    }

    #onShortcut(event) {
      const [target] = event.composedPath();
      const isTyping = target.isContentEditable || target.matches?.("input, textarea, select");
      const isCommand = event.ctrlKey || event.metaKey;
      if (event.defaultPrevented || !(isCommand ? event.key === "k" && !event.altKey : event.key === "/" && !isTyping)) return;
      event.preventDefault();
      this.open();
    }

    #onKey(event) {
      // To the site's own shortcuts the box is no text field, because they see only the shadow host.
      if (!event.ctrlKey && !event.metaKey) event.stopPropagation();
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step || event.isComposing || !this.#options.length) return;
      event.preventDefault();
      this.#input.focus();
      this.#choose((this.#chosen + step + this.#options.length) % this.#options.length);
      this.#options[this.#chosen].scrollIntoView({ block: "nearest" });
    }

    #onInput() {
      const shown = this.#shown;
      if (shown && performance.now() - shown.since > READING_TIME && !this.#input.value.startsWith(shown.query)) this.#count();
      this.#cancel();
      this.#timer = setTimeout(() => this.#ask(), PAUSE);
    }

    #cancel() {
      clearTimeout(this.#timer);
      this.#request?.abort();
      this.#request = undefined;
    }

    // Resolves to whether hits for what is in the box are now shown.
    async #ask() {
      this.#cancel();
      const query = this.#input.value;
      if (!query.trim()) return this.#showMessage("");
      const request = (this.#request = new AbortController());
      const timeout = setTimeout(() => request.abort(), TIMEOUT);
      const parameters = { q: query, ...filters, match: "best", prefix: true, counts: false, limit: 8 };
      let status, answer;
      try {
        const response = await fetch(address("api/search", parameters), { signal: request.signal });
        status = response.status;
        if (response.ok) answer = await response.json();
      } catch {
        // Offline, refused by CORS, timed out, or overtaken by further typing.
      }
      clearTimeout(timeout);
      if (this.#request !== request) return false;
      if (!answer?.hits) return this.#showMessage(texts[status] ?? texts.unreachable);
      if (answer.hits.length) this.#showHits(answer, query);
      else this.#showMessage(texts.none(query.trim()));
      this.#shown = { query, since: performance.now(), isCounted: false };
      return answer.hits.length > 0;
    }

    #showMessage(text) {
      this.#shown = undefined;
      this.#show(text, []);
      return false;
    }

    #showHits(answer, query) {
      this.#all.href = address("search/all", { q: query, ...filters });
      const status = [answer.corrected && texts.corrected(answer.corrected), answer.is_partial && texts.partial, texts.count(answer.stories)].filter(Boolean);
      this.#show(status.join(" · "), answer.hits.map((hit) => this.#group(hit, answer.corrected ?? query)));
    }

    #show(status, groups) {
      this.#status.textContent = status;
      this.#status.classList.toggle("alone", Boolean(status) && !groups.length);
      this.#retry.hidden = status !== texts.unreachable;
      this.#list.replaceChildren(...groups);
      this.#list.scrollTop = 0;
      this.#list.hidden = this.#all.hidden = !groups.length;
      this.#input.setAttribute("aria-expanded", groups.length > 0);
      this.#options = [...this.#list.querySelectorAll("[role=option]")];
      this.#options.forEach((option, position) => (option.id = `option-${position}`));
      this.#choose(groups.length ? 0 : -1);
    }

    // A page, with its best section and then the further ones.
    #group(hit, query) {
      const title = hit.title || hit.url;
      const labels = [hit.pinned && texts.pinned, hit.type !== "html" && hit.type.toUpperCase()].filter(Boolean);
      const heading = element("span", { class: "title" }, markedWords(title, query), labels.map((label) => element("span", { class: "label" }, label)));
      const options = [hit, ...hit.more_sections].map((part, position) => {
        const path = part.section.filter((step, depth) => depth > 0 || !title.includes(step)).slice(-2).join(" › ");
        const link = part.link || hit.url;
        const option = element(
          "a",
          { role: "option", tabindex: -1, ...(/^https?:\/\//.test(link) && { href: link }) },
          position === 0 && heading,
          path && element("span", { class: "path" }, markedWords(path, query)),
          part.snippet && element("span", { class: "snippet" }, markedSpans(part.snippet, part.highlights)),
        );
        option.addEventListener("mousemove", () => this.#choose(this.#options.indexOf(option)));
        for (const type of ["click", "auxclick"]) option.addEventListener(type, (event) => this.#onOpen(event, hit));
        return option;
      });
      return element("div", { role: "group", "aria-label": title, lang: hit.language ?? "", dir: "auto" }, options);
    }

    #choose(position) {
      this.#chosen = position;
      this.#options.forEach((option, at) => option.setAttribute("aria-selected", at === position));
      if (position < 0) this.#input.removeAttribute("aria-activedescendant");
      else this.#input.setAttribute("aria-activedescendant", this.#options[position].id);
    }

    #onOpen(event, hit) {
      if (event.button > 1) return;
      this.#count();
      this.#report("api/opened", { q: this.#shown.query, url: hit.url });
      // A link to a section of this very page loads nothing, so the dialog would stay in front of it.
      if (event.type === "click" && !event.ctrlKey && !event.metaKey && !event.shiftKey) this.#dialog.close();
    }

    // The query log leaves out what is searched while typing. This tells it that a query was finished.
    #count() {
      if (!this.#shown || this.#shown.isCounted) return;
      this.#shown.isCounted = true;
      this.#report("api/searched", { q: this.#shown.query });
    }

    #report(path, values) {
      fetch(address(path, { ...values, ...filters }), { method: "POST", keepalive: true }).catch(() => {});
    }
  }

  customElements.define("searchbot-widget", SearchWidget);
  const widget = new SearchWidget();
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", () => widget.place());
  else widget.place();
})();
