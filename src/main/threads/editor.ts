import { existsSync } from 'node:fs'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { TerminalId, ThreadId } from '../../shared/ids.ts'
import type { Permissions } from '../access/permissions.ts'
import { editorCommand } from '../changes/diffs/editor.ts'
import { readConfig } from '../config/config-file.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Store } from '../store/store.ts'
import { realPathOf } from '../system/real-path.ts'
import { trustedFolders } from '../system/trusted-path.ts'
import { launchDetached, openShell } from '../terminals/user-shell.ts'

/** Opens a file of the thread's. Returns the terminal, if the editor needs one. */
export async function openInEditor(
  store: Store,
  permissions: Permissions,
  sandbox: Sandbox,
  threadId: ThreadId,
  shown: string,
  line: number,
): Promise<TerminalId | null> {
  const root = store.threads.rootById(threadId)
  const places = [root, store.threads.get(threadId).cwd].map((folder) => sandbox.warrantHome.resolve(folder, shown))
  const file = await realPathOf(places.find((place) => existsSync(place)) ?? path.resolve(root, shown))
  if (!permissions.canRead(store.threads.get(threadId), file))
    throw new Refusal(`${file} is outside the granted folders.`)
  if (!existsSync(file)) throw new Refusal(`There is no file ${shown}.`)
  const where = {
    configured: readConfig(sandbox.warrantHome).editor,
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
