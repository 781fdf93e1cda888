import { cargo } from './cargo.ts'
import { go } from './go.ts'
import { jest } from './jest.ts'
import { junit } from './junit.ts'
import { mocha } from './mocha.ts'
import { nodeTest } from './node-test.ts'
import { pytest } from './pytest.ts'
import type { Runner } from './runner.ts'
import { tap } from './tap.ts'
import { unittest } from './unittest.ts'
import { vitest } from './vitest.ts'

/** The formats come last, since a runner before them may have written its results in one as well. */
export const runners: readonly Runner[] = [nodeTest, vitest, jest, mocha, pytest, unittest, go, cargo, junit, tap]
