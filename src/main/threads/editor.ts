import { existsSync } from 'node:fs'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { TerminalId } from '../../shared/ids.ts'
import type { Params } from '../../shared/methods.ts'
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
  { warrantHome, environment, terminals }: Sandbox,
  { threadId, path: shown, line }: Params<'changes/open'>,
): Promise<TerminalId | null> {
  const thread = store.threads.get(threadId)
  const root = store.threads.rootOf(thread)
  const places = [root, thread.cwd].map((folder) => warrantHome.resolve(folder, shown))
  const file = await realPathOf(places.find((place) => existsSync(place)) ?? path.resolve(root, shown))
  if (!permissions.canRead(thread, file)) throw new Refusal(`${file} is outside the granted folders.`)
  if (!existsSync(file)) throw new Refusal(`There is no file ${shown}.`)
  const where = { configured: readConfig(warrantHome).editor, environment, untrusted: permissions.writable() }
  const { argv, inTerminal } = await editorCommand(file, line, where)
  // An editor's launcher looks up other programs, which must not be the agent's.
  const trusted = await trustedFolders(environment['PATH'], where.untrusted)
  const forEditor = { terminals, environment: { ...environment, PATH: trusted.join(path.delimiter) || undefined } }
  if (inTerminal) return openShell(forEditor, threadId, root, { cols: 100, rows: 30 }, argv)
  await launchDetached(forEditor, argv)
  return null
}
