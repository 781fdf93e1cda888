// With PROFILE naming a folder, a benchmark saves there what Chrome's developer tools can open.
import { join } from 'node:path'

const folder = process.env.PROFILE

/** Node's flags for a CPU profile of the engine. */
export const profileFlags = folder ? ['--cpu-prof', `--cpu-prof-dir=${folder}`] : []

/** Saves a trace of the browser while `work` runs. */
export async function traced(page, name, work) {
  if (!folder) return work()
  const browser = page.context().browser()
  await browser.startTracing(page, { path: join(folder, `${name}.json`) })
  return work().finally(() => browser.stopTracing())
}
