// Starts the whole page, or only the map when another page embeds it.

import "./baseMap.js";
import "./scale.js";
import "./staleness.js";
import { reportFailure } from "./notices.js";
import { ask, isEmbedded } from "./server.js";

document.body.classList.toggle("embedded", isEmbedded);
Promise.all([isEmbedded ? import("./embedded.js") : import("./page.js"), ask("setup")])
  .then(([{ start }, setup]) => start(setup))
  .catch(reportFailure("The map could not start, so load the page again"));
