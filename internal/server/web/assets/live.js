// Keeps the page current: fetches it again, and swaps in each section that has changed.
"use strict";

const pause = 1500;

async function refresh() {
  const response = await fetch(location.href);
  if (response.status === 401 || response.status === 403) {
    location.reload();
    return;
  }
  if (!response.ok && response.status !== 404) {
    throw new Error(response.statusText);
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  const shown = document.querySelector("main");
  if (fresh.firstElementChild.id !== shown.firstElementChild.id) {
    shown.replaceWith(fresh);
    return;
  }
  for (const section of [...fresh.children]) {
    const old = document.getElementById(section.id);
    if (!old.isEqualNode(section)) {
      const scrolled = old.querySelector(".scroll")?.scrollLeft ?? 0;
      old.replaceWith(section);
      section.querySelector(".scroll")?.scrollTo(scrolled, 0);
    }
  }
}

async function follow() {
  const link = document.getElementById("link");
  try {
    if (!document.hidden) {
      await refresh();
    }
    link.textContent = "";
  } catch {
    link.textContent = "The server does not answer; this may be out of date.";
  }
  setTimeout(follow, pause);
}

setTimeout(follow, pause);
