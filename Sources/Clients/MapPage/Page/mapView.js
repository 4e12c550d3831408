// What another page imports to embed the map. docs/embedding.md describes it, and it stays as it is in every release.

// Each holds one of the browser's six connections to the server.
const MOST_MAPS = 4;
// In milliseconds.
const START_TIME = 30000;
const START_POLL = 250;
const GONE = "this map was removed, or its element was moved; create it again";
const address = new URL(".", import.meta.url);
/** @type {Set<HTMLIFrameElement>} */
const frames = new Set();

/**
 * @param {HTMLIFrameElement} frame
 * @returns {Promise<MessagePort>}
 */
const connect = (frame) => new Promise((resolve, reject) => {
  const finished = new AbortController();
  const deadline = performance.now() + START_TIME;
  const timer = setInterval(() => {
    if (frame.isConnected && performance.now() < deadline) return;
    const cure = "check that locationctl map runs, and that each page around this one has an --embed-origin too";
    reject(new Error(frame.isConnected ? `the map did not start; ${cure}` : GONE));
    clearInterval(timer);
    finished.abort();
    frame.remove();
  }, START_POLL);
  addEventListener("message", ({ source, origin }) => {
    if (!source || source !== frame.contentWindow || origin !== address.origin) return;
    finished.abort();
    clearInterval(timer);
    const { port1, port2 } = new MessageChannel();
    frame.contentWindow.postMessage({ base: document.baseURI }, origin, [port2]);
    resolve(port1);
  }, { signal: finished.signal });
});

/**
 * A framework's proxy cannot be sent as it is. JSON would make null of NaN, and the error would mislead.
 * @param {unknown} value
 */
const plain = (value) =>
  JSON.parse(JSON.stringify([value], (_, part) => (typeof part === "number" && !isFinite(part) ? `${part}` : part)))[0];

/** @param {HTMLElement} container */
async function create(container) {
  if (!container?.isConnected) throw new Error("MapView.create needs an element that is in the page");
  for (const other of frames) if (!other.isConnected) frames.delete(other);
  if (frames.size >= MOST_MAPS) throw new Error(`a page can have ${MOST_MAPS} maps; remove one first`);
  const frame = Object.assign(document.createElement("iframe"), { src: address.href, title: "Map" });
  Object.assign(frame.style, { display: "block", width: "100%", height: "100%", border: "0" });
  frames.add(container.appendChild(frame));
  const port = await connect(frame);
  const [view, inside] = [new EventTarget(), frame.contentWindow];
  /** @type {{resolve: (value: unknown) => void, reject: (error: Error) => void}[]} Answers come in order. */
  const pending = [];
  port.onmessage = ({ data: { event, detail, error, value } }) => {
    if (event) view.dispatchEvent(new CustomEvent(event, { detail }));
    else if (error) pending.shift()?.reject(new Error(error));
    else pending.shift()?.resolve(value);
  };

  /** @param {string} name */
  const call = (name) => (/** @type {unknown} */ argument) => new Promise((resolve, reject) => {
    if (frame.contentWindow !== inside) throw new Error(GONE);
    port.postMessage({ name, argument: plain(argument) });
    pending.push({ resolve, reject });
  });

  function remove() {
    port.close();
    frame.remove();
    for (const { reject } of pending.splice(0)) reject(new Error(GONE));
  }

  return Object.assign(view, {
    setRegion: call("setRegion"),
    getRegion: call("getRegion"),
    setTrackingMode: call("setTrackingMode"),
    addAnnotations: call("addAnnotations"),
    removeAnnotations: call("removeAnnotations"),
    selectAnnotation: call("selectAnnotation"),
    addOverlays: call("addOverlays"),
    removeOverlays: call("removeOverlays"),
    toPixel: call("toPixel"),
    toCoordinate: call("toCoordinate"),
    remove,
  });
}

export const MapView = Object.freeze({ create });
