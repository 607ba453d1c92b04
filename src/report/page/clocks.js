// The clocks: how they are linked, how they move against each other, and where each sequence lies.
const NODE = { width: 210, height: 42, across: 270, down: 52 };

// Reading two clocks takes a moment, so a plot is never finer than this, or noise would fill it.
const LEAST_RANGE = 1e6;

const CLOCK_TERMS = [
  ["Output clock", "The one that every time here is on."],
  ["Snapshot", "Readings of several clocks at one instant, which let times be converted between them."],
  ["Path", "The snapshots that lead from a clock to the output clock. Events on a clock with none cannot be placed."],
  ["Offset", "A clock's reading less the output clock's. It jumps when the machine is suspended or the wall clock is set."],
  ["Sequence", "The packets of one writer, usually a thread. It may have clocks of its own, numbered 64 to 127."],
  ["boottime, monotonic, realtime", "Time since the boot; the same, less any suspends; and the wall clock."],
];

const clockName = (clock) => (/^\d/.test(clock.name) ? `clock ${clock.name}` : clock.name) + (clock.sequences > 1 ? ` ×${clock.sequences}` : "");

// One column for each distance from the output clock, and a last one for clocks with no path.
function placeClocks(clocks) {
  const stranded = Math.max(...clocks.map((clock) => clock.path?.length ?? 0)) + 1;
  const columns = Array.from({ length: stranded + 1 }, () => []);
  for (const clock of clocks) columns[clock.path?.length ?? stranded].push(clock);
  const tallest = Math.max(...columns.map((column) => column.length));
  const places = new Map();
  columns.forEach((column, x) => column.forEach((clock, y) =>
    places.set(clock.name, { x: 1 + x * NODE.across, y: 1 + (y + (tallest - column.length) / 2) * NODE.down })));
  const width = Math.max(...[...places.values()].map(({ x }) => x)) + NODE.width + 2;
  return { places, width, height: tallest * NODE.down };
}

function clockGraph(clocks) {
  const { places, width, height } = placeClocks(clocks);
  const links = clocks.filter((clock) => places.has(clock.path?.[0])).map((clock) => {
    const [from, to] = [places.get(clock.name), places.get(clock.path[0])];
    const [y1, y2, x2] = [from.y + NODE.height / 2, to.y + NODE.height / 2, to.x + NODE.width];
    const middle = (from.x + x2) / 2;
    return element("path", { d: `M${from.x} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}` });
  });
  const nodes = clocks.map((clock) => {
    const { x, y } = places.get(clock.name);
    const kind = !clock.path ? "stranded" : !clock.path.length ? "output" : "";
    const unit = clock.unit_ns === 1 && !clock.incremental ? "" : `, ${duration(clock.unit_ns)}${clock.incremental ? " deltas" : ""}`;
    return element("g", { class: kind, transform: `translate(${x} ${y})` },
      element("rect", { width: NODE.width, height: NODE.height, rx: 7 }),
      element("text", { x: 10, y: 17 }, clockName(clock) + (clock.path ? unit : ", no path")),
      element("text", { x: 10, y: 33 }, `${counted(clock.packets, "packet")}, ${counted(clock.snapshots, "snapshot")}`));
  });
  return element("div", { class: "graph" }, element("svg", { width, height, role: "img", "aria-label": "The graph of clocks" }, ...links, ...nodes));
}

// For each clock, its snapshots' [time, offset], and the offset that is furthest from the first.
function readOffsets() {
  return data.offsets.rows.map((flat, index) => {
    const points = flat.flatMap((time, at) => (at % 2 ? [] : [[time, flat[at + 1]]]));
    const furthest = points.reduce((most, [, value]) => (Math.abs(value) > Math.abs(most) ? value : most), 0);
    return { clock: data.check.clocks[index], points, furthest };
  }).filter(({ points }) => points.length);
}

// The middle is no change, and the top and the bottom are `range` from it.
function offsetPlot({ clock, points, furthest }, range) {
  const height = 64;
  const [from, last] = [Math.min(...points.map(([time]) => time)), Math.max(...points.map(([time]) => time))];
  const length = 1.05 * (last - from) || 1;
  const canvas = drawing(height, (pen, width) => {
    const x = (time) => ((time - from) / length) * width;
    pen.fillStyle = themed("--stripe");
    pen.fillRect(0, 0, width, height);
    pen.fillStyle = themed("--muted");
    pen.fillText(`+${duration(range)}`, 4, 12);
    pen.fillText(`−${duration(range)}`, 4, height - 4);
    pen.fillStyle = themed("--warning");
    for (const [start, end, size, kind] of data.jumps.rows.filter((jump) => Math.abs(furthest) >= Math.abs(jump[2]) / 2)) {
      pen.globalAlpha = 0.15;
      pen.fillRect(x(start), 0, Math.max(x(end) - x(start), 2), height);
      pen.globalAlpha = 1;
      pen.fillText(`${kind} ${duration(size)}`, clamp(x(start) + 4, 70, width - 100), 26);
    }
    points.forEach(([time, value], index) => {
      const y = height / 2 - (value / range) * (height / 2 - 2);
      pen.lineTo(x(time), y);
      pen.lineTo(x(points[index + 1]?.[0] ?? from + length), y);
    });
    Object.assign(pen, { strokeStyle: themed("--accent"), lineWidth: 1.5 });
    pen.stroke();
  });
  const read = (share) => {
    const [time, value] = points.findLast(([since]) => since <= from + share * length) ?? points[0];
    return [clockName(clock), `has moved by ${duration(value)}`, `in the snapshot at ${offset(time, length / 1000)}`];
  };
  const verdict = `${Math.abs(furthest) < LEAST_RANGE ? "steady, to within" : "moves by"} ${duration(Math.abs(furthest))}`;
  return element("figure", { "data-range": range }, element("figcaption", {}, clipped(clockName(clock)), element("small", {}, verdict)), readable(canvas, read));
}

function sequenceSpans() {
  const sequences = data.sequences.rows;
  const from = Math.min(...sequences.map((row) => row[1]));
  const length = Math.max(...sequences.map((row) => row[2])) - from || 1;
  const pitch = sequences.length > 24 ? 4 : 13;
  const margin = pitch > 4 ? 80 : 0;
  return readable(drawing(sequences.length * pitch, (pen, width) => {
    sequences.forEach(([id, first, last, , lost], row) => {
      const x = (time) => margin + ((time - from) / length) * (width - margin - 2);
      pen.fillStyle = themed("--stripe");
      pen.fillRect(margin, row * pitch + 1, width, pitch - (margin ? 4 : 1));
      pen.fillStyle = themed(lost ? "--warning" : "--accent");
      pen.fillRect(x(first), row * pitch + 1, Math.max(x(last) - x(first), 2), pitch - (margin ? 4 : 1));
      pen.fillStyle = themed("--muted");
      if (margin) pen.fillText(id, 0, row * pitch + 10);
    });
  }), (_, y) => {
    const [id, first, last, packets, lost] = sequences[Math.min(Math.max(Math.floor(y / pitch), 0), sequences.length - 1)];
    return [`Sequence ${id}`, `${counted(packets, "packet")}, ${lost} lost`, `${offset(first, length / 1000)} to ${offset(last, length / 1000)}`];
  });
}

// A clock is used if packets are on it or pass through it. Others are folded away unless they jump.
function showClocks() {
  const { clocks, clock_count: count } = data.check;
  const names = new Set([clocks[0].name, ...clocks.filter((clock) => clock.packets).flatMap((clock) => [clock.name, ...(clock.path ?? [])])]);
  const [used, unused] = [true, false].map((isUsed) => clocks.filter((clock) => names.has(clock.name) === isUsed));
  const offsets = readOffsets();
  const jumps = ({ furthest }) => data.jumps.rows.some((jump) => Math.abs(furthest) >= Math.abs(jump[2]) / 2);
  const [shown, rest] = [true, false].map((isShown) => offsets.filter((each) => (names.has(each.clock.name) || jumps(each)) === isShown));
  const plots = (series) => {
    const range = Math.max(LEAST_RANGE, ...series.map(({ furthest }) => Math.abs(furthest)));
    return series.length ? element("div", {}, element("h3", {}, `Offset from ${clocks[0].name}`, element("span", {}, "its change since the first snapshot, all to one scale")),
      element("div", { class: "plots" }, ...series.map((each) => offsetPlot(each, range)))) : null;
  };
  section("clocks", "Clocks",
    hint(used.length > 1 ? `Times are converted to ${clocks[0].name} along these paths.` : `Every time is on ${clocks[0].name}, so none needs converting.`),
    used.length > 1 && clockGraph(used), plots(shown),
    unused.length > 0 && folded(`${counted(unused.length, "clock")} that no packet uses`, element("p", {}, unused.map(clockName).join(", ")), plots(rest)),
    leftOut({ rows: clocks, count }, "clocks"),
    data.sequences.count > 0 && folded(`The span of each of ${counted(data.sequences.count, "sequence")}, busiest first`, sequenceSpans(), leftOut(data.sequences, "sequences")),
    folded("What the terms mean", element("dl", { class: "terms" }, ...CLOCK_TERMS.flatMap(([term, meaning]) => [element("dt", {}, term), element("dd", {}, meaning)]))));
}
