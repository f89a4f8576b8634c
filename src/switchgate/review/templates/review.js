// Keys, moving between pairs, and saving a verdict.
// In milliseconds. A verdict this soon after a pair appears was meant for the pair before it.
const UNSEEN = 700;
const PATIENCE = 15_000;
const SILENT = "The server does not answer. Is Switchgate still running?";
const ballot = document.querySelector("#ballot");
const choices = document.querySelector(".choices");
const setup = document.querySelector(".setup");
const status = document.querySelector("#status");
let savedNote = ballot?.note.value;
let isBusy = false;
let patience;

const hasUnsavedNote = () => ballot && ballot.note.value.trim() !== savedNote.trim();

// While it waits, the page takes no other verdict and no other move.
function tell(words, { waits }) {
  clearTimeout(patience);
  isBusy = waits;
  if (choices) choices.disabled = ballot.note.readOnly = waits;
  status.textContent = words;
  status.classList.toggle("fault", !waits);
}

function awaitPage() {
  tell("Loading…", { waits: true });
  patience = setTimeout(() => tell(SILENT, { waits: false }), PATIENCE);
}

// With no place, the server shows the first pair that is still to do.
function goTo(place) {
  const address = new URL(location);
  place ? address.searchParams.set("at", place) : address.searchParams.delete("at");
  awaitPage();
  location.assign(address);
}

async function post(verdict) {
  const address = new URL(location);
  address.searchParams.set("by", document.querySelector("#reviewer").textContent);
  const waiting = new AbortController();
  patience = setTimeout(() => waiting.abort(), PATIENCE);
  const reply = await fetch(address, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ item: ballot.dataset.item, verdict, note: ballot.note.value }),
    signal: waiting.signal,
  }).catch(() => Promise.reject(new Error(`This may not have been saved. ${SILENT}`)));
  if (!reply.ok) throw new Error(`This was not saved. ${await reply.text()}`);
}

async function saveAndGo(verdict, place) {
  tell("Saving…", { waits: true });
  try {
    await post(verdict);
  } catch (error) {
    return tell(error.message, { waits: false });
  }
  savedNote = ballot.note.value;
  goTo(place);
}

// A note is stored with a verdict, so one that has none cannot be kept.
function move(place) {
  if (isBusy) return;
  if (!hasUnsavedNote()) return goTo(place);
  const given = ballot.querySelector("[aria-pressed=true]");
  if (given) return saveAndGo(given.value, place);
  if (!confirm("Your note is saved only with a verdict, or with Skip. Leave, and lose the note?")) return;
  ballot.note.value = savedNote;
  goTo(place);
}

function submit(event) {
  if (event.target !== ballot) return awaitPage();
  event.preventDefault();
  saveAndGo(event.submitter.value, ballot.dataset.next);
}

function press(event) {
  if (event.key === "Escape") return event.target.blur();
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (isShortcut || event.repeat || event.target.matches("textarea, input")) return;
  const keyed = [...document.querySelectorAll("[data-key]")];
  const control = keyed.find((one) => one.dataset.key.toLowerCase() === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  control.matches("textarea") ? control.focus() : control.click();
}

document.addEventListener("submit", submit);
document.addEventListener("keydown", press);
for (const button of document.querySelectorAll("[data-to]")) {
  button.addEventListener("click", () => move(button.dataset.to));
}
addEventListener("beforeunload", (event) => hasUnsavedNote() && event.preventDefault());
// A page that Back brings out of memory would still be waiting, and show an old verdict.
addEventListener("pageshow", (event) => event.persisted && location.reload());
if (choices) setTimeout(() => (choices.disabled = isBusy), UNSEEN);
// The system prompt often holds the rules to judge by, so it stays open until it is closed.
if (setup) {
  setup.open = sessionStorage.setup !== "false";
  setup.addEventListener("toggle", () => (sessionStorage.setup = setup.open));
}
