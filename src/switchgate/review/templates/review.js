// Keys, moving between pairs, and saving a verdict.
const ballot = document.querySelector("#ballot");
const setup = document.querySelector(".setup");

// With no place, the server shows the first pair that is still to do.
function goTo(place) {
  const address = new URL(location);
  place ? address.searchParams.set("at", place) : address.searchParams.delete("at");
  location.assign(address);
}

async function save(verdict) {
  const reply = await fetch(location, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ item: ballot.dataset.item, verdict, note: ballot.note.value }),
  });
  if (!reply.ok) throw new Error(await reply.text());
}

async function submit(event) {
  event.preventDefault();
  // A second key, pressed before the next pair shows, must not overwrite this verdict.
  if (ballot.inert) return;
  ballot.inert = true;
  try {
    await save(event.submitter.value);
    goTo(ballot.dataset.next);
  } catch (error) {
    const alert = ballot.querySelector("[role=alert]");
    alert.textContent = `This was not saved. ${error.message} Is the review command still running?`;
    alert.hidden = ballot.inert = false;
  }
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

ballot?.addEventListener("submit", submit);
document.addEventListener("keydown", press);
for (const button of document.querySelectorAll("[data-to]")) {
  button.addEventListener("click", () => goTo(button.dataset.to));
}
// The system prompt often holds the rules to judge by, so it stays open until it is closed.
if (setup) {
  setup.open = sessionStorage.setup !== "false";
  setup.addEventListener("toggle", () => (sessionStorage.setup = setup.open));
}
