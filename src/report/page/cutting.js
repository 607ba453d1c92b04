// The bar at the foot of the screen: the window's bounds, and the command.

// As --start and --end read it. NaN if they would not.
function parseBound(text, start) {
  if (/^\d+$/.test(text) && text !== "0") return Number(BigInt(text) - BigInt(data.origin));
  if (text.startsWith("+")) return start + parseDuration(text.slice(1));
  return text.startsWith("-") ? data.length - 1 - parseDuration(text.slice(1)) : parseDuration(text);
}

function boundFields(complaint) {
  const fields = ["from", "to"].map((id) =>
    element("input", { id, type: "text", autocomplete: "off", spellcheck: "false", placeholder: offset(WHOLE_TRACE[id], data.length / 1000), onchange: read }));

  function read() {
    const [first, second] = fields.map((field) => field.value.trim());
    const from = first ? parseBound(first, NaN) : 0;
    const to = second ? parseBound(second, from) : data.length;
    if (!first && !second) clearWindow();
    else if (Number.isNaN(from + to)) complaint.textContent = "Type a time with its unit, such as 1.5 s or 200 ms. The end may be +10 ms.";
    else if (from >= data.length || to <= 0) complaint.textContent = `The trace lasts ${duration(data.length)}.`;
    else if (from >= to) complaint.textContent = "The end must come after the start.";
    else select(from, to);
  }

  follow(["window"], () => {
    complaint.textContent = "";
    for (const field of fields) field.value = state.window ? offset(state.window[field.id]) : "";
  });
  return [element("label", {}, "From", fields[0]), element("label", {}, "to", fields[1])];
}

function copyable(code) {
  const copy = button("Copy", () => {
    getSelection().selectAllChildren(code);
    copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  }, { class: "primary" });
  return element("div", { class: "copyable" }, code, copy);
}

function showCutting() {
  const complaint = element("p", { id: "complaint", role: "alert" });
  const command = element("code", { id: "command" });
  const [commandLine, summary] = [copyable(command), element("span", { id: "estimate" })];
  const clear = button("Clear", () => change({ window: null, slice: null, rules: [] }), { id: "clear" });
  const withReport = checkbox("and its report", (isOn) => change({ withReport: isOn }), { id: "with-report" });
  const bar = element("aside", { id: "cut", "aria-label": "The command that cuts" },
    element("div", { class: "controls" }, ...boundFields(complaint), clear, summary, withReport), complaint, commandLine);
  document.body.append(bar);

  follow(["window", "rules", "withReport"], () => {
    const hasChoice = Boolean(state.window || state.rules.length);
    for (const node of [commandLine, clear, withReport]) node.hidden = !hasChoice;
    withReport.control.checked = state.withReport;
    command.textContent = hasChoice ? cutCommand() : "";
    summary.textContent = !hasChoice ? `${sliceCount ? "Choose a slice, drag" : "Drag"} across the timeline or type times, to get the command that cuts that window.`
      : `${duration(lengthOf(state.window ?? WHOLE_TRACE))}, ${estimate()}`;
  });
  // What takes the focus must not scroll to a place behind the bar.
  new ResizeObserver(() => (document.documentElement.style.scrollPaddingBottom = `${bar.offsetHeight + 8}px`)).observe(bar);
}
