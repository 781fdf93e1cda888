import type { DesktopEvent } from '../../shared/desktop.ts'
import { messageOf } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Handlers } from '../../shared/methods.ts'
import type { Engine } from './engine.ts'
import { desktopOf } from './host.ts'

/** A request that cannot be met, as for a deleted thread or a missing folder, tells the user why. */
async function ask({ host }: Engine, find: () => DesktopEvent | Promise<DesktopEvent>): Promise<void> {
  const { requests } = desktopOf(host)
  try {
    requests.send(await find())
  } catch (error) {
    requests.send({ type: 'desktop/problem', message: messageOf(error) })
  }
}

/** For `warrant FOLDER`. A granted project is shown; any other folder is only offered for a grant. */
export function showFolder(engine: Engine, folder: string): Promise<void> {
  const { store, folders, permissions } = engine
  return ask(engine, async () => {
    const choice = await folders.choose(folder, false)
    const project = store.projects.at(choice.path) ?? store.projects.at(choice.repositoryRoot ?? choice.path)
    if (!project || !permissions.isGranted(project.path)) return { type: 'desktop/folder', choice }
    const thread = store.threads.page(project.id).find(({ archived, parent }) => !archived && !parent)
    return thread ? { type: 'desktop/thread', thread } : { type: 'desktop/project', projectId: project.id }
  })
}

export function desktopHandlers(engine: Engine) {
  const desktop = () => desktopOf(engine.host)
  const showThread = (id: ThreadId) =>
    ask(engine, () => ({ type: 'desktop/thread', thread: engine.store.threads.get(id) }))
  return {
    'desktop/badge': ({ count }) => desktop().setBadge(count),
    'desktop/notify': ({ threadId, title, body }) =>
      desktop().notify({ tag: threadId, title, body }, () => void showThread(threadId)),
    'desktop/setTheme': ({ theme }) => desktop().setTheme(theme),
    'desktop/offer': ({ commands }) => desktop().offer(commands),
    'desktop/log': ({ text }) => desktop().log(text),
    'desktop/showLog': () => desktop().showLog(),
    'link/open': ({ url }) => desktop().openLink(url),
  } satisfies Partial<Handlers>
}
