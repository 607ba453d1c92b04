// The heading, and which sections there are.
function showHeading() {
  const { check } = data;
  const names = paths.map((path) => baseName(path) || "standard input");
  const title = data.paths.count > 3 ? `${names[0] ?? "a trace"} and ${data.paths.count - 1} more` : names.join(" + ");
  document.title = `${title}: normclock report`;
  document.getElementById("title").textContent = title;
  const findings = ["error", "warning", "note"].map((severity) => [severity, check.findings.filter((finding) => finding.severity === severity).length]);
  const tally = joined(findings.map(([severity, count]) => count && counted(count, severity)));
  const facts = [
    ["Duration", data.length && duration(data.length - 1)],
    ["Start, UTC", check.first_utc?.slice(0, 19).replace("T", " ")],
    ["Size, unpacked", bytes(data.sources.bytes)],
    ["Events", whole(data.sources.events)],
    ["Slices", sliceCount && whole(sliceCount)],
    ["Lost packets", check.lost && whole(check.lost)],
    ["Unplaced packets", check.unplaced && whole(check.unplaced)],
    ["Findings", tally ? element("a", { href: check.findings[0].severity === "note" ? "#notes" : "#findings" }, tally) : "none"],
  ];
  document.getElementById("facts").append(...facts.filter(([, value]) => value)
    .map(([term, value]) => element("div", {}, element("dt", {}, term), element("dd", {}, value))));
}

function showSearch() {
  const label = "Search slices, threads, processes and counters";
  const field = element("input", { id: "search", type: "search", placeholder: "Search slices, threads, processes", "aria-label": label, oninput: () => change({ search: field.value.trim().toLowerCase() }) });
  document.querySelector("header").append(field);
}

showHeading();
if (rows.length || gauges.length) showSearch();
showFindings("findings", "Findings", data.check.findings.filter((finding) => finding.severity !== "note"));
if (threadSlices.length || trackSlices.length) showSlices();
if (data.length) showTimeline();
if (data.sources.count) showContents();
showFindings("notes", "Notes", data.check.findings.filter((finding) => finding.severity === "note"));
if (data.inputs.count > 1) showInputs();
if (data.check.packets) showClocks();
if (data.binaries.count) showBinaries();
if (data.length) showCutting();
