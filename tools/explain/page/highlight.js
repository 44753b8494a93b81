const STRING = /"(?:[^"\\]|\\.)*"/;
const NUMBER = /(?<![\w.%$])-?(?:0[xXfFdD][0-9a-fA-F]+|\d[\d']*\.?\d*(?:[eE][-+]?\d+)?)[uUlLfF]*(?!\w)/;
const KILN_TYPE = /\b(?:[iuf](?:8|16|32|64)|bf16|e4m3|e5m2|bool)(?:x\d+)?\b/;
const MNEMONIC = /(?<=^\s*(?:\/\*\w+\*\/\s*)?(?:@!?%?\w+\s+)?)[A-Za-z][\w.:]*(?=[\s;]|$)(?<!:)/;

/**
 * For each language, what each class of token looks like. The first that matches wins.
 * @type {Record<string, Record<string, RegExp>>}
 */
const TOKENS = {
  cpp: {
    comment: /\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$)/,
    string: STRING,
    keyword: new RegExp(
      "^\\s*#\\s*\\w+|\\b(?:__[a-z_]+__|asm|auto|break|case|class|const|constexpr|continue|do|else|extern|false|for|if|" +
        "inline|namespace|return|static|struct|switch|template|true|typename|using|volatile|while|" +
        "if_|else_|while_|switch_|if_else|break_if|continue_if|return_if|range|sync_cube|sync_plane)\\b",
    ),
    type: new RegExp(`${KILN_TYPE.source}|\\b(?:void|char|short|int|long|unsigned|signed|float|double|[A-Z][a-z]\\w*)\\b`),
    number: NUMBER,
  },
  kir: {
    comment: /\/\/.*/,
    string: STRING,
    value: /[%@][\w.]+/,
    type: KILN_TYPE,
    keyword: /(?<=^\s*|= |\} )[a-z_]\w*/,
    number: NUMBER,
  },
  llvm: {
    comment: /;.*/,
    string: STRING,
    value: /[%@!][\w.]+|^[\w.]+:/,
    type: /\b(?:i\d+|half|bfloat|float|double|ptr|void|label)\b/,
    keyword: /(?<=^\s*|= )[a-z_]\w*/,
    number: NUMBER,
  },
  spirv: { comment: /;.*/, string: STRING, value: /%\w+/, keyword: /\bOp[A-Z]\w*/, number: NUMBER },
  wgsl: {
    comment: /\/\/.*/,
    keyword: /@\w+|\b(?:break|continue|diagnostic|else|enable|false|fn|for|if|let|loop|return|struct|true|var|while)\b/,
    type: /\b(?:[iuf](?:32|64)|bool|array|atomic|vec[234])\b/,
    number: /(?<![\w.])-?(?:0x[0-9a-f]+|\d+\.?\d*(?:e[-+]?\d+)?)l?[iuf]?(?!\w)/,
  },
  ptx: { comment: /\/\/.*/, value: /[%$][\w.$]+/, keyword: MNEMONIC, type: /(?<!\w)\.\w+/, number: NUMBER },
  asm: {
    comment: /\/\*.*?\*\/|\/\/.*|\s#\s.*|\s;\s.+/,
    type: /\.L\w+:?|^\S+:/,
    keyword: MNEMONIC,
    value: /\b(?:[xyz]mm\d+|[re][a-d]x|[re][sd]i|[re][sb]p|r\d+[dwb]?|U?[RP]\d+|RZ|PT|[vsaqxwk]\d+|[vsa]\[\d+:\d+\]|vcc|exec)(?!\w)/,
    number: NUMBER,
  },
};

const PATTERNS = new Map(
  Object.entries(TOKENS).map(([language, classes]) => {
    const groups = Object.entries(classes).map(([name, pattern]) => `(?<${name}>${pattern.source})`);
    return [language, new RegExp(groups.join("|"), "g")];
  }),
);

// Looking behind from each character of a longer line would be slow.
const LONGEST_HIGHLIGHTED = 2000;

/**
 * @param {string} line
 * @param {string} language
 * @returns {(Node | string)[]}
 */
function highlight(line, language) {
  const pattern = PATTERNS.get(language);
  if (!pattern || line.length > LONGEST_HIGHLIGHTED) return [line];
  const parts = [];
  let done = 0;
  for (const { 0: text, index = 0, groups = {} } of line.matchAll(pattern)) {
    const className = Object.keys(groups).find((name) => groups[name] !== undefined) ?? "";
    parts.push(line.slice(done, index), make("span", className, text));
    done = index + text.length;
  }
  return [...parts, line.slice(done)];
}
