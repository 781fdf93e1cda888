import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Gate } from '../access/gate.ts'
import type { Agent, Ending } from '../agent/agent.ts'
import { runCompaction, runLoop } from '../agent/loop.ts'
import { readProjectInstructions } from '../agent/project-instructions.ts'
import { contextMessage, environmentMessage, instructionsFor, permissionsMessage } from '../agent/prompt.ts'
import type { Config } from '../config/config-file.ts'
import type { Model } from '../models/model.ts'
import { tools } from '../tools/tools.ts'
import { takeQueued } from './queue.ts'
import { checksOf } from './receipts.ts'
import { isOverspent, Recorder } from './recorder.ts'
import type { Services, Workbench } from './workbench.ts'
import type { QueuedId } from '../../shared/ids.ts'

export type ModelInput =
  | { kind: 'message'; text: string }
  | { kind: 'queued'; id: QueuedId }
  | { kind: 'continue' }
  | { kind: 'compact' }

export interface Equipment {
  model: Model
  config: Config
  maxSteps?: number | undefined
}

/** The model's part of a turn that has been stored. */
export interface ModelWork {
  recorder: Recorder
  run(context: Agent['context'], verify: Agent['verify']): Promise<Ending>
}

const CONTINUE = 'The user asks you to go on from where the last turn ended.'
const CUT_OFF = 'The last turn was ended before it was done, and so were the commands that it started.'

function titleFrom(text: string): string {
  const line = Array.from(text.trim().slice(0, 400).split('\n', 1)[0]?.replace(/\s+/g, ' ').trim() ?? '')
  return line.length > 80 ? `${line.slice(0, 79).join('')}…` : line.join('')
}

/** How the thread changes as a turn begins. */
function beginning(
  thread: Thread,
  input: ModelInput,
  text: string | null,
  { spending_limit: dollars }: Config,
): Partial<Thread> {
  const { state, spendingLimit, usage } = thread
  if (input.kind === 'continue' && (state === 'new' || state === 'completed'))
    throw new Refusal('There is nothing to continue.')
  const allowsMore = input.kind === 'continue' && state === 'paused' && spendingLimit && isOverspent(thread)
  return {
    ...(text !== null && { progress: null }),
    ...(state === 'new' && {
      title: titleFrom(text ?? ''),
      spendingLimit: spendingLimit ?? (dollars ? { dollars, from: 0 } : null),
    }),
    ...(allowsMore && { spendingLimit: { ...spendingLimit, from: usage.dollars } }),
  }
}

/** Reads what the model is to be told. Call the returned function in the transaction that stores the turn. */
export async function prepareModelWork(
  services: Services,
  bench: Workbench,
  { model, config, maxSteps = limits.stepsPerTurn }: Equipment,
  gate: Gate,
  input: ModelInput,
): Promise<(turn: Turn, before: Thread) => ModelWork> {
  const { store, feed, sandbox, permissions, approvals } = services
  const { id: threadId, projectId, cwd } = bench.thread
  const instructions = instructionsFor(config, sandbox.home)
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
      required: checksOf(store, thread).commands,
    })
  }
  const environment = () => environmentMessage(cwd, new Date())

  return (turn, before) => {
    const text = input.kind === 'message' ? input.text : input.kind === 'queued' ? takeQueued(services, input.id) : null
    feed.updateThread(threadId, beginning(before, input, text, config))
    const recorder = new Recorder(services, threadId, turn, model)
    if (input.kind === 'compact' && !recorder.compactable) throw new Refusal('There is nothing to compact yet.')
    recorder.sent.tell([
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
    if (before.state === 'stopped' || before.state === 'interrupted') recorder.note(CUT_OFF)
    recorder.passOnNotes()
    if (text !== null) recorder.say(text)
    if (input.kind === 'continue') recorder.note(CONTINUE)
    for (const problem of rules.problems) recorder.add({ type: 'notice', level: 'warning', text: problem })

    const loop = input.kind === 'compact' ? runCompaction : runLoop
    const situation = () => [access(), environment()]
    return {
      recorder,
      run: (context, verify) =>
        loop({
          model,
          instructions,
          cacheKey: threadId,
          tools,
          context,
          transcript: recorder,
          situation,
          verify,
          maxSteps,
        }),
    }
  }
}
