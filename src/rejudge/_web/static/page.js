// Sending to the server, and speaking to screen readers.

const SEND_TIMEOUT_MS = 20_000;

export const byId = (id) => document.getElementById(id);

history.scrollRestoration = "manual";
// A page brought back from the browser's memory would show a step that is over.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// A browser may forbid storage. The pages then work without it.
export function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

export function announce(text) {
  byId("announcer").textContent = text;
}

export function showProblem(text) {
  byId("problem").textContent = text;
}

const isSending = () => byId("send").getAttribute("aria-disabled") === "true";

// What is on the page must stay what was sent, so the answer cannot be changed meanwhile.
function setSending(sending) {
  byId("send").setAttribute("aria-disabled", sending);
  for (const part of document.querySelectorAll(".answer")) part.inert = sending;
}

export function onSend(action) {
  byId("reload").addEventListener("click", () => location.reload());
  byId("send").addEventListener("click", (event) => {
    // The second half of a double click can land on the next page's button.
    if (event.detail < 2 && !isSending()) action();
  });
}

// Returns the server's `reply`, or else a `problem` to show and whether the page `isStale`.
export async function post(address, message) {
  const problem = "The server did not confirm this. Nothing on this page is lost: please try again.";
  try {
    const response = await fetch(address, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(message),
      signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
    });
    const reply = await response.json();
    if (response.ok) return { reply };
    return { problem: (response.status < 500 && reply.message) || problem, isStale: response.status === 409 };
  } catch {
    return { problem }; // no connection, or a proxy's own error page
  }
}

// Returns the server's reply. On failure it returns null and says why, leaving the page as it is.
export async function send(address, message) {
  if (isSending()) return null;
  const button = byId("send");
  setSending(true);
  showProblem("");
  const { reply, problem, isStale } = await post(address, message);
  if (reply) return reply;
  byId("reload").hidden = !isStale;
  setSending(false);
  showProblem(problem);
  button.scrollIntoView({ block: "nearest" });
  return null;
}
