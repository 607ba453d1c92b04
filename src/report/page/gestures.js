// What the mouse, a finger and the keyboard do on the timeline. A canvas's `track` says what it shows.
const LEAST_DRAG = 6; // In pixels. A finger that is about to scroll moves sideways a little too.
const EDGE_REACH = { mouse: 5, touch: 18 };

const boxOfAxis = () => document.querySelector("#axis canvas").getBoundingClientRect();
const currentScale = () => scaleFor(boxOfAxis().width);
const timeAt = (clientX) => state.view.from + (clientX - boxOfAxis().left) * currentScale().nsPerPixel;

// To as few digits as a pixel can tell apart.
function snapped(time) {
  const step = Math.max(10 ** Math.floor(Math.log10(currentScale().nsPerPixel)), 1);
  return Math.round(time / step) * step;
}

// The window's other edge, if the pointer is on one of them.
function edgeOpposite(event) {
  if (!state.window) return undefined;
  const reach = (EDGE_REACH[event.pointerType] ?? EDGE_REACH.mouse) * currentScale().nsPerPixel;
  const distance = (edge) => Math.abs(edge - timeAt(event.clientX));
  const [near, far] = [state.window.from, state.window.to].sort((a, b) => distance(a) - distance(b));
  return distance(near) <= reach ? far : undefined;
}

function readAt(canvas, x, y, isAbove) {
  const reading = canvas.track?.read(currentScale(), timeAt(x), y - canvas.getBoundingClientRect().top);
  showTooltip(reading?.lines, x, y, isAbove);
  return reading;
}

// A drag on a track selects, from an edge adjusts, and on the axis pans. A click reads, and takes a slice.
function enablePointer(area) {
  let drag = null;
  area.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary || event.target.tagName !== "CANVAS") return;
    const pans = !event.target.track;
    drag = { x: event.clientX, pans, anchor: pans ? timeAt(event.clientX) : edgeOpposite(event) ?? snapped(timeAt(event.clientX)), before: state.window };
    event.target.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", (event) => {
    if (drag && (drag.hasMoved || Math.abs(event.clientX - drag.x) >= LEAST_DRAG)) {
      drag.hasMoved = true;
      if (drag.pans) pan((drag.anchor - timeAt(event.clientX)) / lengthOf(state.view));
      else select(drag.anchor, snapped(timeAt(event.clientX)));
    } else if (!drag && event.pointerType !== "touch") {
      readAt(event.target, event.clientX, event.clientY);
      area.classList.toggle("on-edge", edgeOpposite(event) !== undefined);
    }
  });
  area.addEventListener("pointerup", (event) => {
    const slice = drag && !drag.hasMoved && readAt(event.target, event.clientX, event.clientY, event.pointerType === "touch")?.slice;
    if (slice) selectSlice(slice);
    drag = null;
  });
  area.addEventListener("pointercancel", () => {
    if (drag?.hasMoved) change({ window: drag.before }); // It was a scroll after all.
    drag = null;
  });
  area.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && showTooltip(null));
  area.addEventListener("dblclick", (event) => event.target.track && state.window && change({ view: viewAround(state.window) }));
}

// A plain wheel is left to scroll the page. A pinch on a touchpad comes as one with Ctrl.
function enableWheel(area) {
  area.addEventListener("wheel", (event) => {
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (event.ctrlKey || event.metaKey) zoom(2 ** (-clamp(event.deltaY, -50, 50) / 100), timeAt(event.clientX));
    else if (sideways) pan(sideways / currentScale().width);
    else return;
    event.preventDefault();
  }, { passive: false });
}

// The keyboard has a cursor: a time on a track.
function enableKeys(area, marker) {
  const cursor = { time: NaN, index: 0, anchor: NaN };
  const canvases = () => [...area.querySelectorAll("canvas")].filter((canvas) => canvas.track);

  function read() {
    const canvas = canvases()[cursor.index];
    canvas.scrollIntoView({ block: "nearest" });
    const box = canvas.getBoundingClientRect();
    const x = currentScale().x(cursor.time);
    canvas.parentNode.append(marker);
    marker.style.left = `${canvas.offsetLeft + x}px`;
    return readAt(canvas, box.left + x, box.top + (canvas.track.middle ?? box.height / 2));
  }

  function move(steps, extend) {
    if (extend && ![state.window?.from, state.window?.to].includes(cursor.anchor)) cursor.anchor = cursor.time;
    cursor.time = clamp(snapped(cursor.time + (steps * lengthOf(state.view)) / 50), 0, data.length);
    if (cursor.time < state.view.from || cursor.time > state.view.to) pan(steps / 4);
    if (extend) select(cursor.anchor, cursor.time);
    else cursor.anchor = NaN;
  }

  const keys = {
    ArrowLeft: (event) => move(-1, event.shiftKey),
    ArrowRight: (event) => move(1, event.shiftKey),
    ArrowUp: () => cursor.index--,
    ArrowDown: () => cursor.index++,
    "+": () => zoom(2, cursor.time),
    "=": () => zoom(2, cursor.time),
    "-": () => zoom(1 / 2, cursor.time),
    0: () => change({ view: WHOLE_TRACE }),
    Enter: () => read().slice && selectSlice(read().slice),
    Escape: clearWindow,
  };
  const settle = () => {
    cursor.index = clamp(cursor.index, 0, canvases().length - 1);
    if (!(cursor.time >= state.view.from && cursor.time <= state.view.to)) cursor.time = snapped((state.view.from + state.view.to) / 2);
  };
  area.addEventListener("keydown", (event) => {
    if (event.target !== area || !keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    settle();
    keys[event.key](event);
    settle();
    read();
  });
  for (const type of ["blur", "pointerdown"]) area.addEventListener(type, () => marker.remove());
  area.addEventListener("blur", () => showTooltip(null));
}
