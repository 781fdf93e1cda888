import { expect, onTestFinished, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { sourceFinder } from './finder.ts'

test('a file that comes later is found, however deep it lies and however it got there', async () => {
  const { project, env, sh, at } = scratch()
  sh('mkdir -p apps/web ~/.warrant ~/other; touch ~/other/.env')
  const finder = sourceFinder(project, env.WARRANT_HOME)
  onTestFinished(() => finder.stopWatching())
  await finder.sources()
  for (const [command, file] of [
    ['touch apps/web/.env', 'apps/web/.env'],
    ['mkdir -p apps/api/config; touch apps/api/config/.env', 'apps/api/config/.env'],
    ['mv ~/other apps/web', 'apps/web/other/.env'],
    ['rm -r apps/api; mkdir apps/api; touch apps/api/prod.env', 'apps/api/prod.env'],
  ]) {
    sh(command)
    expect(await finder.sources()).toContain(at(file))
  }
})
