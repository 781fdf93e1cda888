import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { checkProgramsOfPush } from './outside.ts'
import { GitSettings } from './settings.ts'

test('a push is refused if it would start a program that the agent can change or choose', async () => {
  const { sh, env, project } = scratch()
  const warrantHome = new WarrantHome(env)
  const settings = new GitSettings(warrantHome, env)
  async function after(command) {
    sh(command)
    await checkProgramsOfPush(await settings.at(project), { top: project, warrantHome, writable: [project] })
  }
  await after(
    `touch key login ~/login; git config core.sshCommand 'ssh -i ./key'; git config credential.helper ~/login`,
  )
  await expect(after(`git config credential.helper '!sh ./login'`)).rejects.toThrow('the agent can change it')
  await expect(
    after(`git config --unset credential.helper; git config -f shared core.sshCommand ssh; git add shared
      git config include.path ../shared`),
  ).rejects.toThrow('the agent can change that file')
})
