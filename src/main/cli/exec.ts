import { writeFile } from 'node:fs/promises'
import path from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Engine } from '../api/engine.ts'
import { realFolder } from '../api/folders.ts'
import { settingsOf } from '../evidence/plan.ts'
import type { Overrides } from '../models/endpoint.ts'
import { asRefusal } from '../system/real-path.ts'
import type { Request } from '../threads/threads.ts'
import { endEvent, failureOf, wholeTests } from './exec-events.ts'
import { promptOf, readImages } from './exec-input.ts'
import { inert, printedReceipt } from './exec-progress.ts'
import { Report } from './exec-report.ts'
import { threadFor, type ThreadOptions } from './exec-thread.ts'
import { UsageError, withEngine } from './headless.ts'
import { quitSignal } from './signals.ts'

export interface ExecOptions extends Overrides, ThreadOptions {
  json?: boolean
  image?: string[]
  outputSchema?: string
  outputLastMessage?: string
  maxSteps?: number
}

/** `resume` is a thread's id, or true for this folder's latest. */
export interface ExecTarget {
  prompt: string | undefined
  resume?: string | true
}

async function runTurn(
  engine: Engine,
  thread: Thread,
  request: Request,
  { report, quit, isFinal }: { report: Report; quit: Promise<void>; isFinal: boolean },
): Promise<Turn> {
  const { store, threads } = engine
  let begun = false
  engine.feed.on('thread', (id, event) => {
    // Child agents publish here too.
    if (id !== thread.id) return
    if (!begun && event.type === 'turn/changed' && event.turn.status === 'running') {
      begun = true
      report.start(store.threads.get(id))
    }
    if (begun && event.type === 'item/changed') report.item(event.item)
    if (isFinal && event.type === 'checks/changed') report.answer(report.messages.join('\n\n'))
  })
  const { ended } = await threads.start(thread.id, request)
  const status = await engine.sandbox.status()
  if (status.state === 'off' && thread.mode !== 'full-access')
    console.error(`warning: ${status.cause} Commands will be denied. ${status.fix}`)
  await Promise.race([ended, quit.then(() => threads.stop(thread.id))])
  const { id } = await ended
  // A stopped turn's receipt comes a moment later.
  await engine.settling.get(id)
  return { ...(await ended), receipt: store.turns.get(id).receipt }
}

async function run({ resume, ...target }: ExecTarget, options: ExecOptions, report: Report): Promise<number> {
  const { outputSchema: schemaFile, outputLastMessage: answerFile } = options
  const shape = schemaFile === undefined ? null : await (await import('./exec-schema.ts')).readOutputSchema(schemaFile)
  const images = await readImages(options.image)
  const text = await promptOf(target.prompt, resume !== undefined)
  if (text === null && images.length > 0) throw new UsageError('An image needs a prompt to go with it.')
  if (answerFile) await realFolder(path.dirname(answerFile))

  const quit = quitSignal()
  const engineOptions = { ...options, outputSchema: shape?.schema, checksAnyway: options.check !== undefined }
  const { ran, tests } = await withEngine(false, engineOptions, async (engine) => {
    const thread = await threadFor(engine, resume, options)
    try {
      const added = await Promise.all(images.map(({ name, bytes }) => engine.attachments.add(thread.id, name, bytes)))
      const details = {
        attachments: added.map(({ id }) => id),
        worktree: options.worktree ? ({ kind: 'files' } as const) : undefined,
      }
      const request: Request = text === null ? { kind: 'continue' } : { kind: 'message', text, ...details }
      // Only a schema or a required check can still overturn an answer once its checks have begun.
      const isFinal = !shape && settingsOf(engine.store, thread).commands.length === 0
      const turn = await runTurn(engine, thread, request, { report, quit, isFinal })
      return { ran: turn, tests: await wholeTests(engine, thread.id, turn.receipt) }
    } catch (error) {
      if (!resume) engine.store.threads.removeIfUnused(thread.id)
      throw error
    }
  })

  // Two messages in a row make no JSON document.
  const answer = shape ? (report.messages.at(-1) ?? '') : report.messages.join('\n\n')
  const misfit = ran.status === 'completed' && shape?.misfit(answer)
  const turn: Turn = misfit
    ? { ...ran, status: 'failed', error: `The answer does not fit ${schemaFile}: ${misfit}.` }
    : ran
  if (turn.status === 'completed') report.answer(answer)
  else report.remarks()
  if (turn.status === 'completed' && answerFile) {
    await writeFile(answerFile, answer).catch((error: unknown) => {
      throw asRefusal(error, `Cannot write ${answerFile}`)
    })
  }
  report.event(endEvent(turn, tests))
  report.progress(turn.receipt && printedReceipt(turn.receipt))
  if (turn.status !== 'completed') console.error(inert(`error: ${failureOf(turn)}`))
  return turn.status === 'completed' ? 0 : turn.status === 'stopped' ? 130 : 1
}

export async function exec(target: ExecTarget, options: ExecOptions): Promise<number> {
  const report = new Report(options.json ?? false)
  return run(target, options, report).catch((error: unknown) => {
    if (!(error instanceof UsageError)) report.event({ type: 'turn.failed', error: { message: messageOf(error) } })
    throw error
  })
}
