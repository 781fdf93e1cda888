import path from 'node:path'
import pLimit from 'p-limit'
import { Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { Handlers } from '../../shared/methods.ts'
import { globalFiles } from '../agent/project-instructions.ts'
import { findSkills } from '../agent/skills.ts'
import { isFolder } from '../system/paths.ts'
import { asRefusal, isMissing, readRealFile, realPathOf } from '../system/real-path.ts'
import { textOf } from '../system/text.ts'
import type { Engine } from './engine.ts'

/** Two windows that save at once must not both find the file as it was. */
const oneAtATime = pLimit(1)

export function knowledgeHandlers({ warrantHome, threads }: Engine) {
  async function readOwn() {
    const [first] = await globalFiles(warrantHome)
    const isOwn = first !== undefined && path.dirname(first) === warrantHome.root
    const file = isOwn ? first : warrantHome.file('AGENTS.md')
    const text = await readRealFile(await realPathOf(file), limits.message).then(textOf, (error: unknown) => {
      if (isMissing(error)) return ''
      throw error
    })
    return { file, text, ...(first && !isOwn && { fallback: first }) }
  }

  async function writeOwn(text: string, was: string): Promise<void> {
    const { default: writeAtomically } = await import('write-file-atomic')
    if (Buffer.byteLength(text) > limits.message)
      throw new Refusal(`Your instructions may hold at most ${formatSize(limits.message)}.`)
    const { file, text: present } = await readOwn()
    if (present !== was) throw new Refusal(`${file} changed since it was opened. Copy your text, then open it again.`)
    // Writing to where a link leads keeps the link, also one whose target is yet to be made.
    await writeAtomically(await realPathOf(file), text).catch((error: unknown) => {
      throw asRefusal(error, `Cannot save ${file}`)
    })
  }

  return {
    async 'file/find'({ threadId, query }) {
      const runtime = threads.runtime(threadId)
      const folder = await runtime.admit(runtime.thread.cwd)
      if (!(await isFolder(folder))) throw new Refusal(`${folder} no longer exists.`)
      const { findByName } = await import('../code/file-finder.ts')
      return findByName({ folder, cwd: folder, warrantHome }, query)
    },
    async 'skill/list'({ threadId }) {
      const runtime = threads.runtime(threadId)
      const place = { root: runtime.root, cwd: runtime.thread.cwd, warrantHome }
      const { skills, problems } = await findSkills({ ...place, admit: (file) => runtime.admit(file) })
      return { skills: skills.map(({ name, description, file }) => ({ name, description, file })), problems }
    },
    'instructions/read': readOwn,
    'instructions/write': ({ text, was }) => oneAtATime(() => writeOwn(text, was)),
  } satisfies Partial<Handlers>
}
