// How C++ names are shortened for the list, and laid out for the panel.

/** @type {(name: string) => string} */
const withoutScopes = (name) => name.replace(/^void /, "").replace(/(?:\b(?!const::)\w+|\(anonymous namespace\))::/g, "");

/** Thrust and CUB spell their version and every target into an inline namespace, which no source shows. */
const withoutVersionNamespaces = (/** @type {string} */ name) => name.replace(/\b(?:CUB_|THRUST_|_V_)\d\w*::/g, "");

const closers = new Map([["<", ">"], ["(", ")"]]);

/**
 * Takes a name apart at its outermost brackets: "f<a, b<c>>(d)" has the arguments "a", "b<c>" and "d",
 * between the texts "f<", ", ", ">(" and ")". A name whose brackets do not pair up is one text.
 * @param {string} name
 * @returns {{texts: string[], args: string[]}}
 */
function splitName(name) {
  const texts = [];
  const args = [];
  const awaited = [];
  let from = 0;
  for (const { 0: token, index: at } of name.matchAll(/operator(?:<<?|>>?|\(\))|->|\(anonymous namespace\)|\(\)|<>|[<>()]|, /g)) {
    if (closers.has(token)) {
      if (awaited.push(closers.get(token)) > 1) continue;
      texts.push(name.slice(from, at + 1));
      from = at + 1;
    } else if (token === ", " && awaited.length === 1) {
      args.push(name.slice(from, at));
      texts.push(token);
      from = at + token.length;
    } else if (token === awaited.at(-1) && awaited.pop() && awaited.length === 0) {
      args.push(name.slice(from, at));
      from = at;
    }
  }
  return awaited.length > 0 ? { texts: [name], args: [] } : { texts: [...texts, name.slice(from)], args };
}

/** @type {(texts: string[], args: string[]) => string} */
const joinName = (texts, args) => texts.map((text, i) => text + (args[i] ?? "")).join("").replace(/…(?:, …)+/g, "…");

/** An argument up to this long is shown whole if it differs at all. */
const shortArgument = 32;

/** @type {(name: string) => string} */
function outline(name) {
  if (name.length <= shortArgument) return name;
  const { texts, args } = splitName(name);
  return joinName(texts, args.map((arg) => (arg.length <= shortArgument ? arg : "…")));
}

/**
 * Replaces by "…" what does not tell names apart. Arguments are taken from the left, and a long one is
 * spelled out only among names that are alike up to it.
 * @param {string[]} names
 * @returns {Map<string, string>} the shorter form of each
 */
function abbreviate(names) {
  const parsed = [...new Set(names)].map((name) => ({ name, ...splitName(name), shown: /** @type {string[]} */ ([]) }));
  const labels = new Map();
  for (const family of groupBy(parsed, (one) => one.texts.join("\n"))) {
    let alike = [family];
    for (const i of family[0].args.keys()) {
      const differs = (/** @type {typeof family} */ some) => some.some((one) => one.args[i] !== some[0].args[i]);
      const varies = differs(family);
      for (const some of alike) {
        const inner = differs(some) ? abbreviate(some.map((one) => one.args[i])) : undefined;
        for (const one of some) one.shown.push(inner?.get(one.args[i]) ?? (varies ? outline(one.args[i]) : "…"));
      }
      if (varies) alike = alike.flatMap((some) => groupBy(some, (one) => one.args[i]));
    }
    for (const { name, texts, shown } of family) {
      labels.set(name, family.length === 1 || name.length <= shortArgument ? outline(name) : joinName(texts, shown));
    }
  }
  return labels;
}

/** @type {<T>(list: T[], keyOf: (member: T) => string) => T[][]} */
function groupBy(list, keyOf) {
  const groups = new Map();
  for (const member of list) {
    const key = keyOf(member);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(member);
  }
  return [...groups.values()];
}

/**
 * Labels the instances of one template by the arguments in which they differ.
 * @param {string[]} names
 * @returns {string[]}
 */
function labelInstances(names) {
  const short = names.map(withoutScopes);
  if (names.length === 1) return condense(short);
  const abbreviated = abbreviate(short);
  const labels = short.map((name) => abbreviated.get(name));
  // Some differ only in a namespace.
  for (const twins of groupBy([...names.keys()], (i) => labels[i]).filter((some) => some.length > 1)) {
    const scoped = abbreviate(twins.map((i) => names[i]));
    if (scoped.size > 1) twins.forEach((i) => (labels[i] = scoped.get(names[i]).replace(/^void /, "")));
  }
  return condense(labels);
}

/**
 * Cuts labels that are still long, as CUTLASS's are, down to the words at which each parts from the others.
 * @param {string[]} labels
 * @returns {string[]}
 */
function condense(labels) {
  const longest = 90;
  const condensed = [...labels];
  const long = [...labels.keys()].filter((i) => labels[i].length > longest);
  // A number stays with the word before it, as in C<256 and lambda()#2.
  const wordsOf = (/** @type {string} */ label) => label.match(/\w+(?:<-?\d+|\(\)#\d+)?|\W/g);
  const entries = long.map((i) => ({ i, words: wordsOf(labels[i]), forks: /** @type {number[]} */ ([]) }));
  const open = entries.length > 0 ? [{ alike: entries, at: 0 }] : [];
  while (open.length > 0) {
    let { alike, at } = open.pop();
    while (at < alike[0].words.length && alike.every((one) => one.words[at] === alike[0].words[at])) at++;
    const branches = groupBy(alike, (one) => one.words[at]);
    if (branches.length === 1) continue;
    for (const one of alike) one.forks.push(at);
    open.push(...branches.filter((some) => some.length > 1).map((some) => ({ alike: some, at: at + 1 })));
  }
  for (const { i, words, forks } of entries) {
    let text = "";
    let next = 0;
    for (const at of new Set([0, ...forks.filter((at) => at < words.length)])) {
      const between = words.slice(next, at).join("");
      text += (between.length > 3 ? " … " : between) + words[at];
      next = at + 1;
    }
    // What room is left goes to the text that follows.
    while (next < words.length && text.length + words[next].length < longest) text += words[next++];
    condensed[i] = (next < words.length ? `${text.replace(/[\s…,({<:]+$/, "")} …` : text).replace(/ …(?:[ ,]+…)+/g, " …");
  }
  // Labels that still look alike stay long.
  for (const twins of groupBy(long, (i) => condensed[i])) {
    if (twins.some((i) => labels[i] !== labels[twins[0]])) twins.forEach((i) => (condensed[i] = labels[i]));
  }
  return condensed;
}

/** Gives each argument of a long name its own line. @type {(name: string, indent?: string) => string} */
function layOutName(name, indent = "") {
  const lineLength = 100;
  const deepest = 60;
  if (indent.length + name.length <= lineLength || indent.length > deepest) return name;
  const { texts, args } = splitName(name);
  const inner = `${indent}  `;
  return texts.map((text, i) => (i < args.length ? `${text.trimEnd()}\n${inner}${layOutName(args[i], inner)}` : text)).join("");
}

