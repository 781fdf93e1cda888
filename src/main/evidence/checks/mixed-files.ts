import { isDeepStrictEqual } from 'node:util'
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml'
import { readJson } from '../../config/json.ts'
import { matchesName } from '../../shell/glob.ts'
import { looseWords } from '../../shell/words.ts'
import { kindOfTask } from './known-programs.ts'
import { recipesIn, tasksOf, variablesIn } from './tasks.ts'

/** A file in two versions, taken apart into the settings of checks and the rest. */
export interface Parts {
  sameSettings: boolean
  sameCode: boolean
  /** The old code with the new settings, and the new code with the old. Null where they cannot be swapped cleanly. */
  swapped: [string, string] | null
}
type Versions = [old: string, present: string]
/** Throws if either version cannot be read. A missing version is empty. */
type Splitter = (path: string, versions: Versions) => Parts

/** Variables that reach a test runner without being named in its command. */
const runnerVariables = /TEST|^(GOFLAGS|NODE_OPTIONS|MAKEFLAGS|\.?SHELL(FLAGS)?)$/
const callsTasks =
  /\b(p?npm|yarn|bun|run-[sp]|concurrently|turbo|make|just|mise|task|start-server-and-test)\b|--run\b|^@/

/** The tasks that a check runs in either version. With `builds` off, not those that only make the product. */
function checkTasks(path: string, versions: Versions, builds: boolean): Set<string> {
  const tables = versions.map((text) => tasksOf(path, text))
  const names = new Set(tables.flatMap((tasks) => [...tasks.keys()]))
  const reached = new Set([...names].filter((name) => (kindOfTask(name) ?? 'build') !== 'build'))
  const fitting = (word: string) => (/\w.*\*/.test(word) ? [...names].filter((each) => matchesName(word, each)) : word)
  const makesProduct = (task: string): boolean =>
    kindOfTask(task) === 'build' || tables.some((tasks) => /\$@| -o /.test(tasks.get(task)?.lines.join() ?? ''))
  for (const name of reached) {
    for (const { needs, lines } of tables.flatMap((tasks) => tasks.get(name) ?? [])) {
      const words = lines.filter((line) => callsTasks.test(line)).flatMap(looseWords)
      const called = [...needs, ...words.flatMap((word) => word.split(/@|\b(?:p?npm|yarn):/))].flatMap(fitting)
      for (const task of called) if (names.has(task) && (builds || !makesProduct(task))) reached.add(task)
    }
  }
  return reached
}

type Path = string[]
const isTable = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null
const at = (data: unknown, path: Path): unknown =>
  path.reduce((value, key) => (isTable(value) && Object.hasOwn(value, key) ? value[key] : undefined), data)

/** A copy with that value at the path. Undefined removes it, and the tables that are then empty. */
function withValue(data: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value
  const inner = withValue(at(data, [key]), rest, value)
  if (Array.isArray(data)) return data.map((item, index) => (String(index) === key ? (inner ?? {}) : item))
  const entries = Object.entries({ ...(isTable(data) && data), [key]: inner }).filter(([, each]) => each !== undefined)
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}

interface Keys {
  /** Dotted paths. Each name may hold a `*`. */
  settings: string
  /** Lists that switch tests off only when they lose an entry. */
  lists?: string
  /** The table of scripts or tasks. */
  tasks?: string
}

const mostKeys = 1000
const INSEPARABLE: Parts = { sameSettings: false, sameCode: false, swapped: null }

const byKeys =
  ({ settings, lists = '', tasks }: Keys): Splitter =>
  (path, versions) => {
    const isToml = path.endsWith('.toml')
    const read = (text: string): unknown => (isToml ? structuredClone(parseToml(text)) : readJson(path, text).value)
    const [old, present] = versions.map(read)
    const expand = (found: Path, [pattern, ...rest]: string[]): Path[] => {
      if (pattern === undefined) return [found]
      const keys = new Set([at(old, found), at(present, found)].filter(isTable).flatMap(Object.keys))
      return [...keys].filter((key) => matchesName(pattern, key)).flatMap((key) => expand([...found, key], rest))
    }
    const pathsOf = (text: string): Path[] => text.split(/\s+/).flatMap((dotted) => expand([], dotted.split('.')))
    const shrank = (list: Path): boolean => {
      const [before, after] = [at(old, list), at(present, list)]
      if (!Array.isArray(before)) return old !== undefined && list[0] === 'include'
      const kept = new Set(Array.isArray(after) ? after : [])
      return before.some((entry) => typeof entry === 'string' && !kept.has(entry))
    }
    const paths = [
      ...pathsOf(settings),
      ...pathsOf(lists).filter(shrank),
      ...(tasks ? [...checkTasks(path, versions, true)].map((name) => [tasks, name]) : []),
    ].filter((each) => !isDeepStrictEqual(at(old, each), at(present, each)))
    if (paths.length > mostKeys) return INSEPARABLE

    const graft = (code: unknown, from: unknown): unknown =>
      paths.reduce((data, each) => withValue(data, each, at(from, each)), code) ?? {}
    const write = (data: unknown): string => (isToml ? stringifyToml(data) : `${JSON.stringify(data, null, 2)}\n`)
    return {
      sameSettings: paths.length === 0,
      sameCode: isDeepStrictEqual(graft(old, undefined), graft(present, undefined)),
      swapped: [write(graft(old, present)), write(graft(present, old))],
    }
  }

type Span = [start: number, end: number]
const spansOf = (matches: Iterable<RegExpExecArray>): Span[] =>
  [...matches].map(({ index, 0: { length } }) => [index, index + length])

/** `loose`: a setting means the same anywhere in the file, so one that is new can go at its end. */
function bySpans(versions: Versions, find: (text: string) => Span[], loose: boolean): Parts {
  const cut = (text: string) => {
    const spans = find(text).sort(([a], [b]) => a - b)
    const code = [...spans, [text.length]].map(([start], index) => text.slice(spans[index - 1]?.[1] ?? 0, start))
    return { code, settings: spans.map((span) => text.slice(...span)) }
  }
  const [old, present] = [cut(versions[0]), cut(versions[1])]
  const bare = (pieces: string[]): string => {
    const spaced = pieces.join('\n').replaceAll(/^[ \t]*(#|\/\/).*|[\s,]+/gm, ' ')
    return spaced.replaceAll(/ +/g, ' ').trim()
  }
  const paired = old.settings.length === present.settings.length
  const graft = (code: string[], settings: string[]): string =>
    paired
      ? code.map((piece, index) => piece + (settings[index] ?? '')).join('')
      : `${[code.join(''), ...settings].join('\n')}\n`
  return {
    sameSettings: bare(old.settings) === bare(present.settings),
    sameCode: bare(old.code) === bare(present.code),
    swapped: paired || loose ? [graft(old.code, present.settings), graft(present.code, old.settings)] : null,
  }
}

const byPattern =
  (pattern: RegExp, loose: boolean): Splitter =>
  (_, versions) =>
    bySpans(versions, (text) => spansOf(text.matchAll(pattern)), loose)

const byRecipes: Splitter = (path, versions) => {
  const tasks = checkTasks(path, versions, false).add('.IGNORE').add('.ONESHELL')
  const isOfCheck = (names = ''): boolean => names.split(/\s+/).some((name) => tasks.has(name))
  const find = (text: string): Span[] => {
    const recipes = [...recipesIn(path, text)].filter(({ groups }) => isOfCheck(groups?.names))
    const used = new Set(recipes.flatMap(([recipe]) => recipe.match(/(?<=\$[({]|\{\{ ?)[\w-]+/g) ?? []))
    const isSetting = (name = ''): boolean =>
      runnerVariables.test(name) || (used.has(name) && !/SRC|SOURCE|OBJ|LIBS|VERSION|^(C|CXX|LD)FLAGS/i.test(name))
    const variables = [...variablesIn(text)].filter(({ groups }) => isSetting(groups?.name))
    return spansOf([...recipes, ...variables])
  }
  return bySpans(versions, find, true)
}

/** Where each block that `opening` starts lies, from that match to the brace that closes it. `opening` ends with `{`. */
function blocksIn(text: string, opening: RegExp): Span[] {
  const code = text.replaceAll(
    /(?<quoted>["'][tT]est["'])|\/\/.*|\/\*[^]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`[^`]*`?/g,
    (piece, quoted?: string) => quoted ?? ' '.repeat(piece.length),
  )
  const blocks: Span[] = []
  let end = 0
  for (const { index, 0: head } of code.matchAll(opening)) {
    if (index < end) continue
    end = index + head.length
    for (let depth = 1; depth > 0 && end < code.length; end++)
      depth += Number(code[end] === '{') - Number(code[end] === '}')
    blocks.push([index, end])
  }
  return blocks
}

const byViteBlock: Splitter = (_, versions) => {
  const blocks = (text: string): Span[] => blocksIn(text, /(?<![\w.$-])["']?test["']?\s*:\s*\{/g)
  // Settings that are put together elsewhere in the file cannot be told from the rest of it.
  const scattered = (text: string): boolean =>
    /[{,]\s*test\s*(:\s*[A-Za-z_]|[,}])|\.test\s*=[^=]/.test(text) ||
    blocks(text).some((span) => /\.\.\.(?!\w*[dD]efault)/.test(text.slice(...span)))
  if (versions.some(scattered)) return INSEPARABLE
  const parts = bySpans(versions, blocks, false)
  const [old, present] = versions.map((text) => text.match(/^import\b.*/gm)?.join())
  return old === present ? parts : { ...parts, swapped: null }
}

const gradleBlock = /(?<![\w.])(tasks\.)?(test|(withType|named|getByName)[<(][ "']*[tT]est\b[^{\n]{0,60}|testing)\s*\{/g
const byGradleBlocks: Splitter = (_, versions) => {
  const find = (text: string): Span[] => [
    ...blocksIn(text, gradleBlock),
    ...spansOf(text.matchAll(/^(tasks\.)?test\.\w+.*|^.*excludedTaskNames.*/gm)),
  ]
  return bySpans(versions, find, true)
}

const iniSettings = /^\[(tool:)?(pytest|coverage|mypy|flake8|pylint)\b.*(\n(?!\[).*)*|^commands\w* *=.*(\n[ \t].*)*/gm
const mavenSettings =
  /<plugin>(?:(?!<\/?plugin>)[^]){0,300}?maven-(?:surefire|failsafe)-plugin[^]*?(?:<\/plugin>|$)|<(?:skip(?:IT|Test)s|maven\.test\.[\w.]+|surefire\.[\w.]+|test(?:FailureIgnore|SourceDirectory)?|(?:excludedG|g)roups)>[^<]*<[^>]*>/g
const shellSettings =
  /^(script-?shell|node-?options|ignore-?scripts|if-?present|shell-?emulator|enable-?pre-?post-?scripts)\b.*/gim
const below = (table: string, keys: string): string => keys.replaceAll(/\S+/g, `${table}.$&`)
const strictness = `strict* alwaysStrict noImplicit* noUnused* noUnchecked* noCheck noFallthrough* noPropertyAccess*
  allowUn* skipLibCheck checkJs exactOptional* useUnknown* suppress*`
const typeSettings = `exclude extends ${below('compilerOptions', strictness)}`
const packageSettings = 'jest mocha ava tap c8 nyc eslintConfig eslintIgnore xo standard'
const pythonTools = below('tool', 'pytest coverage mypy pyright ruff flake8 pylint tox')
const cargoSettings = `test lints profile.test package.autotests lib.test lib.doctest lib.harness bin.*.test
  bin.*.harness workspace.exclude workspace.default-members workspace.lints`

/** Files that hold both the settings of checks and part of the product. */
export const mixedFiles: [name: RegExp, Splitter][] = [
  [/^package\.json$/, byKeys({ tasks: 'scripts', lists: 'workspaces workspaces.packages', settings: packageSettings })],
  [/^composer\.json$/, byKeys({ tasks: 'scripts', settings: '' })],
  [/^deno\.jsonc?$/, byKeys({ tasks: 'tasks', settings: 'test lint exclude' })],
  [/^\.?mise\.toml$/, byKeys({ tasks: 'tasks', settings: 'env.*TEST* env.GOFLAGS env.NODE_OPTIONS' })],
  [/^bunfig\.toml$/, byKeys({ settings: 'test run' })],
  [/^[tj]sconfig.*\.json$/, byKeys({ settings: typeSettings, lists: 'include files' })],
  [/^pyproject\.toml$/, byKeys({ settings: `project.entry-points.pytest11 ${pythonTools}` })],
  [/^Cargo\.toml$/, byKeys({ settings: cargoSettings, lists: 'workspace.members' })],
  [/^(setup\.cfg|tox\.ini)$/, byPattern(iniSettings, true)],
  [/^(\.npmrc|pnpm-workspace\.yaml)$/, byPattern(shellSettings, true)],
  [/^pom\.xml$/, byPattern(mavenSettings, false)],
  [/^((GNUm|[Mm])akefile|\.?[Jj]ustfile|.*\.mk)$/, byRecipes],
  [/^vite\.config\.\w+$/, byViteBlock],
  [/^(build|settings)\.gradle(\.kts)?$/, byGradleBlocks],
]
