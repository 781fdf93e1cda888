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
  /** Inferred from a tool's settings and not from a script: left out if the program is missing. */
  ifInstalled?: true
  /** The name of the script or recipe that it runs. */
  task?: string
}

type Manifest = Place & { file: string; text: string }
type Offers = Omit<Offer, 'file'>[]
type Reader = (manifest: Manifest) => Offers | Promise<Offers>

/** For each kind, the script or target that stands for the whole of it, likeliest first. */
const taskNames: [CheckKind, string][] = [
  ['test', 'test tests test:ci test:run test:once test-ci test:all test:unit test-unit'],
  ['types', 'typecheck type-check check-types check:types test:types types tsc mypy'],
  ['lint', 'lint lint:check lint:ci check:lint lint-check'],
  ['test', 'check'],
  ['build', 'build'],
]

function offered({ folder, file, text }: Manifest, runner: string): Offers {
  const tasks = tasksOf(pathIn(folder, file), text)
  const exists = (name: string): boolean => tasks.get(name)?.lines.join().includes('no test specified') === false
  const all = taskNames.flatMap(([kind, names]) => names.split(' ').map((task) => ({ kind, task })))
  // `bun test` is bun's own runner, and not the script.
  const commandOf = (task: string) => `${runner} ${task}`.replace(/^(p?npm|yarn) run test$/, '$1 test')
  return all.filter(({ task }) => exists(task)).map((offer) => ({ ...offer, command: commandOf(offer.task) }))
}

const tests = (command: string): Offers => [{ command, kind: 'test' }]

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

async function packageManagerOf({ files, folder }: Place): Promise<string> {
  for (const outer of upFrom(folder)) {
    const [names, text] = await Promise.all([files.list(outer), files.textsIn(outer, /^package\.json$/)])
    const locked = Object.entries(lockFiles).find(([, locks]) => locks.some((lock) => names.has(lock)))?.[0]
    const manager = /"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)[@"]/.exec(text)?.[1] ?? locked
    if (manager) return manager
  }
  return 'npm'
}

/** Otherwise one old failure would keep every later test binary from running. */
const CARGO_TEST = 'cargo test --no-fail-fast'

const Cargo = z.object({ workspace: z.object({ exclude: z.array(z.string()).catch([]) }).optional() })

const fromCargo: Reader = async (place) => {
  const { file, text } = place
  if (parseToml(pathIn(place.folder, file), text, Cargo).workspace) return tests(`${CARGO_TEST} --workspace`)
  const outer = (await around(place, /^Cargo\.toml$/)).find((each) => /^\[workspace[.\]]/m.test(each.text))
  const excluded = outer && parseToml(file, outer.text, Cargo).workspace?.exclude
  // Cargo refuses a crate below a workspace that is neither a member nor excluded.
  return !outer || excluded?.some((path) => upFrom(outer.way).includes(pathIn('', path))) ? tests(CARGO_TEST) : []
}

const fromGo: Reader = ({ folder, names }) => {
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

const fromGradle: Reader = async (place) => {
  const settings = place.file.startsWith('build') ? await around(place, /^settings\.gradle(\.kts)?$/) : []
  const included = settings.some(({ text }) => text)
  // A test task that is up to date runs nothing and reports nothing.
  return included ? [] : tests(`${place.names.has('gradlew') ? './gradlew' : 'gradle'} cleanTest test`)
}

/** Of each row's files, the first that a folder has is read. */
export const manifests: [files: string[], Reader][] = [
  [taskFiles.npm, async (manifest) => offered(manifest, `${await packageManagerOf(manifest)} run`)],
  [taskFiles.deno, (manifest) => [...offered(manifest, 'deno task'), ...tests('deno test')]],
  [['Cargo.toml'], fromCargo],
  [['go.mod'], fromGo],
  [['pom.xml'], fromMaven],
  [['settings.gradle', 'settings.gradle.kts', 'build.gradle', 'build.gradle.kts'], fromGradle],
  [taskFiles.composer, (manifest) => offered(manifest, 'composer')],
  [['.rspec'], () => tests('bundle exec rspec')],
  [['.rubocop.yml'], () => [{ command: 'bundle exec rubocop', kind: 'lint', ifInstalled: true }]],
  [['mix.exs'], () => tests('mix test')],
  [['Package.swift'], () => tests('swift test')],
  [['build.zig'], () => tests('zig build test')],
  [taskFiles.make, (manifest) => offered(manifest, 'make')],
  [taskFiles.just, (manifest) => offered(manifest, 'just')],
  [taskFiles.mise, (manifest) => offered(manifest, 'mise run')],
]
