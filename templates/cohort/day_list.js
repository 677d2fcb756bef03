// Searching and filtering the day's list. The choices outlast the reloads of a watched folder.
const search = document.getElementById("search");
const kind = document.getElementById("kind");
const rows = [...document.querySelectorAll("tr.case")];
const texts = rows.map((row) => `${row.textContent} ${row.dataset.slides}`.toLowerCase());
const storageKey = `gastropath list ${location.pathname}`;
const RELOAD_MS = 30_000;

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  rows.forEach((row, index) => {
    const isOfKind = !kind.value || row.parentElement.dataset.urgency === kind.value;
    row.hidden = !isOfKind || !words.every((word) => texts[index].includes(word));
  });
  for (const group of document.querySelectorAll("tbody[data-urgency]")) {
    group.hidden = !group.querySelector(".case:not([hidden])");
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("shown").textContent = shown < rows.length ? `Showing ${shown} of ${rows.length}.` : "";
  sessionStorage.setItem(storageKey, JSON.stringify([search.value, kind.value]));
}

function showLinkedCase() {
  const name = decodeURIComponent(location.hash.slice(1)).toLowerCase();
  const linked = name && rows.find((row) => row.dataset.case.toLowerCase() === name);
  if (!linked) return;
  if (linked.hidden) search.value = kind.value = "";
  filter();
  for (const row of rows) row.classList.toggle("linked", row === linked);
  linked.scrollIntoView({ block: "center" });
  history.replaceState(null, "", location.pathname);
}

[search.value, kind.value] = JSON.parse(sessionStorage.getItem(storageKey)) ?? ["", ""];
if (kind.selectedIndex < 0) kind.value = "";
search.oninput = kind.onchange = filter;
addEventListener("hashchange", showLinkedCase);
filter();
showLinkedCase();
if (document.getElementById("watched")) {
  setInterval(() => document.activeElement === search || location.reload(), RELOAD_MS);
}
