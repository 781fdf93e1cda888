import { mkdir, realpath, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import { runGit } from '../git/run.ts'
import { systemEnvironment } from '../system/programs.ts'

const files = import.meta.glob<string>('./**', {
  base: '../../../resources/sample',
  query: '?raw',
  import: 'default',
  eager: true,
})

async function makeNewFolder(parent: string): Promise<string> {
  await mkdir(parent, { recursive: true })
  for (let copy = 1; ; copy++) {
    const folder = join(parent, copy === 1 ? 'shop' : `shop-${copy}`)
    try {
      await mkdir(folder)
      return await realpath(folder)
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error
    }
  }
}

async function commitAll(folder: string): Promise<void> {
  // Without HOME or any GIT_ variable, git finds none of the user's config, hooks, ignore lists or repositories.
  const env = { ...systemEnvironment, GIT_CONFIG_NOSYSTEM: '1' }
  const git = (...args: string[]) => runGit(args, { cwd: folder, env })
  await git('init', '--initial-branch=main', '--template=')
  await mkdir(join(folder, '.git/hooks'))
  await git('add', '.')
  await git('-c', 'user.name=Warrant', '-c', 'user.email=sample@warrant.invalid', 'commit', '-m', 'Add discounts')
}

/** Makes a fresh copy of the sample in a new folder under `parent`, and returns its real path. */
export async function createSampleProject(parent: string): Promise<string> {
  try {
    const folder = await makeNewFolder(parent)
    for (const [name, text] of Object.entries(files)) {
      await mkdir(dirname(join(folder, name)), { recursive: true })
      await writeFile(join(folder, name), text)
    }
    // Without a working git the sample is a plain folder, and only its last step has nothing to install into.
    await commitAll(folder).catch(() => {})
    return folder
  } catch (error) {
    throw new Refusal(`The sample project could not be made in ${parent}: ${messageOf(error)}`)
  }
}
