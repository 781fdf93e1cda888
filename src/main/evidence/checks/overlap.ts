import { CheckKind } from '../../../shared/evidence.ts'
import { textsOf } from '../../shell/words.ts'
import { pathInProject } from './follow.ts'
import { usualCheck } from './known-programs.ts'
import type { Offer } from './manifests.ts'
import { matchesPath } from './packages.ts'
import { isBelow, pathIn, upFrom, type ProjectFiles } from './project-files.ts'
import { installs, kindOf, watches, type Step } from './steps.ts'

/** With the programs that it comes down to. */
export type Candidate = Offer & { folder: string; steps: Step[] }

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
async function covers(files: ProjectFiles, outer: Step, inner: Step): Promise<boolean> {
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

const isRecipe = ({ file }: Candidate): boolean => /(makefile|justfile|mise\.toml)$/i.test(file)
const widens = ({ text }: { text: string }): boolean => /^--?(tags|(all-)?features)\b/.test(text)

/** The steps that must run somewhere. A recipe that installs cannot run offline, so what it prepares does not count. */
function workOf(candidate: Candidate): Step[] {
  const steps = candidate.steps.filter((step) => !installs(step))
  if (!isRecipe(candidate)) return steps
  const own = steps.filter((step) => kindOf(step) === candidate.kind)
  const installing = steps.length < candidate.steps.length
  return own.length > 0 && installing ? own : [...own, ...steps.filter((step) => !kindOf(step))]
}

async function doesAll(files: ProjectFiles, running: Step[], work: Step[]): Promise<boolean> {
  for (const step of work) {
    const near = running.filter(
      ({ folder, program }) => program === step.program && step.folder?.startsWith(folder ?? '\0'),
    )
    if (!(await Promise.all(near.map((outer) => covers(files, outer, step)))).includes(true)) return false
  }
  return work.length > 0
}

/** A recipe knows better than the usual command if it runs all of that, and prepares something or turns more tests on. */
async function goesFirst(files: ProjectFiles, recipe: Candidate, all: Candidate[]): Promise<boolean> {
  const { steps, folder, kind } = recipe
  if (!steps.some((step) => !kindOf(step) || step.variables[0] || step.words.some(widens))) return false
  for (const other of all.filter((each) => each.folder === folder && each.kind === kind && !isRecipe(each))) {
    const onlyCalls = other.task !== undefined && other.steps.length === steps.length
    if (!onlyCalls && (await doesAll(files, steps, other.steps))) return true
  }
  return false
}

/**
 * A check is left out if those before it do all its work. Tests go first, outer folders before inner ones, and a
 * recipe that installs goes last.
 */
export async function withoutRepeats(files: ProjectFiles, candidates: Candidate[]): Promise<Candidate[]> {
  const rankOf = async (candidate: Candidate): Promise<number> => {
    const { kind, folder, ifInstalled, steps } = candidate
    const depth = isRecipe(candidate) && steps.some(installs) ? 200 : upFrom(folder).length
    const rank = CheckKind.options.indexOf(kind) * 1000 + depth * 4
    if (ifInstalled) return rank + 3
    if (!isRecipe(candidate)) return rank + 1
    return (await goesFirst(files, candidate, candidates)) ? rank : rank + 2
  }
  const ranked = await Promise.all(candidates.map(async (candidate) => ({ candidate, rank: await rankOf(candidate) })))
  const kept: Candidate[] = []
  const running: Step[] = []
  for (const { candidate } of ranked.sort((a, b) => a.rank - b.rank)) {
    const { steps, ifInstalled } = candidate
    // The project's own way to call a tool is better than one that was inferred.
    const isCalled = (step: Step): boolean =>
      running.some((other) => other.folder === step.folder && describe(other).tool === describe(step).tool)
    if ((ifInstalled && steps.every(isCalled)) || (await doesAll(files, running, workOf(candidate)))) continue
    kept.push(candidate)
    if (!steps.some(watches)) running.push(...steps)
  }
  return kept
}
