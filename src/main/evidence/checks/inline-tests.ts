import { posix } from 'node:path'
import type { TestEntry } from '../../../shared/evidence.ts'

/** The key of the examples at the top of a crate, which Cargo names by their file alone. */
const crateKey = 'crate'
const docTest = / ?\(doc test\)$/

/**
 * The tests inside a source file, by the last segments of the runner's name for them: `tests::adds` for a Rust test,
 * and the documented item for examples. Their text has its whitespace and comments normalised.
 */
export function inlineTests(path: string, text: string): Map<string, string> {
  const { ext, name, dir } = posix.parse(path)
  const module = name === 'mod' || name === '__init__' ? posix.basename(dir) : name
  const tests = new Map<string, string>()
  const add = (key: string, body: string): void => {
    if (body) tests.set(key, tests.has(key) ? `${tests.get(key)}\n${body}` : body)
  }
  if (ext === '.rs') readRust(text, /^(lib|main)$/.test(name) ? crateKey : module, add)
  if (ext === '.py' && text.includes('>>>')) readPython(text, module, add)
  return tests
}

/** The key for a runner's name of a test, such as `calc::tests::adds`, `src/lib.rs - sum (line 3)` or `calc.total`. */
export function inlineKey(tests: Map<string, string>, name: string): string | undefined {
  const item = name.replace(/ ?\(line \d+\).*|::case_\d+\w*$| - should panic$/, '').replace(/^.*\.rs( -|$) ?/, '')
  const plain = (item || crateKey).replaceAll(/<[^:]*>/g, '')
  const segments = plain.split(/::|[.\s]+/).slice(-32)
  const endings = segments.flatMap((_, start) => ['::', '.'].map((joint) => segments.slice(start).join(joint)))
  return endings.find((key) => tests.has(key))
}

/** A runner's test among those of the source file at `path`. Cargo names a unit test by its crate's root and its modules. */
export function keyIn(tests: Map<string, string>, path: string, { name, file }: Pick<TestEntry, 'name' | 'file'>) {
  if (!file?.endsWith('.rs') || docTest.test(name))
    return file === path ? inlineKey(tests, name.replace(docTest, '')) : undefined
  const modules = file === path ? '' : `${posix.relative(posix.dirname(file), path).replace(/(\/mod)?\.rs$/, '')}/`
  const prefix = modules.replaceAll('/', '::')
  const key = inlineKey(tests, name.slice(prefix.length))
  return key !== undefined && name.startsWith(prefix + key) ? key : undefined
}

type Add = (key: string, body: string) => void

const rustToken =
  /\/\/.*|\/\*[^]*?(?:\*\/|$)|[bc]?r(#*)"[^]*?(?:"\1|$)|"(?:[^"\\]|\\[^])*"?|'(?:[^'\\]|\\.[^'\n]{0,8})'|\w+|\S/gu
const tokensOf = (text: string): string[] => text.match(rustToken) ?? []
const isComment = (token: string): boolean => /^\/[/*]/.test(token)
/** A formatter adds and removes the comma at the end of a list. */
const normalised = (tokens: string[]): string =>
  tokens
    .filter((token) => !isComment(token))
    .filter((token, at, code) => token !== ',' || !/^[)\]}]$/.test(code[at + 1] ?? ''))
    .join(' ')

function examplesIn(comments: string[]): string {
  const text = comments.map((comment) => comment.replaceAll(/^\/[/*][/*!]|\*\/$|^[ \t]*\* /gm, '')).join('\n')
  const examples = [...text.matchAll(/(```|~~~)(.*)\n([^]*?)(?:\1|$)/g)]
  return examples
    .map(([, , options = '', code = '']) => normalised(tokensOf(`${options.replace('rust', '')}\n${code}`)))
    .join('\n')
}

function readRust(text: string, module: string, add: Add): void {
  const tokens = tokensOf(text)
  /** One for each open brace. `test` is where the test that it opens began. */
  const scopes: { name?: string; test?: number }[] = []
  const pathTo = (...last: string[]): string =>
    [...scopes.slice(0, 32).flatMap(({ name }) => name ?? []), ...last].join('::')
  let [start, brackets] = [0, 0]

  for (const [index, token] of tokens.entries()) {
    if (token === '[' || token === ']') brackets += token === '[' ? 1 : -1
    if (!/^[{};]$/.test(token) || brackets > 0) continue
    const head = tokens.slice(start, index)
    const code = normalised(head.map((each) => (each.endsWith('"') ? '""' : each)))
    const name = itemName(code)
    const docs = (pattern: RegExp): string => examplesIn(head.filter((each) => pattern.test(each)))
    add(pathTo() || module, docs(/^\/[/*]!/))
    if (name) add(pathTo(name), docs(/^\/(\/\/(?!\/)|\*\*)/))
    if (token === '{') {
      const isTest = /# \[ (\w+ : : )*(\w*test|test_case|quickcheck)\b/.test(code) && /\bfn /.test(code)
      scopes.push({ name, test: isTest ? start : undefined })
    } else if (token === '}') {
      const test = scopes.at(-1)?.test
      if (test !== undefined) add(pathTo(), normalised(tokens.slice(test, index + 1)))
      scopes.pop()
    }
    start = index + 1
  }
  add(module, examplesIn(tokens.slice(start).filter((each) => /^\/[/*]!/.test(each))))
}

const declaration =
  /\b(?:fn|mod|struct|enum|union|trait|type|macro_rules !|(?:const|static)(?= \w+ :)|(impl))\b ?(\w*)|macro_rules ! (\w+)/

/** What the code before a `{` or `;` declares. An `impl` is named by its type. */
function itemName(code: string): string | undefined {
  const declared = declaration.exec(code)
  if (!declared?.[1]) return declared?.[2] || declared?.[3]
  let depth = 0
  const nesting = (word: string): number => Number(word === '<') - Number(word === '>')
  const words = code
    .slice(declared.index)
    .replace(/ where .*/, '')
    .replaceAll('- >', '')
    .split(' ')
  return words.filter((word) => (depth += nesting(word)) === 0 && /^\w/.test(word)).at(-1)
}

const pythonToken =
  /^(?<indent>[ \t]*)(?:async +)?(?:def|class) +(?<name>\w+)|#.*|(?<quotes>"""|''')(?<doc>(?:\\[^]|[^\\])*?)(?:\k<quotes>|(?![^]))|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/gm

function readPython(text: string, module: string, add: Add): void {
  let scopes: { indent: number; name: string }[] = []
  for (const { groups: { indent = '', name, doc } = {} } of text.matchAll(pythonToken)) {
    if (name) scopes = [...scopes.filter((scope) => scope.indent < indent.length), { indent: indent.length, name }]
    // An example runs from its prompt to the next empty line. A comment that starts with `doctest:` is an option.
    const lines = (doc?.match(/^[ \t]*>>>.*(\n[ \t]*\S.*)*/gm) ?? []).flatMap((example) => example.split('\n'))
    const spaced = lines.map((line) => line.trim().replaceAll(/\s+/g, ' '))
    const bare = spaced.map((line) => line.replace(/^((?:>>>|\.\.\.).*?) #(?! ?doctest:)[^'"#]*$/, '$1'))
    if (doc) add(scopes.map((scope) => scope.name).join('.') || module, bare.join('\n'))
  }
}
