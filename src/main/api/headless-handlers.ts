import { narrowed, type Mode } from '../../shared/access.ts'
import { Refusal, FieldRefusal } from '../../shared/errors.ts'
import type { ThreadEvent, AppEvent } from '../../shared/events.ts'
import type { ListedThread } from '../../shared/headless-methods.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Handlers, Params } from '../../shared/methods.ts'
import type { Thread, Project } from '../../shared/threads.ts'
import { modeLimitOf } from '../access/restrictions.ts'
import type { SandboxMode } from '../config/access-settings.ts'
import { readConfig, readRequested, type Config } from '../config/config-file.ts'
import { settingsOf } from '../evidence/plan.ts'
import { receiptLines } from '../evidence/receipt-lines.ts'
import { CheckRecords } from '../evidence/records.ts'
import { entryOf, testsIn, isMereChangeOfBehaviour, withMarks } from '../evidence/verdict.ts'
import { mergeBaseWith } from '../git/repository.ts'
import { isInside } from '../system/paths.ts'
import { EPHEMERAL } from '../threads/ephemeral.ts'
import { oneForEachFolder } from '../threads/verdicts.ts'
import type { Engine } from './engine.ts'
import { realFolder, repositoryAround } from './folders.ts'
import type { Source, Subscriptions } from './subscriptions.ts'

const MODES: Record<SandboxMode, Mode> = {
  'read-only': 'read-only',
  'workspace-write': 'auto',
  'danger-full-access': 'full-access',
}

/** A file never widens what a run may do. These say so, with the flag that does. */
function unappliedIn({ sandbox_mode: mode, sandbox_workspace_write: extra }: Config, requested: Config): string[] {
  const asked = requested.sandbox_workspace_write
  const isSandboxed = mode !== 'danger-full-access' || !requested.sandbox_mode
  const unapplied = [
    mode === 'danger-full-access' && 'full access (-s danger-full-access)',
    extra?.network_access && !asked?.network_access && 'the network (-c sandbox_workspace_write.network_access=true)',
    extra?.writable_roots?.length && !asked?.writable_roots && 'writable_roots (--add-dir)',
  ].filter(Boolean)
  return isSandboxed && unapplied.length > 0
    ? [`Only a flag grants what config.toml asks for: ${unapplied.join('; ')}.`]
    : []
}

/** The methods that only the command line may use. It finds threads by the folder that it is run in. */
export function headlessHandlers(engine: Engine, subscriptions: Subscriptions) {
  const { store, warrantHome, permissions, threads, sandbox, connections, receipts, verdicts } = engine
  const rootAround = (folder: string): string => repositoryAround(folder, warrantHome) ?? folder

  /** Where a thread goes on. One in a worktree stays there, wherever the command is run. */
  async function placeToResume(thread: Thread, { folder, worktree }: Params<'headless/openThread'>) {
    const { parent, state, projectId } = thread
    if (parent) throw new FieldRefusal('resume', `That is a child agent. Resume its parent, ${parent.id}.`)
    if (worktree && !thread.worktree) throw new FieldRefusal('worktree', 'Only a new thread can move to a worktree.')
    if (state === 'running') throw new Refusal('That thread is running a turn in another Warrant process.')
    const root = store.projects.get(projectId).path
    if (thread.worktree) return { root, cwd: thread.cwd }
    const cwd = await realFolder(folder ?? thread.cwd)
    if (isInside(root, cwd)) return { root, cwd }
    throw new FieldRefusal('folder', `That thread works in ${root}, and ${cwd} is outside it.`)
  }

  /** More than the limit, where there are more. Child agents and threads without a turn are left out. */
  function latestIn(project: Project, archived: boolean, limit: number): ListedThread[] {
    const found: ListedThread[] = []
    let page = store.threads.page(project.id, undefined, archived)
    while (page.length > 0 && found.length <= limit) {
      for (const thread of page) if (!thread.parent && thread.state !== 'new') found.push({ project, thread })
      page = store.threads.page(project.id, page.at(-1), archived)
    }
    return found
  }

  return {
    async 'headless/setup'() {
      const { defaultModel, configProblem } = connections.status()
      return { sandbox: await sandbox.status(), defaultModel, configProblem }
    },

    async 'headless/listThreads'({ folder, archived, limit }) {
      const here = await realFolder(folder ?? '.')
      const root = folder === undefined ? null : rootAround(here)
      const found = store.projects
        .all()
        .filter(({ path }) => !root || path === root || path === here)
        .flatMap((project) => latestIn(project, archived, limit))
        .toSorted((a, b) => b.thread.updatedAt - a.thread.updatedAt)
      const listed = found.slice(0, limit)

      // As with exec, the project that the command is run in may be looked at.
      const own = listed.find(({ project }) => isInside(project.path, here))?.project
      if (own) permissions.grantForThisRun(own.path)
      const asFound = listed.map(({ thread }) => thread)
      for (const thread of oneForEachFolder(store, asFound)) await verdicts.refresh(thread)
      const refreshed = listed.map(({ project, thread }) => ({ project, thread: store.threads.get(thread.id) }))
      return { threads: refreshed, hasOlder: found.length > listed.length, root }
    },

    async 'headless/latestThread'({ folder, toUndo }) {
      const cwd = await realFolder(folder)
      const root = rootAround(cwd)
      const project = store.projects.at(root)
      const thread = project
        ? store.threads.latestUsed(project.id, cwd)
        : store.threads.active().find(({ worktree, parent }) => !parent && worktree?.path === root)
      const archived = toUndo && project ? store.threads.page(project.id, undefined, true) : []
      const ephemeral = archived.find(({ title }) => title === EPHEMERAL)
      if (ephemeral && ephemeral.updatedAt > (thread?.updatedAt ?? 0)) return ephemeral
      if (!thread) throw new Refusal(`There is no thread in ${root} yet.`)
      return thread
    },

    async 'headless/openThread'(opening) {
      const { resume, checks, ephemeral = false } = opening
      const requested = readRequested(warrantHome)
      const notes = unappliedIn(readConfig(warrantHome), requested)
      const mode = requested.sandbox_mode && MODES[requested.sandbox_mode]
      const { network_access: network = false, writable_roots: roots = [] } = requested.sandbox_workspace_write ?? {}
      const here = await realFolder(opening.folder ?? '.')
      const earlier = resume && store.threads.get(resume)
      const { root, cwd } = earlier ? await placeToResume(earlier, opening) : { root: rootAround(here), cwd: here }
      const others = await Promise.all(
        [...opening.otherFolders, ...roots.map((each) => warrantHome.resolve(cwd, each))].map(realFolder),
      )
      if (isInside(root, warrantHome.user) && !others.includes(root)) {
        throw new Refusal(
          `${root} holds your whole home folder, which is never granted implicitly. Run in a project's folder, or name it with --add-dir.`,
        )
      }
      for (const folder of [root, ...others]) permissions.grantForThisRun(folder)

      const project = earlier ? store.projects.get(earlier.projectId) : store.projects.save(root)
      const limit = modeLimitOf(await permissions.restrictions.read(project, true))
      permissions.restrictions.opensNetwork = network && limit?.mode !== 'read-only'
      if (limit?.mode === 'ask')
        notes.push(`By ${limit.cause}, each command and edit needs approval, and nobody can give it here.`)
      // An ephemeral thread is stored as archived, so that no list shows it while it runs.
      const stored =
        earlier ?? store.threads.create(project.id, { cwd, mode: narrowed('auto', limit), archived: ephemeral })
      if (ephemeral) engine.ephemeral.begin(stored)
      store.threads.override(stored.id, {
        ...(cwd !== stored.cwd && { cwd }),
        // Full access is never inherited by a run that did not ask for it.
        mode: narrowed(mode ?? (stored.mode === 'full-access' ? 'auto' : stored.mode), limit),
        ...(ephemeral && { archived: false }),
        ...(checks && { checks }),
      })
      const thread = store.threads.get(stored.id)
      return { thread, hasRequiredChecks: settingsOf(store, thread).commands.length > 0, notes }
    },
    'headless/endEphemeral': ({ threadId }) => engine.ephemeral.end(threadId),
    'headless/discardThread': ({ threadId }) => store.threads.discard(threadId),

    'headless/follow'({ subscription, threadId }) {
      const listen: Source['listen'] = (send) => {
        function onThread(id: ThreadId, event: ThreadEvent | AppEvent): void {
          if (id !== threadId) return
          send(event)
          // The client is in this process, and has handled a frame by the time that it is sent.
          subscriptions.acknowledge(subscription, Infinity)
        }
        const onApp = (event: AppEvent) => event.type === 'thread/changed' && onThread(event.thread.id, event)
        store.feed.on('thread', onThread).on('app', onApp)
        return () => store.feed.off('thread', onThread).off('app', onApp)
      }
      return subscriptions.open(subscription, async () => ({ snapshot: () => [], listen }))
    },

    async 'headless/check'({ threadId, base: revision, anyway }) {
      const findBase = (from: string) =>
        mergeBaseWith(store.threads.rootById(threadId), from, sandbox.environment).catch((error: unknown) => {
          throw error instanceof Refusal ? new FieldRefusal('base', error.message) : error
        })
      const base = revision === undefined ? undefined : await findBase(revision)
      await threads.start(threadId, { kind: 'checks', what: 'uncommitted', base, anyway })
    },
    'headless/stop': ({ threadId }) => threads.stop(threadId),

    async 'headless/receipt'({ turnId }) {
      await receipts.pending.get(turnId)
      const { threadId, receipt } = store.turns.get(turnId)
      if (!receipt) return null
      const lines = receiptLines(receipt)
      const groups = receipt.proof?.groups ?? []
      const stored = receipt.proof && (await new CheckRecords(warrantHome, threadId).findings(receipt.proof.id))
      if (!stored) return { receipt, lines, groups, judged: null }
      const findings = withMarks(stored, store, store.threads.get(threadId))
      const whole = groups.map(({ group }) => ({ group, tests: testsIn(findings.checks, group).map(entryOf) }))
      const paths = findings.edits?.map(({ path }) => path) ?? []
      const judged = { paths, isMereChangeOfBehaviour: isMereChangeOfBehaviour(findings) }
      return { receipt, lines, groups: whole, judged }
    },

    async 'headless/turns'({ threadId }) {
      await receipts.complete(threadId)
      return { turns: store.turns.all(threadId), lastUndone: store.turns.lastUndone(threadId) }
    },
  } satisfies Partial<Handlers>
}
