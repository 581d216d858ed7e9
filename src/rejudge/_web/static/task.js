// The task on this page: its clock, and a draft that outlives a reload.

import { byId, send, withStorage } from "./page.js";

export const { task, link } = byId("task").dataset;
const storageKey = `rejudge:${task}`;

const stored = withStorage((storage) => JSON.parse(storage.getItem(storageKey)));
let draft = stored?.draft;
let banked = stored?.seconds ?? 0;
let visibleSince = document.hidden ? null : performance.now();
let accepted = false;

export const savedDraft = draft;

// Only the time for which the page was in view counts.
const seconds = () => banked + (visibleSince === null ? 0 : (performance.now() - visibleSince) / 1000);

function store() {
  if (accepted) return;
  withStorage((storage) => storage.setItem(storageKey, JSON.stringify({ draft, seconds: seconds() })));
}

export function saveDraft(value) {
  draft = value;
  store();
}

document.addEventListener("visibilitychange", () => {
  banked = seconds();
  visibleSince = document.hidden ? null : performance.now();
  store();
});
addEventListener("pagehide", store);

export async function sendAnswer(answer) {
  if (!(await send(`${link}/answer`, { task, seconds: seconds(), ...answer }))) return;
  accepted = true;
  withStorage((storage) => storage.removeItem(storageKey));
  location.replace(link);
}
