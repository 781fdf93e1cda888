import { existsSync } from 'node:fs'
import path from 'node:path'
import type { CommitDraft } from '../../shared/commit.ts'
import { Refusal } from '../../shared/errors.ts'
import type { TerminalId, ThreadId } from '../../shared/ids.ts'
import type { ChangeList, ChangeScope } from '../../shared/review.ts'
import { listOf } from '../../shared/wording.ts'
import { notGranted } from '../access/path-check.ts'
import { editorCommand } from '../changes/diffs/editor.ts'
import { agentsEdits, byFolder } from '../changes/tracking/groups.ts'
import { readConfig } from '../config/config-file.ts'
import { programsOfCommit } from '../git/for-commit.ts'
import { headOf } from '../git/repository.ts'
import { realPathOf } from '../system/real-path.ts'
import { trustedFolders } from '../system/trusted-path.ts'
import { launchDetached, openShell } from '../terminals/user-shell.ts'
import { commitFor } from './commits/confined-commit.ts'
import { commitMessageFor } from './commits/message.ts'
import { whoseFiles } from './commits/own-files.ts'
import type { ThreadRuntime } from './runtime.ts'
import type { Services } from './services.ts'
import { syncWorktree } from './worktree-upkeep.ts'

export const rootOf = ({ store }: Services, threadId: ThreadId): string =>
  store.threads.rootOf(store.threads.get(threadId))

/** Revoking a folder also ends Warrant's own looking at it. */
function grantedRootOf(services: Services, threadId: ThreadId): string {
  const root = rootOf(services, threadId)
  if (services.permissions.canRead(services.store.threads.get(threadId), root)) return root
  throw notGranted(root)
}

export async function listChanges(services: Services, threadId: ThreadId, scope: ChangeScope): Promise<ChangeList> {
  const { store, lists, trackers, sandbox } = services
  if (scope.kind === 'uncommitted')
    return lists.uncommitted(trackers.snapshotRepositories.of(grantedRootOf(services, threadId)), sandbox.environment)

  const turnId = scope.kind === 'turn' ? scope.turnId : null
  const edits = turnId ? store.edits.ofTurn(turnId) : store.edits.ofThread(threadId)
  const { files, total, problem } = await lists.ofEdits(
    byFolder(trackers.snapshotRepositories, agentsEdits(threadId, edits)),
    rootOf(services, threadId),
  )
  const gaps = store.turns.between(threadId, turnId, turnId).flatMap(({ undo, receipt }) => {
    if (undo === 'gone')
      return [
        `The snapshots of ${turnId ? 'this turn' : 'earlier turns'} were cleared, so those changes cannot be shown.`,
      ]
    if (undo === 'inherited' && turnId) return ['What was changed before the fork shows in the original thread.']
    return receipt?.notes.filter(({ kind }) => kind === 'snapshot').map(({ text }) => text) ?? []
  })
  return { files, total, problem: [...new Set([...(problem ? [problem] : []), ...gaps])].join(' ') || null }
}

async function whereHooksRun({ store, permissions, sandbox }: Services, threadId: ThreadId) {
  if (permissions.modeOf(store.threads.get(threadId)) === 'full-access') return 'full-access'
  return (await sandbox.status()).state === 'on' ? 'sandboxed' : 'no-sandbox'
}

export async function draftCommit(services: Services, threadId: ThreadId): Promise<CommitDraft> {
  const { store, sandbox } = services
  const root = grantedRootOf(services, threadId)
  const [listed, head, setup, runs] = await Promise.all([
    listChanges(services, threadId, { kind: 'uncommitted' }),
    headOf(root),
    sandbox.gitSettings.at(root),
    whereHooksRun(services, threadId),
  ])
  if (listed.problem && listed.files.length === 0) throw new Refusal(listed.problem)
  const files = await whoseFiles(services, threadId, listed.files)
  const own = files.filter((file) => file.own && !file.heldBack)
  const paths = (own.length > 0 ? own : files).map((file) => file.path)
  const message = commitMessageFor(store, store.threads.get(threadId), paths)
  return { branch: head?.branch ?? null, message, files, programs: programsOfCommit(setup), runs }
}

/** `unsandboxed`: there is no sandbox, and the user lets the hooks run without one. */
export async function commitChanges(
  services: Services,
  runtime: ThreadRuntime,
  { unsandboxed, ...order }: { fileIds: string[]; message: string; unsandboxed?: boolean | undefined },
) {
  const threadId = runtime.thread.id
  const runs = await whereHooksRun(services, threadId)
  const programs = programsOfCommit(await services.sandbox.gitSettings.at(grantedRootOf(services, threadId)))
  if (runs === 'no-sandbox' && programs.length > 0 && !unsandboxed)
    throw new Refusal(`There is no sandbox, so ${listOf(programs)} would run with your rights. Agree to that first.`)
  try {
    const revision = await commitFor(services, runtime, { ...order, sandboxed: runs === 'sandboxed' })
    await syncWorktree(services, threadId)
    return revision
  } finally {
    services.feed.thread(threadId, { type: 'changes/outdated' })
  }
}

export async function openInEditor(
  services: Services,
  threadId: ThreadId,
  shown: string,
  line: number,
): Promise<TerminalId | null> {
  const { store, sandbox, permissions } = services
  const root = rootOf(services, threadId)
  const places = [root, store.threads.get(threadId).cwd].map((folder) => sandbox.home.resolve(folder, shown))
  const file = await realPathOf(places.find((place) => existsSync(place)) ?? path.resolve(root, shown))
  if (!permissions.canRead(store.threads.get(threadId), file))
    throw new Refusal(`${file} is outside the granted folders.`)
  if (!existsSync(file)) throw new Refusal(`There is no file ${shown}.`)
  const where = {
    configured: readConfig(sandbox.home).editor,
    environment: sandbox.environment,
    untrusted: permissions.writable(),
  }
  const { argv, inTerminal } = await editorCommand(file, line, where)
  // An editor's launcher looks up other programs, which must not be the agent's.
  const trusted = await trustedFolders(sandbox.environment['PATH'], where.untrusted)
  const forEditor = {
    terminals: sandbox.terminals,
    environment: { ...sandbox.environment, PATH: trusted.join(path.delimiter) || undefined },
  }
  if (inTerminal) return openShell(forEditor, threadId, root, { cols: 100, rows: 30 }, argv)
  await launchDetached(forEditor, argv)
  return null
}
