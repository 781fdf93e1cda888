import { expect, test } from 'vitest'
import { isSnapshotFile, splitChange } from './test-files.ts'

const split = (path, old, present) => splitChange(path, old === null ? null : Buffer.from(old), Buffer.from(present))

test.for(
  Object.entries({
    test: `test/a.js src/a.test.tsx a_test.go pkg/testdata/a.txt tests/data/package.json test_a.py src/a/tests.rs test.js
      spec/a_spec.rb src/test/java/A.java src/__mocks__/a.js src/test_utils/a.py a.snap`,
    settings: `tests/conftest.py pytest.ini .mocharc.yml jest.config.js vitest.config.mts src/setupTests.ts pytest.py`,
    code: `sum.js src/testing/a.py openapi/spec/a.yaml api.spec.yaml src/commands/test.ts src/test-files.ts src/latest.ts
      src/main/java/a/test/ATest.java go.mod package-lock.json`,
  }),
)('these files are %s by name', ([role, paths]) => {
  for (const path of paths.split(/\s+/)) expect(split(path, null, 'a').role, path).toBe(role)
})

test('a snapshot is an expectation that a runner can write', () => {
  expect(['__snapshots__/a.ambr', 'a.golden', 'test/a.js'].map(isSnapshotFile)).toEqual([true, true, false])
})

// Each is a file with a place for a change of code and one for a change of settings.
// prettier-ignore
const mixed = {
  'package.json': (code, settings) => `${JSON.stringify({ version: code, scripts: { dev: code, test: 'npm run inner', inner: settings } }, null, 2)}\n`,
  'tsconfig.json': (code, settings) => `${JSON.stringify({ compilerOptions: { paths: { a: [code] } }, exclude: [settings] }, null, 2)}\n`,
  'pyproject.toml': (code, settings) => `[project]\nversion = "${code}"\n\n[tool.pytest.ini_options]\naddopts = "${settings}"\n`,
  'Cargo.toml': (code, settings) => `[package]\nversion = "${code}"\n\n[[test]]\nname = "${settings}"\n`,
  'mise.toml': (code, settings) => `[tools]\nnode = "${code}"\n\n[tasks.test]\nrun = "${settings}"\n`,
  'setup.cfg': (code, settings) => `[tool:pytest]\naddopts = ${settings}\n[metadata]\nversion = ${code}\n`,
  '.npmrc': (code, settings) => `save-prefix=${code}\nscript-shell=${settings}\n`,
  Makefile: (code, settings) => `ONLY = ${settings}\nSRCS = ${code}\ntest: app\n\t./t $(ONLY) $(SRCS)\napp:\n\tcc -o app ${code}\n`,
  justfile: (code, settings) => `test: inner\n  true\ninner:\n  ${settings}\nserve:\n  ${code}\n`,
  'vite.config.ts': (code, settings) => `export default { test: { a: { b: '}' }, exclude: ['${settings}'] }, base: '${code}' }`,
  'pom.xml': (code, settings) => `<plugin>${code}</plugin><plugin><artifactId>maven-surefire-plugin</artifactId>${settings}</plugin>`,
  'build.gradle.kts': (code, settings) => `version = "${code}"\ntasks.named<Test>("test") { exclude("${settings}") }\n`,
}

test.for(Object.entries(mixed))('of %s, only the settings are swapped', ([path, file]) => {
  const old = file('a', 'x')
  expect(split(path, old, file('b', 'x'))).toEqual({ role: 'code' })
  expect(split(path, old, file('a', 'y'))).toEqual({ role: 'settings' })
  const { role, oldCodeNewSettings, newCodeOldSettings } = split(path, old, file('b', 'y'))
  expect([role, `${oldCodeNewSettings}`, `${newCodeOldSettings}`]).toEqual(['both', file('a', 'y'), file('b', 'x')])
})

test.for([
  ['package.json', '{"scripts":{"test":"a"}}', '{"scripts":{"test":"a","pretest":"b"}}', 'settings'],
  ['package.json', '{"scripts":{"test":"a"}}', '\uFEFF{"scripts":{"test":"a","test:watch":"b"}}\r\n', 'code'],
  ['package.json', '{"workspaces":["a"]}', '{"workspaces":["a","b"]}', 'code'],
  ['package.json', '{"workspaces":["a","b"]}', '{"workspaces":["a"]}', 'settings'],
  ['package.json', '{}', '{', 'settings'],
  ['package.json', null, '{"type":"module"}', 'code'],
  ['package.json', null, '{"type":"module","jest":{"bail":1}}', 'both'],
  ['Cargo.toml', '[package]\nname="a"', '[package]\nname="a"\n[lib]\ntest=false', 'settings'],
  ['Makefile', 'test:\n\ta\n', 'test:\n\t-a\n', 'settings'],
  ['Makefile', 'test:\n\ta\n', 'export PYTEST_ADDOPTS = -k a\ntest:\n\ta\n', 'settings'],
  ['Makefile', '.PHONY: test\ntest:\n\ta\n', '.PHONY: test run\ntest:\n\ta\n\nrun:\n\tb\n', 'code'],
  ['vite.config.js', 'export default { a }', 'export default { a, test: { exclude } }', 'settings'],
  ['vite.config.js', 'const t = 1\nexport default { test: t }', 'const t = 2\nexport default { test: t }', 'settings'],
  ['pom.xml', '<properties></properties>', '<properties><skipTests>true</skipTests></properties>', 'settings'],
])('in %s, going from %j to %j changes %s', ([path, old, present, role]) => {
  expect(split(path, old, present).role).toBe(role)
})
