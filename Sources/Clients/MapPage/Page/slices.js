// Long work in short pieces, so that an alarm can always get through.

// In items.
const SLICE = 250;

/**
 * The first slice is done at once.
 * @template Item
 * @param {Item[]} items
 * @param {(slice: Item[]) => unknown} work
 */
export async function inSlices(items, work) {
  for (let start = 0; start < items.length; start += SLICE) {
    if (start > 0) await new Promise((done) => setTimeout(done));
    work(items.slice(start, start + SLICE));
  }
}
