#!/usr/bin/env node
import { isSupported } from './node-version.js'

// Comes before the program is loaded: SQLite's native module crashes an old Node without a word.
if (!isSupported(process.versions.node)) {
  const { rerunOnNewerNode } = await import('./hand-over.js')
  await rerunOnNewerNode()
}

const program = new URL('../out/main/cli.js', import.meta.url)
if (process.getBuiltinModule('node:fs').existsSync(program)) {
  await import(program.href)
} else {
  const root = process.getBuiltinModule('node:path').dirname(import.meta.dirname)
  console.error(`Warrant is not built yet. Run "npm start" in ${root}, which builds and opens it.`)
  process.exitCode = 1
}
