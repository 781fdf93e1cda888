import path from 'node:path'
import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import type { Skill } from '../../shared/knowledge.ts'
import { readExcerpt } from '../code/excerpt.ts'
import { Page } from '../code/page.ts'
import { listFiles } from '../code/ripgrep.ts'
import { isInside } from '../system/paths.ts'
import { realPathOf } from '../system/real-path.ts'
import { lineNumber } from './read-file.ts'
import { defineTool, type Tool, type ToolContext, completed, seenFrom } from './tool.ts'

export const SKILL_FILE = 'SKILL.md'
const LISTED_FILES = 100

export interface FoundSkill extends Skill {
  /** A real path. */
  folder: string
  /** It lies in one of the user's own folders for skills, and needs no grant. */
  personal: boolean
}

/** The real path of one of a skill's files. */
export async function fileOfSkill(folder: string, name: string): Promise<string> {
  const real = await realPathOf(path.resolve(folder, name))
  if (!isInside(folder, real)) throw new Refusal(`${name} leads out of the skill's folder, ${folder}.`)
  return real
}

async function introduction(folder: string, { warrantHome, gate, resultBytes, signal }: ToolContext): Promise<string> {
  const { files, ending } = await listFiles({ folder, cwd: folder, warrantHome, signal }, LISTED_FILES)
  const others = files.filter((file) => file !== SKILL_FILE).sort()
  if (others.length === 0) return ''
  const page = new Page(resultBytes / 8)
  const more = page.fill(others) && ending === 'done' ? '' : ' and more'
  const granted = await gate.read(folder).catch(() => null)
  const reach = granted ? '' : ' Commands cannot see that folder.'
  return `The skill's folder is ${folder}.${reach} Its other files, for the file argument: ${page.lines.join(', ')}${more}\n\n`
}

export function skillTool(skills: FoundSkill[]): Tool {
  return defineTool({
    name: 'use_skill',
    description: "Loads a skill's instructions, or another file of its folder.",
    schema: z.object({ name: z.string(), file: z.string().optional(), start_line: lineNumber }),
    kind: 'looks',
    async run({ name, file, start_line: from }, context) {
      const skill = skills.find((candidate) => candidate.name === name)
      if (!skill)
        throw new Refusal(`there is no skill named ${name}. The skills are ${skills.map((s) => s.name).join(', ')}.`)
      const real = await fileOfSkill(skill.folder, file || SKILL_FILE)
      if (!skill.personal) context.gate.checkPath(real, 'read')
      const head = file || (from ?? 1) > 1 ? '' : await introduction(skill.folder, context)
      const bytes = context.resultBytes - Buffer.byteLength(head)
      const { text, outcome } = await readExcerpt(real, { from, bytes, signal: context.signal })
      return completed(head + text, {
        type: 'exploration',
        action: 'skill',
        subject: file ? `${name}/${path.relative(skill.folder, real)}` : name,
        file: skill.personal ? null : { path: seenFrom(context.cwd, real), line: from ?? 1 },
        outcome,
      })
    },
  })
}
