import fs from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { signal as send } from '../../system/kill-tree.ts'
import { isInside } from '../../system/paths.ts'
import { platform } from '../../system/platform/current.ts'
import { program, systemEnvironment } from '../../system/programs.ts'
import { removeTree } from '../../system/remove-tree.ts'
import type { Supervisor } from '../../system/supervisor.ts'
import type { RunningSandbox, Exposure, Overlay, Overlays } from '../backend.ts'
import { listForCopy } from './copy-listing.ts'
import { makeViewFolder } from './folder.ts'
import { refuseTies } from './path-ties.ts'
import { checkPaths, Placed } from './placed.ts'
import type { View, ViewFile } from './view.ts'

export interface ViewOrder {
  project: string
  files: ViewFile[]
  /** Even where there are overlays. */
  copy: boolean
  signal: AbortSignal
}

interface ViewOptions extends ViewOrder {
  /** The cache of the project's tools. */
  cache: string
  /** False for a thread that does not see that cache. Its view gets an empty one. */
  seesCache: boolean
  warrantHome: string
  hidden: string[]
  /** Every folder that some thread may see. */
  granted: string[]
  toolchains: string[]
  running: RunningSandbox
  supervisor: Supervisor
}

/** A view from the sandbox's side: the private folders that stand in for the project and for its tools' cache. */
export interface PreparedView extends Pick<View, 'kind' | 'written'> {
  /** The real one. */
  project: string
  root: Exposure
  cache: Exposure
  placed: Placed
  wrap: RunningSandbox['wrap']
  close(): Promise<void>
}

type Parts = Pick<PreparedView, 'kind' | 'written' | 'placed'> & { overlays: Overlays | null }

/** Both clone where the disk can. */
const copyProgram = (): string[] =>
  process.platform === 'darwin'
    ? ['/bin/cp', '-cRPp']
    : [program('cp'), '-RP', '--preserve=mode,timestamps,links', '--reflink=auto']

/** Runs in the sandbox, so that it takes nothing hidden along, whatever happens to the links on its way. */
async function copy(from: string, to: string, { running, supervisor, hidden, signal }: ViewOptions): Promise<void> {
  const exposures: Exposure[] = [
    { path: from, access: 'read' },
    { path: to, access: 'write' },
    ...hidden.map((folder): Exposure => ({ path: folder, access: 'hidden' })),
  ]
  const argv = [...copyProgram(), `${from}/.`, to]
  const launch = await running.wrap({ exposures, guards: [] }, { argv, cwd: '/', env: systemEnvironment, tty: false })
  let printed = ''
  const child = await platform.startCommand(launch, supervisor, (text) => (printed = (printed + text).slice(0, 1000)))
  const forget = supervisor.adopt(child.pid)
  const stop = (): void => void send(-child.pid, 'SIGKILL')
  signal.addEventListener('abort', stop)
  if (signal.aborted) stop()
  const code = await child.exited
  signal.removeEventListener('abort', stop)
  child.release()
  forget()
  if (code !== 0) throw new Refusal(`${from} could not be copied for a private view (${printed.split('\n')[0]}).`)
}

async function byCopy(layers: Overlay[], folder: string, options: ViewOptions): Promise<Parts> {
  const { project, files, hidden, toolchains, running, signal } = options
  const listings = await Promise.all(layers.map(({ lower }) => listForCopy(lower, hidden, signal)))
  if (!running.overlay && listings[0]) {
    const held = hidden.find((each) => isInside(project, each))
    if (held) throw new Refusal(`The project cannot be copied for a private view, since it holds ${held}.`)
    await refuseTies(project, listings[0], files, toolchains)
  }
  for (const { lower, merged } of layers) await copy(lower, merged, options)
  const written = path.join(folder, 'project')
  const after = Math.max(...listings.map(({ newest }) => newest))
  const placed = await Placed.put(files, { root: written, written, after }, signal)
  return { kind: 'copy', written, placed, overlays: null }
}

/** Null where there can be none: the kernel or the disk has no overlays, or the files are someone else's. */
async function byOverlay(layers: Overlay[], folder: string, options: ViewOptions): Promise<Parts | null> {
  const { project, files, running, signal } = options
  const { uid, gid } = await fs.stat(project)
  // An overlay cannot change a file whose owner or group the sandbox does not know.
  if (!running.overlay || uid !== process.getuid?.() || gid !== process.getgid?.()) return null
  await Promise.all(layers.flatMap(({ upper, work }) => [fs.mkdir(upper), fs.mkdir(work)]))
  const overlays = await running.overlay(layers).catch(() => null)
  if (!overlays) return null
  try {
    const written = path.join(folder, 'project-upper')
    const root = overlays.reach(path.join(folder, 'project'))
    // A disk without extended attributes takes the mount, and fails only at things like this.
    const trial = await fs.mkdtemp(path.join(root, '.warrant-'))
    await fs.rename(trial, `${trial}-moved`)
    await fs.rmdir(`${trial}-moved`)
    return { kind: 'overlay', written, placed: await Placed.put(files, { root, written, after: 0 }, signal), overlays }
  } catch (error) {
    await overlays.close()
    if (error instanceof Refusal || signal.aborted) throw error
    return null
  }
}

export async function prepareView(options: ViewOptions): Promise<PreparedView> {
  const { project, cache, running, supervisor, signal } = options
  checkPaths(options.files)
  const folder = await makeViewFolder(project, options.warrantHome, options.granted)
  const forget = supervisor.removeAtEnd(folder)
  // What cannot be removed now goes when Warrant ends.
  const remove = (): Promise<void> => removeTree(folder).then(forget, () => {})
  const layer = (lower: string, name: string): Overlay => {
    const merged = path.join(folder, name)
    return { lower, merged, upper: `${merged}-upper`, work: `${merged}-work` }
  }
  const shown = ({ lower, merged }: Overlay): Exposure =>
    running.overlay ? { path: lower, source: merged, access: 'write' } : { path: merged, access: 'write' }
  const ofProject = layer(project, 'project')
  const ofCache = layer(cache, 'cache')
  const layers = options.seesCache ? [ofProject, ofCache] : [ofProject]
  try {
    await Promise.all([fs.mkdir(ofProject.merged), fs.mkdir(ofCache.merged)])
    const overlaid = options.copy ? null : await byOverlay(layers, folder, options)
    const { overlays, ...parts } = overlaid ?? (await byCopy(layers, folder, options))
    return {
      ...parts,
      project,
      root: shown(ofProject),
      cache: shown(ofCache),
      async wrap(policy, launch) {
        if (!running.alive) throw new Refusal('The private view has ended with its sandbox.')
        return (overlays ?? running).wrap(policy, launch)
      },
      async close() {
        await overlays?.close()
        await remove()
      },
    }
  } catch (error) {
    await remove()
    signal.throwIfAborted()
    throw error
  }
}
