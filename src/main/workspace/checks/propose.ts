import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import * as z from 'zod'
import type { CheckKind, ProposedCheck } from '../../../shared/evidence.ts'
import { readProjectFile, realPathOf } from '../../access/real-path.ts'
import { parseToml, textOf } from '../../config/text.ts'

type Proposal = [command: string, kind: CheckKind]
/** `has` says whether the project's folder holds any of these names. */
type Reader = (text: string, has: (...names: string[]) => boolean) => Proposal[]

const largestManifest = 1024 * 1024

/** For each kind, the script or target that stands for the whole of it, likeliest first. */
const taskNames: [CheckKind, string[]][] = [
  ['test', ['test', 'tests', 'test:ci', 'test:run', 'test:unit', 'check']],
  ['types', ['typecheck', 'type-check', 'check-types', 'check:types', 'types', 'tsc']],
  ['lint', ['lint']],
  ['build', ['build']],
]

function tasks(offers: (name: string) => boolean, commandOf: (name: string) => string): Proposal[] {
  return taskNames.flatMap(([kind, names]): Proposal[] => {
    const name = names.find(offers)
    return name ? [[commandOf(name), kind]] : []
  })
}

const Package = z.object({ scripts: z.record(z.string(), z.unknown()), packageManager: z.string().catch('') })
const lockFiles = { pnpm: ['pnpm-lock.yaml'], yarn: ['yarn.lock'], bun: ['bun.lock', 'bun.lockb'] }
const neverChecks =
  /no test specified|--watch(All)?(?![\w=-])|--watch(All)?=true|\b(nodemon|vitest (watch|dev))\b|\b(tsc|mocha|vitest)\b[^&|;]* -w\b/

const fromPackage: Reader = (text, has) => {
  const { scripts, packageManager } = Package.parse(JSON.parse(text))
  const locked = Object.entries(lockFiles).find(([, names]) => has(...names))?.[0]
  const manager = /^(npm|pnpm|yarn|bun)(?=@|$)/.exec(packageManager)?.[0] ?? locked ?? 'npm'
  const offers = (name: string): boolean => {
    const script = scripts[name]
    return typeof script === 'string' && script.trim() !== '' && !neverChecks.test(script)
  }
  // `bun test` is bun's own runner, and not the script.
  return tasks(offers, (name) => (name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`))
}

const pythonTools: Record<string, Proposal> = {
  pytest: ['pytest', 'test'],
  mypy: ['mypy .', 'types'],
  pyright: ['pyright', 'types'],
  ruff: ['ruff check .', 'lint'],
  flake8: ['flake8', 'lint'],
}

function python(uses: (tool: string) => boolean, has: Parameters<Reader>[1]): Proposal[] {
  const runner = has('uv.lock') ? 'uv run ' : has('poetry.lock') ? 'poetry run ' : has('pdm.lock') ? 'pdm run ' : ''
  return Object.entries(pythonTools).flatMap(([tool, [command, kind]]): Proposal[] =>
    uses(tool) ? [[runner + command, kind]] : [],
  )
}

const fromPyproject: Reader = (text, has) => {
  const project = parseToml('pyproject.toml', text, z.looseObject({ tool: z.looseObject({}).default({}) }))
  // Dependencies are listed in a handful of places, by name or as a requirement.
  const everything = JSON.stringify(project)
  return python((tool) => tool in project.tool || new RegExp(`"${tool}["[ <>=~!;]`).test(everything), has)
}

const pythonTool =
  (name: string): Reader =>
  (_, has) =>
    python((tool) => tool === name, has)
const fromSections: Reader = (text, has) => python((tool) => new RegExp(`^\\[(tool:)?${tool}\\]`, 'm').test(text), has)
const targetsOf =
  (program: string): Reader =>
  (text) =>
    tasks(
      (name) => !name.includes(':') && new RegExp(`^${name}[ \\t]*:(?!:?=)`, 'm').test(text),
      (name) => `${program} ${name}`,
    )
const always =
  (...proposals: Proposal[]): Reader =>
  () =>
    proposals
const fromGradle: Reader = (_, has) => [[`${has('gradlew') ? './gradlew' : 'gradle'} test`, 'test']]

const fromCargo: Reader = (text) => {
  const { workspace } = parseToml('Cargo.toml', text, z.object({ workspace: z.unknown().optional() }))
  const scope = workspace ? ' --workspace' : ''
  return [
    [`cargo test${scope}`, 'test'],
    [`cargo clippy${scope}`, 'lint'],
  ]
}

const fromComposer: Reader = (text) => {
  const { scripts } = Package.parse(JSON.parse(text))
  return tasks(
    (name) => name in scripts,
    (name) => `composer ${name}`,
  )
}

const readers: Record<string, Reader> = {
  'package.json': fromPackage,
  'deno.json': always(['deno test', 'test'], ['deno lint', 'lint']),
  'Cargo.toml': fromCargo,
  'go.mod': always(['go test ./...', 'test'], ['go vet ./...', 'lint']),
  'pyproject.toml': fromPyproject,
  'pytest.ini': pythonTool('pytest'),
  'conftest.py': pythonTool('pytest'),
  'mypy.ini': pythonTool('mypy'),
  'pyrightconfig.json': pythonTool('pyright'),
  'ruff.toml': pythonTool('ruff'),
  '.ruff.toml': pythonTool('ruff'),
  '.flake8': pythonTool('flake8'),
  'setup.cfg': fromSections,
  'tox.ini': fromSections,
  'build.gradle': fromGradle,
  'build.gradle.kts': fromGradle,
  'pom.xml': (_, has) => [[`${has('mvnw') ? './mvnw' : 'mvn'} test`, 'test']],
  'composer.json': fromComposer,
  '.rspec': always(['bundle exec rspec', 'test']),
  '.rubocop.yml': always(['bundle exec rubocop', 'lint']),
  'mix.exs': always(['mix test', 'test']),
  'Package.swift': always(['swift test', 'test']),
  'build.zig': always(['zig build test', 'test']),
  Makefile: targetsOf('make'),
  makefile: targetsOf('make'),
  GNUmakefile: targetsOf('make'),
  justfile: targetsOf('just'),
  Justfile: targetsOf('just'),
}

/** The checks that the manifests in the project's folder suggest. No command holds text taken from a file. */
export async function proposeChecks(root: string): Promise<ProposedCheck[]> {
  const folder = await realPathOf(root)
  const names = new Set(await readdir(folder).catch(() => []))
  const has = (...wanted: string[]): boolean => wanted.some((name) => names.has(name))

  async function read(source: string, reader: Reader): Promise<ProposedCheck[]> {
    const text = textOf(await readProjectFile(folder, join(folder, source), largestManifest))
    return reader(text, has).map(([command, kind]) => ({ command, kind, source }))
  }

  const present = Object.entries(readers).filter(([source]) => has(source))
  // A proposal is only an offer, so a manifest that cannot be read makes none.
  const all = (await Promise.all(present.map(([source, reader]) => read(source, reader).catch(() => [])))).flat()
  return all.filter(({ command }, index) => all.findIndex((other) => other.command === command) === index)
}
