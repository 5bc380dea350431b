// After every change of the state: draw the page, write the address, and ask the server for what is missing.

import { drawActivity } from "./activity.js";
import { drawForm } from "./form.js";
import { drawGraph } from "./graph.js";
import { drawHeader } from "./header.js";
import { readAddress, writeAddress } from "./person.js";
import { drawPrompts } from "./prompts.js";
import { fetchMissing, poll } from "./requests.js";
import { drawResults } from "./results.js";
import { drawReview } from "./review.js";
import { subscribe } from "./state.js";
import { drawStatements } from "./statements.js";
import { drawWhy } from "./why.js";

const CARDS = [drawForm, drawStatements, drawPrompts, drawResults, drawReview, drawGraph, drawWhy, drawActivity];

subscribe((state) => {
  drawHeader(state);
  if (state.outline) for (const draw of CARDS) draw(state);
  writeAddress(state);
  fetchMissing();
});
addEventListener("hashchange", readAddress);
readAddress();
poll();
