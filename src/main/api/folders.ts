import { existsSync } from 'node:fs'
import { mkdir, readdir, realpath } from 'node:fs/promises'
import path from 'node:path'
import { codeOf, Refusal } from '../../shared/errors.ts'
import { ChoiceId, newId } from '../../shared/ids.ts'
import type { Result } from '../../shared/methods.ts'
import type { FolderChoice } from '../../shared/setup.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import { isFolder, isInside } from '../system/paths.ts'
import { asRefusal } from '../system/real-path.ts'

export async function realFolder(folder: string): Promise<string> {
  const real = await realpath(folder).catch((error: unknown) => {
    throw codeOf(error) === 'ENOENT'
      ? new Refusal(`The folder ${folder} does not exist.`)
      : asRefusal(error, `Cannot open ${folder}`)
  })
  if (!(await isFolder(real))) throw new Refusal(`${folder} is a file, not a folder.`)
  return real
}

/** The nearest repository around a folder. One that holds the whole home folder, as dotfiles do, does not count. */
export function repositoryAround(folder: string, warrantHome: WarrantHome): string | null {
  if (isInside(folder, warrantHome.user) || path.dirname(folder) === folder) return null
  return existsSync(path.join(folder, '.git')) ? folder : repositoryAround(path.dirname(folder), warrantHome)
}

function warningAbout(folder: string, repository: string | null, warrantHome: WarrantHome): string | null {
  if (isInside(folder, warrantHome.user))
    return 'This holds your whole home folder, with your SSH keys, shell settings and every project. Prefer one project’s folder.'
  const gitFolder = repository && sharedGitFolderOf(repository)
  return (
    gitFolder &&
    `${repository} keeps its history in ${gitFolder}. Granting it gives commands the same access there, to every branch, so that git works.`
  )
}

/** The folders that the user picked. A grant is made from one of these, never from a path that the window sends. */
export function createFolders(warrantHome: WarrantHome) {
  const choices = new Map<ChoiceId, FolderChoice>()
  const resolve = (typed: string): string => warrantHome.resolve(warrantHome.user, typed)

  async function choose(picked: string, create: boolean): Promise<FolderChoice> {
    const folder = resolve(picked)
    if (create) {
      if (existsSync(folder)) throw new Refusal(`${folder} already exists. Choose another name, or open it instead.`)
      await mkdir(folder, { recursive: true }).catch((error: unknown) => {
        throw asRefusal(error, `Cannot make ${folder}`)
      })
    }
    const real = await realFolder(folder)
    const repository = repositoryAround(real, warrantHome)
    const warning = warningAbout(real, repository, warrantHome)
    const choice = { id: newId(ChoiceId), path: real, repositoryRoot: repository === real ? null : repository, warning }
    choices.set(choice.id, choice)
    return choice
  }

  function pathOf({ choiceId, useRepositoryRoot }: { choiceId: ChoiceId; useRepositoryRoot?: boolean }): string {
    const choice = choices.get(choiceId)
    if (!choice) throw new Refusal('That folder was not chosen in this run of Warrant. Choose it again.')
    return (useRepositoryRoot && choice.repositoryRoot) || choice.path
  }

  async function list(typed: string | null): Promise<Result<'folder/list'>> {
    const folder = await realFolder(resolve(typed ?? '.'))
    const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
      throw asRefusal(error, `Cannot list ${folder}`)
    })
    const folders = []
    for (const entry of entries.filter(({ name }) => !name.startsWith('.'))) {
      const child = path.join(folder, entry.name)
      if (entry.isDirectory() || (entry.isSymbolicLink() && (await isFolder(child))))
        folders.push({ name: entry.name, path: child })
    }
    const parent = path.dirname(folder)
    folders.sort((a, b) => a.name.localeCompare(b.name))
    return { path: folder, parent: parent === folder ? null : parent, folders }
  }

  return { choose, pathOf, list }
}
