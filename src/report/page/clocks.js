// The clocks: what is wrong, how they are linked, how they drift, and where each sequence lies.
const NODE = { width: 210, height: 42, across: 290, down: 52 };

function findingCard(finding) {
  const where = finding.offset === undefined ? "" : `, from byte ${finding.offset}`;
  const statistic = finding.statistic && element("p", { class: "hint" }, "Trace processor's statistic: ", element("code", {}, finding.statistic));
  return element("div", { class: `finding ${finding.severity}` },
    element("p", {}, element("b", {}, `${finding.severity}: ${finding.kind.replaceAll("_", " ")}`), where),
    element("p", {}, finding.message), element("p", {}, `Remedy: ${finding.remedy}`), statistic ?? null);
}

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
  const used = new Set(clocks.filter((clock) => clock.packets).flatMap((clock) => [clock.name, ...(clock.path ?? [])]));
  const links = clocks.filter((clock) => places.has(clock.path?.[0])).map((clock) => {
    const [from, to] = [places.get(clock.name), places.get(clock.path[0])];
    const [y1, y2, x2] = [from.y + NODE.height / 2, to.y + NODE.height / 2, to.x + NODE.width];
    const middle = (from.x + x2) / 2;
    return element("path", { class: used.has(clock.name) ? "used" : "", d: `M${from.x} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}` });
  });
  const nodes = clocks.map((clock) => {
    const { x, y } = places.get(clock.name);
    const kind = !clock.path ? "stranded" : !clock.path.length ? "output" : used.has(clock.name) ? "used" : "";
    const unit = clock.unit_ns === 1 && !clock.incremental ? "" : `, ${duration(clock.unit_ns)}${clock.incremental ? " deltas" : ""}`;
    const name = (/^\d/.test(clock.name) ? `clock ${clock.name}` : clock.name) + (clock.sequences > 1 ? ` ×${clock.sequences}` : "");
    return element("g", { class: kind, transform: `translate(${x} ${y})` },
      element("rect", { width: NODE.width, height: NODE.height, rx: 7 }),
      element("text", { x: 10, y: 17 }, name + (clock.path ? unit : ", no path")),
      element("text", { x: 10, y: 33 }, `${amount(clock.packets)} packet${clock.packets === 1 ? "" : "s"}, ${counted(clock.snapshots, "snapshot")}`));
  });
  return element("div", { class: "graph" }, element("svg", { width, height, role: "img", "aria-label": "The graph of clocks" }, ...links, ...nodes));
}

function offsetPlots(clocks) {
  const series = data.offsets.map((points, index) => ({ clock: clocks[index], points })).filter(({ points }) => points.length);
  const times = series.flatMap(({ points }) => points.map((point) => point[0]));
  const [from, last] = [Math.min(...times), Math.max(...times)];
  return series.map(({ clock, points }) => {
    const furthest = points.map((point) => point[1]).reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a));
    const marks = data.jumps.filter((jump) => Math.abs(furthest) >= Math.abs(jump.size) / 2 &&
      (jump.kind === "suspend" || [clock, clocks[0]].some(({ name }) => name.startsWith("realtime"))));
    return plot(clock.name, `moves by ${duration(furthest)}`, points, { from, to: last + (last - from) / 20, format: duration, marks });
  });
}

function sequenceSpans(rows) {
  const from = Math.min(...rows.map((row) => row[1]));
  const length = Math.max(...rows.map((row) => row[2])) - from || 1;
  const pitch = rows.length > 24 ? 4 : 13;
  const margin = pitch > 4 ? 80 : 0;
  return drawing(rows.length * pitch, (pen, width) => {
    rows.forEach(([id, first, last, , lost], row) => {
      const x = (time) => margin + ((time - from) / length) * (width - margin - 2);
      pen.fillStyle = themed("--stripe");
      pen.fillRect(margin, row * pitch + 1, width, pitch - (margin ? 4 : 1));
      pen.fillStyle = themed(lost ? "--warning" : "--accent");
      pen.fillRect(x(first), row * pitch + 1, Math.max(x(last) - x(first), 2), pitch - (margin ? 4 : 1));
      pen.fillStyle = themed("--muted");
      if (margin) pen.fillText(id, 0, row * pitch + 10);
    });
  }, (_, y) => {
    const [id, first, last, packets, lost] = rows[Math.min(Math.max(Math.floor(y / pitch), 0), rows.length - 1)];
    return [`Sequence ${id}`, `${counted(packets, "packet")}, ${lost} lost`, `${sinceStart(first)} to ${sinceStart(last)}`];
  });
}

function showClocks() {
  const { clocks, findings, clock_count: count } = data.check;
  const card = section("clocks", "Clocks");
  card.append(...(findings.length ? findings.map(findingCard) : [element("p", { class: "good" }, "No findings.")]));
  card.append(element("h3", {}, "Paths to the output clock; solid lines carry packets"), clockGraph(clocks));
  noteLeftOut(card, { rows: clocks, count }, "clocks");
  const plots = offsetPlots(clocks);
  if (plots.length) {
    card.append(element("h3", {}, `Offset from ${clocks[0].name}, since the first snapshot`), element("div", { class: "plots" }, ...plots));
  }
  if (data.sequences.count) {
    card.append(element("h3", {}, "The span of each sequence, busiest first"), sequenceSpans(data.sequences.rows));
    noteLeftOut(card, data.sequences, "sequences");
  }
}
