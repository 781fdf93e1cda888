import * as z from 'zod'
import type { Command, Exit } from '../sandbox/command.ts'
import type { Finding } from '../sandbox/obstacle.ts'
import { plainText } from '../sandbox/output.ts'
import { onlyLooks } from '../shell/looks.ts'
import { readCommand } from '../shell/read.ts'
import { mendFiles } from './placeholders.ts'
import type { ToolContext, ToolResult } from './tool.ts'

const LONGEST_WAIT_MS = 10 * 60_000

export const WaitMs = z
  .number()
  .min(0)
  .transform((ms) => Math.min(ms, LONGEST_WAIT_MS))

export function obstacleOf(command: Command, exit: Exit, { gate, commands }: Pick<ToolContext, 'gate' | 'commands'>) {
  if (!command.facts.policy || exit.ended) return null
  const output = plainText(command.terminal.scrollback.slice(-16_384))
  const finding = commands.threadSandbox.obstacleOf(command, output, exit.code)
  // No grant lets a read-only thread write.
  if (finding?.offer?.access !== 'write' || !gate.readOnly) return finding
  const explanation = `${finding.explanation} This thread is in read-only mode.`
  return { ...finding, explanation, offer: null, grantable: false }
}

function headline({ exit, facts }: Command): string {
  switch (exit?.ended) {
    case undefined:
      return `Process running with session ID ${facts.session}`
    case null:
      return `Process exited with code ${exit.code}`
    case 'timeout':
      return `Process timed out after ${exit.durationMs} ms and was ended`
    case 'stopped':
      return 'Process stopped before it finished'
    case 'revoked':
      return 'Process stopped, because the user narrowed what this thread may access'
  }
}

const advice = ({ explanation, grantable }: Finding): string =>
  `\nSandbox: ${explanation}${grantable ? ' If the task needs it, ask with request_access.' : ''}`

async function effectOf({ exit, facts: { cwd, text } }: Command): Promise<Pick<ToolResult, 'effect' | 'subject'>> {
  const failed = exit?.code !== 0 || exit.ended
  if (!exit || exit.ended === 'stopped') return {}
  if (!failed && (await readCommand(text).then(onlyLooks, () => false))) return {}
  return { effect: failed ? 'failed' : 'edited', subject: `${cwd}\0${text}` }
}

/** Waits for a command, and tells the model its state and what it printed since last time. */
export async function awaitAndReport(command: Command, waitMs: number, context: ToolContext): Promise<ToolResult> {
  await command.wait(waitMs, context.signal)
  if (command.terminal.killed) await command.wait(2000, new AbortController().signal)
  const { exit } = command
  if (!exit) await command.output.catchUp()
  // Before the call's closing snapshot, so that undo and redo never see a placeholder.
  const mended = await mendFiles(context)
  if (exit) context.commands.forget(command)
  const obstacle = exit && obstacleOf(command, exit, context)
  const said = command.denialMessages.splice(0).map((message) => `\nThe user denied a host, and says: ${message}`)
  const text = `${headline(command)}${obstacle ? advice(obstacle) : ''}${said.join('')}\nOutput:\n${command.output.take(context.resultBytes)}${mended}`
  return { text, ...(await effectOf(command)) }
}
