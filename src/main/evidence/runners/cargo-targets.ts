import { dirname, join } from 'node:path'
import * as z from 'zod'
import { parseJson } from './report-files.ts'
import type { TestResult } from './runner.ts'

/** One run of a test binary as Cargo announces it, with its source relative to its package. Doc tests have no target. */
export interface Binary {
  target: { name: string; source: string } | null
}

const Target = z.object({ name: z.string(), src_path: z.string() })
const Package = z.object({ name: z.string(), manifest_path: z.string(), targets: z.array(Target) })
const Metadata = z.object({ workspace_root: z.string(), packages: z.array(Package) })

type Place = Pick<TestResult, 'name' | 'file'>

/** Cargo does not say whose `tests/api.rs` it runs. The output of `cargo metadata` does. Ask in the order of the run. */
export function sourceFinder(reports: string[]): (binary: Binary, test: TestResult) => Place {
  const workspaces = reports.flatMap((text) => Metadata.safeParse(parseJson(text)).data ?? [])
  const targets = workspaces.flatMap(({ packages, workspace_root: root }) =>
    packages
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((crate) => crate.targets.map((own) => ({ ...own, root, folder: dirname(crate.manifest_path) }))),
  )
  const byName = Map.groupBy(targets, ({ name }) => name.replaceAll('-', '_'))
  const chosen = new Map<Binary, (typeof targets)[number] | undefined>()
  const used = new Set<unknown>()
  let last = targets[0]

  return (binary, test) => {
    const { target } = binary
    if (!target) {
      const [, file, item] = /^(.+?) - (.*?) ?\(line \d+\)$/.exec(test.name) ?? []
      if (file === undefined) return { name: test.name, file: null }
      return { name: `${item} (doc test)`.trim(), file: join(last?.root ?? '', file) }
    }
    if (!chosen.has(binary)) {
      const fits = byName.get(target.name)?.filter(({ folder, src_path }) => join(folder, target.source) === src_path)
      // Cargo runs a package's binaries together, and the packages by name.
      const fresh = fits?.filter((fit) => !used.has(fit))
      const found = fresh?.find(({ folder }) => folder === last?.folder) ?? fresh?.[0] ?? fits?.[0]
      chosen.set(binary, found)
      used.add(found)
      last = found ?? last
    }
    const file = chosen.get(binary)?.src_path
    if (file !== undefined || test.suite) return { name: test.name, file: file ?? target.source }
    return { name: `${target.name}::${test.name}`, file: target.source }
  }
}
