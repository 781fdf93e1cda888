#!/usr/bin/env node
import { isSupported } from './node-version.js'

// Comes before the program is loaded: SQLite's native module crashes an old Node without a word.
if (!isSupported(process.versions.node)) {
  const { rerunOnNewerNode } = await import('./hand-over.js')
  await rerunOnNewerNode()
}

// Importing a built-in module as ESM would load all that it can export.
const { existsSync } = process.getBuiltinModule('node:fs')
const { enableCompileCache } = process.getBuiltinModule('node:module')
const path = process.getBuiltinModule('node:path')

const root = path.dirname(import.meta.dirname)
const program = new URL('../out/main/cli.js', import.meta.url)
if (existsSync(program)) {
  // Beside the code, not in the shared temporary folder: whoever can write this cache can run code as the user.
  enableCompileCache(path.join(root, 'out/main/.compile-cache'))
  await import(program.href)
} else {
  console.error(`Warrant is not built yet. Run "npm start" in ${root}, which builds and opens it.`)
  process.exitCode = 1
}
