// The trace, from the data that src/report/data/ writes. Times are nanoseconds after its start.
const data = JSON.parse(document.getElementById("data").textContent);
const decoded = (codes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(new Uint8Array(codes));
const named = (name, id, kind) => (id === null ? "" : `${name || kind} (${id})`);

function onMachine(machine) {
  if (!machine && data.inputs.count < 2) return "";
  const inputs = data.inputs.rows.filter((input) => input[2] === machine);
  if (inputs.length === data.inputs.count && inputs.length) return "";
  return inputs.length === 1 ? `in ${inputs[0][0].split("/").pop()}` : `on machine ${machine}`;
}

const countSeries = (grid, flat) => seriesOf(grid, flat, (count) => ({ count }), (a, b) => ({ count: a.count + b.count }));

// A thread, or the other tracks that have one name and one owner.
function readRow([machine, pid, process, tid, thread, sliceCount, cpu, covered, track]) {
  const isThread = track === undefined;
  const names = [named(thread, tid, "thread"), named(process, pid, "process")];
  return {
    isThread, sliceCount, cpu, covered, sampleCount: 0, slices: [],
    title: isThread ? names[0] : track || "unnamed track",
    owner: joined([joined(isThread ? names.slice(1) : names), onMachine(machine)], " "),
  };
}

const rows = data.rows.rows.map(readRow);
const rowAt = (number) => rows[number] ?? { title: "a row that is left out", owner: "", slices: [] };

for (const [number, flat] of data.activity.rows) {
  const [width] = data.activity.grid;
  rowAt(number).activity = seriesOf(data.activity.grid, flat, (count, share) => ({ count, cpu: (share * width) / 1000 }),
    (a, b) => ({ count: a.count + b.count, cpu: a.cpu + b.cpu }));
}
for (const [number, sampleCount, flat] of data.samples.rows) {
  Object.assign(rowAt(number), { sampleCount, samples: countSeries(data.samples.grid, flat) });
}

function readSlices(list, hasEnd) {
  const names = [];
  return list.rows.map(([number, start, length, depth, name]) => {
    const text = typeof name === "string" ? names[names.push(name) - 1] : names[name];
    const slice = { row: rowAt(number), start, length, depth, hasEnd, name: text || "unnamed slice" };
    slice.row.slices.push(slice);
    return slice;
  });
}

const threadSlices = readSlices(data.threadSlices, true);
const trackSlices = readSlices(data.trackSlices, true);
const unendedSlices = readSlices(data.unended, false);
const sliceCount = data.threadSlices.count + data.trackSlices.count + data.unended.count;

// No slice that is longer than this is left out. It is -1 if none is.
const longestLeftOut = Math.max(...[[data.threadSlices, threadSlices], [data.trackSlices, trackSlices]]
  .map(([list, slices]) => (list.count > slices.length ? slices.at(-1)?.length ?? data.length : -1)));

// Each has a series for each width of bucket, from the narrowest.
const cpus = data.cpus.rows.map(([machine, number, busy], index) => ({
  title: joined([`CPU ${number}`, onMachine(machine)], " "),
  busy,
  tiers: data.cpuTiers.rows.map(([width, phase, ...ofEach]) =>
    seriesOf([width, phase], ofEach[index], (row, share, load) => ({ row, share, load }))).reverse(),
})).filter((cpu) => cpu.tiers.length);

function readValues(values) {
  const [latest, lowest, highest] = Array.isArray(values) ? values : [values, values, values];
  return { latest, lowest, highest };
}

const hasSeveralGpus = new Set(data.gauges.rows.map((gauge) => gauge[2])).size > 1;
const gauges = data.gauges.rows.map(([isMemory, machine, gpu, pid, name, numerators, denominators, flat]) => {
  const unit = gpuUnit(numerators, denominators);
  const number = (value) => value.toLocaleString("en", Math.abs(value) < 1e4 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
  return {
    isMemory,
    title: !isMemory ? name : pid ? named(name, pid, "process") : "All processes",
    owner: joined([hasSeveralGpus && `GPU ${gpu}`, onMachine(machine)], " "),
    format: isMemory ? (size) => bytes(size, 4) : (value) => joined([number(value), unit], " "),
    values: seriesOf(data.gauges.grid, flat, readValues, (a, b) =>
      ({ latest: b.latest, lowest: Math.min(a.lowest, b.lowest), highest: Math.max(a.highest, b.highest) })),
  };
});

const [lastingBytes = 0, sizeCells = []] = data.sizes.rows[0] ?? [];
const sizes = seriesOf(data.sizes.grid, sizeCells, (count, interned) => ({ count, interned }), (a, b) => ({ count: a.count + b.count }));
