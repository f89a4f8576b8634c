// Filters and pages the pairs. Without scripts, all of them are listed.
const PAGE = 15;
const filters = document.querySelector(".filters");
const more = document.querySelector("#more");
const pairs = [...document.querySelectorAll(".pair")].map((element) => ({
  element,
  marks: element.dataset.marks.split(" "),
}));
let room = PAGE;

function textOf(pair) {
  const pieces = () => [...pair.element.querySelectorAll(".text, pre")];
  return (pair.text ??= pieces().map((piece) => piece.textContent).join("\n").toLowerCase());
}

function matching({ search, candidate, category }) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return pairs.filter(
    (pair) =>
      (!candidate || pair.element.dataset.candidate === candidate) &&
      (!category || pair.element.dataset.category === category) &&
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
  const shown = new Set(listed.slice(0, room));
  for (const pair of pairs) pair.element.hidden = !shown.has(pair);
  countMarks(found);
  document.querySelector("#shown").textContent = listed.length
    ? `Showing ${shown.size} of ${listed.length}.`
    : "No pair matches.";
  more.hidden = shown.size === listed.length;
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
document.addEventListener("toggle", fillSetup, true);
refresh();
