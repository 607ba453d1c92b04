// The command that writes what the reader has chosen, and how large that will be.
const paths = data.paths.rows;
const baseName = (path) => decoded(path).split("/").pop();
const givenOptions = data.options.rows.map(decoded);

// Only visible characters reach the terminal: any other byte is spelled out for printf.
function shellWord(codes) {
  const text = decoded(codes);
  const plain = /^[\w./+=:-]+$/;
  if (plain.test(text) && !text.startsWith("=")) return text;
  if (/^[\p{L}\p{N} -[\]-~]+$/u.test(text) && !text.includes("  ")) return `'${text.replaceAll("'", "'\\''")}'`;
  // $(...) drops the newlines that end its output, and only $'...' can spell those.
  const newlines = text.match(/\n*$/)[0].length;
  const spelled = codes.slice(0, codes.length - newlines).map((code) =>
    /[\w./]/.test(String.fromCharCode(code)) ? String.fromCharCode(code) : `\\${code.toString(8).padStart(3, "0")}`);
  return `"$(printf '${spelled.join("")}')"${"$'\\n'".repeat(newlines)}`;
}

const encoded = (text) => [...new TextEncoder().encode(text)];

function inputWords() {
  if (paths.length < data.paths.count) return ["FILE..."];
  const words = paths.map((path) => (!path.length ? "-" : shellWord(decoded(path).startsWith("-") ? [...encoded("./"), ...path] : path)));
  return paths.every((path) => path.length) ? words : [...(paths.length > 1 ? words : []), "< TRACE"];
}

// Each window gets a name of its own, which is never its input's.
function outputStem() {
  const input = data.paths.count > 1 ? "merge" : baseName(paths[0] ?? []).replace(/(\.[a-z][\w-]*)+$/i, "");
  const stem = input.replace(/[^\w.-]+/g, "_").replace(/^[-._]+/, "").slice(0, 100) || "trace";
  const bounds = state.window ? [state.window.from, state.window.to].map((time) => offset(time).replace(" ", "").replace("µ", "u")) : [];
  return joined([stem, ...bounds, state.rules.length && "small"], "-");
}

function commandWith(words, output) {
  const options = data.options.rows.length < data.options.count ? ["OPTION..."] : data.options.rows.map(shellWord);
  return ["normclock", ...options, ...words, "-o", output, ...inputWords()].join(" ");
}

function cutCommand() {
  const absolute = (time) => BigInt(data.origin) + BigInt(time);
  const bounds = state.window ? [`--start=${absolute(state.window.from)}`, `--end=${absolute(state.window.to)}`] : [];
  const stem = outputStem();
  const cut = commandWith([...bounds, ...state.rules.map((rule) => shellWord(encoded(rule)))], `${stem}.pftrace`);
  return state.withReport ? `${cut}; normclock --report -o ${stem}.html ${stem}.pftrace` : cut;
}

const dropRule = (source) => `--drop=source:${source.replace(/[*?[\\]/g, "\\$&")}`;

// Sources are taken to be spread as the whole trace is. What other rules save is not known.
function estimate() {
  const { from, to } = state.window ?? WHOLE_TRACE;
  const dropped = data.sources.rows.filter(([name]) => state.rules.includes(dropRule(name)));
  const droppedBytes = dropped.reduce((sum, source) => sum + source[2], 0);
  const keptShare = Math.max(1 - droppedBytes / Math.max(data.sources.bytes - lastingBytes, 1), 0);
  const interned = sizes.cells.slice(0, cellsBefore(sizes, bucketAt(sizes, from))).reduce((sum, cell) => sum + cell.interned, 0);
  const size = bytes(Math.max(lastingBytes + interned, 0) + keptShare * countIn(sizes, from, to, data.length), 2);
  return dropped.length < state.rules.length ? `under about ${size}` : `about ${size}`;
}

function setRule(rule, isOn) {
  change({ rules: [...state.rules.filter((other) => other !== rule), ...(isOn ? [rule] : [])] });
}
