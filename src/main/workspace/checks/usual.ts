import type { CheckKind } from '../../../shared/evidence.ts'
import { programName, wordSet } from '../../access/shell/words.ts'

/** Each row is a program, then its subcommands, then the options that it needs. `a|b` is either. */
const commands: Record<CheckKind, string> = {
  test: `vitest, jest, mocha, ava, tap, uvu, jasmine, playwright test, cypress run, node|tsx --test, bun|deno test,
    ng|react-scripts test, pytest|py.test, unittest, nose2, tox, nox, manage.py|django-admin|hatch test, cargo test|t,
    cargo nextest run, go test, gotestsum, ctest, meson|bazel|bazelisk test, dotnet test, rspec, rails test, phpunit,
    pest, artisan test, mix test, swift test, dart|flutter test, zig test, zig build test, stack|cabal test, bats,
    dune test|runtest, lein test, prove, busted`,
  types: `tsc|tsgo|vue-tsc, svelte-check, astro check, flow check, deno check, mypy, pyright|basedpyright,
    ty|pyrefly check, cargo check|c, phpstan, psalm, srb tc, mix dialyzer`,
  lint: `eslint, oxlint, stylelint, xo, biome check|lint|ci, prettier|oxfmt --check|-c, deno|ng|next lint,
    deno fmt --check, ruff check, ruff format --check, black|isort --check|--check-only, flake8, pylint, pre-commit run,
    cargo clippy, cargo fmt --check, go vet, golangci-lint run, staticcheck, rubocop, standardrb, phpcs, shellcheck,
    swiftlint, ktlint, mix credo, mix format --check-formatted, dart|flutter analyze, dotnet format --verify-no-changes,
    clang-tidy, terraform validate`,
  build: `cargo build|b, go build, vite|next|nuxt|astro|ng|electron-vite build, webpack, dotnet|swift|zig build,
    bazel|bazelisk|stack|cabal|dune build, cmake --build, meson|mix compile, uv|poetry|hatch build`,
}

const rows = (['test', 'types', 'lint', 'build'] as const).flatMap((kind) =>
  commands[kind].split(/,\s+/).map((row) => ({ kind, pattern: row.split(' ').map((word) => word.split('|')) })),
)

/** The names of scripts, targets and tasks. */
const taskNames: [CheckKind, RegExp][] = [
  ['types', /^(type-?check|check[:_-]types?|types|tsc|mypy|pyright)([:_-]|$)/],
  ['lint', /^(lint|eslint|clippy|vet|(format|fmt|prettier)[:_-]check|check[:_-](format|fmt|lint))([:_-]|$)/],
  ['test', /^(tests?|spec|e2e|check|verify|(unit|integration)[:_-]?tests?)([:_-]|$)|^test[A-Z]/],
  ['build', /^(build|compile|assemble|package|all)([:_-]|$)/],
]
const packageManagers = wordSet('npm pnpm yarn bun')
/** These take any number of tasks. */
const taskRunners = wordSet('make gmake ninja just task rake gradle gradlew mvn mvnw sbt turbo composer')
const valued = wordSet('-C -f --file --directory --prefix --cwd --dir --filter -F --workspace -pl --manifest-path')

const preloads = wordSet('--import --require -r --loader')

const idleOption =
  /^(--?(help|version|list\w*)|-h|--(list-\S+|collect-?only|co|fixtures|markers|setup-(plan|only)|dry-?run|just-print|no-run|init|show-?[cC]onfig|print-config|env-info|rules|clear-?[cC]ache|clean|if-present|exit-zero|watch\w*|ui|looponfail|continuous|show-only))(=(?!false$).*)?$/
const idleTask = /(^|[:_-])(watch|dev|ui|list|clean|help)($|[:_-])/
/** What else makes a program prove nothing. */
const idleWords = new Map(
  Object.entries({
    'tsc tsgo vue-tsc': '-w -v',
    vitest: 'watch dev list init -w -v',
    'mocha ava webpack': '-w -V watch serve init',
    'eslint jest rspec rubocop': '-v',
    'pytest mypy oxlint cargo shellcheck': '-V',
    'make gmake ninja just task': '-n -q -t -i -v --ignore-errors --touch --question',
    'gradle gradlew': '-m -t',
    'mvn mvnw': '-DskipTests -DskipTests=true -Dmaven.test.skip -Dmaven.test.skip=true -fn --fail-never',
    'tox nox': '-l -a list --notest',
    go: '-n',
    ctest: '-N',
    'npm pnpm yarn bun': '-v',
  }).flatMap(([names, words]) => names.split(' ').map((name) => [name, wordSet(words)] as const)),
)

export const checkPrograms: ReadonlySet<string> = new Set([
  ...rows.flatMap(({ pattern }) => pattern[0] ?? []),
  ...packageManagers,
  ...taskRunners,
])

export function kindOfTask(name: string): CheckKind | null {
  return idleTask.test(name) ? null : (taskNames.find(([, pattern]) => pattern.test(name))?.[0] ?? null)
}

/** Null unless these words are a usual check, in a form that runs it once. */
export function usualKind([path, ...rest]: string[]): CheckKind | null {
  const name = programName(path).replace(/\.(exe|cmd|bat)$/, '')
  if (!checkPrograms.has(name)) return null
  const own = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest
  if (rest.some((word) => idleOption.test(word)) || own.some((word) => idleWords.get(name)?.has(word))) return null
  const operands = rest.filter((word, index) => !/^[-+]/.test(word) && !valued.has(rest[index - 1] ?? ''))
  // After a script's name, an option is the script's and not node's.
  const script =
    name === 'node'
      ? rest.findIndex((word, at) => !preloads.has(rest[at - 1] ?? '') && /^[^-].*\.[cm]?[jt]s$/.test(word))
      : -1
  const options = script < 0 ? rest : rest.slice(0, script)
  const row = rows.find(
    ({ pattern: [programs, ...more] }) =>
      programs?.includes(name) &&
      more.every((choices, index) =>
        choices.some((choice) => (choice.startsWith('-') ? options.includes(choice) : operands[index] === choice)),
      ),
  )
  if (row) return row.kind
  if (packageManagers.has(name)) return kindOfScript(name, operands)
  if (!taskRunners.has(name)) return null
  const tasks = operands.filter((word) => !/=|^\d+$/.test(word)).map((task) => task.replace(/^:(.*:)?/, ''))
  if (tasks.length === 0) return /make$|^ninja$/.test(name) ? 'build' : null
  return tasks.map(kindOfTask).findLast((kind) => kind !== null) ?? null
}

function kindOfScript(manager: string, operands: string[]): CheckKind | null {
  const [first = '', ...rest] = operands[0] === 'workspace' ? operands.slice(2) : operands
  if (first === 'run' || first === 'run-script') return kindOfTask(rest[0] ?? '')
  if (first === 't') return 'test'
  if (manager === 'npm') return first === 'test' ? 'test' : null
  return kindOfTask(first) ?? usualKind([first, ...rest])
}
