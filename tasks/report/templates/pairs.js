// Filters and pages the pairs. Each lies in a <noscript>, which a browser with scripts reads as
// mere text: it builds only the pairs that are shown. Without scripts, all of them are listed.
const PAGE = 15;
// What users, models and judges wrote, as against the page's own labels.
const WRITTEN = ".text, pre";
const filters = document.querySelector(".filters");
const listing = document.querySelector(".listing");
const more = document.querySelector("#more");
const pairs = [...listing.children].map(({ dataset, textContent }) => ({
  ...dataset,
  marks: dataset.marks.split(" "),
  html: textContent,
}));
let room = PAGE;

function elementOf(pair) {
  return (pair.element ??= new Range().createContextualFragment(pair.html).firstElementChild);
}

const setupOf = (details) => document.getElementById(details.dataset.setup).content;
const writtenIn = (root) => [...root.querySelectorAll(WRITTEN)].map((one) => one.textContent).join("\n").toLowerCase();
const setupTexts = new Map();

// Most pairs share one setup, whose text is kept once.
function textsOf(pair) {
  if (pair.texts) return pair.texts;
  const setups = [...elementOf(pair).querySelectorAll("[data-setup]")].map((details) => {
    const id = details.dataset.setup;
    if (!setupTexts.has(id)) setupTexts.set(id, writtenIn(setupOf(details)));
    return setupTexts.get(id);
  });
  return (pair.texts = [writtenIn(elementOf(pair)), ...setups]);
}

const wordsOf = (search) => search.toLowerCase().split(/\s+/).filter(Boolean);

// A copy of the pair, opened wherever it has one of the words, which are marked.
function withMarks(pair, words) {
  const copy = elementOf(pair).cloneNode(true);
  const escaped = words.map((word) => word.replace(/[^\p{L}\p{N}]/gu, (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`));
  const pattern = new RegExp(`(${escaped.join("|")})`, "iu");
  copy.querySelectorAll("[data-setup]").forEach((target) => fillSetup({ target }));
  for (const written of copy.querySelectorAll(`${WRITTEN}, .question`)) {
    const walker = document.createTreeWalker(written, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    for (const node of nodes.filter((one) => pattern.test(one.data))) {
      node.replaceWith(...node.data.split(pattern).map((piece, at) => (at % 2 ? markOf(piece) : piece)));
    }
  }
  for (const details of [copy, ...copy.querySelectorAll("details")]) {
    details.open = Boolean(details.querySelector(":scope > :not(summary) mark"));
  }
  return copy;
}

const markOf = (text) => Object.assign(document.createElement("mark"), { textContent: text });

function matching({ search, candidate, category }) {
  const words = wordsOf(search);
  return pairs.filter(
    (pair) =>
      (!candidate || pair.candidate === candidate) &&
      (!category || pair.category === category) &&
      words.every((word) => textsOf(pair).some((text) => text.includes(word))),
  );
}

const marked = (found, mark) => found.filter((pair) => !mark || pair.marks.includes(mark));

function countMarks(found) {
  for (const chip of filters.querySelectorAll(".chip:has(span)")) {
    const mark = chip.control.value;
    chip.hidden = !marked(pairs, mark).length;
    chip.lastElementChild.textContent = marked(found, mark).length;
  }
}

// The controls are not printed, and a part of the list must not pass for all of it.
function nameFilters({ mark, search, candidate, category }) {
  const chip = mark && filters.querySelector(".chip:has(:checked)");
  const named = [
    chip && [...chip.childNodes].find((node) => node.data?.trim()).data.trim(),
    candidate && `the candidate ${candidate}`,
    category && `the category ${category}`,
    search.trim() && `the words "${search.trim()}"`,
  ].filter(Boolean);
  Object.assign(document.querySelector("#filtered"), {
    textContent: `Filtered by: ${named.join("; ")}.`,
    hidden: !named.length,
  });
}

function refresh() {
  const chosen = Object.fromEntries(new FormData(filters));
  const found = matching(chosen);
  const listed = marked(found, chosen.mark);
  const shown = listed.slice(0, room);
  const words = wordsOf(chosen.search);
  listing.replaceChildren(...shown.map((pair) => (words.length ? withMarks(pair, words) : elementOf(pair))));
  nameFilters(chosen);
  countMarks(found);
  document.querySelector("#shown").textContent = listed.length
    ? `Showing ${shown.length} of ${listed.length}.`
    : "No pair matches.";
  more.hidden = shown.length === listed.length;
}

function fillSetup({ target }) {
  if (target.dataset.setup && target.children.length === 1) {
    target.append(setupOf(target).cloneNode(true));
  }
}

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", () => {
  room = PAGE;
  refresh();
});
more.addEventListener("click", () => {
  room *= 4;
  refresh();
});
// A toggle does not bubble, so it is caught on its way down.
listing.addEventListener("toggle", fillSetup, true);
// On Back, a browser may restore the controls without telling of any input.
addEventListener("pageshow", () => setTimeout(refresh));
filters.hidden = false;
refresh();
