import { cargo, go, gradle, java, maven } from './compiled.ts'
import { bun, npm, pnpm, yarn } from './javascript.ts'
import { asdf, mise, nvm, otherManagers } from './managers.ts'
import { pip, pythonsOfUv, uv } from './python.ts'
import type { Tool, User } from './tool.ts'

/** What each tool needs in order to work in the sandbox as it does in the user's terminal. Every back end goes by it. */
export const TOOLS: ((user: User) => Tool)[] = [
  ...[npm, pnpm, yarn, bun, pip, uv, pythonsOfUv],
  ...[mise, asdf, nvm, otherManagers],
  ...[cargo, go, java, maven, gradle],
]
