import { posix } from 'node:path'
import { anyOf } from '../../changes/snapshots/generated.ts'
import { textOf } from '../../system/text.ts'
import { mixedFiles } from './mixed-files.ts'

/** Expectations that a runner can write by itself. */
export const isSnapshotFile = anyOf(
  /\/(__(\w+_)?snapshots__|__screenshots__|tap-snapshots|[^/]+\.[jt]sx?-snapshots)\//,
  /\.(snap(\.new|\.md)?|snapshot|ambr|golden|(approved|verified)\.(txt|json|xml|html|png))$/,
)

const isSettingsFile = anyOf(
  /\/(vitest|jest|playwright|cypress|karma|ava|eslint|oxlint|stylelint)[\w.-]*[.-](config|conf|workspace|projects|setup)\.[^/]+$/,
  /\/(setup[_.-]?[tT]ests?|setup[_.-]?([jJ]est|[vV]itest)|tests?[_.-]?[sS]etup)\.\w+$/,
  /\/\.(eslint|oxlint|stylelint|mocha|nyc|c8|tap|pylint|coverage|shellcheck)(rc[^/]*|ignore)$/,
  /\/(mocha\.opts|turbo\.json|nx\.json|biome\.jsonc?|node\.config\.json|\.env\.test[^/]*)$/,
  /\/(\.?(pytest|mypy|ruff)\.(ini|toml)|tox\.toml|(conftest|noxfile|sitecustomize)\.py|pyrightconfig\.json|\.flake8)$/,
  // `python -m pytest` would run such a file instead.
  /^\/(pytest|unittest)\.py$/,
  /\/(\.?clippy\.toml|\.cargo\/config(\.toml)?|nextest\.toml|\.golangci\.\w+|\.mvn\/(maven|jvm)\.config|junit-platform\.properties)$/,
  /\/(\.rspec|\.rubocop\.yml|(phpunit\.xml|phpstan\.neon)(\.dist)?)$/,
)

const isNamedAsTest = anyOf(
  /\/([Tt]ests?|__(tests?|mocks|fixtures)__|e2e|cypress|test[_-]?(data|utils?|helpers?|support)|fixtures|mocks|[^/]+\.Tests?)\//,
  /\/src\/\w+Test\//,
  // Elsewhere, `spec` is as likely to hold a specification.
  /^\/spec\/.*\.([cm]?[jt]sx?|coffee|lua|cr)$|\/spec\/(.*\.rb$|support\/)/,
  /(\.(tests?|spec|cy|e2e|e2e-spec|mock|fixture|test-d)|[_-]test)\.([cm]?[jt]sx?|coffee)$/,
  /_(tests?|spec|unittest)\.(go|py|rb|rs|exs|dart|lua|cr|c|cc|cpp|sh|php|zig)$/,
  /\/(test_[^/]+\.(py|rb|c|cc|cpp|sh|lua)|tests\.(py|rs)|test[_-]?(utils?|helpers?)\.\w+)$/,
  // In a source folder, these are as likely to be about tests as to be tests.
  /\/(?<!\/(src|lib|app)\/(.*\/)?)tests?([_-][^/]+)?\.([cm]?[jt]s|py|sh)$/,
  /[a-z\d](Tests?|Spec|IT)\.(java|kt|scala|groovy|cs|fs|swift|php)$/,
  /\.(bats|feature)$/,
)
/** Maven and Gradle keep tests apart, so nothing in here is one. */
const isJvmSource = anyOf(/(?<!\/tests?\/.*)\/src\/main\/(java|kotlin|scala|groovy|resources)\//)

/** By name: tests, and their fixtures, mocks, helpers and snapshots. */
export const isTestFile = (path: string): boolean =>
  !isSettingsFile(path) && (isSnapshotFile(path) || (isNamedAsTest(path) && !isJvmSource(path)))

export type Split =
  | { role: 'code' }
  | { role: 'test' }
  | { role: 'settings' }
  | { role: 'both'; oldCodeNewSettings: Buffer; newCodeOldSettings: Buffer }

/** Which side of the comparisons a changed file is on. Null stands for a file that does not exist. */
export function splitChange(path: string, old: Buffer | null, present: Buffer | null): Split {
  if (isSettingsFile(path)) return { role: 'settings' }
  if (isTestFile(path)) return { role: 'test' }
  const split = mixedFiles.find(([name]) => name.test(posix.basename(path)))?.[1]
  if (!split) return { role: 'code' }
  try {
    const { sameSettings, sameCode, swapped } = split(path, [old ? textOf(old) : '', present ? textOf(present) : ''])
    if (sameSettings) return { role: 'code' }
    if (sameCode || !swapped) return { role: 'settings' }
    // Settings alone make no valid file, so where there is no code to put them in, the whole file comes with them.
    const oldCodeNewSettings = old || !present ? Buffer.from(swapped[0]) : present
    const newCodeOldSettings = present || !old ? Buffer.from(swapped[1]) : old
    return { role: 'both', oldCodeNewSettings, newCodeOldSettings }
  } catch {
    // What cannot be read could hide anything.
    return { role: 'settings' }
  }
}
