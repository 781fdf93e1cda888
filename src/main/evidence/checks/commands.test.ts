import { expect, test } from 'vitest'
import { kindOfCheck, readCheckCommand, spellingsOf } from './commands.ts'

async function isPlainRunOf(text, cwd, check) {
  const wanted = await spellingsOf(check.command, check.cwd)
  return (await spellingsOf(text, cwd)).some((spelling) => wanted.includes(spelling))
}

test.for([
  ['npm test 2>&1 | tail -20', 'npm test'],
  ['npm test -- -t "adds up" --bail || true', 'npm test'],
  ['NO_COLOR=1 TZ="a b" timeout 60 npx vitest watch -t adds > /tmp/out', "TZ='a b' npx vitest run"],
  ['uv run --python 3.12 pytest -xq -k "a; B=1"', 'uv run --python 3.12 pytest -q'],
  ['export A=1; PYTHONPATH=$PWD/src python -m pytest --maxfail=1', 'A=1 PYTHONPATH="$PWD"/src python -m pytest'],
  ['. .venv/bin/activate && cd api && pytest', 'source ../.venv/bin/activate && pytest', '/p/api'],
  ["bash -c 'cd api && A=1 go test -run TestA -count 1 ./...'", 'A=1 go test -count 1 ./...', '/p/api'],
  ['cargo test adds -- --exact', 'cargo test'],
  ['pnpm jest -u', 'pnpm jest'],
  ['A="b; C=1 env -- d" jest', "A='b; C=1 env -- d' jest"],
  ['if true; then A=1 B=2 jest; fi', 'A=1 B=2 jest'],
  ["cat > a.js <<'EOF'\nx=1\nEOF\nnpm test", 'npm test'],
])('the plain form of %j is %j', async ([text, command, cwd = '/p']) => {
  expect((await readCheckCommand(text, '/p')).checks).toEqual([
    { command, cwd, kind: 'test', narrow: false, words: expect.any(Array) },
  ])
})

test.for([
  ['pytest tests/test_a.py::test_b', 'pytest tests/test_a.py'],
  ['node --test test/*.js', 'node --test test/*.js'],
  ['cargo test -p core adds', 'cargo test -p core'],
  ['npm test -w api', 'npm test -w api'],
])('%j names files or packages', async ([text, command]) => {
  expect((await readCheckCommand(text, '/p')).checks).toMatchObject([{ command, narrow: true }])
})

test.for([
  'echo npm test',
  'pytest --version',
  'command -v jest',
  'node a.js --test',
  'pytest "$FILE"',
  'cd "$DIR" && npm test',
  `npm test ${'a'.repeat(2 ** 21)}`,
])('command %# has no check that could be run again', async (text) => {
  expect((await readCheckCommand(text, '/p')).checks).toEqual([])
})

test.for([
  ['cd a; npm run lint && npm test 2>&1', true, false],
  ['npm test | grep ">" | tail', true, true],
  ['npm test; echo $?', true, true],
  ['npm test &', true, true],
  ['! npm test', true, true],
  ['echo "$(npm test)"', true, true],
  ['said=$(npm test)', true, true],
  ['npm test && git status', false, false],
  ['echo a > a.js && npm test', false, false],
  ['sed -i s/a/b/ a.js && npm test', false, false],
  ['eslint --fix .', false, false],
  ['ls | wc', false, false],
])('%j only checks: %j, and hides its exit code: %j', async ([text, onlyChecks, hidesExit]) => {
  expect(await readCheckCommand(text, '/p')).toMatchObject({ onlyChecks, hidesExit })
})

test.for([
  ['npm i -D jest', true],
  ['cd a && yarn', true],
  ['pnpm --filter a add b', true],
  ['.venv/bin/python -m pip install -e .', true],
  ['uv sync', true],
  ['sudo apt-get -y install gcc', true],
  ['go mod tidy', true],
  ['npm run update', false],
  ['git add . && rm a', false],
  ['uv run pytest', false],
])('%j installs: %j', async ([text, installs]) => {
  expect(await readCheckCommand(text, '/p')).toMatchObject({ installs })
})

test.for([
  ['npm t', '/p/sub', true],
  ['cd sub && npm run test 2>&1', '/p', true],
  ['npm test', '/p', false],
  ['npm test -- a', '/p/sub', false],
  ['CI=1 npm test', '/p/sub', false],
  ['PATH=/a && npm test', '/p/sub', false],
  ['npm test | tail', '/p/sub', false],
  ['npm test > log', '/p/sub', false],
  ['npm test &', '/p/sub', false],
  ['npm test && cd missing', '/p/sub', false],
  ['cd sub || npm test', '/p', false],
])('%j in %s is a plain run of npm test in /p/sub: %j', async ([text, cwd, plain]) => {
  expect(await isPlainRunOf(text, cwd, { command: 'npm test', cwd: '/p/sub' })).toBe(plain)
})

test('the same text in the same folder is a plain run, whatever it holds', async () => {
  expect(await isPlainRunOf('a | b', '/p', { command: 'a | b', cwd: '/p' })).toBe(true)
})

test.for([
  ['cd web && npx tsc --noEmit | cat', 'types'],
  ['npm ci && npm run lint', 'lint'],
  ['make', 'build'],
  ['npm run lint && npm test', 'test'],
  ['npm run build && ./verify', 'test'],
])('the check %j is of the kind %s', async ([command, kind]) => {
  expect(await kindOfCheck(command)).toBe(kind)
})
