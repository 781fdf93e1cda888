import type { ItemId, RunId } from '../../shared/ids.ts'
import { tailOf } from '../../shared/text.ts'
import type { Command, Exit } from '../sandbox/command.ts'
import { plainText } from '../sandbox/output.ts'
import type { View } from '../sandbox/views/view.ts'
import { obstacleOf } from '../tools/command-report.ts'
import type { CheckContext } from './context.ts'
import type { Run } from './records.ts'
import { startRecording } from './runners/recording.ts'

const TAIL_CHARS = 4000
const MISSING =
  /^(?:\S*sh|\S*env|make\S*): .*(?:not found|No such file or directory)$|^\S*python\S*: No module named \S+$|^error: no such command.*|^.*Command "\S+" not found.*/m
const UNANSWERED = /^.*(?:ECONNREFUSED|connection refused|could not connect to server).*$/im

export const WATCHES = 'It runs in watch mode, and so never ends.'

export function notRun(id: RunId, ending: Run['ending'], cause: string): Run {
  const nothing = { itemId: null, exitCode: null, durationMs: 0, counted: false, tests: [], tail: '' }
  return { id, ending, cause, ...nothing, unread: false, copied: false }
}

function whyEnded({ ended, durationMs: ms }: Exit): string {
  if (ended === 'revoked') return 'It was stopped, because access was narrowed.'
  if (ended !== 'timeout') return 'It was stopped.'
  const time = ms < 120_000 ? `${Math.round(ms / 1000)} s` : `${Math.round(ms / 60_000)} minutes`
  return `It had not ended after ${time}. It may hang, or wait for input.`
}

/** Reads the results of a command that is about to start in the project, or in a view of it. */
export async function recordRun(context: CheckContext, cwd: string, sandboxed: boolean, view?: View) {
  const { temporary: scratch, temporaryInside } = (view ? context.viewCommands : context.commands).threadSandbox
  const { root, written } = view ?? { root: context.root, written: context.root }
  const scratchAs = sandboxed ? temporaryInside : scratch
  const recording = await startRecording({ scratch, scratchAs, root, cwd, written })

  /** Tells a check that failed from one that could not run, once its command has ended. */
  async function runOf(command: Command, id: RunId, itemId: ItemId | null): Promise<Run> {
    const exit = await command.exited
    const { runners, tests, problem } = context.secrets.hideIn(await recording.read())
    const printed = context.secrets.hide(plainText(command.terminal.scrollback.slice(-4 * TAIL_CHARS)))
    const tail = tailOf(printed.trim(), TAIL_CHARS)
    const [counted, exitCode, durationMs] = [runners.length > 0, exit.ended ? null : exit.code, exit.durationMs]
    const run = { id, itemId, exitCode, durationMs, counted, tests, tail, unread: false, copied: false }
    if (exit.ended) {
      const cause = recording.isWatching() ? WATCHES : whyEnded(exit)
      return { ...run, ending: exit.ended === 'timeout' ? 'timeout' : 'unfinished', cause }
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
  return { ...recording, runOf }
}

/** Whether a command said that it lacks a program among these words, as it does for a mistyped one. */
export function lacksProgram(words: string[], { terminal }: Command): boolean {
  const lines = plainText(terminal.scrollback.slice(-TAIL_CHARS)).split('\n')
  const isProgram = (word: string): boolean => /^[\w./]/.test(word) && words.includes(word)
  return lines.some((line) => MISSING.test(line) && line.split(/[\s:"]+/).some(isProgram))
}
