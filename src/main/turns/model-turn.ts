import type { SandboxStatus } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Gate } from '../access/gate.ts'
import type { Permissions } from '../access/permissions.ts'
import type { Agent, Cooldowns } from '../agent/agent.ts'
import { runCompaction, runLoop } from '../agent/loop.ts'
import { readKnowledge } from '../agent/project-instructions.ts'
import {
  permissionsMessage,
  contextMessage,
  notesMessage,
  environmentMessage,
  instructionsFor,
} from '../agent/prompt.ts'
import type { Config } from '../config/config-file.ts'
import { latestFacts } from '../evidence/model-report.ts'
import { type Check, commandLineOf, planChecks, settingsOf } from '../evidence/plan.ts'
import type { McpServers } from '../mcp/servers.ts'
import { familyOf } from '../models/catalogue.ts'
import type { Model } from '../models/model.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Message } from '../store/history.ts'
import type { Said } from '../store/queue.ts'
import type { Store } from '../store/store.ts'
import { UNTITLED } from '../store/threads.ts'
import type { ParentTurn } from '../threads/parallel/children.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Timeline } from '../threads/timeline.ts'
import { titleFrom } from '../threads/titles.ts'
import type { ModelInput } from '../threads/turn-input.ts'
import type { Children } from '../tools/child-agents.ts'
import { refreshAndMend } from '../tools/placeholders.ts'
import type { Tool } from '../tools/tool.ts'
import { editTools, toolsFor } from '../tools/tools.ts'
import type { TurnContext } from './context.ts'
import { createRecorder, type Recorder, isOverspent } from './recorder.ts'
import type { SetUp } from './set-up.ts'
import type { Slot } from './slots.ts'

/** The model of a turn, and what it has to work with. */
export interface TurnConfiguration {
  model: Model
  config: Config
  web: { tools: Tool[]; hosted: boolean }
  /** Null at the depth where a thread can have no more. */
  children: ((parentTurn: ParentTurn) => Children) | null
  maxSteps: number
  /** The checks run even if the turn changes no file, as under `--check`. */
  checksAnyway: boolean
  outputSchema: Record<string, unknown> | undefined
}

/** What is read for the model before its turn is stored. */
interface Briefing extends TurnConfiguration {
  kind: ModelInput['kind']
  instructions: string
  editing: Tool[]
  sandboxStatus: SandboxStatus
  /** The checks that the model is told of, and what they last found. */
  checks: Check[]
  facts: string | null
  knowledge: Awaited<ReturnType<typeof readKnowledge>>
}

/** The model's part of a turn that has been stored. */
export type Conversation = Briefing & { recorder: Recorder }

const CONTINUE = 'The user asks you to go on from where the last turn ended.'
const CUT_OFF = 'The last turn was ended before it was done, and so were the commands that it started.'

/** How the thread changes as a turn begins. */
function beginning(thread: Thread, said: Said | null, { kind, config }: Briefing): Partial<Thread> {
  const { state, spendingLimit, usage, title, parent } = thread
  const dollars = config.spending_limit
  if (kind === 'continue' && (state === 'new' || state === 'completed'))
    throw new Refusal('There is nothing to continue.')
  const allowsMore = kind === 'continue' && state === 'paused' && spendingLimit && isOverspent(thread)
  return {
    ...(said && { progress: null }),
    ...(said && title === UNTITLED && { title: titleFrom(said.text.trim() || (said.attachments[0]?.name ?? '')) }),
    ...(state === 'new' && !parent && { spendingLimit: spendingLimit ?? (dollars ? { dollars, from: 0 } : null) }),
    ...(allowsMore && { spendingLimit: { ...spendingLimit, from: usage.dollars } }),
  }
}

/** The model's part of a turn: what it is told, which tools it has, and its loop. */
export function createModelTurns(
  store: Store,
  timeline: Timeline,
  permissions: Permissions,
  sandbox: Sandbox,
  mcp: McpServers,
  setUp: SetUp,
  configure: (thread: Thread) => Promise<TurnConfiguration>,
  attended: boolean,
) {
  const { warrantHome } = sandbox
  const cooldowns: Cooldowns = new Map()

  async function brief({ thread, root, secrets }: ThreadRuntime, input: ModelInput, gate: Gate): Promise<Briefing> {
    const configuration = await configure(thread)
    const { config, model } = configuration
    const editing = editTools(familyOf(model.name).patches ?? false)
    const instructions = instructionsFor(config, warrantHome, editing)
    const [sandboxStatus, facts, { checks }, knowledge] = await Promise.all([
      sandbox.status(),
      (input.kind === 'message' && input.facts) || latestFacts(store, warrantHome, thread),
      planChecks(settingsOf(store, thread), setUp.arrivals.folderToPlanIn(root)),
      readKnowledge({ root, cwd: thread.cwd, warrantHome, config, admit: (file) => gate.read(file) }),
      secrets.refresh(),
    ])
    return { ...configuration, kind: input.kind, instructions, editing, sandboxStatus, checks, facts, knowledge }
  }

  /** The permissions, instructions, notes and environment as they are now. */
  function standing(thread: Thread, { config, sandboxStatus, checks, knowledge }: Briefing): Message[] {
    return [
      permissionsMessage({
        mode: permissions.modeOf(thread),
        grants: permissions.grantsOf(thread),
        sandbox: sandboxStatus,
        attended,
        checks: checks.map((check) => ({ command: commandLineOf(check), required: check.required })),
        planning: thread.planning,
      }),
      contextMessage('developer', 'user_instructions', config.developer_instructions?.trim() ?? ''),
      contextMessage('user', 'project_instructions', knowledge.text),
      notesMessage(store.notes.of(thread)),
      environmentMessage(thread.cwd, setUp.arrivals.describe(thread), new Date()),
    ]
  }

  /** Stores the turn's first messages. Call it in the transaction that stores the turn, with the thread as it was. */
  function open(
    runtime: ThreadRuntime,
    before: Thread,
    turn: Turn,
    said: Said | null,
    briefing: Briefing,
  ): Conversation {
    const { kind, facts, knowledge } = briefing
    const thread = store.threads.update(runtime.id, beginning(before, runtime.secrets.hideIn(said), briefing))
    const recorder = createRecorder(store, timeline, runtime, turn, briefing.model)
    if (kind === 'compact' && !recorder.sent.compactable) throw new Refusal('There is nothing to compact yet.')

    recorder.sent.tell(standing(thread, briefing))
    if (before.state === 'stopped' || before.state === 'interrupted') recorder.notice(CUT_OFF)
    recorder.passOnNotices()
    if (facts && kind !== 'compact') recorder.notice(`Warrant ran the checks. ${facts}`)
    if (said) recorder.say(said)
    if (kind === 'continue') recorder.notice(CONTINUE)
    knowledge.problems.forEach(recorder.warn)
    permissions.restrictions.warningsIn(thread.projectId).forEach(recorder.warn)

    // The turn that is continued may have ended before its checks.
    const decider = before.receipt && store.turns.find(before.receipt.turnId)
    const owesChecks = kind === 'continue' && Boolean(decider?.receipt?.proof) && decider?.status !== 'completed'
    return { ...briefing, recorder, checksAnyway: briefing.checksAnyway || owesChecks }
  }

  /** Warrant's own tools. Those of MCP servers come and go, and follow these. */
  function ownTools(runtime: ThreadRuntime, conversation: Conversation, context: TurnContext, slot: Slot): Tool[] {
    const { editing, knowledge, web, children, recorder } = conversation
    const asParent: ParentTurn = { threadId: runtime.id, waitFor: slot.during, count: recorder.count }
    const { commands, images } = permissions.restrictions.in(runtime.thread.projectId)
    const off = [...(commands ? ['exec_command', 'write_stdin'] : []), ...(images ? ['view_image'] : [])]
    return toolsFor({
      editing,
      configured: [...knowledge.tools, ...web.tools],
      keepNote: (note) => store.notes.add(runtime.thread, note),
      planning: {
        isOn: () => runtime.thread.planning,
        async approve(plan) {
          store.threads.update(runtime.id, { planning: false })
          recorder.amend(`I approve this plan:\n\n${plan}`)
          // A thread that plans has not done this yet.
          await setUp.prepareWorktree(context)
        },
      },
      children: children?.(asParent) ?? null,
    }).filter(({ spec }) => !off.includes(spec.name))
  }

  async function run(runtime: ThreadRuntime, conversation: Conversation, turn: TurnContext, slot: Slot) {
    const { kind, model, instructions, web, outputSchema, maxSteps, checksAnyway, recorder } = conversation
    const { tools: context, checks } = turn
    const own = ownTools(runtime, conversation, turn, slot)
    const served = kind === 'compact' ? () => [] : await mcp.toolsFor(runtime.thread, context.signal, recorder.warn)
    let offered = own
    const agent: Agent = {
      ...{ model, instructions, cooldowns, context, maxSteps },
      cacheKey: runtime.id,
      extras: { webSearch: web.hosted, outputSchema },
      transcript: recorder.transcript,
      tools: () => offered,
      verify: () => checks.afterAnswer(checksAnyway),
      situation() {
        offered = [...own, ...served()]
        const specs = offered.map(({ spec: { name, description, parameters } }) => ({ name, description, parameters }))
        return [{ kind: 'setup', instructions, tools: specs }, ...standing(runtime.thread, conversation)]
      },
    }
    try {
      return await (kind === 'compact' ? runCompaction(agent) : runLoop(agent))
    } finally {
      // A command in the background may have written a placeholder since the last call.
      if (context.commands.started > 0) await refreshAndMend(context).catch(() => {})
      // Nobody stops or archives a child, so what it alone uses would run on.
      if (runtime.thread.parent) runtime.later(runtime.releaseServers())
    }
  }

  return { brief, open, run }
}

export type ModelTurns = ReturnType<typeof createModelTurns>
