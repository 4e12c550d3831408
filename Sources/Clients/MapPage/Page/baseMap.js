// The offline map: land, water, borders and towns. It lies under the tiles, and so shows wherever one is missing.

import { credit } from "./attribution.js";
import { baseTile, DEEPEST_ZOOM, UNITS_ACROSS } from "./baseTiles.js";
import { addCanvasTiles, colour, TILE } from "./canvasTiles.js";
import { byId } from "./dom.js";
import { metresPerPixel, project, unproject } from "./geometry.js";
import { paintGrid } from "./grid.js";
import { observeUnits } from "./units.js";

// In pixels. Where the shore may be further off than this, it is a band, since a line would look exact.
const WIDEST_LINE_ERROR = 8;
// In people, as TownLabels.swift weighs them.
const CITY_RANK = 1e6;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("./baseTiles.js").BaseTile} data
 * @param {number} pixel The data's units in one.
 * @param {number} error In pixels.
 */
function paintGround(context, { land, shores, borders }, pixel, error) {
  const isBand = error > WIDEST_LINE_ERROR;
  Object.assign(context, { fillStyle: colour("land"), lineJoin: "round", lineCap: "round" });
  context.fill(land, "evenodd");
  context.strokeStyle = colour(isBand ? "shore-band" : "shore");
  // Round joins would take several times as long on a line that is too thin to show them.
  if (!isBand) Object.assign(context, { lineJoin: "bevel", lineCap: "butt" });
  context.lineWidth = (isBand ? 2 * error : 0.8 / devicePixelRatio) * pixel;
  context.stroke(shores);
  Object.assign(context, { strokeStyle: colour("border"), lineWidth: pixel });
  context.stroke(borders);
}

/**
 * @param {Tile} tile
 * @returns {Label[] | undefined}
 */
function paint(tile) {
  const { left, top, scale } = tile;
  // Data for twice a tile's width makes a quarter of the requests.
  const zoom = Math.min(Math.max(Math.log2(scale / TILE) - 1, 0), DEEPEST_ZOOM);
  const width = scale / 2 ** zoom;
  const [column, row] = [Math.floor(left / width), Math.floor(top / width)];
  const data = baseTile(`${zoom}/${column}/${row}`, tile);
  if (data === "loading") return undefined;
  if (data === "failed") return paintGrid(tile);
  const context = tile.context();
  context.fillStyle = colour("water");
  context.fillRect(0, 0, TILE, TILE);
  context.save();
  context.translate(column * width - left, row * width - top);
  context.scale(width / UNITS_ACROSS, width / UNITS_ACROSS);
  // Neighbours must agree on the band's width.
  const latitude = unproject([0, (row + 0.5) / 2 ** zoom]).lat;
  const error = zoom < DEEPEST_ZOOM ? 0 : data.tolerance / metresPerPixel(latitude, Math.log2(scale / TILE));
  paintGround(context, data, UNITS_ACROSS / width, error);
  context.restore();
  const towns = data.towns.map(({ name, rank, latitude: north, longitude: east }) => {
    const [x, y] = project([east, north]);
    return { x: x * scale - left, y: y * scale - top, text: name, rank, kind: rank < CITY_RANK ? "town" : "town city" };
  });
  return [...towns, ...paintGrid(tile)];
}

observeUnits(addCanvasTiles("tilePane", paint));

/** @param {boolean} isVisible Whether tiles leave any of it uncovered. */
export function setBaseMapVisible(isVisible) {
  if (byId("caveat").hidden !== isVisible) return;
  byId("caveat").hidden = !isVisible;
  credit("base", isVisible ? ["GSHHG, GeoNames"] : []);
}

setBaseMapVisible(true);
