import { existsSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import path from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { counted, Page } from '../code/page.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { isInside } from '../system/paths.ts'
import { realPathOf } from '../system/real-path.ts'
import { fileOfSkill, type FoundSkill, SKILL_FILE } from '../tools/use-skill.ts'
import { startOf } from '../system/text.ts'
import { readWritten } from './written-file.ts'

const LIST_BYTES = 8 * 1024
/** Descriptions are shortened to each of these in turn, until the list fits. */
const DESCRIPTION_BYTES = [Infinity, 400, 200, 100, 50]
const SHELVES = ['.agents/skills', '.claude/skills']

export interface Place {
  root: string
  cwd: string
  warrantHome: WarrantHome
  /** Resolves a path's links, and throws unless it is granted. */
  admit: (file: string) => Promise<string>
}

export function foldersDown(root: string, cwd: string): string[] {
  return cwd === root || !isInside(root, cwd) ? [cwd] : [...foldersDown(root, path.dirname(cwd)), cwd]
}

/** The folders that hold skills, the nearest first. */
function shelvesOf({ root, cwd, warrantHome }: Place): { shelf: string; personal: boolean }[] {
  const within = (folder: string) => SHELVES.map((name) => path.join(folder, name))
  const project = foldersDown(root, cwd).reverse().flatMap(within)
  return [
    ...project.map((shelf) => ({ shelf, personal: false })),
    ...[warrantHome.file('skills'), ...within(warrantHome.user)].map((shelf) => ({ shelf, personal: true })),
  ].filter(({ shelf }) => existsSync(shelf))
}

/** Of two skills with one name the nearer wins. One that cannot be read is named in `problems`. */
export async function findSkills(place: Place): Promise<{ skills: FoundSkill[]; problems: string[] }> {
  const skills = new Map<string, FoundSkill>()
  const problems: string[] = []
  const unread = (file: string) => (error: unknown) => {
    const why = messageOf(error)
    problems.push(why.startsWith(file) ? why : `${file} was not read: ${why}`)
  }

  for (const { shelf, personal } of shelvesOf(place)) {
    const resolve = personal ? realPathOf : place.admit
    async function read(file: string): Promise<void> {
      const folder = await resolve(path.dirname(file))
      const real = await resolve(await fileOfSkill(folder, SKILL_FILE))
      const text = await readWritten(real, limits.message, problems)
      const { parseSkill } = await import('./skills-front-matter.ts')
      const skill = parseSkill(file, text, path.basename(path.dirname(file)))
      if (!skills.has(skill.name)) skills.set(skill.name, { ...skill, file, folder, personal })
    }
    const names = await resolve(shelf)
      .then((real) => readdir(real))
      .catch(unread(shelf))
    for (const name of names?.sort() ?? []) {
      const file = path.join(shelf, name, SKILL_FILE)
      if (existsSync(file)) await read(file).catch(unread(file))
    }
  }
  return { skills: [...skills.values()], problems }
}

/** What the model is told of the skills. */
export function listSkills(skills: FoundSkill[]): { text: string; problems: string[] } {
  if (skills.length === 0) return { text: '', problems: [] }
  let page = new Page(0)
  for (const bytes of DESCRIPTION_BYTES) {
    page = new Page(LIST_BYTES)
    const lines = skills.map(({ name, description }) => {
      const start = startOf(description, bytes)
      return `- ${name}: ${start}${start === description ? '' : '…'}`
    })
    if (page.fill(lines)) break
  }
  const left = skills.length - page.lines.length
  return {
    text: ['Skills. When one fits the task, or the user names it, load it first with use_skill:', ...page.lines].join(
      '\n',
    ),
    problems:
      left > 0
        ? [`The model's list of skills is full. It must be told the name of the last ${counted(left, 'skill')}.`]
        : [],
  }
}
