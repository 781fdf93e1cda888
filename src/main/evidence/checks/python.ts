import { posix } from 'node:path'
import * as z from 'zod'
import type { CheckKind } from '../../../shared/evidence.ts'
import { quoteWords, wordSet } from '../../shell/words.ts'
import { parseToml } from '../../system/text.ts'
import type { Offer, Place } from './manifests.ts'
import { isBelow, parentOf, pathIn, upFrom } from './project-files.ts'
import type { Step } from './steps.ts'

const manifests = [
  ...wordSet('pyproject.toml setup.py setup.cfg pytest.ini pytest.toml tox.ini manage.py Pipfile requirements.txt'),
]
const Pyproject = z.object({ tool: z.looseObject({}).catch({}) })
const dependencyFile = /^(pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile|.*requirements.*\.txt)$/
const testName = /^(test_.*|.*_test|tests)\.py$/
const namesFiles = /^\[(tool\.)?mypy\]\s*$(\n(?!\[).*)*?\n(files|packages|modules) *=/m
const testFolder = /(^|\/)tests?$/
const pythonProgram = /^(python3?|pytest|coverage|tox|nox|mypy|pyright|ruff|flake8|pylint|black)$/
const lockRunners = { 'uv.lock': 'uv', 'poetry.lock': 'poetry', 'pdm.lock': 'pdm', 'Pipfile.lock': 'pipenv' }

/** Each counts only where a file of its own, or a section in a shared one, configures it. */
const tools: [tool: string, kind: CheckKind, files: string[], operands: string][] = [
  ['mypy', 'types', ['mypy.ini', '.mypy.ini'], ''],
  ['pyright', 'types', ['pyrightconfig.json'], ''],
  // Its settings can turn fixing on.
  ['ruff', 'lint', ['ruff.toml', '.ruff.toml'], ' check --no-fix .'],
  ['flake8', 'lint', ['.flake8'], ''],
]

export async function pythonChecks(place: Place): Promise<Offer[]> {
  const { files, folder, names } = place
  const manifest = manifests.find((name) => names.has(name))
  if (folder !== '' && (!manifest || testFolder.test(folder))) return []
  const shared = ['pyproject.toml', 'setup.cfg', 'tox.ini']
  const texts = await Promise.all(shared.map((name) => files.text(pathIn(folder, name))))
  const { tool: sections } = parseToml(pathIn(folder, 'pyproject.toml'), texts[0] ?? '', Pyproject)
  const hasSection = (tool: string, at: number): boolean =>
    at === 0 ? tool in sections : new RegExp(`^\\[(tool:)?${tool}\\]`, 'm').test(texts[at] ?? '')
  const configOf = (tool: string, own: string[]): string | undefined =>
    own.find((name) => names.has(name)) ?? shared.find((_, at) => hasSection(tool, at))

  const { bin, runner } = await environmentOf(place)
  const settings = texts.join('\n') + (await files.textsIn(folder, /^\.?(pytest|mypy)\.(ini|toml)$/))
  const source = await files.list(pathIn(folder, 'src'))
  const srcLayout = source.size > 0 && !source.has('__init__.py') && !names.has('Cargo.toml')
  const offers: Offer[] = []

  const pytestConfig = configOf('pytest', ['pytest.ini', '.pytest.ini', 'pytest.toml', 'conftest.py'])
  const tests = await testsOf(place, manifest !== undefined)
  const module = await testModule(place, tests, pytestConfig !== undefined, bin)
  if (module) {
    // Otherwise the tests import a copy that was installed, or none.
    const path = srcLayout && !/^pythonpath\b/m.test(settings) ? 'PYTHONPATH=src ' : ''
    const python = bin ? quoteWords([`${bin}/python`]) : runner && `${runner} run python`
    const command = `${path}${python ?? 'python3'} ${module}`
    offers.push({ command, kind: 'test', file: pytestConfig ?? manifest ?? tests[0] ?? '' })
  }
  for (const [tool, kind, own, operands] of tools) {
    const file = configOf(tool, own)
    // A type checker from elsewhere does not see the project's packages.
    if (!file || (kind === 'types' && runner && !bin)) continue
    const inVenv = bin && (kind === 'types' || (await files.has(pathIn(folder, `${bin}/${tool}`))))
    const sources = srcLayout ? ' src' : ' .'
    const target = tool === 'mypy' && !namesFiles.test(settings) ? sources : operands
    offers.push({ command: quoteWords([inVenv ? `${bin}/${tool}` : tool]) + target, kind, file, ifInstalled: true })
  }
  return offers
}

/** What goes before a script or recipe that calls Python's tools by name, and so expects its environment to be active. */
export async function activationFor(place: Place, steps: Step[]): Promise<string> {
  const expects = steps.some(({ runner, words }) => pythonProgram.test((runner[0] ?? words[0])?.text ?? ''))
  const { bin } = expects ? await environmentOf(place) : {}
  return bin ? `source ${quoteWords([`${bin}/activate`])} && ` : ''
}

/** The nearest virtual environment's `bin` from this folder, or else the tool that keeps one elsewhere. */
async function environmentOf({ files, folder }: Place): Promise<{ bin?: string; runner?: string }> {
  for (const around of upFrom(folder)) {
    const names = await files.list(around)
    for (const venv of ['.venv', 'venv', 'env'].filter((name) => names.has(name))) {
      const bin = pathIn(around, `${venv}/bin`)
      if (await files.has(`${bin}/python`)) return { bin: posix.relative(`/${folder}`, `/${bin}`) }
    }
    const runner = Object.entries(lockRunners).find(([lock]) => names.has(lock))?.[1]
    if (runner) return { runner }
  }
  return {}
}

/** The test files that belong to no project further in, from this folder. Without a manifest, only the obvious ones. */
async function testsOf({ files, folder, folders }: Place, deep: boolean): Promise<string[]> {
  const tests: string[] = []
  const foreign = new Set<string>()
  for (const each of folders.filter((path) => path === folder || isBelow(folder, path))) {
    const names = await files.list(each)
    const isProject = !testFolder.test(each) && manifests.some((name) => names.has(name))
    const own = posix.relative(`/${folder}`, `/${each}`)
    if (own !== '' && (isProject || foreign.has(parentOf(each)))) foreign.add(each)
    else if (deep || /^(tests?(\/|$)|$)/.test(own))
      tests.push(...[...names.keys()].filter((name) => testName.test(name)).map((name) => pathIn(own, name)))
  }
  return tests.sort()
}

/** What Python is given to run the tests. */
async function testModule({ files, folder, names }: Place, tests: string[], configured: boolean, bin?: string) {
  const [first] = tests
  if (configured) return '-m pytest'
  if (first === undefined) return null
  const start = pathIn(folder, parentOf(first))
  const declared = await files.textsIn(folder, dependencyFile)
  if (/\bpytest\b/.test(declared) || (await files.has(pathIn(start, 'conftest.py')))) return '-m pytest'
  if (names.has('manage.py')) return 'manage.py test'
  if (bin && (await files.has(pathIn(folder, `${bin}/pytest`)))) return '-m pytest'
  if (/^((async )?def test|(import|from) pytest|class Test\w*:)/m.test(await files.textsIn(start, testName)))
    return '-m pytest'

  // unittest looks only in the folder where it starts, and in the packages below that.
  const pattern = tests.every((path) => path.endsWith('_test.py')) ? ['-p', '*_test.py'] : []
  const parents = [...new Set(tests.map(parentOf))]
  for (const top of upFrom(parentOf(first)).toReversed()) {
    const between = parents.flatMap((parent) => upFrom(parent).filter((path) => path !== top && !isBelow(path, top)))
    const packages = await Promise.all(between.map((path) => files.has(pathIn(folder, `${path}/__init__.py`))))
    if (packages.includes(false) || !parents.every((parent) => parent === top || isBelow(top, parent))) continue
    const options = [...(top ? ['-s', top] : []), ...pattern]
    return options.length > 0 ? `-m unittest discover ${quoteWords(options)}` : '-m unittest'
  }
  return '-m pytest'
}
