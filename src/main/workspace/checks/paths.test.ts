import { expect, test } from 'vitest'
import { definesChecks, isTestFile, looksGenerated } from './paths.ts'

const tests = ['a.test.ts', 'pkg/a_test.go', 'test_a.py', 'tests/data.json', 'src/main/ParserTest.java', 'test.js']
const definitions = [
  'package.json',
  'web/tsconfig.app.json',
  'vitest.config.ts',
  '.eslintrc.cjs',
  'Makefile',
  'conftest.py',
]
const generated = [
  'Cargo.lock',
  'package-lock.json',
  'coverage/index.html',
  'web/dist/a.js',
  'src/__pycache__/a.pyc',
  'out.log',
]
const ordinary = [
  'src/latest.ts',
  'contest/a.py',
  'src/build/plan.ts',
  'src/ui/reports/a.ts',
  'src/lock.ts',
  'README.md',
]

test.for([
  ['tests', isTestFile, tests],
  ['definitions of checks', definesChecks, definitions],
  ['generated files', looksGenerated, generated],
])('%s are told from other files', ([, is, expected]) => {
  expect([...tests, ...definitions, ...generated, ...ordinary].filter(is)).toEqual(expected)
})
