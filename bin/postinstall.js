// node-pty ships the program that starts a terminal on macOS without the right to run it.
import { chmodSync, existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'

const helper = `node-pty/prebuilds/${process.platform}-${process.arch}/spawn-helper`
const folders = createRequire(import.meta.url).resolve.paths(helper) ?? []
const found = folders.map((folder) => join(folder, helper)).find((path) => existsSync(path))
if (found) chmodSync(found, 0o755)
