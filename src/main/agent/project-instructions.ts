import path from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { AGENTS_NAMES, instructionNames, presentIn } from '../code/instruction-files.ts'
import type { Config } from '../config/config-file.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { realPathOf } from '../system/real-path.ts'
import type { Tool } from '../tools/tool.ts'
import { skillTool } from '../tools/use-skill.ts'
import { startOf } from '../system/text.ts'
import { findSkills, foldersDown, listSkills, type Place } from './skills.ts'
import { readWritten } from './written-file.ts'

export interface Sources extends Place {
  config: Config
}

/** The files that may hold the user's instructions for every project, in the order in which they are tried. */
export async function globalFiles(warrantHome: WarrantHome): Promise<string[]> {
  const present = await Promise.all([
    presentIn(warrantHome.root, AGENTS_NAMES),
    presentIn(warrantHome.codex, AGENTS_NAMES),
    presentIn(path.join(warrantHome.user, '.claude'), ['CLAUDE.md']),
  ])
  return present.flat()
}

async function readInstructions({ root, cwd, warrantHome, config, admit }: Sources) {
  const cap = config.project_doc_max_bytes ?? limits.projectInstructions
  const sections: string[] = []
  const problems: string[] = []
  let used = 0

  /** Adds the first of the files that says anything. */
  async function addFirst(files: string[], resolve: Place['admit'], most: number): Promise<void> {
    for (const file of files) {
      try {
        const text = (await readWritten(await resolve(file), Math.max(limits.message, cap), problems)).trim()
        if (!text) continue
        const kept = startOf(text, Math.max(0, most - used))
        used += Buffer.byteLength(text)
        sections.push(`From ${file}:\n${kept}${kept === text ? '' : '\n[... cut]'}`)
        if (kept !== text)
          problems.push(
            `${file} was cut: together, the AGENTS.md files may hold ${most % 1024 === 0 ? formatSize(most) : `${most} bytes`}. project_doc_max_bytes in config.toml allows more.`,
          )
        return
      } catch (error) {
        problems.push(`${file} was not read: ${messageOf(error)}`)
      }
    }
  }

  // A low cap is meant for projects' files, and 0 turns those off. The user's own words still count.
  await addFirst(await globalFiles(warrantHome), realPathOf, Math.max(cap, limits.projectInstructions))
  for (const folder of cap === 0 ? [] : foldersDown(root, cwd))
    await addFirst(await presentIn(folder, instructionNames(config)), admit, cap)
  return { sections, problems }
}

/** What the model is told as a turn begins: the AGENTS.md files, then the skills. `problems` are for the user. */
export async function readKnowledge(sources: Sources): Promise<{ text: string; problems: string[]; tools: Tool[] }> {
  const [instructions, { skills, problems }] = await Promise.all([readInstructions(sources), findSkills(sources)])
  const list = listSkills(skills)
  return {
    text: [...instructions.sections, list.text].filter(Boolean).join('\n\n'),
    problems: [...instructions.problems, ...problems, ...list.problems],
    tools: skills.length > 0 ? [skillTool(skills)] : [],
  }
}
