import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { recognizeChecks } from './recognize.ts'

const root = realpathSync(mkdtempSync(join(tmpdir(), 'warrant-checks-')))
mkdirSync(join(root, 'web'))
symlinkSync('web', join(root, 'link'))
afterAll(() => rmSync(root, { recursive: true }))

const recognize = (command, ...configured) =>
  recognizeChecks(
    command,
    root,
    configured.map((text) => ({ command: text, cwd: root })),
  )
const keyOf = async (command) => (await recognize(command)).checks[0].key
const rows = (text) => text.split(/\s*¦\s*/)

const usual = {
  test: `npm test ¦ npm t ¦ npm run test:unit -- -v ¦ pnpm -r test ¦ pnpm --filter web test ¦ yarn workspace web test ¦
    yarn jest ¦ bun test ¦ npx -y vitest@3 run src/*.test.ts ¦ ./node_modules/.bin/jest --watchAll=false ¦
    node --import ./setup.js --test ¦ CI=1 timeout -k 5 60 python3 -m pytest -q >out.log 2>&1 ¦ uv run --with x pytest ¦
    python manage.py test ¦ cargo +nightly test ¦ go test ./... ¦ make -j 4 -C web test ¦ ./gradlew :app:test ¦
    mvn -q clean verify ¦ bundle exec rspec ¦ bash -lc 'cd web && npm test' ¦ (cd web && npm test) ¦ time npm test`,
  types: 'npx tsc --noEmit ¦ npm run typecheck ¦ mypy . ¦ cargo check',
  lint: 'eslint . ¦ ruff check ¦ cargo fmt --check ¦ npx prettier --check . ¦ go vet ./... ¦ npm run format:check',
  build: 'make ¦ npm run build ¦ cargo build --release ¦ cmake --build out',
}

test.for(Object.entries(usual).flatMap(([kind, text]) => rows(text).map((command) => [command, kind])))(
  '%s is a check of kind %s',
  async ([command, kind]) => {
    expect(await recognize(command)).toMatchObject({ checks: [{ kind, configured: null }], masked: null, alone: true })
  },
)

test.for(
  rows(`ls ¦ npm install ¦ echo npm test ¦ grep -r pytest . ¦ git commit -m 'npm test' ¦ pytest --help ¦ npm test -v ¦
    tsc --version ¦ tsc -w ¦ pytest --collect-only ¦ vitest list ¦ npm run test:watch ¦ npm test -- --watch ¦
    make -n test ¦ make clean ¦ cargo test --no-run ¦ cargo fmt ¦ prettier --write . ¦ node app.js --test ¦
    command -v pytest ¦ bash -n -c pytest ¦ ls # && npm test ¦ [[ a && pytest ]] ¦ echo "$(npm test)" ¦ npm test 'open ¦
    cat <<EOF\nnpm test\nEOF`),
)('%s is no check', async (command) => {
  expect(await recognize(command, 'npm test')).toBeNull()
})

test.for(
  rows(`npm test || true ¦ npm test | tail ¦ npm test; echo $? ¦ npm test\nls ¦ npm test & ¦ ! npm test ¦
    if npm test; then echo ok; fi ¦ for a in $b; do npm test; done ¦ ls || npm test ¦ exit 0; npm test ¦
    exec ls; npm test ¦ trap 'exit 0' EXIT; npm test ¦ npm() { :; }; npm test ¦ npm test && rm a ¦
    npm test && echo x > a ¦ npm test && echo $(rm a) ¦ bash -c 'npm test || true' ¦ (npm test) | cat ¦
    set -o pipefail; bash -c 'npm test | cat' ¦ false && set -o pipefail; npm test | cat ¦
    set -o pipefail; npm test | xargs rm ¦ $STOP; npm test ¦ case a in b) npm test;; esac`),
)('%s is masked', async (command) => {
  expect(await recognize(command)).toMatchObject({ checks: [{ kind: 'test' }], masked: expect.any(String) })
})

test.for(
  rows(`sed -i s/a/b/ f && npm test ¦ rm a; npm test && echo ok ¦ ls || rm a && npm test ¦
    cat > a <<'EOF'\nexit 0; it's "open\nEOF\nnpm test ¦ cat <<-EOF > a && npm test\n\tx || y\n\tEOF ¦
    for a in b c; do rm $a; done; npm test ¦ source .venv/bin/activate && pytest ¦
    rm a; set -euo pipefail; npm test 2>&1 | tee log | tail -5`),
)('%s counts, though it does more than check', async (command) => {
  expect(await recognize(command)).toMatchObject({ checks: [{ kind: 'test' }], masked: null, alone: false })
})

test('of several checks, those that are not masked count', async () => {
  const kinds = async (command) => (await recognize(command)).checks.map(({ kind }) => kind)
  expect(await kinds('tsc && npm test')).toEqual(['types', 'test'])
  expect(await kinds('tsc; npm test')).toEqual(['test'])
  expect(await kinds('npm test && eslint --fix .')).toEqual(['lint'])
})

test('a key stands for the words and the real folder', async () => {
  expect(await keyOf('CI=1 timeout 9 npm run -s "test" 2>&1')).toBe(await keyOf('npm test'))
  expect(await keyOf('cd link && npm test')).toBe(await keyOf('cd web; npm test'))
  const different = ['npm test', 'npm test -- a', 'ONLY=a npm test', 'cd web && npm test', 'cd $A && npm test']
  expect(new Set(await Promise.all(different.map(keyOf))).size).toBe(different.length)
})

test.for([
  ['npm run test', 'npm test', true],
  ['rm a && cd web && cd .. && npm test', 'npm test', true],
  ['cd link && npm test', 'cd web && npm test', true],
  ['rm a; ./ci a && ./ci b && echo ok', './ci a && ./ci b', true],
  ['rm a; test -z "$(gofmt -l .)"', 'test -z "$(gofmt -l .)"', true],
  ['npm test -- one', 'npm test', false],
  ['cd web && npm test', 'npm test', false],
  ['cd missing; npm test', 'cd missing && npm test', false],
  ['export ONLY=a; npm test', 'npm test', false],
  ['npm test', 'tsc && npm test', false],
])('whether %s is the configured %s: %s', async ([command, configured, is]) => {
  expect(await recognize(command, configured)).toMatchObject({
    checks: [{ configured: is ? configured : null }],
    masked: null,
  })
})

test.for(['./ci || ./ci', '! grep -r TODO .', './a | ./b; ./c', 'exit 3', "./unreadable '"])(
  'the configured %s is never masked when it runs as it is',
  async (command) => {
    expect(await recognize(command, command)).toMatchObject({ checks: [{ configured: command }], masked: null })
  },
)

test('a configured command is masked like any other', async () => {
  expect((await recognize('./ci || true', './ci')).masked).toContain('||')
  expect((await recognize('./a; ./b', './a && ./b')).masked).toContain('later')
})

test('the longest and the deepest commands are read without overflowing', async () => {
  expect((await recognize(`${'echo a && '.repeat(12_000)}npm test`)).masked).toBeNull()
  expect(await recognize(`${'( '.repeat(30_000)}npm test${' )'.repeat(30_000)}`)).toBeNull()
})
