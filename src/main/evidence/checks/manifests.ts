import { posix } from 'node:path'
import * as z from 'zod'
import type { CheckKind } from '../../../shared/evidence.ts'
import { parseToml } from '../../system/text.ts'
import { pathIn, upFrom, type Listing, type ProjectFiles } from './project-files.ts'
import { taskFiles, tasksOf } from './tasks.ts'

/** A folder that may be a package, among all those that were searched. */
export interface Place {
  files: ProjectFiles
  folder: string
  names: Listing
  folders: string[]
}

/** A command that may serve as a check. Of one file's offers of one kind, only the best is taken. */
export interface Offer {
  command: string
  kind: CheckKind
  /** Relative to the folder. */
  file: string
  ifInstalled?: true
  /** The name of the script or recipe that it runs. */
  task?: string
}

type Reader = (place: Place, file: string, text: string) => Promise<Omit<Offer, 'file'>[]>

/** For each kind, the script or target that stands for the whole of it, likeliest first. */
const taskNames: [CheckKind, string][] = [
  ['test', 'test tests test:ci test:run test:once test-ci test:all test:unit test-unit'],
  ['types', 'typecheck type-check check-types check:types test:types types tsc mypy'],
  ['lint', 'lint lint:check lint:ci check:lint lint-check'],
  ['test', 'check'],
  ['build', 'build'],
]

function offered({ folder }: Place, file: string, text: string, commandOf: (name: string) => string) {
  const tasks = tasksOf(pathIn(folder, file), text)
  const exists = (name: string): boolean => tasks.get(name)?.lines.join().includes('no test specified') === false
  return taskNames.flatMap(([kind, names]) =>
    names.split(' ').flatMap((task) => (exists(task) ? [{ command: commandOf(task), kind, task }] : [])),
  )
}

const tasksFor =
  (program: string): Reader =>
  async (place, file, text) =>
    offered(place, file, text, (name) => `${program} ${name}`)
const tests = (command: string) => [{ command, kind: 'test' as const }]
const always =
  (command: string): Reader =>
  async () =>
    tests(command)

/** The text of the files with this name in the folders around, nearest first, each with the way from there to here. */
function around({ files, folder }: Place, name: RegExp): Promise<{ way: string; text: string }[]> {
  const read = async (outer: string) => ({
    way: posix.relative(`/${outer}`, `/${folder}`),
    text: await files.textsIn(outer, name),
  })
  return Promise.all(upFrom(folder).slice(1).map(read))
}

const lockFiles = {
  pnpm: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['package-lock.json'],
}

const fromPackage: Reader = async (place, file, text) => {
  let manager: string | undefined
  for (const folder of upFrom(place.folder)) {
    const names = await place.files.list(folder)
    manager ??=
      /"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)[@"]/.exec(
        await place.files.textsIn(folder, /^package\.json$/),
      )?.[1] ?? Object.entries(lockFiles).find(([, locks]) => locks.some((lock) => names.has(lock)))?.[0]
  }
  // `bun test` is bun's own runner, and not the script.
  return offered(
    place,
    file,
    text,
    (name) => `${manager ?? 'npm'} ${name === 'test' && manager !== 'bun' ? '' : 'run '}${name}`,
  )
}

/** Otherwise one old failure would keep every later test binary from running. */
const CARGO_TEST = 'cargo test --no-fail-fast'

const Cargo = z.object({ workspace: z.object({ exclude: z.array(z.string()).catch([]) }).optional() })

const fromCargo: Reader = async (place, file, text) => {
  if (parseToml(pathIn(place.folder, file), text, Cargo).workspace) return tests(`${CARGO_TEST} --workspace`)
  const outer = (await around(place, /^Cargo\.toml$/)).find((each) => /^\[workspace[.\]]/m.test(each.text))
  const excluded = outer && parseToml(file, outer.text, Cargo).workspace?.exclude
  // Cargo refuses a crate below a workspace that is neither a member nor excluded.
  return !outer || excluded?.some((path) => upFrom(outer.way).includes(pathIn('', path))) ? tests(CARGO_TEST) : []
}

const fromGo: Reader = async ({ folder, names }) => {
  // A module that only pins tools has no package, and `go test` fails there.
  const hasTests = [...names].some(([name, isFolder]) => isFolder || name.endsWith('_test.go'))
  return folder === '' || hasTests ? tests('go test ./...') : []
}

const fromMaven: Reader = async (place) => {
  const isModule = (await around(place, /^pom\.xml$/)).some(({ way, text }) =>
    text.replaceAll(/<!--.*?(-->|$)|\s/gs, '').includes(`<module>${way}</module>`),
  )
  return isModule ? [] : tests(`${place.names.has('mvnw') ? './mvnw' : 'mvn'} test`)
}

const fromGradle: Reader = async (place, file) => {
  const included =
    file.startsWith('build') && (await around(place, /^settings\.gradle(\.kts)?$/)).some(({ text }) => text)
  // A test task that is up to date runs nothing and reports nothing.
  return included ? [] : tests(`${place.names.has('gradlew') ? './gradlew' : 'gradle'} cleanTest test`)
}

const fromDeno: Reader = async (place, file, text) => [
  ...(await tasksFor('deno task')(place, file, text)),
  ...tests('deno test'),
]

/** Of each row's files, the first that a folder has is read. */
export const manifests: [files: string[], Reader][] = [
  [taskFiles.npm, fromPackage],
  [taskFiles.deno, fromDeno],
  [['Cargo.toml'], fromCargo],
  [['go.mod'], fromGo],
  [['pom.xml'], fromMaven],
  [['settings.gradle', 'settings.gradle.kts', 'build.gradle', 'build.gradle.kts'], fromGradle],
  [taskFiles.composer, tasksFor('composer')],
  [['.rspec'], always('bundle exec rspec')],
  [['.rubocop.yml'], async () => [{ command: 'bundle exec rubocop', kind: 'lint', ifInstalled: true }]],
  [['mix.exs'], always('mix test')],
  [['Package.swift'], always('swift test')],
  [['build.zig'], always('zig build test')],
  [taskFiles.make, tasksFor('make')],
  [taskFiles.just, tasksFor('just')],
  [taskFiles.mise, tasksFor('mise run')],
]
