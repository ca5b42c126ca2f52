/** A quoted stretch, a blank, or any other character. */
const PIECE = /'([^']*)'|"([^"]*)"|\\([^\n])|([ \t\n]+)|(\{\{\w+\}\}|[^])/gu;
const EXPANDS = /[\\$`]/;
const PLAIN = /^([\p{L}\p{N}_@%+=:,./-]|\{\{\w+\}\})$/u;

/** First words that are no program: an assignment, or what is built into the shell. */
const SHELLS_OWN =
  /=|^(\.|:|alias|cd|command|eval|exec|exit|export|read|set|source|times|trap|type|ulimit|umask|unset|wait)$/;

/** Splits text as a shell would, and says whether a shell would do more with it than that. */
export function splitWords(text: string): { words: string[]; needsShell: boolean } {
  const words: string[] = [];
  let word: string | undefined;
  let needsShell = text.includes("\n");
  for (const [, single, double, escaped, blank, other] of `${text} `.matchAll(PIECE)) {
    if (blank === undefined) {
      word = (word ?? "") + (single ?? double ?? escaped ?? other ?? "");
      needsShell ||= other === undefined ? EXPANDS.test(double ?? "") : !PLAIN.test(other);
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  // A backslash at the very end has taken the last blank.
  return { words, needsShell: needsShell || word !== undefined || SHELLS_OWN.test(words[0] ?? "") };
}

/** The program and its arguments, with a shell only where the text needs one. */
export function commandIn(text: string): string[] {
  const { words, needsShell } = splitWords(text);
  return needsShell ? ["sh", "-c", text] : words;
}
