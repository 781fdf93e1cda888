import path from 'node:path'
import type { McpServer } from '../../shared/mcp.ts'
import type { Thread } from '../../shared/threads.ts'
import { isInside } from '../system/paths.ts'
import { isProjectProgram, type Definition } from './definitions.ts'
import { NeedsSignIn } from './faults.ts'
import { secretsInLine } from './secrets.ts'
import type { Server } from './server.ts'
import { settingsOf } from './settings.ts'
import { holdsVariable } from './table.ts'

/** Why it is not running, where something is wrong. */
const causeOf = ({ definition, state, failure }: Server): string | null =>
  definition.problem ?? (state === 'stopped' && failure ? failure.message : null)

function stateOf(server: Server): McpServer['state'] {
  if (server.definition.standing !== 'on') return server.definition.standing
  if (server.state !== 'stopped') return server.state
  if (server.failure instanceof NeedsSignIn) return 'needs-sign-in'
  return causeOf(server) ? 'failed' : 'idle'
}

function whereItRuns({ table, projectId }: Definition, hasSandbox: boolean): string {
  if (table.url) return 'What the agent passes to its tools is sent to this address.'
  if (!projectId) return 'It runs outside the sandbox with your rights, so the grants do not limit it.'
  return hasSandbox
    ? 'It runs in each thread’s sandbox, with that thread’s folders and hosts, unless the thread has Full access.'
    : 'There is no sandbox on this machine, so it starts only in a thread with Full access, and has your rights there.'
}

/** What the user should know before it runs. */
function cautionOf(definition: Definition, hasSandbox: boolean): string {
  const { table, used, missing } = definition
  const variables = [...used, ...missing]
  const sentences = [
    whereItRuns(definition, hasSandbox),
    table.command &&
      table.trust_writable_files &&
      'It can load files that the agent can change, such as packages, which gives the agent a way out of the sandbox.',
    secretsInLine(table).some((secret) => !holdsVariable(table, secret)) &&
      `What looks like a key in its ${table.url ? 'address' : 'command line'} is stored as plain text.`,
    variables.length > 0 &&
      `It gets your ${variables.join(', ')}${isProjectProgram(definition) ? ', and the agent can change the code that it loads' : ''}.`,
  ]
  return sentences.filter(Boolean).join(' ')
}

/** As Settings show it. */
export function statusOf(server: Server, hasSandbox: boolean): McpServer {
  const { definition, failure, signingIn } = server
  const { name, projectId, file, table, problem, identity } = definition
  const signedIn = table.url && server.secrets.read().signIn ? 'done' : 'none'
  return {
    name,
    projectId,
    file,
    // Nothing of a project's is hidden: the user has to see what would run.
    settings: problem ? null : settingsOf(name, table, projectId ? 'shown' : 'hidden'),
    state: stateOf(server),
    cause: failure instanceof NeedsSignIn && !failure.failed ? null : causeOf(server),
    caution: problem ? null : cautionOf(definition, hasSandbox),
    digest: projectId && !problem ? identity : null,
    signIn: signingIn ? 'waiting' : signedIn,
    tools: server.catalog?.tools.length ?? null,
    asksIn: server.questions > 0 ? server.threadId : null,
  }
}

/** Why a server's tools are missing, or will not work. */
function whyUnavailable(server: Server): string | null {
  const { name, standing, problem, file } = server.definition
  if (standing === 'disabled') return null
  if (standing === 'awaiting-consent') return `The MCP server ${name} in ${file} waits for your consent, in Settings.`
  if (problem) return `An MCP server is left out: ${problem}`
  if (server.state === 'stopped') return server.failure && `The MCP server ${name} is not running. ${causeOf(server)}`
  if (server.failure || server.catalog) return null
  return `The MCP server ${name} is still starting. Its tools are offered once it is ready.`
}

/** A server that names the project by its full path works there, whichever worktree calls it. */
function whyMisplaced(thread: Thread, { definition, usable, options }: Server): string | null {
  const { warrantHome, permissions } = options
  const project = permissions.leftBehindBy(thread)
  if (!project || !usable) return null
  const { args = [], cwd = '' } = definition.expanded
  const isTied = [cwd, ...args.map((arg) => arg.replace(/^-[\w-]+=/, ''))]
    .filter((word) => path.isAbsolute(word) || word.startsWith('~'))
    .some((word) => isInside(project, warrantHome.resolve(warrantHome.user, word)))
  if (!isTied) return null
  return `The MCP server ${definition.name} is set up with a path in ${project}. What it reads or changes there is not in this thread’s worktree.`
}

/** What a thread's user should know about its servers. */
export const warningsFor = (thread: Thread, servers: Server[]): string[] =>
  servers.flatMap((server) => [whyUnavailable(server), whyMisplaced(thread, server)]).filter((why) => why !== null)
