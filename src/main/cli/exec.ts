import { writeFile } from 'node:fs/promises'
import path from 'node:path'
import { messageOf, UsageError } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { EngineOptions } from '../api/engine.ts'
import { realFolder } from '../api/folders.ts'
import { asRefusal } from '../system/real-path.ts'
import { withClient, type Client } from './client.ts'
import { promptOf, readImages, type Image } from './exec-input.ts'
import { createReport, type Report } from './exec-report.ts'
import { endEvent, failureOf } from './json-output.ts'
import { layersOf } from './settings-flags.ts'
import { quitSignal } from './signals.ts'
import { printable, printedReceipt } from './text-output.ts'
import { followTurn, openThread, type ThreadOptions } from './thread.ts'

export interface ExecOptions
  extends ThreadOptions, Pick<EngineOptions, 'model' | 'baseUrl' | 'api' | 'contextWindow' | 'maxSteps'> {
  json?: boolean
  image?: string[]
  outputSchema?: string
  outputLastMessage?: string
}

/** `resume` is a thread's id, or true for this folder's latest. */
export interface ExecTarget {
  prompt: string | undefined
  resume?: string | true
}

/** Without a text, the unfinished turn goes on. */
async function startTurn(client: Client, threadId: ThreadId, text: string | null, images: Image[], inWorktree = false) {
  if (text === null) return client.call('turn/continue', { threadId })
  const added = await Promise.all(images.map((image) => client.call('attachment/add', { threadId, ...image })))
  const attachments = added.map(({ id }) => id)
  return client.call('turn/start', { threadId, text, attachments, ...(inWorktree && { worktree: { kind: 'files' } }) })
}

async function endEphemeral(client: Client, threadId: ThreadId): Promise<void> {
  const kept = await client.call('headless/endEphemeral', { threadId })
  if (kept) console.error(`The conversation is erased. To take back its changes: warrant undo ${kept}`)
}

async function run({ resume, prompt }: ExecTarget, options: ExecOptions, report: Report): Promise<number> {
  const { outputSchema: schemaFile, outputLastMessage: answerFile, ephemeral } = options
  const layers = layersOf(options)
  if (ephemeral && (resume || options.worktree))
    throw new UsageError(`--ephemeral keeps no thread, so it cannot go with ${resume ? 'resume' : '--worktree'}.`)
  const shape = schemaFile === undefined ? null : await (await import('./exec-schema.ts')).readOutputSchema(schemaFile)
  const images = await readImages(options.image)
  const text = await promptOf(prompt, resume !== undefined)
  if (text === null && images.length > 0) throw new UsageError('An image needs a prompt to go with it.')
  if (answerFile) await realFolder(path.dirname(answerFile))

  const quit = quitSignal()
  const engineOptions = { ...options, layers, outputSchema: shape?.schema, checksAnyway: options.check !== undefined }
  async function runIn(client: Client, thread: Thread, hasRequiredChecks: boolean) {
    const threadId = thread.id
    // Only a schema or a required check can still overturn an answer once its checks have begun.
    const answersEarly = !shape && !hasRequiredChecks
    const { ended } = await followTurn(client, thread, {
      onStart: report.start,
      onItem: report.item,
      onChecks: () => answersEarly && report.answer(report.messages().join('\n\n')),
    })
    await startTurn(client, threadId, text, images, options.worktree).catch(async (error: unknown) => {
      if (!resume) await client.call('headless/discardThread', { threadId })
      throw error
    })
    const { sandbox } = await client.call('headless/setup', {})
    if (sandbox.state === 'off' && thread.mode !== 'full-access')
      console.error(`warning: ${sandbox.cause} Commands will be denied. ${sandbox.fix}`)
    if (!(await Promise.race([ended, quit]))) await client.call('headless/stop', { threadId })
    const turn = await ended
    return { ran: turn, receipt: await client.call('headless/receipt', { turnId: turn.id }) }
  }
  const { ran, receipt } = await withClient(engineOptions, async (client) => {
    const { thread, hasRequiredChecks } = await openThread(client, resume, options)
    return runIn(client, thread, hasRequiredChecks).finally(() => ephemeral && endEphemeral(client, thread.id))
  })

  // Two messages in a row make no JSON document.
  const answer = shape ? (report.messages().at(-1) ?? '') : report.messages().join('\n\n')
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
  report.event(endEvent(turn, receipt))
  report.progress(receipt && printedReceipt(receipt))
  if (turn.status === 'completed') return 0
  console.error(printable(`error: ${failureOf(turn)}`))
  return turn.status === 'stopped' ? 130 : 1
}

export async function exec(target: ExecTarget, options: ExecOptions): Promise<number> {
  const report = createReport(options.json ?? false)
  return run(target, options, report).catch((error: unknown) => {
    if (!(error instanceof UsageError)) report.event({ type: 'turn.failed', error: { message: messageOf(error) } })
    throw error
  })
}
