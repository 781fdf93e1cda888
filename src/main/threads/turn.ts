import { messageOf, Refusal } from '../../shared/errors.ts'
import { newId, TurnId, type QueuedId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { NO_USAGE } from '../../shared/models.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Agent } from '../agent/agent.ts'
import { runCompaction, runLoop } from '../agent/loop.ts'
import { readProjectInstructions } from '../agent/project-instructions.ts'
import { contextMessage, environmentMessage, instructionsFor, permissionsMessage } from '../agent/prompt.ts'
import type { Config } from '../config/config-file.ts'
import type { Model } from '../models/model.ts'
import { isFolder } from '../sandbox/paths.ts'
import { covers } from '../sandbox/policy.ts'
import { tools } from '../tools/tools.ts'
import { takeQueued } from './queue.ts'
import { isOverspent, Recorder } from './recorder.ts'
import type { Services, Workbench } from './workbench.ts'

/** The reason with which a turn's signal is aborted. */
export class Halt extends Error {
  readonly status: 'stopped' | 'interrupted'

  constructor(status: Halt['status']) {
    super(`The turn was ${status}.`)
    this.status = status
  }
}

export type TurnInput =
  | { kind: 'message'; text: string }
  | { kind: 'queued'; id: QueuedId }
  | { kind: 'continue' }
  | { kind: 'compact' }

export interface Equipment {
  model: Model
  config: Config
  maxSteps?: number | undefined
}

export const BUSY = 'This thread is already running a turn. Wait for it, or stop it.'

const CONTINUE = 'The user asks you to go on from where the last turn ended.'
const CUT_OFF = 'The last turn was ended before it was done, and so were the commands that it started.'

function titleFrom(text: string): string {
  const line = Array.from(text.trim().slice(0, 400).split('\n', 1)[0]?.replace(/\s+/g, ' ').trim() ?? '')
  return line.length > 80 ? `${line.slice(0, 79).join('')}…` : line.join('')
}

async function checkFolder({ permissions }: Services, thread: Thread): Promise<void> {
  if (!(await isFolder(thread.cwd)))
    throw new Refusal(`The folder ${thread.cwd} is missing. Put it back, or open it in its new place.`)
  if (!covers(permissions.grantsOf(thread), { path: thread.cwd, access: 'read' })) {
    throw new Refusal(`${thread.cwd} is not granted. Open the folder again to grant it.`)
  }
}

/** How the thread changes as a turn begins. */
function beginning(
  thread: Thread,
  input: TurnInput,
  text: string | null,
  { spending_limit: dollars }: Config,
): Partial<Thread> {
  const { state, spendingLimit, usage } = thread
  if (state === 'running') throw new Refusal(BUSY)
  if (input.kind === 'continue' && (state === 'new' || state === 'completed'))
    throw new Refusal('There is nothing to continue.')
  const allowsMore = input.kind === 'continue' && state === 'paused' && spendingLimit && isOverspent(thread)
  return {
    state: 'running',
    updatedAt: Date.now(),
    ...(text !== null && { progress: null }),
    ...(state === 'new' && {
      title: titleFrom(text ?? ''),
      spendingLimit: spendingLimit ?? (dollars ? { dollars, from: 0 } : null),
    }),
    ...(allowsMore && { spendingLimit: { ...spendingLimit, from: usage.dollars } }),
  }
}

/** Stores the turn and its message, or throws and stores nothing. The returned function runs it to its end. */
export async function prepareTurn(
  services: Services,
  bench: Workbench,
  { model, config, maxSteps = limits.stepsPerTurn }: Equipment,
  input: TurnInput,
  signal: AbortSignal,
): Promise<() => Promise<Turn>> {
  const { store, feed, sandbox, permissions, approvals, recovery } = services
  const { home, backend } = sandbox
  const { id: threadId, projectId, cwd } = bench.thread
  await checkFolder(services, bench.thread)

  const turnId = newId(TurnId)
  const gate = bench.gateFor(turnId, signal)
  const instructions = instructionsFor(config, home)
  const [status, rules] = await Promise.all([
    sandbox.status(),
    readProjectInstructions(store.projects.get(projectId).path, cwd, (file) => gate.read(file)),
  ])
  const access = () => {
    const { thread } = bench
    return permissionsMessage({
      mode: thread.mode,
      grants: permissions.grantsOf(thread),
      sandbox: status,
      attended: approvals.attended,
    })
  }
  const environment = () => environmentMessage(cwd, new Date())

  const recorder = store.transaction(() => {
    const before = bench.thread
    const text = input.kind === 'message' ? input.text : input.kind === 'queued' ? takeQueued(services, input.id) : null
    feed.updateThread(threadId, beginning(before, input, text, config))
    const turn: Turn = {
      id: turnId,
      status: 'running',
      error: null,
      model: model.name,
      usage: NO_USAGE,
      startedAt: Date.now(),
      endedAt: null,
    }
    store.turns.add(threadId, store.owners.claim(), turn)
    feed.thread(threadId, { type: 'turn/changed', turn })

    const writer = new Recorder(services, threadId, turn, model)
    if (input.kind === 'compact' && !writer.compactable) throw new Refusal('There is nothing to compact yet.')
    writer.sent.tell([
      {
        kind: 'setup',
        instructions,
        tools: tools.map(({ spec: { name, description, parameters } }) => ({ name, description, parameters })),
      },
      access(),
      contextMessage('developer', 'user_instructions', config.developer_instructions?.trim() ?? ''),
      contextMessage('user', 'project_instructions', rules.text),
      environment(),
    ])
    if (before.state === 'stopped' || before.state === 'interrupted') writer.note(CUT_OFF)
    if (text !== null) writer.say(text)
    if (input.kind === 'continue') writer.note(CONTINUE)
    for (const problem of rules.problems) writer.add({ type: 'notice', level: 'warning', text: problem })
    return writer
  })

  const systemFolders = backend?.systemFolders ?? []
  const agent: Agent = {
    model,
    instructions,
    cacheKey: threadId,
    tools,
    context: { cwd, home, images: home.images(threadId), systemFolders, signal, gate, commands: bench.commands },
    transcript: recorder,
    situation: () => [access(), environment()],
    maxSteps,
  }

  return async () => {
    let audit: (() => Promise<void>) | undefined
    let ending: Pick<Turn, 'status' | 'error'>
    try {
      audit = await bench.beginTurn(turnId)
      ending = await (input.kind === 'compact' ? runCompaction : runLoop)(agent)
    } catch (error) {
      const reason: unknown = signal.aborted ? signal.reason : error
      ending =
        reason instanceof Halt ? { status: reason.status, error: null } : { status: 'failed', error: messageOf(reason) }
    }
    const turn = recovery.end(threadId, { ...recorder.turn, ...ending, endedAt: Date.now() })
    bench.later(audit?.())
    return turn
  }
}
