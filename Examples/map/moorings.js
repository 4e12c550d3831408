// An application with locationd's map in its page. docs/embedding.md says how to run it.

import { MapView } from "locationd-map";

const HARBOUR = { latitude: 43.735, longitude: 7.428 };
const news = /** @type {HTMLElement} */ (document.getElementById("news"));
const follow = /** @type {HTMLElement} */ (document.getElementById("follow"));

async function main() {
  const map = await MapView.create(/** @type {HTMLElement} */ (document.getElementById("map")));
  await map.setRegion({ ...HARBOUR, radius: 1500 });
  await map.addOverlays([{ id: "slow zone", ...HARBOUR, radius: 600, color: "darkorange" }]);
  await map.addAnnotations([{ id: "buoy", ...HARBOUR, title: "Visitors' buoy", subtitle: "Free", image: "buoy.svg" }]);

  map.addEventListener("select", (event) => {
    news.textContent = `Selected: ${/** @type {CustomEvent} */ (event).detail.id}`;
  });
  map.addEventListener("tap", (event) => {
    const { latitude, longitude } = /** @type {CustomEvent} */ (event).detail;
    map.addAnnotations([{ id: "mine", latitude, longitude, title: "My mooring" }]);
  });
  follow.onclick = () => map.setTrackingMode("followWithHeading");
  news.textContent = "Tap the map to mark your mooring.";
}

main().catch((error) => (news.textContent = error.message));
