import { textsOf } from '../../access/shell/words.ts'
import { pathInProject } from './follow.ts'
import { matchesPath } from './packages.ts'
import { isBelow, pathIn, upFrom, type ProjectFiles } from './project-files.ts'
import type { Step } from './steps.ts'
import { usualCheck } from './usual.ts'

/** Tools that search every folder below their own, with the files whose settings can narrow that. */
const searching = new Map<string, RegExp | null>([
  ['vitest', /^vite(st)?\.(config|workspace|projects)\./],
  ['jest', /^(jest\.config\..*|package\.json)$/],
  ['pytest', /^(pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(ini|toml)|conftest\.py)$/],
  ['node --test', null],
  ['ruff check', null],
])
const narrows =
  /\b(include|exclude|dir|roots?|rootDir|projects|test(Match|Regex|PathIgnorePatterns|paths)|norecursedirs|collect_ignore\w*)"?\s*[:=]|--ignore/
const ownSettings = /"jest"\s*:\s*\{|\btest\s*:|module\.exports|export default|^\[(tool[.:])?pytest|^def pytest_/m
const listed = /(?:projects|workspace|testpaths)"?\s*[:=]\s*(\[[^\]]*|.*)|(?:default|defineWorkspace\()\s*(\[[^\]]*)/g
const selects = /^(-[kmtpc]|-run|-short|--(lib|doc|bins?|test|package|project|config|ignore|dir|root|shard))(=|$)/

function describe({ words, program }: Step) {
  const texts = textsOf(words)
  const usual = usualCheck(texts)
  if (!usual) return { tool: texts.join(' '), scope: '' }
  const operands = program === 'go' && usual.operands.length === 0 ? ['this package'] : usual.operands
  const chosen = texts.flatMap((word, at) => (selects.test(word) ? [word, texts[at + 1]] : []))
  return { ...usual, scope: [...operands.filter((word) => !/^\.(\/(\.\.\.)?)?$/.test(word)), ...chosen].join(' ') }
}

/** Whether running `outer` does all that `inner` would. In doubt it does not: a test run twice is better than one missed. */
export async function covers(files: ProjectFiles, outer: Step, inner: Step): Promise<boolean> {
  const [from = null, to = null] = [outer, inner].map(({ folder }) => folder && pathInProject(files, folder))
  if (from === null || to === null || (from !== to && !isBelow(from, to))) return false
  const [wide, narrow] = [describe(outer), describe(inner)]
  if (wide.tool !== narrow.tool) return false
  if (from === to) return wide.scope === narrow.scope || (wide.scope === '' && 'kind' in wide && wide.kind === 'test')

  const settings = searching.get(wide.tool)
  const sameProgram =
    textsOf(outer.runner).join().replaceAll('../', '') === textsOf(inner.runner).join().replaceAll('../', '')
  if (settings === undefined || wide.scope !== '' || !sameProgram || (await files.has(pathIn(to, '.venv'))))
    return false
  if (settings === null) return narrow.scope === '' && inner.words.length <= outer.words.length
  const text = await files.textsIn(from, settings)
  const patterns = [...text.matchAll(listed)].flatMap(([, a, b]) => (a ?? b ?? '').match(/[\w.*/!-]+/g) ?? [])
  const names = (pattern: string): boolean =>
    (wide.tool === 'pytest' ? upFrom(to).flatMap((path) => [path, `${to}/tests`]) : [to]).some((path) =>
      matchesPath(pathIn(from, pattern.replace(/\/[^/]*\.config\.[^/]*$/, '')), path),
    )
  if (patterns.some(names)) return !patterns.some((pattern) => pattern.startsWith('!'))
  return !narrows.test(text) && !ownSettings.test(await files.textsIn(to, settings))
}
