import { byId, onSend, send, showProblem } from "./page.js";

const start = byId("start");
const consent = byId("consent");

consent?.addEventListener("change", () => showProblem(""));

onSend(async () => {
  if (consent && !consent.checked) {
    showProblem("Tick the box to agree before you go on.");
    consent.focus();
    return;
  }
  const fields = [...start.querySelectorAll("input")].map((input) => [input.name, input.value]);
  const reply = await send(start.dataset.action, Object.fromEntries(fields));
  if (reply) location.replace(reply.next ?? location.pathname);
});
