import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { bash } from '../../../../test/bash.ts'
import { Refusal } from '../../../shared/errors.ts'
import { WarrantHome } from '../../config/warrant-home.ts'
import { withJournal } from '../../journal/journal.test.fixture.ts'
import { folderWith } from '../../patch/folder.test.fixture.ts'
import { writeReversal } from './restore.ts'
import { planReversal, type ReversalPlan } from './reversal.ts'
import { SnapshotRepositories } from './snapshot-repositories.ts'
import type { Edit } from './states.ts'

export const numbered = (changes: Record<number, string> = {}, newline = '\n') =>
  Array.from({ length: 12 }, (_, at) => `${changes[at] ?? at}${newline}`).join('')

const kindOf = (state: Edit['before']) => (typeof state === 'string' ? state : state.mode)
export const summary = (edits: Edit[]) =>
  Object.fromEntries(edits.map(({ path, before, after }) => [path, `${kindOf(before)} > ${kindOf(after)}`]))

export async function carryOut({ groups, conflicts }: ReversalPlan, createdSince = 0) {
  if (conflicts.length > 0) throw new Refusal(conflicts.map(({ path, why }) => `${path}: ${why}`).join('\n'))
  await withJournal((journal) => journal.whole(() => writeReversal(groups, createdSince, journal)))
}

/** A real folder with a snapshot repository, and a home folder of its own. */
export function projectWith(files: Record<string, string> = {}, dataFolder?: string) {
  const folder = folderWith(files)
  const user = folderWith()
  const environment = {
    PATH: process.env['PATH'],
    HOME: user.root,
    WARRANT_HOME: dataFolder ? folder.path(dataFolder) : user.path('warrant'),
    GIT_AUTHOR_NAME: 'Test',
    GIT_COMMITTER_NAME: 'Test',
    EMAIL: 'test@example.com',
  }
  const warrantHome = new WarrantHome(environment)

  /** As another process would. */
  function open() {
    const opened = new SnapshotRepositories(warrantHome, environment)
    onTestFinished(() => opened.close())
    return opened
  }
  const snapshotRepositories = open()
  const snapshots = snapshotRepositories.of(folder.root)
  const sh = (script: string) => bash(['-ec', script], folder.root, environment)
  const capture = (owner: string | null = 'turn') => snapshots.capture({ owner })

  function write(name: string, content: string | Buffer) {
    fs.mkdirSync(dirname(folder.path(name)), { recursive: true })
    fs.writeFileSync(folder.path(name), content, 'latin1')
  }

  async function captured(of = snapshots, include: string[] = []) {
    const { tree } = await of.capture({ owner: 'turn', include })
    return (await of.git(['ls-tree', '-r', '-z', '--name-only', tree])).toString().split('\0').slice(0, -1)
  }

  async function editsOf(change: string | (() => void)) {
    const before = await capture()
    if (typeof change === 'string') sh(change)
    else change()
    return snapshots.diff(before, await capture())
  }

  const plan = (edits: Edit[]) => planReversal([{ snapshots, edits }], 'undo')

  /** Returns the edits that the undo made. */
  async function undo(edits: Edit[], createdSince = 0) {
    const planned = await plan(edits)
    await carryOut(planned, createdSince)
    return planned.groups.flatMap((group) => group.edits)
  }

  const objectStore = () => join(warrantHome.file('snapshots'), fs.readdirSync(warrantHome.file('snapshots')).join())
  const modeOf = (name: string) => (fs.statSync(folder.path(name)).mode & 0o777).toString(8)
  return {
    ...folder,
    user,
    warrantHome,
    snapshotRepositories,
    snapshots,
    open,
    sh,
    write,
    capture,
    captured,
    editsOf,
    plan,
    undo,
    objectStore,
    modeOf,
  }
}
