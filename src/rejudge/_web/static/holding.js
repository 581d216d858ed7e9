import { byId, onSend, post, send, showProblem, withStorage } from "./page.js";

const start = byId("start");
const consent = byId("consent");

// Someone who comes back and starts again would count as two judges. The mark says nothing of who.
const newcomer = byId("newcomer");
const mark = `rejudge:started:${location.pathname}`;
if (newcomer && withStorage((storage) => storage.getItem(mark))) {
  newcomer.hidden = false;
  byId("remember")?.closest("label").remove();
  byId("returning")?.toggleAttribute("open", true);
}

consent?.addEventListener("change", () => showProblem(""));

onSend(async () => {
  if (consent && !consent.checked) {
    showProblem("Tick the box to agree before you go on.");
    consent.focus();
    return;
  }
  if (newcomer && !newcomer.hidden && !newcomer.control.checked) {
    showProblem("If you started before, carry on above. If not, tick the box to say so.");
    newcomer.control.focus();
    return;
  }
  const fields = [...start.querySelectorAll("input[name]")].map((input) => [input.name, input.value]);
  if (byId("remember")?.checked) fields.push(["remember", true]);
  const reply = await send(start.dataset.action, Object.fromEntries(fields));
  if (reply && newcomer) withStorage((storage) => storage.setItem(mark, "yes"));
  if (reply) location.replace(reply.next ?? location.pathname);
});

async function comeBack() {
  const { reply, problem } = await post(byId("returning").dataset.action, { code: byId("code").value });
  if (reply) location.replace(reply.next);
  else byId("return-problem").textContent = problem;
}
byId("return")?.addEventListener("click", comeBack);
byId("code")?.addEventListener("keydown", (event) => event.key === "Enter" && comeBack());
