import { writeFile } from 'node:fs/promises'
import path from 'node:path'
import type { Mode } from '../../shared/access.ts'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { Item } from '../../shared/items.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { Thread } from '../../shared/threads.ts'
import { asRefusal } from '../access/real-path.ts'
import type { Engine } from '../api/engine.ts'
import { realFolder, repositoryOf } from '../api/folders.ts'
import { projectAt } from '../api/projects.ts'
import { textOf } from '../config/text.ts'
import type { Overrides } from '../models/endpoint.ts'
import { isInside } from '../sandbox/paths.ts'
import { endEvent, failureOf, itemEvent } from './exec-events.ts'
import { inert, progressOf, receiptLines } from './exec-progress.ts'
import { latestThread, namedThread, quitSignal, UsageError, withEngine } from './headless.ts'

export const SANDBOX_MODES = {
  'read-only': 'read-only',
  'workspace-write': 'auto',
  'danger-full-access': 'full-access',
} as const satisfies Record<string, Mode>

const CALLS: Item['body']['type'][] = ['command_execution', 'file_change', 'tool_error']

export interface ExecOptions extends Overrides {
  json?: boolean
  cd?: string
  addDir?: string[]
  sandbox?: keyof typeof SANDBOX_MODES
  outputLastMessage?: string
  maxSteps?: number
  check?: string[]
}

/** `resume` is a thread's id, or true for this folder's latest. */
export interface ExecTarget {
  prompt: string | undefined
  resume?: string | true
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of process.stdin) {
    const bytes = Buffer.from(chunk)
    chunks.push(bytes)
    size += bytes.length
    // UTF-16 takes up to twice the bytes; the exact limit is checked on the text.
    if (size > 2 * limits.message + 2) {
      throw new Refusal(
        `The prompt is longer than ${formatSize(limits.message)}. Put the text in a file and name the file.`,
      )
    }
  }
  return textOf(Buffer.concat(chunks))
}

async function promptOf({ prompt, resume }: ExecTarget): Promise<string | null> {
  const text = prompt === '-' || (prompt === undefined && !process.stdin.isTTY) ? await readStdin() : (prompt ?? '')
  if (text.trim() !== '') return text
  if (resume) return null
  throw new UsageError('There is no prompt. Give it as an argument or on standard input.')
}

/** Grants the folders for this run, and finds or makes the thread. */
async function threadFor(engine: Engine, { resume }: ExecTarget, options: ExecOptions): Promise<Thread> {
  const { store, permissions, home } = engine
  const named = typeof resume === 'string' ? namedThread(engine, resume) : undefined
  const cwd = await realFolder(options.cd ?? named?.cwd ?? '.')
  const root = named ? store.projects.get(named.projectId).path : (repositoryOf(cwd, home) ?? cwd)
  if (!isInside(root, cwd)) throw new UsageError(`That thread works in ${root}, and ${cwd} is outside it.`)
  const added = await Promise.all((options.addDir ?? []).map(realFolder))
  if (isInside(root, home.user) && !added.includes(root)) {
    throw new Refusal(
      `${root} holds your whole home folder, which is never granted implicitly. Run in a project's folder, or name it with --add-dir.`,
    )
  }
  for (const folder of [root, ...added]) permissions.grantForThisRun(folder)

  const mode = options.sandbox && SANDBOX_MODES[options.sandbox]
  const thread = resume
    ? (named ?? latestThread(engine, cwd))
    : engine.threads.create(projectAt(engine, root), cwd, mode === 'read-only' ? mode : 'auto')
  if (thread.state === 'running') throw new Refusal('That thread is running a turn in another Warrant process.')
  store.threads.override(thread.id, {
    cwd,
    // Full access is never inherited by a run that did not ask for it.
    mode: mode ?? (thread.mode === 'full-access' ? 'auto' : thread.mode),
    ...(options.check && { checks: { commands: options.check, commit: false } }),
  })
  return store.threads.get(thread.id)
}

export async function exec(target: ExecTarget, options: ExecOptions): Promise<number> {
  const print = (event: object | null): void => {
    if (options.json && event) process.stdout.write(`${JSON.stringify(event)}\n`)
  }
  const say = (line: string | null): void => {
    if (!options.json && line) console.error(inert(line))
  }
  let said: { position: number; text: string }[] = []
  function report(item: Item): void {
    const { body, status, position } = item
    // The answer is what the model said after its last call.
    if (body.type === 'agent_message' && status === 'completed') said.push({ position, text: body.text })
    else if (CALLS.includes(body.type) && !('askedBy' in body && body.askedBy === 'warrant'))
      said = said.filter((message) => message.position > position)
    print(itemEvent(item))
    say(progressOf(item))
  }

  try {
    const prompt = await promptOf(target)
    if (options.outputLastMessage) await realFolder(path.dirname(options.outputLastMessage))
    const quit = quitSignal()
    const turn = await withEngine(false, options, async (engine) => {
      const thread = await threadFor(engine, target, options)
      let begun = false
      engine.feed.on('thread', (_id, event) => {
        if (!begun && event.type === 'turn/changed' && event.turn.status === 'running') {
          begun = true
          print({ type: 'thread.started', thread_id: thread.id })
          print({ type: 'turn.started' })
          say(`thread ${thread.id}`)
        }
        if (begun && event.type === 'item/changed') report(event.item)
      })
      const { ended } = await engine.threads
        .start(thread.id, prompt === null ? { kind: 'continue' } : { kind: 'message', text: prompt })
        .catch((error: unknown) => {
          if (!target.resume) engine.store.threads.removeIfUnused(thread.id)
          throw error
        })
      const status = await engine.sandbox.status()
      if (status.state === 'off' && thread.mode !== 'full-access')
        console.error(`warning: ${status.cause} Commands will be denied. ${status.fix}`)
      await Promise.race([ended, quit.then(() => engine.threads.stop(thread.id))])
      const { id } = await ended
      // A stopped turn's receipt comes a moment later.
      await engine.settling.get(id)
      return { ...(await ended), receipt: engine.store.turns.get(id).receipt }
    })

    const answer = said.map(({ text }) => text).join('\n\n')
    if (turn.status === 'completed' && !options.json) console.log(process.stdout.isTTY ? inert(answer) : answer)
    if (turn.status === 'completed' && options.outputLastMessage) {
      await writeFile(options.outputLastMessage, answer).catch((error: unknown) => {
        throw asRefusal(error, `Cannot write ${options.outputLastMessage}`)
      })
    }
    print(endEvent(turn))
    say(turn.receipt && receiptLines(turn.receipt))
    if (turn.status !== 'completed') console.error(inert(`error: ${failureOf(turn)}`))
    return turn.status === 'completed' ? 0 : turn.status === 'stopped' ? 130 : 1
  } catch (error) {
    if (!(error instanceof UsageError)) print({ type: 'turn.failed', error: { message: messageOf(error) } })
    throw error
  }
}
