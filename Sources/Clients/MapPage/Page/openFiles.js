// Files that are dropped on the page or chosen there. `locationctl map` reads them.

import { frame } from "./camera.js";
import { byId, field } from "./dom.js";
import { showFiles, shownSize, sizeOf } from "./files.js";
import { count } from "./format.js";
import { dismiss, notify, reasonOf } from "./notices.js";
import { ask } from "./server.js";

// Points, lines and areas in all files. With many more, a phone would end the page, and its watch.
const MOST_PARTS = 50000;

/**
 * @param {File} file
 * @param {number} largest In bytes.
 * @param {number} taken The parts of the other files.
 * @returns {Promise<ShownFile>}
 */
async function read(file, largest, taken) {
  try {
    if (file.size > largest) throw new Error(`it has over ${largest / 2 ** 20} MiB; use locationctl map --show`);
    const bytes = await file.arrayBuffer().catch(() => Promise.reject(new Error("it cannot be read; is it a folder?")));
    const shown = { ...(await ask("file", new Blob([bytes]))), name: file.name };
    if (taken + sizeOf(shown) <= MOST_PARTS) return shown;
    throw new Error(`the page holds ${count(MOST_PARTS, "point")}, lines and areas; split the file, or close others`);
  } catch (error) {
    return { name: file.name, features: [{ problem: reasonOf(error) }] };
  }
}

/** @param {number} largest In bytes. */
export function acceptFiles(largest) {
  /** @param {File[]} files */
  async function open(files) {
    notify("opening", "Reading…");
    /** @type {ShownFile[]} */
    const shown = [];
    const taken = () => shown.reduce((sum, other) => sum + sizeOf(other), shownSize());
    for (const file of files) shown.push(await read(file, largest, taken()));
    dismiss("opening");
    frame(showFiles(shown));
  }

  byId("open-file").onclick = () => byId("file-chooser").click();
  byId("file-chooser").onchange = () => {
    open([...(field("file-chooser").files ?? [])]);
    // Otherwise the same file could not be chosen again.
    field("file-chooser").value = "";
  };
  // Left to the browser, a dropped file would replace the page, and end its watch.
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (event.target instanceof HTMLInputElement && !event.dataTransfer?.files.length) return;
    event.preventDefault();
    if (event.dataTransfer?.files.length) open([...event.dataTransfer.files]);
  });
}
