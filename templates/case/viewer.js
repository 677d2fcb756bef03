"use strict";

const PIXELS_PER_MM = 5;
const MOST_MAGNIFIED = 0.25;
const CLOSE_UM_PER_PIXEL = 2;

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const exhibits = JSON.parse(byId("exhibits").textContent);
const viewer = byId("viewer");
const stage = byId("stage");

// The middle of the view in QuPath's pixels, and how many of them one screen pixel spans.
const view = { x: 0, y: 0, scale: 1 };
let scene = null;
let current = null;

function sceneOf(figure) {
  const svg = figure.querySelector("svg").cloneNode(true);
  const [x, y, width, height] = svg.getAttribute("viewBox").split(" ").map(Number);
  const overlay = svg.querySelector(".overlay");
  const tiles = byId(`tiles-${figure.dataset.slide}`).content.firstElementChild;
  const closeUps = all(`.close-up[data-slide="${figure.dataset.slide}"] image`, figure.closest(".sheet"));
  overlay.before(...closeUps.map((image) => image.cloneNode()), ...tiles.cloneNode(true).children);
  const toScreen = (length) => (length * PIXELS_PER_MM * parseFloat(svg.style.width)) / width;
  for (const path of all(":scope > path", overlay)) {
    path.style.strokeWidth = Math.max(toScreen(path.getAttribute("stroke-width")), 1);
    const dashes = path.getAttribute("stroke-dasharray")?.trim().split(" ");
    path.style.strokeDasharray = dashes?.map(toScreen).join(" ") ?? "none";
  }
  svg.style.cssText = "width: 100%; height: 100%";
  return { figure, svg, bounds: [x, y, x + width, y + height], mpp: Number(svg.dataset.mpp) };
}

function scaleToFit([left, top, right, bottom]) {
  return Math.max((right - left) / stage.clientWidth, (bottom - top) / stage.clientHeight);
}

function look(x, y, scale) {
  view.scale = Math.min(Math.max(scale, MOST_MAGNIFIED), Math.max(scaleToFit(scene.bounds), 1));
  Object.assign(view, { x, y });
  const width = stage.clientWidth * view.scale;
  const height = stage.clientHeight * view.scale;
  scene.svg.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
  const umPerPixel = view.scale * scene.mpp;
  stage.classList.toggle("close", umPerPixel < CLOSE_UM_PER_PIXEL);
  const um = [5000, 2000, 1000, 500, 200, 100, 50, 20, 10].find((n) => n / umPerPixel < 200) ?? 5;
  byId("viewer-bar").style.width = `${um / umPerPixel}px`;
  byId("viewer-length").textContent = um < 1000 ? `${um} µm` : `${um / 1000} mm`;
}

function showWhole() {
  const [left, top, right, bottom] = scene.bounds;
  look((left + right) / 2, (top + bottom) / 2, scaleToFit(scene.bounds));
}

function showFull() {
  const [x, y] = exhibits[current]?.focus ?? [view.x, view.y];
  look(x, y, 1);
}

function open(figure, index) {
  if (!viewer.open) viewer.showModal();
  if (scene?.figure !== figure) {
    scene = sceneOf(figure);
    stage.replaceChildren(scene.svg);
  }
  current = index;
  const exhibit = exhibits[index];
  byId("viewer-title").textContent = exhibit?.title ?? figure.closest(".sheet").querySelector("h1").textContent;
  byId("viewer-hint").textContent = `${exhibit?.hint ?? "Only the findings are at full resolution."} Drag to move, scroll to zoom.`;
  byId("previous").disabled = !exhibits[index - 1] || index === null;
  byId("next").disabled = !exhibits[index + 1] || index === null;
  stage.focus();
}

function showExhibit(index) {
  if (!exhibits[index]) return;
  open(byId(`section-${exhibits[index].section}`), index);
  showFull();
}

function step(by) {
  if (current !== null) showExhibit(current + by);
}

function showOverlays(shown) {
  document.body.classList.toggle("no-overlays", !shown);
  for (const box of all(".show-overlays")) box.checked = shown;
}

async function copyText(button) {
  const paragraph = byId("diagnosis-text");
  const label = button.textContent;
  try {
    await navigator.clipboard.writeText(paragraph.textContent);
    button.textContent = "Copied";
  } catch {
    paragraph.scrollIntoView();
    getSelection().selectAllChildren(paragraph);
    button.textContent = "Press Ctrl+C";
  }
  button.disabled = true;
  setTimeout(() => Object.assign(button, { textContent: label, disabled: false }), 2000);
}

function zoomAt(event) {
  event.preventDefault();
  const frame = stage.getBoundingClientRect();
  const dx = event.clientX - frame.left - frame.width / 2;
  const dy = event.clientY - frame.top - frame.height / 2;
  const x = view.x + dx * view.scale;
  const y = view.y + dy * view.scale;
  look(view.x, view.y, view.scale * 1.25 ** Math.sign(event.deltaY));
  look(x - dx * view.scale, y - dy * view.scale, view.scale);
}

function drag(event) {
  if (event.buttons !== 1) return;
  look(view.x - event.movementX * view.scale, view.y - event.movementY * view.scale, view.scale);
}

function openLabelled(event) {
  const number = event.target.closest(".label")?.dataset.number;
  const index = exhibits.findIndex((exhibit) => exhibit.number === number);
  showExhibit(index);
  return index >= 0;
}

const keys = {
  arrowleft: () => step(-1),
  arrowright: () => step(1),
  o: () => showOverlays(document.body.classList.contains("no-overlays")),
  w: showWhole,
  f: showFull,
  "+": () => look(view.x, view.y, view.scale / 1.5),
  "-": () => look(view.x, view.y, view.scale * 1.5),
};

for (const card of all(".card")) {
  const closeUp = document.querySelector(`.close-up[data-exhibit="${card.dataset.exhibit}"] svg`);
  if (closeUp) card.querySelector(".thumbnail").append(closeUp.cloneNode(true));
}
for (const element of all("[data-exhibit]")) {
  element.addEventListener("click", () => showExhibit(Number(element.dataset.exhibit)));
}
for (const figure of all(".overview")) {
  figure.addEventListener("click", (event) => {
    if (openLabelled(event)) return;
    open(figure, null);
    showWhole();
  });
}
for (const box of all(".show-overlays")) box.addEventListener("change", () => showOverlays(box.checked));
for (const button of all(".copy")) button.addEventListener("click", () => copyText(button));
byId("previous").addEventListener("click", keys.arrowleft);
byId("next").addEventListener("click", keys.arrowright);
byId("whole").addEventListener("click", showWhole);
byId("full").addEventListener("click", showFull);
byId("close").addEventListener("click", () => viewer.close());
stage.addEventListener("click", openLabelled);
stage.addEventListener("wheel", zoomAt, { passive: false });
stage.addEventListener("pointermove", drag);
viewer.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key.toLowerCase()]?.();
});
addEventListener("resize", () => viewer.open && look(view.x, view.y, view.scale));
