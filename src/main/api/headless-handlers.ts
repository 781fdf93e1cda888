import { FieldRefusal, Refusal } from '../../shared/errors.ts'
import type { AppEvent, ThreadEvent } from '../../shared/events.ts'
import type { FullReceipt } from '../../shared/headless-methods.ts'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import type { Handlers } from '../../shared/methods.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { settingsOf } from '../evidence/plan.ts'
import { receiptLines } from '../evidence/receipt-lines.ts'
import { CheckRecords } from '../evidence/records.ts'
import { entryOf, isMereChangeOfBehaviour, testsIn, withMarks } from '../evidence/verdict.ts'
import { mergeBaseWith } from '../git/repository.ts'
import type { Store } from '../store/store.ts'
import type { Engine } from './engine.ts'
import { realFolder } from './folders.ts'
import { latestThread, listThreads, openThread } from './headless-threads.ts'
import type { Subscriptions, Source } from './subscriptions.ts'

async function fullReceipt(store: Store, warrantHome: WarrantHome, turnId: TurnId): Promise<FullReceipt | null> {
  const { threadId, receipt } = store.turns.get(turnId)
  if (!receipt) return null
  const lines = receiptLines(receipt)
  const groups = receipt.proof?.groups ?? []
  const stored = receipt.proof && (await new CheckRecords(warrantHome, threadId).findings(receipt.proof.id))
  if (!stored) return { receipt, lines, groups, judged: null }
  const findings = withMarks(stored, store, store.threads.get(threadId))
  return {
    receipt,
    lines,
    groups: groups.map(({ group }) => ({ group, tests: testsIn(findings.checks, group).map(entryOf) })),
    judged: {
      paths: findings.edits?.map(({ path }) => path) ?? [],
      isMereChangeOfBehaviour: isMereChangeOfBehaviour(findings),
    },
  }
}

function changesOf({ feed }: Store, threadId: ThreadId, afterEach: () => void): Source {
  return {
    snapshot: () => [],
    listen(send) {
      const onThread = (id: ThreadId, event: ThreadEvent | AppEvent): void => {
        if (id !== threadId) return
        send(event)
        afterEach()
      }
      const onApp = (event: AppEvent) => event.type === 'thread/changed' && onThread(event.thread.id, event)
      feed.on('thread', onThread).on('app', onApp)
      return () => feed.off('thread', onThread).off('app', onApp)
    },
  }
}

/** The methods that only the command line may use. */
export function headlessHandlers(engine: Engine, subscriptions: Subscriptions) {
  const { store, threads, sandbox, connections, warrantHome, receipts } = engine

  return {
    async 'headless/setup'() {
      const { defaultModel, configProblem } = connections.status()
      return { sandbox: await sandbox.status(), defaultModel, configProblem }
    },

    'headless/listThreads': (listing) => listThreads(engine, listing),
    'headless/latestThread': async ({ folder }) => latestThread(store, warrantHome, await realFolder(folder)),
    async 'headless/openThread'(opening) {
      const thread = await openThread(engine, opening)
      return { thread, hasRequiredChecks: settingsOf(store, thread).commands.length > 0 }
    },
    'headless/discardThread': ({ threadId }) => store.threads.discard(threadId),
    'headless/follow'({ subscription, threadId }) {
      // The client is in this process, and has handled a frame by the time that it is sent.
      const acknowledge = () => subscriptions.acknowledge(subscription, Infinity)
      return subscriptions.open(subscription, async () => changesOf(store, threadId, acknowledge))
    },

    async 'headless/check'({ threadId, base: revision, anyway }) {
      const root = store.threads.rootById(threadId)
      const base =
        revision === undefined
          ? undefined
          : await mergeBaseWith(root, revision, sandbox.environment).catch((error: unknown) => {
              throw error instanceof Refusal ? new FieldRefusal('base', error.message) : error
            })
      await threads.start(threadId, { kind: 'checks', what: 'uncommitted', base, anyway })
    },
    'headless/stop': ({ threadId }) => threads.stop(threadId),
    async 'headless/receipt'({ turnId }) {
      await receipts.pending.get(turnId)
      return fullReceipt(store, warrantHome, turnId)
    },
    async 'headless/turns'({ threadId }) {
      await receipts.complete(threadId)
      return { turns: store.turns.all(threadId), lastUndone: store.turns.lastUndone(threadId) }
    },
  } satisfies Partial<Handlers>
}
