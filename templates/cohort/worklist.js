// A page cannot write files. Verdicts wait in the browser's storage until `audit` has stored them.
const byId = (id) => document.getElementById(id);
const { cases } = JSON.parse(byId("facts").textContent);
const storageKey = `gastropath verdicts ${location.pathname}`;
const keyOf = (item) => JSON.stringify([item.case, item.organ]);
const basisOf = (item) => JSON.stringify([item.signed_class, item.model_class, item.slides]);
const load = () => JSON.parse(localStorage.getItem(storageKey) ?? "{}");

// Storage is read anew for each change, as the page may be open in several tabs.
function update(change) {
  const waiting = load();
  change(waiting);
  localStorage.setItem(storageKey, JSON.stringify(waiting));
  const entries = Object.values(waiting);
  const unsaved = entries.filter((entry) => !entry.saved).length;
  byId("save").disabled = !entries.length;
  byId("status").textContent = unsaved
    ? `Verdicts not yet saved: ${unsaved}.`
    : entries.length
      ? "To store the saved verdicts, put the file beside this page and run the audit again."
      : "";
}

function waitingFor(item, waiting) {
  const entry = waiting[keyOf(item)];
  return entry && basisOf(entry.given) === basisOf(item) ? entry.given : null;
}

function mark(card, given) {
  card.querySelector("output").textContent = `Verdict ${given.verdict}, not yet stored`;
}

function record(card, item, form) {
  const { verdict, comment } = form.elements;
  if (!verdict.value) return;
  const given = {
    ...item,
    verdict: verdict.value,
    comment: comment.value,
    reviewer: byId("reviewer").value.trim(),
    time: new Date().toISOString(),
  };
  update((waiting) => (waiting[keyOf(item)] = { given, saved: false }));
  mark(card, given);
}

function hasReviewer() {
  const field = byId("reviewer");
  field.setCustomValidity(field.value.trim() ? "" : "Enter your name first.");
  return field.reportValidity();
}

function addForm(card) {
  if (card.querySelector("form")) return;
  const item = cases[card.dataset.index];
  card.append(byId("form").content.cloneNode(true));
  card.querySelector(".slides").textContent = item.slides.map((slide) => slide.path).join(", ");
  const form = card.querySelector("form");
  const given = waitingFor(item, load());
  form.elements.verdict.value = given?.verdict ?? "";
  form.elements.comment.value = given?.comment ?? "";
  form.onsubmit = (event) => event.preventDefault();
  form.onclick = (event) => !event.target.matches("input") || hasReviewer();
  form.oninput = () => hasReviewer() && record(card, item, form);
}

function save(waiting) {
  const entries = Object.values(waiting);
  const text = JSON.stringify({ format: 1, verdicts: entries.map((entry) => entry.given) }, null, 2);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `verdicts-${new Date().toISOString().slice(0, 19).replaceAll(":", "")}.json`;
  link.click();
  for (const entry of entries) entry.saved = true;
}

function showHeatmaps() {
  document.body.classList.toggle("no-heat", !byId("heatmaps").checked);
}

update((waiting) => {
  for (const card of document.querySelectorAll(".case")) {
    const item = cases[card.dataset.index];
    const time = waiting[keyOf(item)]?.given.time;
    if (time && Date.parse(time) === Date.parse(item.verdict?.time)) delete waiting[keyOf(item)];
    const given = waitingFor(item, waiting);
    if (given && !(Date.parse(given.time) < Date.parse(item.verdict?.time))) mark(card, given);
  }
});
document.querySelectorAll(".case[open]").forEach(addForm);
document.addEventListener("toggle", ({ target }) => target.matches(".case") && addForm(target), true);
byId("save").onclick = () => update(save);
byId("reviewer").oninput = ({ target }) => target.setCustomValidity("");
byId("heatmaps").onchange = showHeatmaps;
showHeatmaps();
