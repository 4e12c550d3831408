// Where the stored points put the receiver at any moment.

import { near, toLatLng } from "./geometry.js";
import { map } from "./map.js";

// In milliseconds. The history has a point each minute on the move and each ten minutes at rest, so a longer pause
// means that nothing was recorded.
const [LONGEST_MOVING, LONGEST_RESTING] = [90000, 660000];
// In metres.
const WIDEST_REST = 15;

/** @typedef {{time: number, point: L.LatLng, speed?: number, followsGap: boolean}} TrackPoint */

/**
 * @param {Fix[]} fixes Oldest first.
 * @returns {TrackPoint[]}
 */
export function trackOf(fixes) {
  /** @type {TrackPoint | undefined} */
  let last;
  return fixes.map((fix) => {
    const time = Date.parse(fix.timestamp);
    const point = { ...toLatLng(fix), lng: near(fix.longitude, last?.point.lng ?? fix.longitude) };
    const longest = last && map.distance(last.point, point) > WIDEST_REST ? LONGEST_MOVING : LONGEST_RESTING;
    last = { time, point, speed: fix.speed, followsGap: !last || time - last.time > longest };
    return last;
  });
}

/**
 * The parts between gaps.
 * @param {TrackPoint[]} track
 */
export function stretchesOf(track) {
  /** @type {L.LatLng[][]} */
  const stretches = [];
  for (const { point, followsGap } of track) {
    // A point alone still shows as a dot.
    if (followsGap) stretches.push([point]);
    stretches[stretches.length - 1].push(point);
  }
  return stretches;
}

/**
 * In a gap it gives the last point before it, and the gap's two times.
 * @param {TrackPoint[]} track Not empty.
 * @param {number} time
 * @returns {{point: L.LatLng, speed?: number, gap?: [number, number]}}
 */
export function placeAt(track, time) {
  const index = track.findIndex((other) => other.time > time);
  if (index <= 0) return track[index === 0 ? 0 : track.length - 1];
  const [from, to] = [track[index - 1], track[index]];
  if (time === from.time) return from;
  if (to.followsGap) return { point: from.point, gap: [from.time, to.time] };
  /** @type {(start: number, end: number) => number} */
  const between = (start, end) => start + ((end - start) * (time - from.time)) / (to.time - from.time);
  const point = { lat: between(from.point.lat, to.point.lat), lng: between(from.point.lng, to.point.lng) };
  if (from.speed === undefined || to.speed === undefined) return { point };
  return { point, speed: between(from.speed, to.speed) };
}
