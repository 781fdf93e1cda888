import { describe, expect, test } from 'vitest'
import { Refusal } from '../../shared/errors.ts'
import { readCommand } from '../shell/read.ts'
import { deniedBy, isAllowed, normalizePrefix, proposeRules } from './command-rules.ts'

const allow = (prefix) => ({ effect: 'allow', prefix })
const deny = (prefix) => ({ effect: 'deny', prefix })
const where = { outside: false, cwd: '/project', canEnter: async (path) => `${path}/`.startsWith('/project/') }
const allowed = async (command, rules = [allow('npm test')], changes = {}) =>
  isAllowed(await readCommand(command), rules, { ...where, ...changes })

describe('with "npm test" allowed', () => {
  test.each([
    'npm test',
    `'npm' "te"st -- --grep 'a; b $(c)'`,
    'cd app && npm test',
    'cd app && npm test && cd ../lib && npm test',
    'cd /project/app; npm test',
    'npm test 2>&1 | npm test >/dev/null',
    'npm test &> /dev/null </dev/null',
    '\nnpm test &&\n  npm test \\\n  --watch\n',
    'npm test HEAD~1 stash@{0} a#b 日本語',
  ])('%j needs no question', async (command) => expect(await allowed(command)).toBe(true))

  test.each([
    '',
    'npm',
    'npm tester',
    './npm test',
    'npm test; rm -r x',
    'npm test\n\\rm x',
    'npm test\\\ner',
    'npm test & rm x',
    'npm test # note',
    'npm test $(rm x)',
    'npm test "`rm x`"',
    'npm test $A',
    'npm test <(rm x)',
    'npm test *',
    'npm test {a,b}',
    'npm test ~',
    'npm test a=~/b',
    'A=1 npm test',
    'env npm test',
    'npm test > log',
    'npm test >/dev/null/../x',
    'npm test >&1x',
    'npm test &>>/dev/null rm x',
    'npm test {fd}>/dev/null',
    'npm test < input',
    'npm test <<E\nx\nE',
    'npm test "open',
    'npm test &&',
    'npm test \\',
    'npm test \u202e',
    'npm test \r',
    'npm\u00a0test',
    'cd && npm test',
    'cd - && npm test',
    'cd .. && npm test',
    'cd link/.. && npm test',
    'cd app; cd ..; npm test',
    'npm test || cd app && cd .. && npm test',
    'npm test | cd app && cd .. && npm test',
  ])('%j is not allowed', async (command) => expect(await allowed(command)).toBe(false))
})

test('only an allow-outside rule lets a command leave the sandbox, and it holds inside too', async () => {
  const outside = [{ effect: 'allow-outside', prefix: 'npm test' }]
  expect(await allowed('npm test', [allow('npm test')], { outside: true })).toBe(false)
  expect(await allowed('npm test', outside, { outside: true })).toBe(true)
  expect(await allowed('npm test', outside)).toBe(true)
})

test('a deny rule wins over an allow rule, and over a cd that needs none', async () => {
  expect(await allowed('git push', [allow('git'), deny('git push')])).toBe(false)
  expect(await allowed('git status', [allow('git'), deny('git push')])).toBe(true)
  expect(await allowed('cd app', [deny('cd app')])).toBe(false)
})

test('no rule allows a builtin to set a variable', async () => {
  const rules = ['export', 'printf', 'test'].map(allow)
  for (const command of ['export PATH=.', 'printf -v PATH .', `test -v 'a[$(rm x)]'`]) {
    expect(await allowed(command, rules)).toBe(false)
  }
})

test('a cd needs a rule once the folder it starts from is unknown', async () => {
  expect(await allowed('source setup.sh && cd app', [allow('source setup.sh')])).toBe(false)
})

describe('with "git push" denied', () => {
  const rules = [allow('git'), deny('git push')]

  test.each([
    'git push --force',
    '/usr/bin/git -C app --no-pager push',
    `g"i"t 'pu'\\sh`,
    `$'\\x67it' $"push"`,
    'gi\\\nt push',
    'true\n\\git push',
    'true # note\\\ngit push',
    '{git,push}',
    'A=1 git push',
    'git >log push',
    'true && git 2>log push | cat',
    'git <<E push\nx\nE',
    'echo "$(git push)"',
    'echo `echo \\`git push\\``',
    'echo ${a:-`git push`}',
    'cat <(git push)',
    'cat <<E\n`git push`\nE',
    'cat <<-E\n\t$(git push)\n\tE',
    'cat <<E && git push\nx\nE',
    'export A=$(git push)',
    '(git push)',
    'f() { git push; }',
    'for a in b; do git push; done',
    'case a in a) git push;; esac',
    'time { git push; }',
    '! git push',
    `bash -o pipefail -lc 'sh -c "git push"'`,
    'bash <<< "git push"',
    `bash <<'E'\ngit push\nE`,
    `echo 'git push' | sh`,
    `eval 'git' push`,
    `trap 'git push' EXIT`,
    'sudo -u root env -i A=1 nice -n 5 timeout -s KILL 5 command git push',
    `env -S 'git push'`,
    `flock lock -c 'git push'`,
    'ls | xargs -n 1 -I{} git push {}',
    'find . -exec git push \\;',
    'uv run git push',
    'git push\nif (',
    'git push "open',
  ])('%j is denied', async (command) => expect(deniedBy(await readCommand(command), rules)).toBe(rules[1]))

  test.each([
    'git status',
    'git stash push',
    'echo git push',
    'sudo echo git push',
    'command -v git push',
    `git commit -m 'git push'`,
    'true # git push',
    'cat <<E\ngit push\nE',
    `cat <<'E'\n$(git push) \`git push\`\nE`,
  ])('%j is not', async (command) => expect(deniedBy(await readCommand(command), rules)).toBeUndefined())

  test('it is found at the end of a very long chain', async () => {
    expect(deniedBy(await readCommand(`${'a $b && '.repeat(10_000)}git push`), rules)).toBe(rules[1])
  })
})

test('a command too large or too nested to check is refused', async () => {
  await expect(readCommand('a'.repeat(2 ** 20 + 1))).rejects.toThrow('longer than 1 MB')
  await expect(readCommand(`${'eval '.repeat(100)}git push`)).rejects.toThrow('nests too many')
})

describe('proposed rules', () => {
  test.each([
    ['npm install left-pad', ['npm install']],
    ['cd app && npm run build -- --watch 2>&1 | tail -5', ['npm run build', 'tail']],
    ['git push origin main; git push --tags', ['git push']],
    ['cargo test --all', ['cargo test']],
    ['git -C app push', ['git -C app push']],
    ['gh pr view 12', ['gh pr view']],
    ['python3.12 -m pytest -q', ['python3.12 -m pytest']],
    ['node scripts/build.js --fast', ['node scripts/build.js']],
    [`curl 'https://example.test/?a&b'`, [`curl 'https://example.test/?a&b'`]],
  ])('for %j are %j, and allow it', async (command, prefixes) => {
    expect(proposeRules(await readCommand(command))).toEqual(prefixes)
    expect(await allowed(command, prefixes.map(allow))).toBe(true)
  })

  test.each([
    'node',
    'node -e 1',
    '/usr/bin/python3.12',
    'python -c pass',
    'deno eval 1',
    'bash',
    'npm test && sh -c ls',
    'env npm test',
    'sudo npm test',
    'npx vitest',
    'npm exec vitest',
    'ls | xargs cat',
    'git',
    'npm run',
    'rm -r dist',
    'git reset --hard',
    'git clean -fd',
    'cd && npm test',
    'npm test > log',
    `curl ${'a'.repeat(1000)}`,
  ])('are none for %.40s', async (command) => expect(proposeRules(await readCommand(command))).toEqual([]))
})

describe('a typed rule', () => {
  test('gets one spelling', async () => {
    expect(await normalizePrefix(`  "npm"   run 'a b' it\\'s `)).toBe(`npm run 'a b' 'it'\\''s'`)
  })

  test.each([
    [' ', 'empty'],
    ['npm test && ls', 'compound'],
    ['npm *', 'plain words'],
    ['npm $A', 'plain words'],
    ['npm test 2>&1', 'plain words'],
    ['npm "test', 'plain words'],
    ['npm\u200btest', 'plain words'],
  ])('%j is refused, naming the cause', async (prefix, cause) => {
    await expect(normalizePrefix(prefix)).rejects.toThrow(Refusal)
    await expect(normalizePrefix(prefix)).rejects.toThrow(cause)
  })
})
