import { collectChoices } from "./choices.js";

collectChoices(([top]) => ({ order: [top, 3 - top], confirmed: true }), "Choose one of the two answers.");
