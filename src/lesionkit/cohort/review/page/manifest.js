// Decisions as a CSV that the commands take as a manifest, and back.

const REQUIRED_COLUMNS = ["image", "mask", "label", "patient", "review"];
const MEASURED_COLUMNS = ["dice", "score", "size", "lps_x_mm", "lps_y_mm", "lps_z_mm"];
const FURTHER_COLUMNS = [
  ...["series", "volume_index", "mask_name", "modality", "name", "result_id", "dice"],
  ...["score", "size", "size_unit", "point", "lps_x_mm", "lps_y_mm", "lps_z_mm"],
];

/** The measures are those of the best candidate. */
function manifestRow(item, review) {
  const [first] = item.rows;
  const measures = MEASURED_COLUMNS.map((column) => [column, stored(first, column)]);
  const { label, patient, name } = item;
  return {
    ...item.manifest,
    ...Object.fromEntries(measures),
    ...{ label, patient, name, review, result_id: item.id },
    ...{ size_unit: storedSizeUnit(first), point: pointOf(first) || undefined },
  };
}

/** As in cohort/rows.py, an apostrophe keeps a spreadsheet from running text as a formula. */
function asCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^ *[=+\-@\t\r\n]/.test(value) ? `'${value}` : value;
  return /[",;|\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function exportDecisions(decisions) {
  const decided = cases.filter((item) => decisions.of(item));
  if (!decided.length) return say("Nothing to export: accept or reject a case first.");
  const rows = decided
    .filter((item) => item.manifest.image)
    .map((item) => manifestRow(item, decisions.of(item)));
  if (rows.length < decided.length) {
    notice(
      "The export leaves out results of lesionkit 0.1 whose scan is not on record. " +
        "Run the command on those scans again.",
    );
  }
  if (!rows.length) return;

  const isUsed = (column) => rows.some((row) => row[column] !== undefined);
  const columns = [...REQUIRED_COLUMNS, ...FURTHER_COLUMNS.filter(isUsed)];
  const lines = [columns, ...rows.map((row) => columns.map((column) => asCell(row[column])))];
  // The byte-order mark tells a spreadsheet that it is UTF-8.
  const file = new Blob(["\ufeff", ...lines.map((cells) => `${cells}\r\n`)], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: `${run.command}-review.csv` }).click();
  decisions.isAtRisk = false;
  const undecided = cases.filter((item) => item.id).length - decided.length;
  const rest = undecided ? `; ${written(undecided)} undecided left out` : "";
  say(`Exported ${counted(rows.length, "decision")}${rest}.`);
}

/** A spreadsheet may have saved it with semicolons or tabs. */
function parseCsv(text) {
  const separator = text.match(/[,;\t]/)?.[0] ?? ",";
  const cell = new RegExp(
    `(?:"((?:[^"]|"")*)"|([^${separator}\r\n]*))(${separator}|\r\n?|\n|$)`,
    "g",
  );
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(cell)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).trim());
    if (end !== separator) rows.push([]);
  }
  return rows.filter((cells) => cells.some(Boolean));
}

function importDecisions(decisions, text) {
  const [header = [], ...rows] = parseCsv(text.toLowerCase());
  const [id, review] = ["result_id", "review"].map((column) => header.indexOf(column));
  if (id < 0 || review < 0) return say("Not imported: it needs the columns review and result_id.");
  const byResult = new Map(cases.filter((item) => item.id).map((item) => [item.id, item]));
  const changes = rows
    .map((cells) => [byResult.get(cells[id]), cells[review]])
    .filter(([item, decision]) => item && ["accepted", "rejected"].includes(decision));
  if (changes.length) decisions.set(changes);
  const others = rows.length - changes.length;
  const rest = others ? `; left out ${written(others)} with no decision on a result here` : "";
  say(`Imported ${counted(changes.length, "decision")}${rest}.`);
}
