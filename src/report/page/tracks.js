// The kinds of track. Each is { title, notes, height, paint(pen, scale), read(scale, time, y) }, and
// a reading is { lines, slice }.
const [LANE, STRIP, PLOT, CPU] = [17, 13, 36, 16]; // Heights, in pixels.
const [FEW_LANES, MOST_LANES] = [3, 40];

function scaleFor(width) {
  const { from, to } = state.view;
  const nsPerPixel = (to - from) / width;
  return { from, to, width, nsPerPixel, x: (time) => clamp((time - from) / nsPerPixel, -2, width + 2) };
}

function hueOf(text) {
  let hash = 0;
  for (const letter of text) hash = (hash * 31 + letter.codePointAt(0)) % 9973;
  return (hash * 137.508) % 360; // Steps of the golden angle keep like names far apart.
}

function colours(shade) {
  const tone = themed(shade);
  return (text) => `hsl(${hueOf(text)} ${tone})`;
}

function fillBucket(pen, scale, series, bucket, top, height) {
  const [left, right] = [bucket, bucket + 1].map((edge) => Math.round(scale.x(startOf(series, edge))));
  pen.fillRect(left, top, Math.max(right - left, 1), height);
}

function bucketText(series, time) {
  const bucket = bucketAt(series, time);
  return [bucket, bucket + 1].map((edge) => offset(clamp(startOf(series, edge), 0, data.length), series.width / 10)).join(" to ");
}

// `shareOf` takes the tier, and returns what gives a cell's height from 0 to 1.
function paintBars(pen, scale, series, top, height, shareOf) {
  const tier = tierFor(series, scale.nsPerPixel);
  const share = shareOf(tier);
  pen.fillStyle = themed("--stripe");
  pen.fillRect(0, top, scale.width, height);
  pen.fillStyle = themed("--bars");
  for (const cell of cellsIn(tier, scale.from, scale.to)) {
    const bar = Math.max(Math.min(share(cell), 1) * height, 1);
    fillBucket(pen, scale, tier, cell.bucket, top + height - bar, bar);
  }
}

// The square root keeps quiet stretches visible beside a burst.
function byCount(tier) {
  const most = highestOf(tier.cells, "count") || 1;
  return (cell) => Math.sqrt(cell.count / most);
}

const byCpu = (tier) => (cell) => cell.cpu / tier.width;

function sizeTrack() {
  return {
    title: "Data",
    notes: ["bytes written over time"],
    height: PLOT,
    paint: (pen, scale) => paintBars(pen, scale, sizes, 0, PLOT, byCount),
    read(scale, time) {
      const tier = tierFor(sizes, scale.nsPerPixel);
      const cell = cellAt(tier, time);
      return { lines: ["Data", cell ? `about ${bytes(cell.count, 2)}` : "none", bucketText(tier, time)] };
    },
  };
}

function cpuTrack(cpu) {
  const tierAt = (scale) => cpu.tiers.find((tier) => isWideEnough(tier, 0.6 * scale.nsPerPixel)) ?? cpu.tiers.at(-1);
  return {
    title: cpu.title,
    notes: [],
    height: CPU,
    paint(pen, scale) {
      const [tier, colourOf] = [tierAt(scale), colours("--strong")];
      pen.fillStyle = themed("--stripe");
      pen.fillRect(0, 0, scale.width, CPU);
      for (const { bucket, row, load } of cellsIn(tier, scale.from, scale.to)) {
        const bar = Math.max((load / 100) * CPU, 1);
        pen.fillStyle = colourOf(rowAt(row).title);
        fillBucket(pen, scale, tier, bucket, CPU - bar, bar);
      }
    },
    read(scale, time) {
      const tier = tierAt(scale);
      const cell = cellAt(tier, time);
      const share = (value) => (value ? `${value}%` : "<1%");
      const lines = !cell ? [`${cpu.title}: idle, or not recorded`]
        : [`${rowAt(cell.row).title} ran most: ${share(cell.share)}`, rowAt(cell.row).owner, `${cpu.title} was ${share(cell.load)} busy`];
      return { lines: [...lines, bucketText(tier, time)] };
    },
  };
}

// A slice goes at its depth, or lower if another track of the row is there already.
function lanesOf(row) {
  const lanes = [];
  for (const slice of [...row.slices].sort((a, b) => a.start - b.start || a.depth - b.depth)) {
    const isTaken = (last) => last && last.start + last.length > slice.start;
    let lane = slice.depth;
    while (lane < MOST_LANES && isTaken(lanes[lane]?.at(-1))) lane++;
    if (lane >= MOST_LANES) continue;
    while (lanes.length <= lane) lanes.push([]);
    lanes[lane].push(slice);
  }
  return lanes;
}

function paintName(pen, name, left, right, top) {
  pen.save();
  pen.beginPath();
  pen.rect(left, top, right - left - 3, LANE);
  pen.clip();
  pen.fillText(name, Math.max(left, 0) + 4, top + 12);
  pen.restore();
}

function paintLane(pen, scale, slices, top) {
  const [colourOf, ink] = [colours("--pale"), themed("--ink")];
  for (const slice of slices) {
    if (slice.start > scale.to || slice.start + slice.length < scale.from) continue;
    const [left, right] = [scale.x(slice.start), scale.x(slice.start + slice.length)];
    // Those narrower than a pixel are fainter, or a crowd of them would pass for a long one.
    pen.globalAlpha = slice.hasEnd ? clamp(right - left, 0.3, 1) : 0.5;
    pen.fillStyle = colourOf(slice.name);
    pen.fillRect(left, top, Math.max(right - left - (right - left > 4 ? 1 : 0), 1), LANE - 1);
    pen.globalAlpha = 1;
    pen.fillStyle = pen.strokeStyle = ink;
    if (slice === state.slice) pen.strokeRect(left + 0.5, top + 0.5, right - left - 1, LANE - 2);
    if (right - left > 28) paintName(pen, slice.name, left, right, top);
  }
}

function readSlice(slice) {
  const start = `at ${offset(slice.start, Math.max(slice.length / 100, 1))}`;
  const length = !slice.hasEnd ? "never ends; begins" : slice.length ? `lasts ${duration(slice.length)},` : "an instant,";
  return { slice, lines: [slice.name, `${length} ${start}`, joined([slice.row.title, slice.row.owner])] };
}

function sliceNear(slices, scale, time) {
  const distance = (slice) => Math.max(slice.start - time, time - slice.start - slice.length, 0);
  return slices.filter((slice) => distance(slice) <= 4 * scale.nsPerPixel).sort((a, b) => distance(a) - distance(b))[0];
}

function readStrip(row, series, scale, time) {
  const tier = tierFor(series, scale.nsPerPixel);
  const { count = 0, cpu = 0 } = cellAt(tier, time) ?? {};
  const facts = series === row.samples ? [counted(count, "sample")]
    : [row.cpu && `on a CPU for ${percent(cpu / tier.width)}`, row.sliceCount && counted(count, "slice ends", "slices end")];
  return { lines: [row.title, row.owner, joined(facts), bucketText(tier, time)] };
}

function busyText(row) {
  return joined([row.cpu ? `${duration(row.cpu)} on CPU` : row.covered && row.isThread && `${duration(row.covered)} in slices`,
    row.sliceCount && counted(row.sliceCount, "slice"), row.sampleCount && counted(row.sampleCount, "sample")]);
}

// Strips that count everything, above the slices that the page has room for.
function rowTrack(row) {
  const lanes = lanesOf(row);
  const strips = [row.activity, row.samples].filter((series) => series?.cells.length);
  const shown = row.isOpen ? lanes : lanes.slice(0, FEW_LANES);
  const pitch = lanes.length ? STRIP : Math.floor(PLOT / Math.max(strips.length, 1));
  const top = strips.length * pitch;
  return {
    row,
    title: row.title,
    notes: [row.owner, busyText(row)],
    depth: lanes.length,
    height: Math.max(top + shown.length * LANE, STRIP),
    paint(pen, scale) {
      strips.forEach((series, index) =>
        paintBars(pen, scale, series, index * pitch, pitch - 1, series === row.activity && row.cpu ? byCpu : byCount));
      shown.forEach((slices, lane) => paintLane(pen, scale, slices, top + lane * LANE));
    },
    read(scale, time, y) {
      const slice = sliceNear(shown[Math.floor((y - top) / LANE)] ?? [], scale, time);
      const series = strips[Math.floor(y / pitch)] ?? strips[0];
      if (slice) return readSlice(slice);
      return series ? readStrip(row, series, scale, time) : { lines: [row.title, row.owner] };
    },
    // Where the keyboard reads.
    middle: shown.length ? top + LANE / 2 : pitch / 2,
  };
}

// The line joins each bucket's last value, and the band behind it spans the bucket's values.
function gaugeTrack(gauge) {
  const height = PLOT;
  const peak = gauge.values.cells.reduce((most, cell) => Math.max(most, cell.highest), -Infinity);
  const low = gauge.values.cells.reduce((least, cell) => Math.min(least, cell.lowest), 0);
  const y = (value) => height - 1 - ((value - low) / (Math.max(peak, 0) - low || 1)) * (height - 3);
  return {
    title: gauge.title,
    notes: [joined([gauge.owner, Number.isFinite(peak) && `peak ${gauge.format(peak)}`])],
    height,
    paint(pen, scale) {
      const tier = tierFor(gauge.values, scale.nsPerPixel);
      const cells = [cellBefore(tier, scale.from), ...cellsIn(tier, scale.from, scale.to)].filter(Boolean);
      pen.fillStyle = themed("--stripe");
      pen.fillRect(0, 0, scale.width, height);
      Object.assign(pen, { fillStyle: themed("--band"), strokeStyle: themed("--accent"), lineWidth: 1.25 });
      cells.forEach((cell, index) => {
        fillBucket(pen, scale, tier, cell.bucket, y(cell.highest), y(cell.lowest) - y(cell.highest));
        pen.lineTo(scale.x(startOf(tier, cell.bucket)), y(cell.latest));
        pen.lineTo(cells[index + 1] ? scale.x(startOf(tier, cells[index + 1].bucket)) : scale.width, y(cell.latest));
      });
      pen.stroke();
    },
    read(scale, time) {
      const tier = tierFor(gauge.values, scale.nsPerPixel);
      const [cell, before] = [cellAt(tier, time), cellBefore(tier, time)];
      const { format } = gauge;
      const text = !cell ? joined(["no value here", before && `the one before is ${format(before.latest)}`], "; ")
        : cell.lowest === cell.highest ? format(cell.latest)
          : `lowest ${format(cell.lowest)}, highest ${format(cell.highest)}, last ${format(cell.latest)}`;
      return { lines: [joined([gauge.title, gauge.owner]), text, bucketText(tier, time)] };
    },
  };
}
