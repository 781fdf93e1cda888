import { cargo } from './cargo.ts'
import { go } from './go.ts'
import { inNode, inPython } from './hooks.ts'
import jest from './injected/jest.cjs?raw'
import mocha from './injected/mocha.cjs?raw'
import nodeTest from './injected/node-test.cjs?raw'
import unittest from './injected/unittest.py?raw'
import vitest from './injected/vitest.cjs?raw'
import { junit } from './junit.ts'
import { pytest } from './pytest.ts'
import type { Runner } from './runner.ts'
import { tap } from './tap.ts'

export const runners: readonly Runner[] = [
  // Any program can start these two, so the preload always looks out for them.
  inNode('node:test', 'node-test', nodeTest),
  inNode('Jest', 'jest', jest),
  inNode('Vitest', 'vitest', vitest, /^(.*\/vitest)\/(vitest\.mjs|dist\/cli(-wrapper)?\.js)$/),
  inNode('Mocha', 'mocha', mocha, /^(.*\/mocha)\/(bin\/_?mocha|lib\/cli\/cli)(\.[cm]?js)?$/),
  pytest,
  inPython('unittest', unittest, 'unittest'),
  go,
  cargo,
  // The formats come last, since a runner before them may have written its results in one as well.
  junit,
  tap,
]
