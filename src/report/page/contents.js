// What the trace holds, and the rules that would shrink it.
function ruleBox(text, rule, subject) {
  const box = checkbox(text, (isOn) => setRule(rule, isOn), { "aria-label": `${text} ${subject}` });
  follow(["rules"], () => (box.control.checked = state.rules.includes(rule)));
  return box;
}

function sourcesTable() {
  const list = table("sources", ["Source", "Events", "Size", "Share", ""], 6, "sources", ([name, events, size, canBeDropped]) => [
    element("div", { class: "share", style: `--share:${(100 * size) / data.sources.bytes}%` }, clipped(name)),
    whole(events), bytes(size), percent(size / data.sources.bytes), canBeDropped && size >= data.sources.bytes / 200 ? ruleBox("drop", dropRule(name), name) : ""]);
  list.show(data.sources.rows);
  return element("div", {}, element("h3", {}, "By source", element("span", {}, "in Perfetto's format, before compression")), list, leftOut(data.sources, "sources"));
}

function processesTable() {
  const columns = [["CPU", 3, duration], ["Slices", 4, whole], ["Samples", 5, whole]].filter(([, at]) => data.processes.rows.some((row) => row[at]));
  // A second rule of the kind would widen the selection that this report is of.
  const canKeep = data.processes.count > 1 && !givenOptions.some((option) => /^--keep=process:/i.test(option));
  const titleOf = ([machine, pid, name]) => joined([named(name, pid, "process"), onMachine(machine)], " ");
  const list = table("processes", ["Process", ...columns.map(([heading]) => heading), ""], 6, "processes", (row) => [
    clipped(titleOf(row)), ...columns.map(([, at, format]) => (row[at] ? format(row[at]) : "")),
    canKeep ? ruleBox("keep", `--keep=process:${row[1]}`, titleOf(row)) : ""]);
  follow(["search"], () => list.show(data.processes.rows.filter((row) => matchesSearch(titleOf(row)))));
  return element("div", {}, element("h3", {}, "By process", element("span", {}, "to keep one leaves out the others")), list, leftOut(data.processes, "processes"));
}

function minimumChoice() {
  const isMinimum = (rule) => rule.startsWith("--min-duration=");
  const options = data.minimums.rows.filter(([, shorter]) => shorter > 0).map(([least, shorter]) =>
    element("option", { value: `--min-duration=${duration(least).replace(" ", "").replace("µ", "u")}` }, `${duration(least)}: ${percent(shorter / sliceCount)} of them`));
  const menu = element("select", { id: "minimum", onchange: () => change({ rules: [...state.rules.filter((rule) => !isMinimum(rule)), menu.value].filter(Boolean) }) },
    element("option", { value: "" }, "keep all"), ...options);
  follow(["rules"], () => (menu.value = state.rules.find(isMinimum) ?? ""));
  return options.length ? element("p", {}, element("label", {}, "Drop slices shorter than", menu)) : null;
}

function showContents() {
  section("contents", "What it holds", hint("Tick what to drop or keep, and the command below shrinks the trace."),
    element("div", { class: "columns" }, sourcesTable(), data.processes.count ? processesTable() : null), minimumChoice());
}

function showInputs() {
  const list = table("input-list", ["Input", "Machine", "Moved by"], 8, "inputs", ([name, how, machine, moved]) =>
    [element("div", {}, clipped(name), element("small", {}, `placed by ${how}`)), String(machine), duration(moved)]);
  list.show(data.inputs.rows);
  section("inputs", "How the inputs were lined up", list, leftOut(data.inputs, "inputs"));
}

function showBinaries() {
  const list = table("binary-list", ["Path and build id"], 6, "files", ([path, buildId]) =>
    [element("div", {}, clipped(path), element("small", {}, element("code", {}, buildId)))]);
  list.show(data.binaries.rows);
  section("binaries", "Files that profiles refer to", list, leftOut(data.binaries, "files"));
}
