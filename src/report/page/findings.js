// What --check found. Errors are open, since they change what the rest of the page means.
function findingCard(finding) {
  const title = element("span", {}, element("b", {}, `${finding.severity}: ${finding.kind.replaceAll("_", " ")}`), " ", finding.message);
  const where = finding.offset === undefined ? "" : `First at byte ${whole(finding.offset)}. `;
  const command = finding.options !== undefined && commandWith(finding.options.split(" ").filter(Boolean), `${outputStem()}-fixed.pftrace`);
  const card = folded(title, element("p", {}, `Remedy: ${finding.remedy}`), command && copyable(element("code", {}, command)),
    hint(where, ...(finding.statistic ? ["The trace processor counts this as ", element("code", {}, finding.statistic), "."] : [])));
  card.className = `finding ${finding.severity}`;
  card.open = finding.severity === "error";
  return card;
}

function showFindings(id, title, findings) {
  if (findings.length) section(id, title, ...findings.map(findingCard));
}
