// A task that is answered with one number in each fieldset, by radio buttons or by typing.

import { onSend, showProblem } from "./page.js";
import { saveDraft, savedDraft, sendAnswer } from "./task.js";

const fields = [...document.querySelectorAll("fieldset")];

function valueIn(field) {
  const input = field.querySelector(":checked, [type=number]");
  return input?.value && input.validity.valid ? Number(input.value) : null;
}

// `answerFrom(numbers)` gives what is sent; `advice` is shown while a number is missing.
export function collectChoices(answerFrom, advice) {
  fields.forEach((field, index) => {
    const saved = savedDraft?.[index] ?? null;
    for (const input of field.querySelectorAll("input")) {
      if (input.type === "radio") input.checked = Number(input.value) === saved;
      else input.value = saved ?? "";
    }
    field.addEventListener("input", () => {
      showProblem("");
      saveDraft(fields.map(valueIn));
    });
  });
  onSend(() => {
    const missing = fields.find((field) => valueIn(field) === null);
    if (!missing) return sendAnswer(answerFrom(fields.map(valueIn)));
    showProblem(advice);
    missing.querySelector("input").focus();
  });
}
