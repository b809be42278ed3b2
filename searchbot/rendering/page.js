// Runs in each rendered page before its own scripts. tab.py calls what it leaves in __searchbot.
(() => {
  const SOON = 3000; // Milliseconds. A later timer is more likely a session's end than the page's content.
  const { setTimeout, clearTimeout, requestIdleCallback } = window;
  const timers = new Map();

  window.setTimeout = (callback, delay, ...values) => {
    if (typeof callback !== "function" || !(delay > 0 && delay <= SOON)) return setTimeout(callback, delay, ...values);
    const run = () => {
      window.clearTimeout(id);
      callback(...values);
    };
    const id = setTimeout(run, delay);
    timers.set(id, { run, due: performance.now() + Number(delay) });
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clearTimeout(id);
  };

  // The elements that have an open shadow tree, innermost first.
  const hosts = (root) =>
    [...root.querySelectorAll("*")].flatMap((each) => (each.shadowRoot ? [...hosts(each.shadowRoot), each] : []));

  const textLength = () => {
    const main = document.querySelector("main article, article, main, [role=main]") ?? document.body;
    const shadows = main ? hosts(main).flatMap((host) => [...host.shadowRoot.children]) : [];
    const shown = [main, ...shadows.filter((each) => !each.matches("style, script"))];
    return shown.reduce((sum, each) => sum + (each?.innerText ?? "").trim().length, 0);
  };

  // Where the fragment is the route, "#heading" would lead to another page. Docsify has "#/page?id=heading" instead.
  const mendAnchors = () => {
    if (!/^#!?\//.test(location.hash)) return;
    const route = location.hash.slice(1).split("?")[0];
    for (const heading of document.querySelectorAll(":is(h1, h2, h3, h4, h5, h6)[id]")) {
      if (window.$docsify) heading.id = `${decodeURI(route)}?id=${heading.id}`;
      else heading.removeAttribute("id");
    }
  };

  const dropHeadingsFromLinks = () => {
    for (const link of window.$docsify ? document.querySelectorAll('a[href*="?id="]') : []) {
      link.setAttribute("href", link.getAttribute("href").replace(/\?id=.*/, ""));
    }
  };

  const flattenShadowTrees = () => {
    for (const host of hosts(document)) {
      const copy = document.createElement("div");
      copy.append(...[...host.shadowRoot.childNodes].map((node) => node.cloneNode(true)));
      host.prepend(copy);
    }
  };

  // An error in the page's own code, or a URL that it has mangled, costs only that step.
  const attempt = (step) => {
    try {
      step();
    } catch {}
  };

  const isLoaded = () => document.readyState === "complete";

  Object.defineProperty(window, "__searchbot", {
    value: {
      async state() {
        await new Promise((done) => requestIdleCallback(done, { timeout: 100 }));
        return [isLoaded(), textLength(), (document.body?.textContent.length ?? 0) + document.links.length];
      },
      runTimers() {
        const waiting = [...timers].sort(([, a], [, b]) => a.due - b.due);
        for (const [id, { run }] of waiting) if (timers.has(id)) attempt(run);
        return waiting.length;
      },
      finish() {
        const length = textLength();
        for (const step of [mendAnchors, dropHeadingsFromLinks, flattenShadowTrees]) attempt(step);
        for (const notice of document.querySelectorAll("noscript")) notice.remove();
        return [isLoaded(), length];
      },
    },
  });
})();
