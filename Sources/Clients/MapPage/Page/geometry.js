// Regions as shapes on the Web Mercator square, whose side is 1.

const RADIANS = Math.PI / 180;
const EQUATOR = 6378137;
const ECCENTRICITY_SQUARED = 0.00669437999014;
// In metres. Up to this radius a circle is an ellipse on the map, to a fraction of a metre.
const SMALL_RADIUS = 2000;
// In degrees of latitude. Nearer to a pole, even a small circle is no ellipse.
const HIGHEST_ELLIPSE = 85;
// In degrees of longitude. Only points within so many are taken to belong together across the antimeridian.
const WIDEST_GROUP = 120;
// A slanting edge is drawn in pieces of this much latitude, but in no more than MOST_PIECES.
const PIECE_DEGREES = 0.02;
const MOST_PIECES = 64;

/** @param {Coordinate} point */
export const toLatLng = (point) => ({ lat: point.latitude, lng: point.longitude });

/** @param {L.LatLng} point */
export const toCoordinate = (point) => ({
  latitude: Number(Math.max(-90, Math.min(90, point.lat)).toFixed(8)),
  longitude: Number(near(point.lng, 0).toFixed(8)),
});

/**
 * @param {L.LatLng} point
 * @returns {Position}
 */
export const toPosition = (point) => [toCoordinate(point).longitude, toCoordinate(point).latitude];

/**
 * The same meridian, within half a turn of another.
 * @param {number} longitude
 * @param {number} other
 */
export const near = (longitude, other) =>
  Math.abs(other - longitude) <= 180 ? longitude : longitude + 360 * Math.round((other - longitude) / 360);

/**
 * @param {Position} position
 * @returns {Position}
 */
export function project([longitude, latitude]) {
  const sine = Math.sin(Math.max(-89, Math.min(89, latitude)) * RADIANS);
  return [longitude / 360 + 0.5, 0.5 - Math.atanh(sine) / (2 * Math.PI)];
}

/** @param {Position} point */
export const unproject = ([x, y]) => ({
  lat: Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) / RADIANS,
  lng: (x - 0.5) * 360,
});

/**
 * In pixels.
 * @param {number} zoom
 */
export const worldWidth = (zoom) => 256 * 2 ** zoom;

/**
 * @param {number} latitude
 * @param {number} zoom
 */
export const metresPerPixel = (latitude, zoom) =>
  (2 * Math.PI * EQUATOR * Math.cos(latitude * RADIANS)) / worldWidth(zoom);

/**
 * Goes along a great circle, with the ellipsoid's curvature at the start.
 * @param {Coordinate} start
 * @param {number} metres
 * @param {number} bearing
 * @returns {Position}
 */
export function travel(start, metres, bearing) {
  const [sine, cosine] = [Math.sin(start.latitude * RADIANS), Math.cos(start.latitude * RADIANS)];
  const flattening = 1 - ECCENTRICITY_SQUARED * sine ** 2;
  const north = (metres * Math.cos(bearing * RADIANS) * flattening ** 1.5) / (EQUATOR * (1 - ECCENTRICITY_SQUARED));
  const east = (metres * Math.sin(bearing * RADIANS) * flattening ** 0.5) / EQUATOR;
  const [arc, direction] = [Math.hypot(north, east), Math.atan2(east, north)];
  const end = sine * Math.cos(arc) + cosine * Math.sin(arc) * Math.cos(direction);
  const turn = Math.atan2(Math.sin(direction) * Math.sin(arc) * cosine, Math.cos(arc) - sine * end);
  return [start.longitude + turn / RADIANS, Math.asin(end) / RADIANS];
}

/**
 * Takes each edge the short way round, as the daemon does, unless it runs from -180 to 180.
 * @param {Position[]} path
 */
export function unwrap(path) {
  let shift = 0;
  return path.map(([longitude, latitude], index) => {
    const before = path[Math.max(index - 1, 0)][0];
    if (Math.abs(longitude - before) !== 360) shift += near(longitude, before) - longitude;
    return /** @type {Position} */ ([longitude + shift, latitude]);
  });
}

/**
 * @param {Geometry} geometry
 * @returns {Position[][][]}
 */
export const polygonsOf = (geometry) => (geometry.type === "Polygon" ? [geometry.coordinates] : geometry.coordinates);

/**
 * @param {Position[]} ring
 * @param {number} [side] The sign of the pole that it holds if it winds round the Earth; else the nearer one.
 */
function projectRing(ring, side) {
  const path = unwrap(ring);
  const [first, last] = [path[0], path[path.length - 1]];
  if (Math.abs(last[0] - first[0]) > 180) {
    const pole = (side ?? path.reduce((sum, point) => sum + point[1], 0)) < 0 ? -90 : 90;
    path.push([last[0], pole], [first[0], pole]);
  }
  // An edge is straight in degrees, so a long slanting one bends on the map.
  return path.flatMap(([x, y], index) => {
    const [fromX, fromY] = path[Math.max(index - 1, 0)];
    const length = x === fromX ? 1 : Math.min(MOST_PIECES, Math.ceil(Math.abs(y - fromY) / PIECE_DEGREES)) || 1;
    return Array.from({ length }, (_, step) =>
      project([fromX + ((x - fromX) * (step + 1)) / length, fromY + ((y - fromY) * (step + 1)) / length]),
    );
  });
}

/**
 * @param {Region} region
 * @returns {Position[][][]}
 */
function projectParts(region) {
  if (region.geometry) {
    return polygonsOf(region.geometry).map((polygon) => {
      const rings = polygon.map((ring) => projectRing(ring));
      const { west, east } = boxOf(rings[0]);
      // A hole may be written on the other side of the antimeridian.
      return rings.map((ring, index) => {
        const shift = index && Math.round((west + east) / 2 - ring[0][0]);
        return ring.map(([x, y]) => /** @type {Position} */ ([x + shift, y]));
      });
    });
  }
  const rim = Array.from({ length: 721 }, (_, step) => travel(region, region.radius, step / 2));
  const ring = projectRing(rim, region.latitude);
  if (region.radius < (90 + Math.abs(region.latitude)) * RADIANS * EQUATOR) return [[ring]];
  // With both poles inside, the rim is a hole in the world.
  const x = ring[0][0];
  return [[[[x - 0.5, -1], [x + 0.5, -1], [x + 0.5, 2], [x - 0.5, 2]], ring]];
}

/**
 * @param {Position[]} points
 * @returns {Box}
 */
export function boxOf(points) {
  const box = { west: Infinity, north: Infinity, east: -Infinity, south: -Infinity };
  for (const [x, y] of points) {
    box.west = Math.min(box.west, x);
    box.east = Math.max(box.east, x);
    box.north = Math.min(box.north, y);
    box.south = Math.max(box.south, y);
  }
  return box;
}

/**
 * @param {Region} region
 * @returns {Shape}
 */
export function shapeOf(region) {
  if (!region.geometry && region.radius <= SMALL_RADIUS && Math.abs(region.latitude) < HIGHEST_ELLIPSE) {
    return { region, ...boxOf([0, 90, 180, 270].map((bearing) => project(travel(region, region.radius, bearing)))) };
  }
  const parts = projectParts(region);
  return { region, parts, ...boxOf(parts.flat(2)) };
}

/**
 * Two corners, and then the middle, which tells which way round the Earth the box goes.
 * @param {Box} box
 */
export const cornersOf = ({ west, north, east, south }) =>
  [unproject([west, north]), unproject([east, south]), unproject([(west + east) / 2, (north + south) / 2])];

/**
 * The same points, lying across the antimeridian if that brings them much closer together.
 * @param {L.LatLng[]} points
 */
export function gathered(points) {
  /** @param {L.LatLng[]} some */
  const width = (some) => {
    const { west, east } = boxOf(some.map(({ lng, lat }) => [lng, lat]));
    return east - west;
  };
  const across = points.map(({ lat, lng }) => ({ lat, lng: near(lng, 180) }));
  return width(points) > 180 && width(across) < WIDEST_GROUP ? across : points;
}

/**
 * @param {Shape} shape
 * @param {Position} point
 * @param {number} reach A shape smaller than this counts as that large.
 */
export function contains(shape, [pointX, y], reach) {
  const [middleX, middleY] = [(shape.west + shape.east) / 2, (shape.north + shape.south) / 2];
  const x = pointX + Math.round(middleX - pointX);
  const radius = Math.max(shape.east - middleX, shape.south - middleY);
  if (!shape.parts || radius < reach) return Math.hypot(x - middleX, y - middleY) <= Math.max(radius, reach);
  /** @param {Position[]} ring */
  const encloses = (ring) =>
    ring.reduce((isInside, [toX, toY], index) => {
      const [fromX, fromY] = ring[(index || ring.length) - 1];
      const crosses = fromY > y !== toY > y && x < fromX + ((y - fromY) / (toY - fromY)) * (toX - fromX);
      return isInside !== crosses;
    }, false);
  return shape.parts.some(([outline, ...holes]) => encloses(outline) && !holes.some(encloses));
}
