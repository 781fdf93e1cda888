import { CheckKind } from '../../../shared/evidence.ts'
import { programName, wordSet } from '../../shell/words.ts'

/** Each row is a program, then its subcommands, then the options that it needs. `a|b` is either. */
const tools: Record<CheckKind, string> = {
  test: `vitest run|watch|dev, vitest, jest, mocha, ava, tap, uvu, jasmine, playwright test, cypress run,
    node|tsx --test, bun test, deno test, ng|react-scripts test, pytest|py.test, unittest discover, unittest, nose2, tox,
    nox, manage.py|django-admin test, hatch test, cargo test|t, cargo nextest run, go test, gotestsum, ctest,
    meson|bazel|bazelisk test, dotnet test, rspec, rails test, phpunit, pest, artisan test, mix test, swift test,
    dart|flutter test, zig test, zig build test, stack|cabal test, bats, dune test|runtest, lein test, prove, busted`,
  types: `tsc|tsgo|vue-tsc, svelte-check, astro check, flow check, deno check, mypy, pyright|basedpyright,
    ty|pyrefly check, cargo check|c, phpstan, psalm, srb tc, mix dialyzer`,
  lint: `eslint, oxlint, stylelint, xo, standard, biome check|lint|ci, prettier --check|-c, oxfmt --check, node --check,
    deno|ng|next lint, deno fmt --check, ruff check, ruff format --check, black --check, isort --check|--check-only,
    flake8, pylint, cargo clippy, cargo fmt --check, go vet, golangci-lint run, staticcheck, rubocop, standardrb, phpcs,
    shellcheck, swiftlint, ktlint, mix credo, mix format --check-formatted, dart|flutter analyze,
    dotnet format --verify-no-changes, clang-tidy, terraform validate`,
  build: `cargo build|b, go build, vite|next|nuxt|astro|ng|electron-vite build, webpack, dotnet|swift|zig build,
    bazel|bazelisk|stack|cabal|dune build, cmake --build, meson|mix compile, uv|poetry|hatch build`,
}
const rows = CheckKind.options.flatMap((kind) =>
  tools[kind].split(/,\s+/).map((row) => ({ kind, pattern: row.split(' ').map((word) => word.split('|')) })),
)

/** The names of scripts, targets and tasks. */
const taskNames: [CheckKind, RegExp][] = [
  ['types', /^(type-?check|(check|test)[:_-]types?|types|tsc|mypy|pyright)([:_-]|$)/],
  ['lint', /^(lint|eslint|clippy|vet|(format|fmt|prettier)[:_-]check|check[:_-](format|fmt|lint))([:_-]|$)/],
  ['test', /^(tests?|spec|e2e|check|verify|(unit|integration)[:_-]?tests?)([:_-]|$)|^test[A-Z]/],
  ['build', /^(build|compile|assemble|package|all)([:_-]|$)/],
]
const otherTask = /(^|[:_-])(watch|dev|ui|list|clean|help|fix|write|update)($|[:_-])/

export const packageManagers = wordSet('npm pnpm yarn bun')
/** These take any number of tasks. */
const taskRunners = wordSet('make gmake ninja just task mise rake gradle gradlew mvn mvnw sbt turbo composer deno')
export const toolPrograms: ReadonlySet<string> = new Set(rows.flatMap(({ pattern }) => pattern[0] ?? []))
const checkPrograms: ReadonlySet<string> = new Set([...toolPrograms, ...packageManagers, ...taskRunners])

/** Options whose value is the next word, and so is no operand. */
const valued = wordSet(`-C -f --file --directory --prefix --cwd --dir --filter -F --workspace -pl --manifest-path -p
  --package --project --config --import --require -r --loader --reporter --test-reporter --timeout -timeout -count -tags
  --features --target --jobs --tb -m -n -o -W --cov --cov-report --rootdir --ignore --ext --max-warnings --maxWorkers
  --test-threads --format --color --environment --pool -k -t -run`)

const onlyInforms =
  /^(--?(help|version|list[\w-]*)|-h|--(collect-?only|co|fixtures|markers|dry-?run|no-run|init|show-?[cC]onfig|print-config|clear-?[cC]ache|clean))(=|$)/
export const byProgram = (table: Record<string, string>): ReadonlyMap<string, ReadonlySet<string>> =>
  new Map(Object.entries(table).flatMap(([names, words]) => names.split(' ').map((name) => [name, wordSet(words)])))
/** What else makes a program check nothing. */
const idleWords = byProgram({
  'tsc tsgo vue-tsc eslint jest rspec rubocop npm pnpm yarn bun': '-v',
  vitest: 'list init bench -v',
  'mocha ava webpack pytest mypy oxlint cargo shellcheck': '-V serve init',
  'make gmake ninja just task': '-n -q -t -v',
  'mvn mvnw': '-DskipTests -DskipTests=true -Dmaven.test.skip -Dmaven.test.skip=true',
  'tox nox': '-l -a list --notest',
})

export interface Usual {
  kind: CheckKind
  /** The same for every way to call it, such as `go test` or `vitest`. */
  tool: string
  /** The files, packages or names that it is given. */
  operands: string[]
}

export function kindOfTask(name: string): CheckKind | null {
  return otherTask.test(name) ? null : (taskNames.find(([, pattern]) => pattern.test(name))?.[0] ?? null)
}

/** Tests come first, since a command that runs them among other things is judged by them. */
export const mainKind = (kinds: (CheckKind | null | undefined)[]): CheckKind | undefined =>
  CheckKind.options.find((kind) => kinds.includes(kind))

export const nameOf = (path?: string): string => programName(path).replace(/\.(exe|cmd|bat)$|(?<=.)@.*/, '')

/** Null unless these words are a usual check. */
export function usualCheck([path, ...rest]: string[]): Usual | null {
  const name = nameOf(path)
  if (!checkPrograms.has(name)) return null
  if (rest.some((word) => onlyInforms.test(word) || idleWords.get(name)?.has(word))) return null
  const takesValue = (word = ''): boolean =>
    name === 'pnpm' && word === '-r' ? false : valued.has(word) || (name === 'npm' && word === '-w')
  const operands = rest.filter((word, index) => !/^[-+]|^\d+$/.test(word) && !takesValue(rest[index - 1]))
  // After a script's name, an option is the script's and not node's.
  const options = name === 'node' && operands[0] ? rest.slice(0, rest.indexOf(operands[0])) : rest
  const row = rows.find(
    ({ pattern: [programs, ...more] }) =>
      programs?.includes(name) &&
      more.every((choices, index) =>
        choices.some((choice) => (choice.startsWith('-') ? options.includes(choice) : operands[index] === choice)),
      ),
  )
  if (row) {
    const words = row.pattern.map(([first = '']) => first)
    const tool = words.filter((word) => word !== 'run' && word !== 'discover').join(' ')
    return { kind: row.kind, tool, operands: operands.slice(words.filter((word) => !word.startsWith('-')).length - 1) }
  }
  if (packageManagers.has(name)) {
    const [first = '', ...more] = operands[0] === 'workspace' ? operands.slice(2) : operands
    const runs = first === 'run' || first === 'run-script'
    const script = runs ? (more.shift() ?? '') : first.replace(/^t$/, 'test')
    const kind = runs || name !== 'npm' || script === 'test' ? kindOfTask(script) : null
    return kind && { kind, tool: `${name} ${script}`, operands: more }
  }
  if (!taskRunners.has(name)) return null
  const tasks = operands.filter((word) => !word.includes('=')).map((task) => task.replace(/^:(.*:)?/, ''))
  const kind = tasks.length === 0 && /make$|^ninja$/.test(name) ? 'build' : mainKind(tasks.map(kindOfTask))
  return kind ? { kind, tool: [name.replace(/w$/, ''), ...tasks].join(' '), operands: [] } : null
}
