import { resolve } from 'node:path'
import type { RuleText } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import { type Part, scriptOf } from '../shell/part.ts'
import { readPlainly } from '../shell/plain.ts'
import { prefixFor } from '../shell/prefixes.ts'
import type { ReadCommand } from '../shell/read.ts'
import { programName, quoteWords, textsOf, wordSet } from '../shell/words.ts'

type Where = { outside: boolean; cwd: string; canEnter: (absolutePath: string) => Promise<boolean> }

// A decision can carry no more than this.
const mostRules = 20
const longestPrefix = 1000
/** Each `cd` that may fail doubles the folders that the shell could be in. */
const mostFolders = 32
const mayChangeFolder = wordSet('. builtin cd command eval popd pushd source time')

const readPrefix = (source: string) => readPlainly(scriptOf(source))
const wordsOf = (rule: RuleText) => textsOf(readPrefix(rule.prefix)?.parts[0]?.words ?? [])
const hasAt = (texts: string[], start: number, prefix: string[]) =>
  prefix.every((text, index) => texts[start + index] === text)

export async function normalizePrefix(prefix: string): Promise<string> {
  const read = readPrefix(prefix)
  if (!read || read.redirects) {
    throw new Refusal(
      'A rule is plain words, such as "npm test": no variables, wildcards, redirects, open quotes or hidden characters.',
    )
  }
  const [part, ...others] = read.parts
  if (!part) throw new Refusal('The rule is empty. Give the first words of a command, such as "npm test".')
  if (others.length > 0) throw new Refusal('A rule covers one command, not a compound. Add a rule for each part.')
  return quoteWords(textsOf(part.words))
}

export function deniedBy<Rule extends RuleText>(read: ReadCommand, rules: Rule[]): Rule | undefined {
  const commands = read.parts.map((part) => textsOf(part.words))
  return rules.find((rule) => {
    if (rule.effect !== 'deny') return false
    const prefix = wordsOf(rule)
    return commands.some((texts) => resembles(texts, prefix))
  })
}

/** Looser than an allow rule: `git push` also covers `/usr/bin/git -C app push`. */
function resembles(texts: string[], [program, ...rest]: string[]): boolean {
  if (program === undefined || programName(texts[0]) !== programName(program)) return false
  for (let index = 1; !hasAt(texts, index, rest); index++) {
    const mayBeValue = /^-[^=]+$/.test(texts[index - 1] ?? '')
    if (!texts[index]?.startsWith('-') && !mayBeValue) return false
  }
  return true
}

/** Git takes any unambiguous start of a long option. */
const gitRunsProgram = /^(--(rece|upl|exe|config|templ|extc|open-f)|ext::)/
const shortOptionsThatRun: Record<string, RegExp> = {
  clone: /^-\w*[cu]/,
  rebase: /^-\w*x/,
  grep: /^-\w*O/,
  difftool: /^-\w*x/,
}

/** A rule for `git push` is not meant to cover `--receive-pack=ANYTHING`. */
function namesAProgram(texts: string[], from: number): boolean {
  if (programName(texts[0]) !== 'git') return false
  const short = Object.entries(shortOptionsThatRun).find(([subcommand]) => subcommand === texts[1])?.[1]
  return texts
    .slice(from)
    .some((text) => gitRunsProgram.test(text) || short?.test(text) || (text === '-c' && from === 1))
}

export async function isAllowed(read: ReadCommand, rules: RuleText[], where: Where): Promise<boolean> {
  if (!read.plain?.length || deniedBy(read, rules)) return false
  const prefixes = rules
    .filter(({ effect }) => effect === 'allow-outside' || (effect === 'allow' && !where.outside))
    .map(wordsOf)
    .filter((prefix) => prefix.length > 0)
  const destinations = findDestinations(read.plain, where.cwd)
  for (const part of read.plain) {
    const texts = textsOf(part.words)
    if (prefixes.some((prefix) => hasAt(texts, 0, prefix) && !namesAProgram(texts, prefix.length))) continue
    const folders = destinations.get(part)
    if (!folders || !(await Promise.all(folders.map((folder) => where.canEnter(folder)))).every(Boolean)) return false
  }
  return true
}

/** Every folder that each `cd DIR` could lead to, given that the ones before it may fail or be skipped. */
function findDestinations(parts: Part[], cwd: string): Map<Part, string[]> {
  const destinations = new Map<Part, string[]>()
  const visited = new Set([cwd])
  let current = [cwd]
  for (const part of parts) {
    if (part.after !== '&&') current = [...visited]
    if (!mayChangeFolder.has(part.words[0]?.text ?? '')) continue
    const path = literalFolder(part)
    if (path === null || visited.size > mostFolders) break
    const reached = [...new Set(current.map((folder) => resolve(folder, path)))]
    destinations.set(part, reached)
    for (const folder of reached) visited.add(folder)
    current = part.after === '||' || part.after === '|' ? [...visited] : reached
  }
  return destinations
}

/** A `..` after a name is left out: if the name is a link, the text does not say where it leads. */
function literalFolder({ words }: Part): string | null {
  const [name, path, ...rest] = textsOf(words)
  if (name !== 'cd' || !path || path.startsWith('-') || rest.length > 0) return null
  const names = path.replace(/^(?:\.\.?(?:\/+|$))+/, '').split('/')
  return names.includes('..') ? null : path
}

/** A `cd DIR` gets no rule: whether it needs a question depends on the grants. */
export function proposeRules(read: ReadCommand): string[] {
  const parts = read.plain ?? []
  const destinations = findDestinations(parts, '/')
  const proposed = new Set<string>()
  for (const part of parts) {
    if (destinations.has(part)) continue
    const prefix = mayChangeFolder.has(part.words[0]?.text ?? '') ? null : prefixFor(part.words)
    if (!prefix || namesAProgram(textsOf(part.words), prefix.length)) return []
    proposed.add(quoteWords(prefix))
  }
  const prefixes = [...proposed]
  return prefixes.length <= mostRules && prefixes.every((prefix) => prefix.length <= longestPrefix) ? prefixes : []
}
