// Greys the position, and says why, when it cannot be believed.

import { health, observeFix } from "./fix.js";
import { dismiss, notify } from "./notices.js";

observeFix(() => {
  const { isLive, reason, cure } = health();
  document.body.classList.toggle("stale", !isLive);
  if (reason) notify("health", reason, { cure, isAlarm: true, isStanding: true });
  else dismiss("health");
});
