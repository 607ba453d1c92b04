// Numbers as text, and typed times as numbers.
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];

// Perfetto's GpuCounterDescriptor.MeasureUnit.
const GPU_UNITS = ("none bit kbit Mbit Gbit Tbit Pbit B kB MB GB TB PB Hz kHz MHz GHz THz PHz ns µs ms s min h " +
  "vertices pixels triangles mW W kW J V A °C °F K % primitives fragments instructions").split(" ");

const unitFor = (value, units) => units.find(([size]) => Math.abs(value) >= size) ?? units.at(-1);

function scaled(value, units, digits) {
  const [size, name] = unitFor(value, units);
  return `${Number((value / size).toPrecision(digits))} ${name}`;
}

const duration = (ns) => scaled(ns, [[864e11, "days"], [36e11, "h"], ...TIME_UNITS], 4);
const bytes = (size, digits = 3) => scaled(size, [[1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]], digits);
const whole = (count) => count.toLocaleString("en");
const counted = (count, noun, nouns = `${noun}s`) => `${whole(count)} ${count === 1 ? noun : nouns}`;
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const joined = (parts, between = ", ") => parts.filter(Boolean).join(between);

// A time since the trace's start, with the digits that tell it from one that is `step` away.
function offset(ns, step = 1) {
  if (ns === 0) return "0 s";
  const [size, name] = unitFor(ns, TIME_UNITS);
  const digits = clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, 9);
  const text = (ns / size).toFixed(digits);
  return `${digits ? text.replace(/\.?0+$/, "") : text} ${name}`;
}

// NaN unless it is a number with a unit, or 0.
function parseDuration(text) {
  const sizes = { h: 36e11, m: 6e10, s: 1e9, ms: 1e6, us: 1e3, "µs": 1e3, ns: 1 };
  const [, number, unit] = text.match(/^(\d+\.?\d*|\.\d+) *(h|m|s|ms|us|µs|ns)$/) ?? [];
  return text === "0" ? 0 : Math.round(number * sizes[unit]);
}

function gpuUnit(numerators, denominators) {
  const [above, below] = [numerators, denominators].map((units) =>
    units.filter(Boolean).map((unit) => GPU_UNITS[unit] ?? `unit ${unit}`).join("·"));
  return below ? `${above}/${below}` : above;
}
