import { expect, onTestFinished, test, vi } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { loginEnvironment } from './login-environment.ts'

test('started from a dock, the app finds the tools that only the login shell puts on PATH, and keeps its one home', async () => {
  const files = scratch()
  files.write('~/.profile', 'echo Welcome\nexport PATH="$HOME/tools/bin:$PATH" WARRANT_HOME=/elsewhere\n')
  vi.stubEnv('HOME', files.home)
  onTestFinished(() => void vi.unstubAllEnvs())
  const { PATH, WARRANT_HOME } = await loginEnvironment(files.env)
  expect([PATH.split(':')[0], WARRANT_HOME]).toEqual([files.at('~/tools/bin'), files.env.WARRANT_HOME])

  const fromTerminal = { ...files.env, TERM: 'xterm-256color' }
  expect(await loginEnvironment(fromTerminal)).toEqual(fromTerminal)
})
