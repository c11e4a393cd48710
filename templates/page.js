"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
all(".scripted").forEach((control) => (control.hidden = false));

document.getElementById("theme").addEventListener("click", () => {
  const dark = document.getElementById("dark");
  dark.media = matchMedia(dark.media).matches ? "not all" : "screen";
});

// A card's body waits in <noscript>, which the browser keeps as plain text, until the card comes near the screen.
// So a page of thousands of types opens at once, and is still whole without scripts.
const cards = all("#cards > .card");
function fill(card) {
  const waiting = card.querySelector(":scope > noscript");
  if (waiting) waiting.outerHTML = waiting.textContent;
}
const watcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => fill(entry.target)),
  { rootMargin: "1500px" },
);
cards.slice(0, 12).forEach(fill);
document.getElementById("cards")?.classList.add("ready");
cards.forEach((card) => watcher.observe(card));
addEventListener("beforeprint", () => cards.forEach(fill));

const search = document.getElementById("search");
function filter() {
  const wanted = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const keep = (element, text) => {
    const lower = text.toLowerCase();
    element.hidden = !wanted.every((word) => lower.includes(word));
    return !element.hidden;
  };
  let shown = cards.filter((card) => keep(card, `${card.dataset.name} ${card.dataset.words}`)).length;
  for (const section of all(".searched")) {
    const rows = all("tbody tr", section).filter((row) => keep(row, row.textContent)).length;
    section.hidden = rows === 0;
    shown += rows;
  }
  document.getElementById("shown").value = wanted.length ? `${shown} found` : "";
  showFirst();
}

function showFirst() {
  all("#cards > .card:not([hidden])").slice(0, 12).forEach(fill);
  const top = document.getElementById("cards").offsetTop - 64;
  if (scrollY > top) scrollTo(0, top);
}
search?.addEventListener("input", filter);
for (const button of all("[data-search]")) {
  button.addEventListener("click", () => {
    search.value = button.dataset.search;
    filter();
    document.getElementById("cards").scrollIntoView();
  });
}

document.getElementById("sort")?.addEventListener("change", ({ target: { value: key } }) => {
  const names = new Intl.Collator("en", { numeric: true });
  const order = (a, b) => (key === "name" ? names.compare(a.dataset.name, b.dataset.name) : b.dataset[key] - a.dataset[key]);
  const sorted = document.createDocumentFragment();
  const list = document.getElementById("cards");
  list.replaceChildren();
  (key ? [...cards].sort(order) : cards).forEach((card) => sorted.append(card));
  list.append(sorted);
  showFirst();
});

function step(distance) {
  const shown = all("#cards > .card:not([hidden])");
  const current = shown.indexOf(document.activeElement.closest("#cards > .card"));
  const next = current < 0 ? shown.find((card) => card.getBoundingClientRect().top > 0) : shown[current + distance];
  if (!next) return;
  fill(next);
  next.querySelector("h2 a").focus({ preventScroll: true });
  next.scrollIntoView();
}

addEventListener("keydown", (event) => {
  if (!search || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === search) {
    if (event.key === "Enter") step(1);
  } else if (event.key === "/") {
    event.preventDefault();
    search.select();
    search.focus();
  } else if ((event.key === "j" || event.key === "k") && event.target.tagName !== "SELECT") {
    step(event.key === "j" ? 1 : -1);
  }
});

// Pointing at a member lights it in both the picture and the table.
addEventListener("pointerover", ({ target }) => {
  all(".lit").forEach((element) => element.classList.remove("lit"));
  const member = target.closest?.("[data-row]");
  if (!member) return;
  all(`[data-row="${member.dataset.row}"]`, member.closest(".panel")).forEach((twin) => twin.classList.add("lit"));
});
