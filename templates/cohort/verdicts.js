// The verdicts that the worklist knows of. An entry waits in the browser's storage, under a key of
// its own so that no tab can erase another's, until it comes back among the stored ones.
const facts = JSON.parse(document.getElementById("facts").textContent);
const isServed = location.protocol === "http:" && location.hostname === "127.0.0.1";
const prefix = `gastropath ${facts.folder} `;
const keptPrefix = `${prefix}entry `;
const KEPT_MS = 24 * 60 * 60 * 1000;
let stored = facts.stored;

const fold = (text) => text.normalize("NFKC").toUpperCase().toLowerCase().trim().replace(/\s+/g, " ");
const caseKey = (item) => JSON.stringify([fold(item.case), item.organ]);
const byTime = (first, second) => Date.parse(first.time) - Date.parse(second.time);
const isCorrection = (entry) => !("case" in entry);
const subjectOf = (entry) => JSON.stringify([entry.sitting, entry.case, entry.organ]);
const markOf = (entry) => subjectOf(entry) + Date.parse(entry.time);

function keptItems() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(keptPrefix));
  const items = keys.map((key) => ({ key, ...JSON.parse(localStorage.getItem(key)) }));
  return items.filter((item) => item.entry);
}

const waitingItems = () => keptItems().filter((item) => item.state !== "stored");

// `state` is "entered", "saved" in a file, or "stored" in the audit's folder.
function keep(entry, state) {
  localStorage.setItem(keptPrefix + markOf(entry), JSON.stringify({ entry, state }));
}

// The time is later than that of the entry it follows, even if the clock was set back.
function enter(fields, follows) {
  const time = Math.max(Date.now(), follows ? Date.parse(follows.time) + 1 : 0);
  const entry = { ...fields, time: new Date(time).toISOString() };
  const drafts = keptItems().filter((item) => subjectOf(item.entry) === subjectOf(entry));
  keep(entry, "entered");
  for (const draft of drafts) {
    if (markOf(draft.entry) !== markOf(entry)) localStorage.removeItem(draft.key);
  }
}

// A stored entry is kept for a day, as another tab may not have heard of it.
function noteStored() {
  const marks = new Set([...stored.verdicts, ...stored.corrections].map(markOf));
  for (const { key, entry, state } of keptItems().filter((item) => marks.has(markOf(item.entry)))) {
    if (Date.now() - Date.parse(entry.time) > KEPT_MS) localStorage.removeItem(key);
    else if (state !== "stored") keep(entry, "stored");
  }
}

function asFile(entries) {
  const verdicts = entries.filter((entry) => !isCorrection(entry));
  return { format: 2, verdicts, corrections: entries.filter(isCorrection) };
}

function allEntries() {
  const kept = keptItems().map(({ entry, state }) => ({ ...entry, isWaiting: state !== "stored" }));
  const entries = [...kept, ...stored.verdicts, ...stored.corrections];
  const once = new Map(entries.map((entry) => [markOf(entry) + (entry.sitting || entry.reviewer), entry]));
  return [...once.values()].sort(byTime);
}

function fileKey(path) {
  const parts = [];
  for (const part of path.toLowerCase().split(/[\\/]/)) {
    if (part === "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}

// What the reviewer was shown.
function basisOf(item) {
  const files = item.slides.map((slide) => fileKey(slide.path)).sort();
  return JSON.stringify([item.signed_class, item.model_class, files]);
}

// By case, and then by reviewer: their last word, under their corrected name. See `Verdicts.standing`.
function lastEntries() {
  const { verdicts, corrections } = asFile(allEntries());
  const names = new Map(corrections.map((one) => [one.sitting, one.reviewer]));
  const byCase = new Map();
  for (const entry of verdicts) {
    const reviewer = names.get(entry.sitting) ?? entry.reviewer;
    const byReviewer = byCase.get(caseKey(entry)) ?? new Map();
    const before = byReviewer.get(fold(reviewer));
    const keepsVerdict = !entry.verdict && !entry.withdrawn && before && basisOf(before) === basisOf(entry);
    const verdict = keepsVerdict ? before.verdict : entry.verdict;
    byCase.set(caseKey(entry), byReviewer.set(fold(reviewer), { ...entry, reviewer, verdict }));
  }
  return byCase;
}

// Sends what waits, and learns what others have stored. It throws if that fails.
async function exchange() {
  const waiting = waitingItems().map((item) => item.entry);
  const sending = { method: "POST", body: JSON.stringify(asFile(waiting)) };
  const answer = await fetch("verdicts.json", waiting.length ? sending : {});
  if (!answer.ok) throw new Error(await answer.text());
  stored = await answer.json();
  noteStored();
}

function saveFile() {
  const listed = new Set(facts.cases.map(caseKey));
  const belongs = (entry) => entry.isWaiting || isCorrection(entry) || listed.has(caseKey(entry));
  const entries = allEntries().filter(belongs).map(({ isWaiting, ...entry }) => entry);
  const text = JSON.stringify(asFile(entries), null, 2);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `verdicts-${localTime(Date.now()).replace(" ", "-").replace(":", "")}.json`;
  link.click();
  for (const item of waitingItems()) keep(item.entry, "saved");
}

function localTime(time) {
  const date = new Date(time);
  const shifted = new Date(date - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 16).replace("T", " ");
}

const currentReviewer = () => JSON.parse(localStorage.getItem(`${prefix}reviewer`));

function startSitting(name) {
  const sitting = crypto.getRandomValues(new Uint32Array(2)).join("-");
  localStorage.setItem(`${prefix}reviewer`, JSON.stringify({ name, sitting }));
}

function correctName(name) {
  const { sitting } = currentReviewer();
  const last = allEntries().findLast((entry) => isCorrection(entry) && entry.sitting === sitting);
  enter({ sitting, reviewer: name }, last);
  localStorage.setItem(`${prefix}reviewer`, JSON.stringify({ name, sitting }));
}

const endSitting = () => localStorage.removeItem(`${prefix}reviewer`);

// Pages of 0.1.0 and 0.2.0 kept all that waited under one key.
function adoptEarlierDrafts() {
  const key = `gastropath verdicts ${location.pathname}`;
  for (const { given, saved } of Object.values(JSON.parse(localStorage.getItem(key) ?? "{}"))) {
    keep({ ...given, sitting: "" }, saved ? "saved" : "entered");
  }
  localStorage.removeItem(key);
}
