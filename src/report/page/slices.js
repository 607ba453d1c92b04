// The tables that lead to the slow part: the longest slices, and time by name.
const choice = (text, slice) => element("button", { type: "button", class: "link", onclick: () => revealSlice(slice) }, clipped(text));

function longestTable() {
  const list = table("longest", ["Slice", "Lasts", "Starts at"], 6, "slices", (slice) => [
    element("div", {}, choice(slice.name, slice), element("small", {}, clipped(joined([slice.row.title, slice.row.owner])))),
    duration(slice.length), offset(slice.start, data.length / 1e4)]);
  const everywhere = [...threadSlices, ...trackSlices].sort((a, b) => b.length - a.length);
  const box = checkbox("only those on threads", refresh, { id: "only-threads" });
  box.hidden = !threadSlices.length || !trackSlices.length;
  box.control.checked = data.threadSlices.count >= data.trackSlices.count;
  function refresh() {
    const slices = box.control.checked ? threadSlices : everywhere;
    list.show(slices.filter((slice) => matchesSearch(slice.name, slice.row.title, slice.row.owner)));
  }
  follow(["search"], refresh);
  return element("div", {}, element("h3", {}, "Longest slices", box), list);
}

function namesTable() {
  const slices = [...threadSlices, ...trackSlices, ...unendedSlices];
  const names = data.names.rows.map(([name, count, total, self, length, start]) => ({ name: name || "unnamed slice", count, total, self, length, start }));
  const longestOf = (each) => slices.find(({ name, start, length }) => start === each.start && name === each.name && length >= each.length) ?? each;
  let order = "total";
  const headings = Object.entries({ count: "Count", total: "Total", self: "Self", length: "Longest" }).map(([member, text]) =>
    button(text, () => refresh((order = member)), { class: "link", value: member, title: `Sort by ${text.toLowerCase()}` }));
  const list = table("names", ["Name", ...headings], 9, "names", (each) =>
    [choice(each.name, longestOf(each)), whole(each.count), duration(each.total), duration(each.self), duration(each.length)]);
  function refresh() {
    for (const heading of headings) heading.setAttribute("aria-pressed", heading.value === order);
    list.show(names.filter(({ name }) => matchesSearch(name)).sort((a, b) => b[order] - a[order]));
  }
  follow(["search"], refresh);
  return element("div", {}, element("h3", {}, "Time by name", element("span", {}, "on all tracks; self leaves out the slices inside")), list,
    leftOut(data.names, "names, with less time,"));
}

function showSlices() {
  section("slices", "Where the time goes", hint("Choose a slice, or a name for its longest, to select its window."),
    element("div", { class: "columns" }, longestTable(), namesTable()));
}
