import { expect, onTestFinished, test, vi } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { loginEnvironment } from './login-environment.ts'

test('started from a dock, the app finds the tools that only the login shell puts on PATH', async () => {
  const files = scratch()
  files.write('~/.profile', 'echo Welcome\nexport PATH="$HOME/tools/bin:$PATH"\n')
  vi.stubEnv('HOME', files.home)
  onTestFinished(() => void vi.unstubAllEnvs())
  expect((await loginEnvironment(files.env)).PATH.split(':')[0]).toBe(files.at('~/tools/bin'))

  const fromTerminal = { ...files.env, TERM: 'xterm-256color' }
  expect(await loginEnvironment(fromTerminal)).toEqual(fromTerminal)
})
