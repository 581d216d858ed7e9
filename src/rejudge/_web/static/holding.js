import { byId, onSend, post, send, showProblem } from "./page.js";

const start = byId("start");
const consent = byId("consent");

consent?.addEventListener("change", () => showProblem(""));

onSend(async () => {
  if (consent && !consent.checked) {
    showProblem("Tick the box to agree before you go on.");
    consent.focus();
    return;
  }
  const fields = [...start.querySelectorAll("input[name]")].map((input) => [input.name, input.value]);
  if (byId("remember")?.checked) fields.push(["remember", true]);
  const reply = await send(start.dataset.action, Object.fromEntries(fields));
  if (reply) location.replace(reply.next ?? location.pathname);
});

async function comeBack() {
  const { reply, problem } = await post(byId("returning").dataset.action, { code: byId("code").value });
  if (reply) location.replace(reply.next);
  else byId("return-problem").textContent = problem;
}
byId("return")?.addEventListener("click", comeBack);
byId("code")?.addEventListener("keydown", (event) => event.key === "Enter" && comeBack());
