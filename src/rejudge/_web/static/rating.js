import { collectChoices } from "./choices.js";

collectChoices((ratings) => ({ ratings }), "Give a rating on every scale, as a whole number between its ends.");
