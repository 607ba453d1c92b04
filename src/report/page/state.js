// What the reader has chosen. Sections change it, and follow it.
const WHOLE_TRACE = { from: 0, to: data.length };
const SHORTEST_VIEW = Math.max(Math.min(100, data.length), data.length / 2 ** 42);

// A few early or late events must not squeeze the rest into a corner.
function busyPart() {
  const total = sizes.cells.reduce((sum, cell) => sum + cell.count, 0);
  let sum = 0;
  const bulk = sizes.cells.filter(({ count }) => (sum += count) > 0.02 * total && sum - count < 0.98 * total);
  if (bulk.length < 16) return WHOLE_TRACE;
  const [from, to] = [startOf(sizes, bulk[0].bucket), startOf(sizes, bulk.at(-1).bucket + 1)];
  return to - from < data.length / 4 ? viewAround({ from, to }) : WHOLE_TRACE;
}

function viewWithin(from, length) {
  const shown = clamp(length, SHORTEST_VIEW, data.length);
  const start = clamp(from + (length - shown) / 2, 0, data.length - shown);
  return { from: start, to: start + shown };
}

const lengthOf = ({ from, to }) => to - from;
const viewAround = (span) => viewWithin(span.from - lengthOf(span) / 6, (lengthOf(span) * 4) / 3);

const state = {
  view: busyPart(),
  window: null, // { from, to }, half open, in whole nanoseconds.
  slice: null, // The one that the window was taken from.
  search: "",
  rules: [], // Such as "--drop=source:android_log".
  withReport: false,
};

const followers = [];

// Calls `update` now, and whenever one of these members changes.
function follow(members, update) {
  followers.push({ members, update });
  update();
}

function change(members) {
  Object.assign(state, members);
  for (const follower of followers) {
    if (follower.members.some((member) => member in members)) follower.update();
  }
}

function zoom(factor, centre = (state.view.from + state.view.to) / 2) {
  const length = clamp(lengthOf(state.view) / factor, SHORTEST_VIEW, data.length);
  change({ view: viewWithin(centre - ((centre - state.view.from) * length) / lengthOf(state.view), length) });
}

const pan = (share) => change({ view: viewWithin(state.view.from + share * lengthOf(state.view), lengthOf(state.view)) });

function select(one, other) {
  const from = clamp(Math.round(Math.min(one, other)), 0, data.length - 1);
  change({ window: { from, to: clamp(Math.round(Math.max(one, other)), from + 1, data.length) }, slice: null });
}

function selectSlice(slice) {
  select(slice.start, slice.start + slice.length);
  change({ slice });
}

const clearWindow = () => change({ window: null, slice: null });
const matchesSearch = (...texts) => texts.some((text) => text.toLowerCase().includes(state.search));
