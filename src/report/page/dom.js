// What every section is built from. Text from the trace only ever reaches the page as a text node.
function element(tag, attributes, ...children) {
  const isSvg = ["svg", "g", "rect", "path", "text"].includes(tag);
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

const button = (text, onclick, attributes = {}) => element("button", { type: "button", onclick, ...attributes }, text);
const hint = (...children) => element("p", { class: "hint" }, ...children);
const folded = (summary, ...children) => element("details", {}, element("summary", {}, summary), ...children);
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

function checkbox(text, onchange, attributes = {}) {
  const box = element("input", { type: "checkbox", onchange: () => onchange(box.checked), ...attributes });
  return element("label", {}, box, text);
}

function section(id, title, ...children) {
  return document.querySelector("main").appendChild(element("section", { id }, element("h2", {}, title), ...children));
}

// Names often differ only at their ends, so one that is too long loses its middle. An id
// after it does not count as its end.
function clipped(text) {
  const letters = [...text];
  const tail = letters.splice(Math.max(letters.length - Math.max((text.match(/ \(\d+\)$/)?.[0].length ?? 0) + 8, 12), 0));
  return element("span", { class: "clipped", title: text }, element("span", {}, letters.join("")), element("span", {}, tail.join("")));
}

function leftOut(list, noun) {
  const missing = list.count - list.rows.length;
  return missing > 0 ? hint(`${whole(missing)} more ${noun} are left out, to keep this page small.`) : null;
}

// Shows the first few of some items in `holder`, and returns a node that offers more. Its `show`
// takes the items.
function pager(holder, few, noun, make) {
  let [items, shown] = [[], 0];
  const more = button("", () => extend(4 * shown), { class: "more" });
  function extend(count) {
    holder.append(...items.slice(shown, count).map(make));
    shown = Math.min(count, items.length);
    more.hidden = shown === items.length;
    more.textContent = `Show more ${noun} (${whole(items.length - shown)})`;
  }
  more.show = (all) => {
    [items, shown] = [all, 0];
    holder.replaceChildren();
    extend(few);
  };
  return more;
}

// The first column takes what room the others leave. `cells` gives an item's.
function table(id, headings, few, noun, cells) {
  const body = element("tbody", {});
  const more = pager(body, few, noun, (item) => element("tr", {}, ...cells(item).map((cell) => element("td", {}, cell))));
  const head = element("thead", {}, element("tr", {}, ...headings.map((heading) => element("th", {}, heading))));
  return Object.assign(element("div", { id }, element("table", {}, head, body), more), { show: more.show });
}

// It goes above a finger, and below a mouse.
function showTooltip(lines, x, y, isAbove = false) {
  const tooltip = document.getElementById("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => element("div", {}, line)));
  tooltip.style.left = "0";
  const above = y - tooltip.offsetHeight - 24;
  const fitsBelow = y + 18 + tooltip.offsetHeight < innerHeight;
  const left = Math.min(x + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 8);
  Object.assign(tooltip.style, { left: `${Math.max(left, 0)}px`, top: `${above >= 0 && (isAbove || !fitsBelow) ? above : y + 18}px` });
}

// Only the canvases on the screen are painted, so there may be thousands.
const visibleCanvases = new Set();
const canvasWatcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) visibleCanvases.add(target);
    else visibleCanvases.delete(target);
    if (isIntersecting) target.repaint();
  }
}, { rootMargin: "300px" });

let repaintRequest = 0;
function repaintAll() {
  cancelAnimationFrame(repaintRequest);
  repaintRequest = requestAnimationFrame(() => visibleCanvases.forEach((canvas) => canvas.repaint()));
}

function drawing(height, paint) {
  const canvas = element("canvas", { style: `height:${height}px` });
  canvas.repaint = () => {
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    if (canvas.width) paint(pen, canvas.clientWidth);
  };
  canvasWatcher.observe(canvas);
  return canvas;
}

// `read` takes the share of the canvas's width and the distance from its top, and gives lines.
function readable(canvas, read) {
  const show = (event) =>
    showTooltip(read(event.offsetX / canvas.clientWidth, event.offsetY), event.clientX, event.clientY, event.pointerType === "touch");
  canvas.addEventListener("pointermove", (event) => event.pointerType !== "touch" && show(event));
  canvas.addEventListener("pointerup", show);
  canvas.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && showTooltip(null));
  return canvas;
}

addEventListener("resize", repaintAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaintAll);
addEventListener("pointerdown", () => showTooltip(null), true);
addEventListener("wheel", () => showTooltip(null), { passive: true });
