/** One response of the scripted model. Without a call or a patch it ends the turn. */
export interface Move {
  think?: string
  say?: string
  call?: { name: string; args: object }
  patch?: string
}

/** Yields moves that call a tool, and is resumed with each call's result, or with a failed check after an answer. */
export type Moves<Outcome> = Generator<Move, Outcome, string>

export interface Ran {
  /** Null when the command did not run, or not to its end. */
  exitCode: number | null
  result: string
}

export const isDenial = (result: string) => !result.startsWith('Process') && /\bdenied\b/.test(result)

/** The turn was stopped, or Warrant ended, before this call had an outcome. */
function wasCutOff(result: string): boolean {
  const [firstLine = ''] = result.split('\n', 1)
  return !isDenial(result) && /outcome unknown|interrupted|stopped/i.test(firstLine)
}

/** Makes a move, and again if it was cut off: each of the sample's calls is safe to repeat. */
export function* make(move: Move): Moves<string> {
  let result = yield move
  while (wasCutOff(result)) result = yield { call: move.call, patch: move.patch }
  return result
}

/** Runs a command and waits for its end, however slow the machine is. */
export function* run(args: object, words: Pick<Move, 'think' | 'say'> = {}): Moves<Ran> {
  const results = [yield* make({ ...words, call: { name: 'exec_command', args } })]
  for (;;) {
    const latest = results.at(-1) ?? ''
    const session = /^Process running with session ID (\d+)/.exec(latest)?.[1]
    if (session === undefined) {
      const code = /^Process exited with code (\d+)/.exec(latest)?.[1]
      return { exitCode: code === undefined ? null : Number(code), result: results.join('\n') }
    }
    const poll = { session_id: Number(session), yield_time_ms: 10_000 }
    results.push(yield* make({ call: { name: 'write_stdin', args: poll } }))
  }
}

/** Plays a script from its start against the results so far, and returns what comes next. */
export function replay(script: Moves<string>, results: string[]): Move {
  let step = script.next()
  for (const result of results) if (!step.done) step = script.next(result)
  return step.done ? { say: step.value } : step.value
}
