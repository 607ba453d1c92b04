// Cells in buckets of time. A series is { width, phase, cells, merge }: bucket 0 begins at `phase`,
// the cells are in order, and `merge` gives the members of two neighbours taken together.
const NARROWEST_BUCKET = 2; // In pixels.

// `make` takes the numbers that follow each cell's bucket in `flat`.
function seriesOf([width, phase], flat, make, merge) {
  const cells = [];
  for (let at = 0, bucket = 0; at < flat.length; at += 1 + make.length) {
    bucket += flat[at];
    cells.push({ bucket, ...make(...flat.slice(at + 1, at + 1 + make.length)) });
  }
  return { width, phase, cells, merge };
}

function widened(series) {
  if (!series.wider) {
    const cells = [];
    for (const cell of series.cells) {
      const bucket = Math.floor(cell.bucket / 2);
      cells.push(cells.at(-1)?.bucket === bucket ? { bucket, ...series.merge(cells.pop(), cell) } : { ...cell, bucket });
    }
    series.wider = { width: 2 * series.width, phase: series.phase, cells, merge: series.merge };
  }
  return series.wider;
}

const isWideEnough = (series, nsPerPixel) => series.width >= NARROWEST_BUCKET * nsPerPixel;
const tierFor = (series, nsPerPixel) => (isWideEnough(series, nsPerPixel) ? series : tierFor(widened(series), nsPerPixel));
const startOf = (series, bucket) => series.phase + bucket * series.width;
const bucketAt = (series, time) => Math.floor((time - series.phase) / series.width);

// How many cells lie before this bucket.
function cellsBefore(series, bucket) {
  let [low, high] = [0, series.cells.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (series.cells[middle].bucket < bucket) low = middle + 1;
    else high = middle;
  }
  return low;
}

const cellsIn = (series, from, to) =>
  series.cells.slice(cellsBefore(series, bucketAt(series, from)), cellsBefore(series, bucketAt(series, to) + 1));
const cellAt = (series, time) => cellsIn(series, time, time)[0];
const cellBefore = (series, time) => series.cells[cellsBefore(series, bucketAt(series, time)) - 1];
const highestOf = (cells, member) => cells.reduce((most, cell) => Math.max(most, cell[member]), 0);

// Takes each bucket's count to be spread evenly over the part of it that lies before `end`.
function countIn(series, from, to, end) {
  return cellsIn(series, from, to).reduce((sum, { bucket, count }) => {
    const [first, last] = [Math.max(startOf(series, bucket), 0), Math.min(startOf(series, bucket + 1), end)];
    return sum + (count * Math.max(Math.min(last, to) - Math.max(first, from), 0)) / (last - first || 1);
  }, 0);
}
