import type { ItemId, RunId } from '../../shared/ids.ts'
import { tailOf } from '../../shared/reducers.ts'
import type { Command, Exit } from '../sandbox/command.ts'
import { plainText } from '../sandbox/output.ts'
import { obstacleOf } from '../tools/command-report.ts'
import type { ToolContext } from '../tools/tool.ts'
import type { Run } from './records.ts'
import type { Recording } from './runners/recording.ts'

const TAIL_CHARS = 4000
const MISSING =
  /^(?:\S*sh|\S*env|make\S*): .*(?:not found|No such file or directory)$|^\S*python\S*: No module named \S+$|^error: no such command.*|^.*Command "\S+" not found.*/m
const UNANSWERED = /^.*(?:ECONNREFUSED|connection refused|could not connect to server).*$/im

export const WATCHES = 'It runs in watch mode, and so never ends.'

export const notRun = (id: RunId, ending: Run['ending'], cause: string): Run => ({
  id,
  itemId: null,
  exitCode: null,
  durationMs: 0,
  ending,
  cause,
  counted: false,
  tests: [],
  tail: '',
  unread: false,
  copied: false,
})

function whyEnded({ ended, durationMs }: Exit, watching: boolean): string {
  if (watching) return WATCHES
  if (ended === 'revoked') return 'It was stopped, because access was narrowed.'
  if (ended !== 'timeout') return 'It was stopped.'
  const time =
    durationMs < 120_000 ? `${Math.round(durationMs / 1000)} s` : `${Math.round(durationMs / 60_000)} minutes`
  return `It had not ended after ${time}. It may hang, or wait for input.`
}

/** Tells a check that failed from one that could not run, once its command has ended. */
export async function runOf(
  { id, itemId }: { id: RunId; itemId: ItemId | null },
  command: Command,
  recording: Recording,
  context: Pick<ToolContext, 'warrantHome' | 'systemFolders' | 'gate' | 'changes' | 'secrets'>,
): Promise<Run> {
  const exit = await command.exited
  const { runners, tests, problem } = context.secrets.hideIn(await recording.read())
  const tail = tailOf(
    context.secrets.hide(plainText(command.terminal.scrollback.slice(-4 * TAIL_CHARS))).trim(),
    TAIL_CHARS,
  )
  const counted = runners.length > 0
  const exitCode = exit.ended ? null : exit.code
  const run = { id, itemId, exitCode, durationMs: exit.durationMs, counted, tests, tail, unread: false, copied: false }
  if (exit.ended)
    return {
      ...run,
      ending: exit.ended === 'timeout' ? 'timeout' : 'unfinished',
      cause: whyEnded(exit, recording.watching),
    }

  const failures = tests.filter(({ status }) => status === 'failed')
  if (exit.code === 0 && failures.length === 0)
    return { ...run, ending: problem ? 'unfinished' : 'finished', cause: problem }
  const missing = tests.length === 0 && MISSING.exec(tail)?.[0]
  if (missing) return { ...run, ending: 'missing', cause: `A program is missing: ${missing.slice(0, 200)}` }

  const obstacle = obstacleOf(command, exit, context)
  const unanswered = UNANSWERED.exec([failures[0]?.message, tail].join('\n'))?.[0].trim().slice(0, 200)
  const cause = obstacle?.certain ? obstacle.explanation : unanswered && `A server did not answer: ${unanswered}`
  const blocked = cause && failures.every(({ suite }) => suite)
  return { ...run, ending: blocked ? 'unfinished' : 'finished', cause: cause || problem }
}

/** Whether a command said that it lacks a program of this check's, as it does for a mistyped one. */
export function lacksProgramOf(check: string, { terminal }: Command): boolean {
  const words = check.split(/\s+/).filter((word) => /^[\w./]/.test(word))
  const lines = plainText(terminal.scrollback.slice(-TAIL_CHARS)).split('\n')
  return lines.some((line) => MISSING.test(line) && line.split(/[\s:"]+/).some((word) => words.includes(word)))
}
