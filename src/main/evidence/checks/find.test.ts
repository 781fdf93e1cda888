import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { scratch } from '../../../../test/scratch.ts'
import { findChecks } from './find.ts'

const pkg = (scripts, more?) => JSON.stringify({ scripts, ...more })
const lines = ({ checks }) =>
  checks.map(({ folder, command, ifInstalled }) => `${folder && `${folder}: `}${command}${ifInstalled ? '?' : ''}`)

/** A folder with no git, which is quicker to make than a scratch project. */
function find(files, replaced = {}) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'warrant-checks-'))
  onTestFinished(() => fs.rmSync(root, { recursive: true }))
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true })
    fs.writeFileSync(path.join(root, name), content)
  }
  return findChecks(root, new Map(Object.entries(replaced)))
}

const pytestFile = 'def test_a():\n    pass\n'
const unittestFile = 'import unittest\n'
const workspace = (script, more?) => ({
  'package.json': pkg({ test: script }, { workspaces: ['packages/*', 'examples/*'] }),
  'packages/a/package.json': pkg({ test: 'vitest run' }, { name: '@x/a' }),
  'packages/templates/package.json': pkg({ test: 'mocha', build: 'tsc' }, { name: '@x/templates' }),
  'examples/b/package.json': pkg({ test: 'jest' }),
  ...more,
})
const [inA, inTemplates] = ['packages/a: npm test', 'packages/templates: npm test']

// prettier-ignore
const cases = {
  'the tests, types and linter are taken, and no build': [{ 'package.json': pkg({ build: 'vite build', lint: 'eslint .', typecheck: 'tsc', test: 'jest' }) }, ['npm test', 'npm run typecheck', 'npm run lint']],
  'a build stands in for the placeholder test': [{ 'package.json': pkg({ test: 'echo "Error: no test specified" && exit 1', build: 'tsc' }), 'yarn.lock': '' }, ['yarn run build']],
  'bun runs the script and not its own runner': [{ 'package.json': pkg({ test: 'jest' }, { packageManager: 'bun@1.2.0' }) }, ['bun run test']],
  'a test script that watches gives way to a sibling': [{ 'package.json': pkg({ test: 'jest --watch', 'test:ci': 'jest --watchAll=false' }) }, ['npm run test:ci']],
  'a test script that watches is better than none': [{ 'package.json': pkg({ test: 'vitest watch' }) }, ['npm test']],
  'a linter that fixes is left out': [{ 'package.json': pkg({ lint: 'npm run es -- --fix', es: 'eslint .', 'lint:ci': 'eslint .' }) }, ['npm run lint:ci']],
  'a linter that the tests run is not run again': [{ 'package.json': pkg({ test: 'pnpm lint && vitest run', lint: 'eslint . && prettier -c src' }), 'pnpm-lock.yaml': '' }, ['pnpm test']],
  'a script that generates types is no check': [{ 'package.json': pkg({ test: 'jest', types: 'wrangler types' }) }, ['npm test']],
  'a prerequisite that formats rules a target out': [{ Makefile: 'FMT = gofmt -w\nlint: fmt\n\tgo vet\nfmt:\n\t$(FMT) .\ntest:\n\t./run\n' }, ['make test']],
  'a target that repeats go test is left out': [{ 'go.mod': '', Makefile: 'GO ?= go\ntest:\n\t@$(GO) test -v ./...\n' }, ['go test ./...']],
  'a target that prepares the tests is preferred': [{ 'go.mod': '', Makefile: 'test: gen\n\tgo test ./...\ngen:\n\tgo generate ./...\n' }, ['make test']],
  'a target that runs only some of the tests is left out': [{ 'go.mod': '', Makefile: 'test:\n\tA=1 go test\n' }, ['go test ./...']],
  'a target from an included file is followed': [{ 'go.mod': '', Makefile: 'include a.mk\ntest: unit\n', 'a.mk': 'unit:\n\tgo test ./...\n' }, ['go test ./...']],
  'a target that calls a Python tool runs in the environment, in place of the inferred check': [{ 'mypy.ini': '', '.venv/bin/python': '', Makefile: 'typecheck:\n\tmypy app\n' }, ['source .venv/bin/activate && make typecheck']],
  'a target that calls the script is left out': [{ 'package.json': pkg({ test: 'TZ=UTC node run.js' }), Makefile: 'test:\n\tnpm ci\n\tnpm test\n', justfile: 'test *args:\n  npm test\n' }, ['npm test']],
  'two languages in one folder both count': [{ 'package.json': pkg({ test: 'jest' }), 'Cargo.toml': '' }, ['npm test', 'cargo test --no-fail-fast']],
  'just and mise offer their tasks': [{ justfile: 'test name:\n  ./t\nlint:\n  ruff check\n', 'mise.toml': '[tasks.test]\nrun = "./t"' }, ['mise run test', 'just lint']],
  'Python uses its virtual environment and its own source': [{ 'pyproject.toml': '[tool.pytest.ini_options]\n[tool.ruff]\n[tool.mypy]', 'uv.lock': '', '.venv/bin/python': '', 'src/a/__init__.py': '' }, ['PYTHONPATH=src .venv/bin/python -m pytest', '.venv/bin/mypy src?', 'ruff check --no-fix .?']],
  'Poetry finds its environment': [{ 'pyproject.toml': '', 'poetry.lock': '', 'tests/test_a.py': pytestFile }, ['poetry run python -m pytest']],
  'unittest starts in a tests folder that is no package': [{ 'setup.py': '', 'tests/test_a.py': unittestFile }, ['python3 -m unittest discover -s tests']],
  'unittest needs no manifest': [{ 'tests/__init__.py': '', 'tests/test_a.py': unittestFile }, ['python3 -m unittest']],
  'tests that unittest would miss go to pytest': [{ 'requirements.txt': '', 'tests/a/test_a.py': unittestFile, 'tests/b/test_b.py': unittestFile }, ['python3 -m pytest']],
  'Django runs its own tests': [{ 'manage.py': '', 'shop/tests.py': '' }, ['python3 manage.py test']],
  'plain folders are packages': [{ 'backend/requirements.txt': 'pytest', 'backend/tests/test_a.py': '', 'frontend/package.json': pkg({ build: 'vite build' }), 'docs/package.json': pkg({ build: 'vite build' }) }, ['backend: python3 -m pytest', 'frontend: npm run build']],
  'pytest at the top covers the packages that it collects': [{ 'pytest.ini': '[pytest]\ntestpaths = a', 'a/setup.py': '', 'a/test_a.py': pytestFile, 'b/setup.py': '', 'b/test_b.py': pytestFile }, ['python3 -m pytest', 'b: python3 -m pytest']],
  'a script that delegates to all members covers them': [workspace('npm test --workspaces --if-present'), ['npm test']],
  'turbo covers the members': [workspace('turbo run test'), ['npm test']],
  'a filter covers only its members': [workspace('pnpm --filter @x/a test'), ['npm test', inTemplates]],
  'a script that changes folder covers that package': [workspace('cd packages/templates && npm t'), ['npm test', inA]],
  'a runner at the top covers the members that use it': [workspace('vitest', { 'vitest.config.ts': "export default { test: { projects: ['packages/*'] } }" }), ['npm test', inTemplates]],
  'a narrowed runner at the top covers no member': [workspace('vitest', { 'vitest.config.ts': "export default { test: { include: ['src/**'] } }" }), ['npm test', inA, inTemplates]],
  'members are found at any depth': [{ 'pnpm-workspace.yaml': 'packages:\n  - a/b/c/d/e/*', 'a/b/c/d/e/f/package.json': pkg({ test: 'jest' }) }, ['a/b/c/d/e/f: pnpm test']],
  'each Go module with packages is tested': [{ 'go.work': 'go 1.22\nuse (\n\t./a/b/c/d/e // deep\n)', 'a/b/c/d/e/go.mod': '', 'a/b/c/d/e/a_test.go': '', 'tools/go.mod': '' }, ['a/b/c/d/e: go test ./...']],
  'a Cargo workspace covers all but what it excludes': [{ 'Cargo.toml': '[workspace]\nexclude = ["b"]', 'a/Cargo.toml': '', 'b/Cargo.toml': '' }, ['cargo test --no-fail-fast --workspace', 'b: cargo test --no-fail-fast']],
  'Maven and Gradle cover their modules': [{ 'm/pom.xml': '<module>a</module>', 'm/a/pom.xml': '', 'g/settings.gradle': 'include "a"', 'g/gradlew': '', 'g/a/build.gradle': '' }, ['g: ./gradlew cleanTest test', 'm: mvn test']],
  'what is ignored, vendored or a fixture is left out': [{ '.gitignore': 'tmp*/\n!tmp2\n', ...Object.fromEntries(['tmp1', 'tmp2', 'a/tmp', 'node_modules/a', 'vendor', 'test/app'].map((folder) => [`${folder}/Cargo.toml`, ''])) }, ['tmp2: cargo test --no-fail-fast']],
  'UTF-16 and CRLF are read': [{ 'package.json': Buffer.from(`\uFEFF${pkg({ test: 'jest' })}`, 'utf16le'), Makefile: 'lint:\r\n\tflake8\r\n' }, ['npm test', 'make lint']],
}

test.for(Object.entries(cases))('%s', async ([, [files, commands]]) => {
  const found = await find(files)
  expect(lines(found)).toEqual(commands)
  expect(found.problems).toEqual([])
})

test('a script is of the kind that it runs', async () => {
  const { checks } = await find({ 'web/package.json': pkg({ check: 'svelte-kit sync && svelte-check' }) })
  expect(checks).toEqual([{ command: 'npm run check', folder: 'web', kind: 'types', source: 'web/package.json' }])
})

test('the manifests count as they were before the change', async () => {
  const found = await find(
    { 'package.json': pkg({}), 'added/Cargo.toml': '' },
    { 'package.json': Buffer.from(pkg({ test: 'jest' })), 'added/Cargo.toml': null, 'gone/pom.xml': Buffer.from('') },
  )
  expect(lines(found)).toEqual(['npm test', 'gone: mvn test'])
})

test('a manifest that cannot be read is named with the cause, and the others still count', async () => {
  const place = scratch()
  const files = {
    'package.json': '{\n"a" 1}',
    'Cargo.toml': '[',
    'go.mod': '',
    '~/Makefile': 'test:\n\ta',
  }
  for (const [name, content] of Object.entries(files)) place.write(name, content)
  place.sh('ln -s ~/Makefile . && mkfifo pom.xml')
  const found = await findChecks(place.project, new Map())
  expect(lines(found)).toEqual(['go test ./...'])
  expect(found.problems).toEqual(
    ['package.json, line 2', 'Cargo.toml, line 1', 'not a regular file', 'leads out'].map((cause) =>
      expect.stringContaining(cause),
    ),
  )
})

test('packages beyond the limit are reported', async () => {
  const files = Object.fromEntries(Array.from({ length: 201 }, (_, index) => [`p${index}/mix.exs`, '']))
  const { checks, problems } = await find(files)
  expect(checks).toHaveLength(200)
  expect(problems).toEqual([expect.stringContaining('more than 200 packages')])
})
