// Tells the query log which hit was opened. The links themselves lead straight to their pages.
"use strict";

for (const type of ["click", "auxclick"]) {
  document.addEventListener(type, (event) => {
    const hit = event.target.closest("a[rel=noreferrer]")?.closest("[data-opened]");
    if (hit && event.button < 2) fetch(hit.dataset.opened, { method: "POST", keepalive: true }).catch(() => {});
  });
}
