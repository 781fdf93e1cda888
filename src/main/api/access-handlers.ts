import { Refusal } from '../../shared/errors.ts'
import { DEFAULT_CHECKS } from '../../shared/evidence.ts'
import type { Handlers } from '../../shared/methods.ts'
import type { Project, Thread } from '../../shared/threads.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import type { Engine } from './engine.ts'
import { desktopOf } from './host.ts'

/** Choosing folders, and all that the user allows or revokes. */
export function accessHandlers(engine: Engine) {
  const { store, warrantHome, permissions, threads, approvals, relinks, folders, overview, host } = engine
  const { enforcement } = threads

  async function openProject(folder: string, settings: Partial<Project> & Pick<Project, 'mode'>): Promise<Thread> {
    const { mode } = settings
    permissions.checkGrantable(folder)
    const projectId = store.transaction(() => {
      const { id } = store.projects.save(folder, settings)
      const access = mode === 'read-only' ? 'read' : 'write'
      permissions.grant({ projectId: id, threadId: null }, folder, access, sharedGitFolderOf(folder))
      return id
    })
    // Opening it again can narrow the grant.
    await Promise.all([enforcement.grantsChanged(), overview.settled()])
    const unused = store.threads.page(projectId).find(({ state, parent }) => state === 'new' && !parent)
    const thread = unused && store.threads.update(unused.id, { mode, updatedAt: Date.now() })
    return enforcement.asSettingsAllow(thread ?? store.threads.create(projectId))
  }

  function inBrowser<Value>(act: () => Value): Value {
    if (host.desktop) throw new Refusal("On the desktop, only the system's own dialog chooses a folder.")
    return act()
  }

  return {
    async 'folder/choose'({ create }) {
      const picked = await desktopOf(host).chooseFolder(create)
      return picked === null ? null : folders.choose(picked, create)
    },
    'folder/list': (params) => inBrowser(() => folders.list(params.path)),
    'folder/pick': (params) => inBrowser(() => folders.choose(params.path, params.create)),

    'project/open': (params) => openProject(folders.pathOf(params), { mode: params.mode }),
    async 'project/openSample'() {
      const { createSampleProject } = await import('../sample/project.ts')
      const { SAMPLE_TASK: task } = await import('../sample/script.ts')
      const folder = await createSampleProject(warrantHome.file('samples'))
      const checks = { ...DEFAULT_CHECKS, commands: ['npm test'] }
      return { thread: await openProject(folder, { mode: 'auto', scripted: true, checks }), task }
    },
    'project/previewRelink': (params) =>
      relinks.warningFor(store.projects.get(params.projectId), folders.pathOf(params)),
    async 'project/relink'({ projectId, choiceId }) {
      await relinks.relink(store.projects.get(projectId), folders.pathOf({ choiceId }))
      await Promise.all([enforcement.grantsChanged(), overview.refresh()])
      store.feed.app(overview.snapshot())
    },
    'project/consent': ({ projectId, digest, given }) => permissions.answerProjectRules(projectId, digest, given),

    'approval/decide': ({ itemId, decision }) => approvals.decide(itemId, decision),

    async 'grant/add'(params) {
      const folder = folders.pathOf(params)
      permissions.addFolder(store.projects.get(params.projectId).id, folder, params.access, sharedGitFolderOf(folder))
      // It may replace a wider grant of the same folder.
      await enforcement.grantsChanged()
    },
    'grant/accept'({ itemId, scope }) {
      const { threadId, body } = store.items.get(itemId)
      const offer = body.type === 'command_execution' && body.obstacle?.offer
      if (!offer) throw new Refusal('That item offers no grant.')
      permissions.widen(permissions.holderFor(store.threads.get(threadId), scope), offer)
    },
    async 'grant/revoke'({ grantId }) {
      permissions.revoke(store.grants, grantId)
      await enforcement.grantsChanged()
    },
    'rule/add': ({ projectId, ...rule }) =>
      permissions.addRules({ projectId: store.projects.get(projectId).id, threadId: null }, [rule]),
    async 'rule/revoke'({ ruleId }) {
      const revoked = permissions.revoke(store.rules, ruleId)
      if (revoked) await enforcement.ruleRevoked(revoked)
    },
    async 'host/revoke'({ hostId }) {
      const revoked = permissions.revoke(store.hosts, hostId)
      if (revoked) await enforcement.hostRevoked(revoked)
    },
    'unprotected/revoke': ({ id }) => void permissions.revoke(store.unprotected, id),
    'tool/revoke': ({ id }) => void permissions.revoke(store.tools, id),
  } satisfies Partial<Handlers>
}
