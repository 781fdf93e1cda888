import fs from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { isInside } from '../../system/paths.ts'
import type { CopyListing } from './copy-listing.ts'
import type { ViewFile } from './view.ts'

const EDITABLE = /\.(pth|egg-link)$|\/_*editable[^/]*\.py$/

/** Files that can tie a project to its place, by naming its path or by a relative path that leaves it. */
const TIES: { file: RegExp; what: string; relative?: RegExp }[] = [
  { file: /\/(pyvenv\.cfg|bin\/activate|conda-meta\/history)$/, what: 'a virtual environment' },
  { file: EDITABLE, what: 'an editable install' },
  { file: /\/(CMakeCache\.txt|config\.status|build\.ninja)$/, what: 'a configured build' },
  { file: /\/\.git$/, what: "git's pointer", relative: /^gitdir: (\.\..*)/gm },
  { file: /\/\.git\/config$/, what: "git's settings" },
  { file: /\/(Cargo\.toml|pyproject\.toml)$/, what: 'a dependency', relative: /\bpath *= *["'](\.\.[^"']*)/g },
  { file: /\/go\.(mod|work)$/, what: 'a dependency', relative: /(?:=>|use|^)[ \t]*(\.\.\S*)/gm },
  { file: /\/\.pnp\.cjs$/, what: "Yarn's list of packages", relative: /"packageLocation": "(\.\.[^"]*)/g },
]
/** A package that was installed brings manifests that nothing builds by. */
const INSTALLED = /\/(node_modules|vendor)\//

const refuse = (cause: string): never => {
  throw new Refusal(`A private view is a copy at another path on this system, and ${cause}.`)
}

/** Refuses a project that would not work at another path, or would go on using the files at this one. */
export async function refuseTies(
  root: string,
  found: CopyListing,
  placed: ViewFile[],
  toolchains: string[],
): Promise<void> {
  const leaves = (from: string, way: string): boolean => !isInside(root, path.resolve(path.dirname(from), way))
  const named = (file: string): string => (isInside(root, file) ? path.relative(root, file) : file)
  const contents = new Map(placed.map(({ path: name, content }) => [path.join(root, name), content]))
  const listed = (files: string[], links: boolean): string[] => [
    ...files.filter((file) => !contents.has(file)),
    ...[...contents].flatMap(([file, content]) => (content && (content.mode === 'link') === links ? file : [])),
  ]

  for (const link of listed(found.links, true)) {
    const target = contents.get(link)?.bytes.toString() ?? (await fs.readlink(link).catch(() => ''))
    if (path.isAbsolute(target) ? isInside(root, target) : leaves(link, target))
      refuse(`the link ${named(link)} to ${target} depends on the project's path`)
  }

  const files = listed(found.files, false)
  for (const cwd of toolchains.filter((folder) => path.basename(folder) === 'lib'))
    for await (const name of fs.glob('python*/site-packages/*', { cwd }))
      if (EDITABLE.test(name)) files.push(path.join(cwd, name))

  for (const file of files) {
    const tie = TIES.find((each) => each.file.test(file))
    if (!tie || (tie.relative && INSTALLED.test(file.slice(root.length)))) continue
    const text = contents.get(file)?.bytes.toString() ?? (await fs.readFile(file, 'utf8').catch(() => ''))
    const after = text.split(root).slice(1)
    const ways = tie.relative ? [...text.matchAll(tie.relative)] : []
    if (after.some((rest) => !/^[\w.-]/.test(rest)) || ways.some(([, way = '']) => leaves(file, way)))
      refuse(`${tie.what} (${named(file)}) depends on the project's path`)
  }
}
