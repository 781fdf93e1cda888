import { Refusal } from '../../shared/errors.ts'
import type { QueuedId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Gate } from '../access/gate.ts'
import type { Agent, Ending } from '../agent/agent.ts'
import { runCompaction, runLoop } from '../agent/loop.ts'
import { readKnowledge } from '../agent/project-instructions.ts'
import {
  contextMessage,
  environmentMessage,
  instructionsFor,
  notesMessage,
  permissionsMessage,
} from '../agent/prompt.ts'
import type { Config } from '../config/config-file.ts'
import { commandLineOf, planChecks, settingsOf, type Check } from '../evidence/plan.ts'
import { latestFacts } from '../evidence/shortfall.ts'
import type { Message, Setup } from '../store/history.ts'
import { takeQueued, type Said } from '../threads/queue.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Services } from '../threads/services.ts'
import { isOverspent } from '../threads/spending.ts'
import { titleFrom, UNTITLED } from '../threads/titles.ts'
import { refreshAndMend } from '../tools/placeholders.ts'
import { toolsFor, type TurnConfiguration } from './configuration.ts'
import { Recorder } from './recorder.ts'
import type { Slot } from './slots.ts'

export type ModelInput =
  /** `facts` are what the checks found, where the message is about that. */
  | ({ kind: 'message'; facts?: string | undefined } & Said)
  | { kind: 'queued'; id: QueuedId }
  | { kind: 'continue' }
  | { kind: 'compact' }

/** The model's part of a turn that has been stored. */
export interface ModelWork {
  recorder: Recorder
  /** The checks that the model is told of. */
  checks: Check[]
  /** They run even if the turn changes no file. */
  checksAnyway: boolean
  run(turn: Pick<Agent, 'context' | 'verify'> & { slot: Slot; setUp: () => Promise<void> }): Promise<Ending>
}

const CONTINUE = 'The user asks you to go on from where the last turn ended.'
const CUT_OFF = 'The last turn was ended before it was done, and so were the commands that it started.'

/** How the thread changes as a turn begins. */
function beginning(
  thread: Thread,
  input: ModelInput,
  said: Said | null,
  { spending_limit: dollars }: Config,
): Partial<Thread> {
  const { state, spendingLimit, usage, title, parent } = thread
  if (input.kind === 'continue' && (state === 'new' || state === 'completed'))
    throw new Refusal('There is nothing to continue.')
  const allowsMore = input.kind === 'continue' && state === 'paused' && spendingLimit && isOverspent(thread)
  return {
    ...(said && { progress: null }),
    ...(said && title === UNTITLED && { title: titleFrom(said.text.trim() || (said.attachments[0]?.name ?? '')) }),
    ...(state === 'new' && !parent && { spendingLimit: spendingLimit ?? (dollars ? { dollars, from: 0 } : null) }),
    ...(allowsMore && { spendingLimit: { ...spendingLimit, from: usage.dollars } }),
  }
}

/** Reads what the model is to be told. Call the returned function in the transaction that stores the turn. */
export async function prepareModelWork(
  services: Services,
  runtime: ThreadRuntime,
  configuration: TurnConfiguration,
  gate: Gate,
  input: ModelInput,
): Promise<(turn: Turn, before: Thread) => ModelWork> {
  const { store, feed, sandbox, permissions, approvals, mcp, cooldowns } = services
  const { model, config, web, outputSchema, maxSteps = limits.stepsPerTurn } = configuration
  const { id: threadId, cwd } = runtime.thread
  const { home } = sandbox
  const instructions = instructionsFor(config, home)
  const root = store.threads.rootOf(runtime.thread)
  const secrets = services.secrets.of(threadId)
  const [status, facts, { checks }, knowledge] = await Promise.all([
    sandbox.status(),
    (input.kind === 'message' && input.facts) || latestFacts(store, home, runtime.thread),
    planChecks(settingsOf(store, runtime.thread), root),
    readKnowledge({
      root,
      cwd,
      home,
      config,
      admit: (file) => gate.read(file),
    }),
    secrets.refresh(),
  ])

  function standing(): Message[] {
    const { thread } = runtime
    return [
      permissionsMessage({
        mode: permissions.modeOf(thread),
        grants: permissions.grantsOf(thread),
        sandbox: status,
        attended: approvals.attended,
        checks: checks.map((check) => ({ command: commandLineOf(check), required: check.required })),
        planning: thread.planning,
      }),
      contextMessage('developer', 'user_instructions', config.developer_instructions?.trim() ?? ''),
      contextMessage('user', 'project_instructions', knowledge.text),
      notesMessage(store.notes.of(thread)),
      environmentMessage(cwd, new Date()),
    ]
  }

  return (turn, before) => {
    const said = input.kind === 'message' ? input : input.kind === 'queued' ? takeQueued(services, input.id) : null
    feed.updateThread(threadId, beginning(before, input, secrets.hideIn(said), config))
    const recorder = new Recorder(services, threadId, turn, model)
    const warn = (text: string): void => recorder.add({ type: 'notice', level: 'warning', text })
    if (input.kind === 'compact' && !recorder.compactable) throw new Refusal('There is nothing to compact yet.')
    recorder.sent.tell(standing())
    if (before.state === 'stopped' || before.state === 'interrupted') recorder.note(CUT_OFF)
    recorder.passOnNews()
    if (facts && input.kind !== 'compact') recorder.note(`Warrant ran the checks. ${facts}`)
    if (said) recorder.say(said)
    if (input.kind === 'continue') recorder.note(CONTINUE)
    knowledge.problems.forEach(warn)

    async function run({ context, verify, slot, setUp }: Parameters<ModelWork['run']>[0]): Promise<Ending> {
      const own = toolsFor(services, runtime, configuration, { recorder, slot, setUp, knowledge: knowledge.tools })
      const served = input.kind === 'compact' ? () => [] : await mcp.toolsFor(runtime.thread, context.signal, warn)
      let tools = own
      function situation(): (Setup | Message)[] {
        tools = [...own, ...served()]
        const specs = tools.map(({ spec: { name, description, parameters } }) => ({ name, description, parameters }))
        return [{ kind: 'setup', instructions, tools: specs }, ...standing()]
      }
      const extras = { webSearch: web.hosted, outputSchema }
      const agent = { model, instructions, cacheKey: threadId, cooldowns, extras, context, situation, verify, maxSteps }
      return (input.kind === 'compact' ? runCompaction : runLoop)({
        ...agent,
        tools: () => tools,
        transcript: recorder,
      }).finally(async () => {
        // A command in the background may have written a placeholder since the last call.
        if (context.commands.started > 0) await refreshAndMend(context).catch(() => {})
        // Nobody stops or archives a child, so what it alone uses would run on.
        if (runtime.thread.parent) runtime.later(mcp.release(threadId))
      })
    }
    // The turn that is continued may have ended before its checks.
    const decider = before.receipt && store.turns.find(before.receipt.turnId)
    const owesChecks = input.kind === 'continue' && Boolean(decider?.receipt?.proof) && decider?.status !== 'completed'
    return { recorder, checks, checksAnyway: Boolean(configuration.checksAnyway) || owesChecks, run }
  }
}
