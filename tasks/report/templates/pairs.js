// Filters and pages the pairs. Each lies in a <noscript>, which a browser with scripts reads as
// mere text: it builds only the pairs that are shown. Without scripts, all of them are listed.
const PAGE = 15;
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&#34;": '"', "&#39;": "'", "&amp;": "&" };
const filters = document.querySelector(".filters");
const listing = document.querySelector(".listing");
const more = document.querySelector("#more");
const pairs = [...listing.children].map(({ dataset, textContent }) => ({
  ...dataset,
  marks: dataset.marks.split(" "),
  html: textContent,
}));
let room = PAGE;

function textOf(pair) {
  return (pair.text ??= pair.html
    .replace(/<[^>]*>/g, " ")
    .replace(/&#?\w+;/g, (entity) => ENTITIES[entity])
    .toLowerCase());
}

function elementOf(pair) {
  return (pair.element ??= new Range().createContextualFragment(pair.html).firstElementChild);
}

function matching({ search, candidate, category }) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return pairs.filter(
    (pair) =>
      (!candidate || pair.candidate === candidate) &&
      (!category || pair.category === category) &&
      words.every((word) => textOf(pair).includes(word)),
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

function refresh() {
  const chosen = Object.fromEntries(new FormData(filters));
  const found = matching(chosen);
  const listed = marked(found, chosen.mark);
  const shown = listed.slice(0, room);
  listing.replaceChildren(...shown.map(elementOf));
  countMarks(found);
  document.querySelector("#shown").textContent = listed.length
    ? `Showing ${shown.length} of ${listed.length}.`
    : "No pair matches.";
  more.hidden = shown.length === listed.length;
}

function fillSetup({ target }) {
  if (target.dataset.setup && target.children.length === 1) {
    target.append(document.getElementById(target.dataset.setup).content.cloneNode(true));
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
filters.hidden = false;
refresh();
