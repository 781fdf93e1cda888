import type { ApprovalRequest } from '../../../shared/access.ts'
import { reachWording } from '../access/index.ts'

export function hostAndPort({ host, port }: { host: string; port: number }): string {
  return host.includes(':') && !host.startsWith('[') ? `[${host}]:${port}` : `${host}:${port}`
}

/** For `web_fetch`, the page's address stands in place of a command. */
export const isFetch = ({ command }: { command: string }) => /^https?:\/\/\S*$/.test(command)

export function questionOf(request: ApprovalRequest): string {
  switch (request.kind) {
    case 'command':
      if (request.cause === 'no-sandbox') return 'Run this without a sandbox?'
      if (!request.sandboxed) return 'Run this outside the sandbox?'
      return request.cause === 'destructive' ? 'Run this destructive command?' : 'Run this command?'
    case 'checks':
      return request.sandboxed ? 'Run the project’s checks?' : 'Run the project’s checks outside the sandbox?'
    case 'input':
      return 'Type this into a running command?'
    case 'patch':
      return request.changes.length === 1
        ? 'Apply this change?'
        : `Apply these changes to ${request.changes.length} files?`
    case 'folder':
      return request.access === 'write' ? 'Let the agent read and write here?' : 'Let the agent read here?'
    case 'irreversible':
      return 'Allow changes that cannot be undone?'
    case 'host':
      return `Let ${isFetch(request) ? 'the agent fetch a page from' : 'this command connect to'} ${reachWording[request.reach]}?`
    case 'tool':
      return 'Call this tool?'
    case 'question':
      return 'The agent has a question'
    case 'note':
      return 'Keep this note for the whole project?'
    case 'plan':
      return 'Go ahead with this plan?'
    case 'form':
      return request.url === null ? 'An MCP server has a question' : 'An MCP server asks you to visit a page'
  }
}

const headlineOf = (markdown: string) => /[^\s#].*/.exec(markdown)?.[0].replaceAll(/\*\*|`/g, '') ?? ''

/** What was asked about, for a line of its own. */
export function subjectOf(request: ApprovalRequest, short: (path: string) => string): string {
  switch (request.kind) {
    case 'command':
      return request.command
    case 'checks':
      return request.commands.join(', ')
    case 'input':
      return request.chars
    case 'patch':
      return request.changes.map(({ path }) => path).join(', ')
    case 'folder':
      return request.path
    case 'irreversible':
      return request.paths.map(({ path }) => short(path)).join(', ')
    case 'host':
      return hostAndPort(request)
    case 'tool':
      return `${request.server} · ${request.tool}`
    case 'question':
      return headlineOf(request.question)
    case 'note':
      return request.text
    case 'plan':
      return headlineOf(request.plan)
    case 'form':
      return `${request.server} · ${request.message}`
  }
}
