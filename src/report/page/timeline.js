// The timeline: an axis that stays in sight, and groups of tracks below it.
function timeAxis() {
  return drawing(22, (pen, width) => {
    const scale = scaleFor(width);
    const labelWidth = pen.measureText(offset(scale.to, 50 * scale.nsPerPixel)).width;
    const rough = Math.max(scale.nsPerPixel * Math.max(labelWidth + 30, 72), 1);
    const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((n) => n >= rough);
    pen.fillStyle = themed("--muted");
    for (let tick = Math.ceil(scale.from / step); tick * step <= scale.to; tick++) {
      const [x, label] = [Math.round(scale.x(tick * step)), offset(tick * step, step)];
      pen.fillRect(x, 6, 1, 16);
      if (x + 4 + pen.measureText(label).width < width) pen.fillText(label, x + 4, 16);
    }
  });
}

function trackNode(track) {
  const canvas = Object.assign(drawing(track.height, (pen, width) => track.paint(pen, scaleFor(width))), { track });
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", joined([track.title, ...track.notes]));
  const toggle = track.depth > FEW_LANES && button(track.row.isOpen ? "▾ fewer" : `▸ ${track.depth} deep`, () => {
    track.row.isOpen = !track.row.isOpen;
    const other = trackNode(rowTrack(track.row));
    node.replaceWith(other);
    other.querySelector("button").focus({ preventScroll: true });
  }, { class: "link", "aria-expanded": Boolean(track.row.isOpen) });
  const label = element("div", { class: "label" }, element("div", { class: "title" }, clipped(track.title), toggle),
    ...track.notes.filter(Boolean).map(clipped));
  const node = element("div", { class: track.notes.length ? "track" : "track slim" }, label, canvas);
  return node;
}

// `pick` gives the items to show, which change with the search.
function trackGroup({ id, title, about, noun, few, pick, make }) {
  const holder = element("div", {});
  const more = pager(holder, few, noun, (item) => trackNode(make(item)));
  const group = element("div", { id, class: "group" }, element("h3", {}, title, element("span", {}, about)), holder, more);
  follow(["search"], () => {
    const items = pick();
    group.hidden = !items.length;
    more.show(items);
  });
  return group;
}

function rowGroup(id, title, about, isThread) {
  const busyness = (row) => (isThread ? [row.cpu || row.covered, row.sampleCount, row.sliceCount] : [row.sliceCount]);
  const byBusyness = (a, b) => busyness(b).map((value, index) => value - busyness(a)[index]).find(Boolean) ?? 0;
  const all = rows.filter((row) => row.isThread === isThread && (row.activity || row.samples || row.slices.length)).sort(byBusyness);
  const matches = (row) => matchesSearch(row.title, row.owner) || row.slices.some((slice) => matchesSearch(slice.name));
  return trackGroup({ id, title, about, noun: isThread ? "threads" : "tracks", few: isThread ? 10 : Math.max(14 - rows.filter((row) => row.isThread).length, 4), pick: () => all.filter(matches), make: rowTrack });
}

function trackGroups() {
  const gaugeGroup = (id, title, about, isMemory) => trackGroup({
    id, title, about, noun: "plots", few: isMemory ? 4 : 8, make: gaugeTrack,
    pick: () => gauges.filter((gauge) => gauge.isMemory === isMemory && matchesSearch(gauge.title, gauge.owner)),
  });
  const strips = joined([cpus.length ? "time on a CPU" : sliceCount && "how many slices end", data.samples.count && "samples"], ", then ");
  return [
    trackGroup({ id: "cpus", title: "CPUs", about: "height is load; colour is the thread that ran most", noun: "CPUs", few: 16, make: cpuTrack,
      pick: () => cpus.filter((cpu) => matchesSearch(cpu.title)) }),
    rowGroup("threads", "Threads", `busiest first; bars show ${strips}`, true),
    rowGroup("others", "Other tracks", "async, GPU and system slices; most slices first", false),
    gaugeGroup("gpu-memory", "GPU memory", "largest first", 1),
    gaugeGroup("gpu-counters", "GPU counters", "the band spans a bucket's values", 0),
  ];
}

function zoomControls() {
  const tool = (id, text, label, onclick) => button(text, onclick, { id, "aria-label": label, title: label });
  const toWindow = button("Fit window", () => change({ view: viewAround(state.window) }), { id: "zoom-window", title: "Zoom to the window" });
  const toAll = button("Fit all", () => change({ view: WHOLE_TRACE }), { id: "zoom-all", title: "Show the whole trace" });
  const shown = element("span", { id: "shown" });
  follow(["view", "window"], () => {
    const isWhole = lengthOf(state.view) >= data.length;
    const bounds = [state.view.from, state.view.to].map((time) => offset(time, lengthOf(state.view) / 100));
    shown.textContent = isWhole ? `Showing all ${duration(data.length)}` : `Showing ${bounds.join(" to ")}, of ${duration(data.length)}`;
    toWindow.disabled = !state.window;
    toAll.disabled = isWhole;
  });
  return element("div", { class: "controls" }, tool("zoom-out", "−", "Zoom out", () => zoom(1 / 2)), tool("zoom-in", "+", "Zoom in", () => zoom(2)),
    tool("pan-left", "←", "Earlier", () => pan(-1 / 3)), tool("pan-right", "→", "Later", () => pan(1 / 3)), toWindow, toAll, shown);
}

// Says when the view is finer than what the page holds.
function detailNotice() {
  const text = element("span", {});
  const offer = button("A report of this piece would show more.", () => {
    select(snapped(state.view.from), snapped(state.view.to));
    change({ withReport: true });
  }, { class: "link" });
  const notice = element("p", { id: "detail", class: "hint" }, text, offer);
  const widths = [cpus[0]?.tiers[0].width, data.activity.rows.length && data.activity.grid[0],
    data.samples.rows.length && data.samples.grid[0], gauges.length && data.gauges.grid[0]].filter((width) => width > 1024);
  follow(["view"], () => {
    const thousandth = lengthOf(state.view) / 1000;
    const limits = [longestLeftOut > thousandth && `slices under ${duration(longestLeftOut)} are only counted`,
      Math.max(0, ...widths) > 20 * thousandth && `buckets are up to ${duration(Math.max(...widths))} wide`];
    text.textContent = `On this page ${joined(limits, " and ")}. `;
    notice.hidden = !joined(limits) || lengthOf(state.view) > data.length / 2;
  });
  return notice;
}

function windowShade() {
  const shade = element("div", { id: "window" });
  follow(["view", "window"], () => {
    const [left, right] = [state.window?.from, state.window?.to].map((time) => clamp((time - state.view.from) / lengthOf(state.view), -0.01, 1.01));
    shade.hidden = !state.window;
    if (state.window) Object.assign(shade.style, { left: `${left * 100}%`, width: `${(right - left) * 100}%` });
  });
  return element("div", { id: "shades" }, shade);
}

// A slice that is chosen from a table may be on any row, so that row is shown above the others.
function revealSlice(slice) {
  selectSlice(slice);
  change({ view: viewAround(state.window) });
  const chosen = document.getElementById("chosen");
  chosen.hidden = !slice.row;
  if (slice.row) chosen.lastChild.replaceChildren(trackNode(rowTrack(Object.assign(slice.row, { isOpen: true }))));
  document.getElementById("timeline").scrollIntoView();
  document.getElementById("tracks").focus({ preventScroll: true });
}

function showTimeline() {
  const chosen = element("div", { id: "chosen", class: "group", hidden: "" }, element("h3", {}, "The chosen slice's track"), element("div", {}));
  const groups = trackGroups();
  const nothing = hint("No track matches the search.");
  const area = element("div", { id: "tracks", tabindex: 0, role: "application", "aria-label": "Timeline", "aria-describedby": "keys" },
    element("div", { id: "ruler" }, zoomControls(), detailNotice(), element("div", { id: "axis", class: "track slim" }, element("div", { class: "label" }), timeAxis())),
    element("div", { id: "track-list" }, trackNode(sizeTrack()), chosen, ...groups, nothing, windowShade()));
  section("timeline", "Timeline", area, leftOut(data.cpus, "CPUs"), leftOut(data.rows, "threads and tracks"), leftOut(data.gauges, "GPU plots"),
    element("p", { id: "keys", class: "hint" }, "Drag across the tracks to select a window, or an edge to adjust it. Tap or point to read. ",
      "Drag the axis to pan; Ctrl and the wheel zoom. Keys: arrows move and read, Shift with ← → selects, Enter takes a slice, + and − zoom, 0 shows all, Esc clears."));
  follow(["search"], () => (nothing.hidden = !state.search || groups.some((group) => !group.hidden)));
  follow(["window"], () => state.window || (chosen.hidden = true));
  follow(["view", "slice"], repaintAll);
  enablePointer(area);
  enableWheel(area);
  enableKeys(area, element("div", { id: "cursor" }));
}
