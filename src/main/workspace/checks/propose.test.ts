import { expect, test } from 'vitest'
import { scratch } from '../../../../test/scratch.ts'
import { proposeChecks } from './propose.ts'
import { recognizeChecks } from './recognize.ts'

const scripts = (table, more) => JSON.stringify({ scripts: table, ...more })

test.for([
  [{ 'package.json': scripts({ test: 'jest', lint: 'eslint .', dev: 'vite' }) }, ['npm test', 'npm run lint']],
  [{ 'package.json': scripts({ typecheck: 'tsc' }), 'pnpm-lock.yaml': '' }, ['pnpm run typecheck']],
  [{ 'package.json': scripts({ test: 'jest' }, { packageManager: 'bun@1.2.0' }), 'yarn.lock': '' }, ['bun run test']],
  [{ 'package.json': scripts({ test: 'echo "Error: no test specified" && exit 1', build: 'tsc -w' }) }, []],
  [{ 'package.json': scripts({ test: 'jest --watch', 'test:ci': 'jest --watchAll=false' }) }, ['npm run test:ci']],
  [{ 'package.json': Buffer.from(`\uFEFF${scripts({ test: 'jest' })}`, 'utf16le') }, ['npm test']],
  [{ 'package.json': '{', 'Cargo.toml': '[', 'go.mod': 'module a' }, ['go test ./...', 'go vet ./...']],
  [{ 'Cargo.toml': '[workspace]' }, ['cargo test --workspace', 'cargo clippy --workspace']],
  [
    { 'pyproject.toml': '[tool.ruff]\n[dependency-groups]\ndev = ["pytest>=8"]', 'pytest.ini': '', 'uv.lock': '' },
    ['uv run pytest', 'uv run ruff check .'],
  ],
  [{ Makefile: 'lint := a\r\ntest: all\r\n\t./run\r\n' }, ['make test']],
  [{ 'build.gradle.kts': '', gradlew: '', 'pom.xml': '' }, ['./gradlew test', 'mvn test']],
])('the manifests of case %# propose their checks, and each is recognised as its kind', async ([files, commands]) => {
  const place = scratch()
  const { project } = place
  for (const [name, content] of Object.entries(files)) place.write(name, content)
  const proposed = await proposeChecks(project)
  expect(proposed.map(({ command }) => command)).toEqual(commands)
  for (const { command, kind } of proposed)
    expect((await recognizeChecks(command, project, [])).checks).toMatchObject([{ kind }])
})

test('a manifest that is a pipe, or a link out of the project, is not read', async () => {
  const place = scratch()
  const { project, sh } = place
  place.write('~/package.json', scripts({ test: 'jest' }))
  place.write('build/rules', 'lint:\n')
  sh('ln -s ~/package.json . && mkfifo go.mod && ln -s build/rules Makefile')
  expect(await proposeChecks(project)).toEqual([{ command: 'make lint', kind: 'lint', source: 'Makefile' }])
})
