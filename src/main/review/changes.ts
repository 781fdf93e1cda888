import { existsSync } from 'node:fs'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { TerminalId, ThreadId } from '../../shared/ids.ts'
import type { ChangeList, ChangeScope, CommitDraft } from '../../shared/review.ts'
import { notGranted } from '../access/path-check.ts'
import { realPathOf } from '../access/real-path.ts'
import { trustedFolders } from '../access/trusted-path.ts'
import { readConfig } from '../config/config-file.ts'
import { settleEdits } from '../evidence/old-files.ts'
import { launchDetached, openShell } from '../sandbox/shell.ts'
import type { Services } from '../threads/services.ts'
import { editorCommand } from '../changes/diffs/editor.ts'
import { headOf } from '../changes/diffs/repository.ts'
import { agentsEdits, byFolder } from '../changes/tracking/groups.ts'
import { commitMessageFor } from './commit-message.ts'

export const rootOf = ({ store }: Services, threadId: ThreadId): string =>
  store.threads.rootOf(store.threads.get(threadId))

/** Revoking a folder also ends Warrant's own looking at it. */
function grantedRootOf(services: Services, threadId: ThreadId): string {
  const root = rootOf(services, threadId)
  if (services.permissions.canRead(services.store.threads.get(threadId), root)) return root
  throw notGranted(root)
}

export async function listChanges(services: Services, threadId: ThreadId, scope: ChangeScope): Promise<ChangeList> {
  const { store, lists, ledgers, sandbox } = services
  if (scope.kind === 'uncommitted')
    return lists.uncommitted(ledgers.shadows.of(grantedRootOf(services, threadId)), sandbox.environment)

  const turnId = scope.kind === 'turn' ? scope.turnId : null
  const edits = turnId ? store.edits.ofTurn(turnId) : store.edits.ofThread(threadId)
  const { files, total, problem } = await lists.ofEdits(
    byFolder(ledgers.shadows, agentsEdits(threadId, edits)),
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

export async function draftCommit(services: Services, threadId: ThreadId): Promise<CommitDraft> {
  const { store } = services
  const [{ files, problem }, head] = await Promise.all([
    listChanges(services, threadId, { kind: 'uncommitted' }),
    headOf(grantedRootOf(services, threadId)),
  ])
  if (problem && files.length === 0) throw new Refusal(problem)
  const paths = files.map((file) => file.path)
  const message = commitMessageFor(store, store.threads.get(threadId), paths)
  return { branch: head?.branch ?? null, message, files }
}

export async function commitChanges(services: Services, threadId: ThreadId, fileIds: string[], message: string) {
  const { store, feed, lists, sandbox } = services
  try {
    const paths = lists.pathsOf(fileIds)
    const revision = await lists.commit(fileIds, message, sandbox.environment)
    settleEdits(store, threadId, paths)
    return revision
  } finally {
    feed.thread(threadId, { type: 'changes/stirred' })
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
