import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { terminated } from '../git/formats.ts'
import { copyOfIndex } from './files.ts'
import { writeInto } from './own-repository.ts'
import { type ScratchGit, textIn } from './scratch-git.ts'
import { ignoredIn } from './unsaved.ts'

/**
 * Names the worktree's copies of the user's ignored files in its own exclude file. So a thread that rewrites
 * `.gitignore`, or checks out an older one, does not turn their `.env` into work of its own.
 */
export async function keepIgnored(git: ScratchGit): Promise<void> {
  const { top, gitFolder } = git.own
  const { others } = await ignoredIn({
    temporaryIndex: await copyOfIndex(git, top, gitFolder),
    excluding: ['--exclude-standard'],
  })
  const present = await textIn(join(gitFolder, 'info', 'exclude'))
  const lines = new Set(present.split('\n'))
  const added = others
    .filter((path) => !path.includes('\n') && existsSync(join(git.lender.top, path)))
    .map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`)
    .filter((line) => !lines.has(line))
  if (added.length > 0) await writeInto(gitFolder, 'info/exclude', terminated([present, ...added], '\n'))
}
