import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { Refusal } from '../../shared/errors.ts'
import { withJournal } from '../journal/journal.test.fixture.ts'
import { applyPlan } from './apply.ts'
import { parsePatch, type Section } from './parse.ts'
import { type ModelView, type PatchPlan, planPatch } from './plan.ts'

export const envelope = (sections: string) => `*** Begin Patch\n${sections}\n*** End Patch\n`
export const update = (name: string, chunks = '@@\n-b\n+B') => `*** Update File: ${name}\n${chunks}`
export const carryOut = (plan: PatchPlan) => withJournal((journal) => applyPlan(plan, journal))

/** A real folder to patch. Contents are bytes, one character each; a link is `-> target` and a folder `/`. */
export function folderWith(files: Record<string, string> = {}, parent = tmpdir()) {
  const root = fs.realpathSync(fs.mkdtempSync(join(parent, 'warrant-patch-')))
  onTestFinished(() => fs.rmSync(root, { recursive: true }))
  const path = (name: string) => join(root, name)
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(path(name)), { recursive: true })
    if (content.startsWith('-> ')) fs.symlinkSync(content.slice(3), path(name))
    else fs.writeFileSync(path(name), content, 'latin1')
  }

  function list(folder: string): [string, string][] {
    return fs.readdirSync(path(folder), { withFileTypes: true }).flatMap((entry) => {
      const name = join(folder, entry.name)
      if (entry.isDirectory()) return [[name, '/'], ...list(name)]
      if (entry.isSymbolicLink()) return [[name, `-> ${fs.readlinkSync(path(name))}`]]
      return [[name, entry.isFile() ? fs.readFileSync(path(name), 'latin1') : 'special']]
    })
  }
  const contents = () => Object.fromEntries(list('.'))
  const plan = async (sections: string | Section[], check: (path: string) => void = () => {}, view?: ModelView) =>
    planPatch(typeof sections === 'string' ? parsePatch(envelope(sections)) : { sections }, root, check, view)

  async function apply(sections: string | Section[], view?: ModelView) {
    await carryOut(await plan(sections, undefined, view))
    return contents()
  }

  /** The message of a refusal that left everything as it was. */
  async function refusalOf(attempt: string | (() => Promise<unknown>)) {
    const before = contents()
    const error = await (typeof attempt === 'string' ? apply(attempt) : attempt()).catch((thrown) => thrown)
    expect(error).toBeInstanceOf(Refusal)
    expect(contents()).toEqual(before)
    return error.message
  }

  return { root, path, contents, plan, apply, refusalOf }
}
