import { posix } from 'node:path'
import { ProjectFiles } from './checks/project-files.ts'
import type { Check } from './plan.ts'

/** Up to this many packages, all are checked: one can use another without saying so. */
const FEW = 8
/** A package with several goes by the name in the first. */
const MANIFESTS = 'package.json pyproject.toml setup.py Cargo.toml go.mod pom.xml build.gradle build.gradle.kts'
const OWN_NAME = /"name":\s*"([^"]+)"|^name\s*=\s*["']([^"']+)|^module\s+(\S+)/m

/** In a large monorepo, the checks of the changed packages, of those whose manifests name them, and so on. */
export async function affectedChecks(checks: Check[], root: string, changed: string[]): Promise<Check[]> {
  const folders = [...new Set(checks.map(({ folder }) => folder))].filter((folder) => folder !== '')
  const holding = (path: string): string[] => folders.filter((folder) => path.startsWith(`${folder}/`))
  const bearing = changed.filter(
    (path) => !/\.(md|rst|txt)$/.test(path) || /requirements/.test(path) || holding(path).length > 0,
  )
  // What lies outside every package, such as a lock file, can bear on any.
  if (folders.length <= FEW || bearing.length === 0 || bearing.some((path) => holding(path).length === 0)) return checks

  const files = new ProjectFiles(root)
  const manifests = new Map<string, string>()
  for (const folder of folders) {
    const texts = MANIFESTS.split(' ').map((name) => files.text(`${folder}/${name}`).catch(() => ''))
    manifests.set(folder, (await Promise.all(texts)).join('\n'))
  }
  const affected = new Set(bearing.flatMap(holding))
  for (const folder of affected) {
    const [, inJson, inToml, inGo] = OWN_NAME.exec(manifests.get(folder) ?? '') ?? []
    const name = inJson ?? inToml ?? inGo ?? posix.basename(folder)
    for (const [other, text] of manifests) if (text.includes(name)) affected.add(other)
  }
  return checks.filter(({ folder }) => folder === '' || affected.has(folder))
}
