import { announce, byId } from "./page.js";

const POLL_MS = 1000;

const report = byId("report");
const frame = report.querySelector("iframe");
const { link } = report.dataset;

async function followReport(address, method) {
  const status = await fetch(`${link}/${address}`, { method })
    .then((response) => response.json())
    .catch(() => ({ message: "The server cannot be reached." }));
  const line = byId("report-status");
  if (line.textContent !== status.message) line.textContent = status.message;
  // The previous report is shown while the next is being made.
  if (status.ready && (frame.hidden || !status.working)) frame.src = `${link}/report`;
  for (const part of report.querySelectorAll(".once-ready")) part.hidden = !status.ready;
  if (status.working) setTimeout(followReport, POLL_MS, "status", "GET");
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest(".copy");
  if (!button) return;
  const address = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(address.textContent);
    button.textContent = "Copied";
    announce("Copied.");
    setTimeout(() => (button.textContent = "Copy"), 1500);
  } catch {
    // Browsers withhold the clipboard from plain HTTP.
    getSelection().selectAllChildren(address);
    announce("The link is selected, ready to copy.");
  }
});

followReport("refresh", "POST");
