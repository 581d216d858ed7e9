import { entryLabel, showCodebook } from "./codebook.js";
import { announce, byId, onSend, showProblem } from "./page.js";
import { link, saveDraft, savedDraft, sendAnswer } from "./task.js";

const RETRY_MS = 3000;

const none = byId("none");
const reviewBoxes = [...document.querySelectorAll("#review input")];
const agreed = reviewBoxes.filter((box) => box.checked).map((box) => box.value);
const chosen = new Set(savedDraft?.codes ?? agreed);
const isSingle = none.closest("[hidden]") !== null;
// Ticking "No code applies" by accident must not cost the judge their codes.
let setAside = savedDraft?.setAside ?? [];
let descriptions = new Map();
let redrawTicks = () => {};

const answer = () => ({ codes: [...chosen], none: none.checked });

function chip(code) {
  const button = Object.assign(document.createElement("button"), { type: "button" });
  const description = descriptions.get(code) ?? "";
  button.setAttribute("aria-label", `Remove ${code} ${description}`.trim());
  button.append(entryLabel(code, description));
  button.addEventListener("click", () => {
    const index = [...chosen].indexOf(code);
    toggle(code);
    const buttons = byId("chosen").querySelectorAll("button");
    (buttons[Math.min(index, buttons.length - 1)] ?? none).focus();
  });
  const item = document.createElement("li");
  item.append(button);
  return item;
}

function draw() {
  byId("chosen").replaceChildren(...[...chosen].map(chip));
  byId("nothing-chosen").hidden = chosen.size > 0;
  for (const box of reviewBoxes) box.checked = chosen.has(box.value);
  redrawTicks();
}

function changed() {
  draw();
  showProblem("");
  saveDraft({ ...answer(), setAside });
}

function toggle(code) {
  const removed = chosen.delete(code);
  if (!removed) {
    if (isSingle) chosen.clear();
    chosen.add(code);
    none.checked = false;
  }
  announce(`${code} ${removed ? "removed" : "chosen"}. ${chosen.size} chosen in all.`);
  changed();
}

none.addEventListener("change", () => {
  if (none.checked) {
    setAside = [...chosen];
    chosen.clear();
  } else {
    setAside.forEach((code) => chosen.add(code));
  }
  announce(`${chosen.size} chosen in all.`);
  changed();
});

for (const box of reviewBoxes) box.addEventListener("change", () => toggle(box.value));

onSend(() => {
  if (chosen.size || none.checked) sendAnswer(answer());
  else showProblem(isSingle ? "Choose a code." : "Choose at least one code, or tick “No code applies”.");
});

async function loadCodebook() {
  const pairs = await fetch(`${link}/codebook`)
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
  if (!pairs) {
    byId("found").textContent = "The codebook did not load. Trying again…";
    setTimeout(loadCodebook, RETRY_MS);
    return;
  }
  descriptions = new Map(pairs);
  redrawTicks = showCodebook(pairs, { isChosen: (code) => chosen.has(code), toggle });
  draw();
}

none.checked = savedDraft?.none ?? false;
draw();
loadCodebook();
