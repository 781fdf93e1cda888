// A thread's commands can move any ref, Warrant's own too. So what Warrant puts in one is first written down out of
// their reach, and a ref that decides whose work is whose counts only while the two agree.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { Home } from '../config/home.ts'
import { nullIfMissing } from '../changes/snapshots/disk.ts'
import { nameFor } from '../changes/snapshots/vault.ts'
import type { Site } from './site.ts'

const fileFor = ({ env }: Site, ref: string): string => join(new Home(env).file('seals'), nameFor(ref))

export async function seal(site: Site, ref: string, commit: string | null): Promise<void> {
  const file = fileFor(site, ref)
  if (commit === null) return rm(file, { force: true })
  await mkdir(dirname(file), { recursive: true, mode: 0o700 })
  await writeFile(file, commit)
}

export async function isSealed(site: Site, ref: string, commit: string): Promise<boolean> {
  return (await readFile(fileFor(site, ref), 'utf8').catch(nullIfMissing)) === commit
}
