import { enableDragging } from "./drag.js";
import { announce, byId, onSend } from "./page.js";
import { saveDraft, savedDraft, sendAnswer } from "./task.js";

const SNAP = { duration: 160, easing: "ease-out" };
const SPOT_PX = 16;
const TAP_PAUSE_MS = 2000;

const list = byId("items");
const dialog = byId("untouched");
const asShown = [...list.children];
const rows = () => [...list.children];
const order = () => rows().map((row) => Number(row.dataset.shown));
const nameOf = (row) => row.querySelector(".name");

function movedTo(row, index) {
  const others = rows().filter((other) => other !== row);
  return [...others.slice(0, index), row, ...others.slice(index)];
}

function number(ordered) {
  ordered.forEach((row, index) => {
    row.querySelector(".place").textContent = index + 1;
    const label = `${nameOf(row).textContent}, place ${index + 1} of ${ordered.length}`;
    nameOf(row).setAttribute("aria-label", label);
  });
}

// Put a row at an index, and let every row glide there from wherever it is now drawn.
function place(row, index) {
  const ordered = movedTo(row, index);
  const top = (each) => each.getBoundingClientRect().top;
  const before = ordered.map(top);
  for (const each of ordered) {
    each.style.transform = "";
    each.getAnimations().forEach((animation) => animation.cancel());
  }
  // The others move around the row, since moving the row itself would take its focus away.
  row.before(...ordered.slice(0, index));
  row.after(...ordered.slice(index + 1));
  const distances = ordered.map((each, position) => before[position] - top(each));
  row.scrollIntoView({ block: "nearest" });
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) {
    ordered.forEach((each, position) => {
      const distance = distances[position];
      if (distance) each.animate({ transform: [`translateY(${distance}px)`, "none"] }, SNAP);
    });
  }
  number(ordered);
  announce(`${nameOf(row).textContent} is now in place ${index + 1} of ${ordered.length}.`);
  saveDraft(order());
}

function moveBy(row, steps) {
  const index = rows().indexOf(row) + steps;
  place(row, Math.min(asShown.length - 1, Math.max(0, index)));
}

const isDragging = enableDragging(list, {
  onPreview: (row, index) => number(movedTo(row, index)),
  onDrop: place,
});

list.addEventListener("keydown", (event) => {
  const steps = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key];
  if (!steps || event.altKey || event.ctrlKey || event.metaKey || isDragging()) return;
  event.preventDefault();
  moveBy(event.target.closest("li"), steps);
});

// A row leaves the pointer when its arrow is clicked. Further clicks on that spot are meant for the
// same row, and not for the neighbour that took its place. A mouse ends this by moving away, and a
// finger by a pause.
let held = null;
function hold(next) {
  held?.row.classList.remove("held");
  clearTimeout(held?.timer);
  held = next;
  held?.row.classList.add("held");
}
const isOnSpot = (event) =>
  held && Math.abs(event.clientX - held.x) < SPOT_PX && Math.abs(event.clientY - held.y) < SPOT_PX;

let pointerType = "";
list.addEventListener("pointerdown", (event) => (pointerType = event.pointerType));
list.addEventListener("click", (event) => {
  const step = event.target.closest(".step");
  const clicked = step && { row: step.closest("li"), steps: step.matches(".up") ? -1 : 1 };
  const move = event.detail && isOnSpot(event) ? held : clicked;
  if (!move) return;
  const timer = pointerType === "mouse" ? null : setTimeout(hold, TAP_PAUSE_MS, null);
  hold({ row: move.row, steps: move.steps, x: event.clientX, y: event.clientY, timer });
  moveBy(move.row, move.steps);
});
addEventListener("pointermove", (event) => isOnSpot(event) || hold(null));
for (const name of ["wheel", "keydown"]) addEventListener(name, () => hold(null), { passive: true });

onSend(() => {
  if (rows().every((row, index) => row === asShown[index])) dialog.showModal();
  else sendAnswer({ order: order() });
});
byId("back").addEventListener("click", () => dialog.close());
byId("keep").addEventListener("click", (event) => {
  if (event.detail > 1) return; // a double click on the button beneath is no confirmation
  dialog.close();
  sendAnswer({ order: order(), confirmed: true });
});

if (savedDraft) list.append(...savedDraft.map((shown) => asShown[shown - 1]));
number(rows());
