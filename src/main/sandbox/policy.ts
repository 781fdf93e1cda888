import { realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isInside } from '../system/paths.ts'
import type { Exposure, Granted, Guard, Policy } from './backend.ts'
import { gitLayoutOf } from './git-guards.ts'

export function covers(grants: readonly Granted[], { path, access }: Granted): boolean {
  return grants.some((grant) => isInside(grant.path, path) && (grant.access === 'write' || access === 'read'))
}

/** A grant names a real path. Once that is gone or has become a link, it grants nothing. */
export function stillReal({ path }: Pick<Granted, 'path'>): boolean {
  try {
    return realpathSync.native(path) === path
  } catch {
    return false
  }
}

/** Moving a folder would carry what is hidden in it to a place where it is not. */
function pinsAbove(path: string): Guard[] {
  const parent = dirname(path)
  return parent === path ? [] : [{ path: parent, kind: 'pinned' }, ...pinsAbove(parent)]
}

/** Warrant reads a worktree's objects too, and must not be led to those of another repository. */
function guardsOfBorrower({ gitFolder, borrowed }: Granted): Guard[] {
  if (!gitFolder || !borrowed) return []
  return [
    { path: join(gitFolder, 'objects'), kind: 'pinned' },
    { path: join(gitFolder, 'objects', 'info'), kind: 'pinned' },
    { path: join(gitFolder, 'objects', 'info', 'alternates'), kind: 'read-only' },
  ]
}

export interface PolicyParts {
  grants: readonly Granted[]
  toolchains: string[]
  /** Warrant's own folders for this thread: its logs, cache and git config. */
  provided: Granted[]
  /** Out of sight even inside a granted folder, unless something within is granted itself. */
  hidden: string[]
}

export function policyFor({ grants, toolchains, provided, hidden }: PolicyParts): Policy {
  const real = grants.filter(stillReal)
  const layouts = real.map((grant) => ({ ...gitLayoutOf(grant), access: grant.access }))
  const granted = [
    ...real,
    ...layouts.flatMap(({ shared, access }) => (shared ? [{ path: shared, access }] : [])),
    ...real
      .flatMap(({ borrowed = [] }) => borrowed.map((path): Granted => ({ path, access: 'read' })))
      .filter(stillReal),
  ]

  const veiled = (outer: string, inner: string): boolean =>
    hidden.some((veil) => isInside(outer, veil) && isInside(veil, inner))
  // Mounting what a wider grant already covers would follow links that the agent can plant.
  const kept: Granted[] = []
  const widestFirst = [
    ...granted,
    ...toolchains.map((path): Granted => ({ path, access: 'read' })),
    ...provided,
  ].toSorted((a, b) => a.path.length - b.path.length || Number(a.access === 'read') - Number(b.access === 'read'))
  for (const entry of widestFirst) {
    if (
      !covers(
        kept.filter(({ path }) => !veiled(path, entry.path)),
        entry,
      )
    )
      kept.push(entry)
  }

  const exposures: Exposure[] = [
    ...kept.map(({ path, access }) => ({ path, access })),
    ...hidden.map((path): Exposure => ({ path, access: 'hidden' })),
  ]
  // Pins come first, so that one which the agent aims at a read-only path cannot open it up again.
  const guards = [
    ...layouts.flatMap((layout) => layout.guards),
    ...real.flatMap(guardsOfBorrower),
    ...hidden.flatMap(pinsAbove),
  ]
    .filter(({ path }) => accessTo(exposures, path) === 'write')
    .toSorted((a, b) => Number(b.kind === 'pinned') - Number(a.kind === 'pinned') || a.path.length - b.path.length)
  return { exposures, guards }
}

/** For a command in a private view: its two private folders are all that it can write. */
export function policyInView(parts: PolicyParts, project: string, root: Exposure, cache: Exposure): Policy {
  const stoodIn = [root, cache].map(({ path }): Granted => ({ path, access: 'write' }))
  const { exposures, guards } = policyFor({
    ...parts,
    // The root counts as granted for the sake of its guards.
    grants: [...parts.grants, { path: root.path }].map((grant) => ({ ...grant, access: 'read' })),
    provided: [...parts.provided, ...stoodIn],
  })
  const shown = exposures.map((exposure) => [root, cache].find(({ path }) => path === exposure.path) ?? exposure)
  if (root.path === project) return { exposures: shown, guards }
  const elsewhere = shown.filter(({ path }) => !isInside(project, path))
  return { exposures: [...elsewhere, { path: project, access: 'hidden' }], guards }
}

/** The deepest entry decides; between equals, hiding wins. */
export function accessTo(exposures: readonly Exposure[], path: string): Exposure['access'] {
  const around = exposures.filter((exposure) => isInside(exposure.path, path))
  return around.toSorted((a, b) => a.path.length - b.path.length).at(-1)?.access ?? 'hidden'
}
