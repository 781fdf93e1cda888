import { messageOf, Refusal } from '../../shared/errors.ts'
import { newId, TurnId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import { runLoop, type Agent } from '../agent/loop.ts'
import { readProjectInstructions } from '../agent/project-instructions.ts'
import { contextMessage, environmentMessage, instructionsFor, permissionsMessage } from '../agent/prompt.ts'
import type { Config } from '../config/config-file.ts'
import type { Model } from '../models/model.ts'
import { isFolder } from '../sandbox/paths.ts'
import { covers } from '../sandbox/policy.ts'
import { tools } from '../tools/tools.ts'
import { Recorder } from './recorder.ts'
import { answerOpenCalls } from './recovery.ts'
import type { Services, Workbench } from './workbench.ts'

/** The reason with which a turn's signal is aborted. */
export class Halt extends Error {
  readonly status: 'stopped' | 'interrupted'

  constructor(status: Halt['status']) {
    super(`The turn was ${status}.`)
    this.status = status
  }
}

export interface TurnRequest {
  /** Null goes on from the last turn. */
  text: string | null
  model: Model
  config: Config
  maxSteps?: number | undefined
  signal: AbortSignal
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

/** Stores the turn and its message, or throws and stores nothing. The returned function runs it to its end. */
export async function prepareTurn(
  services: Services,
  bench: Workbench,
  request: TurnRequest,
): Promise<() => Promise<Turn>> {
  const { store, feed, sandbox, permissions, approvals } = services
  const { text, model, config, signal } = request
  const { id: threadId, projectId, cwd } = bench.thread
  await checkFolder(services, bench.thread)

  const turnId = newId(TurnId)
  const gate = bench.gateFor(turnId, signal)
  const project = store.projects.get(projectId)
  const instructions = instructionsFor(config, sandbox.home)
  const [status, rules] = await Promise.all([
    sandbox.status(),
    readProjectInstructions(project.path, cwd, (file) => gate.read(file)),
  ])
  const access = () => {
    const thread = bench.thread
    return permissionsMessage({
      mode: thread.mode,
      grants: permissions.grantsOf(thread),
      sandbox: status,
      attended: approvals.attended,
    })
  }
  const environment = () => environmentMessage(cwd, new Date())

  const recorder = store.transaction(() => {
    const { state, title } = bench.thread
    if (state === 'running') throw new Refusal(BUSY)
    if (text === null && (state === 'new' || state === 'completed')) throw new Refusal('There is nothing to continue.')
    const usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 }
    const turn: Turn = {
      id: turnId,
      status: 'running',
      error: null,
      model: model.name,
      usage,
      startedAt: Date.now(),
      endedAt: null,
    }
    store.turns.add(threadId, store.owners.claim(), turn)
    feed.thread(threadId, { type: 'turn/changed', turn })
    feed.updateThread(threadId, {
      state: 'running',
      progress: null,
      updatedAt: turn.startedAt,
      title: state === 'new' && text ? titleFrom(text) : title,
    })

    if (state === 'failed') answerOpenCalls(services, threadId, turnId)
    const writer = new Recorder(services, threadId, turn)
    writer.tell([
      access(),
      contextMessage('developer', 'user_instructions', config.developer_instructions?.trim() ?? ''),
      contextMessage('user', 'project_instructions', rules.text),
      environment(),
    ])
    if (state === 'stopped' || state === 'interrupted') writer.add(contextMessage('user', 'note', CUT_OFF))
    writer.add(
      text === null
        ? contextMessage('user', 'note', CONTINUE)
        : { kind: 'message', role: 'user', source: 'user', text },
    )
    for (const problem of rules.problems) writer.show({ type: 'notice', level: 'warning', text: problem })
    return writer
  })

  const { home, backend } = sandbox
  const agent: Agent = {
    model,
    instructions,
    cacheKey: threadId,
    tools,
    context: {
      cwd,
      home,
      images: home.images(threadId),
      systemFolders: backend?.systemFolders ?? [],
      signal,
      gate,
      commands: bench.commands,
    },
    transcript: recorder,
    situation: () => [access(), environment()],
    maxSteps: request.maxSteps ?? limits.stepsPerTurn,
  }

  return async () => {
    let audit: (() => Promise<void>) | undefined
    let ending: Pick<Turn, 'status' | 'error'>
    try {
      audit = await bench.beginTurn(turnId)
      ending = await runLoop(agent)
    } catch (error) {
      const reason: unknown = signal.aborted ? signal.reason : error
      ending =
        reason instanceof Halt ? { status: reason.status, error: null } : { status: 'failed', error: messageOf(reason) }
    }
    store.transaction(() => {
      recorder.updateTurn({ ...ending, endedAt: Date.now() })
      feed.updateThread(threadId, { state: ending.status })
    })
    bench.later(audit?.())
    return recorder.turn
  }
}
