// Small plots of values over time.
const PLOT_HEIGHT = 60;

// `points` are [time, value], and each value holds until the next.
function plot(title, note, points, { from, to, format, marks = [] }) {
  const values = points.map((point) => point[1]);
  const low = Math.min(0, ...values);
  const range = Math.max(0, ...values) - low || 1;
  const canvas = drawing(PLOT_HEIGHT, (pen, width) => {
    const x = (time) => ((time - from) / (to - from || 1)) * width;
    const y = (value) => 3 + (1 - (value - low) / range) * (PLOT_HEIGHT - 6);
    pen.fillStyle = themed("--stripe");
    pen.fillRect(0, 0, width, PLOT_HEIGHT);
    pen.fillStyle = themed("--warning");
    for (const mark of marks) {
      pen.globalAlpha = 0.18;
      pen.fillRect(x(mark.from), 0, Math.max(x(mark.to) - x(mark.from), 2), PLOT_HEIGHT);
      pen.globalAlpha = 1;
      pen.fillText(`${mark.kind} ${duration(mark.size)}`, Math.min(x(mark.from) + 4, width - 100), 34);
    }
    const line = new Path2D();
    points.forEach(([time, value], index) => {
      line.lineTo(x(time), y(value));
      line.lineTo(x(points[index + 1]?.[0] ?? to), y(value));
    });
    Object.assign(pen, { strokeStyle: themed("--accent"), fillStyle: themed("--wash"), lineWidth: 1.25 });
    pen.stroke(line);
    line.lineTo(x(to), y(0));
    line.lineTo(x(points[0][0]), y(0));
    pen.fill(line);
  }, (share) => {
    const time = from + share * (to - from);
    const point = points.findLast(([since]) => since <= time);
    return point && [title, format(point[1]), sinceStart(time)];
  });
  return element("figure", {}, element("figcaption", {}, element("span", { title }, title), element("span", {}, note)), canvas);
}

function levelPlot(title, cells, format) {
  const points = [...cellsOf(cells)].flatMap(([bucket, highest, latest]) =>
    [[bucket * data.width, highest], [(bucket + 1) * data.width, latest]]);
  const peak = Math.max(...points.map((point) => point[1]));
  return plot(title, `peak ${format(peak)}`, points, { from: 0, to: axisLength, format });
}

function showPlots(id, title, list, make) {
  const card = section(id, title);
  showSome(card, card.appendChild(element("div", { class: "plots" })), list, 8, "plots", make);
}

function memoryPlot(row) {
  const owner = row.pid ? `${row.process || "process"} (${row.pid})` : "all processes";
  return levelPlot(`GPU ${row.name}: ${owner}${onMachine(row)}`, row.cells, bytes);
}

const counterPlot = (row) => levelPlot(row.name + onMachine(row), row.cells, amount);
