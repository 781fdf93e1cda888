import { existsSync } from 'node:fs'
import { basename, join, sep } from 'node:path'
import { followFolders, pathOf, type Where } from './folders.ts'
import { matchesName } from './glob.ts'
import { hasOption, readOptions, valuesOf } from './options.ts'
import type { Part } from './part.ts'
import type { ReadCommand } from './read.ts'
import { programName, textsOf, wordSet, type Word } from './words.ts'

/** `replaces` is of one file. The others also cover all below a folder: `fills` makes or overwrites, `adds` is of what is not there yet. */
export type Effect = 'replaces' | 'removes' | 'fills' | 'adds'

export interface Written {
  /** Absolute. Unless it is `literal`, it may hold wildcards. */
  path: string
  literal: boolean
  effect: Effect
}

type Named = [Word, Effect]

const WRITES_OPERANDS = wordSet('touch tee truncate chmod shred sponge dos2unix unix2dos')
const EDITS_IN_PLACE = wordSet('sed gsed perl ruby')
const COPIES = wordSet('cp install ln')
const TAKES_OUTPUT = wordSet('curl sort gcc g++ cc clang rustc go pandoc tsc esbuild pg_dump openssl ffmpeg')
const COMPRESSES = new Map(Object.entries({ gzip: '.gz', bzip2: '.bz2', xz: '.xz' }))
const CHANGES_ROWS = /\b(insert into|update \S+ set|delete from|(create|alter|drop) (table|index))\b/i
export const INTERPRETERS = /^(python[\d.]*|node|ruby|perl|deno|bun)$/
/** The first quoted argument of a call that writes or deletes, in a script that the command holds. */
const SCRIPT_WRITES =
  /(?:writeFile|appendFile|unlink|\brm|rmtree|os\.remove|File\.write)(?:Sync)?\(\s*['"`]([^'"`\n]+)|open\(\s*['"]([^'"\n]+)['"],\s*(?:mode=)?['"][wax]|Path\(['"]([^'"\n]+)['"]\)\.(?:write_|unlink)/g

const nodeFiles = 'package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb'
const PACKAGE_MANAGERS: [programs: RegExp, locks: string, manifest: string][] = [
  [/^(npm|pnpm|yarn|bun)$/, nodeFiles, 'package.json'],
  [/^(uv|poetry|pdm)$/, 'uv.lock poetry.lock pdm.lock', 'pyproject.toml'],
  [/^cargo$/, 'Cargo.lock', 'Cargo.toml'],
  [/^go$/, 'go.sum', 'go.mod'],
  [/^bundle$/, 'Gemfile.lock', 'Gemfile'],
  [/^composer$/, 'composer.lock', 'composer.json'],
]
const CHANGES_MANIFEST = /^(add|remove|rm|uninstall|update|upgrade|up|get|require|mod|init|version|pkg)$/

const literally = (text: string): Word => ({ text, literal: true })
const all = (words: Word[], effect: Effect): Named[] => words.map((word) => [word, effect])

function transfers(rest: Word[], moves: boolean): Named[] {
  const given = readOptions(rest, '-t --target-directory -S --suffix -m --mode', 'anywhere')
  const target = valuesOf(given, '-t', '--target-directory')[0] ?? given.operands.pop()
  if (!target) return []
  // The target may be the new name, or a folder that gets the old one.
  const inside = given.operands.map((source) => ({
    text: join(target.text, basename(source.text)),
    literal: target.literal && source.literal,
  }))
  const contents = given.operands.some(({ text }) => /(^|\/)\.$/.test(text))
  const removed = all(moves ? given.operands : [], 'removes')
  return [[target, 'replaces'], [target, 'adds'], ...all(inside, contents ? 'adds' : 'fills'), ...removed]
}

function byGit([verb, ...rest]: Word[]): Named[] {
  const { operands } = readOptions(rest, '-s --source', 'anywhere')
  if (verb?.text === 'rm') return all(operands, 'removes')
  if (verb?.text === 'mv') return transfers(rest, true)
  if (verb?.text === 'restore' || verb?.text === 'checkout') return all(operands, 'replaces')
  const last = operands.at(-1)?.text
  return verb?.text === 'clone' && last ? all([last, basename(last, '.git')].map(literally), 'adds') : []
}

function byPackageManager(name: string, rest: Word[]): Named[] {
  const [, locks, manifest = ''] = PACKAGE_MANAGERS.find(([programs]) => programs.test(name)) ?? []
  const [verb = '', ...operands] = textsOf(readOptions(rest, '', 'anywhere').operands)
  if (!locks) return []
  const installs = /^(i|install|)$/.test(verb)
  const changesManifest = CHANGES_MANIFEST.test(verb) || (installs && operands.length > 0)
  // These also write their lock file when they only build or run.
  const locksAnyway = name === 'cargo' || name === 'uv'
  const files = installs || changesManifest || locksAnyway ? locks.split(' ') : []
  if (changesManifest) files.push(manifest)
  const project = /^(create|new|init)$/.test(verb) ? operands.filter((text) => text !== '.') : []
  return [...all(files.map(literally), 'replaces'), ...all(project.map(literally), 'adds')]
}

function namedBy({ words, input }: Part): Named[] {
  const [name, rest] = [programName(words[0]?.text), words.slice(1)]
  const given = readOptions(rest, '-o --output --outfile --output-document', 'anywhere')
  const { operands } = given
  if (name === 'rm' || name === 'unlink' || name === 'rimraf') return all(operands, 'removes')
  if (COMPRESSES.has(name) && !hasOption(given, '-c', '-d', '-k', '-l', '-t')) {
    const packed = operands.map((word) => ({ ...word, text: word.text + COMPRESSES.get(name) }))
    return [...all(operands, 'removes'), ...all(packed, 'adds')]
  }
  if (name === 'sqlite3')
    return CHANGES_ROWS.test([input, ...textsOf(rest)].join('\n')) ? all(operands.slice(0, 1), 'replaces') : []
  if (name === 'mv' || COPIES.has(name)) return transfers(rest, name === 'mv')
  if (name === 'git') return byGit(rest)
  const made = operands.filter(({ text }) => text !== '.')
  if (name === 'mkdir' || name.startsWith('create-')) return all(made, 'adds')
  if (name === 'dd') {
    const outputs = operands.filter(({ text }) => text.startsWith('of='))
    return outputs.map((word) => [{ ...word, text: word.text.slice(3) }, 'replaces'])
  }
  if (name === 'wget') return all(valuesOf(readOptions(rest, '-O', 'anywhere'), '-O'), 'replaces')
  const rewrites = ['--write', '--fix', '--in-place'].some((option) => given.options.has(option))
  const script = INTERPRETERS.test(name) ? [input ?? '', ...textsOf(rest)].join('\n') : ''
  const inScript = [...script.matchAll(SCRIPT_WRITES)].map((match) => literally(match[1] ?? match[2] ?? match[3] ?? ''))
  const writesOperands = WRITES_OPERANDS.has(name) || rewrites || (EDITS_IN_PLACE.has(name) && hasOption(given, '-i'))
  const outputs = valuesOf(given, ...(TAKES_OUTPUT.has(name) ? ['-o'] : []), '--output', '--outfile')
  const replaced = [...(writesOperands ? operands : []), ...outputs, ...inScript]
  return [...all(replaced, 'replaces'), ...all(inScript, 'removes'), ...byPackageManager(name, rest)]
}

/** What a command's text names as something that it writes. It may write more, or less. */
export function findWrites({ parts }: ReadCommand, where: Where): Written[] {
  return [...followFolders(parts, where)].flatMap(([part, { folder }]) =>
    [...all(part.outputs ?? [], 'replaces'), ...namedBy(part)].flatMap(([word, effect]) => {
      const path = pathOf(word, folder, where)
      // In a folder that is there already, a new file may as well be the user's.
      if (path === null || (effect === 'adds' && (/[*?[]/.test(path) || existsSync(path)))) return []
      return { path, literal: word.literal, effect }
    }),
  )
}

/** Where an absolute path lies from what is named. */
export function placeOf(file: string, { path, literal }: Written): 'at' | 'below' | 'above' | null {
  const [names, patterns] = [file.split(sep), path.split(sep)]
  const fits = (pattern: string, at: number): boolean =>
    at >= names.length || (literal ? pattern === names[at] : matchesName(pattern, names[at] ?? ''))
  if (!patterns.every(fits)) return null
  if (names.length === patterns.length) return 'at'
  return names.length > patterns.length ? 'below' : 'above'
}

const FORMATTER = /^(prettier|oxfmt|biome|dprint|black|isort|yapf|autopep8|gofmt|gofumpt|rustfmt|clang-format|shfmt)$/

/** Whether it runs a formatter, or a task that is named like one. */
export const formats = ({ parts }: ReadCommand): boolean =>
  parts.some(({ words }) =>
    textsOf(words).some(
      (text, at) => FORMATTER.test(basename(text)) || (at < 4 && /(^|\W)(fmt|format|fix)(\W|$)/.test(text)),
    ),
  )

export const runsGit = ({ parts }: ReadCommand): boolean =>
  parts.some(({ words }) => programName(words[0]?.text) === 'git')

const CHECKS_OUT = wordSet('checkout switch reset restore stash merge pull rebase revert cherry-pick clean')

/** Whether it has git write or delete working files. */
export const checksOut = ({ parts }: ReadCommand): boolean =>
  parts.some(({ words }) => programName(words[0]?.text) === 'git' && CHECKS_OUT.has(words[1]?.text ?? ''))
