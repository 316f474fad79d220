// The figures that the page was written with, and what can be asked of them.

/**
 * @typedef {"template" | "item" | "target" | "source" | "file"} Dimension
 * @typedef {"stored" | "unpacked"} Measure
 * @typedef {object} Data A piece is what one image has of one item: a kernel, variable, function or remainder.
 * @property {string} title
 * @property {Record<Dimension, string[]>} names
 * @property {string[]} mangled by item
 * @property {number[]} cut items whose names are too long to give in full
 * @property {number[]} kernels items
 * @property {Record<Dimension, number[]>} columns by piece
 * @property {number[]} stored by piece
 * @property {number[]} unpacked by piece
 * @property {number[]} earlier by piece, the copies of it that come before
 * @typedef {{dimension: Dimension, id: number}} Named
 * @typedef {Named & {pieces: number[], size: number}} Group
 */

/** @returns {Promise<Data>} */
function load() {
  const text = atob(document.getElementById("data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await load();
const kernels = new Set(data.kernels);
const everything = Array.from(data.stored.keys());
const duplicates = everything.filter((piece) => data.earlier[piece] > 0);

/** @type {(pieces: number[], measure: Measure) => number} */
const sum = (pieces, measure) => pieces.reduce((total, piece) => total + data[measure][piece], 0);
const totals = { stored: sum(everything, "stored"), unpacked: sum(everything, "unpacked") };

/** @type {(named: Named) => string} */
const nameOf = (named) => data.names[named.dimension][named.id] || "(not known)";

const templateOfItem = [];
for (const piece of everything) templateOfItem[data.columns.item[piece]] = data.columns.template[piece];
/** The items of each template. @type {Map<number, number[]>} */
const instances = new Map(groupBy([...templateOfItem.keys()], (item) => templateOfItem[item]).map((items) => [templateOfItem[items[0]], items]));

/** By item, and filled for a whole template when one of its instances is first shown. @type {string[]} */
const itemLabels = new Array(templateOfItem.length);

/** The name that the list shows. @type {(named: Named) => string} */
function labelOf(named) {
  if (named.dimension !== "item") return nameOf(named);
  if (itemLabels[named.id] === undefined) {
    const items = instances.get(templateOfItem[named.id]);
    const names = items.map((id) => withoutVersionNamespaces(nameOf({ dimension: "item", id })));
    labelInstances(names).forEach((label, i) => (itemLabels[items[i]] = label));
  }
  return itemLabels[named.id];
}

/** @type {(bytes: number) => string} */
function showBytes(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(power > 0 && amount < 100 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @type {(count: number) => string} */
const showCount = (count) => count.toLocaleString("en");

/** @type {(pieces: number[], measure: Measure) => string} */
function describe(pieces, measure) {
  const items = new Set(pieces.map((piece) => data.columns.item[piece]));
  const count = [...items].filter((item) => kernels.has(item)).length;
  const copied = pieces.filter((piece) => data.earlier[piece] > 0);
  const copies = 1 + copied.reduce((most, piece) => Math.max(most, data.earlier[piece]), 0);
  return [
    `${((100 * sum(pieces, measure)) / Math.max(1, totals[measure])).toFixed(1)}%`,
    `${showBytes(sum(pieces, "stored"))} stored`,
    `${showBytes(sum(pieces, "unpacked"))} unpacked`,
    count > 0 && `${showCount(count)} kernel${count === 1 ? "" : "s"}`,
    copies > 1 && `${showBytes(sum(copied, measure))} duplicated, ${items.size > 1 ? "up to " : ""}${showCount(copies)} copies`,
  ].filter(Boolean).join(" · ");
}

/** @type {(pieces: number[], dimension: Dimension, measure: Measure) => Group[]} largest first */
function divide(pieces, dimension, measure) {
  const column = data.columns[dimension];
  const amounts = data[measure];
  /** @type {Map<number, Group>} */
  const byId = new Map();
  for (const piece of pieces) {
    const id = column[piece];
    const group = byId.get(id) ?? { dimension, id, pieces: [], size: 0 };
    if (group.pieces.length === 0) byId.set(id, group);
    group.pieces.push(piece);
    group.size += amounts[piece];
  }
  return [...byId.values()].sort((a, b) => b.size - a.size);
}

/** What a search looks in, in lower case. Made on the first search. @type {{dimension: Dimension, texts: string[]}[] | undefined} */
let searchable;

/** An item is found by its whole name, and by its name without scopes, from which the list's labels are cut. */
function indexNames() {
  const dimensions = /** @type {Dimension[]} */ (Object.keys(data.names));
  // The name of the only file would match everything.
  return dimensions.filter((dimension) => dimension !== "file" || data.names.file.length > 1).map((dimension) => ({
    dimension,
    texts: data.names[dimension].map((_, id) => {
      const name = withoutVersionNamespaces(nameOf({ dimension, id }));
      return (dimension === "item" ? `${name}\n${withoutScopes(name)}` : name).toLowerCase();
    }),
  }));
}

/** @type {(word: string) => {dimension: Dimension, matches: boolean[]}[]} */
function namesWith(word) {
  // A target means that target alone: not sm_90a for sm_90, nor a kernel that mentions it.
  const targets = data.names.target.map((target) => target === word || target.startsWith(`${word}:`));
  if (targets.includes(true)) return [{ dimension: "target", matches: targets }];
  searchable ??= indexNames();
  const found = searchable.map(({ dimension, texts }) => ({ dimension, matches: texts.map((text) => text.includes(word)) }));
  if (/^_z|^__nv_/.test(word)) found.push({ dimension: "item", matches: data.mangled.map((name) => name.toLowerCase().includes(word)) });
  return found;
}

/** Keeps the pieces that have each word of a search in one of their names. @type {(pieces: number[], search: string) => number[]} */
function matching(pieces, search) {
  for (const word of new Set(withoutVersionNamespaces(search).toLowerCase().split(/[\s…]+/).filter(Boolean))) {
    const tests = namesWith(word).map(({ dimension, matches }) => ({ column: data.columns[dimension], matches }));
    pieces = pieces.filter((piece) => tests.some((test) => test.matches[test.column[piece]]));
  }
  return pieces;
}

